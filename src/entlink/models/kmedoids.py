"""k-medoids under cosine similarity, for sparse rows, with no all-pairs matrix.

Rows are compared only with medoids, through sparse products. The update needs no pairs either: a unit
row's total similarity to its cluster is its dot product with the cluster's sum.
"""

from itertools import pairwise
from typing import NamedTuple

import numpy as np
from scipy import sparse

BLOCK_PRODUCTS = 1 << 24  # multiplications in one sparse product, which bounds its memory
SEED_BLOCK = 1024
MAX_FITTED = 50_000  # the heaviest rows, which choose the medoids; the others are only assigned


class Clustering(NamedTuple):
    labels: np.ndarray  # each row's cluster, or -1 where no medoid is similar enough
    medoids: np.ndarray  # each cluster's row
    objective: list[float]  # the rows' total similarity to their medoids, after each assignment


def unit_rows(matrix: sparse.csr_array) -> sparse.csr_array:
    """The rows scaled to length one. An empty row stays empty."""
    lengths = np.sqrt(matrix.multiply(matrix).sum(axis=1))
    scaled = matrix.astype(np.float32)
    scaled.data /= np.repeat(np.maximum(lengths, 1e-30), np.diff(scaled.indptr))
    return scaled


def row_maxima(matrix: sparse.csr_array) -> tuple[np.ndarray, np.ndarray]:
    """Each row's greatest stored value and its column, the lowest in a tie; 0 and -1 for an empty row."""
    sizes = np.diff(matrix.indptr)
    values, columns = np.zeros(len(sizes), matrix.dtype), np.full(len(sizes), -1)
    if matrix.nnz:
        starts = matrix.indptr[:-1][sizes > 0]
        values[sizes > 0] = np.maximum.reduceat(matrix.data, starts)
        places = np.where(matrix.data == np.repeat(values, sizes), matrix.indices, matrix.shape[1])
        columns[sizes > 0] = np.minimum.reduceat(places, starts)
    return values, columns


def _seeds(rows: sparse.csr_array, order: np.ndarray, k: int, apart: float) -> np.ndarray:
    """The first ``k`` rows in ``order`` whose similarity to each earlier seed is under ``apart``."""
    seeds = np.zeros(0, np.int64)
    for start in range(0, len(order), SEED_BLOCK):
        block = order[start : start + SEED_BLOCK]
        block = block[row_maxima(rows[block] @ rows[seeds].T)[0] < apart]
        close = (rows[block] @ rows[block].T).toarray() >= apart
        free = np.ones(len(block), bool)
        for at in range(len(block)):
            if free[at]:
                free[at + 1 :] &= ~close[at, at + 1 :]
        seeds = np.concatenate([seeds, block[free]])
        if len(seeds) >= k:
            break
    return seeds[:k]


def _assign(rows: sparse.csr_array, medoids: np.ndarray, floor: float) -> tuple[np.ndarray, float]:
    centres = rows[medoids].T.tocsr()
    work = np.concatenate([[0], np.cumsum(np.diff(centres.indptr)[rows.indices])])[rows.indptr]
    cuts = np.unique([0, *np.flatnonzero(np.diff(work // BLOCK_PRODUCTS)), rows.shape[0]])
    similarity, labels = np.zeros(rows.shape[0]), np.full(rows.shape[0], -1)
    for start, end in pairwise(cuts):
        similarity[start:end], labels[start:end] = row_maxima(rows[start:end] @ centres)
    labels[similarity < floor] = -1
    labels[medoids] = np.arange(len(medoids))
    return labels, float(np.maximum(similarity, floor).sum())


def _update(rows: sparse.csr_array, labels: np.ndarray, medoids: np.ndarray) -> np.ndarray:
    members = np.flatnonzero(labels >= 0)
    inside, shape = rows[members].tocoo(), (len(medoids), rows.shape[0])
    sums = sparse.csr_array(
        (inside.data, (labels[members][inside.row], inside.col)), (shape[0], rows.shape[1])
    )
    shared = inside.data * sums[labels[members][inside.row], inside.col]
    totals = np.zeros(rows.shape[0])
    totals[members] = np.bincount(inside.row, shared, len(members))
    totals[medoids] += 1e-4  # a medoid keeps its place in a tie
    return row_maxima(sparse.csr_array((totals[members], (labels[members], members)), shape))[1]


def kmedoids(
    matrix: sparse.csr_array, k: int, *, floor: float = 0.0, apart: float = 0.5, rounds: int = 10
) -> Clustering:
    """Cluster non-negative rows by alternating assignment and medoid update (Park and Jun 2009).

    The seeds are the heaviest rows that are less similar than ``apart`` to one another, so there may be
    fewer than ``k``. A row less similar than ``floor`` to every medoid joins none, and counts as ``floor``
    in the objective, which never falls.
    """
    rows, weights = unit_rows(matrix), matrix.sum(axis=1)
    order = np.argsort(-weights, kind="stable")[: np.count_nonzero(weights)]
    if len(order) > MAX_FITTED:
        fitted = kmedoids(matrix[order[:MAX_FITTED]], k, floor=floor, apart=apart, rounds=rounds)
        medoids = order[fitted.medoids]
        return Clustering(_assign(rows, medoids, floor)[0], medoids, fitted.objective)
    medoids = _seeds(rows, order, k, apart)
    if len(medoids) == 0:
        return Clustering(np.full(rows.shape[0], -1), medoids, [])
    labels, total = _assign(rows, medoids, floor)
    objective = [total]
    for _ in range(rounds):
        moved = _update(rows, labels, medoids)
        if np.array_equal(moved, medoids):
            break
        medoids = moved
        labels, total = _assign(rows, medoids, floor)
        objective.append(total)
    return Clustering(labels, medoids, objective)
