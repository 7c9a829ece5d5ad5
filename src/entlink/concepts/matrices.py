"""Row-wise operations on the sparse matrices from which a network is compiled."""

from typing import TypeAlias

import numpy as np
from scipy import sparse

from entlink.concepts.network import EDGE, records
from entlink.models.sparse import top_of_rows

Matrix: TypeAlias = sparse.csr_array


def matrix(
    rows: np.ndarray, columns: np.ndarray, values: np.ndarray | float, shape: tuple[int, int]
) -> Matrix:
    """Repeated cells are summed. Those with a negative row or column, or no positive value, are left out."""
    data = np.broadcast_to(np.asarray(values, np.float32), np.shape(rows))
    kept = (rows >= 0) & (columns >= 0) & (data > 0)
    return Matrix((data[kept], (rows[kept].astype(np.int32), columns[kept].astype(np.int32))), shape)


def row_numbers(source: Matrix) -> np.ndarray:
    """The row of each stored value."""
    return np.repeat(np.arange(source.shape[0], dtype=np.int32), np.diff(source.indptr))


def with_values(source: Matrix, values: np.ndarray) -> Matrix:
    return Matrix((values.astype(np.float32), source.indices.copy(), source.indptr.copy()), source.shape)


def scale_rows(source: Matrix, factors: np.ndarray) -> Matrix:
    return with_values(source, source.data * np.repeat(factors, np.diff(source.indptr)))


def shares(source: Matrix, slack: float = 1e-30) -> Matrix:
    """Each row over its sum. With ``slack`` added to the sum, a row of few counts sums to less than one."""
    return scale_rows(source, 1 / (source.sum(axis=1) + slack))


def strongest(source: Matrix, k: int) -> Matrix:
    """The ``k`` greatest values of each row, in the order of their columns."""
    best = top_of_rows(source, k)
    return Matrix(
        (best.data, best.indices.astype(np.int32), best.indptr.astype(np.int32)), best.shape
    ).sorted_indices()


def edges(source: Matrix) -> tuple[np.ndarray, np.ndarray]:
    """The rows as a network stores them: where each starts, and EDGE records in the order of their ends."""
    source.sort_indices()
    return source.indptr.astype(np.int64), records(EDGE, source.indices, source.data)
