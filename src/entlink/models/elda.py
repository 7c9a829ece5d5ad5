"""eLDA: latent Dirichlet allocation over two bags, a document's words and its entities.

A document has one topic mixture θ ~ Dir(α). Topic k has a word distribution ~ Dir(β) and an entity
distribution ~ Dir(η). Their variational parameters are a prior plus expected counts, and only the counts
are stored, sparsely: memory follows the data, not entities × topics.
"""

from collections.abc import Iterable, Iterator, Sequence
from itertools import pairwise
from typing import Any, Self

import numpy as np
import scipy.sparse as sp
from scipy.cluster.hierarchy import fcluster, ward
from scipy.special import gammaln, psi

from entlink.errors import InputError
from entlink.models.dirichlet import newton
from entlink.models.elda_step import SMALLEST_COUNT, Result, Shard, Task, e_step
from entlink.models.matrices import nonnegative
from entlink.parallel import Workers

MAX_TOPICS = 1024
SHARD_SIZE = 400_000  # stored entries; shards never depend on the workers, so neither does the result
SERIAL = Workers()
_FIRST_FLOOR = 1.0
_LOOSEN = 0.05  # the share of a document's mass that is spread over all topics before a pass


class Bag:
    """The topics' distributions over one kind of term: λ = floor + counts."""

    def __init__(self, counts: sp.csr_array, prior: float, floor: float | None = None) -> None:
        self.counts = counts  # terms × topics
        self.prior = prior
        self.floor = prior if floor is None else floor  # above the prior early on, so that terms can move
        self.size = counts.shape[0]
        self.totals = (
            np.bincount(counts.indices, counts.data, counts.shape[1]) + (self.size or 1) * self.floor
        )
        self._values = counts.data.astype(np.float64) + self.floor
        self._logs = psi(self._values) - psi(self.totals)[counts.indices]
        self.unseen = psi(self.floor) - psi(self.totals)
        self.logs = sp.csr_array((self._logs, counts.indices, counts.indptr), counts.shape)

    def distributions(self, terms: Any = slice(None)) -> np.ndarray:
        """E[φ] for these terms, terms × topics. Over all terms a column sums to 1."""
        return np.asarray((self.counts[terms].toarray() + self.floor) / self.totals)

    def vectors(self, terms: Any) -> np.ndarray:
        """These terms' topic vectors: their rows of ``distributions``, summing to 1."""
        rows = self.distributions(terms)
        return np.asarray(rows / rows.sum(axis=1, keepdims=True))

    def top(self, n: int = 10) -> list[np.ndarray]:
        """For each topic, its likeliest terms."""
        x = self.counts.tocsc()
        return [x.indices[a:b][np.argsort(-x.data[a:b], kind="stable")[:n]] for a, b in pairwise(x.indptr)]

    def best_prior(self) -> float:
        """The prior under which these distributions are likeliest."""
        if not self.counts.nnz:
            return self.prior
        bag = self if self.floor == self.prior else Bag(self.counts, self.prior)
        mean = bag._sum_of_logs() / (self.size * len(self.totals))
        return float(newton(np.array([self.prior]), np.array([mean]), self.size)[0])

    def bound(self) -> float:
        """E[log p(φ)] − E[log q(φ)]."""
        if not self.size:
            return 0.0
        topics = len(self.totals)
        p = topics * (gammaln(self.size * self.prior) - self.size * gammaln(self.prior))
        q = gammaln(self._values).sum() + (self.size * topics - self.counts.nnz) * gammaln(self.floor)
        logs = (self.prior - self.floor) * self._sum_of_logs() - self.counts.data @ self._logs
        return float(p + q - gammaln(self.totals).sum() + logs)

    def _sum_of_logs(self) -> float:
        stored = np.bincount(self.counts.indices, minlength=len(self.totals))
        return float(self._logs.sum() + (self.size - stored) @ self.unseen)


