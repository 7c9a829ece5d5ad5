"""Small operations on sparse matrices that SciPy lacks."""

import numpy as np
from scipy import sparse

from entlink.kernels import kernel


@kernel
def _select(bounds: np.ndarray, values: np.ndarray, starts: np.ndarray, out: np.ndarray) -> None:
    """Insertion into each row's short list of its best entries."""
    for row in range(len(bounds) - 1):
        first, last, size = starts[row], starts[row + 1] - 1, 0
        for entry in range(bounds[row], bounds[row + 1]):
            at = first + size
            if at <= last:
                size += 1
            elif values[entry] > values[out[last]]:
                at = last
            else:
                continue
            while at > first and values[entry] > values[out[at - 1]]:
                out[at] = out[at - 1]
                at -= 1
            out[at] = entry


def top_of_rows(matrix: sparse.csr_array, k: int) -> sparse.csr_array:
    """The k largest entries of each row, stored largest first; earlier entries win ties."""
    bounds, values = matrix.indptr.astype(np.int64), matrix.data.astype(np.float32)
    starts = np.concatenate([[0], np.cumsum(np.minimum(np.diff(bounds), k))]).astype(np.int64)
    kept = np.empty(starts[-1], np.int64)
    _select(bounds, values, starts, kept)
    return sparse.csr_array((values[kept], matrix.indices[kept], starts), matrix.shape)
