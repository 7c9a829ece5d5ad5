"""Texts to their terms and concepts, and look-ups in both directions."""

import re
from collections.abc import Iterator, Sequence
from functools import lru_cache
from itertools import pairwise
from typing import TYPE_CHECKING, NamedTuple

import numpy as np

from entlink.concepts import english as en
from entlink.concepts.context import Weights, weigh_in_context
from entlink.concepts.network import KIND, Edges, Network, gather
from entlink.concepts.opening import open_network
from entlink.concepts.ranking import Ranking, rank
from entlink.concepts.segmentation import best_path, find_spans, weigh
from entlink.concepts.walk import walk
from entlink.errors import InputError
from entlink.parallel import chunks
from entlink.results import Concept, Conceptualization, Term
from entlink.text.phrases import find_keys, phrase_keys
from entlink.text.tokens import NUMBER, tokenize

if TYPE_CHECKING:
    from scipy.sparse import csr_array

    from entlink.kb import KnowledgeBase

METHODS = ("context", "walk")
BATCH_CHARACTERS = 50_000
TERM_CONCEPTS, TEXT_CONCEPTS = 5, 10
MIN_SCORE = 0.02
MODIFIER_SHARE = 0.25  # what a verb, adjective or attribute adds to a text's vector, beside an instance's 1
OWN_SHARE = 0.5  # what a term that is itself a concept adds to it


class Terms(NamedTuple):
    """The terms of a batch, as flat arrays."""

    text: np.ndarray
    start: np.ndarray  # code points into its text
    end: np.ndarray
    term: np.ndarray
    part: np.ndarray
    edges: Edges


