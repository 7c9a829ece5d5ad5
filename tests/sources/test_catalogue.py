import pickle
import subprocess
import sys
from pathlib import Path

import pytest

import entlink
from entlink import progress
from entlink.errors import InputError
from entlink.sources import cells, plan
from entlink.sources.tables import write_tables

JAGUAR = {
    "id": "007",
    "kind": 0,
    "name": "Jaguar Cars",
    "popularity": 90.5,
    "aliases": [{"text": "Jaguar", "count": None}, {"text": "Jag", "count": None}],
    "labels": [{"lang": "zh", "text": "捷豹"}],
    "types": ["company"],
    "links": [{"target": "Tata", "anchor": None, "start": -1, "end": -1}],
}


def saved(folder, name, content):
    (folder / name).write_text(content, encoding="utf-8")
    return folder / name


@pytest.mark.parametrize(
    ("name", "content"),
    [
        (
            "a.csv",
            "id,name,popularity,aliases,labels.zh,types,links,colour\n"
            "007,Jaguar Cars,90.5,Jaguar|Jag,捷豹,company,Tata,",
        ),
        (
            "a.csv",
            "ID;Name;Popularity;Alias;Label_zh;Type;Links\n"
            "007; Jaguar\u00a0Cars ;90,5;Jaguar | Jag|;捷豹;['company'];Tata",
        ),
        (
            "a.jsonl",
            '{"id": "007", "Name": "Jaguar Cars", "popularity": "90.5", "aliases": ["Jaguar", "Jag"],'
            '"labels": {"zh": "捷豹"}, "types": "company", "links": ["Tata", " "], "keywords": []}',
        ),
    ],
)
def test_spellings_of_one_entity(tmp_path, rows, name, content):
    assert rows(saved(tmp_path, name, content)) == [JAGUAR]


def test_exports_of_other_programs(tmp_path, rows, capsys):
    path = tmp_path / "a.json"
    path.write_text(
        '[\n{"name": "\\u001b[32mA\\u001b[0m", "popularity": "N/A", "Synonyms": "B", "SKU": 1}\n]'
    )
    with progress.reporting():
        assert rows(path) == [{"id": "A", "kind": 0, "name": "A", "aliases": [{"text": "B", "count": None}]}]
    assert "not used: 'SKU'\n" in capsys.readouterr().err


def test_id_and_name_each_suffice(tmp_path, rows):
    path = saved(tmp_path, "a.jsonl", '{"name": 1984}\n{"id": "Paris", "aliases": {"Paname": 3}}')
    assert rows(path) == [
        {"id": "1984", "kind": 0, "name": "1984"},
        {"id": "Paris", "kind": 0, "aliases": [{"text": "Paname", "count": 3}]},
    ]


@pytest.mark.parametrize(
    ("name", "content", "message"),
    [
        ("a.csv", "name\n", "no rows"),
        ("a.csv", "name,url\na,\n,x\n", "line 3, has no name"),
        ("a.csv", "name;popularity\na;1,234\n", "line 2: popularity '1,234' could be thousands"),
        ("a.csv", "id,name,popularity\n1,a,2\nTotal,,2\n", "line 3, has no name"),
        ("a.csv", "ID,Product\n1,a\n", "only Product, id. Call the column"),
        ("isa.tsv", "\n", "no rows"),
        ("isa.tsv", "fruit\t\t3\n", "no rows"),
        ("a.json", '[{"name": "a"}, {"url": "b"}]', "record 2, has no name"),
        ("isa.tsv", "fruit\tapple\tNaN\n", "line 1"),
        ("a.csv", "name,popularity\na,inf\n", "line 2: popularity"),
        ("a.jsonl", '{"name": "a", "aliases": {"b": -1}}', "line 1: aliases"),
        ("a.jsonl", '{"name": "a", "links": [{"b": 1}]}', "line 1: links"),
        ("a.jsonl", '{"name": ["a"]}', "line 1: name"),
        ("a.jsonl", '{"id": "1", "text": "a", "mentions": []}', "documents"),
        ("isa.tsv", "fruit\tapple\t3\n\nfruit\tpear\n", "line 3"),
        ("isa.tsv", "fruit\tapple\t3\nfruit\tpear\t-3\n", "line 2"),
        ("isa.tsv", "fruit,apple,3\n", "line 1.*tabs"),
        ("a.xlsx", "", "Cannot tell"),
    ],
)
def test_faults_are_named(tmp_path, rows, name, content, message):
    with pytest.raises(InputError, match=message):
        rows(saved(tmp_path, name, content))


