"""A second look at whether each spot is a mention, once its likely entity and its rivals' are known."""

import numpy as np
from numba import njit

from entlink.linking.batch import Batch
from entlink.linking.columns import OF_BEST, REVIEW_FEATURES, as_matrix, places
from entlink.linking.decision import best_candidates
from entlink.linking.mentions import damp
from entlink.linking.slots import new_slots, slot_of
from entlink.text.phrases import chain

_OF_BEST = places(OF_BEST, "collective")
_NEARBY = 60  # spots that are checked for overlap


@njit(cache=True, nogil=True)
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
        for right in range(left + 1, min(left + _NEARBY, len(spots))):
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
    """The spots that have candidates, and a row of the review network's columns for each."""
    out, keys = np.zeros(len(batch.spots), REVIEW_FEATURES), new_slots(len(batch.spots))
    _review(batch.spots, batch.mention, batch.starts, chances, keys, np.zeros((len(keys), 2)), out)
    best = best_candidates(batch, chances)
    spots = (best >= 0).nonzero()[0]
    of_best = collective.take(best[spots], 0).take(_OF_BEST, 1)
    features = np.concatenate([batch.spot_features.take(spots, 0), of_best, as_matrix(out).take(spots, 0)], 1)
    return spots, features
