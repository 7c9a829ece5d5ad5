"""The repeated random walk of Wang et al. (2015), over the subgraphs of a whole batch at once."""

from typing import NamedTuple

import numpy as np
from numba import njit

from entlink.concepts import english as en
from entlink.concepts.network import Edges, Graph, gather
from entlink.concepts.segmentation import IMPOSSIBLE, Spans, best_path
from entlink.text.tokens import Tokens

RESTART = 0.5  # α
INERTIA = 0.5  # β
STEPS = 8  # of one walk; the mass not yet placed is (1 − α) to this power
MAX_ROUNDS = 30
SETTLED = 1e-3
WEAK = 0.1  # an edge this light beside its term's heaviest is left out: settling forgets the weights
SUPPORT = 4.0  # log odds for an overlapping span, for each unit of visits to its concepts
PASSAGE = 48  # tokens; a longer text is walked piece by piece


class Subgraph(NamedTuple):
    """Terms and the clusters that they reach. A node is one cluster in one passage."""

    terms_at: np.ndarray  # by passage
    nodes_at: np.ndarray  # by passage
    edges_at: np.ndarray  # by term; with ``node`` and ``weight``: the edges P(C | t)
    node: np.ndarray
    weight: np.ndarray
    links_at: np.ndarray  # by node; with ``target`` and ``flow``: the edges P(C2 | C1)
    target: np.ndarray
    flow: np.ndarray


class Walked(NamedTuple):
    """Each term → cluster edge once the walk has settled."""

    term: np.ndarray
    concept: np.ndarray  # the term's heaviest concept in the cluster
    weight: np.ndarray  # p(C | t, text)
    visits: np.ndarray  # V[C], times the number of terms in the passage
    parts: np.ndarray  # the share of the edge that is due to each part


def _starts(rows: np.ndarray, size: int) -> np.ndarray:
    return rows.searchsorted(np.arange(size + 1)).astype(np.int64)


@njit(cache=True, nogil=True)
def _visit(g: Subgraph, passage: int, weight: np.ndarray, room: np.ndarray) -> None:
    """Leave in ``room[0]`` the V of V ← (1 − α) E'V + αV⁰. No edge enters a term, so each keeps α / |T|."""
    visits, direct, arriving = room[0], room[1], room[2]
    first, end = g.terms_at[passage], g.terms_at[passage + 1]
    nodes = range(g.nodes_at[passage], g.nodes_at[passage + 1])
    for node in nodes:
        direct[node] = 0.0
    for edge in range(g.edges_at[first], g.edges_at[end]):
        direct[g.node[edge]] += (1 - RESTART) * weight[edge] * RESTART / (end - first)
    for _ in range(STEPS):
        for node in nodes:
            visits[node], arriving[node] = direct[node] + arriving[node], 0.0
        for node in nodes:
            for link in range(g.links_at[node], g.links_at[node + 1]):
                arriving[g.target[link]] += (1 - RESTART) * g.flow[link] * visits[node]


@njit(cache=True, nogil=True)
def _settle(g: Subgraph, weight: np.ndarray, room: np.ndarray) -> None:
    for passage in range(len(g.terms_at) - 1):
        for _ in range(MAX_ROUNDS):
            _visit(g, passage, weight, room)
            change = 0.0
            for term in range(g.terms_at[passage], g.terms_at[passage + 1]):
                edges, total = range(g.edges_at[term], g.edges_at[term + 1]), 0.0
                for edge in edges:
                    total += (1 - INERTIA) * room[0, g.node[edge]] + INERTIA * weight[edge]
                for edge in edges:
                    moved = ((1 - INERTIA) * room[0, g.node[edge]] + INERTIA * weight[edge]) / total
                    change += abs(moved - weight[edge])
                    weight[edge] = moved
            if change < SETTLED:
                break


def settle(g: Subgraph) -> tuple[np.ndarray, np.ndarray]:
    """Walk, then E ← (1 − β) V[C] + βE, until each passage settles. Returns E by edge and V by node."""
    weight, room = g.weight.copy(), np.zeros((3, len(g.links_at) - 1))
    _settle(g, weight, room)
    return weight, room[0]


