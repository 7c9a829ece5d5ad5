"""Vectors for words and concepts, by latent semantic analysis of small bags (Deerwester et al. 1990).

A bag is an entity's keywords and types, an instance's concepts, or the words used with a noun.
"""

import numpy as np

from entlink.concepts.matrices import Matrix, with_values
from entlink.concepts.network import DIMENSIONS, VECTOR_SCALE
from entlink.models import subspace
from entlink.models.kmedoids import unit_rows

CORE_BAGS = 3  # a word in fewer bags does not shape the space, and is only placed in it


def word_vectors(bags: Matrix, importance: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    """Each column's vector, as int8, and its inverse document frequency."""
    frequency = np.bincount(bags.indices, minlength=bags.shape[1])
    idf = np.log((bags.shape[0] + 1) / (frequency + 0.5)).astype(np.float32)
    bags = unit_rows(with_values(bags, bags.data * idf[bags.indices]))
    bags.data *= np.repeat(importance, np.diff(bags.indptr))
    totals = bags.sum(axis=0)
    damped = with_values(bags, bags.data * totals[bags.indices] ** -0.25)
    core = damped[:, np.flatnonzero(frequency >= min(CORE_BAGS, frequency.max(initial=0)))]
    basis = subspace.leading_vectors(core, core.T, DIMENSIONS, seed=0)
    vectors = subspace.unit_rows(damped.T @ subspace.unit_rows(core @ basis))
    common = subspace.unit_rows((totals @ vectors)[None, :])[
        0
    ]  # what all words share tells no sense from another
    vectors -= np.outer(vectors @ common, common)
    vectors = subspace.unit_rows(vectors)
    vectors *= VECTOR_SCALE
    return np.rint(vectors, out=vectors).clip(-127, 127, out=vectors).astype(np.int8), idf
