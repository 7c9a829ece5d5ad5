import csv
import datetime
import decimal
import gzip
import io
import json
import re
import tracemalloc

import pyarrow as pa
import pyarrow.parquet as pq
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from rich.cells import cell_len

from entlink.errors import InputError
from entlink.formats import nif, read_documents, spreadsheet, streaming, terminal
from entlink.formats.columns import Layout
from entlink.formats.reading import Inputs
from entlink.formats.streaming import annotate_files
from entlink.formats.writing import FORMATS, Encoder, output_format
from entlink.parallel import workers


def capitals():
    """Links every capitalised word to itself. It is a closure, so that it travels to workers by value."""

    def annotate(documents):
        for document in documents:
            if "refuse" in document["text"]:
                raise InputError("It is refused.")
            words = re.finditer(r"[A-Z]\w+", document["text"])
            yield {
                "mentions": [
                    {
                        "start": w.start(),
                        "end": w.end(),
                        "text": w[0],
                        "entity": w[0],
                        "name": w[0],
                        "score": 0.5,
                    }
                    for w in words
                ]
            }

    return annotate


@pytest.fixture(autouse=True)
def small_batches(monkeypatch):
    monkeypatch.setattr(streaming, "BATCH_CHARACTERS", 500)


def jsonl(path, documents, tail=""):
    path.write_text("".join(json.dumps(document) + "\n" for document in documents) + tail, encoding="utf-8")
    return path


def convert(source, target, **options):
    inputs = Inputs((str(source),))
    return annotate_files(inputs, capitals(), str(target), output_format(None, str(target)), **options)


def rows_of(path):
    with path.open(encoding="utf-8", newline="") as file:
        return list(csv.DictReader(file))


def test_workers_give_the_same_bytes_in_every_format(tmp_path):
    source = jsonl(tmp_path / "in.jsonl", ({"n": n, "text": f"Lima {n} Oslo"} for n in range(60)))
    with workers(2) as pool:
        for format in FORMATS:
            for name, place in (("one", {}), ("two", {"workers": pool})):
                counts = annotate_files(
                    Inputs((str(source),)), capitals(), str(tmp_path / name), format, **place
                )
                assert counts == (60, 120)
            assert (tmp_path / "one").read_bytes() == (tmp_path / "two").read_bytes()


@pytest.mark.parametrize("bad", ["{broken\n", '{"text": "refuse"}\n'])
@pytest.mark.parametrize("name", ["out.jsonl.gz", "out.parquet", "out.csv", "out.ttl"])
def test_all_before_a_bad_line_is_kept_as_a_valid_file(tmp_path, name, bad):
    texts = [f"Lima {n}" for n in range(41)]
    source = jsonl(tmp_path / "in.jsonl", ({"text": text} for text in texts), bad + '{"text": "late"}\n')
    with workers(2, threads=True) as pool, pytest.raises(InputError, match=r"in\.jsonl, line 42: "):
        convert(source, tmp_path / name, workers=pool)
    assert [document["text"] for document in read_documents(tmp_path / name)] == texts


def test_an_earlier_output_survives_an_input_that_is_wrong_from_the_start(tmp_path):
    (tmp_path / "out.jsonl").write_text("precious")
    with pytest.raises(InputError, match="--column"):
        convert(jsonl(tmp_path / "in.jsonl", [{"body": "Lima"}]), tmp_path / "out.jsonl")
    assert (tmp_path / "out.jsonl").read_text() == "precious"


def test_the_output_is_never_an_input(tmp_path):
    source = jsonl(tmp_path / "a.jsonl", [{"text": "Lima"}] * 40)
    before = source.read_bytes()
    (tmp_path / "twin").hardlink_to(source)
    for read, written in ((source, source), (source, tmp_path / "twin"), (tmp_path, source)):
        with pytest.raises(InputError, match="overwrite an input"):
            convert(read, written)
    with pytest.raises(InputError, match="is a folder"):
        convert(source, tmp_path)
    assert source.read_bytes() == before
    (tmp_path / "z").mkdir()
    assert convert(tmp_path, tmp_path / "z" / "new.jsonl") == (40 + 1, 40 + 40)  # "twin" is one text


def test_memory_does_not_grow_with_the_input(tmp_path):
    peaks = []
    for count in (500, 500, 5000):
        source = jsonl(tmp_path / "in.jsonl", ({"text": "Lima " + "x" * 100} for _ in range(count)))
        tracemalloc.start()
        convert(source, tmp_path / "out.jsonl")
        peaks.append(tracemalloc.get_traced_memory()[1])
        tracemalloc.stop()
    assert peaks[2] < peaks[1] + 50_000


