"""Gathering from ragged rows."""

import numpy as np

from entlink.kb.store import Rows


def heads(rows: Rows, numbers: np.ndarray, most: int) -> Rows:
    """These rows, each cut to its first ``most`` values."""
    sizes = np.minimum(rows.starts[numbers + 1] - rows.starts[numbers], most)
    starts = np.append(0, np.cumsum(sizes))
    return Rows(
        starts, rows.values[np.arange(starts[-1]) + np.repeat(rows.starts[numbers] - starts[:-1], sizes)]
    )
