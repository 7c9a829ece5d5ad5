"""Weighted concepts to a ranking with one entry for each cluster."""

import threading
from typing import NamedTuple

import numpy as np
from numba import njit

from entlink.concepts.network import Edges, Graph


class _Room(threading.local):
    """Scratch arrays that each thread keeps, so that one text costs the same among millions of concepts."""

    sums, leaders = np.zeros((2, 0)), np.zeros(0, np.int64)


_room = _Room()


class Ranking(NamedTuple):
    """For each row, its likeliest clusters. Each is named by its heaviest concept in that row."""

    at: np.ndarray
    concept: np.ndarray
    score: np.ndarray  # P(cluster | row)


@njit(cache=True, nogil=True)
def _rank(
    concepts: np.ndarray,
    edges: Edges,
    k: int,
    floor: float,
    sums: np.ndarray,
    leaders: np.ndarray,
    out: Ranking,
) -> None:
    """``sums`` is zero between rows: by concept in its first line, and by cluster in its second."""
    count = 0
    for row in range(len(edges.at) - 1):
        total, start = 0.0, count
        for edge in range(edges.at[row], edges.at[row + 1]):
            concept, cluster = edges.concept[edge], concepts[edges.concept[edge]].cluster
            sums[0, concept] += edges.weight[edge]
            if sums[1, cluster] == 0 or sums[0, concept] > sums[0, leaders[cluster]]:
                leaders[cluster] = concept
            sums[1, cluster] += edges.weight[edge]
            total += edges.weight[edge]
        for edge in range(edges.at[row], edges.at[row + 1]):
            cluster = concepts[edges.concept[edge]].cluster
            score = sums[1, cluster] / total if total > 0 else 0.0
            sums[0, edges.concept[edge]], sums[1, cluster] = 0.0, 0.0
            if score == 0 or (count - start == k and score <= out.score[count - 1]):
                continue
            count = min(count + 1, start + k)
            place = count - 1
            while place > start and out.score[place - 1] < score:
                out.concept[place], out.score[place] = out.concept[place - 1], out.score[place - 1]
                place -= 1
            out.concept[place], out.score[place] = leaders[cluster], score
        while count > start + 1 and out.score[count - 1] < floor:
            count -= 1
        out.at[row + 1] = count


def rank(graph: Graph, edges: Edges, k: int, floor: float = 0.0) -> Ranking:
    """The best ``k`` clusters of each row, without those under ``floor`` except the first."""
    size = edges.at[-1]
    out = Ranking(np.zeros(len(edges.at), np.int64), np.empty(size, np.int64), np.empty(size))
    if len(_room.leaders) < len(graph.concepts):
        _room.sums, _room.leaders = (
            np.zeros((2, len(graph.concepts))),
            np.zeros(len(graph.concepts), np.int64),
        )
    _rank(graph.concepts, edges, k, floor, _room.sums, _room.leaders, out)
    return Ranking(out.at, out.concept[: out.at[-1]], out.score[: out.at[-1]])
