"""The default method's networks: those that ship, or those that ``entlink train ranker`` stored."""

from collections.abc import Mapping
from functools import cache
from pathlib import Path
from typing import NamedTuple

import numpy as np

from entlink.kb import KnowledgeBase
from entlink.linking.columns import COLUMNS
from entlink.models.bags import Vectors
from entlink.models.network import Network

SHIPPED = Path(__file__).with_name("weights.npz")


class Weights(NamedTuple):
    spot: Network  # whether a spot is a mention, from the text and its name
    local: Network  # which candidate it names, from the words around it
    collective: Network  # the same, knowing the other mentions' likely entities
    review: Network  # whether it is a mention, knowing all that
    types: Vectors  # how well the words beside a spot suit a kind of entity, as Wikipedia's links show
    cues: Vectors  # what the words around a spot add to both choices, by the candidate's kind

    def arrays(self) -> dict[str, np.ndarray]:
        return {
            key: array
            for name, network in self._asdict().items()
            for key, array in network.arrays(name).items()
        }

    @classmethod
    def read(cls, arrays: Mapping[str, np.ndarray]) -> "Weights":
        """Features are stored by name, so that weights outlive a change in the set of features."""
        networks = {name: Network.read(arrays, name).over(columns) for name, columns in COLUMNS.items()}
        return cls(**networks, types=Vectors.read(arrays, "types"), cues=Vectors.read(arrays, "cues"))


@cache
def shipped_weights() -> Weights:
    with np.load(SHIPPED) as arrays:
        return Weights.read(arrays)


def read_weights(kb: KnowledgeBase) -> Weights:
    return Weights.read(kb.part("ranker")) if kb.has("ranker") else shipped_weights()  # type: ignore[arg-type]
