"""Stored word vectors: a table for the knowledge base's own language, and one in its space for each other."""

from collections.abc import Sequence
from typing import NamedTuple

import numpy as np

from entlink.kb.base import KnowledgeBase
from entlink.text import alphabet as abc
from entlink.text.phrases import PhraseIndex, find_keys, find_phrases, make_index, new_marks, phrase_keys
from entlink.text.tokens import Tokens

PART = "word-vectors"
STOP_WORDS = 20  # of a large vocabulary
RARE = 3000  # the rank from which a word has its full weight

_BETWEEN_WORDS = abc.NEWLINE | abc.STOP | abc.COMMA


def part_name(lang: str | None) -> str:
    return f"{PART}-{lang}" if lang else PART


class WordVectors(NamedTuple):
    """Words, the commonest first, with a row for each. A word may be several tokens, as Chinese ones are."""

    words: Sequence[str]
    vectors: np.ndarray
    phrases: PhraseIndex
    rows: np.ndarray  # of each of its keys

    @classmethod
    def of(cls, words: Sequence[str], vectors: np.ndarray) -> "WordVectors":
        """Of words that fold alike the first is kept, and of those with no letter or digit none."""
        keys, firsts = np.unique(phrase_keys(words, marks := new_marks(2 * len(words))), return_index=True)
        keys, firsts = keys[keys > 0], firsts[keys > 0]
        kept = np.sort(firsts)
        rows = np.searchsorted(kept, firsts).astype(np.int32)
        return cls([words[row] for row in kept], vectors[kept], make_index(keys, marks), rows)

    @classmethod
    def read(cls, kb: KnowledgeBase, lang: str | None = None) -> "WordVectors":
        part = kb.part(part_name(lang))
        return cls(part.strings("word"), part["vectors"], part.index("words"), part["rows"])  # type: ignore[arg-type]

    def weights(self, rows: np.ndarray) -> np.ndarray:
        """An IDF, from the rank by Zipf's law. It is 0 for stop words and 1 for rare ones."""
        idf = (np.log(rows + 2) / np.log(min(RARE, len(self.vectors) + 1))).clip(max=1)
        return (idf * (rows >= min(STOP_WORDS, len(self.vectors) // 100))).astype(np.float32)

    def find(self, keys: np.ndarray) -> np.ndarray:
        """The row of the word with each key, or -1."""
        places = find_keys(self.phrases, keys)
        return np.where(places >= 0, self.rows[places], -1)

    def matches(self, tokens: Tokens) -> np.ndarray:
        """Every word of the table in the texts, as rows of (first token, end token, word's row)."""
        found = find_phrases(self.phrases, tokens, _BETWEEN_WORDS)
        found[:, 2] = self.rows[found[:, 2]]
        return found


def longest(matches: np.ndarray) -> np.ndarray:
    """The matches that lie inside no other, in the order of the text. Of equal spans, the first stays."""
    matches = matches[np.lexsort((-matches[:, 1], matches[:, 0]))]
    return matches[matches[:, 1] > np.maximum.accumulate(np.append(0, matches[:, 1]))[:-1]]
