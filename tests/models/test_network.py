import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

from entlink.models.bags import Bags, Vectors, matches, new_vectors
from entlink.models.network import Groups, Network, fit, fit_vectors, gradients, new_network, softmax

COLUMNS = tuple("abcdefg")


def groups(seed, count=40):
    """In each group the row with the greatest first feature is right, if that is above zero."""
    random = np.random.default_rng(seed)
    starts = np.append(0, np.cumsum(random.integers(0, 5, count)))
    features = (random.normal(size=(starts[-1], 7)) * (random.random((starts[-1], 7)) < 0.8)).astype(
        np.float32
    )
    owners = np.repeat(np.arange(count), np.diff(starts))
    best = np.zeros(count, np.float32)
    np.maximum.at(best, owners, features[:, 0])
    return Groups(features, (features[:, 0] == best[owners]) & (features[:, 0] > 0), starts, np.ones(count))


def forward(layers, features):
    for weights in layers[:-1]:
        features = np.maximum(features @ weights[:-1] + weights[-1], 0)
    return (features @ layers[-1][:-1] + layers[-1][-1])[:, 0]


def loss(logits, data):
    each = zip(np.split(logits, data.starts[1:-1]), np.split(data.right, data.starts[1:-1]), strict=True)
    return np.mean([np.log1p(np.exp(own).sum()) - own[right].sum() for own, right in each])


@given(st.integers(0, 1000))
def test_the_kernels_equal_numpy(seed):
    data = groups(seed)
    network = new_network(COLUMNS, data, (9, 5), seed)
    logits = network(data.features)
    assert logits == pytest.approx(forward(network.layers, data.features), abs=1e-4)
    expected = [np.exp(own) / (1 + np.exp(own).sum()) for own in np.split(logits, data.starts[1:-1])]
    assert softmax(logits, data.starts) == pytest.approx(np.concatenate(expected), abs=1e-5)


def test_gradients_agree_with_differences():
    data = groups(0)
    layers = new_network(COLUMNS, data, (6, 4)).layers
    exact = [weights.astype(np.float64) for weights in layers]
    for weights, slopes in zip(exact, gradients(layers, *data[:3]), strict=True):
        for place in np.ndindex(weights.shape):
            before = loss(forward(exact, data.features), data)
            weights[place] += 1e-6
            assert slopes[place] == pytest.approx(
                (loss(forward(exact, data.features), data) - before) / 1e-6, abs=1e-3
            )


def test_fitting_learns_the_rule_and_when_to_choose_none():
    train, test = groups(1, 2000), groups(2, 500)
    network = fit(new_network(COLUMNS, train, (16, 8)), train, steps=300, rate=0.02, decay=0.01)
    assert np.mean((softmax(network(test.features), test.starts) > 0.5) == test.right) > 0.93


def test_stored_weights_outlive_a_change_of_features():
    data = groups(3)
    network = new_network(COLUMNS, data, (6, 4))
    moved = Network.read(network.arrays("x"), "x").over(("new", *COLUMNS[:0:-1]))
    without_first = np.column_stack([np.full(len(data.right), network.means[0]), data.features[:, 1:]])
    assert moved(np.ascontiguousarray(data.features[:, [0, 6, 5, 4, 3, 2, 1]])) == pytest.approx(
        network(without_first), abs=1e-4
    )


def test_matches_equal_numpy_and_survive_storing():
    random = np.random.default_rng(0)
    vectors = Vectors(*random.normal(0, 0.2, (2, 8, 16)).astype(np.float32))
    bags = Bags(
        random.integers(0, 99, (3, 4), np.uint16),
        random.integers(0, 99, (5, 2), np.uint16),
        np.array([0, 2, 2, 5]),
    )
    expected = (
        vectors.left[bags.left % 8].sum(1)[[0, 0, 2, 2, 2]] * vectors.right[bags.right % 8].sum(1)
    ).sum(1)
    assert matches(vectors, bags) == pytest.approx(expected, abs=1e-4)
    assert matches(Vectors.read(vectors.arrays("v"), "v"), bags) == pytest.approx(expected, abs=0.05)


def test_vectors_learn_which_word_goes_with_which_kind():
    cues = np.random.default_rng(0).integers(1, 3, (3000, 1), np.uint16)
    kinds, starts = np.tile(np.array([[1], [2]], np.uint16), (3000, 1)), np.arange(0, 6001, 2)
    bags = Bags(cues, kinds, starts)
    data = Groups(
        np.zeros((6000, 1), np.float32), (kinds == cues.repeat(2, 0))[:, 0], starts, np.ones(3000), bags
    )
    vectors = fit_vectors(new_vectors(4, 4), lambda features: features[:, 0], data, passes=2)
    assert np.array_equal(softmax(matches(vectors, bags), starts) > 0.5, data.right)
    assert not vectors.left[[0, 3]].any()
