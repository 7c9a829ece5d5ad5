"""How the loops over flat arrays are compiled.

Counting references to arrays can cost a loop more than its arithmetic, so those that allocate nothing do without.
"""

from typing import Any

from numba import njit

#: One element of a record array. In a kernel, its fields are attributes.
Record = Any

#: May allocate scratch arrays.
workshop = njit(cache=True, nogil=True, error_model="numpy")

#: Allocates nothing, and returns no array.
kernel = njit(cache=True, nogil=True, error_model="numpy", _nrt=False)
