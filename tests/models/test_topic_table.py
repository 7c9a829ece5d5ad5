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
    table.flags.writeable = False
    counts = rng.poisson([[0], [0.2], [2]], (3, 30))
    for row, masses in zip(counts, topic_table.infer(table, sp.csr_array(counts), topics), strict=True):
        expected = np.zeros(topics)
        for _ in range(topic_table.ITERATIONS):
            joint = vectors * (expected + 0.05)
            expected = row @ (joint / joint.sum(axis=1, keepdims=True))
        np.testing.assert_allclose(masses, expected, rtol=1e-3, atol=1e-5)
        for power in 1, 0.5:
            a, b, found = vectors**power, expected**power, np.empty(30, np.float32)
            topic_table.cosines(table, np.arange(30, dtype=np.int32), 0, 30, masses.copy(), power < 1, found)
            assert found == pytest.approx(
                a @ b / (np.linalg.norm(a, axis=1) * np.linalg.norm(b) + 1e-12), abs=1e-4
            )
