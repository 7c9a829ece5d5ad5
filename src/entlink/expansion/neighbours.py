"""Each entity's most related entities, found when first asked for and then remembered."""

from threading import Lock

import numpy as np

from entlink.kb import KnowledgeBase
from entlink.kb.similarity import DEFAULT, relatedness_many
from entlink.kb.store import Rows
from entlink.kb.vectors import Vectors, cosine, read_vectors
from entlink.kernels import kernel

SIZE = 40  # neighbours that are remembered of an entity
SLOTS = 1 << 15
POOL, OUT, IN = 384, 208, 112  # the best known of its links each way; its cell fills the rest
FAME = 0.12  # how strongly the well known are preferred


@kernel
def _shortlist(
    outlinks: Rows, inlinks: Rows, vectors: Vectors, entities: np.ndarray, scores: np.ndarray, out: np.ndarray
) -> None:
    """Merge the pool's three sorted lists, and keep the most promising by a quick guess at their scores."""
    members, table, none = vectors.members, vectors.entities, len(vectors.cells)
    for row, entity in enumerate(entities):
        i, j, k = outlinks.starts[entity], inlinks.starts[entity], members.starts[vectors.cells[entity]]
        i_end, j_end = min(i + OUT, outlinks.starts[entity + 1]), min(j + IN, inlinks.starts[entity + 1])
        k_end = min(k + POOL - (i_end - i) - (j_end - j), members.starts[vectors.cells[entity] + 1])
        size = 0
        while i < i_end or j < j_end or k < k_end:
            linked = outlinks.values[i] if i < i_end else none
            linking = inlinks.values[j] if j < j_end else none
            alike = members.values[k] if k < k_end else none
            other = min(linked, linking, alike)
            i, j, k = i + (linked == other), j + (linking == other), k + (alike == other)
            score = cosine(table, entity, table, other) + 0.3 * (linked == other) + 0.15 * (linking == other)
            score -= 0.06 * np.log(np.float32(other + 100))
            if other != entity and (size < out.shape[1] or score > scores[size - 1]):
                size = min(size + 1, out.shape[1])
                at = size - 1
                while at and score > scores[at - 1]:
                    scores[at], out[row, at] = scores[at - 1], out[row, at - 1]
                    at -= 1
                scores[at], out[row, at] = score, other


def fame(entities: np.ndarray) -> np.ndarray:
    """From 1 for the best-known entities, falling slowly with the rank in popularity."""
    return (1 + entities.astype(np.float32) / 1000) ** np.float32(-FAME)


def find_neighbours(
    kb: KnowledgeBase, entities: np.ndarray, size: int, similarity: str
) -> tuple[np.ndarray, np.ndarray]:
    """A row of neighbours for each entity, and a row of their scores. A score of 0 pads a row."""
    width = min(size, POOL) if similarity == DEFAULT else POOL  # the quick guess would favour the default
    found = np.full((len(entities), width), -1, np.int32)
    _shortlist(kb.outlinks, kb.inlinks, kb.memo(read_vectors), entities, np.empty(width), found)
    rows, columns = (found >= 0).nonzero()
    others, scores = found[rows, columns], np.zeros(found.shape, np.float32)
    scores[rows, columns] = relatedness_many(kb, entities[rows], others, similarity) * fame(others)
    best = (-scores).argsort(kind="stable")[:, :size]
    return np.take_along_axis(found, best, 1), np.take_along_axis(scores, best, 1)


class Neighbours:
    """``find_neighbours`` behind a cache of fixed size, in which an entity has one possible slot."""

    def __init__(self, kb: KnowledgeBase) -> None:
        self._kb, self._lock = kb, Lock()
        self._keys = np.zeros(SLOTS, np.int32)  # entity + 1
        self._found, self._scores = np.zeros((SLOTS, SIZE), np.int32), np.zeros((SLOTS, SIZE), np.float32)

    def __call__(self, entities: np.ndarray, size: int, similarity: str) -> tuple[np.ndarray, np.ndarray]:
        entities, places = np.unique(entities.astype(np.int32), return_inverse=True)
        if size > SIZE or similarity != DEFAULT:
            found, scores = find_neighbours(self._kb, entities, max(size, SIZE), similarity)
            return found[places], scores[places]
        slots = entities % SLOTS
        with self._lock:
            found, scores, new = self._found[slots], self._scores[slots], self._keys[slots] != entities + 1
        if new.any():
            found[new], scores[new] = find_neighbours(self._kb, entities[new], SIZE, similarity)
            slots, rows = np.unique(slots, return_index=True)
            with self._lock:
                self._keys[slots], self._found[slots], self._scores[slots] = (
                    entities[rows] + 1,
                    found[rows],
                    scores[rows],
                )
        return found[places], scores[places]
