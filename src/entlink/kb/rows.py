"""Gathering from ragged rows."""

import numpy as np

from entlink.kb.store import Rows


def ranges(firsts: np.ndarray, ends: np.ndarray) -> Rows:
    """Row r holds the numbers from ``firsts[r]`` up to ``ends[r]``."""
    starts = np.append(0, np.cumsum(sizes := ends - firsts))
    return Rows(starts, np.arange(starts[-1]) + np.repeat(firsts - starts[:-1], sizes))


def heads(rows: Rows, numbers: np.ndarray, most: int) -> Rows:
    """These rows, each cut to its first ``most`` values."""
    firsts = rows.starts[numbers]
    starts, places = ranges(firsts, np.minimum(rows.starts[numbers + 1], firsts + most))
    return Rows(starts, rows.values[places])
