"""The default method: small networks over the cheap signals, in a local and then a collective pass."""

import numpy as np

from entlink.kernels import kernel
from entlink.linking.batch import Batch, Method
from entlink.linking.coherence import add_coherence
from entlink.linking.columns import COLLECTIVE_FEATURES, SIGNALS, blank, places
from entlink.linking.cues import beside, cue_bags
from entlink.linking.local import add_leads, local_features
from entlink.linking.review import review_features
from entlink.linking.topics import topic_cosines
from entlink.linking.weights import read_weights
from entlink.models.bags import Bags, Vectors, matches
from entlink.models.network import Network, sigmoid, softmax

MIN_CHANCE = 0.004  # after the local pass

_LEADING = ("rare_links", "shared", "alike", "topic", "meaning", "near_meaning", "company")
_LEADS = np.array(
    [places(_LEADING, "collective"), places((f"{name}_lead" for name in _LEADING), "collective")]
)


@kernel
def _prune(spots: np.ndarray, candidates: np.ndarray, chances: np.ndarray, kept: np.ndarray) -> int:
    count = 0
    for at in range(len(candidates)):
        kept[count] = at
        count += chances[at] >= MIN_CHANCE or spots[candidates[at].spot].given >= 0
    return count


def first_features(batch: Batch, types: Vectors) -> tuple[np.ndarray, Bags]:
    """LOCAL_FEATURES for each candidate, and the bags of cues."""
    bags = cue_bags(batch)
    return local_features(batch, matches(types, beside(bags))), bags


def collective_features(
    batch: Batch, network: Network, types: Vectors, cues: Vectors | None
) -> tuple[np.ndarray, np.ndarray]:
    """Drop found spots' hopeless candidates. Returns COLLECTIVE_FEATURES for the rest, and their cues' match."""
    local, bags = first_features(batch, types)
    hints = matches(cues, bags) if cues else np.zeros(len(local), np.float32)
    chances = softmax(network(local) + hints, batch.starts)
    kept = np.empty(len(chances), np.int64)
    kept = kept[: _prune(batch.spots, batch.candidates, chances, kept)]
    if len(kept) < len(chances):
        batch.set_candidates(batch.candidates.take(kept))
        local, chances, hints = local.take(kept, 0), chances[kept], hints[kept]
    features, matrix = blank(len(kept), COLLECTIVE_FEATURES)
    matrix[:, : local.shape[1]] = local
    add_coherence(batch, chances, features)
    features["topic"] = topic_cosines(batch)
    add_leads(matrix, batch.starts, _LEADS)
    return matrix, hints


def _shares(batch: Batch, features: np.ndarray, network: Network) -> dict[str, np.ndarray]:
    """Each signal's part in a candidate's log-odds, against the average of its spot's candidates.

    The signals are switched from that average to their values one by one, and each is credited with its
    step, in the mean of a forward and a backward order. So the parts add up to the gap between two rivals.
    """
    sizes, spots = np.diff(batch.starts), batch.candidates["spot"]
    sums = np.zeros((len(sizes), features.shape[1]), np.float32)
    np.add.at(sums, spots, features)
    average = np.where(sizes[spots, None] > 1, sums[spots] / sizes[spots, None], network.means).astype(
        np.float32
    )
    signals = [signal for signal in SIGNALS if signal != "training" or batch.kb.has("ranker")]
    shares = {signal: np.zeros(len(features), np.float32) for signal in signals}
    for order in (signals, signals[::-1]):
        shown = features.copy()
        for signal in order:
            shown[:, SIGNALS[signal]] = average[:, SIGNALS[signal]]
        logits = network(shown)
        for signal in order:
            shown[:, SIGNALS[signal]] = features[:, SIGNALS[signal]]
            before, logits = logits, network(shown)
            shares[signal] += (logits - before) / 2
    return shares


def _rank(batch: Batch) -> np.ndarray:
    if not len(batch.candidates):
        return np.zeros(0, np.float32)
    weights = batch.kb.memo(read_weights)
    features, hints = collective_features(batch, weights.local, weights.types, weights.cues)
    chances = softmax(weights.collective(features) + hints, batch.starts)
    if batch.explain:
        batch.shares = _shares(batch, features, weights.collective)
        batch.shares["type"] += hints
    if not batch.spans_given:
        spots, features = review_features(batch, features, chances)
        batch.mention[spots] = sigmoid(weights.review(features))
    return chances


FAST = Method(_rank, threshold=0.35)
