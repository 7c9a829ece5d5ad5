"""An encoder with a knowledge base's entity vectors: stored, or else encoded on demand."""

from collections.abc import Hashable, Iterator, Sequence
from typing import Protocol

import numpy as np

from entlink import progress
from entlink.kb.base import KnowledgeBase
from entlink.neural.index import ExactIndex, GraphIndex, open_index
from entlink.neural.inputs import Context, Page
from entlink.neural.pages import pages_of

SMALL = 20_000  # entities: up to this many are all encoded on first use
BLOCK = 1024  # entities encoded at a time


class Embedder(Hashable, Protocol):
    """Contexts and pages as unit vectors."""

    @property
    def fingerprint(self) -> str: ...

    @property
    def width(self) -> int: ...

    def contexts(self, contexts: Sequence[Context], remember: bool = False) -> np.ndarray: ...

    def pages(self, pages: Sequence[Page], remember: bool = False) -> np.ndarray: ...


def entity_vectors(kb: KnowledgeBase, encoder: Embedder) -> Iterator[np.ndarray]:
    """Every entity's vector, in blocks. They are remembered, so only new or changed pages cost time."""
    with progress.step(f"Encoding {len(kb):,} entities", len(kb)) as advance:
        for start in range(0, len(kb), BLOCK):
            numbers = range(start, min(start + BLOCK, len(kb)))
            yield encoder.pages(pages_of(kb, numbers), True)
            advance(len(numbers))


class Retriever:
    """Uses the stored index ``part`` only if this very encoder made it."""

    def __init__(self, kb: KnowledgeBase, encoder: Embedder, part: str) -> None:
        self.kb, self.encoder = kb, encoder
        self.index: ExactIndex | GraphIndex | None = None
        if kb.has(part) and kb.part(part).settings["encoder"] == encoder.fingerprint:
            self.index = open_index(kb.part(part))
        elif len(kb) <= SMALL:
            self.index = ExactIndex(np.concatenate(list(entity_vectors(kb, encoder))))

    def search(self, queries: np.ndarray, k: int) -> np.ndarray:
        """Each query's nearest entities, the best first; none without an index."""
        return self.index.search(queries, k) if self.index else np.zeros((len(queries), 0), np.int64)

    def cosines(self, queries: np.ndarray, rows: np.ndarray, entities: np.ndarray) -> np.ndarray:
        """The cosine of ``queries[rows[i]]`` with ``entities[i]``."""
        distinct, places = np.unique(entities, return_inverse=True)
        vectors = self.vectors(distinct)
        result = np.empty(len(rows), np.float32)
        for start in range(0, len(rows), BLOCK):
            block = slice(start, start + BLOCK)
            result[block] = np.einsum("ij,ij->i", queries[rows[block]], vectors[places[block]])
        return result

    def vectors(self, entities: np.ndarray) -> np.ndarray:
        if self.index:
            return self.index.vectors(entities)
        return self.encoder.pages(pages_of(self.kb, entities), True)
