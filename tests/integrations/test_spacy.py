import pickle
import shutil
from importlib.metadata import entry_points

import pytest
import spacy
from hypothesis import given, settings
from hypothesis import strategies as st
from spacy.tokens import DocBin

import entlink
from entlink.integrations.spacy import make_component

TEXT = "😀 Tata Motors sent 40 to Zzyzx in São Paulo."
FOUND = [("Tata Motors", "ENTITY", "P-2"), ("São Paulo", "ENTITY", "P-4")]
PATTERNS = {"Tata Motors": "ORG", "40": "CARDINAL", "Zzyzx": "PERSON"}
GIVEN = [("Tata Motors", "ORG", "P-2"), ("40", "CARDINAL", "NIL"), ("Zzyzx", "PERSON", "NIL")]


def pipeline(kb, patterns=None, **config):
    nlp = spacy.blank("en")
    if patterns:
        nlp.add_pipe("entity_ruler").add_patterns(
            [{"pattern": p, "label": label} for p, label in patterns.items()]
        )
    nlp.add_pipe("entlink", config={"kb": kb and str(kb), **config})
    return nlp


def links(doc):
    return [(ent.text, ent.label_, ent.kb_id_) for ent in doc.ents]


@pytest.fixture(scope="module")
def blank(catalogue_kb):
    return pipeline(catalogue_kb)


def test_the_entry_point_names_the_factory():
    assert entry_points(group="spacy_factories")["entlink"].load() is make_component


def test_a_blank_pipeline_gets_the_linkers_own_mentions(blank, catalogue_kb):
    doc = blank(TEXT)
    assert links(doc) == FOUND
    score = entlink.load(catalogue_kb).link(TEXT).mentions[0].score
    assert doc.ents[0]._.entlink == {
        "entity": "P-2",
        "name": "Tata Motors",
        "description": "",
        "score": score,
    }
    assert links(blank("")) == []


def test_the_starter_is_the_default(starter):
    assert links(pipeline(None)("We flew to Paris.")) == [("Paris", "ENTITY", "Paris")]


def test_existing_entities_are_linked_and_keep_their_labels(catalogue_kb):
    nlp = pipeline(catalogue_kb, PATTERNS)
    doc = nlp(TEXT)
    assert links(doc) == GIVEN
    assert [ent._.entlink is None for ent in doc.ents] == [False, True, True]
    assert links(nlp("Land Rover")) == []  # the recognizer ran, and found nothing


def test_find_adds_to_existing_entities_or_is_turned_off(catalogue_kb):
    assert links(pipeline(catalogue_kb, PATTERNS, find=True)(TEXT)) == [*GIVEN, FOUND[1]]
    assert links(pipeline(catalogue_kb, find=False)(TEXT)) == []


def test_an_article_or_possessive_in_an_entity_does_not_hide_it(catalogue_kb):
    nlp = pipeline(catalogue_kb, {"the Land Rover": "ORG", "São Paulo's": "GPE"})
    assert [ent.kb_id_ for ent in nlp("the Land Rover of São Paulo's mayor").ents] == ["P-3", "P-4"]


def test_options_reach_the_linker(catalogue_kb):
    with pytest.raises(entlink.InputError, match="no method 'best'"):
        pipeline(catalogue_kb, method="best")(TEXT)


WORDS = st.sampled_from(
    ["Tata Motors", "Land Rover", "Jaguar", "捷豹", " ", "\n", "😀", "-", "'s", "#", "x", "_"]
)


@settings(max_examples=30)
@given(st.lists(st.lists(WORDS, max_size=8).map("".join), max_size=5))
def test_a_batch_gives_what_single_calls_give(blank, texts):
    singly = list(map(blank, texts))
    assert list(map(links, blank.pipe(texts, batch_size=3))) == list(map(links, singly))
    assert all(ent.kb_id_ == ent._.entlink["entity"] for doc in singly for ent in doc.ents)


def test_links_cross_processes_and_files(blank):
    texts, expected = [TEXT, "Nothing.", "Land Rover"] * 2, blank(TEXT).ents[0]._.entlink
    docs = list(blank.pipe(texts, n_process=2, batch_size=2))
    assert list(map(links, docs)) == [links(blank(text)) for text in texts]
    saved = DocBin(docs=docs, store_user_data=True).to_bytes()
    doc = next(DocBin().from_bytes(saved).get_docs(spacy.blank("en").vocab))
    assert (links(doc), doc.ents[0]._.entlink) == (FOUND, expected)
    assert links(pickle.loads(pickle.dumps(blank))(TEXT)) == FOUND  # as under spawn


def test_a_saved_pipeline_carries_its_knowledge_base(catalogue_kb, wiki_kb, tmp_path):
    shutil.copytree(catalogue_kb, tmp_path / "kb")
    pipeline(tmp_path / "kb", PATTERNS, find=True).to_disk(tmp_path / "saved")
    shutil.rmtree(tmp_path / "kb")
    moved = (tmp_path / "saved").rename(tmp_path / "moved")
    spacy.load(moved).to_disk(moved)
    assert links(spacy.load(moved)(TEXT)) == [*GIVEN, FOUND[1]]
    other = spacy.load(moved, config={"components.entlink.kb": str(wiki_kb)})
    assert other(TEXT).ents[0].kb_id_ == "Tata Motors"
