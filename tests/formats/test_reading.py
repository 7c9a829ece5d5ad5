import bz2
import gzip
import json
import lzma
from itertools import islice

import pyarrow as pa
import pyarrow.parquet as pq
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from entlink.errors import InputError
from entlink.formats import read_documents
from entlink.formats.reading import Inputs


def read(tmp_path, name, content, **options):
    path = tmp_path / name
    path.write_bytes(content if isinstance(content, bytes) else content.encode())
    return list(read_documents(path, **options))


@settings(derandomize=True, deadline=None, max_examples=60)
@given(st.text().filter(lambda text: not text.startswith("\ufeff")))
def test_a_text_is_unchanged(tmp_path_factory, text):
    folder = tmp_path_factory.getbasetemp()
    text = f"Lima\r\n{text}\r"
    assert read(folder, "any.txt", text)[0]["text"] == text
    assert read(folder, "any.jsonl", json.dumps({"text": text}, ensure_ascii=False))[0]["text"] == text


def test_lines_keep_their_numbers_and_blank_ones(tmp_path):
    documents = read(tmp_path, "a.txt", "\ufeffLima\r\n\r\nOslo\u2028fjord \n", lines=True)
    assert documents == [
        {"id": "1", "text": "Lima"},
        {"id": "2", "text": ""},
        {"id": "3", "text": "Oslo\u2028fjord "},
    ]


@pytest.mark.parametrize(("suffix", "module"), [("gz", gzip), ("bz2", bz2), ("xz", lzma)])
def test_compressed_files_and_cut_ones(tmp_path, suffix, module):
    packed = module.compress(b'{"text": "Lima", "tags": [1]}\n' * 100)
    assert read(tmp_path, f"A.JSONL.{suffix}", packed) == [{"text": "Lima", "tags": [1]}] * 100
    with pytest.raises(InputError, match="cut off"):
        read(tmp_path, f"cut.jsonl.{suffix}", packed[:-12])


def test_a_sheet_as_a_spreadsheet_saves_it(tmp_path):
    sheet = '\ufeffID;Text;Year\r\n007;"Lima;\r\nPeru";1999\r\n;;\r\n'
    assert read(tmp_path, "a.csv", sheet) == [{"id": "007", "text": "Lima;\r\nPeru", "Year": "1999"}]


def test_another_column_becomes_the_text_and_nothing_is_lost(tmp_path):
    (document,) = read(tmp_path, "a.csv", "body,text\nLima,short\n", column="body")
    assert document == {"body": "Lima", "text": "Lima", "input_text": "short"}


def test_spans_in_a_cell(tmp_path):
    sheet = 'text,mentions\nLima,"[{""start"": 0, ""end"": 4}]"\nOslo,\n'
    assert [d["mentions"] for d in read(tmp_path, "a.csv", sheet, spans=True)] == [
        [{"start": 0, "end": 4}],
        [],
    ]


def test_json_as_other_tools_write_it(tmp_path):
    document = {"text": "Lima", "mentions": [{"start": 0.0, "end": 4.0}]}
    for whole, count in (([document] * 2, 2), (document, 1)):
        documents = read(tmp_path, "a.json", json.dumps(whole, indent=2), spans=True)
        assert [d["text"][d["mentions"][0]["start"] :] for d in documents] == ["Lima"] * count
    with pytest.raises(InputError, match="at 'NaN"):
        read(tmp_path, "a.json", '{"text": "é", "n": NaN}')


def test_parquet(tmp_path):
    rows = [{"n": n, "text": f"Lima {n}" if n else None} for n in range(700)]
    pq.write_table(pa.Table.from_pylist(rows), tmp_path / "a.parquet", row_group_size=300)
    assert list(read_documents(tmp_path / "a.parquet")) == [{"n": 0, "text": ""}, *rows[1:]]
    with pytest.raises(InputError, match="cannot be read as Parquet"):
        read(tmp_path, "cut.parquet", (tmp_path / "a.parquet").read_bytes()[:-20])


def test_a_folder_is_read_in_order_without_its_clutter(tmp_path):
    (tmp_path / "b").mkdir()
    for name in ("c.txt", "b/x.txt", "a.txt", ".hidden.txt", "_SUCCESS", "photo.png"):
        (tmp_path / name).write_text(name)
    assert [d["text"] for d in read_documents(tmp_path)] == ["a.txt", "b/x.txt", "c.txt"]
    assert next(read_documents(tmp_path, lines=True))["id"].endswith("/a.txt:1")
    (tmp_path / "empty").mkdir()
    with pytest.raises(InputError, match="holds no"):
        list(read_documents(tmp_path / "empty"))


