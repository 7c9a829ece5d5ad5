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

COMMON_NOUN = 0.6  # how much less a common noun counts as a source than a name does
SPREAD = 0.1  # how fast a mention's later neighbours give way to other mentions' first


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


def _proposals(
    batch: Batch, links: Links, size: int, similarity: str
) -> tuple[np.ndarray, np.ndarray, np.ndarray]:
    """Every link's neighbours, as the link, the neighbour and a score."""
    neighbours, scores = batch.kb.memo(Neighbours)(links.entities, size, similarity)
    common = batch.kb.entities.traits[links.entities, layout.COMMON_NOUN].clip(0)
    scores *= (links.scores * (1 - COMMON_NOUN * common))[:, None]
    scores *= np.arange(1, scores.shape[1] + 1, dtype=np.float32) ** -SPREAD
    sources, columns = scores.nonzero()
    return sources, neighbours[sources, columns], scores[sources, columns]


def _merged(keys: np.ndarray, scores: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    """For each distinct key, in rising order: its best row, and the root of the sum of its squared scores."""
    order = keys.argsort(kind="stable")
    scores, firsts = scores[order], np.flatnonzero(np.diff(keys[order], prepend=-1))
    best = np.maximum.reduceat(scores, firsts).repeat(np.diff(firsts, append=len(keys)))
    tops = np.flatnonzero(scores == best)
    return order[tops[tops.searchsorted(firsts)]], np.sqrt(np.add.reduceat(scores**2, firsts))


def rank(batch: Batch, links: Links, k: int, context: bool, similarity: str) -> Ranking:
    """Without ``context``, an entity has the score that its best mention gives it.

    With it, the default similarity favours what suits the text's subject and what several mentions lead to.
    The others follow Xiao et al.: Σ IDF(t) · MI(t, entity) over the text's words, as a share of the best.
    """
    sources, entities, scores = _proposals(batch, links, 2 * k, similarity)
    segments = batch.spots["segment"][links.spots][sources]
    if context and similarity == DEFAULT:
        scores *= np.exp(subject_fits(batch, links, segments, entities) - 1)
    keys = batch.text.documents[segments] << 32 | entities
    rows, totals = _merged(keys, scores)
    kept = np.flatnonzero(~np.isin(keys[rows], _excluded(batch, links), kind="sort"))
    rows = rows[kept]
    documents, scores = keys[rows] >> 32, totals[kept].clip(0, 1) if context else scores[rows]
    if context and similarity != DEFAULT:
        scores = context_information(batch, segments[rows], entities[rows]) + 1e-9 * scores
        np.maximum.at(best := np.zeros(len(batch.texts)), documents, scores)
        scores = (scores / best[documents]).astype(np.float32)
    # The bits of positive floats sort as the floats do.
    order = ((documents << 32) - scores.view(np.int32)).argsort(kind="stable")
    order = order[np.arange(len(order)) - documents.searchsorted(documents) < k]
    starts = documents[order].searchsorted(np.arange(len(batch.texts) + 1))
    return Ranking(starts, entities[rows[order]], scores[order], sources[rows[order]])
