import numpy as np
import pytest
import scipy.sparse as sp
from hypothesis import given, settings
from hypothesis import strategies as st
from scipy.optimize import minimize

from entlink.errors import InputError
from entlink.models import nmf
from entlink.models.hoyer import project, sparseness


def planted(rank=6, noise=0.0, seed=0):
    rng = np.random.default_rng(seed)
    w = rng.random((150, rank)) * (rng.random((150, rank)) < 0.3)
    h = rng.random((rank, 120)) * (rng.random((rank, 120)) < 0.3)
    return sp.csr_array(w @ h * rng.uniform(1 - noise, 1 + noise, (150, 120)))


@settings(derandomize=True, deadline=None, max_examples=300)
@given(
    st.lists(st.floats(-5, 5, width=32) | st.sampled_from([0.0, 1.0]), min_size=2, max_size=40),
    st.floats(0, 1),
    st.floats(0.01, 100),
)
def test_projection_meets_both_norms(values, level, l2):
    root = np.sqrt(len(values))
    l1 = l2 * (root - level * (root - 1))
    v = project(np.array(values), l1, l2)
    assert v.min() >= 0
    assert v.sum() == pytest.approx(l1, rel=1e-6)
    assert np.linalg.norm(v) == pytest.approx(l2, rel=1e-6)
    assert sparseness(v) == pytest.approx(level, abs=1e-5)


def test_projection_is_the_nearest_point():
    x = np.random.default_rng(0).normal(size=8)
    norms = [{"type": "eq", "fun": lambda v: v.sum() - 1.8}, {"type": "eq", "fun": lambda v: v @ v - 1}]
    best = minimize(lambda v: (v - x) @ (v - x), np.abs(x), bounds=[(0, 1)] * 8, constraints=norms, tol=1e-12)
    np.testing.assert_allclose(project(x, 1.8, 1), best.x, atol=1e-4)


def test_kernels_equal_numpy():
    rng = np.random.default_rng(0)
    x = planted().astype(np.float32)
    w, h = rng.random((150, 5), np.float32), rng.random((120, 5), np.float32)
    gram, target, expected = h.T @ h, x @ h, w.astype(float)
    for k in [*range(5)] * 2:
        expected[:, k] = np.maximum(0, expected[:, k] + (target[:, k] - expected @ gram[k]) / gram[k, k])
    overlap = nmf._coordinate_descent(x.indptr, x.indices, x.data, h, gram, w)
    np.testing.assert_allclose(w, expected, atol=1e-5)
    assert overlap == pytest.approx((target * expected).sum(), rel=1e-4)
    rows, columns = x.nonzero()
    np.testing.assert_allclose(nmf._entries(rows, columns, w, h), (w @ h.T)[rows, columns], rtol=1e-5)


@pytest.mark.parametrize("solver", ["hals", "multiplicative"])
@pytest.mark.parametrize(("sparse_w", "sparse_h"), [(None, None), (0.6, None), (None, 0.5), (0.6, 0.5)])
def test_objective_never_rises_and_constraints_hold(solver, sparse_w, sparse_h):
    x = planted(noise=0.5)
    fit = nmf.factorize(x, 5, sparse_w=sparse_w, sparse_h=sparse_h, solver=solver, iterations=40, tolerance=0)
    assert np.diff(fit.errors).max() <= 1e-5 * fit.errors[0]
    assert fit.errors[-1] < min(fit.errors[0], 0.6 * np.linalg.norm(x.data))
    assert fit.errors[-1] == pytest.approx(np.linalg.norm(x.toarray() - fit.w @ fit.h), rel=1e-4)
    assert fit.w.min() >= 0 and fit.h.min() >= 0
    np.testing.assert_allclose(np.linalg.norm(fit.h, axis=1), 1, rtol=1e-5)
    for level, vectors in (sparse_w, fit.w.T), (sparse_h, fit.h):
        if level:
            np.testing.assert_allclose([sparseness(v) for v in vectors], level, atol=1e-4)


def test_planted_factors_and_their_rank_are_found():
    assert nmf.factorize(planted(), 6, tolerance=0).errors[-1] < 0.01 * np.linalg.norm(planted().data)
    fit = nmf.factorize(planted(noise=0.5), ranks=[2, 4, 6, 12, 24])
    assert fit.rank == 6
    assert list(fit.held_out) == [2, 4, 6, 12]


def test_a_matrix_too_large_to_be_dense():
    x = sp.random_array((200_000, 200_000), density=1e-6, rng=0)
    assert nmf.factorize(x, 2, iterations=2).w.shape == (200_000, 2)


@pytest.mark.parametrize("x", [[[1]], [[0, 2, 0]], np.eye(3), np.ones((4, 2))])
@pytest.mark.parametrize("options", [{}, {"rank": 5}, {"rank": 2, "sparse_w": 0.5, "sparse_h": 0.5}])
def test_tiny_matrices(x, options):
    fit = nmf.factorize(x, **options)
    assert np.isfinite(fit.w).all() and np.isfinite(fit.h).all()
    assert fit.errors[-1] < np.linalg.norm(x)


def test_seeded_and_input_unchanged():
    x = planted().astype(np.float32)
    before = x.copy()
    np.testing.assert_array_equal(nmf.factorize(x).w, nmf.factorize(x).w)
    assert (x != before).nnz == 0


@pytest.mark.parametrize(
    ("x", "options"),
    [
        ([[-1.0]], {}),
        ([[np.nan]], {}),
        ([[0.0]], {}),
        ([1.0], {}),
        ([[1.0]], {"rank": 0}),
        ([[1.0]], {"sparse_w": 2}),
        ([[1.0]], {"solver": "other"}),
    ],
)
def test_mistakes(x, options):
    with pytest.raises(InputError):
        nmf.factorize(x, **options)


def test_folded_in_rows_fit_as_well_as_fitted_ones():
    x = planted()
    h = nmf.factorize(x[:100], 6).h
    rest = x[100:].toarray()
    assert np.linalg.norm(rest - nmf.fold_in(x[100:], h) @ h) < 0.1 * np.linalg.norm(rest)
