"""The method sil from end to end: trained in English on a tiny wiki, and applied to Chinese."""

import importlib.util
import json
import pickle
import shutil

import numpy as np
import pytest

import entlink
from entlink import InputError, KnowledgeBaseError, MissingExtraError
from entlink.building.sil import leave_out, train_sil, training_data
from entlink.building.word_vectors import train_vectors
from entlink.cli import run
from entlink.formats.word2vec import read_vectors, write_vectors
from entlink.kb.word_vectors import WordVectors, longest
from entlink.linking.pipeline import prepare
from entlink.neural.sil_inputs import Space, read_inputs, shortlist
from entlink.text.tokens import tokenize

pytest.importorskip("torch")

#: For each meaning of Jordan, words of its topic with their Chinese.
SENSES = {
    "Michael Jordan": "basketball篮球 points得分 game比赛 season赛季 coach教练 dunk扣篮 playoffs季后赛",
    "Michael I. Jordan": "learning学习 research研究 statistics统计 professor教授 paper论文 algorithm算法",
    "Jordan": "kingdom王国 border边界 desert沙漠 capital首都 river河流 treaty条约 population人口",
}
ENGLISH = {entity: words.encode("ascii", "ignore").decode().split() for entity, words in SENSES.items()}
CHINESE = {
    word: pair.removeprefix(word)
    for entity, pairs in SENSES.items()
    for word, pair in zip(ENGLISH[entity], pairs.split(), strict=True)
}
GERMAN = {word: f"{word}ung" for word in CHINESE}


@pytest.fixture(scope="module")
def trained(wiki_dump, tmp_path_factory):
    """A folder with kb, trained on its own links, and zh.vec (its vectors, mixed); and the losses."""
    folder = tmp_path_factory.mktemp("sil")
    rows = [{"name": entity, "labels": {"zh": ["乔丹"]}} for entity in SENSES]
    rows += [{"name": word, "labels": {"zh": [CHINESE[word]], "de": [GERMAN[word]]}} for word in CHINESE]
    (folder / "names.jsonl").write_text("".join(json.dumps(row) + "\n" for row in rows))
    entlink.build([wiki_dump, folder / "names.jsonl"], folder / "kb", jobs=1)
    losses = train_sil(folder / "kb", epochs=4)
    english = WordVectors.read(entlink.open_kb(folder / "kb"))
    vectors = english.vectors[[list(english.words).index(word) for word in CHINESE]]
    rotation = np.random.default_rng(0).normal(size=(vectors.shape[1], 30))
    write_vectors(folder / "zh.vec", list(CHINESE.values()), vectors @ rotation)
    return folder, losses


@pytest.fixture
def kb(trained, tmp_path):
    return shutil.copytree(trained[0] / "kb", tmp_path / "kb")


def chosen(kb, texts, size, **options):
    linker = entlink.load(kb, method="sil", min_score=0, **options)
    return [doc.mentions[0].entity.id for doc in linker.link_many(texts, [[(0, size)]] * len(texts))]


def test_it_learns_to_choose_by_context(trained):
    folder, losses = trained
    assert np.mean(losses[-10:]) < 0.3 * np.mean(losses[:3])
    texts = [f"Jordan had {' and '.join(words[1:5])}." for words in ENGLISH.values()]
    assert chosen(folder / "kb", texts, 6) == list(SENSES)


@pytest.mark.parametrize("projection", ["wls", "cca", "multicca"])
def test_trained_in_english_it_links_chinese_in_both_scripts(trained, kb, projection):
    train_vectors(kb, lang="zh", vectors=trained[0] / "zh.vec", projection=projection)
    texts = [f"乔丹的{'和'.join(CHINESE[word] for word in words[1:5])}。" for words in ENGLISH.values()]
    assert chosen(kb, [*texts, "喬丹的統計學習論文"], 2) == [*SENSES, "Michael I. Jordan"]


