"""Vectors for entities and words: latent semantic analysis of the profiles, smoothed over the links.

The space is fitted on the best-known entities, and the rest are placed in it a chunk at a time.
"""

import numpy as np
from scipy import sparse

from entlink.building.matrices import CHUNK, link_rows, profile_rows
from entlink.kb import KnowledgeBase
from entlink.kb.vectors import UNIT, quantized
from entlink.kb.writing import PartWriter, write_part
from entlink.models.subspace import leading_vectors, nearest_centres, spherical_k_means, unit_rows

DIMENSIONS = 128
FITTED = 150_000  # entities that shape the space, and lend their vectors to their neighbours and words
MAX_WORDS = 250_000
MAX_CELLS, CELL_SIZE = 1024, 512  # the second is how many of a cell's members are listed


def _commonest(profiles: sparse.csr_array, least: int) -> tuple[np.ndarray, np.ndarray]:
    """The words in at least ``least`` of these profiles, and in how many each is."""
    counts = np.bincount(profiles.indices, minlength=profiles.shape[1])
    words = np.sort(np.argsort(-counts, kind="stable")[: min(MAX_WORDS, (counts >= least).sum())])
    return words, counts[words]


def _projection(profiles: sparse.csr_array) -> tuple[np.ndarray, np.ndarray]:
    """The words that several profiles share, and the matrix that takes their weights into the space."""
    words, _ = _commonest(profiles, 2 + profiles.shape[0] // 30_000)
    x = profiles[:, words]
    damping = ((x.sum(0) + 5) ** -0.25).astype(np.float32)
    x.data *= damping[x.indices]
    count = min(DIMENSIONS, 2 * int(np.sqrt(x.shape[0])))  # a small knowledge base has few subjects
    axes = leading_vectors(x, x.T.tocsr(), count, seed=0)
    rotation = np.linalg.qr(np.random.default_rng(0).standard_normal((DIMENSIONS, count)))[0].T
    return words, damping[:, None] * axes @ rotation.astype(np.float32)


def _entity_vectors(kb: KnowledgeBase, profiles: sparse.csr_array) -> np.ndarray:
    words, projection = _projection(profiles)
    lent = unit_rows(profiles[:, words] @ projection)
    centre = lent.mean(0)

    def centred(rows: np.ndarray) -> np.ndarray:
        return unit_rows(rows - centre * rows.any(1, keepdims=True))

    lent = centred(lent)
    vectors = np.empty((len(kb), DIMENSIONS), np.int8)
    for first in range(0, len(kb), CHUNK):
        end = min(first + CHUNK, len(kb))
        own = lent[first:end]
        if end > len(lent):
            own = centred(unit_rows(profile_rows(kb, first, end)[:, words] @ projection))
        vectors[first:end] = quantized(
            unit_rows(own + unit_rows(link_rows(kb, first, end, len(lent)) @ lent))
        )
    return vectors


def _add_words(out: PartWriter, kb: KnowledgeBase, profiles: sparse.csr_array, vectors: np.ndarray) -> None:
    """A word lies amid the entities that have it, and weighs more if they are many and agree."""
    words, counts = _commonest(profiles, 1)
    holders = profiles[:, words].T.tocsr()
    sums = holders @ vectors[: profiles.shape[0]].astype(np.float32)
    agreement = np.sqrt(np.einsum("ij,ij->i", sums, sums)) / (UNIT * holders.sum(1))
    weights = agreement * counts / (counts + 15)
    rows = np.full(len(kb.words) + 1, -1, np.int32)
    rows[words] = np.arange(len(words))
    for first in range(0, len(sums), CHUNK):
        out.add("words", quantized(unit_rows(sums[first : first + CHUNK])))
    out.add("words", np.zeros((1, DIMENSIONS), np.int8))
    out.add("word_rows", rows)
    out.add("word_weights", np.append(weights, 0).astype(np.float32))


def _add_cells(out: PartWriter, vectors: np.ndarray) -> None:
    count = min(MAX_CELLS, int(np.sqrt(2 * len(vectors))))
    centres = spherical_k_means(vectors[: 40 * count], count)
    cells = nearest_centres(vectors, centres).astype(np.int32)
    placed = np.flatnonzero(vectors.any(1))
    members = placed[np.argsort(cells[placed], kind="stable")]
    starts = np.searchsorted(cells[members], np.arange(count + 1))
    listed = members[np.arange(len(members)) - starts[cells[members]] < CELL_SIZE]
    out.add("cells", cells)
    out.add("members.values", listed.astype(np.int32))
    out.add("members.starts", np.searchsorted(cells[listed], np.arange(count + 1)).astype(np.int64))


def fit_vectors(kb: KnowledgeBase) -> None:
    """Write the part ``vectors``."""
    profiles = profile_rows(kb, 0, min(FITTED, len(kb)))
    vectors = _entity_vectors(kb, profiles)
    with write_part(kb.path, "vectors") as out:
        out.add("entities", vectors)
        _add_words(out, kb, profiles, vectors)
        _add_cells(out, vectors)
