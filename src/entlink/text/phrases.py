"""Phrases as 64-bit keys, and an index that finds every known phrase in a batch of tokens."""

from collections.abc import Sequence
from typing import NamedTuple

import numpy as np
from numba import njit

from entlink.kernels import freeze, kernel
from entlink.text.tokens import Tokens, tokenize

EMPTY = np.uint64(0)  # the key of no tokens
MAX_TOKENS = 24  # a longer phrase is only found as a given span
WHOLE, PREFIX = 0, 12  # which bits of a key mark it in the filter


class PhraseIndex(NamedTuple):
    """Sorted keys. A phrase's number is its key's place, so data about phrases goes in parallel arrays."""

    keys: np.ndarray  # uint64, sorted, distinct
    directory: np.ndarray  # uint32: where the keys with each value of the top bits start
    marks: np.ndarray  # uint64: a Bloom filter over the keys and their proper prefixes


@kernel
def chain(key: np.uint64, token: np.uint64) -> np.uint64:
    """The key of a phrase with one more token."""
    key = (key * np.uint64(0x2545F4914F6CDD1D) + token) * np.uint64(0x9E3779B97F4A7C15)
    key = (key ^ key >> np.uint64(32)) * np.uint64(0xD6E8FEB86659FD93)
    return key ^ key >> np.uint64(32)


@kernel
def bucket(key: np.uint64, size: int) -> int:
    """A place below ``size`` that grows with the key."""
    return np.int64((key >> np.uint64(32)) * np.uint64(size) >> np.uint64(32))  # type: ignore[return-value]


@njit(cache=True, nogil=True, inline="always")
def bits(key: np.uint64, kind: int) -> np.uint64:
    """The two bits that mark a key, as WHOLE or PREFIX, in ``marks[bucket(key, len(marks))]``."""
    low, one, mask = key >> np.uint64(kind), np.uint64(1), np.uint64(63)
    return one << (low & mask) | one << (low >> np.uint64(6) & mask)


@kernel
def is_prefix(index: PhraseIndex, key: np.uint64) -> bool:
    """Whether a longer phrase may start this way."""
    return index.marks[bucket(key, len(index.marks))] & bits(key, PREFIX) == bits(key, PREFIX)


@kernel
def find(index: PhraseIndex, key: np.uint64) -> int:
    """A key's number, or -1."""
    if index.marks[bucket(key, len(index.marks))] & bits(key, WHOLE) == bits(key, WHOLE):
        slot = bucket(key, len(index.directory) - 1)
        for at in range(np.int64(index.directory[slot]), np.int64(index.directory[slot + 1])):
            if index.keys[at] == key:
                return at
    return -1


@kernel
def _keys(rows: np.ndarray, offsets: np.ndarray, marks: np.ndarray, out: np.ndarray) -> None:
    for text in range(len(out)):
        key = EMPTY
        for token in range(offsets[text], offsets[text + 1]):
            if key != EMPTY:
                marks[bucket(key, len(marks))] |= bits(key, PREFIX)
            key = chain(key, rows[token].hash)
        out[text] = key


def new_marks(phrases: int) -> np.ndarray:
    """An empty filter for about that many phrases."""
    return np.zeros(phrases // 2 + 1, np.uint64)


def phrase_keys(phrases: Sequence[str], marks: np.ndarray | None = None) -> np.ndarray:
    """Each phrase's key (EMPTY if it has no words). Marks their prefixes in ``marks``, for ``make_index``."""
    keys = np.empty(len(phrases), np.uint64)
    for start in range(0, len(phrases), 1 << 17):
        tokens = tokenize(phrases[start : start + (1 << 17)])
        _keys(tokens.rows, tokens.offsets, new_marks(0) if marks is None else marks, keys[start:][: 1 << 17])
    return keys


def token_keys(tokens: Tokens) -> np.ndarray:
    """Each token's key as a phrase of one word."""
    keys = np.empty(len(tokens.rows), np.uint64)
    _keys(tokens.rows, np.arange(len(keys) + 1, dtype=np.int64), new_marks(0), keys)
    return keys


@kernel
def _enter(keys: np.ndarray, directory: np.ndarray, marks: np.ndarray) -> None:
    for key in keys:
        marks[bucket(key, len(marks))] |= bits(key, WHOLE)
        directory[bucket(key, len(directory) - 1) + 1] += 1


def make_index(keys: np.ndarray, marks: np.ndarray | None = None) -> PhraseIndex:
    """Index sorted, distinct keys. Without the prefix marks, it serves ``find`` but not ``find_phrases``."""
    marks = new_marks(len(keys)) if marks is None else marks
    keys = np.require(keys, np.uint64, ["C", "W"])
    directory = np.zeros(len(keys) // 2 + 2, np.uint32)
    _enter(keys, directory, marks)
    index = PhraseIndex(keys.view(), np.cumsum(directory, dtype=np.uint32), marks.view())
    freeze(*index)
    return index


@kernel
def _find_all(index: PhraseIndex, keys: np.ndarray, out: np.ndarray) -> None:
    for at in range(len(keys)):
        out[at] = find(index, keys[at])


@kernel
def find_words(index: PhraseIndex, rows: np.ndarray, out: np.ndarray) -> None:
    """Each token's number as a phrase of one word, or -1."""
    for token in range(len(rows)):
        out[token] = find(index, chain(EMPTY, rows[token].hash))


def find_keys(index: PhraseIndex, keys: np.ndarray) -> np.ndarray:
    """Each key's number, or -1."""
    numbers = np.empty(len(keys), np.int32)
    _find_all(index, np.require(keys, np.uint64, ["C", "W"]), numbers)
    return numbers


@kernel
def _match(index: PhraseIndex, rows: np.ndarray, offsets: np.ndarray, barrier: int, out: np.ndarray) -> int:
    count = 0
    for text in range(len(offsets) - 1):
        for first in range(offsets[text], offsets[text + 1]):
            key = EMPTY
            for last in range(first, min(first + MAX_TOKENS, offsets[text + 1])):
                if last > first and rows[last].gap & barrier:
                    break
                key = chain(key, rows[last].hash)
                number = find(index, key)
                if number >= 0:
                    if count < len(out):
                        out[count, 0], out[count, 1], out[count, 2] = first, last + 1, number
                    count += 1
                if not is_prefix(index, key):
                    break
    return count


def find_phrases(index: PhraseIndex, tokens: Tokens, barrier: int) -> np.ndarray:
    """Rows of (first token, end token, phrase number), in order. None crosses a gap with a ``barrier`` bit."""
    out = np.empty((2 * len(tokens.rows), 3), np.int32)
    count = _match(index, tokens.rows, tokens.offsets, barrier, out)
    if count > len(out):
        out = np.empty((count, 3), np.int32)
        _match(index, tokens.rows, tokens.offsets, barrier, out)
    return out[:count]
