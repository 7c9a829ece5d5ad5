"""The three projections, against their definitions."""

import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from entlink.models import projection
from entlink.models.projection import fit_projection

KINDS = ["wls", "multicca", "cca"]


def pairs(seed, count=400, sizes=(9, 6), noise=0.0):
    random = np.random.default_rng(seed)
    source = random.normal(size=(count, sizes[0])) + 3
    rotation = np.linalg.qr(random.normal(size=sizes))[0]
    return source, source @ rotation - 1 + noise * random.normal(size=(count, sizes[1]))


@settings(max_examples=10)
@given(st.integers(0, 1000), st.sampled_from(["wls", "multicca"]))
def test_a_linear_map_is_recovered_for_unseen_words(seed, kind):
    source, target = pairs(seed)
    project = fit_projection(kind, source[:300], target[:300], np.ones(300))
    assert np.abs(project(source[300:]) - target[300:]).max() < 0.15


@pytest.mark.parametrize("kind", KINDS)
def test_a_weight_counts_as_repeats(kind):
    source, target = pairs(0, 40, noise=1)
    weights = np.arange(40) % 3
    weighted = fit_projection(kind, source, target, weights)
    repeated = fit_projection(
        kind, source.repeat(weights, 0), target.repeat(weights, 0), np.ones(weights.sum())
    )
    np.testing.assert_allclose(weighted(source), repeated(source), atol=1e-4)


def test_least_squares_shrinks_what_multicca_keeps_at_full_variance():
    source, target = pairs(1, 2000, noise=1)
    wls, multicca = (fit_projection(kind, source, target, np.ones(2000))(source) for kind in KINDS[:2])
    with_offset = np.column_stack([source, np.ones(2000)])
    np.testing.assert_allclose(wls, with_offset @ np.linalg.lstsq(with_offset, target)[0], atol=0.12)
    np.testing.assert_allclose(np.cov(multicca.T), np.cov(target.T), atol=0.05)


def test_cca_keeps_the_better_correlated_half():
    source, target = pairs(2, 2000, noise=np.array([0.1, 3, 0.1, 3, 0.1, 3]))
    projected = fit_projection("cca", source, target, np.ones(2000))(source)
    assert np.linalg.matrix_rank(projected - projected.mean(0), tol=1e-2) == 3
    assert np.abs(projected - target)[:, ::2].mean() < 0.15


@pytest.mark.parametrize("kind", KINDS)
@pytest.mark.parametrize("count", [1, 3])
def test_fewer_pairs_than_dimensions_in_either_direction(kind, count):
    for source, target in (pairs(3, count), pairs(3, count)[::-1]):
        projected = fit_projection(kind, source, target, np.ones(count))(source)
        np.testing.assert_allclose(projected.mean(0), target.mean(0), atol=1e-3)


def test_powers_of_a_covariance():
    covariance = np.cov(pairs(4)[0].T)
    root = projection.power(covariance, 0.5, ridge=0)
    np.testing.assert_allclose(root @ root, covariance, atol=1e-9)
