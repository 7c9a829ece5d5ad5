import numpy as np
from hypothesis import given, settings
from hypothesis import strategies as st
from scipy import sparse

from entlink.models import kmedoids as module
from entlink.models.kmedoids import kmedoids, row_maxima, unit_rows


def random_rows(seed):
    rng = np.random.default_rng(seed)
    return sparse.csr_array((rng.random((40, 15)) * (rng.random((40, 15)) < 0.25)).astype(np.float32))


def test_finds_planted_groups_and_leaves_an_outsider_out():
    blocks = sparse.block_diag([np.random.default_rng(0).random((10, 6)) + 1] * 3 + [[[0.01]]])
    found = kmedoids(sparse.csr_array(blocks), 3, floor=0.1)
    assert [len(set(group)) for group in found.labels[:30].reshape(3, 10).tolist()] == [1, 1, 1]
    assert set(found.labels[:30]) == {0, 1, 2}
    assert found.labels[30] == -1


@settings(max_examples=25)
@given(st.integers(0, 10_000), st.integers(1, 8))
def test_agrees_with_the_all_pairs_matrix(seed, k):
    rows = random_rows(seed)
    found = kmedoids(rows, k, floor=0.05, rounds=50)
    similarity = (unit_rows(rows) @ unit_rows(rows).T).toarray()
    assert np.all(np.diff(found.objective) > -1e-4)
    for cluster, medoid in enumerate(found.medoids):
        members = np.flatnonzero(found.labels == cluster)
        nearest = similarity[np.ix_(members, found.medoids)].max(axis=1)
        assert np.allclose(similarity[members, medoid], nearest, atol=1e-5)
        assert similarity[medoid, members].sum() > similarity[np.ix_(members, members)].sum(1).max() - 1e-3


def test_blocks_do_not_change_the_result(monkeypatch):
    whole = kmedoids(random_rows(1), 5)
    monkeypatch.setattr(module, "BLOCK_PRODUCTS", 16)
    monkeypatch.setattr(module, "SEED_BLOCK", 3)
    assert np.array_equal(kmedoids(random_rows(1), 5).labels, whole.labels)


def test_empty_rows():
    empty = sparse.csr_array((3, 4), dtype=np.float32)
    assert kmedoids(empty, 2).labels.tolist() == [-1, -1, -1]
    assert row_maxima(empty)[1].tolist() == [-1, -1, -1]


def test_light_rows_are_assigned_to_the_medoids_of_the_heavy(monkeypatch):
    monkeypatch.setattr(module, "MAX_FITTED", 4)
    rows = np.array([[0.1, 0], [0, 0.1], [5, 0], [0, 5], [4, 1], [1, 4]])
    found = kmedoids(sparse.csr_array(rows), 2)
    assert found.medoids.min() >= 2
    assert found.labels.tolist() == [0, 1] * 3
