"""How each candidate stands to the senses of the other names in its segment, which are its voters."""

from collections.abc import Callable, Iterator
from typing import NamedTuple

import numpy as np
import scipy.sparse as sp

from entlink.kb import KnowledgeBase
from entlink.kb.milne_witten import milne_witten_blocks
from entlink.kb.rows import heads, ranges
from entlink.kb.store import Rows
from entlink.linking.batch import Batch

MAX_VOTERS = 100  # in a segment: the heaviest
SLICE = 10_000  # candidates compared at once

#: For each row, a value for every pair of a left and a right entity, laid out as by ``milne_witten_blocks``.
Measure = Callable[[KnowledgeBase, Rows, Rows], np.ndarray]


class Voters(NamedTuple):
    """Segment s has the voters from ``starts[s]`` to ``starts[s + 1]``."""

    starts: np.ndarray
    entities: np.ndarray
    spots: np.ndarray  # the first with the voter's name
    weights: np.ndarray


def voters_of(batch: Batch, rows: np.ndarray, chances: np.ndarray) -> Voters:
    """These candidates, weighted by their chances and their spots'. A repeated name votes once."""
    segments, names = batch.spots["segment"], batch.spots["key"]
    order = np.lexsort((-batch.mention, names, segments))
    leads = np.ones(len(order), bool)
    leads[order[1:]] = (np.diff(segments[order]) != 0) | (np.diff(names[order]) != 0)
    rows = rows[leads[batch.candidates["spot"][rows]]]
    spots = batch.candidates["spot"][rows]
    weights = chances[rows] * batch.mention[spots]
    order, places = np.lexsort((-weights, segments[spots])), np.arange(len(batch.text.segments))
    starts, kept = heads(Rows(segments[spots].searchsorted(places), order), places[:-1], MAX_VOTERS)
    return Voters(starts, batch.candidates["entity"][rows[kept]], spots[kept], weights[kept])


def relations(batch: Batch, voters: Voters, measure: Measure) -> Iterator[sp.csr_array]:
    """Candidates × voters, a slice of rows at a time. No name has a say on itself, or where it overlaps."""
    names, firsts, ends = (np.ascontiguousarray(batch.spots[field]) for field in ("key", "first", "end"))
    for start in range(0, len(batch.candidates) or 1, SLICE):
        rows = batch.candidates[start : start + SLICE]
        segments = batch.spots["segment"][rows["spot"]].astype(np.int64)
        nodes, node_of = np.unique(segments << 32 | rows["entity"], return_inverse=True)
        used, bounds = np.unique(nodes >> 32, return_index=True)
        left = Rows(np.append(bounds, len(nodes)), nodes & 0xFFFFFFFF)
        values = measure(batch.kb, left, heads(Rows(voters.starts, voters.entities), used, MAX_VOTERS))
        starts, columns = ranges(voters.starts[nodes >> 32], voters.starts[(nodes >> 32) + 1])
        matrix = sp.csr_array((values, columns, starts), (len(nodes), len(voters.entities)))
        matrix.eliminate_zeros()
        matrix = matrix[node_of]
        own, other = np.repeat(rows["spot"], np.diff(matrix.indptr)), voters.spots[matrix.indices]
        matrix.data *= (names[own] != names[other]) & (
            (ends[own] <= firsts[other]) | (ends[other] <= firsts[own])
        )
        yield matrix


def relatedness(kb: KnowledgeBase, left: Rows, right: Rows) -> np.ndarray:
    return milne_witten_blocks(kb.inlinks, left, right)


def links_to(kb: KnowledgeBase, left: Rows, right: Rows) -> np.ndarray:
    """1 where the left entity's page links to the right one."""
    return _linked(kb, *_pairs(left, right))


def linked_from(kb: KnowledgeBase, left: Rows, right: Rows) -> np.ndarray:
    """1 where the right entity's page links to the left one."""
    return _linked(kb, *_pairs(left, right)[::-1])


def _pairs(left: Rows, right: Rows) -> tuple[np.ndarray, np.ndarray]:
    sizes = np.diff(left.starts)
    starts, columns = ranges(np.repeat(right.starts[:-1], sizes), np.repeat(right.starts[1:], sizes))
    return np.repeat(left.values, np.diff(starts)), right.values[columns]


def _linked(kb: KnowledgeBase, pages: np.ndarray, targets: np.ndarray) -> np.ndarray:
    """A page counts as linking to itself, since it holds its own name."""
    distinct = np.unique(pages).astype(np.int64)
    starts, linked = heads(kb.outlinks, distinct, len(kb))
    links = np.append(np.repeat(distinct, np.diff(starts)) << 32 | linked, 2**62)  # in rising order
    pairs = pages.astype(np.int64) << 32 | targets
    return np.asarray((links[links.searchsorted(pairs)] == pairs) | (pages == targets), np.float32)
