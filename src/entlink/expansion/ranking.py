"""From a batch's links to each text's related entities, as flat arrays."""

from typing import NamedTuple

import numpy as np

from entlink.expansion.neighbours import Neighbours
from entlink.expansion.subjects import subject_fits
from entlink.kb import layout
from entlink.kb.similarity import DEFAULT
from entlink.linking.batch import Batch
from entlink.linking.decision import Links
from entlink.linking.information import context_information

COMMON_NOUN = 0.4
FIT = 1.0
CONF = 1.0
SUM = 1.0


class Ranking(NamedTuple):
    """Document d has the rows from ``starts[d]`` to ``starts[d + 1]``, best first."""

    starts: np.ndarray
    entities: np.ndarray
    scores: np.ndarray
    sources: np.ndarray  # the link that did most for each


def _excluded(batch: Batch, links: Links) -> np.ndarray:
    """As document << 32 | entity: what a text names, and the namesakes that it was found not to mean."""
    rows, linked = batch.candidates, np.zeros(len(batch.spots), bool)
    linked[links.spots] = True
    namesakes = rows[linked[rows["spot"]] & (rows["routes"] & (layout.TITLE | layout.BASE) > 0)]
    documents = batch.documents[np.concatenate([links.spots, namesakes["spot"]])]
    return documents << 32 | np.concatenate([links.entities, namesakes["entity"]])


def rank(batch: Batch, links: Links, k: int, context: bool, similarity: str) -> Ranking:
    kb, spots = batch.kb, batch.spots[links.spots]
    neighbours, scores = kb.memo(Neighbours)(links.entities, 2 * k, similarity)
    common = kb.entities.traits[links.entities, layout.COMMON_NOUN].clip(0)
    sources, columns = scores.nonzero()
    entities, segments = neighbours[sources, columns], spots["segment"][sources]
    scores = scores[sources, columns] * (links.scores**CONF * (1 - COMMON_NOUN * common))[sources]
    if context and similarity == DEFAULT:
        scores *= np.exp(FIT * (subject_fits(batch, links, segments, entities) - 1))
    keys = batch.text.documents[segments] << 32 | entities
    order = keys.argsort(kind="stable")
    keys, scores, sources = keys[order], scores[order], sources[order]
    firsts = np.flatnonzero(np.diff(keys, prepend=-1))
    best = np.maximum.reduceat(scores, firsts)
    tops = np.flatnonzero(scores == best.repeat(np.diff(firsts, append=len(keys))))
    tops = tops[tops.searchsorted(firsts)]
    keys, sources = keys[tops], sources[tops]
    if context and similarity == DEFAULT:
        best = best + SUM * (1 - np.multiply.reduceat(1 - scores, firsts) - best)
    elif context:
        best = context_information(batch, spots["segment"][sources], keys & 0xFFFFFFFF) + 1e-9 * best
    kept = np.flatnonzero(~np.isin(keys, _excluded(batch, links)))
    kept = kept[np.lexsort((-best[kept], keys[kept] >> 32))]
    documents = keys[kept] >> 32
    kept = kept[np.arange(len(kept)) - documents.searchsorted(documents) < k]
    return Ranking(
        (keys[kept] >> 32).searchsorted(np.arange(len(batch.texts) + 1)),
        keys[kept] & 0xFFFFFFFF,
        best[kept],
        sources[kept],
    )
