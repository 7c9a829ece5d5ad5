"""A bi-encoder reduced to one vector for each token, so that encoding costs little more than tokenising."""

import hashlib
from collections.abc import Sequence
from functools import cached_property
from itertools import chain

import numpy as np
from scipy.sparse import csr_array
from tokenizers import Tokenizer

from entlink.errors import KnowledgeBaseError
from entlink.kb.base import KnowledgeBase
from entlink.neural.inputs import Context, Page, pieces
from entlink.neural.retrieval import Retriever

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

    @property
    def width(self) -> int:
        return self.table.shape[1]

    @cached_property
    def fingerprint(self) -> str:
        return hashlib.sha256(self.table.data).hexdigest()[:24]

    def encode(self, items: Sequence[Context] | Sequence[Page], remember: bool = False) -> np.ndarray:
        """Nothing is remembered: that would cost more than encoding again."""
        names, rests = bags(self.tokenizer, items)
        return unit(unit(names @ self.table) + REST * unit(rests @ self.table))

    contexts = pages = encode


def static_encoder(kb: KnowledgeBase) -> StaticEncoder:
    if not kb.has("static"):
        raise KnowledgeBaseError(
            f"The knowledge base has no static vectors. Make them with: entlink train static --kb {kb.path}"
        )
    part = kb.part("static")
    return StaticEncoder(Tokenizer.from_buffer(part["tokenizer"].tobytes()), part["table"])


def static_retriever(kb: KnowledgeBase) -> Retriever:
    return Retriever(kb, static_encoder(kb), "static_index")
