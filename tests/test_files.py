import bz2
import csv
import gzip
import lzma

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from entlink.errors import InputError
from entlink.files import read_lines, read_rows, read_text

CLEAN = [{"id": "007", "name": "Bond, James"}, {"id": "8", "name": "Zoë"}]
PACKERS = {".gz": gzip.compress, ".bz2": bz2.compress, ".xz": lzma.compress}


def saved(folder, name, content):
    (folder / name).write_bytes(content if isinstance(content, bytes) else content.encode())
    return folder / name


@pytest.mark.parametrize(
    ("name", "content"),
    [
        ("a.csv", 'id,name\n007,"Bond, James"\n8,Zoë'),
        ("a.CSV", "\ufeffID;Name\r\n007;Bond, James\r\n;\r\n\r\n8;Zoë\r\n"),
        ("a.csv", "sep=;\rOur agents;;\r\r id ; NAME ;\r007;Bond, James;\r8;Zoë;\r"),
        ("a.tsv", "id\tname\n007\tBond, James\nid\tname\n8\tZoë\n"),
        ("a.jsonl", '\ufeff{"id": "007", "name": "Bond, James"}\r\n\n{"id": "8", "name": "Zoë"}'),
    ],
)
def test_files_as_people_save_them(tmp_path, name, content):
    assert [row for _, row in read_rows(saved(tmp_path, name, content), "name", ["id"])] == CLEAN


def test_commas_in_a_single_column_and_quotes_in_raw_tsv_are_text(tmp_path):
    assert list(read_rows(saved(tmp_path, "a.csv", "name\nParis, Texas\n"), "name")) == [
        (2, {"name": "Paris, Texas"})
    ]
    [(_, row)] = read_rows(saved(tmp_path, "a.tsv", 'name\tx\n"Red" Adair\t1\n'), "name")
    assert row["name"] == '"Red" Adair'


def test_long_cells_and_line_numbers(tmp_path):
    path = saved(tmp_path, "a.csv", f'name,x\n"a\nb",{"y" * 300_000}\n\nc,\n')
    assert [(line, len(row["x"])) for line, row in read_rows(path, "name")] == [(2, 300_000), (5, 0)]


@pytest.mark.parametrize(
    ("name", "content", "message"),
    [
        ("a.csv", "name,x\na,1\nb,2,3\n", "line 3, has 3 cells"),
        ("a.csv", 'name,x\na,1\n"b,2\nc,3\n', "line 3, has a stray quot"),
        ("a.csv", "title,x\na,1\n", "no column 'name'"),
        ("a.csv", "name,Name\na,1\n", "two columns"),
        ("a.csv", "", "empty"),
        ("a.csv", "name\na\nZoë\n".encode("cp1252"), "line 3, is not UTF-8"),
        ("a.csv", "name\na\n".encode("utf-16"), "not UTF-8"),
        ("a.jsonl", '{"name": "a"}\n{"name": \n', "line 2, is not valid JSON"),
        ("a.jsonl", "[1]\n", "line 1, is not a JSON object"),
        ("a.xlsx", "", "format"),
    ],
)
def test_faults_are_named(tmp_path, name, content, message):
    with pytest.raises(InputError, match=message):
        list(read_rows(saved(tmp_path, name, content), "name"))


@pytest.mark.parametrize("suffix", PACKERS)
def test_compressed_files_whole_cut_and_damaged(tmp_path, suffix):
    text = "".join(f"{n * n}\r\n" for n in range(5000))
    data = PACKERS[suffix](text.encode())
    path, steps = saved(tmp_path, f"a.txt{suffix}", data), []
    assert read_text(path) == "".join(read_lines(path, steps.append)) == text
    assert sum(steps) == len(data)
    for broken in (data[:-200], data[:40] + b"\xff" * 200 + data[240:]):
        with pytest.raises(InputError, match="cut off or damaged"):
            read_text(saved(tmp_path, f"b.txt{suffix}", broken))


def test_missing_file(tmp_path):
    with pytest.raises(InputError, match="There is no file"):
        read_text(tmp_path / "a.txt")


@settings(derandomize=True, deadline=None, max_examples=60)
@given(st.lists(st.tuples(*[st.text('a7é,;\t"\n ').map("x{}".format)] * 2)), st.sampled_from(",;\t"))
def test_what_a_spreadsheet_writes_is_read_back(tmp_path_factory, table, delimiter):
    path = tmp_path_factory.getbasetemp() / "sheet.csv"
    with path.open("w", encoding="utf-8-sig", newline="") as file:
        csv.writer(file, delimiter=delimiter).writerows([("name", "note"), *table])
    assert [tuple(row.values()) for _, row in read_rows(path, "name")] == table
