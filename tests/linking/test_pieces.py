import pytest
from hypothesis import given
from hypothesis import strategies as st

import entlink
from entlink.linking import pieces

WORDS = [
    "Syria",
    "Amman",
    " ",
    " ",
    ". ",
    "\n",
    "\n\n",
    "x" * 30,
    "é",
    "中",
    "(",
    ")",
    "Inc.",
    "#",
    "'s",
    "US",
]
texts = st.lists(st.sampled_from(WORDS), min_size=1, max_size=60).map("".join)


@pytest.fixture(scope="module")
def linker(wiki_kb):
    with pytest.MonkeyPatch.context() as patch:
        patch.setattr(pieces, "PIECE", 60)
        patch.setattr(pieces, "MAX_SPANS", 3)
        yield entlink.load(wiki_kb)


def test_every_piece_is_linked_at_its_own_offsets(linker):
    text = "The king of Syria went to Amman. " * 20
    short, long = linker.link_many(["Amman", text])
    assert [mention.text for mention in short.mentions] == ["Amman"]
    assert [text[m.start : m.end] for m in long.mentions] == ["Syria", "Amman"] * 20


@given(texts, st.data())
def test_given_spans_come_back_in_order_wherever_the_text_is_cut(linker, text, data):
    ends = st.lists(st.integers(0, len(text)), min_size=2, max_size=2, unique=True).map(sorted).map(tuple)
    spans = data.draw(st.lists(ends, max_size=10))
    assert [(m.start, m.end, m.text) for m in linker.link(text, spans).mentions] == [
        (a, b, text[a:b]) for a, b in spans
    ]


@given(st.lists(texts, min_size=2, max_size=4))
def test_a_text_does_not_depend_on_its_neighbours_in_a_batch(linker, batch):
    batch = [text[:60] for text in batch]
    assert list(linker.link_many(batch, min_score=0)) == [linker.link(text, min_score=0) for text in batch]
