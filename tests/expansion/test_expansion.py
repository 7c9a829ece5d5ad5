from concurrent.futures import ThreadPoolExecutor

import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

import entlink
from entlink.expansion import expand, neighbours, ranking
from entlink.kb.similarity import SIMILARITIES

TEXTS = [
    "Obama visits China",
    "",
    "Apple unveils a new phone",
    "of the",
    "how to bake bread",
    "NASA and Mars",
]
FRUIT = {"Apple", "Fruit", "Pear", "Banana", "Cider", "Apple pie", "Orange (fruit)"}


def ids(expansion):
    return [related.entity.id for related in expansion.related]


@pytest.mark.parametrize("context", [True, False])
@pytest.mark.parametrize("similarity", SIMILARITIES)
def test_results_are_new_distinct_ranked_and_sourced(starter, similarity, context):
    results = list(starter.expand_many(TEXTS, 7, similarity=similarity, context=context))
    assert [len(result.related) for result in results if result.text in TEXTS[:2]] == [7, 0]
    for result, document in zip(results, starter.link_many(TEXTS, mentions="all"), strict=True):
        scores = [related.score for related in result.related]
        assert scores == sorted(scores, reverse=True) and all(0 <= score <= 1 for score in scores)
        assert len(set(ids(result)) - {mention.entity.id for mention in document.mentions}) == len(scores)
        assert all(related.source in document.mentions for related in result.related)
        assert result == starter.expand(result.text, 7, similarity=similarity, context=context)
    assert not FRUIT & set(ids(results[2]))


def test_each_result_names_its_own_mention(starter):
    sources = {each.entity.id: each.source.text for each in starter.expand("Obama visits China", 20).related}
    assert (sources["Beijing"], sources["Joe Biden"]) == ("China", "Obama")


def test_a_company_never_expands_to_fruit(starter):
    related = ids(starter.expand("Apple unveils a new phone", 200))
    assert "iPhone" in related[:5] and not FRUIT & set(related)


def test_common_terms_are_expanded(starter):
    assert "Flour" in ids(starter.expand("how to bake bread"))


def test_context_chooses_among_neighbours(starter):
    texts = ["Germany: poets, painters, composers", "Germany: troops invaded, surrendered"]
    batch, _, links = entlink.Linker(starter.kb, method="prior").analyse(texts, [[(0, 7)]] * 2)
    arts, war = map(ids, expand(batch, links, k=200))
    assert war.index("World War II") < arts.index("World War II")
    arts, war = map(ids, expand(batch, links, context=False))
    assert arts == war


def test_a_namesake_is_no_expansion(wiki_kb):
    result = entlink.load(wiki_kb).expand("Land Rover and Jaguar sell luxury sedan cars", 25)
    assert set(ids(result)[:3]) == {"Tata Motors", "Ford Motor Company", "Coventry"}
    assert "Jaguar" not in ids(result)


def test_remembered_neighbours_equal_fresh_ones_in_any_thread(starter, monkeypatch):
    monkeypatch.setattr(neighbours, "SLOTS", 8)
    remembered = neighbours.Neighbours(starter.kb)
    requests = np.random.default_rng(0).integers(30, size=(40, 5), dtype=np.int32)
    with ThreadPoolExecutor(4) as pool:
        answers = list(pool.map(lambda entities: remembered(entities, 10, "blend"), requests))
    for entities, answer in zip(requests, answers, strict=True):
        np.testing.assert_array_equal(
            answer, neighbours.find_neighbours(starter.kb, entities, neighbours.SIZE, "blend")
        )


@settings(max_examples=50)
@given(st.lists(st.tuples(st.integers(0, 5), st.integers(1, 4))))
def test_merging_equals_a_loop(pairs):
    keys, scores = np.array(pairs, np.int64).reshape(-1, 2).T
    rows, totals = ranking._merged(keys, scores.astype(np.float32))
    groups = [np.flatnonzero(keys == key) for key in np.unique(keys)]
    assert rows.tolist() == [group[scores[group].argmax()] for group in groups]
    np.testing.assert_allclose(totals, [np.linalg.norm(scores[group]) for group in groups], rtol=1e-6)


@pytest.mark.parametrize("options", [{"k": 0}, {"k": 2.5}, {"similarity": "nearest"}])
def test_mistakes(starter, options):
    with pytest.raises(entlink.InputError):
        starter.expand("Paris", **options)
