import numpy as np
from hypothesis import given, settings
from hypothesis import strategies as st
from scipy import sparse

from entlink.concepts import walk


def reference(edges, links):
    """The paper's loop on dense matrices, with each walk solved exactly."""
    terms, nodes = edges.shape
    start = np.append(np.full(terms, 1 / terms), np.zeros(nodes))
    for _ in range(walk.MAX_ROUNDS):
        whole = np.hstack([np.zeros((terms + nodes, terms)), np.vstack([edges, links])])
        visits = np.linalg.solve(np.eye(terms + nodes) - (1 - walk.RESTART) * whole.T, walk.RESTART * start)
        moved = ((1 - walk.INERTIA) * visits[terms:] + walk.INERTIA * edges) * (edges > 0)
        edges, before = moved / moved.sum(axis=1, keepdims=True), edges
        if np.abs(edges - before).sum() < walk.SETTLED:
            break
    return edges


@settings(max_examples=25)
@given(st.integers(0, 10_000), st.integers(1, 4))
def test_the_walk_matches_the_dense_formula(seed, terms):
    rng = np.random.default_rng(seed)
    edges = rng.random((terms, 6)) * (rng.random((terms, 6)) < 0.4) + np.eye(terms, 6)
    edges /= edges.sum(axis=1, keepdims=True)
    links = rng.random((6, 6)) * (rng.random((6, 6)) < 0.3) / 6
    parts = [
        part
        for rows in map(sparse.csr_array, (edges, links))
        for part in (rows.indptr.astype(np.int64), rows.indices.astype(np.int64), rows.data)
    ]
    weight, _ = walk.settle(walk.Subgraph(np.array([0, terms]), np.array([0, 6]), *parts))
    assert np.allclose(weight, reference(edges, links)[edges > 0], atol=2e-3)


def test_overlapping_terms_stay_and_those_inside_go():
    words = ["new", "york", "times", "square"]
    spans = [(0, 1), (0, 2), (0, 3), (1, 2), (2, 3), (2, 4), (3, 4)]
    kept = walk.overlapping(*np.array(spans).T)
    found = [" ".join(words[first:end]) for first, end in np.array(spans)[kept]]
    assert found == ["new york", "new york times", "times square", "square"]
