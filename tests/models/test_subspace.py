import numpy as np
import scipy.sparse as sp

from entlink.models.subspace import leading_vectors, nearest_centres, spherical_k_means, unit_rows


def test_leading_vectors_span_a_low_rank_matrix():
    rng = np.random.default_rng(0)
    x = sp.csr_array((rng.random((60, 4)) @ rng.random((4, 40))).astype(np.float32) - 1)
    vectors = leading_vectors(x, x.T.tocsr(), 5, seed=0)
    np.testing.assert_allclose(vectors.T @ vectors, np.eye(5), atol=1e-2)
    np.testing.assert_allclose(x @ vectors @ vectors.T, x.toarray(), atol=5e-2)


def test_k_means_finds_separate_directions():
    truth = np.repeat(np.arange(4), 30)
    rows = unit_rows(
        (np.eye(8)[truth] + np.random.default_rng(0).normal(0, 0.1, (120, 8))).astype(np.float32)
    )
    assert nearest_centres(rows, spherical_k_means(rows, 4)).tolist() == truth.tolist()


def test_unit_rows_leave_zeros():
    np.testing.assert_allclose(unit_rows(np.array([[3, 4], [0, 0]], np.float32)), [[0.6, 0.8], [0, 0]])
