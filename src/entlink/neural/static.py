"""A bi-encoder reduced to one vector for each token, so that encoding costs little more than tokenising."""

from collections.abc import Sequence
from itertools import chain

import numpy as np
from scipy.sparse import csr_array
from tokenizers import Tokenizer

from entlink.neural.inputs import Context, Page, pieces

REST = 0.7  # the weight of the words around a mention, or of a description, beside the name's 1
MAX_TEXT = 400  # characters of a name or description


def unit(vectors: np.ndarray) -> np.ndarray:
    return vectors / np.maximum(np.linalg.norm(vectors, axis=1, keepdims=True), 1e-9)


def bags(tokenizer: Tokenizer, items: Sequence[Context] | Sequence[Page]) -> tuple[csr_array, csr_array]:
    """Token counts of each item's name, and of the rest of it."""

    def count(texts: list[str]) -> csr_array:
        ids = pieces(tokenizer, [text[:MAX_TEXT] for text in texts])
        offsets = np.cumsum([0, *map(len, ids)])
        columns = np.fromiter(chain.from_iterable(ids), np.int64, offsets[-1])
        shape = len(texts), tokenizer.get_vocab_size()
        return csr_array((np.ones(len(columns), np.float32), columns, offsets), shape)

    parts = [(x.mention, f"{x.left} {x.right}") if isinstance(x, Context) else x for x in items]
    return count([name for name, _ in parts]), count([rest for _, rest in parts])


class StaticEncoder:
    """Unit vectors from sums of token vectors. It runs without PyTorch."""

    def __init__(self, tokenizer: Tokenizer, table: np.ndarray) -> None:
        tokenizer.encode_special_tokens = True
        self.tokenizer, self.table = tokenizer, table

    def encode(self, items: Sequence[Context] | Sequence[Page]) -> np.ndarray:
        names, rests = bags(self.tokenizer, items)
        return unit(unit(names @ self.table) + REST * unit(rests @ self.table))
