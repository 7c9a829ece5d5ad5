from itertools import accumulate

import numpy as np
from hypothesis import example, given
from hypothesis import strategies as st

from entlink.text import alphabet as abc
from entlink.text.english import inflections
from entlink.text.identifiers import id_key, id_keys
from entlink.text.phrases import (
    EMPTY,
    find_keys,
    find_phrases,
    make_index,
    new_marks,
    phrase_keys,
    token_keys,
)
from entlink.text.tokens import tokenize

WORDS = st.lists(st.sampled_from(["new", "york", "city", "京"]), max_size=12)


def indexed(phrases):
    marks = new_marks(len(phrases))
    return make_index(np.unique(phrase_keys(phrases, marks)), marks)


@given(st.lists(WORDS.map(lambda words: words[:3]).filter(len), max_size=12), st.lists(WORDS, min_size=1))
@example([["new"] * n for n in range(1, 6)], [["new"] * 12])  # more matches than the first buffer holds
def test_finding_phrases_equals_trying_every_span(phrases, texts):
    index = indexed([" ".join(phrase) for phrase in phrases])
    expected = [
        [base + first, base + end, np.searchsorted(index.keys, phrase_keys([" ".join(text[first:end])])[0])]
        for base, text in zip(accumulate(map(len, texts), initial=0), texts, strict=False)
        for first in range(len(text))
        for end in range(first + 1, len(text) + 1)
        if text[first:end] in phrases
    ]
    assert find_phrases(index, tokenize([" ".join(text) for text in texts]), 0).tolist() == expected


def test_no_phrase_crosses_a_barrier():
    found = find_phrases(indexed(["New York"]), tokenize(["new, york; NEW-YORK"]), abc.COMMA)
    assert found.tolist() == [[2, 4, 0]]


@given(st.sets(st.integers(0, 2**64 - 1)), st.lists(st.integers(0, 2**64 - 1)))
def test_an_index_holds_its_keys_and_no_others(keys, others):
    ordered = sorted(keys)
    found = find_keys(make_index(np.array(ordered, np.uint64)), np.array(ordered + others, np.uint64))
    assert found.tolist() == [ordered.index(key) if key in keys else -1 for key in ordered + others]


def test_a_key_depends_on_the_words_and_their_order_alone():
    plain, styled, turned, joined, blank = phrase_keys(
        ["new york", "“NEW-York”", "york new", "newyork", "?!"]
    )
    assert plain == styled
    assert len({plain, turned, joined, EMPTY}) == 4
    assert blank == EMPTY
    assert token_keys(tokenize(["New York"]))[:2].tolist() == phrase_keys(["new", "york"]).tolist()


@given(st.sets(st.text()))
@example({"Paris", "paris", "Paris ", "", "\0"})
def test_ids_are_compared_exactly(ids):
    data = [id.encode() for id in ids]
    keys = id_keys(b"".join(data), np.cumsum([0, *map(len, data)])).tolist()
    assert keys == [id_key(id)[0] for id in ids]
    assert len(set(keys)) == len(ids)


def test_inflections():
    assert inflections("city", "noun") + inflections("box", "noun") == ["cities", "boxes"]
    assert {"stops", "stopped", "stopping"} <= set(inflections("stop", "verb"))
    assert {"happily", "happier", "happiest"} <= set(inflections("happy", "adjective"))