def test_a_language_of_the_same_script_is_read_only_when_asked(trained, kb):
    write_vectors(
        file := kb.with_name("de.bin"), list(GERMAN.values()), read_vectors(trained[0] / "zh.vec")[1]
    )
    train_vectors(kb, lang="de", vectors=file)
    texts = [f"Jordan {' '.join(GERMAN[word] for word in words[1:5])}" for words in ENGLISH.values()]
    assert chosen(kb, texts, 6, lang="de") == list(SENSES)
    assert len(set(chosen(kb, texts, 6))) == 1


def test_answers_are_probabilities_and_do_not_depend_on_the_batch(trained):
    linker = pickle.loads(pickle.dumps(entlink.load(trained[0] / "kb", method="sil", explain=True)))
    texts = [
        "",
        "The Bulls and Jordan scored points. Jordan had a dunk.",
        "Jordan",
        "no names",
        "Syria \ud800",
    ]
    for text, together in zip(texts, linker.link_many(texts, jobs=2), strict=True):
        for a, b in zip(linker.link(text).mentions, together.mentions, strict=True):
            assert (a.entity, a.score) == (b.entity, pytest.approx(b.score, abs=1e-3))
            assert 0 < sum(candidate.score for candidate in a.candidates) <= 1.001
            assert list(a.candidates[0].signals) == ["lexical", "cnn", "lstm", "ldc", "mpcm"]
    assert [m.entity.id for m in linker.link(texts[1]).mentions][-2:] == ["Michael Jordan"] * 2
    assert linker.link("Xqzv", [(0, 4)]).mentions[0].entity is None


def test_the_contexts_of_a_name_come_from_all_its_uses_in_its_own_document(trained):
    space = Space(kb := entlink.open_kb(trained[0] / "kb"))
    texts = ["engine", "coach dunk Jordan game. Paper. River. Sedan. Jordan king", "jungle Jordan"]
    batch = prepare(kb, texts, [[], [(11, 17), (45, 51)], [(7, 13)]])
    inputs, names = read_inputs(space, batch, shortlist(batch)), ["", *space.own.words]

    def spelt(rows):
        return " ".join(names[row] for row in rows if row)

    assert spelt(inputs.sentences[0]) == "coach dunk game paper sedan king"
    assert list(map(spelt, inputs.lefts[0])) == ["coach dunk", "game paper river sedan", "", ""]
    assert list(map(spelt, inputs.rights[0])) == ["sedan river paper game", "king", "", ""]
    assert spelt(inputs.sentences[2]) == "jungle"


def test_the_longest_words_are_read():
    table = WordVectors.of(["The", "the", "...", "new", "New_York", "研究", "研究生"], np.arange(7))
    assert table.vectors.tolist() == [0, 3, 4, 5, 6]
    rows = longest(table.matches(tokenize(["THE new, York; New York 研究生", "研究"])))[:, 2]
    assert [table.words[row] for row in rows] == ["The", "new", "New_York", "研究生", "研究"]


def test_an_own_link_is_taken_out_of_the_counts_and_profiles(trained):
    kb = entlink.open_kb(trained[0] / "kb")
    batch, gold, page = prepare(kb, ["Jordan"], [[(0, 6)]]), kb.number("Michael Jordan"), kb.number("Jordan")
    before = dict(batch.candidates[["entity", "prior"]].tolist())
    leave_out(batch, np.array([gold]), np.array([page]))
    after = dict(batch.candidates[["entity", "prior"]].tolist())
    assert after.keys() == before.keys() - {page}
    assert all((after[entity] < before[entity]) == (entity == gold) for entity in after)
    own, labelled = (training_data(Space(kb), source)[0] for source in (None, kb.examples()))
    assert (own.page_weights > 0).mean() < 0.8 * (labelled.page_weights > 0).mean()


