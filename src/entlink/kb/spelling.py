"""Near spellings: a word that is one edit from a word of some name, and names that share most letter triples."""

from typing import NamedTuple

import numpy as np

from entlink.kb.store import Part
from entlink.kernels import kernel
from entlink.text.phrases import EMPTY, PhraseIndex, chain
from entlink.text.tokens import SEED, extend

MIN_LETTERS, MAX_LETTERS = 5, 24  # of a word that may be corrected
MAX_GRAMS = 200  # of a name that is compared


class Spelling(NamedTuple):
    """Words by their deletions, and aliases by their letter triples."""

    deletions: PhraseIndex  # a word of a name, whole or with one letter left out
    words: np.ndarray  # the token hash of the word behind each deletion
    starts: np.ndarray  # for each bucket of triples, where its aliases start in ``postings``
    postings: np.ndarray
    weights: np.ndarray  # each bucket's IDF
    norms: np.ndarray  # each indexed alias's length as a vector
    aliases: np.ndarray  # its row among all aliases
    entities: np.ndarray

    @classmethod
    def read(cls, part: Part, prefix: str = "") -> "Spelling":
        return cls(part.index("deletions"), *(part[prefix + field] for field in cls._fields[1:]))


@kernel
def deletion_key(letters: np.ndarray, size: int, omitted: int) -> np.uint64:
    """The key of ``letters[:size]`` without one of them; with ``omitted == size``, of them all."""
    value = SEED
    for at in range(size):
        if at != omitted:
            value = extend(value, np.int64(letters[at]))
    return chain(EMPTY, value)


@kernel
def add_grams(letters: np.ndarray, size: int, buckets: int, out: np.ndarray, count: int) -> int:
    """Append the buckets of a word's triples, with its edges marked, to ``out[:count]``, each once."""
    for at in range(size):
        before = np.int64(letters[at - 1]) if at else 0
        after = np.int64(letters[at + 1]) if at + 1 < size else 0
        mixed = chain(EMPTY, np.uint64(before << 42 | np.int64(letters[at]) << 21 | after))
        gram = np.int64(mixed % np.uint64(buckets))
        fresh = count < len(out)
        for earlier in range(count):
            fresh = fresh and out[earlier] != gram
        if fresh:
            out[count] = gram
            count += 1
    return count
