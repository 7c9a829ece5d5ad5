import importlib.util
import json
import shutil
import sqlite3
from contextlib import closing

import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

pytest.importorskip("transformers")

import entlink
from entlink.building.encoders import build_index
from entlink.cli import run
from entlink.evaluation import evaluate
from entlink.linking.fast import FAST
from entlink.linking.pipeline import prepare
from entlink.neural import boundaries, dense, models, retrieval, signals
from entlink.neural.shortlists import foreign, leads, ranks
from entlink.neural.tagger import Tags
from entlink.neural.transformer import Transformer

TEXTS = [
    "Jordan dunked on the Celtics. Then Larry Brid left Amman.",
    "",
    "约旦与叙利亚接壤，捷豹在安曼。",
    "😀 The Jaguar hunts prey.\nJaguar sells cars, and Python is slow.",
]
SPANS = [[(0, 6), (35, 45), (2, 4)], [], [(0, 2), (9, 11)], [(6, 12), (0, 1)]]


@pytest.fixture(autouse=True)
def tiny_models(tiny, monkeypatch):
    for role, kind in ("BI_ENCODER", "bi"), ("MULTILINGUAL_ENCODER", "bi"), ("CROSS_ENCODER", "cross"):
        monkeypatch.setenv(f"ENTLINK_{role}", tiny[kind])
    monkeypatch.setenv("ENTLINK_TAGGER", tiny["tagger"])


@pytest.fixture
def doubtful(monkeypatch):
    """Every mention counts as unsure."""
    for module, name in (signals, "SURE_GIVEN"), (signals, "SURE_FOUND"), (boundaries, "SURE"):
        monkeypatch.setattr(module, name, 2)


@pytest.fixture(scope="module")
def zoo(world, tmp_path_factory):
    """A catalogue of namesakes as a knowledge base, with files of labelled documents beside it."""
    (entities, mentions), folder = world, tmp_path_factory.mktemp("zoo")
    rows = [{"id": str(n), "name": name, "description": topic} for n, (name, topic) in enumerate(entities)]
    files = {"catalogue": rows}
    for name, count, seed in ("train", 256, 0), ("test", 40, 1):
        files[name] = [
            {"text": a + b + c, "mentions": [{"start": len(a), "end": len(a + b), "entity": str(entity)}]}
            for a, b, c, entity in mentions(count, seed)
        ]
    for name, lines in files.items():
        (folder / f"{name}.jsonl").write_text("\n".join(map(json.dumps, lines)), encoding="utf-8")
    entlink.build(folder / "catalogue.jsonl", folder / "kb", models=False)
    return folder, files


@given(st.lists(st.tuples(st.integers(0, 4), st.integers(-3, 3))))
@settings(max_examples=40)
def test_ranks_and_leads_are_within_groups(pairs):
    groups, values = np.array(sorted(pairs, key=lambda pair: pair[0]), np.int64).reshape(-1, 2).T
    places, behind = ranks(values, groups), leads(values.astype(float), groups)
    for group in set(groups):
        own = values[groups == group]
        assert own[np.argsort(places[groups == group])].tolist() == sorted(own, reverse=True)
        assert behind[groups == group].tolist() == (own - own.max()).tolist()


@pytest.mark.parametrize("method", ["accurate", "blink"])
@pytest.mark.parametrize("spans", [None, SPANS])
def test_a_text_gets_the_same_sound_links_alone_and_in_a_batch(wiki_kb, doubtful, method, spans):
    linker = entlink.load(wiki_kb, method=method, explain=True, min_score=0)
    documents = list(linker.link_many(TEXTS, spans))
    assert documents[0].mentions and documents[2].mentions and not documents[1].mentions
    for number, document in enumerate(documents):
        alone = linker.link(document.text, spans and spans[number])
        for mention, same in zip(document.mentions, alone.mentions, strict=True):
            assert (mention.start, mention.end, mention.entity) == (same.start, same.end, same.entity)
            assert mention.score == pytest.approx(same.score, abs=2e-3)
            assert sum(candidate.score for candidate in mention.candidates) <= 1.002
    assert "bi-encoder" in documents[0].mentions[0].candidates[0].signals


def test_no_model_is_run_where_fast_is_sure(wiki_kb, monkeypatch):
    monkeypatch.setattr(Transformer, "run", None)
    linker, text = entlink.load(wiki_kb), "Michael Jordan scored against the Boston Celtics."
    spans = [(0, 14), (34, 48)]
    assert linker.link(text, spans, method="accurate") == linker.link(text, spans)


