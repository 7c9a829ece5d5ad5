"""How well a candidate goes with the likely entities of its segment's other mentions.

A segment's distinct candidate entities are its nodes, and the likely ones among them its voters. Each node is
compared with each voter: by links either way, by the pages that link to both, and by the words of their profiles.
"""

from typing import NamedTuple

import numpy as np
from numba import njit

from entlink.kb import layout
from entlink.kb.store import Rows
from entlink.kb.vectors import read_vectors
from entlink.linking.batch import Batch
from entlink.linking.columns import COLLECTIVE_FEATURES
from entlink.linking.meaning import add_meanings
from entlink.linking.mentions import damp
from entlink.linking.slots import new_slots, slot_of
from entlink.text.phrases import chain

MAX_VOTERS, MIN_VOTE = 48, 0.15
MAX_LINKS, MAX_INLINKS, MAX_WORDS = 400, 96, 16  # the most of an entity's row that is read
_CHAINS = 1 << 13

NODE = np.dtype([("key", "u8"), ("entity", "i4"), ("vote", "f4"), ("other_vote", "f4"), ("place", "i4")])
VOTER = np.dtype(
    [
        ("key", "u8"),
        ("entity", "i4"),
        ("vote", "f4"),
        ("first", "i4"),
        ("end", "i4"),
        ("inlinks", "f4"),
        ("words", "f4"),
    ]
)


class Panel(NamedTuple):
    """Segment s has the nodes, voters and node-voter pairs from ``bounds[s]`` to ``bounds[s + 1]``."""

    nodes: np.ndarray  # NODE: the best vote, the name and spot that cast it, and the best under another name
    voters: np.ndarray
    bounds: np.ndarray
    node_of: np.ndarray  # for each candidate
    repeated: np.ndarray  # for each candidate: its mean chance over all the uses of its name


@njit(cache=True, nogil=True)
def _seat(
    spots: np.ndarray,
    candidates: np.ndarray,
    votes: np.ndarray,
    keys: np.ndarray,
    values: np.ndarray,
    panel: Panel,
) -> None:
    nodes, bounds, at, count, voters = panel.nodes, panel.bounds, 0, 0, 0
    for segment in range(len(bounds) - 1):
        while at < len(candidates) and spots[candidates[at].spot].segment == segment:
            key, name = (
                chain(np.uint64(segment + 1), np.uint64(candidates[at].entity)),
                spots[candidates[at].spot].key,
            )
            slot = slot_of(keys, key)
            if not keys[slot]:
                keys[slot], values[slot, 0], nodes[count].entity = key, count, candidates[at].entity
                count += 1
            panel.node_of[at] = np.int32(values[slot, 0])
            node = nodes[panel.node_of[at]]
            if node.key != name:
                node.other_vote = max(node.other_vote, min(node.vote, votes[at]))
            if votes[at] > node.vote:
                node.key, node.vote, node.place = name, votes[at], candidates[at].spot
            slot = slot_of(keys, chain(key, name))
            keys[slot] = chain(key, name)
            values[slot, 0] += votes[at]
            values[slot, 1] += 1
            panel.repeated[at] = slot
            at += 1
        for number in range(bounds[segment, 0], count):
            node = nodes[number]
            if node.vote >= MIN_VOTE and voters - bounds[segment, 1] < MAX_VOTERS:
                voter = panel.voters[voters]
                voter.key, voter.entity, voter.vote = node.key, node.entity, node.vote
                voter.first, voter.end = spots[node.place].first, spots[node.place].end
                voters += 1
        bounds[segment + 1, 0], bounds[segment + 1, 1] = count, voters
        bounds[segment + 1, 2] = bounds[segment, 2] + (count - bounds[segment, 0]) * (
            voters - bounds[segment, 1]
        )
    for at in range(len(candidates)):
        slot = np.int64(panel.repeated[at])
        panel.repeated[at] = values[slot, 0] / values[slot, 1]


@njit(cache=True, nogil=True)
def _meet(panel: Panel, rows: Rows, shift: int, of_voter: int, of_node: int, out: np.ndarray) -> None:
    """For each pair, the items that the first entries of their rows share. A row of no entries is the entity itself."""
    heads, items = np.zeros(_CHAINS, np.int32), np.empty((MAX_VOTERS * max(of_voter, 1) + 1, 3), np.int32)
    starts, values, bounds = rows.starts, rows.values, panel.bounds
    for segment in range(len(bounds) - 1):
        voters, count = bounds[segment + 1, 1] - bounds[segment, 1], 0
        for voter in range(voters):
            entity = panel.voters[bounds[segment, 1] + voter].entity
            for at in range(
                starts[entity],
                min(starts[entity + 1], starts[entity] + of_voter) if of_voter else starts[entity] + 1,
            ):
                item = values[at] >> shift if of_voter else entity
                count += 1
                items[count, 0], items[count, 1], items[count, 2] = item, voter, heads[item & _CHAINS - 1]
                heads[item & _CHAINS - 1] = count
        for node in range(bounds[segment + 1, 0] - bounds[segment, 0] if count else 0):
            entity, pairs = panel.nodes[bounds[segment, 0] + node].entity, bounds[segment, 2] + node * voters
            for at in range(
                starts[entity],
                min(starts[entity + 1], starts[entity] + of_node) if of_node else starts[entity] + 1,
            ):
                item = values[at] >> shift if of_node else entity
                link = heads[item & _CHAINS - 1]
                while link:
                    out[pairs + items[link, 1]] += items[link, 0] == item
                    link = items[link, 2]
        for link in range(1, count + 1):
            heads[items[link, 0] & _CHAINS - 1] = 0


