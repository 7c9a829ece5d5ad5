"""Non-negative matrix factorisation of a sparse matrix, X ≈ WH, with Hoyer's optional constraints.

Neither X nor WH is ever dense: the objective is ‖X‖² − 2⟨XHᵀ, W⟩ + ⟨WᵀW, HHᵀ⟩. H is held transposed,
so that one routine updates either factor given the other.
"""

import math
from collections.abc import Sequence
from dataclasses import dataclass, field
from typing import Any, Literal

import numpy as np
import scipy.sparse as sp
from numba import njit

from entlink.errors import InputError
from entlink.models import subspace
from entlink.models.hoyer import with_sparseness
from entlink.models.matrices import nonnegative

Solver = Literal["hals", "multiplicative"]
RANKS = (4, 8, 16, 32, 64, 128)


@dataclass(frozen=True)
class Factors:
    """The result of ``factorize``. Rows i and j of X are as similar as ``w[i] @ w[j]``."""

    w: np.ndarray  # rows × rank, float32
    h: np.ndarray  # rank × columns, float32; each row has length 1, or 0 if the rank is more than X needs
    errors: list[float]  # ‖X − WH‖ after each iteration
    held_out: dict[int, float] = field(default_factory=dict)  # of each rank tried, if one was chosen

    @property
    def rank(self) -> int:
        return int(self.w.shape[1])


def factorize(
    x: Any,
    rank: int | None = None,
    *,
    sparse_w: float | None = None,
    sparse_h: float | None = None,
    solver: Solver = "hals",
    iterations: int = 100,
    tolerance: float = 1e-4,
    ranks: Sequence[int] = RANKS,
    prunings: int = 12,
    seed: int = 0,
) -> Factors:
    """Minimise ‖X − WH‖² over W, H ≥ 0.

    ``sparse_w`` and ``sparse_h``, from 0 to 1, fix the sparseness of W's columns and H's rows; such a factor
    takes projected gradient steps (Hoyer 2004). A free factor takes coordinate descent (``hals``) or Lee
    and Seung's ``multiplicative`` update. It stops once an iteration adds less than ``tolerance`` to the
    explained part of ‖X‖², relatively. With no ``rank``, the best of ``ranks`` on held-out entries is used.
    Fewer ``prunings`` of the start's spare components are quicker, and end in a slightly worse minimum.
    """
    x = nonnegative(x, "The matrix to factorise")
    if not x.nnz:
        raise InputError("The matrix to factorise holds only zeros. Give it at least one positive entry.")
    if solver not in ("hals", "multiplicative"):
        raise InputError(f"There is no solver {solver!r}. Choose hals or multiplicative.")
    if any(level is not None and not 0 <= level <= 1 for level in (sparse_w, sparse_h)):
        raise InputError(f"A sparseness must be from 0 to 1, or None, not {sparse_w} and {sparse_h}.")
    if iterations < 1 or min(ranks if rank is None else [rank], default=0) < 1:
        raise InputError("The rank and the number of iterations must be 1 or more.")
    held_out: dict[int, float] = {}
    if rank is None:
        held_out = held_out_errors(x, ranks, seed=seed)
        rank = min(held_out, key=held_out.__getitem__)

    fit = _Fit(x, rank, prunings, seed, solver, sparse_w, sparse_h)
    total = _squares(x.data)
    losses: list[float] = []
    for _ in range(iterations):
        losses.append(total + fit.iterate())
        if len(losses) > 1 and losses[-2] - losses[-1] <= tolerance * abs(total - losses[-1]):
            break
    w, h = fit.w.values, fit.h.values
    lengths = np.sqrt(np.diag(fit.h.gram)).astype(np.float32)
    w *= lengths
    h /= np.where(lengths > 0, lengths, 1)
    return Factors(w, h.T, [math.sqrt(max(loss, 0)) for loss in losses], held_out)


def fold_in(x: Any, h: np.ndarray) -> np.ndarray:
    """The rows of W that best fit further rows of X, with H as it is."""
    x, columns = nonnegative(x, "The matrix to fold in"), np.ascontiguousarray(h.T, np.float32)
    w, gram = np.zeros((x.shape[0], len(h)), np.float32), subspace.gram(columns).astype(np.float32)
    _coordinate_descent(x.indptr, x.indices, x.data, columns, gram, w)
    return w


