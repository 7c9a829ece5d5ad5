"""eLDA's E-step on one shard of documents. A task carries all that it needs, so any executor can run it.

Words and entities are both *terms* here, the words first: they differ only in what normalises them.
The loops run in float32 with tiny values flushed to zero, since subnormal numbers are slow. Their
indices are unsigned, which spares Numba's check for negative ones.
"""

import math
from dataclasses import dataclass

import numpy as np
import scipy.sparse as sp
from numba import njit
from scipy.special import gammaln, psi

SMALLEST_COUNT = 1e-4  # expected counts under this are not stored
_TINY = 1e-18  # the product of two of these is still a normal float32
_DEAD = 1e-2  # a topic with fewer of a document's tokens is left out of its further iterations


@dataclass(frozen=True)
class Shard:
    """Documents × the terms that occur in them, which ``terms`` lists in order."""

    counts: sp.csr_array
    by_term: sp.csc_array
    terms: np.ndarray

    @classmethod
    def of(cls, documents: sp.csr_array) -> "Shard":
        place = np.zeros(documents.shape[1], np.int32)
        place[documents.indices] = 1
        terms = np.flatnonzero(place)
        place[terms] = np.arange(len(terms), dtype=np.int32)
        parts = documents.data, place[documents.indices], documents.indptr
        counts = sp.csr_array(parts, (documents.shape[0], len(terms)))
        return cls(counts, counts.tocsc(), terms)


@dataclass(frozen=True)
class Task:
    """A shard with its rows of the model."""

    shard: Shard
    logs: sp.csr_array  # E[log φ], terms × topics, where the topic has a count of the term
    unseen: np.ndarray  # E[log φ] elsewhere: a row for words and a row for entities
    words: int  # how many of the terms are words
    alpha: np.ndarray
    gamma: np.ndarray | None  # where to start; None for α + N / 2K
    settle: float


@dataclass(frozen=True)
class Result:
    gamma: np.ndarray  # documents × topics
    expected: sp.csr_array  # Σ Δ, terms × topics
    log_theta: np.ndarray  # Σ E[log θ]
    bound: float  # the documents' part of the evidence lower bound


def e_step(task: Task) -> Result:
    """Iterate each document's γ until less than ``settle`` of its mass moves, then count its topics."""
    x, by_term, logs, alpha = task.shard.counts, task.shard.by_term, task.logs, task.alpha
    topics = len(alpha)
    phi, scales = np.empty((x.shape[1], topics), np.float32), np.empty(x.shape[1])
    tops = task.unseen.max(axis=1)
    unseen = _flushed(task.unseen - tops[:, None])
    _spread(logs.indptr, logs.indices, logs.data, unseen, tops, task.words, phi, scales)

    lengths = x @ np.ones(x.shape[1])
    gamma = alpha + lengths[:, None] / (2 * topics) if task.gamma is None else task.gamma.astype(float)
    buffer = np.empty((topics + 1) * (int(np.diff(x.indptr).max()) + 52), np.float32)
    scratch = np.empty(topics, np.uint64), np.empty(topics), np.empty(topics, np.float32)
    _settle(x.indptr, x.indices, x.data, phi, alpha, task.settle * lengths, gamma, buffer, *scratch)

    log_theta = psi(gamma) - psi(gamma.sum(axis=1))[:, None]
    tops = log_theta.max(axis=1)
    theta, norms = _flushed(log_theta - tops[:, None]), np.empty(x.nnz, np.float32)
    indptr, indices = np.zeros(len(phi) + 1, np.int32), np.empty(phi.size, np.int32)
    _count(by_term.indptr, by_term.indices, by_term.data, theta, phi, scratch[2], norms, indptr, indices)
    expected = sp.csr_array(
        (phi.ravel()[: indptr[-1]].copy(), indices[: indptr[-1]].copy(), indptr), phi.shape
    )

    bound = (by_term.data * np.log(norms)).sum(dtype=float) + (x @ scales).sum() + lengths @ tops
    bound += len(gamma) * (gammaln(alpha.sum()) - gammaln(alpha).sum()) + np.vdot(alpha - gamma, log_theta)
    bound += gammaln(gamma).sum() - gammaln(gamma.sum(axis=1)).sum()
    return Result(gamma.astype(np.float32), expected, log_theta.sum(axis=0), float(bound))


def _flushed(logs: np.ndarray) -> np.ndarray:
    return np.asarray(np.exp(np.maximum(logs, math.log(_TINY)).astype(np.float32)))


@njit(cache=True, nogil=True, fastmath=True)
def _spread(
    indptr: np.ndarray,
    topics: np.ndarray,
    logs: np.ndarray,
    unseen: np.ndarray,
    tops: np.ndarray,
    words: int,
    phi: np.ndarray,
    scales: np.ndarray,
) -> None:
    """Fill ``phi`` with exp(E[log φ] − scale), where a term's scale makes its largest entry 1."""
    for term in range(len(phi)):
        bag = 0 if term < words else 1
        scale = tops[bag]
        for at in range(indptr[term], indptr[term + 1]):
            scale = logs[at] if logs[at] > scale else scale
        scales[term] = scale
        factor = np.float32(math.exp(tops[bag] - scale) if tops[bag] - scale > -41 else 0)
        for k in range(phi.shape[1]):
            value = unseen[bag, k] * factor
            phi[term, k] = value if value > np.float32(_TINY) else np.float32(0)
        for at in range(indptr[term], indptr[term + 1]):
            if logs[at] - scale > -41:
                phi[term, topics[at]] = math.exp(np.float32(logs[at] - scale))


