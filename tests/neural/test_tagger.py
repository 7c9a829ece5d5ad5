import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

pytest.importorskip("transformers")

from entlink.neural.tagger import MAX_SENTENCE, TYPES, Tagger, Tags, sentence_starts


@given(st.text("aA. \n", max_size=60), st.integers(1, 40))
@settings(derandomize=True, deadline=None)
def test_sentences_tile_the_text_and_are_bounded(piece, times):
    starts = sentence_starts(piece * times)
    assert starts[0] == 0 and starts[-1] == len(piece) * times
    assert all(0 < length <= MAX_SENTENCE for length in np.diff(starts))


def test_initials_and_titles_end_no_sentence():
    text = "Mr. Smith met J. K. Rowling today. She left."
    assert sentence_starts(text).tolist() == [0, text.index("She"), len(text)]


def test_spans_are_judged_by_their_tags():
    # "in New York Ann sang", tagged O B-LOC I-LOC B-PER O
    begins, continues = np.zeros((2, 5, 4))
    begins[1, 2] = continues[2, 2] = begins[3, 0] = 1
    tags = Tags(np.array([0, 3, 7, 12, 16]), np.array([2, 6, 11, 15, 20]), begins, continues)
    assert tags.names() == [(3, 11), (12, 15)]
    assert TYPES[tags.judge(3, 11)[0].argmax()] == "LOC"
    spans = (3, 11), (16, 20), (7, 11), (3, 6), (3, 15)
    np.testing.assert_array_equal([tags.judge(*span)[1] for span in spans], 1 - np.eye(5, 4, -1))


def test_words_keep_their_offsets(tiny):
    sentences = ["😀 Jaguars drive.", "", "\ud800 puma"]
    tags = Tagger.load(tiny["tagger"]).tag(sentences)
    words = [
        [s[a:b] for a, b in zip(t.starts, t.ends, strict=True)] for s, t in zip(sentences, tags, strict=True)
    ]
    assert words == [["😀", "Jaguars", "drive", "."], [], ["\ud800", "puma"]]
    assert tags[1].names() == [] and tags[0].begins.shape == (4, len(TYPES))
