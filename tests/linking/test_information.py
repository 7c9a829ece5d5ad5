import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st
from scipy.stats import entropy

import entlink
from entlink.kb import layout
from entlink.linking.information import context_information, mutual_information


def reference(left, right):
    """H(t) + H(c) − H(t, c) of two columns of truth values, where they attract."""
    table = np.bincount(2 * left + right, minlength=4).reshape(2, 2)
    attract = table[1, 1] * len(left) > left.sum() * right.sum()
    return entropy(table.sum(0)) + entropy(table.sum(1)) - entropy(table.ravel()) if attract else 0


@given(st.lists(st.tuples(st.booleans(), st.booleans()), min_size=1))
def test_mutual_information_is_the_entropy_formula(pages):
    left, right = np.array(pages).T
    counts = map(float, ((left & right).sum(), left.sum(), right.sum(), len(pages)))
    assert mutual_information(*counts) == pytest.approx(reference(left, right), abs=1e-9)


def test_totals_equal_numpy(wiki_kb):
    linker = entlink.load(wiki_kb)
    kb, (batch, _, _) = (
        linker.kb,
        linker.analyse(["the king of the desert, the king", "a desert predator hunts"]),
    )
    pages, text = np.arange(len(kb)), batch.text
    segments, entities = np.repeat([0, 1], len(kb)), np.tile(pages, 2)
    expected = np.zeros(len(entities))
    for row, (segment, entity) in enumerate(zip(segments, entities, strict=True)):
        occurs = np.isin(pages, [entity, *kb.inlinks.row(entity)])
        for word in set(text.stems[text.segments[segment] : text.segments[segment + 1]].tolist()) - {-1}:
            holds = np.array([word in kb.profiles.row(page) >> layout.WEIGHT_BITS for page in pages])
            expected[row] += kb.words.traits[word, layout.WEIGHT] * reference(holds, occurs)
    assert expected.any()
    np.testing.assert_allclose(context_information(batch, segments, entities), expected, atol=1e-6)


@pytest.mark.parametrize(
    ("text", "entity"),
    [
        ("Jordan scored points in the playoffs", "Michael Jordan"),
        ("Jordan wrote a paper on inference", "Michael I. Jordan"),
    ],
)
def test_context_decides(wiki_kb, text, entity):
    assert entlink.load(wiki_kb, method="mi").link(text).mentions[0].entity.id == entity


def test_pruning_keeps_the_names_that_are_usually_links(starter):
    mentions = starter.link(
        "a day when Barack Obama met people in Los Angeles", method="mi", mentions="all"
    ).mentions
    assert [mention.text for mention in mentions] == ["Barack Obama", "Los Angeles"]