@njit(cache=True, nogil=True, fastmath=True, error_model="numpy")
def _settle(
    indptr: np.ndarray,
    terms: np.ndarray,
    counts: np.ndarray,
    phi: np.ndarray,
    alpha: np.ndarray,
    enough: np.ndarray,
    gamma: np.ndarray,
    buffer: np.ndarray,
    live: np.ndarray,
    wide: np.ndarray,
    theta: np.ndarray,
) -> None:
    """Iterate each row of ``gamma`` until it moves no more than ``enough``. The last four are scratch.

    A document's rows of ``phi`` are gathered once into a topics × tokens buffer, so that the inner loops
    run along tokens whatever the number of topics, and a dead topic costs nothing.
    """
    topics, one, two = len(alpha), np.uint64(1), np.uint64(2)
    for d in range(len(gamma)):
        first, n, end = np.uint64(indptr[d]), np.uint64(indptr[d + 1] - indptr[d]), indptr[d + 1] - 1
        width = np.uint64((end - indptr[d] + 4) // 32 * 32 + 48)  # an odd number of cache lines
        ratio = np.uint64(topics) * width
        for at in range(indptr[d], end + 1, 4):  # four at a time here and below, to overlap the loads
            t, u = terms[at], terms[at + (at + 1 <= end)]
            v, w = terms[at + 2 * (at + 2 <= end)], terms[at + 3 * (at + 3 <= end)]
            a = np.uint64(at - indptr[d])
            for k in range(topics):
                p, q, r, s = phi[t, k], phi[u, k], phi[v, k], phi[w, k]
                buffer[a], buffer[a + one], buffer[a + two], buffer[a + two + one] = p, q, r, s
                a += width
        for k in range(topics):
            live[k] = k
        alive = topics
        for _ in range(100):
            top = 1e-300
            for j in range(alive):  # exp(ψ(x)) by its series, after ψ(x) = ψ(x + 4) − Σ 1 / (x + i)
                x, shift = gamma[d, live[j]], 1.0
                if x < 4:
                    y = x * (x + 3)
                    shift = math.exp(-(2 * x + 3) * (2 * y + 2) / (y * (y + 2)))
                    x += 4
                y = 1 / (x - 0.5)
                wide[j] = shift * (x - 0.5 + y * (1 / 24 - y * y * (37 / 5760 - y * y * 10313 / 2903040)))
                top = wide[j] if wide[j] > top else top
            for j in range(alive):
                theta[j] = wide[j] / top if wide[j] > _TINY * top else _TINY
            for i in range(n):
                buffer[ratio + i] = 1e-30
            for j in range(0, alive - 3, 4):
                a, b, c, e = live[j] * width, live[j + 1] * width, live[j + 2] * width, live[j + 3] * width
                p, q, r, s = theta[j], theta[j + 1], theta[j + 2], theta[j + 3]
                for i in range(n):
                    buffer[ratio + i] += (
                        p * buffer[a + i] + q * buffer[b + i] + r * buffer[c + i] + s * buffer[e + i]
                    )
            for j in range(alive - alive % 4, alive):
                a, p = live[j] * width, theta[j]
                for i in range(n):
                    buffer[ratio + i] += p * buffer[a + i]
            for i in range(n):
                buffer[ratio + i] = counts[first + i] / buffer[ratio + i]
            moved, kept = 0.0, 0
            for j in range(alive):
                topic, total = live[j], np.float32(0)
                a = topic * width
                for i in range(n):
                    total += buffer[ratio + i] * buffer[a + i]
                mass = theta[j] * total
                moved += abs(alpha[topic] + mass - gamma[d, topic])
                gamma[d, topic] = alpha[topic] + mass
                if mass > _DEAD or mass > enough[d] / topics:
                    live[kept] = topic
                    kept += 1
            alive = kept
            if moved <= enough[d]:
                break


@njit(cache=True, nogil=True, fastmath=True, error_model="numpy")
def _count(
    starts: np.ndarray,
    documents: np.ndarray,
    counts: np.ndarray,
    theta: np.ndarray,
    phi: np.ndarray,
    row: np.ndarray,
    norms: np.ndarray,
    indptr: np.ndarray,
    indices: np.ndarray,
) -> None:
    """Each term's Σ Δ over all topics, as CSR whose values overwrite ``phi``; and what normalised each Δ."""
    topics, stored = len(row), 0
    values = phi.reshape(phi.size)
    for term in range(len(phi)):
        for k in range(topics):
            row[k] = 0
        for at in range(starts[term], starts[term + 1]):
            d, total = np.uint32(documents[at]), np.float32(0)
            for k in range(topics):
                total += theta[d, k] * phi[term, k]
            norms[at] = total
            share = counts[at] / total
            for k in range(topics):
                row[k] += share * theta[d, k]
        for k in range(topics):
            value = row[k] * phi[term, k]
            if value >= SMALLEST_COUNT:
                values[stored], indices[stored] = value, k
                stored += 1
        indptr[term + 1] = stored
