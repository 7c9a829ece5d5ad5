"""The method ``accurate``: ``fast``, and then neural models where it is unsure."""

from functools import cache
from pathlib import Path
from typing import NamedTuple

import numpy as np

from entlink.linking.batch import Batch
from entlink.linking.fast import FAST
from entlink.models.network import Network, sigmoid, softmax
from entlink.neural import boundaries, signals
from entlink.neural.shortlists import spread

SHIPPED = Path(__file__).with_name("weights.npz")


class Weights(NamedTuple):
    mention: Network  # whether a spot is a mention, from fast's opinion and the tagger's
    choice: Network  # which candidate it names, from fast's opinion and the encoders'


@cache
def shipped_weights() -> Weights:
    with np.load(SHIPPED) as arrays:
        mention, choice = (Network.read(arrays, name) for name in Weights._fields)
    return Weights(mention.over(boundaries.COLUMNS), choice.over(signals.COLUMNS))


def group_starts(batch: Batch, rows: np.ndarray) -> np.ndarray:
    """Where each spot's run of ``rows`` starts, then their count."""
    return (
        np.flatnonzero(np.diff(batch.candidates["spot"][rows], prepend=-1, append=-1))
        if len(rows)
        else np.zeros(1, np.int64)
    )


def _explain(batch: Batch, listed: signals.Shortlist, network: Network) -> None:
    """How much each candidate's log-odds fall when one signal is set to its mean over the shortlist."""
    starts, logits = group_starts(batch, listed.rows), network(listed.features)
    sizes = np.diff(starts)
    means = (np.add.reduceat(listed.features, starts[:-1]) / sizes[:, None]).repeat(sizes, 0)
    for signal, names in signals.SIGNALS.items():
        columns, hidden = list(map(signals.COLUMNS.index, names)), listed.features.copy()
        hidden[:, columns] = means[:, columns]
        if signal and (share := logits - network(hidden)).any():
            batch.shares[signal] = batch.shares.get(signal, 0) + spread(batch, listed.rows, share)


def accurate(batch: Batch) -> np.ndarray:
    weights = shipped_weights()
    chances, opinions = boundaries.consult(batch, FAST.rank(batch))
    batch.mention[opinions.spots] = sigmoid(weights.mention(opinions.features))
    for abroad in False, True:
        chances, listed = signals.shortlist(batch, chances, opinions.types(len(batch.spots)), abroad)
        if len(listed.rows):
            owners = batch.candidates["spot"]
            chances[listed.rows] = 0
            left = 1 - np.bincount(owners, chances)[owners[listed.rows]]  # the rest keep their chances
            chances[listed.rows] = left * softmax(
                weights.choice(listed.features), group_starts(batch, listed.rows)
            )
            if batch.explain:
                _explain(batch, listed, weights.choice)
    return chances