class Conceptualizer:
    """Says what kind of thing each term of a short text is. Safe to share between threads.

    ``method`` is ``context``, or ``walk`` for the plain random walk of Wang et al. (2015).
    """

    def __init__(self, kb: "KnowledgeBase | Network", weights: Weights = Weights()) -> None:  # noqa: B008
        self.network = kb if isinstance(kb, Network) else kb.memo(open_network)
        self._graph, self._weights = self.network.graph, weights
        self._name = lru_cache(1 << 16)(self.network.concept_names.__getitem__)

    def many(self, texts: Sequence[str], method: str = "context") -> list[Conceptualization]:
        """Each text's terms with their concepts, best first, and the concepts of the text as a whole."""
        return [result for batch in _batches(texts) for result in self._results(batch, method)]

    def vectors(self, texts: Sequence[str], method: str = "context") -> "csr_array":
        """The texts' concept vectors over all of ``cluster_names()``. A row sums to 1, or is empty."""
        from scipy import sparse

        width = len(self._graph.labels)
        blocks = [sparse.csr_array((0, width), dtype=np.float32)]
        for batch in _batches(texts):
            terms = self.terms(batch, method)
            whole = self._whole(
                terms, rank(self._graph, terms.edges, 2 * TERM_CONCEPTS, MIN_SCORE / 2), len(batch)
            )
            rows = np.repeat(np.arange(len(batch)), np.diff(whole.at))
            values = (whole.weight / np.bincount(rows, whole.weight)[rows]).astype(np.float32)
            columns = self._graph.concepts["cluster"][whole.concept]
            blocks.append(sparse.csr_array((values, (rows.astype(np.int32), columns)), (len(batch), width)))
        return sparse.vstack(blocks, "csr")

    def cluster_names(self) -> list[str]:
        """The name of each cluster of concepts. No two are the same."""
        return [self.network.concept_names[concept] for concept in self._graph.labels.tolist()]

    def concepts_of(self, instance: str, k: int = 10) -> tuple[Concept, ...]:
        """The concepts of a name or noun, best first; none if it is unknown.

        The only context is a qualifier, as in "Mercury (planet)".
        """
        name = re.sub(r" \([^()]*\)$", "", instance)
        spans = find_spans(self.network, tokens := tokenize([instance]))
        end = np.count_nonzero(tokens.rows["start"][:-1] < len(name))
        whole = np.flatnonzero((spans.first == 0) & (spans.end == end))
        parts = np.full(len(spans.term), en.INSTANCE)
        edges = weigh_in_context(self._graph, spans, parts, whole, tokens.offsets, self._weights)
        return next(self._concepts(rank(self._graph, edges, _positive(k))), ())

    def instances_of(self, concept: str, k: int = 10) -> tuple[Concept, ...]:
        """Up to 100 of a concept's typical instances, with P(instance | concept); none if it is unknown."""
        members = self._graph.members[gather(self._graph.members_at, self._concept(concept))[1]]
        best = members[np.argsort(-members["weight"], kind="stable")[: _positive(k)]]
        return tuple(Concept(self.network.instance_names[row], round(p, 6)) for row, p in best.tolist())

    def cluster_of(self, concept: str) -> tuple[str, ...]:
        """The concepts in one cluster with this one, its name first; none if it is unknown."""
        clusters = self._graph.concepts["cluster"]
        own = clusters[self._concept(concept)]
        members = [*self._graph.labels[own].tolist(), *np.flatnonzero(np.isin(clusters, own)).tolist()]
        return tuple(map(self._name, dict.fromkeys(members)))

    def _concept(self, name: str) -> np.ndarray:
        """The concept of that name, as an array of one number or none."""
        term = find_keys(self.network.index, phrase_keys([name]))
        concept = self._graph.terms["concept"][term[term >= 0]]
        return concept[concept >= 0]

    def terms(self, texts: Sequence[str], method: str = "context") -> Terms:
        """The terms of one batch, with their concepts unranked."""
        if method not in METHODS:
            raise InputError(f"There is no concepts method {method!r}. Use {' or '.join(METHODS)}.")
        tokens = tokenize(texts)
        spans = find_spans(self.network, tokens)
        weights = weigh(self._graph, spans, tokens)
        opening, closing = tokens.rows[spans.first], tokens.rows[spans.end - 1]
        weights[(opening["shape"] == NUMBER) & (closing["end"] - opening["start"] < 4)] = -np.inf  # a count
        if method == "walk":
            chosen, parts, edges = walk(self._graph, spans, weights, tokens)
        else:
            parts = best_path(spans, weights, tokens)
            chosen = np.flatnonzero((parts >= 0) & (parts <= en.PARTICIPLE))
            edges = weigh_in_context(self._graph, spans, parts, chosen, tokens.offsets, self._weights)
            parts = parts[chosen]
        origins = tokens.origins[text := spans.text[chosen]]
        start, end = opening["start"][chosen] - origins, closing["end"][chosen] - origins
        return Terms(text, start, end, spans.term[chosen], parts, edges)

    def _whole(self, terms: Terms, ranking: Ranking, texts: int) -> Edges:
        """Each text's concepts: those of its terms, and the terms that are concepts themselves."""
        rows = self._graph.terms[terms.term]
        weight = (rows["weight"] + 0.1) * np.where(terms.part == en.INSTANCE, 1.0, MODIFIER_SHARE)
        owner = np.repeat(np.arange(len(weight)), np.diff(ranking.at))
        own = np.flatnonzero((rows["marks"] & KIND > 0) & (terms.part <= en.ATTRIBUTE))
        text = terms.text[np.concatenate([owner, own])]
        order = text.argsort(kind="stable")
        concepts = np.concatenate([ranking.concept, rows["concept"][own]])[order]
        weights = np.concatenate([ranking.score * weight[owner], OWN_SHARE * (rows["weight"][own] + 0.1)])
        return Edges(text[order].searchsorted(np.arange(texts + 1)), concepts, weights[order])

    def _concepts(self, ranking: Ranking) -> Iterator[tuple[Concept, ...]]:
        found = tuple(
            map(Concept, map(self._name, ranking.concept.tolist()), ranking.score.round(4).tolist())
        )
        return (found[start:end] for start, end in pairwise(ranking.at.tolist()))

    def _results(self, texts: list[str], method: str) -> Iterator[Conceptualization]:
        terms = self.terms(texts, method)
        ranking = rank(self._graph, terms.edges, TERM_CONCEPTS, MIN_SCORE)
        wholes = rank(self._graph, self._whole(terms, ranking, len(texts)), TEXT_CONCEPTS, MIN_SCORE)
        found: list[list[Term]] = [[] for _ in texts]
        columns = (column.tolist() for column in (terms.text, terms.start, terms.end, terms.part))
        for text, start, end, part, concepts in zip(*columns, self._concepts(ranking), strict=True):
            if concepts:
                found[text].append(Term(start, end, texts[text][start:end], en.ROLES[part], concepts))
        return map(Conceptualization, texts, map(tuple, found), self._concepts(wholes))


def _batches(texts: Sequence[str]) -> Iterator[list[str]]:
    return chunks(texts, BATCH_CHARACTERS, lambda text: len(text) + 1)


def _positive(k: int) -> int:
    if k < 1:
        raise InputError(f"k must be 1 or more, not {k}.")
    return min(int(k), 1 << 30)
