"""Nearest neighbours by dot product: exact among few vectors, by an HNSW graph (USearch) among many."""

from collections.abc import Iterable
from typing import Any, cast

import numpy as np

from entlink.kb.store import Part
from entlink.kb.writing import PartWriter

EXACT_UP_TO = 100_000  # vectors
BLOCK = 1 << 24  # scores held at once
EXPANSION = 256  # nodes that a search of the graph keeps open


def nearest(queries: np.ndarray, vectors: np.ndarray, k: int) -> tuple[np.ndarray, np.ndarray]:
    """The rows of each query's ``k`` best vectors, best first, and their dot products."""
    k = min(k, len(vectors))
    rows, scores = np.zeros((len(queries), k), np.int64), np.zeros((len(queries), k), np.float32)
    step = max(1, BLOCK // len(vectors))
    for start in range(0, len(queries), step):
        block = queries[start : start + step] @ vectors.T
        best = np.sort(np.argpartition(-block, k - 1)[:, :k])
        order = np.argsort(-np.take_along_axis(block, best, 1), kind="stable")
        rows[start : start + step] = np.take_along_axis(best, order, 1)
        scores[start : start + step] = np.take_along_axis(block, rows[start : start + step], 1)
    return rows, scores


def write_index(part: PartWriter, blocks: Iterable[np.ndarray], count: int, width: int) -> None:
    """Store ``count`` unit vectors, which arrive in blocks. A graph holds its own copy, a byte a number."""
    if count <= EXACT_UP_TO:
        for block in blocks:
            part.add("vectors", block.astype(np.float32))
        return
    from usearch.index import Index

    graph: Any = Index(ndim=width, metric="cos", dtype="i8")
    for block in blocks:
        graph.add(np.arange(len(graph), len(graph) + len(block)), block)
    part.add("graph", np.frombuffer(graph.save(), np.uint8))


class ExactIndex:
    """Every vector, compared with every query."""

    def __init__(self, vectors: np.ndarray) -> None:
        self._vectors = vectors

    def vectors(self, rows: np.ndarray) -> np.ndarray:
        return self._vectors[rows]

    def search(self, queries: np.ndarray, k: int) -> np.ndarray:
        return nearest(queries, self._vectors, k)[0]


class GraphIndex:
    """A stored graph, read in place."""

    def __init__(self, stored: np.ndarray) -> None:
        from usearch.index import Index

        self._stored = stored  # the graph points into it
        self._graph = cast(Any, Index.restore(stored.data, view=True))
        self._graph.expansion_search = EXPANSION

    def vectors(self, rows: np.ndarray) -> np.ndarray:
        found = self._graph.get(rows, np.float32) if len(rows) else []
        vectors = np.array(found, np.float32).reshape(len(rows), self._graph.ndim)
        return vectors / np.linalg.norm(vectors, axis=1, keepdims=True)

    def search(self, queries: np.ndarray, k: int) -> np.ndarray:
        k = min(k, len(self._graph))
        found = [np.resize(self._graph.search(query, k, threads=1).keys, k) for query in queries]
        return np.array(found, np.int64).reshape(len(queries), k)


def open_index(part: Part) -> ExactIndex | GraphIndex:
    return GraphIndex(part["graph"]) if "graph" in part else ExactIndex(part["vectors"])
