import json
import pickle
import shutil

import pytest

import entlink
from entlink import cli
from entlink.building import topics
from entlink.kb.topics import Topics


@pytest.fixture
def copy(wiki_kb, tmp_path):
    return shutil.copytree(wiki_kb, tmp_path / "kb")


def stored(path):
    return Topics(entlink.open_kb(path))


def run(capsys, *arguments):
    status = cli.run(list(map(str, arguments)))
    return status, *capsys.readouterr()


def test_a_text_and_an_entity_share_their_topic(wiki_kb):
    model = stored(wiki_kb)
    sport, science = (
        model.of_text("a dunk in the basketball playoffs")[0],
        model.of_text("statistics research")[0],
    )
    assert model.of_entity("Michael Jordan")[0].number == sport.number != science.number
    assert model.of_entity("Michael I. Jordan")[0].number == science.number
    assert "dunk" in sport.words
    assert "Chicago Bulls" in [entity.id for entity in sport.entities]
    assert pickle.loads(pickle.dumps(sport)) == sport
    assert sum(topic.share for topic in model.of_corpus()) == pytest.approx(1, abs=1e-3)
    assert model.of_text("") == model.of_text("the qwxzk") == ()
    with pytest.raises(entlink.InputError):
        model.of_text("dunk", k=0)


def test_training_again_gives_the_built_topics(wiki_kb, copy):
    topics.train_topics(copy, jobs=2)
    assert entlink.open_kb(copy).part("topics").file == entlink.open_kb(wiki_kb).part("topics").file


@pytest.mark.parametrize("count", [1, 300])
def test_any_number_of_topics_links(copy, count):
    topics.train_topics(copy, topics=count, jobs=1)
    assert stored(copy).count == count
    assert stored(copy).of_text("a dunk in the basketball playoffs")
    assert (
        entlink.load(copy).link("Larry Bird", [(0, 10)], method="elda").mentions[0].entity.id == "Larry Bird"
    )


@pytest.mark.parametrize("streamed", [False, True])
def test_documents_move_an_entity_to_their_topic(copy, monkeypatch, streamed):
    if streamed:
        monkeypatch.setattr(topics, "BATCH_LIMIT", 10)
        monkeypatch.setattr(topics, "STEP_SIZE", 300)
        monkeypatch.setattr("entlink.building.topic_corpus.TEXT_BATCH", 2000)
    mentions = [{"entity": "Capybara"}, {"entity": "Nobody"}, {"entity": None}]
    documents = ({"text": "A dunk in the basketball playoffs.", "mentions": mentions} for _ in range(200))

    def shared():
        sport = stored(copy).of_text("dunk playoffs")[0].number
        return sport in [topic.number for topic in stored(copy).of_entity("Capybara")]

    assert not shared()
    topics.train_topics(copy, documents, jobs=1)
    assert shared()


def test_a_catalogue_with_no_content_word_has_topics(tmp_path):
    (tmp_path / "one.csv").write_text("name\nThe\n")
    assert stored(entlink.build(tmp_path / "one.csv", tmp_path / "kb", jobs=1).path).of_corpus()


def test_the_command_trains_and_shows(copy, tmp_path, capsys):
    (file := tmp_path / "notes.txt").write_text("A luxury sedan.\nA dunk.\n")
    assert run(capsys, "train", "topics", file, "--lines", "--kb", copy, "-k", 5, "-j", 1)[0] == 0
    assert len(json.loads(run(capsys, "show", "--kb", copy)[1])["topics"]) == 5
    for name in "Ford Motor Company", "luxury wheels from the factory":
        leading = json.loads(run(capsys, "show", name, "--kb", copy)[1])["topics"][0]
        assert {"sedan", "engine", "luxury"} & set(leading["words"])


@pytest.mark.parametrize(
    ("content", "count"), [("", 5), ('{"text": "qwxzk"}', 5), ("{", 5), ('{"text": "dunk"}', 0)]
)
def test_bad_input_leaves_the_topics_as_they_were(copy, tmp_path, capsys, content, count):
    (file := tmp_path / "documents.jsonl").write_text(content)
    before = {path.name: path.read_bytes() for path in copy.iterdir()}
    assert run(capsys, "train", "topics", file, "--kb", copy, "-k", count, "-j", 1)[0] == 2
    assert {path.name: path.read_bytes() for path in copy.iterdir()} == before
