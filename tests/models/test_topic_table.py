import numpy as np
import pytest
import scipy.sparse as sp
from hypothesis import given, settings
from hypothesis import strategies as st

from entlink.models import topic_table

cases = given(st.integers(0, 999), st.sampled_from([1, 3, 20, 1024]))


def drawn(seed, topics):
    """Masses with an empty row, their table, and the vectors that it stands for."""
    rng = np.random.default_rng(seed)
    masses = rng.gamma(min(1, 3 / topics), 5, (30, topics)) * (np.arange(30) > 0)[:, None]
    table = topic_table.quantise(sp.csr_array(masses), doubt=0.5)
    shares = topic_table.shares(table, topics).toarray()
    return rng, masses, table, shares + np.maximum(1 - shares.sum(axis=1, keepdims=True), 0.02) / topics


@settings(max_examples=20)
@cases
def test_a_row_keeps_its_largest_shares(seed, topics):
    _, masses, table, _ = drawn(seed, topics)
    shares = masses / (masses.sum(axis=1, keepdims=True) + 0.5)
    shares[shares < np.sort(shares)[:, [-min(topics, topic_table.WIDTH)]]] = 0
    assert table.nbytes == 16 * len(masses)
    np.testing.assert_allclose(topic_table.shares(table, topics).toarray() ** 0.5, shares**0.5, atol=0.008)


@settings(max_examples=20)
@cases
def test_kernels_equal_numpy(seed, topics):
    rng, _, table, vectors = drawn(seed, topics)
    bounds, terms, counts = np.array([0, 0, 5, 40]), rng.integers(-1, 30, 40), rng.integers(1, 4, 40)
    expected = np.zeros((3, topics))
    for d in range(3):
        rows = [at for at in range(bounds[d], bounds[d + 1]) if terms[at] >= 0]
        for _ in range(topic_table.ITERATIONS):
            joint = vectors[terms[rows]] * (expected[d] + 0.05)
            expected[d] = counts[rows] @ (joint / joint.sum(axis=1, keepdims=True))
    masses = topic_table.infer(table, bounds, terms, counts, topics)
    np.testing.assert_allclose(masses, expected, rtol=1e-3, atol=1e-5)

    documents = np.arange(30) % 3
    for power in 1, 0.5:
        a, b = vectors**power, expected[documents] ** power
        cosines = (a * b).sum(axis=1) / (np.linalg.norm(a, axis=1) * np.linalg.norm(b, axis=1) + 1e-12)
        found = topic_table.cosines(table, np.arange(30), masses, documents, roots=power < 1)
        assert found == pytest.approx(cosines, abs=1e-4)