def test_a_name_that_only_the_tagger_finds_joins_the_batch(wiki_kb, doubtful, monkeypatch):
    class Tagger:
        def tag(self, sentences):
            names = np.array([[1.0, 0, 0, 0]])
            places = [sentence.find("Laarrry Birrrd") for sentence in sentences]
            return [Tags(np.array([at]), np.array([at + 14]), names * (at >= 0), 0 * names) for at in places]

    monkeypatch.setattr(models, "tagger", lambda kb: Tagger())
    monkeypatch.setattr(boundaries, "MIN_ADDED", 0)
    kb = entlink.open_kb(wiki_kb)
    batch = prepare(kb, ["Syria is dry.", "Amman is far. The Boston Celtics had Laarrry Birrrd and Jordan."])

    def chances_by_link(chances):
        spans = batch.spans()[batch.candidates["spot"]].tolist()
        return {
            (*span, kb.entities.ids[e]): c for span, e, c in zip(spans, batch.entities, chances, strict=True)
        }

    before = chances_by_link(chances := FAST.rank(batch))
    chances, opinions = boundaries.consult(batch, chances)
    after = chances_by_link(chances)
    assert before.items() < after.items() and (1, 37, 51, "Larry Bird") in after.keys() - before.keys()
    added = opinions.spots[opinions.features[:, boundaries.COLUMNS.index("added")] > 0]
    assert batch.spans()[added].tolist() == [[1, 37, 51]]
    assert opinions.types(len(batch.spots))[added, 0] == pytest.approx(1)


def test_chinese_text_is_foreign_even_where_it_is_latin(wiki_kb):
    batch = prepare(entlink.open_kb(wiki_kb), ["Syria", "我们今天去Syria看看"], [[(0, 5)], [(5, 10)]])
    assert foreign(batch)[batch.spots["given"] >= 0].tolist() == [False, True]


def test_a_large_base_encodes_and_caches_only_the_named_candidates(wiki_kb, monkeypatch, tmp_path):
    monkeypatch.setattr(retrieval, "SMALL", 0)
    monkeypatch.setenv("ENTLINK_CACHE", str(tmp_path))
    linker = entlink.load(wiki_kb, method="blink", explain=True)
    (mention,) = linker.link("My secret Jaguar", [(10, 16)]).mentions
    assert {candidate.entity.id for candidate in mention.candidates} == {"Jaguar", "Jaguar Cars"}
    (file,) = (tmp_path / "encodings").iterdir()
    with closing(sqlite3.connect(file)) as database:
        assert database.execute("SELECT count(*) FROM outputs").fetchone() == (2,)


def test_trained_encoders_are_stored_and_serve_entities_added_later(zoo, tmp_path, monkeypatch):
    (folder, files), kb = zoo, tmp_path / "kb"
    shutil.copytree(folder / "kb", kb)

    def accuracy(method):
        return evaluate(entlink.load(kb), files["test"], method=method).accuracy

    monkeypatch.setattr(dense, "RERANKED", 4)  # a random model learns only the namesakes that it is shown
    assert accuracy("blink") < 0.4
    common = [str(folder / "train.jsonl"), "--kb", str(kb)]
    assert run(["-q", "train", "encoders", *common, "--epochs", "12", "--rate", "0.003", "--distil"]) == 0
    assert run(["-q", "train", "static", *common]) == 0
    monkeypatch.setattr(retrieval, "SMALL", 0)
    monkeypatch.setenv("ENTLINK_BI_ENCODER", str(tmp_path))  # no pretrained model is needed any more
    assert accuracy("blink") > 0.5 and accuracy("static") > 0.5

    (more := tmp_path / "more.csv").write_text("id,name\nnew,guitar drums\n")
    entlink.build([folder / "catalogue.jsonl", more], kb, models=False)
    assert entlink.open_kb(kb).memo(models.retriever).index is None
    build_index(kb)
    retriever = entlink.open_kb(kb).memo(models.retriever)
    query = retriever.encoder.pages([signals.Page("guitar drums")])
    assert retriever.search(query, 1).tolist() == [[retriever.kb.number("new")]]


def test_mistakes_name_their_cure(zoo, tmp_path, capsys, monkeypatch):
    kb = str(zoo[0] / "kb")
    (gold := tmp_path / "gold.jsonl").write_text(
        '{"text": "a", "mentions": [{"start": 0, "end": 1, "entity": "x"}]}'
    )
    assert run(["train", "encoders", str(gold), "--kb", kb]) == 2
    assert "no mention of an entity" in capsys.readouterr().err
    assert run(["link", "puma", "--kb", kb, "--method", "static"]) == 2
    assert "entlink train static" in capsys.readouterr().err
    find = importlib.util.find_spec
    monkeypatch.setattr(
        importlib.util, "find_spec", lambda name: None if name == "transformers" else find(name)
    )
    for command in (
        ["link", "puma", "--method", "accurate"],
        ["link", "a", "--method", "blink"],
        ["train", "index"],
    ):
        assert run([*command, "--kb", kb]) == 2
        assert 'pip install ".[neural]"' in capsys.readouterr().err
