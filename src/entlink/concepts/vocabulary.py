"""One numbering for all the phrases in some columns of strings."""

from collections.abc import Mapping

import numpy as np
import pyarrow as pa

from entlink.concepts.tables import Column
from entlink.text.phrases import EMPTY, PhraseIndex, make_index, new_marks, phrase_keys

SLICE = 1 << 19  # strings made into Python objects at a time


def whole(column: Column) -> pa.Array:
    """A column of strings in one piece, with no nulls."""
    column = column.cast(pa.large_string()).fill_null("")
    return column.combine_chunks() if isinstance(column, pa.ChunkedArray) else column


class Vocabulary:
    """Numbers the phrases of some columns. Those that fold alike share a number; one with no word has -1."""

    def __init__(self, columns: Mapping[str, Column]) -> None:
        coded = {name: whole(column).dictionary_encode() for name, column in columns.items()}
        spellings = pa.concat_arrays([column.dictionary for column in coded.values()]).dictionary_encode()
        self._texts = spellings.dictionary
        marks = new_marks(len(self._texts))
        starts = range(0, len(self._texts) + 1, SLICE)
        slices = (self._texts[at : at + SLICE].to_numpy(zero_copy_only=False).tolist() for at in starts)
        keys = np.concatenate([phrase_keys(texts, marks) for texts in slices])
        keys, self._first, numbers = np.unique(keys, return_index=True, return_inverse=True)
        if len(keys) and keys[0] == EMPTY:
            keys, self._first, numbers = keys[1:], self._first[1:], numbers - 1
        self.index: PhraseIndex = make_index(keys, marks)
        self._numbers, numbers = {}, numbers.astype(np.int32)[spellings.indices.to_numpy()]
        for name, column in coded.items():
            self._numbers[name] = numbers[column.indices.to_numpy()]
            numbers = numbers[len(column.dictionary) :]

    def __getitem__(self, column: str) -> np.ndarray:
        return self._numbers[column]

    def __len__(self) -> int:
        return len(self.index.keys)

    def spelling(self, terms: np.ndarray | slice = slice(None)) -> pa.Array:
        """Terms as the earliest column spells them."""
        return self._texts.take(self._first[terms])
