"""The default method: small networks over the cheap signals, in a local and then a collective pass."""

import numpy as np

from entlink.linking.batch import Batch, Method
from entlink.linking.coherence import coherence
from entlink.linking.columns import COLLECTIVE_FEATURES, SIGNALS, as_matrix
from entlink.linking.cues import cue_bags
from entlink.linking.local import add_leads, local_features
from entlink.linking.review import review_features
from entlink.linking.topics import topic_cosines
from entlink.linking.weights import read_weights
from entlink.models.bags import Bags, Vectors, matches
from entlink.models.network import Network, sigmoid, softmax

MIN_CHANCE = 0.004  # after the local pass, as a share of the spot's best

_LEADS = np.array(
    [
        [(COLLECTIVE_FEATURES.names or ()).index(name) for name in names]
        for names in (
            ("rare_links", "shared", "alike", "topic"),
            ("links_lead", "shared_lead", "alike_lead", "topic_lead"),
        )
    ]
)


def collective_features(
    batch: Batch, network: Network, cues: Vectors | None
) -> tuple[np.ndarray, Bags, np.ndarray]:
    """Drop the hopeless candidates of found spots, and add to the rest's features those that need a first guess.

    Returns the features, the bags of cues, and their matches.
    """
    local, bags = local_features(batch), cue_bags(batch)
    hints = matches(cues, bags) if cues else np.zeros(len(local), np.float32)
    chances = softmax(network(local) + hints, batch.starts)
    kept = ((chances >= MIN_CHANCE) | (batch.spots["given"][batch.candidates["spot"]] >= 0)).nonzero()[0]
    batch.set_candidates(batch.candidates.take(kept))
    features = coherence(batch, chances[kept])
    features["topic"] = topic_cosines(batch)
    add_leads(matrix := as_matrix(features), batch.starts, _LEADS)
    bags = Bags(bags.left, bags.right.take(kept, 0), batch.starts)
    return np.concatenate([local.take(kept, 0), matrix], 1), bags, hints[kept]


def _shares(batch: Batch, features: np.ndarray, network: Network) -> dict[str, np.ndarray]:
    """How much each candidate's log-odds fall when one signal's features are set to their means in training."""
    shares, logits = {}, network(features)
    for signal, columns in SIGNALS.items():
        if signal != "training" or batch.kb.has("ranker"):
            hidden = features.copy()
            hidden[:, columns] = network.means[columns]
            shares[signal] = logits - network(hidden)
    return shares


def _rank(batch: Batch) -> np.ndarray:
    weights = batch.kb.memo(read_weights)
    features, bags, hints = collective_features(batch, weights.local, weights.collective_cues)
    chances = softmax(weights.collective(features) + hints, batch.starts)
    if batch.explain:
        batch.shares = _shares(batch, features, weights.collective)
        batch.shares["type"] += hints
    if not batch.spans_given:
        spots, features, bags = review_features(batch, features, bags, chances)
        batch.mention[spots] = sigmoid(weights.review(features) + matches(weights.review_cues, bags))
    return chances


FAST = Method(_rank, threshold=0.4)
