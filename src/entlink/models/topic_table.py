"""Topic vectors in 16 bytes each, and the quick inference over them that runs at query time.

A row holds a term's eight largest topics, each as a 10-bit number above the 6-bit square root of its
share. What the shares lack of 1 is spread evenly over all topics, so a row of zeros says nothing.
"""

import math

import numpy as np
import scipy.sparse as sp
from numba import njit

from entlink.kernels import freeze
from entlink.models.sparse import top_of_rows

WIDTH = 8
ITERATIONS = 4
_BITS, _TOP = 6, 63
_UNIT = np.float32(1 / _TOP**2)
_ALPHA = np.float32(0.05)
_LEAST_REST = np.float32(0.02)  # so that no topic is ruled out


def quantise(masses: sp.csr_array, doubt: float = 0) -> np.ndarray:
    """The table of these rows, terms × topics, each as shares of its sum plus ``doubt``."""
    best, table = top_of_rows(masses, WIDTH), np.zeros((masses.shape[0], WIDTH), np.uint16)
    sizes = np.diff(best.indptr)
    shares = best.data / np.repeat(masses.sum(axis=1) + doubt + 1e-30, sizes)
    table[np.arange(WIDTH) < sizes[:, None]] = best.indices << _BITS | np.rint(np.sqrt(shares) * _TOP).astype(
        np.int32
    )
    return table


def shares(rows: np.ndarray, topics: int) -> sp.csr_array:
    """Rows of a table as a matrix, without the part that is spread evenly."""
    levels = rows & _TOP
    bounds = np.append(0, np.cumsum(np.count_nonzero(levels, axis=1)))
    values = levels[levels > 0].astype(np.float32) ** 2 * _UNIT
    return sp.csr_array((values, (rows >> _BITS)[levels > 0].astype(np.int32), bounds), (len(rows), topics))


def infer(table: np.ndarray, documents: sp.csr_array, topics: int) -> np.ndarray:
    """The expected tokens of each topic in each row of documents × terms."""
    freeze(table := table.view())
    masses = np.empty((documents.shape[0], topics), np.float32)
    bounds, terms = documents.indptr.astype(np.int64), documents.indices.astype(np.int32)
    _infer(table, bounds, terms, documents.data.astype(np.float32), np.empty(topics, np.float32), masses)
    return masses


@njit(cache=True, nogil=True)
def _infer(
    table: np.ndarray,
    bounds: np.ndarray,
    terms: np.ndarray,
    counts: np.ndarray,
    theta: np.ndarray,
    masses: np.ndarray,
) -> None:
    for d in range(len(masses)):
        infer_one(table, terms, counts, bounds[d], bounds[d + 1], theta, masses[d])


@njit(cache=True, nogil=True, fastmath=True, error_model="numpy")
def infer_one(
    table: np.ndarray,
    terms: np.ndarray,
    counts: np.ndarray,
    first: int,
    end: int,
    theta: np.ndarray,
    masses: np.ndarray,
) -> None:
    """Fill ``masses`` for ``terms[first:end]``, less any -1. With no ``counts``, each term counts once.

    This is eLDA's E-step with γ in place of exp(ψ(γ)), which is softer on a short text, and stopped early.
    """
    topics = np.float32(len(theta))
    for k in range(len(theta)):
        masses[k] = 0
    for _ in range(ITERATIONS):
        mean = spread = np.float32(0)
        for k in range(len(theta)):
            theta[k] = masses[k] + _ALPHA
            masses[k] = 0
            mean += theta[k] / topics
        for at in range(first, end):
            if terms[at] < 0:
                continue
            term, total, rest = np.uint32(terms[at]), np.float32(0), np.float32(1)
            for j in range(WIDTH):
                level = np.float32(table[term, j] & _TOP)
                total += level * level * theta[np.uint32(table[term, j] >> _BITS)]
                rest -= level * level * _UNIT
            rest = rest if rest > _LEAST_REST else _LEAST_REST
            share = (counts[at] if len(counts) else np.float32(1)) / (total * _UNIT + rest * mean)
            spread += share * rest
            for j in range(WIDTH):
                level = np.float32(table[term, j] & _TOP)
                masses[np.uint32(table[term, j] >> _BITS)] += level * level * _UNIT * share
        for k in range(len(theta)):
            masses[k] = (masses[k] + spread / topics) * theta[k]


@njit(cache=True, nogil=True, fastmath=True, error_model="numpy")
def cosines(
    table: np.ndarray,
    terms: np.ndarray,
    first: int,
    end: int,
    masses: np.ndarray,
    roots: bool,
    out: np.ndarray,
) -> None:
    """Fill ``out[first:end]`` with those terms' cosines with ``masses``; 0 if there is no mass.

    With ``roots``, square roots are compared, and ``masses`` is left holding its own.
    """
    topics, total, length = np.float32(len(masses)), np.float32(0), np.float32(1e-20)
    for k in range(len(masses)):
        masses[k] = math.sqrt(masses[k]) if roots else masses[k]
        total += masses[k]
        length += masses[k] * masses[k]
    for at in range(first, end):
        term, rest = np.uint32(terms[at]), np.float32(1)
        for j in range(WIDTH):
            level = np.float32(table[term, j] & _TOP)
            rest -= level * level * _UNIT
        rest = (rest if rest > _LEAST_REST else _LEAST_REST) / topics
        floor = math.sqrt(rest) if roots else rest
        product, square = floor * total, floor * floor * topics
        for j in range(WIDTH):
            level = np.float32(table[term, j] & _TOP)
            value = level * level * _UNIT + rest
            value = np.sqrt(value) if roots else value
            product += (value - floor) * masses[np.uint32(table[term, j] >> _BITS)]
            square += value * value - floor * floor
        out[at] = product / math.sqrt(square * length)