def held_out_errors(
    x: Any, ranks: Sequence[int] = RANKS, *, share: float = 0.1, iterations: int = 6, seed: int = 0
) -> dict[int, float]:
    """The squared error on hidden entries, as a share of their squares, at rising ranks until it rises.

    A random ``share`` of the positive entries is hidden, and filled in from the model as it is fitted.
    X's zeros, too many to list, add the same share of their exact error.
    """
    x = nonnegative(x, "The matrix to factorise")
    tried = sorted({min(rank, *x.shape) for rank in ranks})
    hidden = np.flatnonzero(np.random.default_rng(seed).random(x.nnz, np.float32) < share)
    if len(hidden) in (0, x.nnz):
        return {tried[0]: 1.0}
    rows = np.repeat(np.arange(x.shape[0], dtype=np.int32), np.diff(x.indptr))
    hidden_cells = rows[hidden], x.indices[hidden]
    mask = sp.csr_array((np.zeros(x.nnz, np.int32), x.indices, x.indptr), x.shape)
    mask.data[hidden] = np.arange(1, len(hidden) + 1)
    by_column = mask.T.tocsr().data
    hidden_by_column = np.flatnonzero(by_column)
    errors: dict[int, float] = {}
    for rank in tried:
        seen = sp.csr_array((np.where(mask.data, 0, x.data), x.indices, x.indptr), x.shape)
        fit = _Fit(seen, rank, 0, seed)
        for _ in range(iterations):
            fit.iterate()
            guess = _entries(*hidden_cells, fit.w.values, fit.h.values)
            fit.w.x.data[hidden] = guess
            fit.h.x.data[hidden_by_column] = guess[by_column[hidden_by_column] - 1]
        on_positives = _squares(_entries(rows, x.indices, fit.w.values, fit.h.values))
        on_zeros = max(float(np.vdot(fit.w.gram, fit.h.gram)) - on_positives, 0)
        errors[rank] = (_squares(x.data[hidden] - guess) + share * on_zeros) / _squares(x.data[hidden])
        if errors[rank] > min(errors.values()):
            break
    return errors


class _Factor:
    """W with X, or Hᵀ with Xᵀ. An update returns the objective less ‖X‖², and never raises it."""

    def __init__(self, x: sp.csr_array, values: np.ndarray, level: float | None, unit: bool) -> None:
        self.x, self.level, self.unit = x, level, unit
        self.step = 1.0
        self.set(values if level is None else with_sparseness(values, level, unit=unit))

    def set(self, values: np.ndarray) -> None:
        self.values, self.gram = values, subspace.gram(values)

    def update(self, other: "_Factor", solver: Solver) -> float:
        gram = other.gram.astype(np.float32)
        if self.level is not None:
            return self._descend(other, self.level)
        if solver == "hals":
            x = self.x
            overlap = _coordinate_descent(x.indptr, x.indices, x.data, other.values, gram, self.values)
        else:
            target = self.x @ other.values
            self.values *= target / np.maximum(self.values @ gram, 1e-30)
            self.values[self.values < 1e-15] = 0  # subnormal numbers are slow
            overlap = _inner(target, self.values)
        self.set(self.values)
        return float(np.vdot(self.gram, other.gram)) - 2 * overlap

    def _descend(self, other: "_Factor", level: float) -> float:
        """A projected gradient step, halved until it helps."""
        target = self.x @ other.values
        before = float(np.vdot(self.gram, other.gram)) - 2 * _inner(target, self.values)
        gradient = self.values @ other.gram.astype(np.float32) - target
        gradient /= np.maximum(np.diag(other.gram), 1e-30).astype(np.float32)
        for _ in range(12):
            trial = with_sparseness(self.values - self.step * gradient, level, unit=self.unit)
            after = float(np.vdot(subspace.gram(trial), other.gram)) - 2 * _inner(target, trial)
            if after <= before:
                self.set(trial)
                self.step *= 1.2
                return after
            self.step /= 2
        return before


