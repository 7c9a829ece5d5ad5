"""The dense signal: a candidate's vector against those of the words, and of the entities, around its mention."""

import numpy as np
from numba import njit

from entlink.kb.vectors import UNIT, Vectors
from entlink.kernels import kernel
from entlink.linking.batch import Text
from entlink.linking.panel import VOTERS, Panel

WINDOW = 8  # tokens on each side that are near
_ALL, _NEAR, _ENTITIES = range(3)


@kernel
def _add(sums: np.ndarray, which: int, vectors: np.ndarray, row: int, weight: float) -> None:
    if weight:
        for unit in range(sums.shape[1]):
            sums[which, unit] += weight * np.float32(vectors[row, unit])


@njit(cache=True, nogil=True, fastmath={"reassoc", "contract"})
def add_meanings(
    vectors: Vectors,
    text: Text,
    spots: np.ndarray,
    starts: np.ndarray,
    candidates: np.ndarray,
    panel: Panel,
    out: np.ndarray,
) -> None:
    """Cosines with the segment's words, the near words and the other names' entities, each less the spot's own.

    A sum's norm is padded, so that a context of one or two words says less than a long one.
    """
    entities, words, rows, weights, stems = (
        vectors.entities,
        vectors.words,
        vectors.word_rows,
        vectors.word_weights,
        text.stems,
    )
    size, segment, voters, bounds = entities.shape[1], -1, panel.voters, panel.bounds
    totals, sums = np.empty((3, size), np.float32), np.empty((3, size), np.float32)
    scales = np.empty(3, np.float32)
    for number in range(len(spots)):
        spot = spots[number]
        if starts[number] == starts[number + 1]:
            continue
        low, high = text.segments[spot.segment], text.segments[spot.segment + 1]
        if spot.segment != segment:
            segment = spot.segment
            totals.fill(0)
            for token in range(low, high):
                _add(totals, _ALL, words, rows[stems[token]], weights[rows[stems[token]]])
            for at in range(bounds[segment, VOTERS], bounds[segment + 1, VOTERS]):
                _add(totals, _ENTITIES, entities, voters[at].entity, voters[at].vote)
        for which in range(3):
            for unit in range(size):
                sums[which, unit] = totals[which, unit]
        for token in range(max(low, spot.first - WINDOW), min(high, spot.end + WINDOW)):
            row, own = rows[stems[token]], spot.first <= token < spot.end
            _add(sums, _ALL if own else _NEAR, words, row, -weights[row] if own else weights[row])
        for at in range(bounds[segment, VOTERS], bounds[segment + 1, VOTERS]):
            voter = voters[at]
            if voter.key == spot.key or (voter.first < spot.end and spot.first < voter.end):
                _add(sums, _ENTITIES, entities, voter.entity, -voter.vote)
        for which in range(3):
            square = np.float32(UNIT * UNIT / 8)
            for unit in range(size):
                square += sums[which, unit] * sums[which, unit]
            scales[which] = 3 / (UNIT * np.sqrt(square))
        for at in range(starts[number], starts[number + 1]):
            entity, f = candidates[at].entity, out[at]
            wide = near = company = np.float32(0)
            for unit in range(size):
                value = np.float32(entities[entity, unit])
                wide, near, company = (
                    wide + value * sums[_ALL, unit],
                    near + value * sums[_NEAR, unit],
                    company + value * sums[_ENTITIES, unit],
                )
            f.vectors_known = size > 0
            f.meaning, f.near_meaning, f.company = (
                wide * scales[_ALL],
                near * scales[_NEAR],
                company * scales[_ENTITIES],
            )
