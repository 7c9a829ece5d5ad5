"""A second look at whether each spot is a mention, once its likely entity and its rivals' are known."""

import numpy as np

from entlink.kernels import kernel
from entlink.linking.batch import Batch
from entlink.linking.columns import OF_BEST, REVIEW_FEATURES, blank, places
from entlink.linking.mentions import NEARBY, damp
from entlink.linking.slots import new_slots, slot_of
from entlink.text.phrases import chain

_OF_BEST = places(OF_BEST.split(), "collective")


@kernel
def _gather(
    own: np.ndarray, collective: np.ndarray, starts: np.ndarray, chances: np.ndarray, out: np.ndarray
) -> None:
    """Each spot's own features, and then some of its best candidate's."""
    for spot in range(len(own)):
        best = starts[spot]
        for at in range(starts[spot], starts[spot + 1]):
            best = at if chances[at] > chances[best] else best
        for column in range(own.shape[1]):
            out[spot, column] = own[spot, column]
        for column in range(len(_OF_BEST) if best < starts[spot + 1] else 0):
            out[spot, own.shape[1] + column] = collective[best, _OF_BEST[column]]


@kernel
def _review(
    spots: np.ndarray,
    mention: np.ndarray,
    starts: np.ndarray,
    chances: np.ndarray,
    keys: np.ndarray,
    sums: np.ndarray,
    out: np.ndarray,
) -> None:
    for number in range(len(spots)):
        f, key = out[number], chain(np.uint64(spots[number].segment + 1), spots[number].key)
        f.odds, f.has_antecedent = (
            np.log((mention[number] + 1e-4) / (1.0001 - mention[number])),
            spots[number].antecedent >= 0,
        )
        for at in range(starts[number], starts[number + 1]):
            f.chance, f.known = max(f.chance, chances[at]), f.known + chances[at]
        slot = slot_of(keys, key)
        keys[slot] = key
        sums[slot, 0] += mention[number]
        sums[slot, 1] += 1
    for left in range(len(spots)):
        slot = slot_of(keys, chain(np.uint64(spots[left].segment + 1), spots[left].key))
        out[left].elsewhere, out[left].repeats = (
            (sums[slot, 0] - mention[left]) / (sums[slot, 1] - 0.99),
            damp(np.float32(sums[slot, 1] - 1)),
        )
        for right in range(left + 1, min(left + NEARBY, len(spots))):
            a, b = spots[left], spots[right]
            if b.first >= a.end:
                break
            outer, inner = (right, left) if a.first == b.first else (left, right)
            f, g = out[outer], out[inner]
            of_outer, of_inner = mention[outer] * (1 + f.chance) / 2, mention[inner] * (1 + g.chance) / 2
            if spots[inner].end <= spots[outer].end:
                f.inner_score, g.outer_score = max(f.inner_score, of_inner), max(g.outer_score, of_outer)
            else:
                f.crossing_score, g.crossing_score = (
                    max(f.crossing_score, of_inner),
                    max(g.crossing_score, of_outer),
                )


def review_features(
    batch: Batch, collective: np.ndarray, chances: np.ndarray
) -> tuple[np.ndarray, np.ndarray]:
    """The spots that have candidates, and a row of REVIEW_FEATURES for each."""
    (out, matrix), keys = blank(len(batch.spots), REVIEW_FEATURES), new_slots(len(batch.spots))
    _gather(batch.spot_features, collective, batch.starts, chances, matrix)
    _review(batch.spots, batch.mention, batch.starts, chances, keys, np.zeros((len(keys), 2)), out)
    spots = out["known"].nonzero()[0]
    return spots, matrix.take(spots, 0)
