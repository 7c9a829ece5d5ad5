"""Clusters of concepts that share their instances, their names, and which clusters occur together."""

import numpy as np
from scipy import sparse

from entlink.concepts.matrices import Matrix, matrix, row_numbers, scale_rows, shares, strongest, with_values
from entlink.models.kmedoids import kmedoids, row_maxima, unit_rows

MAX_CLUSTERS = 5000
HEAD_SHARE = 0.27  # of the similarity
CHANCE = 4.0  # an overlap among so few instances counts half
MIN_SIMILARITY = 0.3  # a concept less like every medoid is a cluster by itself
SAMPLE = 200  # typical instances by which a concept is compared
NEIGHBOURS = 25
UNAMBIGUOUS = 0.35  # the share of an instance's counts in its first cluster


def cluster_concepts(
    members: Matrix, heads: np.ndarray, familiarity: np.ndarray
) -> tuple[np.ndarray, np.ndarray]:
    """Each concept's cluster, from concept × instance counts, and each cluster's naming concept.

    Concepts are compared by their typical instances, and by the last word of their names, numbered in
    ``heads``: "jungle animal" joins "animal" on a smaller overlap. The name is the member that is most
    familiar and most often its instances' first concept, which the medoid seldom is.
    """
    sample, places = strongest(members, SAMPLE), np.arange(members.shape[0])
    sizes, totals = np.diff(sample.indptr), members.sum(axis=1)
    overlap = (1 - HEAD_SHARE) * sizes / (sizes + CHANCE)
    blocks = [
        scale_rows(unit_rows(with_values(sample, np.sqrt(sample.data))), np.sqrt(overlap)),
        matrix(places, heads, np.sqrt(HEAD_SHARE), (len(places), heads.max(initial=0) + 1)),
        matrix(places, places, np.sqrt(1 - HEAD_SHARE - overlap), (len(places), len(places))),
    ]
    rows = scale_rows(sparse.hstack(blocks, "csr"), totals)
    found = kmedoids(rows, MAX_CLUSTERS, floor=MIN_SIMILARITY, apart=MIN_SIMILARITY, rounds=3)
    clusters, alone = found.labels.copy(), found.labels < 0
    clusters[alone] = len(found.medoids) + np.arange(alone.sum())
    typicality = with_values(members, members.data**2 / members.sum(axis=0)[members.indices]).sum(axis=1)
    merit = (typicality + 1e-6) ** 0.5 * familiarity
    return clusters, row_maxima(
        matrix(clusters, places, merit, (len(found.medoids) + alone.sum(), len(places)))
    )[1]


def cooccurrence(owners: Matrix, bags: Matrix, instances: Matrix) -> Matrix:
    """P(C2 | C1), for each cluster's strongest neighbours, over pairs of unambiguous instances.

    ``owners`` is bag × cluster, ``bags`` is bag × term and ``instances`` is term × cluster.
    """

    def unambiguous(counts: Matrix) -> Matrix:
        share, cluster = row_maxima(shares(counts))
        return matrix(np.arange(len(share)), cluster, share >= UNAMBIGUOUS, counts.shape)

    pairs = (unambiguous(owners).T @ (bags @ unambiguous(instances))).tocsr()
    pairs = (pairs + pairs.T).tocsr()
    pairs.data[row_numbers(pairs) == pairs.indices] /= 2
    return shares(strongest(pairs, NEIGHBOURS))
