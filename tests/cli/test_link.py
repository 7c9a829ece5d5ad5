import csv
import io
import json
from pathlib import Path

import pyarrow.parquet as pq
import pytest

import entlink
from entlink.formats import nif

TEXT = "😀 Tata Motors owns\r\nLand Rover. "


def test_every_way_in_gives_what_the_library_gives(run, kb):
    expected = entlink.load(kb).link(TEXT).to_dict()
    assert [mention["entity"] for mention in expected["mentions"]] == ["P-2", "P-3"]
    Path("a.txt").write_bytes(TEXT.encode("utf-8-sig"))
    Path("a.csv").write_bytes(f'sku;Body\r\n007;"{TEXT}"\r\n'.encode())
    assert run("link", TEXT).documents == run("link", stdin=TEXT).documents == [expected]
    assert run("link", "-i", "a.txt").documents == [{"id": "a.txt", **expected}]
    assert run("link", "-i", "a.csv", "--column", "body").documents == [
        {"sku": "007", "body": TEXT, **expected}
    ]


def test_lines_and_empty_texts(run):
    assert run("link", "--lines", stdin="Land Rover\n\nTata Motors").entities == [["P-3"], [], ["P-2"]]
    assert run("link", "").entities == run("link").entities == [[]]


def test_given_spans_keep_their_order_and_their_own_fields_but_not_their_answers(run):
    spans = [{"start": 15, "end": 20, "entity": "P-3", "qid": "Q1"}, {"start": 0, "end": 11, "label": "ORG"}]
    document = json.dumps({"text": "Tata Motors in Qwxyz, Land Rover", "mentions": spans})
    unknown, known = run("link", "--given", stdin=document).documents[0]["mentions"]
    assert (unknown["entity"], "qid" in unknown) == (None, False)
    assert (known["entity"], known["label"]) == ("P-2", "ORG")
    assert run("link", "--given", "--explain", "-o", "out.parquet", stdin=document).status == 0
    stored = pq.read_table("out.parquet").to_pylist()[0]["mentions"][1]
    assert (stored["other_fields"], stored["candidates"][0]["entity"]) == ('{"label":"ORG"}', "P-2")


def test_explain_and_the_threshold(run):
    arguments = "link", "I saw a Jaguar.", "--explain", "--min-score"
    [mention] = run(*arguments, "0").documents[0]["mentions"]
    assert {candidate["entity"] for candidate in mention["candidates"]} == {"007", "P-1"}
    assert mention["candidates"][0]["signals"]
    assert "Panthera onca (P-1)" in run(*arguments, "0", "-f", "table").out
    assert run(*arguments, "1").entities == [[]]


def test_a_title_is_inert_in_every_format(run):
    title = '=cmd|"<script>"'
    output = {f: run("link", "Zorbex Industries", "-f", f).out for f in ("csv", "html", "nif", "table")}
    assert next(csv.DictReader(io.StringIO(output["csv"])))["entity"] == f"'{title}"
    assert (
        "<mark" in output["html"] and "<script" not in output["html"] and "javascript:" not in output["html"]
    )
    assert nif.parse(output["nif"])[0]["mentions"][0]["entity"] == title
    assert title in output["table"]


def test_a_bad_line_is_named_and_finished_output_kept(run):
    Path("in.jsonl").write_text('{"text": "Land Rover"}\n' * 3 + "{oops\n")
    outcome = run("link", "-i", "in.jsonl", "-o", "out.jsonl")
    assert outcome.status == 2 and "in.jsonl, line 4" in outcome.err
    assert len(Path("out.jsonl").read_text().splitlines()) == 3


def test_json_lines_taken_for_a_text_get_a_hint(run):
    assert "--from jsonl" in run("link", stdin='{"text": "Land Rover"}\n').err


def test_a_file_name_given_as_the_text_gets_a_hint(run):
    Path("a.txt").write_text("Land Rover")
    assert "put -i before it" in run("link", "a.txt").err


@pytest.mark.parametrize(
    ("arguments", "cause"),
    [
        (["link", "-i", "absent.txt"], "no file absent.txt"),
        (["link", "-i", "a.txt", "-o", "./a.txt"], "overwrite an input"),
        (["link", "x", "-o", "."], "is a folder"),
        (["link", "x", "-o", "a.txt/out.jsonl"], "Cannot write"),
        (["link", "x", "-o", "out.xlsx"], ".csv"),
        (["link", "x", "-i", "a.txt"], "both"),
        (["link", "two", "words"], "in quotes"),
        (["link", "x", "--given"], "need documents"),
        (["link", "-i", "a.txt", "--column", "body"], "--from"),
        (["link", "x", "-f", "xml"], "jsonl, csv"),
        (["link", "x", "--method", "magic"], "prior"),
        (["link", "x", "--min-score", "7"], "7"),
        (["link", "x", "--mentions", "some"], "names"),
        (["link", "x", "-j", "0"], "jobs"),
        (["link", "x", "--kb", "absent"], "absent"),
        (["link", "x\udcff"], "UTF-8"),
        (["concepts", "x", "-f", "nif"], "links only"),
        (["show", "Qwxyz"], "no entity or name 'Qwxyz'"),
        (["eval", "a.txt"], "plain text"),
        (["build", "absent.csv", "-o", "new"], "absent.csv"),
        (["lnk"], "link"),
    ],
)
def test_a_mistake_takes_two_lines_at_most(run, arguments, cause):
    Path("a.txt").write_text("Land Rover")
    outcome = run("-q", *arguments)
    assert (outcome.status, outcome.out) == (2, "")
    assert cause in outcome.err and len(outcome.err.splitlines()) <= 2
    assert Path("a.txt").read_text() == "Land Rover"


def test_the_knowledge_base_is_never_written_to(run, kb):
    assert "inside the knowledge base" in run("link", "x", "-o", kb / "out.jsonl").err