class ELDA:
    """The model, fitted by variational EM on two count matrices with a row for each document.

    With no entities it is plain LDA. α, β and η start as given, and are learned by Newton-Raphson unless
    ``learn_priors`` is false. A document's γ has settled once an iteration moves under ``settle`` of its
    mass. The E-step runs on ``workers``: threads, processes or a cluster give the same result.
    """

    words: Bag
    entities: Bag

    def __init__(
        self,
        topics: int = 20,
        *,
        alpha: float = 0.05,
        beta: float = 0.01,
        eta: float = 0.01,
        learn_priors: bool = True,
        settle: float = 1e-2,
        seed: int = 0,
    ) -> None:
        if not 1 <= topics <= MAX_TOPICS:
            raise InputError(f"The number of topics must be from 1 to {MAX_TOPICS}, not {topics}.")
        if not all(0 < prior < np.inf for prior in (alpha, beta, eta)):
            raise InputError(f"alpha, beta and eta must be above 0, not {alpha}, {beta} and {eta}.")
        self.topics, self.learn_priors, self.settle, self.seed = topics, learn_priors, float(settle), seed
        self._priors = float(alpha), float(beta), float(eta)
        self.alpha = np.full(topics, float(alpha))
        self.bounds: list[float] = []  # the evidence lower bound at each batch pass
        self.updates = 0

    def fit(
        self,
        words: Any,
        entities: Any = None,
        *,
        passes: int = 20,
        tolerance: float = 1e-4,
        workers: Workers = SERIAL,
    ) -> Self:
        """Batch mode, until a pass raises the bound by less than ``tolerance``, relatively.

        A pass starts from the last γ, loosened so that documents can change topic. Once that fails to
        raise the bound, passes go on from the last γ itself, which cannot lower it.
        """
        if passes < 1:
            raise InputError(f"The number of passes must be 1 or more, not {passes}.")
        shards = _shards(self._start(words, entities))
        gammas: list[np.ndarray] = []
        loosen = _LOOSEN
        for _ in range(passes):
            topic_bound = self.words.bound() + self.entities.bound()
            starts = [g + loosen * (g.mean(axis=1, keepdims=True) - g) for g in gammas]
            step = self._expect(shards, workers, starts)
            if loosen and self.bounds and step.bound + topic_bound < self.bounds[-1]:
                loosen = 0.0
                step = self._expect(shards, workers, gammas)
            gammas = step.gammas
            self.bounds.append(step.bound + topic_bound)
            self._maximise(step, 1.0, 1.0)
            if len(self.bounds) > 1 and self.bounds[-1] - self.bounds[-2] < tolerance * abs(self.bounds[-1]):
                break
        return self

    def partial_fit(
        self, words: Any, entities: Any = None, *, documents: int, workers: Workers = SERIAL
    ) -> Self:
        """Stochastic mode: one step on a random batch of a corpus of ``documents`` (Hoffman et al. 2013)."""
        x = self._join(words, entities) if self.updates else self._start(words, entities)
        if x.nnz:
            rate = (self.updates + 2.0) ** -0.6
            self._maximise(self._expect(_shards(x), workers), rate, max(documents / x.shape[0], 1.0))
        return self

    def fit_stream(
        self, batches: Iterable[tuple[Any, Any]], *, documents: int, workers: Workers = SERIAL
    ) -> Self:
        """``partial_fit`` on each (words, entities) in turn. Only one batch is in memory at a time."""
        for words, entities in batches:
            self.partial_fit(words, entities, documents=documents, workers=workers)
        return self

    def transform(self, words: Any, entities: Any = None, *, workers: Workers = SERIAL) -> np.ndarray:
        """Each document's expected topic mixture: documents × topics, a row summing to 1."""
        results = workers.map(e_step, self._tasks(_shards(self._join(words, entities))))
        gamma = np.concatenate([np.empty((0, self.topics), np.float32), *(r.gamma for r in results)])
        return np.asarray(gamma / gamma.sum(axis=1, keepdims=True))

    def bound(self, words: Any, entities: Any = None, *, workers: Workers = SERIAL) -> float:
        """The evidence lower bound, with these documents as the corpus."""
        step = self._expect(_shards(self._join(words, entities)), workers)
        return step.bound + self.words.bound() + self.entities.bound()

    def _join(self, words: Any, entities: Any) -> sp.csr_array:
        if not hasattr(self, "words"):
            raise InputError("This topic model is not trained yet. Call fit or partial_fit first.")
        bags = _matrices(words, entities, self.entities.size)
        if [bag.shape[1] for bag in bags] != [self.words.size, self.entities.size]:
            raise InputError(
                f"The model has {self.words.size} words and {self.entities.size} entities, but the matrices"
                f" have {bags[0].shape[1]} and {bags[1].shape[1]} columns. Use the columns of training."
            )
        return sp.hstack(bags, "csr")

    def _start(self, words: Any, entities: Any) -> sp.csr_array:
        bags = _matrices(words, entities, 0)
        x, size = sp.hstack(bags, "csr"), bags[0].shape[1]
        if not x.nnz:
            raise InputError("The documents are empty. Give some with words or entities to learn from.")
        counts = _seeds(x, self.topics, np.random.default_rng(self.seed))
        alpha, beta, eta = self._priors
        self.words, self.entities = (
            Bag(counts[:size], beta, _FIRST_FLOOR),
            Bag(counts[size:], eta, _FIRST_FLOOR),
        )
        self.alpha, self.bounds, self.updates = np.full(self.topics, alpha), [], 0
        return x

    def _tasks(self, shards: Sequence[Shard], gammas: list[np.ndarray] | None = None) -> Iterator[Task]:
        unseen = np.stack([self.words.unseen, self.entities.unseen])
        for i, shard in enumerate(shards):
            words = int(np.searchsorted(shard.terms, self.words.size))
            rows = (
                self.words.logs[shard.terms[:words]],
                self.entities.logs[shard.terms[words:] - self.words.size],
            )
            gamma = gammas[i] if gammas else None
            yield Task(shard, sp.vstack(rows, "csr"), unseen, words, self.alpha, gamma, self.settle)

    def _expect(
        self, shards: Sequence[Shard], workers: Workers, gammas: list[np.ndarray] | None = None
    ) -> "_Statistics":
        total = _Statistics(self.words.size + self.entities.size, self.alpha)
        for shard, result in zip(shards, workers.map(e_step, self._tasks(shards, gammas)), strict=True):
            total.add(shard, result)
        return total

    def _maximise(self, step: "_Statistics", rate: float, scale: float) -> None:
        """Move ``rate`` of the way to the best model for a corpus of ``scale`` copies of the documents."""
        learn = self.learn_priors and self.updates > 0
        if learn:
            best = newton(self.alpha, step.log_theta / sum(map(len, step.gammas)))
            self.alpha = self.alpha + rate * (best - self.alpha)

        def moved(bag: Bag, counts: sp.csr_array) -> Bag:
            prior = bag.prior + rate * (bag.best_prior() - bag.prior) if learn else bag.prior
            if rate == 1:
                return Bag(counts, prior)
            counts = bag.counts * (1 - rate) + counts * (rate * scale)
            counts.data[counts.data < SMALLEST_COUNT] = 0
            counts.eliminate_zeros()
            return Bag(counts, prior, bag.floor + rate * (prior - bag.floor))

        counts, size = step.counts(), self.words.size
        self.words, self.entities = moved(self.words, counts[:size]), moved(self.entities, counts[size:])
        self.updates += 1


