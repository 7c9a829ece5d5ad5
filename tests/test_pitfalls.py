"""Kinds of fault that users meet in other linkers, tried on the starter as a user would."""

import json
import multiprocessing
import os
import shutil
import subprocess
import sys
import tracemalloc
from concurrent.futures import ProcessPoolExecutor, ThreadPoolExecutor
from itertools import pairwise

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

import entlink

CLEAR = "Barack Obama met Angela Merkel in Berlin."
CLEAR_LINKS = [("Barack Obama", "Barack Obama"), ("Angela Merkel", "Angela Merkel"), ("Berlin", "Berlin")]
TEXTS = [
    CLEAR,
    "Jordan scored 63 points against the Celtics.",
    "",
    "cheap flights from london to tokyo",
    "Amman is the capital of Jordan.",
    "奥巴马访问北京",
]


def links(linker, text, **options):
    mentions = linker.link(text, **options).mentions
    assert all(text[mention.start : mention.end] == mention.text for mention in mentions)
    return [(mention.text, mention.entity.id) for mention in mentions]


def entities(linker, text):
    return [entity for _, entity in links(linker, text)]


@pytest.mark.parametrize(
    "before",
    [
        "😀👨‍🔧 ",
        "“so” ‘it’ ",
        "this &amp; that: ",
        "\t\t",
        "so\r\n\r\n",
        "cafe\u0301 ",
        "ｓｏ　",
        "\ud83d \0",
    ],
)
def test_offsets_hold_in_the_unchanged_text(starter, before):
    assert links(starter, before + CLEAR) == CLEAR_LINKS


def test_a_repeated_name_has_its_own_offsets(starter):
    text = "Germany borders France, and France borders Germany."
    assert [mention.start for mention in starter.link(text).mentions] == [0, 16, 28, 43]


@pytest.mark.parametrize("text", ["Barack Obama", "Barack Obama ", " Barack Obama\n", "Barack Obama."])
def test_a_name_at_either_end(starter, text):
    assert links(starter, text) == CLEAR_LINKS[:1]


@pytest.mark.parametrize("text", ["", " ", "\r\n\t", "?!", "😀"])
def test_a_blank_text_has_no_results(starter, text):
    assert starter.link(text).mentions == starter.concepts(text).terms == starter.expand(text).related == ()


def test_a_book_is_linked_to_its_end_in_linear_memory(starter):
    def peak(repeats):
        tracemalloc.start()
        found = links(starter, "Snow fell on Moscow, and Napoleon left Russia.\n" * repeats + CLEAR)
        size = tracemalloc.get_traced_memory()[1]
        tracemalloc.stop()
        assert found[-3:] == CLEAR_LINKS
        assert len(found) == 3 * repeats + 3
        return size

    assert peak(4000) < 5 * peak(1000)


@pytest.mark.parametrize(
    "after",
    ["Whisk the eggs, and bake for an hour.", "Intel and Nvidia sell chips in Taiwan.", "x7 qq " * 300],
)
def test_unrelated_text_leaves_clear_links(starter, after):
    assert links(starter, f"{CLEAR} {after}")[:3] == CLEAR_LINKS


@pytest.mark.parametrize(
    ("text", "expected"),
    [
        (CLEAR.lower(), ["Barack Obama", "Angela Merkel", "Berlin"]),
        (CLEAR.upper(), ["Barack Obama", "Angela Merkel", "Berlin"]),
        ("She flew from Sao Paulo to Bogota.", ["São Paulo", "Bogotá"]),
        ("The U.S. signed a treaty with Japan.", ["United States", "Japan"]),
        ("The US signed a treaty with Japan.", ["United States", "Japan"]),
        ("They liked Obama's speech.", ["Barack Obama"]),
        ("They liked Obama’s speech.", ["Barack Obama"]),
        ("what a speech #BarackObama", ["Barack Obama"]),
        ("He flew to Ｂｅｒｌｉｎ.", ["Berlin"]),
    ],
)
def test_variants_of_a_name(starter, text, expected):
    assert entities(starter, text) == expected


@pytest.mark.parametrize(
    "text",
    [
        "If you like it, keep it.",
        "It was the only way out.",
        "Friends came over, and we had dinner.",
        "May I ask who is calling?",
        "Will you tell us when it is time?",
    ],
)
def test_everyday_words_are_not_titles(starter, text):
    assert links(starter, text) == []


@pytest.mark.parametrize("name", ["Priyanka Einstein", "Dwayne Merkel", "Tobias Obama"])
def test_a_stranger_is_not_the_famous_bearer_of_the_surname(starter, name):
    text = f"My neighbour {name} mends bicycles. {name.split()[1]} works from home."
    [mention] = starter.link(text, [(13, 13 + len(name))]).mentions
    assert mention.entity is None or mention.score < 0.5
    assert all(mention.score < 0.7 for mention in starter.link(text).mentions)


def test_a_name_inside_a_name_is_not_linked_apart(starter):
    text = "The New York Times wrote of the Bank of England."
    assert entities(starter, text) == ["The New York Times", "Bank of England"]


