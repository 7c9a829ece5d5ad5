"""The concepts of verbs, adjectives and attributes follow those of the nouns that they apply to."""

import numpy as np
from numba import njit

from entlink.concepts import english as en
from entlink.concepts.network import Edges, Graph
from entlink.concepts.segmentation import Spans

COMPOUND = 4  # the most nouns in a row that are one object
AGREEMENT = 10.0  # the odds for a modifier's concept that its noun has too
BORROWED = 0.35  # the weight of the noun's own concept, beside all of the modifier's


@njit(cache=True, nogil=True)
def _partner(spans: Spans, parts: np.ndarray, chosen: np.ndarray, place: int) -> int:
    """The place in ``chosen`` of a modifier's object, or else its subject, or else -1."""
    span, partner = chosen[place], -1
    for other in range(place + 1, len(chosen)):
        left, right = chosen[other - 1], chosen[other]
        apart = spans.first[right] - spans.end[left]
        between = parts[spans.at[spans.end[left]]] if apart else -1
        if partner < 0:
            close = apart <= (2 if between == en.OF else between == en.DETERMINER)
        else:  # on to the last noun of a compound
            close = apart == 0 and parts[left] == en.INSTANCE and parts[right] == en.INSTANCE
        if not close or spans.text[right] != spans.text[span] or other > place + COMPOUND:
            break
        partner = other
    if partner < 0 and place > 0:
        left = chosen[place - 1]
        apart = spans.first[span] - spans.end[left]
        close = apart == 0 or (apart == 1 and parts[spans.at[spans.end[left]]] == en.AUXILIARY)
        if close and parts[left] == en.INSTANCE and spans.text[left] == spans.text[span]:
            partner = place - 1
    return partner


@njit(cache=True, nogil=True)
def agree(graph: Graph, spans: Spans, parts: np.ndarray, chosen: np.ndarray, edges: Edges) -> None:
    """Turn each verb, adjective and attribute towards the noun beside it: in "love my dog", to animals.

    Going backwards lets a noun's concept pass along its modifiers, as in "fix a leaking faucet".
    """
    for place in range(len(chosen) - 1, -1, -1):
        span, low, high = chosen[place], edges.at[place], edges.at[place + 1]
        partner = _partner(spans, parts, chosen, place) if parts[span] != en.INSTANCE and low < high else -1
        if partner < 0:
            continue
        own, kind, heaviest = graph.terms[spans.term[chosen[partner]]].concept, -1, 0.0
        for edge in range(edges.at[partner], edges.at[partner + 1]):
            if edges.weight[edge] > heaviest:
                kind, heaviest = edges.concept[edge], edges.weight[edge]
        if parts[chosen[partner]] == en.ATTRIBUTE and own >= 0:
            kind = own
        if kind < 0:
            continue
        total = 0.0
        for edge in range(low, high):
            total += edges.weight[edge]
            cluster = graph.concepts[edges.concept[edge]].cluster
            if cluster == graph.concepts[kind].cluster or edges.concept[edge] == own:
                edges.weight[edge] *= AGREEMENT
        if parts[span] != en.ATTRIBUTE:
            edges.concept[high - 1], edges.weight[high - 1] = kind, BORROWED * total
