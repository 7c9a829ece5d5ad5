"""A named-entity tagger, asked how likely a span is to be a whole name, and of what type."""

import re
from collections.abc import Sequence
from dataclasses import dataclass
from itertools import pairwise
from typing import Any

import numpy as np
import torch
import transformers

from entlink.neural.inputs import Row, readable
from entlink.neural.transformer import Transformer

TYPES = ("PER", "ORG", "LOC", "MISC")
MAX_SENTENCE = 400  # characters; a token takes at least one, so a sentence fits the model

# A line end unless the sentence goes on, or a full stop after neither an initial nor a title like "Mr".
_BREAK = re.compile(
    r"\n(?![a-z])|(?<![A-Z])(?<!\b[A-Z][a-z])(?<!\b[A-Z][a-z]{2})(?<!\.[a-z])"
    r"[.!?][\"”']? {1,4}(?=[\"“]?[A-Z])"
)


def sentence_starts(text: str) -> np.ndarray:
    """Where each sentence starts, then the text's length. An overlong one is cut at spaces."""
    starts = [0]
    for end in [*(match.end() for match in _BREAK.finditer(text)), len(text)]:
        while end - starts[-1] > MAX_SENTENCE:
            limit = starts[-1] + MAX_SENTENCE
            starts.append(text.rfind(" ", starts[-1], limit) + 1 or limit)
        if end > starts[-1]:
            starts.append(end)
    return np.array(starts, np.int64)


@dataclass(frozen=True)
class Tags:
    """The words of a sentence, with the probability that each begins or continues a name of each type."""

    starts: np.ndarray
    ends: np.ndarray
    begins: np.ndarray  # words × TYPES
    continues: np.ndarray

    def judge(self, start: int, end: int) -> tuple[np.ndarray, np.ndarray]:
        """A span's distribution over ``TYPES``, and four probabilities.

        They are: that its words are in a name, that a name opens with its first word, that none goes on
        after its last, and that no new name begins inside it.
        """
        first = int(np.searchsorted(self.ends, start, "right"))
        stop = int(np.searchsorted(self.starts, end))
        if first >= stop:
            return np.full(len(TYPES), 1 / len(TYPES)), np.full(4, 0.5)
        begins, continues = self.begins.sum(1), self.continues.sum(1)
        named = begins + continues
        types = (self.begins[first:stop] + self.continues[first:stop]).sum(0) + 1e-9
        opens = 1 - continues[first] * named[first - 1] if first else 1.0
        closes = 1 - continues[stop] if stop < len(named) else 1.0
        whole = 1 - begins[first + 1 : stop].max(initial=0)
        return types / types.sum(), np.array([named[first:stop].min(), opens, closes, whole])

    def names(self) -> list[tuple[int, int]]:
        """The spans of the likeliest tagging."""
        begins, continues = self.begins.sum(1), self.continues.sum(1)
        named = begins + continues > 0.5
        opens = named & ((begins > continues) | ~np.append(False, named[:-1]))
        return [
            (int(self.starts[first]), int(self.ends[first + named[first:stop].sum() - 1]))
            for first, stop in pairwise([*np.flatnonzero(opens), len(named)])
        ]


class Tagger(Transformer):
    """A token classifier with CoNLL's labels: O, and B- or I- before one of ``TYPES``."""

    AUTO = transformers.AutoModelForTokenClassification

    def head(self, output: Any, rows: Sequence[Row], mask: torch.Tensor) -> Sequence[torch.Tensor]:
        probabilities = output.logits.softmax(-1)
        return [probabilities[i, : len(row.ids)] for i, row in enumerate(rows)]

    def _columns(self, prefix: str) -> np.ndarray:
        """Labels × TYPES: which labels with this prefix count as which type. Other types count as MISC."""
        columns = np.zeros((self.model.config.num_labels, len(TYPES)), np.float32)
        for i, label in self.model.config.id2label.items():
            if label.startswith(prefix):
                columns[i, TYPES.index(label[2:5]) if label[2:5] in TYPES else -1] = 1
        return columns

    def tag(self, sentences: Sequence[str], remember: bool = False) -> list[Tags]:
        """Each word takes the label of its first piece."""
        encodings = self.tokenizer.encode_batch(list(map(readable, sentences)), add_special_tokens=False)
        room = self.model.config.max_position_embeddings - 4
        first, last = self.tokenizer.encode("").ids
        rows = [Row([first, *encoding.ids[:room], last]) for encoding in encodings]
        begins, continues = self._columns("B-"), self._columns("I-")
        tags = []
        for encoding, output in zip(encodings, self.run(rows, remember), strict=True):
            words = np.array(encoding.word_ids[:room], np.int64)
            offsets = np.array(encoding.offsets[:room], np.int64).reshape(-1, 2)
            firsts, lasts = np.diff(words, prepend=-1) != 0, np.diff(words, append=-1) != 0
            labels = output.reshape(-1, len(begins))[1:-1][firsts]
            tags.append(Tags(offsets[firsts, 0], offsets[lasts, 1], labels @ begins, labels @ continues))
        return tags
