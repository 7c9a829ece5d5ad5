import shutil

import pytest

import entlink
from entlink.building.adapting import folds
from entlink.building.ranker import Corpus, examples

FRAMES = ["We like {}.", "{} called again today.", "Ask about {} next week.", "The news on {} was good."]


def labelled(name, entity):
    return [
        {
            "text": (text := frame.format(name)),
            "mentions": [{"start": text.index(name), "end": text.index(name) + len(name), "entity": entity}],
        }
        for frame in FRAMES
    ]


@pytest.fixture
def path(catalogue_kb, tmp_path):
    return shutil.copytree(catalogue_kb, tmp_path / "kb")


def links(path, text, *spans, **options):
    return [
        (m.text, m.entity and m.entity.id) for m in entlink.load(path).link(text, *spans, **options).mentions
    ]


def test_labels_teach_new_names_and_preferences_and_keep_the_rest(path):
    assert links(path, "I sold the landy.") == []
    entlink.train_ranker(
        path, labelled("landy", "P-3") + labelled("Jaguar", "P-1") + labelled("Nobody Ltd", None)
    )
    assert links(path, "I sold the landy.") == [("landy", "P-3")]
    assert links(path, "I sold the landys.", [(11, 17)], min_score=0) == [("landys", "P-3")]
    assert links(path, "Jaguar is here.") == [("Jaguar", "P-1")]
    assert links(path, "Tata Motors is here.") == [("Tata Motors", "P-2")]
    assert (
        entlink.load(path).link("the landy", explain=True).mentions[0].candidates[0].signals["training"] > 0
    )


def test_one_label_is_enough_and_training_again_starts_afresh(path):
    entlink.train_ranker(path, labelled("landy", "P-3"))
    entlink.train_ranker(path, labelled("Sampa", "P-4")[:1])
    assert links(path, "I sold the landy in Sampa.") == [("Sampa", "P-4")]


@pytest.mark.parametrize(
    "documents", [[], [{"text": "no labels", "mentions": []}], labelled("landy", "no such id")]
)
def test_useless_labels_are_refused_and_change_nothing(path, documents):
    with pytest.raises(entlink.InputError, match="No labelled mention"):
        entlink.train_ranker(path, documents)
    assert not entlink.open_kb(path).has("ranker")


def test_a_span_outside_its_text_is_refused(path):
    with pytest.raises(entlink.InputError, match="ocument 1"):
        entlink.train_ranker(
            path, [{"text": "short", "mentions": [{"start": 2, "end": 90, "entity": "P-3"}]}]
        )


def test_no_label_scores_itself(path):
    kb = entlink.open_kb(path)
    documents = [labelled(name, id)[0] for name, id in [("landy", "P-3"), ("Sampa", "P-4"), ("TM", "P-2")]]
    for fold in folds(Corpus(kb, examples(kb, documents), True), 3):
        assert not set(fold.examples[0].entities.values()) & set(fold.learned.entities.tolist())
