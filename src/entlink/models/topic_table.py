"""Topic vectors in 16 bytes each, and the quick inference over them that runs at query time.

A row holds a term's eight largest topics, each as a 10-bit number above the 6-bit square root of its
share. What the shares lack of 1 is spread evenly over all topics, so a row of zeros says nothing.
"""

import math

import numpy as np
import scipy.sparse as sp
from numba import njit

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


def infer(
    table: np.ndarray, bounds: np.ndarray, terms: np.ndarray, counts: np.ndarray, topics: int
) -> np.ndarray:
    """The expected tokens of each topic in each document: ``terms[bounds[d] : bounds[d + 1]]``, less any -1.

    This is eLDA's E-step with γ in place of exp(ψ(γ)), which is softer on a short text, and stopped early.
    """
    masses = np.zeros((len(bounds) - 1, topics), np.float32)
    arrays = np.asarray(bounds, np.int64), np.asarray(terms, np.int32), np.asarray(counts, np.float32)
    _infer(_frozen(table), *arrays, np.empty(topics, np.float32), masses)
    return masses


def cosines(
    table: np.ndarray, terms: np.ndarray, masses: np.ndarray, documents: np.ndarray, roots: bool
) -> np.ndarray:
    """The cosine of each term's vector with its document's masses, or of their square roots."""
    unit = np.sqrt(masses) if roots else masses.copy()
    unit /= np.sqrt(np.einsum("ij,ij->i", unit, unit) + np.float32(1e-20))[:, None]
    out = np.empty(len(terms), np.float32)
    _cosines(
        _frozen(table), terms.astype(np.int32), unit, unit.sum(axis=1), documents.astype(np.int32), roots, out
    )
    return out


def _frozen(table: np.ndarray) -> np.ndarray:
    """Read-only, as when mapped from disk, so that a kernel compiles once."""
    (table := table.view()).flags.writeable = False
    return table


@njit(cache=True, nogil=True, fastmath=True, error_model="numpy")
def _infer(
    table: np.ndarray,
    bounds: np.ndarray,
    terms: np.ndarray,
    counts: np.ndarray,
    theta: np.ndarray,
    masses: np.ndarray,
) -> None:
    topics = len(theta)
    for d in range(len(masses)):
        for _ in range(ITERATIONS):
            mean = np.float32(0)
            for k in range(topics):
                theta[k] = masses[d, k] + _ALPHA
                masses[d, k] = 0
                mean += theta[k] / np.float32(topics)
            spread = np.float32(0)
            for at in range(bounds[d], bounds[d + 1]):
                if terms[at] < 0:
                    continue
                term, total, rest = np.uint32(terms[at]), np.float32(0), np.float32(1)
                for j in range(WIDTH):
                    level = np.float32(table[term, j] & _TOP)
                    total += level * level * theta[np.uint32(table[term, j] >> _BITS)]
                    rest -= level * level * _UNIT
                rest = rest if rest > _LEAST_REST else _LEAST_REST
                share = counts[at] / (total * _UNIT + rest * mean)
                spread += share * rest
                for j in range(WIDTH):
                    level = np.float32(table[term, j] & _TOP)
                    masses[d, np.uint32(table[term, j] >> _BITS)] += level * level * _UNIT * share
            for k in range(topics):
                masses[d, k] = (masses[d, k] + spread / np.float32(topics)) * theta[k]


@njit(cache=True, nogil=True, fastmath=True, error_model="numpy")
def _cosines(
    table: np.ndarray,
    terms: np.ndarray,
    unit: np.ndarray,
    sums: np.ndarray,
    documents: np.ndarray,
    roots: bool,
    out: np.ndarray,
) -> None:
    topics = np.float32(unit.shape[1])
    for at in range(len(out)):
        term, d, rest = np.uint32(terms[at]), np.uint32(documents[at]), np.float32(1)
        for j in range(WIDTH):
            level = np.float32(table[term, j] & _TOP)
            rest -= level * level * _UNIT
        rest = (rest if rest > _LEAST_REST else _LEAST_REST) / topics
        floor = math.sqrt(rest) if roots else rest
        product, square = floor * sums[d], floor * floor * topics
        for j in range(WIDTH):
            level = np.float32(table[term, j] & _TOP)
            value = level * level * _UNIT + rest
            value = math.sqrt(value) if roots else value
            product += (value - floor) * unit[d, np.uint32(table[term, j] >> _BITS)]
            square += value * value - floor * floor
        out[at] = product / math.sqrt(square)
