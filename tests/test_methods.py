"""The contract that every linking method keeps."""

import pickle
import runpy
import shutil
from itertools import pairwise
from pathlib import Path

import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

import entlink
from entlink import cli
from entlink.methods import NEURAL, method_named

TEXTS = [
    "Jordan scored points with the Chicago Bulls against Larry Bird and the Celtics.",
    "",
    "🙂 “Andrew Ng” and David Blei wrote a paper with Jordan.\r\nJordan is a professor at Stanford",
    "nothing to see",
    "Land Rover and Jaguar build a luxury sedan in Coventry; Zzyzx does not.",
]
SPANS = [[(0, 6), (70, 77), (52, 62)], [], [(3, 12), (3, 9), (3, 12)], [(0, 3)], [(56, 61), (15, 21)]]
TRAINING = {"static": ["static"], "sil": ["sil", "--epochs", "1"]}
ROLES = {"BI_ENCODER": "bi", "MULTILINGUAL_ENCODER": "bi", "CROSS_ENCODER": "cross", "TAGGER": "tagger"}

tiny = runpy.run_path(str(Path(__file__).parent / "neural" / "conftest.py"))["tiny"]


@pytest.fixture(scope="module", params=entlink.METHODS)
def linker(request, wiki_kb, tmp_path_factory):
    """Neural methods run on tiny random models, after the training that they need."""
    method, path = request.param, wiki_kb
    with pytest.MonkeyPatch.context() as patch:
        for role, kind in ROLES.items() if method in NEURAL else ():
            patch.setenv(f"ENTLINK_{role}", request.getfixturevalue("tiny")[kind])
        if method in TRAINING:
            path = shutil.copytree(wiki_kb, tmp_path_factory.mktemp(method) / "kb")
            assert cli.run(["-q", "train", *TRAINING[method], "--kb", str(path)]) == 0
        yield entlink.load(path, method=method)


def links(document):
    return [(m.start, m.end, m.entity, pytest.approx(m.score, abs=1e-3)) for m in document.mentions]


def test_found_mentions_are_ordered_spans_of_the_text_with_entities(linker):
    documents = list(linker.link_many(TEXTS, min_score=0.01))
    assert [document.text for document in documents] == TEXTS
    assert documents[0].mentions
    assert not documents[1].mentions
    for document in documents:
        assert all(a.end <= b.start for a, b in pairwise(document.mentions))
        for mention in document.mentions:
            assert document.text[mention.start : mention.end] == mention.text
            assert mention.entity.id in linker.kb
            assert 0.01 <= mention.score <= 1


def test_given_spans_come_back_in_their_order(linker):
    threshold = method_named(linker.options.method).threshold
    for document, spans in zip(linker.link_many(TEXTS, SPANS), SPANS, strict=True):
        assert [(mention.start, mention.end) for mention in document.mentions] == spans
        assert all(mention.score >= threshold - 1e-4 for mention in document.mentions if mention.entity)


def test_no_minimum_forces_a_choice_of_the_best_candidate(linker):
    for mention in linker.link(TEXTS[0], SPANS[0], min_score=0, explain=True).mentions:
        best = mention.candidates[0]
        assert (mention.entity, mention.score) == (best.entity, pytest.approx(best.score, abs=1e-4))
        assert best.signals
        assert np.isfinite(list(best.signals.values())).all()
        assert len({each.entity for each in mention.candidates}) == len(mention.candidates)


@pytest.mark.parametrize("spans", [None, SPANS])
def test_a_text_is_linked_alike_alone_or_in_a_batch(linker, spans):
    alone = map(linker.link, TEXTS, spans or [None] * len(TEXTS))
    together = pickle.loads(pickle.dumps(linker)).link_many(TEXTS, spans)
    assert list(map(links, alone)) == [
        [(m.start, m.end, m.entity, m.score) for m in document.mentions] for document in together
    ]


@settings(max_examples=12)
@given(
    st.lists(
        st.lists(st.sampled_from([*" ".join(TEXTS).split(), "约旦", "\n"]), max_size=12),
        min_size=1,
        max_size=3,
    )
)
def test_chances_are_probabilities(linker, words):
    batch, chances, _ = linker.analyse([" ".join(each) for each in words])
    assert chances.shape == batch.candidates.shape
    assert (chances >= 0).all()
    assert (np.bincount(batch.candidates["spot"], chances) <= 1 + 1e-5).all()
