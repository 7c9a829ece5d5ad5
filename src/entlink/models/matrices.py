"""The one form of sparse matrix that the models' kernels are compiled for."""

from typing import Any

import numpy as np
import scipy.sparse as sp

from entlink.errors import InputError


def nonnegative(matrix: Any, what: str) -> sp.csr_array:
    """``matrix`` as CSR with positive float32 entries, each stored once. The original is not changed."""
    if not sp.issparse(matrix) and np.ndim(matrix) != 2:
        raise InputError(f"{what} must be a matrix with two dimensions, such as a SciPy CSR array.")
    x = sp.csr_array(matrix, dtype=np.float32)
    if x.nnz and not (x.data.min() >= 0 and np.isfinite(x.data.max())):
        raise InputError(f"{what} has a negative, infinite or missing entry. Give counts or weights.")
    if max(x.nnz, *x.shape) >= 2**31:
        raise InputError(f"{what} has 2³¹ or more entries, rows or columns. Give a part of it.")
    indices, indptr = (np.require(a, np.int32, ["C", "W"]) for a in (x.indices, x.indptr))
    x = sp.csr_array((np.require(x.data, np.float32, ["C", "W"]), indices, indptr), x.shape)
    if not (x.has_canonical_format and x.data.all()):
        x = x.copy()
        x.sum_duplicates()
        x.eliminate_zeros()
    return x
