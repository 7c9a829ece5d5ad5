"""A learned match between two bags of hashed words: the dot product of their summed vectors."""

from collections.abc import Mapping
from typing import NamedTuple

import numpy as np
from numba import njit

from entlink.kernels import kernel, workshop

WIDTH = 16  # of a vector
_LEVELS = 128  # a vector is stored in bytes, as multiples of one part in this many


class Bags(NamedTuple):
    """Group g has the bag ``left[g]``, and each of its rows a bag in ``right``. The id 0 is padding."""

    left: np.ndarray  # uint16
    right: np.ndarray
    starts: np.ndarray


class Vectors(NamedTuple):
    """A vector for each id, modulo the table's size, which is a power of two. Row 0 stays zero."""

    left: np.ndarray
    right: np.ndarray

    def arrays(self, name: str) -> dict[str, np.ndarray]:
        tables = self._asdict().items()
        return {
            f"{name}.{side}": (table * _LEVELS).round().clip(-127, 127).astype(np.int8)
            for side, table in tables
        }

    @classmethod
    def read(cls, arrays: Mapping[str, np.ndarray], name: str) -> "Vectors":
        return cls(*(arrays[f"{name}.{side}"] / np.float32(_LEVELS) for side in cls._fields))


def new_vectors(left: int, right: int, seed: int = 0) -> Vectors:
    """The left ones start at zero, so that a word never seen in training counts for nothing."""
    vectors = Vectors(np.zeros((left, WIDTH), np.float32), np.zeros((right, WIDTH), np.float32))
    vectors.right[1:] = np.random.default_rng(seed).normal(0, 0.05, (right - 1, WIDTH))
    return vectors


@njit(cache=True, nogil=True, inline="always")
def _sum(table: np.ndarray, bags: np.ndarray, row: int, out: np.ndarray) -> None:
    for unit in range(WIDTH):
        out[unit] = 0
    for place in range(bags.shape[1]):
        id = np.uint64(bags[row, place] & len(table) - 1)
        for unit in range(WIDTH):
            out[unit] += table[id, unit]


@workshop
def _match(vectors: Vectors, bags: Bags, out: np.ndarray) -> None:
    left, right = np.empty(WIDTH, np.float32), np.empty(WIDTH, np.float32)
    for group in range(len(bags.left)):
        _sum(vectors.left, bags.left, group, left)
        for row in range(bags.starts[group], bags.starts[group + 1]):
            _sum(vectors.right, bags.right, row, right)
            for unit in range(WIDTH):
                out[row] += left[unit] * right[unit]


def matches(vectors: Vectors, bags: Bags) -> np.ndarray:
    """Each row's match with its group."""
    _match(vectors, bags, out := np.zeros(len(bags.right), np.float32))
    return out


@kernel
def _descend(
    table: np.ndarray, squares: np.ndarray, bag: np.ndarray, slope: np.ndarray, rate: float, decay: float
) -> None:
    square = np.float32(0)
    for unit in range(WIDTH):
        square += slope[unit] * slope[unit]
    for place in range(len(bag)):
        id = bag[place] & len(table) - 1
        if id:
            squares[id] += square
            size = rate / np.sqrt(squares[id] + 1)
            for unit in range(WIDTH):
                table[id, unit] -= size * (slope[unit] + decay * table[id, unit])


@workshop
def learn_matches(
    vectors: Vectors, squares: Vectors, bags: Bags, errors: np.ndarray, rate: float, decay: float
) -> None:
    """One Adagrad step. ``errors`` are the loss's slopes in each row's match; ``squares`` is Adagrad's memory."""
    left, right, slope = np.empty((3, WIDTH), np.float32)
    for group in range(len(bags.left)):
        _sum(vectors.left, bags.left, group, left)
        slope[:] = 0
        for row in range(bags.starts[group], bags.starts[group + 1]):
            if abs(errors[row]) > 0.01:
                _sum(vectors.right, bags.right, row, right)
                for unit in range(WIDTH):
                    slope[unit] += errors[row] * right[unit]
                    right[unit] = errors[row] * left[unit]
                _descend(vectors.right, squares.right, bags.right[row], right, rate, decay)
        _descend(vectors.left, squares.left, bags.left[group], slope, rate, decay)
