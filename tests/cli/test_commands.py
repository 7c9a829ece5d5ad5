import json
import shutil
from pathlib import Path

import pytest

import entlink
from entlink.evaluation import evaluate
from entlink.formats import read_documents


def labelled(text, **entities):
    spans = {name.replace("_", " "): entity for name, entity in entities.items()}
    mentions = [
        {"start": text.index(s), "end": text.index(s) + len(s), "entity": e} for s, e in spans.items()
    ]
    return {"text": text, "mentions": mentions}


def write(name, documents):
    Path(name).write_text("".join(json.dumps(document) + "\n" for document in documents))


GOLD = [
    labelled("Tata Motors owns Land Rover.", Tata_Motors="P-2", Land_Rover="P-3"),
    labelled("Qwxyz sold it to Vbnmk.", Qwxyz=None, Vbnmk="P-2"),
    labelled("Land Rover again.", Land_Rover="P-4"),
]


def test_eval_of_the_linker_and_of_its_stored_links(run, kb):
    write("gold.jsonl", GOLD)
    (report,) = run("eval", "gold.jsonl").documents
    assert report == evaluate(entlink.load(kb), GOLD).to_dict()
    assert (report["in_kb"], report["accuracy"], report["candidate_recall"]) == (4, 0.5, 0.5)
    assert (report["unknown_rate"], report["f1"]) == (1, 4 / 7)
    assert report["errors"] == {"not found": 1, "no right candidate": 1, "wrong choice": 0, "false link": 0}
    for name in ("links.jsonl", "links.ttl", "links.parquet"):
        run("link", "-i", "gold.jsonl", "-o", name)
        assert run("eval", "gold.jsonl", "--predictions", name).documents[0]["f1"] == 4 / 7
    shown = run("eval", "gold.jsonl", "-f", "table").out
    assert "57.1" in shown and "[Vbnmk]" in shown


def test_show(run):
    assert 6 in run("show").documents[0].values()
    assert {sense["entity"] for sense in run("show", "jaguar").documents[0]["senses"]} == {"007", "P-1"}
    (entity,) = run("show", "007").documents
    assert (entity["name"], entity["types"]) == ("Jaguar Cars", ["company"])
    assert {row["entity"] for row in entity["neighbours"]} == {"P-2", "P-3"}
    for arguments, expected in (([], "6"), (["Jaguar"], "wild cat"), (["007"], "Tata Motors (P-2)")):
        assert expected in run("show", *arguments, "-f", "table").out


def test_an_export_builds_again(run):
    assert run("export", "-o", "tables").status == 0
    assert "with 6 entities" in run("build", "tables", "-o", "again", "--no-models", "-j", "1").err
    assert run("link", "Land Rover", "--kb", "again").entities == [["P-3"]]


def test_build_and_export_leave_other_folders_alone(run, catalogue_file):
    Path("mine").mkdir()
    Path("mine/notes.txt").write_text("precious")
    for arguments in (["build", catalogue_file, "-o", "mine"], ["export", "-o", "mine/notes.txt"]):
        assert run(*arguments).status == 2
        assert Path("mine/notes.txt").read_text() == "precious"


def test_a_trained_ranker_follows_its_labels(run, kb):
    shutil.copytree(kb, "kb")
    texts = [f"Tata Motors saw {n} times a Jaguar." for n in range(120)]
    write("gold.jsonl", [labelled(text, Tata_Motors="P-2", Jaguar="P-1") for text in texts])
    assert run("eval", "gold.jsonl", "--kb", "kb").documents[0]["accuracy"] == 0.5
    assert run("train", "ranker", "gold.jsonl", "--kb", "kb").status == 0
    assert run("eval", "gold.jsonl", "--kb", "kb").documents[0]["accuracy"] == 1


def test_eval_reports_offsets_that_were_counted_in_bytes(run):
    mention = {"start": 5, "end": 15, "text": "Land Rover", "entity": "P-3"}
    write("gold.jsonl", [{"text": "😀 Land Rover again", "mentions": [mention]}])
    assert "reads 'd Rover ag', not 'Land Rover'" in run("eval", "gold.jsonl").err


@pytest.mark.parametrize(
    ("verb", "field"), [("link", "mentions"), ("concepts", "terms"), ("expand", "related")]
)
def test_each_verb_gives_what_the_library_gives_in_every_format(run, wiki_kb, verb, field):
    text = "Michael Jordan scored against the Boston Celtics"
    expected = getattr(entlink.load(wiki_kb), verb)(text).to_dict()
    assert run(verb, text, "--kb", wiki_kb).documents == [expected]
    first = expected[field][0].get("entity") or expected[field][0]["concepts"][0]["name"]
    for format in ("table", "csv", "tsv", "html"):
        assert first in run(verb, text, "--kb", wiki_kb, "-f", format).out
    assert run(verb, text, "--kb", wiki_kb, "-o", "out.parquet").status == 0
    assert len(next(read_documents("out.parquet"))[field]) == len(expected[field])
