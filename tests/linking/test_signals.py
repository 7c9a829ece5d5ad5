"""The signals' kernels beside plain references."""

from itertools import pairwise

import numpy as np
import pytest

import entlink
from entlink.kb import layout
from entlink.kb.vectors import read_vectors
from entlink.linking import panel
from entlink.linking.coherence import add_coherence
from entlink.linking.columns import COLLECTIVE_FEATURES, LOCAL_FEATURES, as_records, blank
from entlink.linking.local import add_leads, local_features
from entlink.linking.pipeline import prepare
from entlink.linking.prior import prior
from entlink.linking.reading import SEGMENT_TOKENS, read
from entlink.text.tokens import SENTENCE

TEXTS = [
    "Jordan scored points in the playoffs for the Chicago Bulls against the Boston Celtics.",
    "Jaguar hunts prey in the jungle of Brazil.",
]


@pytest.fixture
def batch(wiki_kb):
    return prepare(entlink.open_kb(wiki_kb), TEXTS)


def context(batch, spot):
    """The tokens of a spot's segment, less those that repeat its own words."""
    stems, (low, high) = batch.text.stems, batch.text.segments[spot["segment"] :][:2]
    return [stem for stem in stems[low:high] if stem >= 0 and stem not in stems[spot["first"] : spot["end"]]]


def test_context_words_are_those_that_the_profile_shares_with_the_text(batch):
    features = as_records(local_features(batch), LOCAL_FEATURES)
    profiles = [set(batch.kb.profiles.row(entity) >> layout.WEIGHT_BITS) for entity in batch.entities]
    hits = [
        len(words & set(context(batch, spot)))
        for words, spot in zip(profiles, batch.spots[batch.candidates["spot"]], strict=True)
    ]
    assert max(hits) > 2
    assert features["word_hits"] ** 2 == pytest.approx(hits, abs=1e-4)


def test_pairs_count_links_and_shared_neighbours(batch):
    kb, seated = batch.kb, panel.seat(batch, prior(batch))
    pairs = np.zeros((seated.bounds[-1, panel.PAIRS], 4), np.uint8)
    words = kb.profiles._replace(values=kb.profiles.values.view(np.int32))
    panel.count_pairs(seated, kb.outlinks, kb.inlinks, words, pairs)
    expected = [
        [
            voter in kb.outlinks.row(node),
            node in kb.outlinks.row(voter),
            len(np.intersect1d(kb.inlinks.row(node), kb.inlinks.row(voter))),
            len(
                np.intersect1d(
                    *(words.row(each)[: panel.MAX_WORDS] >> layout.WEIGHT_BITS for each in (node, voter))
                )
            ),
        ]
        for low, high in pairwise(seated.bounds)
        for node in seated.nodes["entity"][low[panel.NODES] : high[panel.NODES]]
        for voter in seated.voters["entity"][low[panel.VOTERS] : high[panel.VOTERS]]
    ]
    assert pairs.any(0).all()
    assert pairs.tolist() == expected


def test_coherence_favours_the_sense_that_goes_with_the_other_names(batch):
    features, _ = blank(len(batch.candidates), COLLECTIVE_FEATURES)
    add_coherence(batch, prior(batch), features)
    jordans = slice(*batch.starts[:2])
    for signal in ("linked_from", "shared", "alike", "meaning", "company"):
        assert batch.kb.entities.ids[batch.entities[features[signal][jordans].argmax()]] == "Michael Jordan"
    vectors = batch.kb.memo(read_vectors)
    rows = vectors.word_rows[context(batch, batch.spots[0])]
    dots = vectors.entities[batch.entities[jordans]] @ (vectors.word_weights[rows] @ vectors.words[rows])
    assert features["meaning"][jordans] / features["meaning"][0] == pytest.approx(dots / dots[0], abs=1e-3)


def test_a_lead_is_over_the_best_rival():
    matrix = np.array([[3, 0], [1, 0], [2, 0], [5, 0], [4, 0], [4, 0]], np.float32)
    add_leads(matrix, np.array([0, 3, 3, 4, 6]), np.array([[0], [1]]))
    assert matrix[:, 1].tolist() == [1, -2, -1, 5, 0, 0]


def test_a_long_text_is_cut_into_even_segments_at_sentences(batch):
    text = read(batch.kb, ["", "One two three four five. " * SEGMENT_TOKENS, "word " * 3 * SEGMENT_TOKENS])
    sizes = np.diff(text.segments)
    assert sizes[0] == 0
    assert SEGMENT_TOKENS / 4 < sizes[1:].min() <= sizes.max() < 1.5 * SEGMENT_TOKENS
    assert (text.tokens.rows["gap"][text.segments[:-1][text.documents == 1]] & SENTENCE).all()


def test_the_signals_shares_add_up_to_the_gap_between_rivals(starter):
    best, rival = starter.link("Paris is lovely", [(0, 5)], explain=True).mentions[0].candidates[:2]
    batch, chances, _ = starter.analyse(["Paris is lovely"], [[(0, 5)]])
    odds = dict(zip(batch.entities.tolist(), np.log(chances), strict=True))
    gap = odds[starter.kb.number(best.entity.id)] - odds[starter.kb.number(rival.entity.id)]
    assert sum(best.signals.values()) - sum(rival.signals.values()) == pytest.approx(gap, abs=0.01)
