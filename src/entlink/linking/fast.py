"""The default method: small networks over the cheap signals, in a local and then a collective pass."""

import numpy as np

from entlink.linking.batch import Batch, Method
from entlink.linking.coherence import coherence
from entlink.linking.columns import COLLECTIVE_FEATURES, SIGNALS, as_matrix
from entlink.linking.local import add_leads, local_features
from entlink.linking.review import review_features
from entlink.linking.weights import read_weights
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


def collective_features(batch: Batch, local: np.ndarray, network: Network) -> np.ndarray:
    """Drop the hopeless candidates of found spots, and add to the rest's features those that need a first guess."""
    chances, spots = softmax(network(local), batch.starts), batch.candidates["spot"]
    kept = ((chances >= MIN_CHANCE) | (batch.spots["given"][spots] >= 0)).nonzero()[0]
    batch.set_candidates(batch.candidates.take(kept))
    features = coherence(batch, chances[kept])
    add_leads(matrix := as_matrix(features), batch.starts, _LEADS)
    return np.concatenate([local.take(kept, 0), matrix], 1)


def _shares(
    batch: Batch, features: np.ndarray, network: Network, logits: np.ndarray
) -> dict[str, np.ndarray]:
    """How much each candidate's log-odds fall when one signal's features are set to their means in training."""
    shares = {}
    for signal, columns in SIGNALS.items():
        hidden = features.copy()
        hidden[:, columns] = network.means[columns]
        if signal != "training" or batch.kb.has("ranker"):
            shares[signal] = logits - network(hidden)
    return shares


def _rank(batch: Batch) -> np.ndarray:
    weights = batch.kb.memo(read_weights)
    features = collective_features(batch, local_features(batch), weights.local)
    chances = softmax(logits := weights.collective(features), batch.starts)
    if batch.explain:
        batch.shares = _shares(batch, features, weights.collective, logits)
    if not batch.spans_given:
        spots, review = review_features(batch, features, chances)
        batch.mention[spots] = sigmoid(weights.review(review))
    return chances


FAST = Method(_rank, threshold=0.4)
