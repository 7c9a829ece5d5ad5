"""Texts as sparse rows for a classifier: their entities, related entities, concepts and subjects."""

from collections.abc import Sequence

import numpy as np
from scipy import sparse

from entlink.expansion.ranking import rank
from entlink.expansion.subjects import subjects
from entlink.kb import KnowledgeBase
from entlink.kb.similarity import DEFAULT
from entlink.kb.vectors import read_vectors
from entlink.linking.batch import Batch
from entlink.linking.decision import Links
from entlink.models.subspace import nearest_centres, spherical_k_means, unit_rows

SUBJECTS = 256
CLUSTERED = 20_000  # the best-known entities, among which subjects are found
MEMBERS = 24  # entities that stand for a subject
NEAREST = 64  # subjects that a text is given


def entity_rows(batch: Batch, links: Links) -> sparse.csr_array:
    """Texts × entities: the scores of their links."""
    rows = sparse.csr_array(
        (links.scores, links.entities, links.starts), (len(batch.texts), len(batch.kb)), copy=True
    )
    rows.sum_duplicates()
    return rows


def related_rows(batch: Batch, links: Links, k: int) -> sparse.csr_array:
    """Texts × entities: the scores of their expansions."""
    found = rank(batch, links, k, True, DEFAULT)
    return sparse.csr_array((found.scores, found.entities, found.starts), (len(batch.texts), len(batch.kb)))


def find_subjects(kb: KnowledgeBase) -> list[list[str]]:
    """Clusters of entities, each as the ids of its most typical members. The first names it."""
    vectors = kb.part("vectors")["entities"][:CLUSTERED]
    centres = spherical_k_means(vectors, min(SUBJECTS, int(np.sqrt(4 * len(vectors)))), rounds=8)
    cells = nearest_centres(vectors, centres)
    fits = np.einsum("ij,ij->i", vectors, centres[cells]) * (np.arange(len(vectors)) + 100.0) ** -0.05
    order = np.lexsort((-fits, cells))
    order = order[fits[order] > 0]
    clusters = np.split(order, np.flatnonzero(np.diff(cells[order])) + 1)
    return [
        [kb.entities.ids[each] for each in members[:MEMBERS].tolist()] for members in clusters if len(members)
    ]


def subject_centres(kb: KnowledgeBase, members: Sequence[Sequence[str]]) -> np.ndarray:
    """Where subjects lie in this knowledge base, which may have been rebuilt since they were found."""
    vectors = kb.memo(read_vectors).entities
    centres = np.zeros((len(members), vectors.shape[1]), np.float32)
    for centre, ids in zip(centres, members, strict=True):
        centre += vectors[[number for number in map(kb.entities.number, ids) if number >= 0]].sum(0)
    return unit_rows(centres)


def subject_rows(batch: Batch, links: Links, centres: np.ndarray) -> sparse.csr_array:
    """Texts × subjects: by how much each of a text's nearest subjects is nearer than the rest."""
    sums = np.zeros((len(batch.texts), centres.shape[1]), np.float32)
    np.add.at(sums, batch.text.documents, subjects(batch, links))
    fits = unit_rows(sums) @ centres.T
    if len(centres) > NEAREST:
        fits -= np.partition(fits, -NEAREST - 1)[:, -NEAREST - 1, None].clip(0)
    return sparse.csr_array(fits.clip(0))
