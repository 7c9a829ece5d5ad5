import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from entlink.kb.store import open_parts
from entlink.kb.writing import create, write_part
from entlink.neural import index
from entlink.neural.memo import remembered


def units(count, seed):
    vectors = np.random.default_rng(seed).normal(size=(count, 16)).astype(np.float32)
    return vectors / np.linalg.norm(vectors, axis=1, keepdims=True)


@given(st.integers(0, 9), st.integers(1, 40), st.integers(1, 50))
@settings(derandomize=True, deadline=None)
def test_nearest_is_a_full_sort(queries, count, k):
    scores = units(queries, 0) @ units(count, 1).T
    rows, found = index.nearest(units(queries, 0), units(count, 1), k)
    np.testing.assert_array_equal(rows, np.argsort(-scores)[:, :k])
    np.testing.assert_allclose(found, np.take_along_axis(scores, rows, 1), atol=1e-6)


@pytest.mark.parametrize(("limit", "kind"), [(5000, index.ExactIndex), (100, index.GraphIndex)])
def test_a_stored_index_finds_the_neighbours(tmp_path, monkeypatch, limit, kind):
    pytest.importorskip("usearch")
    monkeypatch.setattr(index, "EXACT_UP_TO", limit)
    vectors, queries = units(1000, 0), units(30, 1)
    create(tmp_path, {"settings": {}})
    with write_part(tmp_path, "index") as part:
        index.write_index(part, np.split(vectors, 4), *vectors.shape)
    stored = index.open_index(open_parts(tmp_path)[1]["index"])
    assert isinstance(stored, kind)
    pairs = zip(stored.search(queries, 10), index.nearest(queries, vectors, 10)[0], strict=True)
    assert np.mean([np.isin(found, exact).mean() for found, exact in pairs]) > 0.95
    for rows in [], [7], [999, 3, 3]:
        np.testing.assert_allclose(stored.vectors(np.array(rows, np.int64)), vectors[rows], atol=0.02)


def test_each_input_is_computed_once_and_a_damaged_cache_only_costs_time(tmp_path, monkeypatch):
    monkeypatch.setenv("ENTLINK_CACHE", str(tmp_path / "cache"))
    asked = []

    def lengths(texts):
        asked.extend(texts)
        return [np.array([len(text)]) for text in texts]

    assert remembered("m", ["a", "bb", "a"], lengths) == [1, 2, 1]
    assert remembered("m", ["ccc", "bb"], lengths) == [3, 2]
    assert asked == ["a", "bb", "ccc"]
    (tmp_path / "cache/encodings/m.sqlite").write_bytes(b"rubbish" * 1000)
    assert remembered("m", ["bb"], lengths) == [2]
