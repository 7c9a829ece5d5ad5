"""Every route from a text's words to a candidate."""

import json

import numpy as np
import pytest

import entlink
from entlink.kb.spelling import MAX_GRAMS
from entlink.linking.batch import CANDIDATE, RETRIEVED
from entlink.linking.pipeline import prepare

ROWS = [
    {"name": "Ada King Lovelace", "types": ["person"]},
    {"name": "World Health Organization"},
    {"name": "Mercury (planet)"},
    {"name": "Kenya", "labels": {"de": ["Kenia"], "zh": ["肯尼亚"]}},
    {"name": "Zorbex Corporation"},
    {"name": "Quillon"},
    {"name": "Star Saga: The Long Night"},
    {"name": "kidney stone"},
    {"name": "Schwarzenegger"},
    {"name": "Huntington disease"},
    {"name": "Emmanuel Macron", "labels": {"zh": ["埃马纽埃尔·马克龙"]}},
]


@pytest.fixture(scope="module")
def kb(tmp_path_factory):
    source = tmp_path_factory.mktemp("routes") / "rows.jsonl"
    source.write_text("".join(json.dumps(row) + "\n" for row in ROWS), "utf-8")
    return entlink.build(source, source.with_name("kb"), jobs=1, models=False)


def candidates(kb, marked, given, lang=None):
    """The candidates of the span in square brackets, with no spot pruned."""
    text, span = marked.replace("[", "").replace("]", ""), [marked.index("["), marked.index("]") - 1]
    batch = prepare(
        kb, [text], [[span]] if given else None, lang=lang, common=True, prune=lambda all: all.mention
    )
    spots = np.flatnonzero((batch.spans()[:, 1:] == span).all(1))
    return [kb.entities.ids[entity] for entity in batch.entities[np.isin(batch.candidates["spot"], spots)]]


@pytest.mark.parametrize("given", [False, True])
@pytest.mark.parametrize(
    ("marked", "entity"),
    [
        ("[Lovelace] wrote it", "Ada King Lovelace"),
        ("[Ada Lovelace] wrote it", "Ada King Lovelace"),
        ("The [WHO] said so", "World Health Organization"),
        ("See #[WorldHealthOrganization]", "World Health Organization"),
        ("See #[worldhealthorganization]", "World Health Organization"),
        ("[Mercury] is hot", "Mercury (planet)"),
        ("Two [Kenyans] won", "Kenya"),
        ("[Kenya]'s coast", "Kenya"),
        ("[Zorbex Corp.] said so", "Zorbex Corporation"),
        ("[Quillon, Inc.] said so", "Quillon"),
        ("We saw [The Long Night]", "Star Saga: The Long Night"),
        ("He has [kidney stones]", "kidney stone"),
        ("[Schwarzeneger] spoke", "Schwarzenegger"),
        ("Huntington disease (HTD) is rare. [HTD] is inherited.", "Huntington disease"),
        ("他去了[肯尼亞]。", "Kenya"),
        ("[马克龙]发表讲话", "Emmanuel Macron"),
    ],
)
def test_routes(kb, marked, entity, given):
    assert entity in candidates(kb, marked, given)


def test_other_languages_count_only_when_asked_for(kb):
    assert candidates(kb, "[Kenia] liegt in Afrika", False, "de") == ["Kenya"]
    assert candidates(kb, "[Kenia] liegt in Afrika", False) == []


def test_a_given_span_finds_near_names_even_inside_a_token(kb):
    assert candidates(kb, "a [disease of Huntingtons]", True)[0] == "Huntington disease"
    assert candidates(kb, "@Visit[Kenya]Now", True)[0] == "Kenya"
    assert candidates(kb, "a [?!] b", True) == []
    assert "Kenya" in candidates(kb, "[Kenya" + " x" * 3 * MAX_GRAMS + "]", True)


def test_added_candidates_merge_with_those_there(kb):
    batch = prepare(kb, ["Kenya and Quillon"], [[(0, 5), (10, 17)]])
    before, more = batch.candidates.copy(), np.zeros(3, CANDIDATE)
    more["spot"], more["entity"] = [1, 0, 0], [0, before["entity"][0], 0]
    more["routes"], more["similarity"] = RETRIEVED, 0.5
    batch.add_candidates(more)
    assert batch.candidates[["spot", "entity"]].tolist() == [
        before[0].item()[:2],
        (0, 0),
        before[1].item()[:2],
        (1, 0),
    ]
    merged = batch.candidates[0]
    assert (merged["routes"], merged["prior"], merged["similarity"]) == (
        before["routes"][0] | RETRIEVED,
        1,
        0.5,
    )
    assert batch.starts.tolist() == [0, 2, 4]
