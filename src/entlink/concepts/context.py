"""The default method: each sense of a term is weighed against the words around it.

    p(c | t, text) ∝ Σ_s P(s | t)^a · P(c | s) · level(c) · exp(evidence(s, c))

The evidence is linear in: the context words among the sense's keywords; the cosine of the context's vector
with the sense's, and with the concept's; and P(C | t', z) for the verbs, adjectives and attributes t' nearby.
"""

import math
from typing import NamedTuple

import numpy as np
from numba import njit

from entlink.concepts import english as en
from entlink.concepts.modifiers import agree
from entlink.concepts.network import DIMENSIONS, VECTOR_SCALE, Edges, Graph, gather
from entlink.concepts.segmentation import Spans, case_fit, selects

WINDOW = 24  # tokens on each side
FADE = 8.0  # a word this far away counts half
MAX_CONTEXT = 96  # phrases in a window
SELECTING = 4  # tokens between a term and a word that selects its concept


SELECTIVITY = 50.0
SELF_ODDS = -3.0  # "a hotel is a hotel" says nothing


class Weights(NamedTuple):
    """Fitted by ``benchmarks/concepts.py --fit`` on queries-dev, senses-dev and the training tweets."""

    prior: float = 0.85
    entity: float = 0.85
    name: float = 0.26
    keywords: float = 1.87
    sense_cosine: float = 7.45
    concept_cosine: float = 5.98
    selection: float = 1.16
    level: float = 1.59
    name_level: float = 0.92


@njit(cache=True, nogil=True, fastmath=True)
def _add(vector: np.ndarray, vectors: np.ndarray, word: int, weight: float) -> None:
    if word < len(vectors):
        factor = np.float32(weight / VECTOR_SCALE)
        for axis in range(DIMENSIONS):
            vector[axis] += factor * np.float32(vectors[word, axis])


@njit(cache=True, nogil=True, fastmath=True)
def _cosine(context: np.ndarray, vectors: np.ndarray, word: int) -> float:
    total = np.float32(0)
    if 0 <= word < len(vectors):
        for axis in range(DIMENSIONS):
            total += context[axis] * np.float32(vectors[word, axis])
    return float(total) / VECTOR_SCALE


@njit(cache=True, nogil=True)
def _surroundings(
    graph: Graph, spans: Spans, parts: np.ndarray, span: int, low: int, high: int, near: np.ndarray
) -> int:
    """Fill ``near`` with rows of (word, weight, selecting sense or -1), and return how many."""
    count, first, end = 0, spans.first[span], spans.end[span]
    for other in range(spans.at[max(first - WINDOW, low)], spans.at[min(end + WINDOW, high)]):
        term, apart = spans.term[other], max(spans.first[other] - end, first - spans.end[other])
        word = graph.terms[term].word
        if apart < 0 or word < 0 or word == graph.terms[spans.term[span]].word or count == MAX_CONTEXT:
            continue
        weight = graph.terms[term].weight / (1 + apart / FADE) * (1.0 if parts[other] >= 0 else 0.5)
        selecting = -1
        if apart < SELECTING and parts[other] >= 0:
            wanted = min(parts[other], en.VERB) if parts[other] != en.INSTANCE else en.ATTRIBUTE
            for at in range(graph.readings_at[term], graph.readings_at[term + 1]):
                if min(graph.readings[at].part, en.VERB) == wanted:
                    selecting = max(selecting, graph.readings[at].sense)
        place = 0
        while place < count and near[place, 0] != word:
            place += 1
        if place == count or weight > near[place, 1]:
            near[place, 0], near[place, 1], near[place, 2] = word, weight, selecting
        count = max(count, place + 1)
    return count


@njit(cache=True, nogil=True, fastmath=True)
def _keyword_fit(
    graph: Graph, sense: int, own: int, near: np.ndarray, context: np.ndarray, vector: np.ndarray
) -> tuple[float, float]:
    """The weight of the context words among a sense's keywords, and the keywords' cosine with the context."""
    hits = 0.0
    for axis in range(DIMENSIONS):
        vector[axis] = 0
    for at in range(graph.keywords_at[sense], graph.keywords_at[sense + 1]):
        keyword = graph.keywords[at]
        if keyword.to != own:
            _add(vector, graph.vectors, keyword.to, keyword.weight)
            for place in range(len(near)):
                if near[place, 0] == keyword.to:
                    hits += near[place, 1]
    product, square = np.float32(0), np.float32(1e-9)
    for axis in range(DIMENSIONS):
        product += vector[axis] * context[axis]
        square += vector[axis] * vector[axis]
    return hits, float(product) / math.sqrt(square)