@pytest.mark.parametrize(
    "spelling", ["1234567.5", "1,234,567.5", "1.234.567,5", "1 234 567,5", "1.2345675E+06"]
)
def test_numbers_that_can_mean_one_thing(spelling):
    assert cells.count(spelling) == 1234567.5


def test_a_lone_isa_table_may_have_a_header(tmp_path, rows):
    path = saved(tmp_path, "isa-web.tsv", '\ufeffconcept\tinstance\tcount\r\n\t\t\r\nword\t"null\t3\r\n')
    assert rows(path, table="isa") == [{"concept": "word", "instance": '"null', "count": 3}]


@pytest.mark.parametrize("content", ['"fruit"\t"pear"\t"3"\n', "fruit\tpear\t3\t\nTotal\t\t3\t\n"])
def test_an_isa_table_from_a_spreadsheet(tmp_path, rows, content):
    assert rows(saved(tmp_path, "isa.tsv", content), table="isa") == [
        {"concept": "fruit", "instance": "pear", "count": 3}
    ]


def test_points_group_thousands_beside_decimal_commas(tmp_path, rows):
    path = saved(tmp_path, "a.csv", "name;popularity\na;25.000\nb;3,25")
    assert [row["popularity"] for row in rows(path)] == [25000, 3.25]


def test_written_tables_are_read_back(tmp_path, rows):
    settings = {"language": "fr", "mentions": "all", "url": "https://example.org/{id}", "credit": "Us"}
    entity = {"name": "Paris", "qid": "Q90", "page": 4, "redirects": ["Lutèce"], "text": "A\nB", "url": None}
    tables = {
        "names": [("pa\tris", 1, 2, 0.5, None)],
        "words": iter([("eat", "verb", "pie", 16777216.0)]),
        "isa": [],
    }
    write_tables(tmp_path, iter([entity]), tables, settings)
    mine = saved(tmp_path.parent, "mine.csv", "name\nLyon")
    planned = plan([mine, tmp_path])
    assert (planned.settings, planned.url_source) == (settings, 1)
    assert planned.sources == ["mine.csv", "catalogue.jsonl", "names.tsv", "words.tsv"]
    assert pickle.loads(pickle.dumps(planned)) == planned
    assert rows(tmp_path) == [
        {key: value for key, value in entity.items() if value} | {"id": "Paris", "kind": 0}
    ]
    assert rows(tmp_path, table="names") == [{"text": "pa ris", "linked": 1, "occurs": 2, "capital": 0.5}]
    assert rows(tmp_path, table="words") == [
        {"term": "eat", "role": "verb", "target": "pie", "count": 16777216}
    ]


@pytest.mark.parametrize(
    "settings", ["[]", "{", '{"mentions": "some"}', '{"url": "x"}', '{"langauge": "en"}']
)
def test_bad_settings(tmp_path, settings):
    saved(tmp_path, "catalogue.csv", "name\na")
    saved(tmp_path, "settings.json", settings)
    with pytest.raises(InputError, match=r"settings\.json"):
        plan([tmp_path])


def test_a_changed_file_is_another_shard(tmp_path):
    assert repr(plan([saved(tmp_path, "a.csv", "name\na")])) != repr(
        plan([saved(tmp_path, "a.csv", "name\nab")])
    )


def test_the_starter_is_read_without_kernels():
    script = (
        "import sys; from entlink.sources import plan; planned = plan(sys.argv[1:]);"
        "assert all(len(next(shard.read())[1]) for shard in planned.shards);"
        "print(len(planned.shards), planned.settings['mentions'], 'numba' in sys.modules)"
    )
    starter = Path(entlink.__file__).parent / "starter"
    assert subprocess.check_output([sys.executable, "-c", script, starter]).split() == [
        b"5",
        b"names",
        b"False",
    ]