def test_csv_has_a_row_a_mention_and_loses_no_field(tmp_path):
    first = [{"name": "mine", "text": "Lima and Oslo"}, *[{"text": "rain"}] * 20]
    convert(jsonl(tmp_path / "in.jsonl", [*first, {"text": "Bern", "late": [1]}]), tmp_path / "out.csv")
    rows = rows_of(tmp_path / "out.csv")
    assert [(r["document"], r["input_name"], r["mention"], r["name"]) for r in rows[:3]] == [
        ("1", "mine", "Lima", "Lima"),
        ("1", "mine", "Oslo", "Oslo"),
        ("2", "", "", ""),
    ]
    assert (rows[-1]["document"], json.loads(rows[-1]["other_fields"])) == ("22", {"late": [1]})


def test_csv_holds_a_long_text_once(tmp_path):
    (tmp_path / "book.txt").write_text("Lima " * 1000)
    convert(tmp_path / "book.txt", tmp_path / "out.csv")
    assert [len(row["text"]) for row in rows_of(tmp_path / "out.csv")] == [5000] + [0] * 999


@settings(derandomize=True, deadline=None)
@given(st.text("=+-@\t\r\n ,;\"'1a(＝", min_size=1, max_size=8))
def test_no_cell_is_a_live_formula(title):
    layout = Layout(columns={title: str, "text": str})
    mention = {
        "start": 0,
        "end": 1,
        "text": title,
        "entity": title,
        "name": title,
        "score": 1.0,
        "url": title,
    }
    document = {title: title, "text": title, "mentions": [mention]}
    written = spreadsheet.header(layout, ",") + spreadsheet.encode([document], 1, layout, ",")
    header, row = csv.reader(io.StringIO(written, newline=""))
    assert row[header.index("entity")] in (title, f"'{title}")
    for cell in header + row:
        assert not cell.lstrip().startswith(tuple("=+-@＝")) or re.fullmatch(r"[+-][\d,]+", cell)


def test_parquet_keeps_the_types_of_its_columns(tmp_path):
    table = pa.table(
        {
            "text": ["Lima", "rain"],
            "day": [datetime.date(2020, 1, 2), None],
            "price": [decimal.Decimal("1.50"), None],
            "tags": pa.array([[1], []], pa.list_(pa.int8())),
            "raw": [b"\xff", None],
        }
    )
    pq.write_table(table, tmp_path / "in.parquet")
    convert(tmp_path / "in.parquet", tmp_path / "out.parquet")
    written = pq.read_table(tmp_path / "out.parquet")
    assert written.drop_columns("mentions").to_pylist() == table.to_pylist()
    assert written["tags"].type.value_type == pa.int8()
    assert written["mentions"].to_pylist()[0][0]["entity"] == "Lima"
    convert(tmp_path / "in.parquet", tmp_path / "out.jsonl.gz")
    first = json.loads(gzip.decompress((tmp_path / "out.jsonl.gz").read_bytes()).splitlines()[0])
    assert (first["day"], first["price"], first["raw"]) == ("2020-01-02", "1.50", "/w==")


def test_parquet_loses_no_value_whose_type_changes(tmp_path):
    documents = [*({"id": n, "text": "", "meta": {"a": n}} for n in range(30)), {"id": "x", "text": ""}]
    convert(jsonl(tmp_path / "in.jsonl", documents), tmp_path / "out.parquet")
    first, *_, last = pq.read_table(tmp_path / "out.parquet").to_pylist()
    assert (first["id"], first["meta"], first["other_fields"]) == (0, '{"a":0}', None)
    assert (last["id"], last["other_fields"]) == (None, '{"id":"x"}')


def test_an_empty_input_gives_valid_empty_outputs(tmp_path):
    source = jsonl(tmp_path / "in.jsonl", [])
    for name in ("out.parquet", "out.csv", "out.jsonl"):
        assert convert(source, tmp_path / name) == (0, 0)
        assert list(read_documents(tmp_path / name)) == []


def test_documents_with_one_id_stay_apart_in_nif(tmp_path):
    convert(jsonl(tmp_path / "in.jsonl", [{"id": "a", "text": "Lima"}] * 30), tmp_path / "out.ttl")
    assert [len(d["mentions"]) for d in nif.parse((tmp_path / "out.ttl").read_bytes())] == [1] * 30


@given(st.lists(st.tuples(*[st.text("a北é ", max_size=30).map(str.strip)] * 3), min_size=1), st.booleans())
def test_a_table_is_as_rich_draws_it_and_never_too_wide(rows, clip):
    header, screen = ("One", "Two", "Three"), terminal.Screen(60)
    drawn = screen.render([terminal.table(header, rows, screen.width, clip)])
    assert max(map(cell_len, drawn.splitlines())) <= screen.width
    assert clip or drawn == screen.render([terminal.table(header, rows, width=0)])


def test_a_table_shows_markup_and_control_codes_as_text():
    title = "[bold]:smile:\x1b]0;x\x07"
    mention = {"start": 0, "end": 1, "text": title, "entity": title, "name": title, "score": 1.0}
    shown = (
        Encoder("table", Layout()).encode([{"id": title, "text": title, "mentions": [mention]}], 1).decode()
    )
    assert shown.count("[bold]:smile:") == 4
    assert "\x1b" not in shown and "\x07" not in shown
