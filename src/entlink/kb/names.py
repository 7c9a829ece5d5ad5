"""Names, their senses, and the words that texts and entities are made of."""

from typing import NamedTuple

import numpy as np

from entlink.kb.store import Part
from entlink.text.phrases import PhraseIndex, find_words
from entlink.text.tokens import Tokens


class Names(NamedTuple):
    """Name number n has the senses ``senses[starts[n] : starts[n + 1]]``."""

    index: PhraseIndex  # type: ignore[assignment]
    starts: np.ndarray
    senses: np.ndarray  # layout.SENSE

    @classmethod
    def read(cls, part: Part) -> "Names":
        return cls(part.index("names"), part["starts"], part["senses"])


class Words:
    """The vocabulary. The last row of ``traits`` and ``stems`` stands for unknown words, so -1 indexes it."""

    def __init__(self, part: Part) -> None:
        self.index = part.index("words")
        self.texts = part.strings("text")  # in lower case
        self.traits = part["traits"]  # layout.WORD_TRAITS; WEIGHT is an IDF, and 0 for stop words
        self.stems = part["stems"]  # what stands for it in context: its singular, or -1 for a stop word

    def __len__(self) -> int:
        return len(self.texts)

    def numbers(self, tokens: Tokens) -> np.ndarray:
        """Each token's word, or -1."""
        find_words(self.index, tokens.rows, numbers := np.empty(len(tokens.rows), np.int32))
        return numbers

    def content(self, tokens: Tokens) -> np.ndarray:
        """Each token's stem, or -1 for a stop word or an unknown one."""
        return self.stems[self.numbers(tokens)]
