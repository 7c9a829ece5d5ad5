import itertools
import shutil

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

import entlink
from entlink.building import similarity as building
from entlink.building import vectors
from entlink.cli import run
from entlink.kb import similarity
from entlink.kb.similarity import SIMILARITIES, relatedness_many
from entlink.kb.store import Rows


@pytest.fixture(scope="module")
def kb(wiki_kb):
    return entlink.open_kb(wiki_kb)


@pytest.fixture
def copy(wiki_kb, tmp_path):
    return shutil.copytree(wiki_kb, tmp_path / "kb")


def rows_of(lists):
    rows = Rows(np.cumsum([0, *map(len, lists)]), np.array([x for each in lists for x in each], np.int32))
    for array in rows:
        array.flags.writeable = False
    return rows


def all_pairs(kb, name=None):
    a, b = np.divmod(np.arange(len(kb) ** 2), len(kb))
    return relatedness_many(kb, a, b, name).reshape(len(kb), len(kb))


@pytest.mark.parametrize("name", SIMILARITIES)
def test_symmetric_from_0_to_1_and_1_for_equals(kb, name):
    scores = all_pairs(kb, name)
    np.testing.assert_allclose(scores, scores.T, atol=1e-6)
    assert scores.min() >= 0 and scores.max() <= 1 and (scores.diagonal() == 1).all()


@pytest.mark.parametrize("name", [None, *SIMILARITIES])
def test_one_topic_is_closer_than_two(kb, name):
    assert (
        kb.relatedness("Jaguar Cars", "Land Rover", name)
        > kb.relatedness("Jaguar Cars", "Jaguar", name) + 0.2
    )


def test_the_starter_ranks_as_people_would(starter):
    scores = [starter.kb.relatedness("Apple Inc.", other) for other in ("Steve Jobs", "IBM", "Banana")]
    assert scores == sorted(scores, reverse=True)


def test_an_unknown_similarity_lists_the_known(kb):
    with pytest.raises(entlink.InputError, match="milne-witten"):
        kb.relatedness("Syria", "Amman", "cosine")


@given(st.lists(st.dictionaries(st.integers(0, 20), st.integers(1, 255)), min_size=2, max_size=2))
def test_row_cosines_equal_numpy(bags):
    dense = np.array([[bag.get(column, 0) for column in range(21)] for bag in bags], float)
    for bits, x in ((8, dense), (0, np.sign(dense))):
        rows = rows_of([[c << bits | w * bool(bits) for c, w in bag.items()] for bag in bags])
        [found] = similarity._row_cosines(rows, bits, np.int32([0]), np.int32([1]))
        assert found == pytest.approx(x[0] @ x[1] / (np.linalg.norm(x, axis=1).prod() or 1), abs=1e-6)


@given(st.sets(st.integers(0, 300), max_size=150), st.integers(-1, 301))
def test_galloping_equals_searchsorted(values, wanted):
    values = rows_of([sorted(values)]).values
    assert similarity._advance(values, 0, len(values), np.int32(wanted)) == values.searchsorted(wanted)


def test_entities_beyond_the_fitted_ones_are_placed(copy, monkeypatch):
    monkeypatch.setattr(vectors, "FITTED", 22)
    monkeypatch.setattr(building, "fitted_count", lambda kb: 22)
    for module in (vectors, building):
        monkeypatch.setattr(module, "CHUNK", 4)
    vectors.fit_vectors(entlink.open_kb(copy))
    building.train_nmf(entlink.open_kb(copy), 5)
    kb = entlink.open_kb(copy)
    placed = kb.part("vectors")["entities"].astype(float)
    for scores, entity in itertools.product((placed @ placed.T, all_pairs(kb, "nmf")), range(22, len(kb))):
        assert scores[entity, :22].argmax() in kb.outlinks.row(entity)


def test_training_sets_the_rank_and_sparseness(kb, copy):
    held_out = kb.part("nmf").settings["held_out"]
    assert held_out[str(kb.part("nmf").settings["rank"])] == min(held_out.values())
    assert run(["train", "similarity", "--kb", str(copy), "--rank", "5", "--sparse-w", "0.7"]) == 0
    trained = entlink.open_kb(copy)
    assert trained.part("nmf").settings == {"rank": 5, "sparse_w": 0.7, "sparse_h": None, "held_out": {}}
    assert (
        trained.relatedness("Syria", "Amman", "nmf") > 0.9 > trained.relatedness("Syria", "Coventry", "nmf")
    )


@pytest.mark.parametrize("options", [{"rank": 0}, {"rank": 10**6}, {"sparse_h": 2}])
def test_a_bad_setting_changes_nothing(kb, copy, options):
    with pytest.raises(entlink.InputError):
        entlink.train_similarity(copy, **options)
    assert entlink.open_kb(copy).part("nmf").file == kb.part("nmf").file


@pytest.mark.parametrize("models", [True, False])
def test_a_catalogue_without_links(tmp_path, models):
    rows = "name,description\nZorb,red sports car\nQuil,red racing car\nMarn,tall oak tree\nVosk,\n"
    (source := tmp_path / "things.csv").write_text(rows, encoding="utf-8")
    kb = entlink.build(source, tmp_path / "kb", models=models, jobs=1)
    assert (
        kb.relatedness("Zorb", "Quil")
        > 0.1
        > max(kb.relatedness("Zorb", other) for other in ("Marn", "Vosk"))
    )
    related = entlink.Linker(kb, method="prior").expand("Zorb").related
    assert [each.entity.id for each in related[:1]] == ["Quil"] * models