class _Statistics:
    """The sum of the shards' results."""

    def __init__(self, terms: int, alpha: np.ndarray) -> None:
        self.shape = terms, len(alpha)
        self.gammas: list[np.ndarray] = []
        self.log_theta = np.zeros(len(alpha))
        self.bound = 0.0
        self._parts: list[sp.csr_array] = []

    def add(self, shard: Shard, result: Result) -> None:
        self.gammas.append(result.gamma)
        self.log_theta += result.log_theta
        self.bound += result.bound
        local, sizes = result.expected, np.zeros(self.shape[0] + 1, np.int32)
        sizes[shard.terms + 1] = np.diff(local.indptr)
        part = sp.csr_array((local.data, local.indices, np.cumsum(sizes, dtype=np.int32)), self.shape)
        while self._parts and self._parts[-1].nnz < 2 * part.nnz:  # like with like, to stay near linear
            part += self._parts.pop()
        self._parts.append(part)

    def counts(self) -> sp.csr_array:
        return sum(self._parts[-2::-1], self._parts[-1])


def _matrices(words: Any, entities: Any, width: int) -> list[sp.csr_array]:
    words = nonnegative(words, "The matrix of words")
    if entities is None:
        entities = sp.csr_array((words.shape[0], width))
    entities = nonnegative(entities, "The matrix of entities")
    if words.shape[0] != entities.shape[0]:
        raise InputError(
            f"There are {words.shape[0]} rows of words and {entities.shape[0]} of entities."
            " Give both matrices one row for each document."
        )
    return [words, entities]


def _shards(x: sp.csr_array) -> list[Shard]:
    """An even number of shards of about equal work, or one small one."""
    work = x.indptr + 10 * np.arange(len(x.indptr))
    count = 1 if work[-1] < SHARD_SIZE / 2 else 2 * -(-work[-1] // (2 * SHARD_SIZE))
    cuts = np.unique(np.searchsorted(work, np.linspace(0, work[-1], count + 1)))
    return [Shard.of(x[a:b]) for a, b in pairwise(cuts)]


def _seeds(x: sp.csr_array, topics: int, rng: np.random.Generator) -> sp.csr_array:
    """Starting counts: a sample of documents, in groups by Ward's clustering of their rarer terms."""
    sample = x[
        np.sort(rng.permutation(np.flatnonzero(np.diff(x.indptr)))[: int(np.clip(8 * topics, 400, 3000))])
    ]
    n = sample.shape[0]
    frequency = np.bincount(sample.indices, minlength=x.shape[1])
    rare = np.argsort(frequency, kind="stable")
    rare = rare[(np.cumsum(frequency[rare] ** 2) <= 2e7) & (frequency[rare] > 1)]  # which bounds the work
    unit = sample[:, rare].sqrt() @ sp.diags_array(np.log((n + 1) / frequency[rare]))
    unit = sp.diags_array((unit.power(2).sum(axis=1) + 1e-12) ** -0.5) @ unit
    group = np.arange(n)
    if n > topics:
        distances = np.sqrt(np.maximum(1 - (unit @ unit.T).toarray()[np.triu_indices(n, 1)], 0))
        group = fcluster(ward(distances), topics, "maxclust") - 1
    weights = np.minimum(n / topics / np.bincount(group)[group], 1)  # a large group would swallow the rest
    members = sp.csr_array((weights.astype(np.float32), (group, np.arange(n))), (topics, n))
    return nonnegative((members @ sample).T, "The counts")
