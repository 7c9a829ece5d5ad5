import numpy as np
import pytest

import entlink
from entlink.building.topics import train_topics
from entlink.linking import classic, voting
from entlink.linking.pipeline import prepare
from entlink.linking.prior import prior
from entlink.linking.topics import topic_cosines

JORDANS = {
    "Jordan scored points in a basketball game with the Chicago Bulls and Larry Bird.": "Michael Jordan",
    "Jordan wrote a research paper on inference with Andrew Ng and David Blei.": "Michael I. Jordan",
    "Jordan has a desert border and a treaty with Syria, whose capital is Damascus.": "Jordan",
}


@pytest.fixture(scope="module")
def linker(wiki_kb):
    return entlink.load(wiki_kb)


@pytest.mark.parametrize("method", classic.RULES)
def test_context_tells_the_jordans_apart(linker, method):
    documents = linker.link_many(JORDANS, [[(0, 6)]] * 3, method=method, min_score=0)
    assert [document.mentions[0].entity.id for document in documents] == list(JORDANS.values())


@pytest.mark.parametrize("method", classic.RULES)
def test_a_name_with_no_candidate_is_unknown(linker, method):
    assert linker.link("Qwxzk left.", [(0, 5)], method=method, min_score=0).mentions[0].entity is None


@pytest.mark.parametrize("method", ["linden", "in-degree", "out-degree", "tagme"])
def test_a_name_does_not_vote_for_itself(linker, method):
    batch = prepare(linker.kb, ["Jordan met Jordan."], [[(0, 6), (11, 17)]])
    scores = classic.RULES[method](batch, 0.15)
    assert list(classic.winners(batch, scores.total)) == list(classic.winners(batch, prior(batch)))
    assert all(np.ptp(part) == 0 for name, part in scores.parts.items() if name != "prior")


def test_the_bare_rule_takes_a_lone_candidate_and_refuses_a_low_cosine(linker):
    text = "Capybara and Jordan " + "engine sedan factory wheels " * 9
    lone, ambiguous = linker.link(text, [(0, 8), (13, 19)], method="elda-cosine").mentions
    assert (lone.entity.id, ambiguous.entity) == ("Capybara", None)


@pytest.mark.parametrize("rule", ["in-degree", "out-degree"])
def test_degrees_count_the_other_names(linker, rule):
    kb, names = linker.kb, ["Jaguar", "Python", "Brazil", "Coventry", "Land Rover", "Brazil"]
    text = ", ".join(names)
    ends = np.cumsum([len(name) + 2 for name in names]) - 2
    batch = prepare(kb, [text], [[(end - len(name), end) for name, end in zip(names, ends, strict=True)]])
    rows = [
        (names[batch.spots["given"][spot]], entity)
        for spot, entity in batch.candidates[["spot", "entity"]].tolist()
    ]
    likely = [row for row, chance in zip(rows, prior(batch), strict=True) if chance >= classic.RARE_SENSE]
    links = kb.inlinks if rule == "in-degree" else kb.outlinks
    expected = [
        len({other for other, sense in likely if other != name and sense in [entity, *links.row(entity)]})
        for name, entity in rows
    ]
    assert classic.RULES[rule](batch, 0).parts["links"].tolist() == expected
    assert max(expected) >= 2


@pytest.mark.parametrize("method", ["linden", "in-degree", "tagme"])
def test_slices_do_not_change_the_answer(linker, monkeypatch, method):
    whole = list(linker.link_many(JORDANS, method=method, explain=True))
    monkeypatch.setattr(voting, "SLICE", 2)
    assert list(linker.link_many(JORDANS, method=method, explain=True)) == whole


def test_each_part_of_a_long_text_has_its_own_topics(linker):
    texts = list(JORDANS)[:2]
    filler = [" ".join([text[7:].capitalize()] * 90) for text in texts]
    text = f"{texts[0]} {filler[0]} {filler[1]} {texts[1]}"
    last = len(text) - len(texts[1])
    mentions = linker.link(text, [(0, 6), (last, last + 6)], method="elda").mentions
    assert [mention.entity.id for mention in mentions] == ["Michael Jordan", "Michael I. Jordan"]


def test_without_topics_the_signal_is_zero_and_elda_says_why(catalogue_file, tmp_path):
    kb = entlink.build(catalogue_file, tmp_path / "kb", models=False, jobs=1)
    assert topic_cosines(prepare(kb, ["Jaguar"], [[(0, 6)]])).tolist() == [0, 0]
    with pytest.raises(entlink.KnowledgeBaseError, match="train topics"):
        entlink.load(kb.path).link("Jaguar", method="elda")
    train_topics(kb.path, jobs=1)
    texts = "Jaguar hunts prey in the jungle", "Jaguar sedan cars and engines"
    documents = entlink.load(kb.path).link_many(texts, [[(0, 6)]] * 2, method="elda")
    assert [document.mentions[0].entity.id for document in documents] == ["P-1", "007"]
