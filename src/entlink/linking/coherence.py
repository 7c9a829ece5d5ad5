"""How well a candidate goes with the likely entities of its segment's other mentions.

Each voter counts by links either way, by the pages that link to both, and by the words of their profiles.
"""

import numpy as np

from entlink.kb import KnowledgeBase, layout
from entlink.kb.store import Rows
from entlink.kb.vectors import read_vectors
from entlink.kernels import kernel
from entlink.linking import panel as pan
from entlink.linking.batch import Batch
from entlink.linking.meaning import add_meanings
from entlink.linking.mentions import damp
from entlink.linking.panel import NODES, PAIRS, VOTERS, Panel


@kernel
def _size(starts: np.ndarray, entity: int, most: int) -> np.float32:
    return np.float32(min(starts[entity + 1] - starts[entity], most))


@kernel
def _count_votes(
    panel: Panel,
    pairs: np.ndarray,
    spots: np.ndarray,
    candidates: np.ndarray,
    rows: tuple[Rows, Rows, Rows],
    out: np.ndarray,
) -> None:
    nodes, voters, seats, bounds = panel
    outlinks, inlinks, words, two = rows[0].starts, rows[1].starts, rows[2].starts, np.float32(2)
    for at in range(len(candidates)):
        spot, entity, node, f = spots[candidates[at].spot], candidates[at].entity, seats[at].node, out[at]
        first, end = bounds[spot.segment, VOTERS], bounds[spot.segment + 1, VOTERS]
        opening = bounds[spot.segment, PAIRS] + (node - bounds[spot.segment, NODES]) * (end - first) - first
        indegree, length = _size(inlinks, entity, pan.MAX_INLINKS), _size(words, entity, pan.MAX_WORDS)
        total = np.float32(0)
        for number in range(first, end):
            voter, pair = voters[number], opening + number
            if (
                voter.key == spot.key
                or voter.entity == entity
                or (voter.first < spot.end and spot.first < voter.end)
            ):
                continue
            total += voter.vote
            if not pairs[pair, 0] | pairs[pair, 1] | pairs[pair, 2] | pairs[pair, 3]:
                continue
            near = np.float32(4) / np.float32(4 + max(voter.first - spot.end, spot.first - voter.end))
            degree = _size(inlinks, voter.entity, pan.MAX_INLINKS) + two
            to, back = voter.vote * pairs[pair, pan.LINKS_TO], voter.vote * pairs[pair, pan.LINKED_FROM]
            shared = voter.vote * np.sqrt(
                pairs[pair, pan.SHARED_INLINKS] / np.sqrt(degree * (indegree + two))
            )
            lengths = (_size(words, voter.entity, pan.MAX_WORDS) + two) * (length + two)
            alike = voter.vote * pairs[pair, pan.SHARED_WORDS] / np.sqrt(lengths)
            f.links_to += to
            f.linked_from += back
            f.rare_links += (to + back) / np.sqrt(degree)
            f.shared += shared
            f.alike += alike
            f.best_shared, f.best_alike = max(f.best_shared, shared), max(f.best_alike, alike)
            f.near_shared, f.near_alike = max(f.near_shared, shared * near), max(f.near_alike, alike * near)
            f.near_links = max(f.near_links, (to + back) * near)
        f.same = nodes[node].other_vote if nodes[node].key == spot.key else nodes[node].vote
        f.links_to, f.linked_from = np.sqrt(f.links_to), np.sqrt(f.linked_from)
        f.rare_links, f.repeated = np.sqrt(f.rare_links), seats[at].repeated
        f.shared, f.alike = np.sqrt(f.shared / (total + 1)), np.sqrt(f.alike / (total + 1))
        f.voters, f.indegree = damp(total), damp(indegree)
        f.outdegree = damp(_size(outlinks, entity, pan.MAX_INLINKS))


@kernel
def _follow(
    spots: np.ndarray,
    candidates: np.ndarray,
    starts: np.ndarray,
    chances: np.ndarray,
    traits: np.ndarray,
    out: np.ndarray,
) -> None:
    """What a short form's antecedent seems to be: the same entity, or an unknown one, perhaps a person."""
    for at in range(len(candidates)):
        antecedent, f = spots[candidates[at].spot].antecedent, out[at]
        if antecedent >= 0:
            f.antecedent_unknown, f.antecedent_given = 1, traits[spots[antecedent].first, layout.GIVEN]
            for other in range(starts[antecedent], starts[antecedent + 1]):
                f.antecedent_unknown -= chances[other]
                if candidates[other].entity == candidates[at].entity:
                    f.antecedent_chance = chances[other]


def _read_rows(kb: KnowledgeBase) -> tuple[Rows, Rows, Rows]:
    return kb.outlinks, kb.inlinks, Rows(kb.profiles.starts, kb.profiles.values.view(np.int32))


def add_coherence(batch: Batch, chances: np.ndarray, out: np.ndarray) -> None:
    """Fill the COLLECTIVE_FEATURES that need a first guess at the candidates' chances."""
    spots, candidates, rows = batch.spots, batch.candidates, batch.kb.memo(_read_rows)
    panel = pan.seat(batch, chances)
    pan.count_pairs(panel, *rows, pairs := np.zeros((panel.bounds[-1, PAIRS], 4), np.uint8))
    _count_votes(panel, pairs, spots, candidates, rows, out)
    _follow(spots, candidates, batch.starts, chances, batch.text.traits, out)
    add_meanings(batch.kb.memo(read_vectors), batch.text, spots, batch.starts, candidates, panel, out)
