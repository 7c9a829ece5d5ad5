"""The topic signal: how alike a candidate's topics are to those of the words around its mention."""

import numpy as np
from numba import njit

from entlink.kb.topics import Topics
from entlink.linking.batch import Batch
from entlink.models.topic_table import cosines, infer_one

_ONCE = np.empty(0, np.float32)  # no counts: each token counts once


def topic_cosines(batch: Batch, roots: bool = True) -> np.ndarray:
    """The cosine of each candidate's topic vector with its segment's; 0 with no topics or no known word.

    With ``roots`` it is the cosine of their square roots, in which the lesser topics count too.
    """
    out = np.zeros(len(batch.candidates), np.float32)
    if batch.kb.has("topics"):
        topics, text = batch.kb.memo(Topics), batch.text
        theta, masses = np.empty(topics.count, np.float32), np.empty(topics.count, np.float32)
        _compare(
            topics.words,
            topics.entities,
            text.stems,
            text.segments,
            batch.spots,
            batch.starts,
            batch.entities,
            roots,
            _ONCE,
            theta,
            masses,
            out,
        )
    return out


@njit(cache=True, nogil=True)
def _compare(
    words: np.ndarray,
    entities: np.ndarray,
    stems: np.ndarray,
    segments: np.ndarray,
    spots: np.ndarray,
    starts: np.ndarray,
    candidates: np.ndarray,
    roots: bool,
    counts: np.ndarray,
    theta: np.ndarray,
    masses: np.ndarray,
    out: np.ndarray,
) -> None:
    first = starts[0]
    for spot in range(len(spots)):
        segment = spots[spot].segment
        if spot + 1 == len(spots) or spots[spot + 1].segment != segment:
            infer_one(words, stems, counts, segments[segment], segments[segment + 1], theta, masses)
            cosines(entities, candidates, first, starts[spot + 1], masses, roots, out)
            first = starts[spot + 1]
