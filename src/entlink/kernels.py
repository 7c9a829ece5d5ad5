"""How the loops over flat arrays are compiled.

Counting references to arrays can cost a loop more than its arithmetic, so those that allocate nothing do
without, by the option that Numba's own routines use.
"""

from typing import Any

import numpy as np
from numba import njit

#: One element of a record array. In a kernel, its fields are attributes.
Record = Any

UNCOUNTED: dict[str, Any] = {"cache": True, "nogil": True, "error_model": "numpy", "_nrt": False}

#: Allocates nothing, and returns no array.
kernel = njit(**UNCOUNTED)

#: May allocate scratch arrays.
workshop = njit(cache=True, nogil=True, error_model="numpy")


def freeze(*arrays: np.ndarray) -> None:
    """Make arrays read-only, as those mapped from disk are, so that a kernel compiles once for both."""
    for array in arrays:
        array.flags.writeable = False