@njit(cache=True, nogil=True)
def _count_votes(
    panel: Panel,
    pairs: np.ndarray,
    spots: np.ndarray,
    candidates: np.ndarray,
    starts: np.ndarray,
    chances: np.ndarray,
    inlinks: np.ndarray,
    outlinks: np.ndarray,
    words: np.ndarray,
    traits: np.ndarray,
    out: np.ndarray,
) -> None:
    one = np.float32(1)
    for voter in panel.voters:
        voter.inlinks = one / np.sqrt(
            np.float32(min(inlinks[voter.entity + 1] - inlinks[voter.entity], MAX_INLINKS) + 2)
        )
        voter.words = one / np.sqrt(
            np.float32(min(words[voter.entity + 1] - words[voter.entity], MAX_WORDS) + 2)
        )
    for at in range(len(candidates)):
        spot, entity, f = spots[candidates[at].spot], candidates[at].entity, out[at]
        node, bounds = panel.nodes[panel.node_of[at]], panel.bounds
        first, voters = bounds[spot.segment, 1], bounds[spot.segment + 1, 1] - bounds[spot.segment, 1]
        opening = bounds[spot.segment, 2] + (panel.node_of[at] - bounds[spot.segment, 0]) * voters
        indegree = inlinks[entity + 1] - inlinks[entity]
        per_link = one / np.sqrt(np.float32(min(indegree, MAX_INLINKS) + 2))
        per_word = one / np.sqrt(np.float32(min(words[entity + 1] - words[entity], MAX_WORDS) + 2))
        total = to = back = rare = near_links = shared = best_shared = near_shared = alike = best_alike = (
            near_alike
        ) = np.float32(0)
        for number in range(voters):
            voter, pair = panel.voters[first + number], opening + number
            if (
                voter.key == spot.key
                or voter.entity == entity
                or (voter.first < spot.end and spot.first < voter.end)
            ):
                continue
            total += voter.vote
            if pairs[0, pair] | pairs[1, pair] | pairs[2, pair] | pairs[3, pair]:
                near = np.float32(4) / np.float32(4 + max(voter.first - spot.end, spot.first - voter.end))
                links = voter.vote * np.float32(pairs[0, pair] + pairs[1, pair])
                to, back = to + voter.vote * pairs[0, pair], back + voter.vote * pairs[1, pair]
                rare, near_links = rare + links * voter.inlinks, max(near_links, links * near)
                common = voter.vote * np.sqrt(pairs[2, pair] * voter.inlinks * per_link)
                shared, best_shared, near_shared = (
                    shared + common,
                    max(best_shared, common),
                    max(near_shared, common * near),
                )
                common = voter.vote * pairs[3, pair] * voter.words * per_word
                alike, best_alike, near_alike = (
                    alike + common,
                    max(best_alike, common),
                    max(near_alike, common * near),
                )
        f.same, f.repeated = node.other_vote if node.key == spot.key else node.vote, panel.repeated[at]
        f.links_to, f.linked_from, f.rare_links, f.near_links = (
            np.sqrt(to),
            np.sqrt(back),
            np.sqrt(rare),
            near_links,
        )
        f.shared, f.best_shared, f.near_shared = np.sqrt(shared / (total + one)), best_shared, near_shared
        f.alike, f.best_alike, f.near_alike = np.sqrt(alike / (total + one)), best_alike, near_alike
        f.voters, f.indegree, f.outdegree = (
            damp(total),
            damp(np.float32(min(indegree, MAX_INLINKS))),
            damp(np.float32(min(outlinks[entity + 1] - outlinks[entity], MAX_INLINKS))),
        )
        if spot.antecedent >= 0:
            f.antecedent_unknown, f.antecedent_given = 1, traits[spots[spot.antecedent].first, layout.GIVEN]
            for other in range(starts[spot.antecedent], starts[spot.antecedent + 1]):
                f.antecedent_unknown -= chances[other]
                if candidates[other].entity == entity:
                    f.antecedent_chance = chances[other]


def coherence(batch: Batch, chances: np.ndarray) -> np.ndarray:
    """COLLECTIVE_FEATURES for each candidate, from a first guess at the candidates' chances."""
    kb, spots, candidates, size = batch.kb, batch.spots, batch.candidates, len(batch.candidates)
    bounds, keys = np.zeros((len(batch.text.segments), 3), np.int64), new_slots(2 * size)
    panel = Panel(
        np.zeros(size, NODE),
        np.zeros(size, VOTER),
        bounds,
        np.empty(size, np.int32),
        np.empty(size, np.float64),
    )
    _seat(
        spots, candidates, chances * batch.mention[candidates["spot"]], keys, np.zeros((len(keys), 2)), panel
    )
    panel = panel._replace(voters=panel.voters[: bounds[-1, 1]])
    pairs, out = np.zeros((4, bounds[-1, 2]), np.uint8), np.zeros(size, COLLECTIVE_FEATURES)
    profiles = Rows(kb.profiles.starts, kb.profiles.values.view(np.int32))
    _meet(panel, kb.outlinks, 0, 0, MAX_LINKS, pairs[0])
    _meet(panel, kb.outlinks, 0, MAX_LINKS, 0, pairs[1])
    _meet(panel, kb.inlinks, 0, MAX_INLINKS, MAX_INLINKS, pairs[2])
    _meet(panel, profiles, layout.WEIGHT_BITS, MAX_WORDS, MAX_WORDS, pairs[3])
    _count_votes(
        panel,
        pairs,
        spots,
        candidates,
        batch.starts,
        chances,
        kb.inlinks.starts,
        kb.outlinks.starts,
        profiles.starts,
        batch.text.traits,
        out,
    )
    out["vectors_known"] = kb.has("vectors")
    add_meanings(
        kb.memo(read_vectors), batch.text, spots, batch.starts, candidates, panel.voters, bounds, out
    )
    return out
