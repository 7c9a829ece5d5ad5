"""The starter, as a user meets it."""

import pickle
from concurrent.futures import ThreadPoolExecutor
from itertools import pairwise

import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from entlink import InputError
from entlink.concepts import METHODS, Conceptualizer

WORDS = "watch harry potter cheap new york times square the of Apple Mary 苹果 🙂 é C++ 12 , . \n ' &amp;"
TEXTS = st.lists(st.sampled_from(WORDS.split(" ")) | st.text(max_size=4), max_size=10).map(" ".join)


def best(linker, text, **options):
    return {t.text: (t.role, t.concepts[0].name) for t in linker.concepts(text, **options).terms}


@pytest.mark.parametrize("method", METHODS)
def test_the_papers_examples(starter, method):
    assert best(starter, "watch harry potter", method=method) == {
        "watch": ("verb", "movie"),
        "harry potter": ("instance", "movie"),
    }
    assert best(starter, "read harry potter", method=method)["harry potter"] == ("instance", "book")
    roles = [role for role, _ in best(starter, "cheap disney watch", method=method).values()]
    assert roles == ["adjective", "instance", "instance"]
    assert list(best(starter, "new york times square", method=method)) == ["new york", "times square"]


@pytest.mark.parametrize(
    ("text", "term", "role", "concept"),
    [
        ("apple unveils a new phone", "apple", "instance", "company"),
        ("apple and banana", "apple", "instance", "fruit"),
        ("APPLE AND BANANA", "APPLE", "instance", "fruit"),
        ("population of france", "population", "attribute", "country"),
        ("book flights", "book", "verb", "flight"),
        ("I love my dog", "love", "verb", "pet"),
        ("pay the bill", "bill", "instance", "payment"),
        ("shoes for children", "children", "instance", "person"),
        ("Today we met Mary Jordan there", "Mary Jordan", "instance", "person"),
        ("c++ tutorial", "c++", "instance", "programming language"),
        ("我在北京", "北京", "instance", "city"),
    ],
)
def test_roles_and_concepts(starter, text, term, role, concept):
    assert best(starter, text)[term] == (role, concept)


@pytest.mark.parametrize(
    "text", ["", "  ", "it", "if so, won't you?", "qzxv 12", "https://example.org/apple"]
)
def test_a_text_with_nothing_known_has_no_concepts(starter, text):
    found = starter.concepts(text)
    assert (found.text, found.terms, found.concepts) == (text, (), ())


@pytest.mark.parametrize("method", METHODS)
@settings(max_examples=40)
@given(st.lists(TEXTS, max_size=4))
def test_results_are_well_formed_and_the_same_alone(starter, method, texts):
    together = list(starter.concepts_many(texts, method=method))
    assert together == [starter.concepts(text, method=method) for text in texts]
    for found in together:
        assert all(found.text[term.start : term.end] == term.text for term in found.terms)
        assert all(left.end <= right.start for left, right in pairwise(found.terms))
        for concepts in [term.concepts for term in found.terms] + [found.concepts]:
            scores = [concept.score for concept in concepts]
            assert scores == sorted(scores, reverse=True)
            assert sum(scores) < 1.001


@pytest.mark.parametrize("method", METHODS)
def test_a_long_text_is_read_to_its_end(starter, method):
    text = "The dog ate a banana. " * 3000 + "We flew to Tokyo."
    assert starter.concepts(text, method=method).terms[-1].text == "Tokyo"


def test_threads_and_pickles_agree(starter):
    texts = ["apple pie recipe", "jaguar sedan", "watch harry potter"] * 20
    expected = list(starter.concepts_many(texts))
    with ThreadPoolExecutor(4) as pool:
        assert list(pool.map(starter.concepts, texts)) == expected
    assert pickle.loads(pickle.dumps(expected)) == expected


def test_look_ups_both_ways(starter):
    assert {"company", "fruit"} <= {concept.name for concept in starter.concepts_of("apple")}
    assert starter.concepts_of("Mercury (element)")[0].name != starter.concepts_of("Mercury (planet)")[0].name
    assert "banana" in [instance.name for instance in starter.instances_of("Fruits")]
    assert len(starter.instances_of("country", 3)) == 3
    assert starter.concepts_of("qzxv") == starter.concepts_of("") == starter.instances_of("qzxv") == ()


def test_vectors_have_named_columns(starter):
    model = starter.kb.memo(Conceptualizer)
    names, vectors = model.cluster_names(), model.vectors(["france and germany", "", "rock band"])
    assert len(set(names)) == len(names) == vectors.shape[1]
    assert np.allclose(vectors.sum(axis=1), [1, 0, 1])
    assert names[vectors[[0]].toarray().argmax()] == "country"
    assert "movie" in model.cluster_of("film")


def test_mistakes_are_named(starter):
    with pytest.raises(InputError, match="context or walk"):
        starter.concepts("apple", method="elda")
    with pytest.raises(InputError, match="k must be"):
        starter.concepts_of("apple", 0)
