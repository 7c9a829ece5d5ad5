import unicodedata
from itertools import pairwise

import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

from entlink.text import alphabet as abc
from entlink.text import casing, tokens
from entlink.text.tokens import tokenize

PIECES = [
    *"aB7é中. \n+#&;'-😀\u0301\u200d\ud800",
    "U.S.",
    "J. K.",
    "http://",
    "www.",
    "&amp;",
    "\r\n",
    "\U00020000",
]
TEXTS = st.text() | st.lists(st.sampled_from(PIECES), max_size=20).map("".join)


def rows(text):
    return tokenize([text]).rows[:-1]


def words(text):
    return [text[row["start"] : row["end"]] for row in rows(text)]


def hashes(text):
    return rows(text)["hash"].tolist()


@pytest.mark.parametrize(
    ("text", "expected"),
    [
        ("Obama's (first) visit, 2009.", "Obama|s|first|visit|2009"),
        ("the U.S. and J. K. Rowling", "the|U.S.|and|J. K.|Rowling"),
        ("C++, C# or C; a+b", "C++|C#|or|C|a|b"),
        ("AT&T &amp; AC/DC", "AT|T|AC|DC"),
        ("see https://example.org/Paris or www.example.org now", "see|or|now"),
        ("用iPhone拍北京", "用|iPhone|拍|北|京"),
        ("😀Lima\tCafe\u0301\r\nＮＢＡ", "Lima|Cafe\u0301|ＮＢＡ"),
    ],
)
def test_tokens(text, expected):
    assert words(text) == expected.split("|")


@pytest.mark.parametrize(
    ("written", "plain"),
    [
        ("SÃO Paulo", "sao paulo"),
        ("Straße", "strasse"),
        ("Łódź Ærø", "lodz aero"),
        ("ＮＢＡ２", "nba2"),
        ("U.S.", "us"),
        ("co\u00adoperate", "cooperate"),
        ("臺灣", "台 湾"),
        ("ΟΔΥΣΣΕΎΣ", "οδυσσευσ"),
    ],
)
def test_folding(written, plain):
    assert hashes(written) == [tokens.word_hash(word) for word in plain.split()]


def test_different_words_stay_apart():
    assert len(set(hashes("C C++ C# ab ba か が"))) == 7


@given(st.text(st.characters(categories=["Lu", "Ll"], max_codepoint=0x17E), min_size=1))
def test_case_and_composition_never_matter(word):
    assert hashes(word) == hashes(word.lower()) == hashes(unicodedata.normalize("NFD", word))


@given(st.lists(TEXTS, min_size=1, max_size=4))
def test_a_batch_is_its_texts_one_by_one(texts):
    batch = tokenize(texts)
    for text, origin, (first, end) in zip(texts, batch.origins, pairwise(batch.offsets), strict=False):
        own = batch.rows[first:end].copy()
        own["start"] -= origin
        own["end"] -= origin
        assert own.tolist() == rows(text).tolist()
        assert (own["start"] < own["end"]).all()
        assert (np.diff([0, *np.c_[own["start"], own["end"]].ravel(), len(text)]) >= 0).all()


@given(TEXTS)
def test_a_hash_is_that_of_the_folded_characters(text):
    batch, out = tokenize([text]), np.empty(2 * len(text), np.int32)
    for row in batch.rows[:-1]:
        size = tokens.fold_into(batch.chars, int(row["start"]), int(row["end"]), abc.alphabet(), out, 0)
        assert tokens.word_hash("".join(map(chr, out[:size]))) == row["hash"]


def test_shapes():
    expected = [tokens.LOWER, tokens.CAPITAL, tokens.UPPER, tokens.MIXED, tokens.NUMBER, tokens.HAN]
    assert rows("red Red RED iPod 42 红 אדום")["shape"].tolist() == [*expected, tokens.CASELESS]


def test_a_sentence_opens_after_a_stop_but_not_after_an_abbreviation():
    text = "Dr. Lee paid 3.50 in the U.S. today. Really? yes\nEnd"
    opening = [w for w, row in zip(words(text), rows(text), strict=True) if row["gap"] & tokens.SENTENCE]
    assert opening == ["Dr", "Really", "yes", "End"]


def test_line_ends_of_every_system_make_the_same_gaps():
    gaps = [rows("a\nb\n\nc".replace("\n", end))["gap"].tolist() for end in ("\n", "\r\n", "\r")]
    assert gaps[0] == gaps[1] == gaps[2]
    assert [bool(gap & abc.STOP) for gap in gaps[0][1:]] == [False, True]


@pytest.mark.parametrize(
    ("text", "expected"),
    [
        ("red panda", casing.ALL_LOWER),
        ("Red panda", casing.FIRST_CAPITAL),
        ("Bank of Italy", casing.CAPITALISED),
        ("北京", casing.CAPITALISED),
        ("NEW YORK", casing.ALL_UPPER),
    ],
)
def test_casing(text, expected):
    assert casing.casing(rows(text), 0, len(rows(text))) == expected


def test_a_damaged_alphabet_in_the_cache_is_made_again(tmp_path, monkeypatch):
    table = abc.alphabet()
    monkeypatch.setenv("ENTLINK_CACHE", str(tmp_path))
    monkeypatch.setattr(abc, "_make_table", lambda: table)
    abc.alphabet.__wrapped__()
    [stored] = tmp_path.iterdir()
    stored.write_bytes(b"cut off")
    assert np.array_equal(abc.alphabet.__wrapped__(), table)
