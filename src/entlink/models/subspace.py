"""Dense summaries of a sparse matrix: its leading singular vectors, and clusters of directions."""

from collections.abc import Iterator

import numpy as np
import scipy.sparse as sp

_BLOCK = 8192  # rows whose products are summed in float32 before they join a float64 total


def blocks(a: np.ndarray) -> Iterator[np.ndarray]:
    return (a[start : start + _BLOCK] for start in range(0, len(a), _BLOCK))


def gram(a: np.ndarray) -> np.ndarray:
    """AᵀA, in float64."""
    return sum((block.T @ block for block in blocks(a)), np.zeros((a.shape[1], a.shape[1])))


def unit_rows(a: np.ndarray) -> np.ndarray:
    """Each row at length 1, or 0 if it was."""
    return a / np.maximum(np.sqrt(np.einsum("ij,ij->i", a, a)), np.float32(1e-12))[:, None]


def leading_vectors(x: sp.csr_array, transposed: sp.csr_array, count: int, seed: int) -> np.ndarray:
    """Roughly the leading right singular vectors, the weakest first, by a short subspace iteration."""
    vectors = np.random.default_rng(seed).random((x.shape[1], count), np.float32) - np.float32(0.5)
    for _ in range(3):
        vectors = transposed @ (x @ vectors)
        vectors /= np.abs(vectors).max(initial=0) or 1
        values, axes = np.linalg.eigh(gram(vectors))
        vectors = vectors @ (axes / np.sqrt(np.maximum(values, 1e-6 * values[-1] + 1e-30))).astype(np.float32)
    return vectors


def nearest_centres(rows: np.ndarray, centres: np.ndarray) -> np.ndarray:
    """For each row, the centre with the greatest inner product."""
    return np.concatenate([(block.astype(np.float32) @ centres.T).argmax(1) for block in blocks(rows)])


def spherical_k_means(rows: np.ndarray, count: int, rounds: int = 5) -> np.ndarray:
    """The unit centres of ``count`` clusters of directions, started from evenly spaced rows."""
    centres = unit_rows(rows[np.arange(count) * len(rows) // count].astype(np.float32))
    for _ in range(rounds):
        cells = nearest_centres(rows, centres), np.arange(len(rows))
        members = sp.csr_array((np.ones(len(rows), np.float32), cells), (count, len(rows)))
        centres = unit_rows(members @ rows + centres)
    return centres
