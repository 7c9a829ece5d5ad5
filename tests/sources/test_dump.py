import bz2
import gzip
import json
import random

import pytest

from entlink.errors import InputError
from entlink.sources import archive, plan

PROPS = (
    "CREATE TABLE `t` (`pp_page` int, `pp_propname` blob, `pp_value` blob);\n"
    "INSERT INTO `t` VALUES (1,'wikibase_item','Q1');"
)


def saved(folder, name, data):
    (folder / name).write_bytes(data)
    return folder / name


@pytest.fixture(scope="module")
def long_dump(dumps):
    rng = random.Random(0)
    sizes = [rng.choice([0, 10, 300, 3000]) for _ in range(400)]
    sizes[200] = 150_000  # longer than a block or a shard
    texts = [rng.randbytes(size).hex() for size in sizes]
    return texts, dumps.xml(dumps.page(f"P{n}", text, n + 1) for n, text in enumerate(texts))


PACKINGS = {
    "a.xml": lambda xml: xml,
    "one-stream.xml.bz2": lambda xml: bz2.compress(xml, 1),
    "page-streams.xml.bz2": lambda xml: b"".join(bz2.compress(p + b"\n", 1) for p in xml.split(b"\n")[:-1]),
    "blind-streams.xml.bz2": lambda xml: b"".join(
        bz2.compress(xml[at : at + 250_001], 1) + bz2.compress(b"") for at in range(0, len(xml), 250_001)
    ),
}


@pytest.mark.parametrize("name", PACKINGS)
@pytest.mark.parametrize("shard_bytes", [20_000, 70_000])
def test_shards_hold_each_page_once(tmp_path, monkeypatch, rows, long_dump, name, shard_bytes):
    monkeypatch.setattr(archive, "SHARD_BYTES", shard_bytes)
    monkeypatch.setattr(archive, "BATCH_BYTES", 50_000)
    texts, xml = long_dump
    path = saved(tmp_path, name, PACKINGS[name](xml))
    shards = plan([path]).shards
    assert len(shards) > 2
    assert sum(shard.size for shard in shards) == path.stat().st_size
    assert [(row["page"], row.get("text", "")) for row in rows(path)] == list(enumerate(texts, 1))


def test_a_cut_may_fall_at_any_byte(tmp_path, dumps):
    pages = [dumps.page(title) for title in "ABC"]
    path = saved(tmp_path, "a.xml", xml := dumps.xml(pages))
    for cut in range(1, len(xml)):
        parts = [*archive.page_batches(path, 0, 8 * cut), *archive.page_batches(path, 8 * cut, 8 * len(xml))]
        assert b"".join(parts) == xml[xml.index(b"<page>") :]


@pytest.mark.parametrize(
    ("name", "pack"), [("a.xml", bytes), ("a.xml.bz2", bz2.compress), ("a.xml.gz", gzip.compress)]
)
def test_cut_off_or_empty_dumps_fail(tmp_path, rows, dumps, long_dump, name, pack):
    xml = long_dump[1]
    for data in (pack(xml)[:-500], pack(xml[: xml.rindex(b"<page>")]), pack(dumps.xml([]))):
        with pytest.raises(InputError, match="cut off"):
            rows(saved(tmp_path, name, data))
    for data in (b"", b"<html></html>"):
        with pytest.raises(InputError, match="not a MediaWiki"):
            rows(saved(tmp_path, name, pack(data)))


def test_a_damaged_block_fails(tmp_path, monkeypatch, rows, long_dump):
    monkeypatch.setattr(archive, "SHARD_BYTES", 70_000)
    data = bytearray(bz2.compress(long_dump[1], 1))
    data[-20_000] ^= 4
    with pytest.raises(InputError, match="damaged"):
        rows(saved(tmp_path, "a.xml.bz2", data))


@pytest.mark.parametrize(("old", "new"), [(b"<ns>0</ns>", b""), (b"</page>", b""), (b"words", b"\xff")])
def test_malformed_pages_fail(tmp_path, rows, dumps, old, new):
    with pytest.raises(InputError, match="damaged"):
        rows(saved(tmp_path, "a.xml", dumps.xml([dumps.page("A", "words")]).replace(old, new)))


def test_an_endless_page_is_refused(tmp_path, monkeypatch, rows, dumps):
    monkeypatch.setattr(archive, "MAX_PAGE", 1 << 20)
    with pytest.raises(InputError, match="over 1 MB"):
        rows(saved(tmp_path, "a.xml", dumps.xml([dumps.page("A", "a" * (7 << 20))])))