@pytest.mark.parametrize(
    ("line", "cause"),
    [
        (b'{"text": "Oslo"', "not valid JSON"),
        (b'["Oslo"]', "not a JSON object"),
        (b'{"body": "Oslo"}', "found: 'body'"),
        (b'{"text": 5}', "not text"),
        (b'{"text": "Troms\xf8"}', "not UTF-8"),
        (b'{"text": "Oslo"}', "no spans"),
        (b'{"text": "Oslo", "mentions": [{"start": 0, "end": 5}]}', "ends after"),
        (b'{"text": "Oslo", "mentions": [{"start": 2, "end": 2}]}', "empty"),
        (b'{"text": "Oslo", "mentions": [{"start": false, "end": true}]}', "whole-number"),
        (b'{"text": "Oslo", "mentions": {"start": 0}}', "not a list"),
    ],
)
def test_a_bad_line_is_named_after_the_good_ones_are_given(tmp_path, line, cause):
    (tmp_path / "a.jsonl").write_bytes(b'{"text": "Lima", "mentions": []}\n\n' + line)
    documents = read_documents(tmp_path / "a.jsonl", spans=True)
    assert len(list(islice(documents, 1))) == 1
    with pytest.raises(InputError, match=f"a.jsonl, line 3.*{cause}"):
        next(documents)


@pytest.mark.parametrize(("name", "cure"), [("a.xlsx", "CSV UTF-8"), ("a.pdf", ".txt"), ("a.zip", "Unpack")])
def test_files_that_are_not_text_name_their_cure(tmp_path, name, cure):
    with pytest.raises(InputError, match=cure):
        read(tmp_path, name, "PK")


AIDA = """-DOCSTART- (1 X)
The
U.S.\tB\tU.S. Open\tU\\u002eS\\u002e_Open_\\u0028golf\\u0029
Open\tI\tU.S. Open\tU\\u002eS\\u002e_Open_\\u0028golf\\u0029
"

Zed\tB\tZed\t--NME--
Peru\tB\tPeru\tPeru_old\thttp://en.wikipedia.org/wiki/Per%C3%BA\t17\t/m/0

-DOCSTART- (2 Y)
Rain
"""


@pytest.mark.parametrize("ending", ["\n", "\r\n"])
def test_aida(tmp_path, ending):
    first, second = read(tmp_path, "gold.tsv", "\ufeff" + AIDA.replace("\n", ending), spans=True)
    assert first["text"] == 'The U.S. Open "\nZed Peru'
    found = [(first["text"][m["start"] : m["end"]], m["entity"]) for m in first["mentions"]]
    assert found == [("U.S. Open", "U.S. Open (golf)"), ("Zed", None), ("Peru", "Perú")]
    assert second == {"id": "2 Y", "text": "Rain", "mentions": []}
    with pytest.raises(InputError, match="line 12"):
        read(tmp_path, "gold.tsv", AIDA + "Snow\tI\tSnow\tSnow\n")


PUBTATOR = """7|t|Gout | a review.
7|a|Eye and ear pain.
7\t0\t4\tGout\tDisease\t D1
7\t17\t33\tEye and ear pain\tComposite\tD2|D3
7\t9\t15\treview\tOther\t-1
7\tCID\tD1\tD2

8|t|Nothing.
"""


def test_pubtator(tmp_path):
    first, second = read(tmp_path, "gold.txt", PUBTATOR, spans=True)
    assert first["text"] == "Gout | a review. Eye and ear pain."
    assert [(m["entity"], m.get("alternatives")) for m in first["mentions"]] == [
        ("D1", None),
        ("D2", ["D3"]),
        (None, None),
    ]
    assert second == {"id": "8", "text": "Nothing.", "mentions": []}
    with pytest.raises(InputError, match=r"line 3: the span 1-4 reads 'out'"):
        read(tmp_path, "gold.txt", PUBTATOR.replace("\t0\t4", "\t1\t4"))


def test_a_text_past_the_limit_is_refused_unread(tmp_path, monkeypatch):
    monkeypatch.setattr("entlink.formats.reading.MAX_TEXT", 1000)
    (path := tmp_path / "a.txt").write_bytes(b"a" * 1000)
    assert len(next(read_documents(path))["text"]) == 1000
    path.write_bytes(b"a" * 100_000 + b"\xff")
    with pytest.raises(InputError, match="Add --lines"):
        next(read_documents(path))


@pytest.mark.parametrize(
    ("name", "lines"), [("a.jsonl", False), ("a.csv", False), ("a.txt", False), ("a.txt", True)]
)
def test_progress_adds_up_to_the_size_of_the_file(tmp_path, name, lines):
    (path := tmp_path / name).write_text("text\n" * (name == "a.csv") + '{"text": "Lima"}\n' * 5000)
    steps = []
    list(Inputs((str(path),), lines=lines).records(steps.append))
    assert sum(steps) == path.stat().st_size
