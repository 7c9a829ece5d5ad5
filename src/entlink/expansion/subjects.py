"""What a text is about, as a direction in the knowledge base's vector space."""

import numpy as np

from entlink.kb.vectors import cosine, quantized, read_vectors
from entlink.kernels import kernel
from entlink.linking.batch import Batch
from entlink.linking.decision import Links
from entlink.models.subspace import unit_rows

ENTITY_WEIGHT = 0.4  # of a sure link, on the scale of the words' weights


@kernel
def _add(
    table: np.ndarray, rows: np.ndarray, weights: np.ndarray, owners: np.ndarray, out: np.ndarray
) -> None:
    for at in range(len(rows)):
        row, weight, owner = rows[at], weights[at], owners[at]
        for k in range(table.shape[1]):
            out[owner, k] += weight * table[row, k]


def subjects(batch: Batch, links: Links) -> np.ndarray:
    """For each segment, the weighted sum of its linked entities' vectors and its words'."""
    vectors = batch.kb.memo(read_vectors)
    text, spots = batch.text, batch.spots[links.spots]
    sums = np.zeros((len(text.documents), vectors.entities.shape[1]), np.float32)
    rows = vectors.word_rows[text.stems[: text.segments[-1]]]
    owners = np.arange(len(sums), dtype=np.int32).repeat(np.diff(text.segments))
    _add(vectors.words, rows, vectors.word_weights[rows], owners, sums)
    weights = (ENTITY_WEIGHT * links.scores).astype(np.float32)
    _add(vectors.entities, links.entities, weights, spots["segment"].copy(), sums)
    return sums


@kernel
def _fits(
    directions: np.ndarray, rows: np.ndarray, table: np.ndarray, entities: np.ndarray, out: np.ndarray
) -> None:
    for at in range(len(out)):
        out[at] = cosine(directions, rows[at], table, entities[at])


def subject_fits(batch: Batch, links: Links, segments: np.ndarray, entities: np.ndarray) -> np.ndarray:
    """The cosine of each entity with its segment's subject."""
    directions, out = quantized(unit_rows(subjects(batch, links))), np.empty(len(entities), np.float32)
    _fits(directions, segments, batch.kb.memo(read_vectors).entities, entities, out)
    return out
