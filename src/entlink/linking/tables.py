"""The arrays of a knowledge base that the pipeline's kernels read."""

from typing import NamedTuple

import numpy as np

from entlink.kb import KnowledgeBase, layout
from entlink.kb.names import Names
from entlink.kb.spelling import Spelling

USUAL_POPULARITY = 300  # of the thousandth entity, once counts are scaled


class Tables(NamedTuple):
    names: Names
    usage: np.ndarray
    traits: np.ndarray  # of the entities
    public: np.ndarray  # whether each is a wiki's, and not the user's own
    scale: float  # brings a large knowledge base's counts down to those that the ranker was fitted on
    counted: bool  # whether entities differ in popularity at all


def read_tables(kb: KnowledgeBase) -> Tables:
    traits = kb.entities.traits
    usual = float(traits[min(1000, len(traits) // 10), layout.POPULARITY])
    counted = bool(traits[0, layout.POPULARITY] > traits[-1, layout.POPULARITY])
    scale = USUAL_POPULARITY / max(usual, USUAL_POPULARITY)
    return Tables(kb.names, kb.part("usage")["names"], traits, kb.entities.public, scale, counted)


def read_spelling(kb: KnowledgeBase) -> Spelling:
    return Spelling.read(kb.part("spelling"))
