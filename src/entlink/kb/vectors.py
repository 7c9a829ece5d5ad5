"""Entities and words as directions in one small space, a byte for each dimension."""

from typing import NamedTuple

import numpy as np
from numba import njit

from entlink.kb.base import KnowledgeBase
from entlink.kb.store import Rows
from entlink.kernels import freeze

UNIT = 256  # the length of a stored vector; one with nothing known of it is all zeros


class Vectors(NamedTuple):
    """The space is divided into cells of similar entities."""

    entities: np.ndarray  # int8
    words: np.ndarray  # int8; the last row is zeros
    word_rows: np.ndarray  # each word's row in ``words``; -1, for none, may index this and that
    word_weights: np.ndarray  # for each row of ``words``: how much it says of a text's subject
    cells: np.ndarray  # each entity's cell
    members: Rows  # each cell's best-known entities, in rising order


def read_vectors(kb: KnowledgeBase) -> Vectors:
    """Use as ``kb.memo(read_vectors)``. A knowledge base without models has a space of no dimensions."""
    if kb.has("vectors"):
        part = kb.part("vectors")
        return Vectors._make([*(part[name] for name in Vectors._fields[:-1]), part.rows("members")])
    arrays: list[np.ndarray] = [
        *(np.zeros((count, 0), np.int8) for count in (len(kb), 1)),
        np.zeros(len(kb.words) + 1, np.int32),
        np.zeros(1, np.float32),
        np.zeros(len(kb), np.int32),
        np.zeros(2, np.int64),
        np.zeros(0, np.int32),
    ]
    freeze(*arrays)
    return Vectors._make([*arrays[:-2], Rows(*arrays[-2:])])


def quantized(directions: np.ndarray) -> np.ndarray:
    """Unit rows as they are stored. The space is rotated at random, so few entries need clipping."""
    return np.rint(directions * UNIT).clip(-127, 127).astype(np.int8)


@njit(cache=True, nogil=True, inline="always")
def cosine(left: np.ndarray, i: int, right: np.ndarray, j: int) -> float:
    """The cosine of the stored vectors ``left[i]`` and ``right[j]``."""
    total = np.int32(0)
    for k in range(left.shape[1]):
        total = np.int32(total + np.int32(left[i, k]) * np.int32(right[j, k]))
    return total / (UNIT * UNIT)