@settings(max_examples=60)
@given(
    st.lists(st.sampled_from(["New", "York", "Times", "Paris", "Hilton", "Texas", *'()[]"“”,']), max_size=12)
)
def test_spans_never_overlap_or_hold_half_a_bracket(starter, pieces):
    mentions = starter.link(" ".join(pieces), min_score=0).mentions
    assert all(first.end <= second.start for first, second in pairwise(mentions))
    for text in (mention.text for mention in mentions):
        assert all(text.count(opening) == text.count(closing) for opening, closing in ("()", "[]", "“”"))
        assert text.count('"') % 2 == 0


@pytest.mark.parametrize(
    ("text", "name"),
    [
        ("The novel by J. K. Rowling sold well.", "J. K. Rowling"),
        ("The compiler is written in C++ and runs on Linux.", "C++"),
        ("He left AT&T for Verizon.", "AT&T"),
        ("The band AC/DC toured Australia.", "AC/DC"),
    ],
)
def test_stops_and_symbols_inside_a_name(starter, text, name):
    assert (name, name) in links(starter, text)


@pytest.fixture(scope="module")
def names_only(tmp_path_factory):
    """Five rows with nothing but a name, as a spreadsheet saves them."""
    path = tmp_path_factory.mktemp("names") / "names.csv"
    rows = "ID;Name\r\n007;Symphony No. 8\r\n;\r\n1;C\r\n2;C#\r\n3;myotonic dystrophy\r\n4;DM\r\n"
    path.write_bytes(rows.encode("utf-8-sig"))
    return entlink.Linker(entlink.build(path, path.with_name("kb"), jobs=1))


def test_a_catalogue_of_names_links(names_only):
    expected = [("Symphony No. 8", "007"), ("C#", "2")]
    assert links(names_only, "I heard Symphony No. 8 while I wrote C# and C++.") == expected


def test_an_abbreviation_means_what_the_text_says(names_only):
    found = links(names_only, "He has myotonic dystrophy (DM). There is no cure for DM.")
    assert found == [("myotonic dystrophy", "3"), ("DM", "3"), ("DM", "3")]


@pytest.mark.parametrize("text", ["奥巴马在中国会见了Google的员工", "奧巴馬在中國會見了Google的員工"])
def test_chinese_in_either_script(starter, text):
    assert entities(starter, text) == ["Barack Obama", "China", "Google"]


def test_the_same_answer_alone_in_a_batch_and_in_threads(starter):
    expected = [starter.link(text) for text in TEXTS]
    assert list(starter.link_many(TEXTS[::-1])) == expected[::-1]
    assert list(starter.link_many(TEXTS * 400, jobs=3)) == expected * 400
    with ThreadPoolExecutor(8) as pool:  # a fresh linker, so that the threads race to load its tables
        assert list(pool.map(entlink.load().link, TEXTS * 20)) == expected * 20


def test_the_same_answer_in_a_spawned_process_with_another_hash_seed(starter, monkeypatch):
    monkeypatch.setenv("PYTHONHASHSEED", "12345")
    with ProcessPoolExecutor(1, multiprocessing.get_context("spawn")) as pool:
        for verb in (starter.link, starter.concepts, starter.expand):
            assert [found.to_dict() for found in pool.map(verb, TEXTS)] == [verb(t).to_dict() for t in TEXTS]


def test_no_file_is_opened_in_the_encoding_of_the_locale(catalogue_file, tmp_path):
    script = (
        "import sys, entlink; entlink.build(sys.argv[1], 'kb', jobs=1); entlink.export('kb', 'tables');"
        "linker = entlink.load('kb'); text = 'S\\xe3o Paulo'; linker.concepts(text); linker.expand(text);"
        "print(linker.link(text)._repr_html_().count('<mark'))"
    )
    strict = {"PYTHONWARNDEFAULTENCODING": "1", "PYTHONWARNINGS": "always::EncodingWarning"}
    command = [sys.executable, "-c", script, catalogue_file]
    done = subprocess.run(command, cwd=tmp_path, env=os.environ | strict, capture_output=True, text=True)
    assert done.stdout == "1\n", done.stderr
    assert os.path.dirname(entlink.__file__) not in done.stderr  # noqa: PTH120


def _newer(folder):
    manifest = folder / "entlink.json"
    manifest.write_text(json.dumps(json.loads(manifest.read_bytes()) | {"format": 999}))


def _cut(folder):
    os.truncate(max(folder.iterdir(), key=lambda file: file.stat().st_size), 10)


@pytest.mark.parametrize(
    ("harm", "cure"),
    [(shutil.rmtree, "entlink build"), (_cut, "Build it again"), (_newer, "Upgrade entlink")],
)
def test_a_missing_damaged_or_newer_knowledge_base(catalogue_kb, tmp_path, harm, cure):
    harm(folder := shutil.copytree(catalogue_kb, tmp_path / "kb"))
    with pytest.raises(entlink.KnowledgeBaseError, match=cure) as error:
        entlink.load(folder)
    assert str(folder) in str(error.value)
