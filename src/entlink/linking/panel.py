"""Who votes on whom. A segment's distinct candidate entities are its nodes, and the likely ones its voters."""

from typing import NamedTuple

import numpy as np

from entlink.kb import layout
from entlink.kb.store import Rows
from entlink.kernels import kernel, workshop
from entlink.linking.batch import Batch
from entlink.linking.slots import new_slots, slot_of
from entlink.text.phrases import chain

MAX_VOTERS, MIN_VOTE = 48, 0.15
MAX_LINKS, MAX_INLINKS, MAX_WORDS = 400, 96, 16  # the most of an entity's row that is read
_CHAINS = 1 << 14

#: An entity's best vote, the spot and name that cast it, and its best vote under another name.
NODE = np.dtype([("key", "u8"), ("entity", "i4"), ("vote", "f4"), ("other_vote", "f4"), ("spot", "i4")])
VOTER = np.dtype([("key", "u8"), ("entity", "i4"), ("vote", "f4"), ("first", "i4"), ("end", "i4")])

#: A candidate's node, and its mean vote over all the uses of its name.
SEAT = np.dtype([("node", "i4"), ("slot", "i4"), ("repeated", "f4")])

NODES, VOTERS, PAIRS = range(3)  # columns of a panel's bounds

#: What is counted for each pair of a node and a voter.
LINKS_TO, LINKED_FROM, SHARED_INLINKS, SHARED_WORDS = range(4)


class Panel(NamedTuple):
    """Segment s has the nodes, voters and pairs from ``bounds[s]`` to ``bounds[s + 1]``."""

    nodes: np.ndarray
    voters: np.ndarray
    seats: np.ndarray  # for each candidate
    bounds: np.ndarray


@kernel
def _seat(
    spots: np.ndarray,
    candidates: np.ndarray,
    mention: np.ndarray,
    chances: np.ndarray,
    keys: np.ndarray,
    values: np.ndarray,
    panel: Panel,
) -> None:
    nodes, voters, seats, bounds = panel
    at = count = voting = 0
    for segment in range(len(bounds) - 1):
        while at < len(candidates) and spots[candidates[at].spot].segment == segment:
            row, seat = candidates[at], seats[at]
            key = chain(np.uint64(segment + 1), np.uint64(row.entity))
            name, vote, slot = spots[row.spot].key, chances[at] * mention[row.spot], slot_of(keys, key)
            if not keys[slot]:
                keys[slot], values[slot, 0], nodes[count].entity = key, count, row.entity
                count += 1
            seat.node = np.int32(values[slot, 0])
            node = nodes[seat.node]
            if node.key != name:
                node.other_vote = max(node.other_vote, min(node.vote, vote))
            if vote > node.vote:
                node.key, node.vote, node.spot = name, vote, row.spot
            seat.slot = slot = slot_of(keys, chain(key, name))
            keys[slot] = chain(key, name)
            values[slot, 0] += vote
            values[slot, 1] += 1
            at += 1
        for number in range(bounds[segment, NODES], count):
            node = nodes[number]
            if node.vote >= MIN_VOTE and voting - bounds[segment, VOTERS] < MAX_VOTERS:
                voter = voters[voting]
                voter.key, voter.entity, voter.vote = node.key, node.entity, node.vote
                voter.first, voter.end = spots[node.spot].first, spots[node.spot].end
                voting += 1
        pairs = (count - bounds[segment, NODES]) * (voting - bounds[segment, VOTERS])
        bounds[segment + 1, NODES], bounds[segment + 1, VOTERS] = count, voting
        bounds[segment + 1, PAIRS] = bounds[segment, PAIRS] + pairs
    for seat in seats:
        seat.repeated = values[seat.slot, 0] / values[seat.slot, 1]


def seat(batch: Batch, chances: np.ndarray) -> Panel:
    """A candidate's vote is its chance, times that of its spot being a mention."""
    size, bounds = len(chances), np.zeros((len(batch.text.segments), 3), np.int64)
    panel, keys = (
        Panel(np.zeros(size, NODE), np.empty(size, VOTER), np.empty(size, SEAT), bounds),
        new_slots(2 * size),
    )
    _seat(batch.spots, batch.candidates, batch.mention, chances, keys, np.zeros((len(keys), 2)), panel)
    return panel


@kernel
def _end(starts: np.ndarray, entity: int, most: int) -> int:
    return min(starts[entity + 1], starts[entity] + most) if most else starts[entity] + 1


@workshop
def count_pairs(panel: Panel, outlinks: Rows, inlinks: Rows, words: Rows, out: np.ndarray) -> None:
    """For each pair, the items that the heads of their rows share. A head of length 0 is the entity itself."""
    nodes, voters, _, bounds = panel
    most_voters = min(bounds[-1, VOTERS], MAX_VOTERS)
    heads, items = np.zeros(_CHAINS, np.int16), np.empty((most_voters * MAX_LINKS + 1, 3), np.int32)
    for kind in range(4):
        starts, values = outlinks if kind <= LINKED_FROM else inlinks if kind == SHARED_INLINKS else words
        most = MAX_LINKS if kind <= LINKED_FROM else MAX_INLINKS if kind == SHARED_INLINKS else MAX_WORDS
        of_voter, of_node = most * (kind != LINKS_TO), most * (kind != LINKED_FROM)
        shift = layout.WEIGHT_BITS * (kind == SHARED_WORDS)
        for segment in range(len(bounds) - 1):
            voting, count = bounds[segment + 1, VOTERS] - bounds[segment, VOTERS], 0
            seated = bounds[segment + 1, NODES] - bounds[segment, NODES]
            if seated < 2 or not voting:
                continue
            for voter in range(voting):
                entity = voters[bounds[segment, VOTERS] + voter].entity
                for at in range(starts[entity], _end(starts, entity, of_voter)):
                    item = values[np.uint64(at)] >> shift if of_voter else entity
                    count += 1
                    items[count, 0], items[count, 1], items[count, 2] = item, voter, heads[item & _CHAINS - 1]
                    heads[item & _CHAINS - 1] = count
            for node in range(seated):
                entity, pairs = (
                    nodes[bounds[segment, NODES] + node].entity,
                    bounds[segment, PAIRS] + node * voting,
                )
                for at in range(starts[entity], _end(starts, entity, of_node)):
                    item = values[np.uint64(at)] >> shift if of_node else entity
                    link = heads[item & _CHAINS - 1]
                    while link:
                        out[pairs + items[link, 1], kind] += items[link, 0] == item
                        link = items[link, 2]
            for link in range(1, count + 1):
                heads[items[link, 0] & _CHAINS - 1] = 0
