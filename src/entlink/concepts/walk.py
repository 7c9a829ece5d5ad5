"""The repeated random walk of Wang et al. (2015), over the subgraphs of a whole batch at once."""

from typing import NamedTuple

import numpy as np

from entlink.concepts import english as en
from entlink.concepts.context import Edges
from entlink.concepts.network import Graph, gather
from entlink.concepts.segmentation import IMPOSSIBLE, Spans, best_path
from entlink.text.tokens import Tokens

RESTART = 0.5  # α
INERTIA = 0.5  # β
STEPS = 8  # of one walk; the mass not yet placed is (1 − α) to this power
MAX_ROUNDS = 30
SETTLED = 1e-3
PASSAGE = 48  # tokens; a longer text is walked piece by piece


class Subgraph(NamedTuple):
    """Terms and the clusters that they reach. A node is one cluster in one passage."""

    passage: np.ndarray  # by term
    term: np.ndarray  # with ``node`` and ``weight``: the edges P(C | t), in order of term
    node: np.ndarray
    weight: np.ndarray
    source: np.ndarray  # with ``target`` and ``flow``: the edges P(C2 | C1)
    target: np.ndarray
    flow: np.ndarray
    cluster: np.ndarray  # by node


def _subgraph(graph: Graph, terms: np.ndarray, passage: np.ndarray) -> tuple[Subgraph, np.ndarray]:
    """The subgraph of some terms, and the share of each term → cluster edge that is due to each part."""
    owner, places = gather(graph.readings_at, terms)
    readings = graph.readings[places]
    owner, readings = owner[readings["sense"] >= 0], readings[readings["sense"] >= 0]
    reading, places = gather(graph.kinds_at, readings["sense"])
    kinds, term, size = graph.kinds[places], owner[reading], len(graph.labels)
    pairs, edge = np.unique(term * size + graph.concepts["cluster"][kinds["to"]], return_inverse=True)
    by_part = np.zeros((len(pairs), en.PARTICIPLE + 1))
    np.add.at(by_part, (edge, readings["part"][reading]), readings["mass"][reading] * kinds["weight"] + 1e-12)
    term, weight = pairs // size, by_part.sum(axis=1)
    nodes, node = np.unique(passage[term] * size + pairs % size, return_inverse=True)
    source, places = gather(graph.neighbours_at, nodes % size)
    wanted = nodes[source] // size * size + graph.neighbours["to"][places]
    target = np.minimum(nodes.searchsorted(wanted), len(nodes) - 1)
    inside = (nodes[target] == wanted) & (target != source)
    links = source[inside], target[inside], graph.neighbours["weight"][places[inside]]
    subgraph = Subgraph(passage, term, node, weight / np.bincount(term, weight)[term], *links, nodes % size)
    return subgraph, by_part / weight[:, None]


def visits(g: Subgraph, weight: np.ndarray, restart: float) -> np.ndarray:
    """V on the nodes, after V ← (1 − α) E'V + αV⁰. No edge enters a term, so each keeps α / |T|."""
    start = restart / np.bincount(g.passage)[g.passage]
    direct = nodes = (1 - restart) * np.bincount(g.node, weight * start[g.term], len(g.cluster))
    for _ in range(STEPS):
        nodes = direct + (1 - restart) * np.bincount(g.target, g.flow * nodes[g.source], len(g.cluster))
    return nodes


def settle(g: Subgraph, restart: float = RESTART, inertia: float = INERTIA) -> np.ndarray:
    """p(C | t, text) for each edge: walk, then E ← (1 − β) V[C] + βE, until a passage stops changing."""
    weight, passage = g.weight, g.passage[g.term]
    moving = np.ones(g.passage.max(initial=0) + 1, bool)
    for _ in range(MAX_ROUNDS):
        moved = (1 - inertia) * visits(g, weight, restart)[g.node] + inertia * weight
        moved = np.where(moving[passage], moved / np.bincount(g.term, moved)[g.term], weight)
        moving = np.bincount(passage, np.abs(moved - weight), len(moving)) > SETTLED
        weight = moved
        if not moving.any():
            break
    return weight


def overlapping(first: np.ndarray, end: np.ndarray) -> np.ndarray:
    """Which spans are in the subgraph: those inside no other, and what two that overlap leave of each other."""
    order = np.lexsort((-end, first))
    reached = np.concatenate([[-1], np.maximum.accumulate(end[order])[:-1]])
    longest = order[end[order] > reached]
    left, right = longest[:-1], longest[1:]
    left, right = left[first[right] < end[left]], right[first[right] < end[left]]
    size = end.max(initial=0) + 1
    rests = np.concatenate([first[left] * size + first[right], end[left] * size + end[right]])
    kept = np.isin(first * size + end, rests)
    kept[longest] = True
    return kept


def walk(
    graph: Graph, spans: Spans, weights: np.ndarray, tokens: Tokens
) -> tuple[np.ndarray, np.ndarray, Edges]:
    """The chosen spans, their parts and their clusters, from the lattice's ``weights``."""

    def subgraph(chosen: np.ndarray) -> tuple[Subgraph, np.ndarray]:
        origins = tokens.offsets[spans.text[chosen]]
        passages = origins + (spans.first[chosen] - origins) // PASSAGE
        return _subgraph(graph, spans.term[chosen], np.unique(passages, return_inverse=True)[1])

    content = weights.argmax(axis=1) <= en.PLURAL_NOUN
    rivals = np.flatnonzero(content & (weights.max(axis=1) > IMPOSSIBLE / 2))
    rivals = rivals[overlapping(spans.first[rivals], spans.end[rivals])]
    g, _ = subgraph(rivals)
    weight = settle(g)
    support = np.bincount(g.term, weight * visits(g, weight, RESTART)[g.node], len(rivals))
    weights = weights.copy()
    weights[rivals] += 4 * (support * np.bincount(g.passage)[g.passage])[:, None]
    chosen = np.flatnonzero(content & (best_path(spans, weights, tokens) >= 0))
    g, by_part = subgraph(chosen)
    weight = settle(g)
    votes = np.zeros((len(chosen), by_part.shape[1]))
    np.add.at(votes, g.term, weight[:, None] * by_part)
    starts = g.term.searchsorted(np.arange(len(chosen) + 1))
    return (
        chosen,
        votes.argmax(axis=1),
        Edges(starts, graph.labels[g.cluster[g.node]].astype(np.int64), weight),
    )