@njit(cache=True, nogil=True)
def _score(
    graph: Graph, spans: Spans, parts: np.ndarray, chosen: np.ndarray, offsets: np.ndarray,
    w: Weights, room: np.ndarray, vectors: np.ndarray, out: Edges,
) -> None:  # fmt: skip
    count, context = 0, vectors[0]
    for place in range(len(chosen)):
        span = chosen[place]
        term, part, text = spans.term[span], parts[span], spans.text[span]
        near = room[: _surroundings(graph, spans, parts, span, offsets[text], offsets[text + 1], room)]
        total = 0.0
        for axis in range(DIMENSIONS):
            context[axis] = 0
        for row in range(len(near)):
            total += near[row, 1]
        for row in range(len(near)):
            _add(context, graph.vectors, int(near[row, 0]), near[row, 1] / math.sqrt(max(total, 1.0)))
        for at in range(graph.readings_at[term], graph.readings_at[term + 1]):
            reading, sense = graph.readings[at], int(graph.readings[at].sense)
            if reading.part != part or sense < 0:
                continue
            base = w.prior * math.log(reading.mass + 1e-9) + math.log(
                case_fit(reading.capital, spans.case[span])
            )
            entity = graph.keywords_at[sense + 1] > graph.keywords_at[sense]
            if entity:
                hits, cosine = _keyword_fit(graph, sense, graph.terms[term].word, near, context, vectors[1])
                base += (
                    w.entity
                    + w.name * reading.capital
                    + w.keywords * math.log1p(2 * hits)
                    + w.sense_cosine * cosine
                )
            start, mass, levelled = count, 0.0, 1e-30
            for edge in range(graph.kinds_at[sense], graph.kinds_at[sense + 1]):
                kind = graph.kinds[edge]
                concept = graph.concepts[kind.to]
                evidence = SELF_ODDS if kind.to == graph.terms[term].concept and part == en.INSTANCE else 0.0
                if not entity:
                    evidence += w.concept_cosine * _cosine(context, graph.vectors, concept.word)
                for row in range(len(near)):
                    if near[row, 0] == concept.noun:
                        evidence += 0.5 * w.keywords * near[row, 1]
                    if near[row, 2] >= 0 and part == en.INSTANCE:
                        evidence += w.selection * math.log1p(
                            SELECTIVITY * concept.level * selects(graph, int(near[row, 2]), kind.to)
                        )
                share = kind.weight * concept.level ** (
                    w.name_level if entity and reading.capital > 0.5 else w.level
                )
                out.concept[count], out.weight[count] = kind.to, share * math.exp(base + evidence)
                mass += kind.weight
                levelled += share
                count += 1
            for edge in range(start, count):
                out.weight[edge] *= mass / levelled
        if part != en.INSTANCE and count > out.at[place]:  # room for the concept of its noun
            out.concept[count], out.weight[count] = out.concept[count - 1], 0.0
            count += 1
        out.at[place + 1] = count


def weigh_in_context(
    graph: Graph, spans: Spans, parts: np.ndarray, chosen: np.ndarray, offsets: np.ndarray, weights: Weights
) -> Edges:
    """The concepts of the ``chosen`` spans."""
    senses = graph.readings["sense"][gather(graph.readings_at, spans.term[chosen])[1]]
    size = (graph.kinds_at[senses + 1] - graph.kinds_at[senses])[senses >= 0].sum() + len(chosen)
    edges = Edges(np.zeros(len(chosen) + 1, np.int64), np.empty(size, np.int64), np.empty(size))
    room, vectors = np.empty((MAX_CONTEXT, 3)), np.empty((2, DIMENSIONS), np.float32)
    _score(graph, spans, parts, chosen, offsets, weights, room, vectors, edges)
    agree(graph, spans, parts, chosen, edges)
    return edges