def _links(graph: Graph, nodes: np.ndarray) -> tuple[np.ndarray, np.ndarray, np.ndarray]:
    """The edges between nodes, each of which is given as passage × clusters + cluster."""
    size = len(graph.labels)
    source, places = gather(graph.neighbours_at, nodes % size)
    wanted = nodes[source] // size * size + graph.neighbours["to"][places]
    target = np.minimum(nodes.searchsorted(wanted), len(nodes) - 1)
    inside = (nodes[target] == wanted) & (target != source)
    flow = graph.neighbours["weight"][places[inside]].astype(np.float64)
    return _starts(source[inside], len(nodes)), target[inside], flow


def _walk(graph: Graph, spans: Spans, chosen: np.ndarray, tokens: Tokens) -> Walked:
    """Take the subgraph of some spans, with P(C | t) = Σ_z P(C | t, z) P(z | t), and let it settle."""
    origins = tokens.offsets[spans.text[chosen]]
    passages, passage = np.unique(origins + (spans.first[chosen] - origins) // PASSAGE, return_inverse=True)
    owner, places = gather(graph.readings_at, spans.term[chosen])
    readings = graph.readings[places]
    owner, readings = owner[readings["sense"] >= 0], readings[readings["sense"] >= 0]
    case = spans.case[chosen][owner]
    mass = readings["mass"] * (np.where(case > 0, readings["capital"], 1 - readings["capital"]) + abs(case))
    reading, places = gather(graph.kinds_at, readings["sense"])
    kinds, size = graph.kinds[places], max(len(graph.labels), 1)
    concepts = graph.concepts[kinds["to"]]
    shares = mass[reading] * kinds["weight"] * concepts["level"] + 1e-12
    pairs, edge = np.unique(owner[reading] * size + concepts["cluster"], return_inverse=True)
    by_part = np.zeros((len(pairs), en.PARTICIPLE + 1))
    np.add.at(by_part, (edge, readings["part"][reading]), shares)
    order = np.lexsort((-shares, edge))
    heaviest = kinds["to"][order[_starts(edge[order], len(pairs))[:-1]]].astype(np.int64)
    prior, greatest = by_part.sum(axis=1), np.zeros(len(chosen))
    np.maximum.at(greatest, pairs // size, prior)
    strong = prior >= WEAK * greatest[pairs // size]
    pairs, prior, by_part, heaviest = pairs[strong], prior[strong], by_part[strong], heaviest[strong]
    term = pairs // size
    nodes, node = np.unique(passage[term] * size + pairs % size, return_inverse=True)
    subgraph = Subgraph(
        _starts(passage, len(passages)),
        _starts(nodes // size, len(passages)),
        _starts(term, len(chosen)),
        node,
        prior / np.bincount(term, prior)[term],
        *_links(graph, nodes),
    )
    weight, visits = settle(subgraph)
    return Walked(
        term, heaviest, weight, visits[node] * np.bincount(passage)[passage[term]], by_part / prior[:, None]
    )


def overlapping(first: np.ndarray, end: np.ndarray) -> np.ndarray:
    """Which spans are in the subgraph: those inside no other, and what overlapping ones leave over."""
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
    """The chosen spans, their parts and their concepts, from the lattice's ``weights``.

    A first walk, with overlapping spans side by side, favours those whose concepts are most visited.
    """
    content = weights.argmax(axis=1) <= en.PLURAL_NOUN
    rivals = np.flatnonzero(content & (weights.max(axis=1) > IMPOSSIBLE / 2))
    rivals = rivals[overlapping(spans.first[rivals], spans.end[rivals])]
    walked = _walk(graph, spans, rivals, tokens)
    weights = weights.copy()
    weights[rivals] += SUPPORT * np.bincount(walked.term, walked.weight * walked.visits, len(rivals))[:, None]
    chosen = np.flatnonzero(content & (best_path(spans, weights, tokens) >= 0))
    if not np.array_equal(chosen, rivals):
        walked = _walk(graph, spans, chosen, tokens)
    votes = np.zeros((len(chosen), walked.parts.shape[1]))
    np.add.at(votes, walked.term, walked.weight[:, None] * walked.parts)
    return (
        chosen,
        votes.argmax(axis=1),
        Edges(_starts(walked.term, len(chosen)), walked.concept, walked.weight),
    )