def test_kinds_of_page(tmp_path, rows, dumps):
    slots = (
        "<text>Old</text></revision><revision><id>5</id><text>New</text><content><text>Slot</text></content>"
    )
    pages = [
        dumps.page("Talk:A", "Chat", 1, ns=1),
        dumps.page("AT&T", "#REDIRECT [[Ignored]] [[Category:R]]", 2, redirect='"B" & C'),
        dumps.page("D", "#redirect: [[b_c#Part]]", 3),
        dumps.page("E", "", 4).replace('"preserve"></text>', '"preserve" />'),
        f"<page><title>F</title><ns>0</ns><id>5</id><revision>{slots}</revision></page>",
    ]
    assert rows(saved(tmp_path, "a.xml.gz", gzip.compress(dumps.xml(pages)))) == [
        {"id": "AT&T", "kind": 1, "target": '"B" & C', "page": 2},
        {"id": "D", "kind": 1, "target": "B c", "page": 3},
        {"id": "E", "kind": 0, "page": 4},
        {"id": "F", "kind": 0, "page": 5, "description": "New", "text": "New"},
    ]


@pytest.mark.parametrize("line_end", [b"\r\n", b"\r"])
def test_other_line_ends(tmp_path, rows, dumps, line_end):
    xml = dumps.xml([dumps.page("A", "One\ntwo\n* item\nthree")]).replace(b"\n", line_end)
    assert rows(saved(tmp_path, "a.xml", b"\xef\xbb\xbf" + xml))[0]["text"] == "One two\nthree"


def test_a_folder_gives_one_copy_of_each_wiki(tmp_path, rows, dumps):
    a, b = dumps.page("A"), dumps.page("B", number=2)
    for name, pages in {
        "enwiki-20260101-pages-articles.xml": [dumps.page("Old")],
        "enwiki-20260201-pages-articles.xml": [a, b],
        "enwiki-20260201-pages-articles-multistream.xml": [a, b],
        "enwiki-20260201-pages-articles-multistream1.xml-p1p1": [a],
        "enwiki-20260201-pages-articles-multistream2.xml-p2p2": [b],
        "enwiki-20260201-stub-articles.xml": [a],
    }.items():
        saved(tmp_path, f"{name}.bz2", bz2.compress(dumps.xml(pages)))
    saved(tmp_path, "frwiki-2026-02-01-p1p1.xml", dumps.xml([dumps.page("C")], "fr"))
    for wiki in ("enwiki-20260101", "enwiki-20260201", "frwiki-20260101", "itwiki-20260201"):
        saved(tmp_path, f"{wiki}-page_props.sql", PROPS.encode())
    planned = plan([tmp_path, tmp_path])
    assert [row["id"] for row in rows(tmp_path)] == ["A", "B", "C"]
    assert [shard.source for shard in planned.shards] == [0, 0, 1, 1]
    assert planned.sources[1::2] == ["enwiki-20260201-page_props.sql", "frwiki-20260101-page_props.sql"]
    assert planned.settings.pop("credit").count("CC BY-SA") == 2
    assert planned.settings == {
        "language": "en",
        "mentions": "names",
        "url": "https://en.wikipedia.org/wiki/{id}",
    }
    assert [row["id"] for row in rows(*sorted(tmp_path.glob("*xml-p*"), reverse=True))] == ["A", "B"]
    with pytest.raises(InputError, match="needs the pages"):
        plan([tmp_path / "itwiki-20260201-page_props.sql"])


def test_local_words_come_from_siteinfo(tmp_path, rows, dumps):
    pages = [dumps.page("A", "[[Pic:a.png|x]][[b]]äz [[Kategorie:C]]"), dumps.page("B", "#weiter [[A]]")]
    saved(tmp_path, "dewiki-1.xml", dumps.xml(pages, "de"))
    query = {
        "general": {"linktrail": r"/^([\x{e4}]+)(.*)$/sDu"},
        "namespacealiases": [{"id": 6, "*": "Pic"}],
        "magicwords": [{"name": "redirect", "aliases": ["#WEITER"]}],
    }
    saved(tmp_path, "dewiki-siteinfo-namespaces.json", json.dumps({"query": query}).encode())
    article, redirect = rows(tmp_path)
    assert (article["text"], article["links"][0]["anchor"], article["categories"]) == ("bäz", "bä", ["C"])
    assert redirect["target"] == "A"


def test_nothing_to_read(tmp_path):
    for paths, message in (([], "no source"), ([tmp_path], "holds no dump"), ([tmp_path / "a"], "no file")):
        with pytest.raises(InputError, match=message):
            plan(paths)