def test_the_commands_train_on_a_corpus_and_on_documents(catalogue_kb, tmp_path, capsys):
    kb = str(shutil.copytree(catalogue_kb, tmp_path / "kb"))
    senses = {"Jaguar sedan engines": "007", "Jaguar hunts prey": "P-1"}
    rows = [{"text": t, "mentions": [{"start": 0, "end": 6, "entity": e}]} for t, e in senses.items()]
    (gold := tmp_path / "gold.jsonl").write_text("".join(json.dumps(row) + "\n" for row in rows * 2))
    assert run(["train", "sil", "--kb", kb]) == 2
    assert "entlink train sil labelled.jsonl" in capsys.readouterr().err
    assert run(["train", "vectors", str(gold), "--kb", kb, "-o", str(tmp_path / "en.vec")]) == 0
    assert sorted(read_vectors(tmp_path / "en.vec")[0]) == ["engines", "hunts", "jaguar", "prey", "sedan"]
    assert run(["train", "vectors", str(gold), "--kb", kb, "-o", str(gold)]) == 2
    assert run(["train", "sil", str(gold), "--kb", kb, "--without", "ldc"]) == 0
    assert "Training the ranker on 4 mentions" in capsys.readouterr().err
    assert chosen(kb, list(senses), 6) == list(senses.values())


def test_an_encoder_gives_vectors_for_the_words_of_names_and_corpus(kb, tiny):
    table = train_vectors(kb, ["Der Wald, der Wald"], lang="de", model=tiny["bi"])
    assert set(table.words) == {*GERMAN.values(), "Wald", "Der"}
    np.testing.assert_allclose(np.linalg.norm(table.vectors, axis=1), 1, atol=1e-2)


def test_whatever_is_missing_or_outdated_names_its_cure(trained, kb, wiki_kb, monkeypatch):
    with pytest.raises(KnowledgeBaseError, match=r"not trained yet\. Run: entlink train sil --kb"):
        entlink.load(wiki_kb).link("Jordan", method="sil")
    for text, lang, code in [("乔丹的比赛", None, "zh"), ("Jordan", "de", "de")]:
        with pytest.raises(KnowledgeBaseError, match=f"entlink train vectors --lang {code} --kb"):
            entlink.load(kb).link(text, method="sil", lang=lang)
    train_vectors(kb, lang="zh", vectors=trained[0] / "zh.vec")
    train_vectors(kb, ["other words, other words"])
    assert not Space(entlink.open_kb(kb)).codes
    with pytest.raises(KnowledgeBaseError, match=r"other word vectors.*entlink train sil"):
        entlink.load(kb).link("Jordan", method="sil")
    find = importlib.util.find_spec
    monkeypatch.setattr(importlib.util, "find_spec", lambda name: None if name == "torch" else find(name))
    for call in (lambda: train_sil(kb), lambda: entlink.load(kb).link("Jordan", method="sil")):
        with pytest.raises(MissingExtraError, match=r"pip install .*\[neural\]"):
            call()


@pytest.mark.parametrize(
    ("train", "options", "message"),
    [
        (train_vectors, {"lang": "xx"}, "no names in the language 'xx'"),
        (train_vectors, {"projection": "cca"}, "--lang"),
        (train_vectors, {"lang": "zh", "projection": "pca"}, "no projection 'pca'"),
        (train_vectors, {"corpus": ["every word once"]}, "too little text"),
        (train_vectors, {"corpus": "one text"}, "Put it in a list"),
        (train_vectors, {"corpus": [], "vectors": "zh.vec"}, "one source or the other"),
        (train_vectors, {"lang": "de", "vectors": "zh.vec"}, "Only 0 names in 'de'"),
        (train_sil, {"without": ["gru"]}, "no part 'gru'"),
        (train_sil, {"epochs": 0}, "1 or more"),
        (train_sil, {"documents": [{"text": "Jordan", "mentions": []}]}, "nothing to learn"),
        (train_sil, {"documents": [{"text": "J", "mentions": [{"start": 0, "end": 9}]}]}, "Document 1"),
    ],
)
def test_a_mistake_is_named_and_changes_nothing(trained, kb, monkeypatch, train, options, message):
    monkeypatch.chdir(trained[0])
    before = (kb / "entlink.json").read_bytes()
    with pytest.raises(InputError, match=message):
        train(kb, **options)
    assert (kb / "entlink.json").read_bytes() == before
