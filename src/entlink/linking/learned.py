"""Names learned from a user's labelled documents: further spots, candidates and counts."""

from typing import NamedTuple

import numpy as np

from entlink.kb import KnowledgeBase, layout
from entlink.kb.names import Names
from entlink.kb.rows import heads
from entlink.kb.spelling import Spelling
from entlink.kb.store import Rows
from entlink.linking.batch import CANDIDATE, LEARNED, Batch, Text, joined
from entlink.linking.columns import SPOT_FEATURES, as_records
from entlink.linking.near import near_candidates
from entlink.linking.spotting import find_spots
from entlink.text.phrases import find_keys

MAX_SENSES = 8


class Learned(NamedTuple):
    """The labelled spans, laid out as a knowledge base's names are. A sense's weight is its number of labels."""

    names: Names
    usage: np.ndarray
    spelling: Spelling
    entities: np.ndarray  # the labelled ones, in rising order
    uses: np.ndarray  # in how many documents each is labelled

    def with_spots(self, text: Text, spots: np.ndarray) -> np.ndarray:
        """The found spots, and those that only a learned name finds, in no order."""
        more = find_spots(self.names, self.usage, text, True)
        more = more[(more["name"] >= 0) & ~np.isin(_bounds(more), _bounds(spots))]
        more["name"] = more["variant"] = -1
        return joined(spots, more)

    def describe(self, batch: Batch) -> None:
        """Tell each spot how often its name was labelled, and how often it could have been."""
        names = find_keys(self.names.index, batch.spots["key"])
        linked, occurs = self.usage[names, : layout.CAPITAL_SHARE].T * (names >= 0)
        features = as_records(batch.spot_features, SPOT_FEATURES)
        features["learned_rate"], features["learned_uses"] = linked / (occurs + 0.5), np.log1p(linked)

    def add_candidates(self, batch: Batch) -> None:
        names = find_keys(self.names.index, batch.spots["key"])
        spots = np.flatnonzero(names >= 0)
        starts, senses = heads(
            Rows(self.names.starts.astype(np.int64), self.names.senses), names[spots], MAX_SENSES
        )
        near = near_candidates(
            self.spelling, batch.text, batch.spots, np.flatnonzero(batch.spots["given"] >= 0)
        )
        near = near[near["similarity"] > 0.3]
        rows = np.zeros(len(senses) + len(near), CANDIDATE)
        rows["spot"] = np.append(np.repeat(spots, np.diff(starts)), near["spot"])
        rows["entity"], rows["routes"] = np.append(senses["entity"], near["entity"]), LEARNED
        rows["learned"][: len(senses)] = senses["weight"]
        for field, source in (("similarity", "similarity"), ("covered", "alias_covered"), ("votes", "votes")):
            rows[f"learned_{field}"][len(senses) :] = near[source]
        batch.add_candidates(rows)
        places = self.entities.searchsorted(batch.entities) % len(self.entities)
        batch.candidates["learned_fame"] = np.log1p(
            self.uses[places] * (self.entities[places] == batch.entities)
        )


def _bounds(spots: np.ndarray) -> np.ndarray:
    return spots["first"].astype(np.int64) << 32 | spots["end"]


def read_learned(kb: KnowledgeBase) -> Learned | None:
    if not kb.has("ranker"):
        return None
    part = kb.part("ranker")
    return Learned(
        Names.read(part), part["usage"], Spelling.read(part, "grams."), part["labelled"], part["uses"]
    )