class _Fit:
    """Both factors, updated in turn. A start with twice the rank, pruned by steps, avoids poor minima."""

    solver: Solver

    def __init__(
        self,
        x: sp.csr_array,
        rank: int,
        prunings: int,
        seed: int,
        solver: Solver = "hals",
        sparse_w: float | None = None,
        sparse_h: float | None = None,
    ) -> None:
        transposed = x.T.tocsr()
        w, h = _start(x, transposed, 2 * rank if prunings else rank, seed)
        self.solver = "hals"
        for step in range(1, prunings + 1):
            self.w, self.h = _Factor(x, w, None, False), _Factor(transposed, h, None, True)
            for _ in range(2 if step > 1 else 2 + prunings // 2):
                self.iterate()
            kept = _most_useful(self.w.gram * self.h.gram, round(rank * 2 ** (1 - step / prunings)))
            w, h = w.take(kept, axis=1), h.take(kept, axis=1)
        if solver == "multiplicative":  # which cannot leave zero
            w, h = w + w.mean(), h + h.mean()
        self.solver = solver
        self.w, self.h = _Factor(x, w, sparse_w, False), _Factor(transposed, h, sparse_h, True)

    def iterate(self) -> float:
        self.w.update(self.h, self.solver)
        return self.h.update(self.w, self.solver)


def _start(x: sp.csr_array, transposed: sp.csr_array, rank: int, seed: int) -> tuple[np.ndarray, np.ndarray]:
    """The larger one-signed half of each leading singular vector."""
    h = subspace.leading_vectors(x, transposed, rank, seed)
    h *= np.where(np.einsum("ij,ij->j", h, np.abs(h)) < 0, -1, 1).astype(np.float32)
    np.maximum(h, 0, out=h)
    h /= np.maximum(np.sqrt(np.einsum("ij,ij->j", h, h)), 1e-15)
    w = x @ h
    gram = subspace.gram(w)
    w *= np.float32(np.trace(gram) / (np.vdot(gram, subspace.gram(h)) or 1))  # the best common scale
    return w, h


def _most_useful(products: np.ndarray, count: int) -> np.ndarray:
    """Given the components' inner products, drop in turn the one that the rest best make up for."""
    inverse = np.linalg.inv(products + np.eye(len(products)) * (1e-9 * products.max() + 1e-30))
    kept = np.ones(len(products), bool)
    for _ in range(len(products) - count):
        worst = int(np.where(kept, np.diag(inverse), -np.inf).argmax())
        kept[worst] = False
        inverse -= np.outer(inverse[worst], inverse[worst] / inverse[worst, worst])
    return np.flatnonzero(kept)


def _inner(a: np.ndarray, b: np.ndarray) -> float:
    return sum(
        float((p * q).sum(dtype=np.float64))
        for p, q in zip(subspace.blocks(a), subspace.blocks(b), strict=True)
    )


def _squares(a: np.ndarray) -> float:
    return _inner(a, a)


@njit(cache=True, nogil=True, fastmath=True, error_model="numpy")
def _coordinate_descent(
    indptr: np.ndarray, indices: np.ndarray, data: np.ndarray, h: np.ndarray, gram: np.ndarray, w: np.ndarray
) -> float:
    """Two sweeps over each row of W, in place, at a cost that follows its non-zeros. Returns ⟨XHᵀ, W⟩."""
    rank = len(gram)
    target, slope = np.empty(rank, np.float32), np.empty(rank, np.float32)
    overlap = 0.0
    for i in range(len(w)):
        for k in range(rank):
            target[k] = 0
        rest = indptr[i + 1] - (indptr[i + 1] - indptr[i]) % 4
        for at in range(indptr[i], rest, 4):  # four rows of H at a time, so that their loads overlap
            a, b, e, f = indices[at], indices[at + 1], indices[at + 2], indices[at + 3]
            p, q, r, s = data[at], data[at + 1], data[at + 2], data[at + 3]
            for k in range(rank):
                target[k] += p * h[a, k] + q * h[b, k] + r * h[e, k] + s * h[f, k]
        for at in range(rest, indptr[i + 1]):
            j, value = np.uint32(indices[at]), data[at]
            for k in range(rank):
                target[k] += value * h[j, k]
        for k in range(rank):
            slope[k] = target[k]
        for c in range(rank):
            value = w[i, c]
            if value > 0:
                for k in range(rank):
                    slope[k] -= value * gram[c, k]
        for _ in range(2):
            for c in range(rank):
                old = w[i, c]
                if (old > 0 or slope[c] > 0) and gram[c, c] > 0:
                    new = old + slope[c] / gram[c, c]
                    new = new if new > 1e-15 else np.float32(0)
                    w[i, c] = new
                    for k in range(rank):
                        slope[k] -= (new - old) * gram[c, k]
        part = np.float32(0)
        for k in range(rank):
            part += target[k] * w[i, k]
        overlap += float(part)
    return overlap


@njit(cache=True, nogil=True, fastmath=True)
def _entries(rows: np.ndarray, columns: np.ndarray, w: np.ndarray, h: np.ndarray) -> np.ndarray:
    """The listed cells of WH."""
    result = np.empty(len(rows), np.float32)
    for at in range(len(rows)):
        total = np.float32(0)
        for k in range(w.shape[1]):
            total += w[np.uint32(rows[at]), k] * h[np.uint32(columns[at]), k]
        result[at] = total
    return result
