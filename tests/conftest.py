"""What all tests share, read-only: a temporary cache, the starter, and two tiny knowledge bases."""

import json
import os
import random
import tempfile
from functools import partial
from xml.sax.saxutils import escape, quoteattr

import pytest
from hypothesis import settings

import entlink

settings.register_profile("seeded", derandomize=True, deadline=None, database=None)
settings.load_profile("seeded")

CATALOGUE = [
    {
        "id": "007",
        "name": "Jaguar Cars",
        "aliases": ["Jaguar"],
        "description": "British maker of sedan cars and engines",
        "types": ["company"],
        "links": ["P-2", "P-3"],
        "labels": {"zh": ["捷豹"]},
        "url": "https://example.org/jaguar",
    },
    {
        "id": "P-1",
        "name": "Panthera onca",
        "aliases": ["Jaguar"],
        "description": "wild cat that hunts prey in the jungle",
        "types": ["animal"],
        "links": ["P-4"],
    },
    {"id": "P-2", "name": "Tata Motors", "types": ["company"], "links": ["007", "P-3"]},
    {"id": "P-3", "name": "Land Rover", "types": ["company"], "links": ["007", "P-2"]},
    {"id": "P-4", "name": "São Paulo", "types": ["city"], "links": ["P-1"]},
    {"id": '=cmd|"<script>"', "name": "Zorbex Industries", "url": "javascript:alert(1)"},
]

#: Each topic's words, and its articles as "title|short name|type|Chinese name".
WIKI = {
    "basketball points scored game season coach dunk playoffs": [
        "Michael Jordan|Jordan|basketball player|迈克尔·乔丹",
        "Larry Bird|Bird|basketball player|",
        "Chicago Bulls|Bulls|basketball team|芝加哥公牛",
        "Boston Celtics|Celtics|basketball team|",
        "National Basketball Association|NBA|league|",
    ],
    "learning research statistics professor paper model inference algorithm": [
        "Michael I. Jordan|Jordan|scientist|",
        "Andrew Ng|Ng|scientist|吴恩达",
        "David Blei|Blei|scientist|",
        "Stanford University|Stanford|university|斯坦福大学",
        "Python (programming language)|Python|programming language|",
    ],
    "kingdom border desert capital river king treaty population": [
        "Jordan|Jordan|country|约旦",
        "Syria|Syria|country|叙利亚",
        "Amman|Amman|city|安曼",
        "Damascus|Damascus|city|",
        "Dead Sea|Dead Sea|lake|死海",
    ],
    "jungle prey hunts species habitat wild forest predator": [
        "Jaguar|Jaguar|animal|美洲豹",
        "Python (snake)|Python|animal|",
        "Capybara|Capybara|animal|",
        "Amazon rainforest|Amazon|forest|",
        "Brazil|Brazil|country|巴西",
    ],
    "engine sedan factory cars drive luxury wheels sales": [
        "Jaguar Cars|Jaguar|company|捷豹",
        "Land Rover|Land Rover|company|",
        "Tata Motors|Tata|company|",
        "Ford Motor Company|Ford|company|",
        "Coventry|Coventry|city|",
    ],
}
REDIRECTS = {
    "Air Jordan": "Michael Jordan",
    "Panthera onca": "Jaguar",
    "NBA": "National Basketball Association",
}


def pytest_configure(config):
    """One cache for the run, which workers and subprocesses inherit. ENTLINK_TEST_CACHE names one to keep."""
    if "ENTLINK_TEST_CACHE" not in os.environ:
        folder = tempfile.TemporaryDirectory(prefix="entlink-tests-", ignore_cleanup_errors=True)
        config.add_cleanup(folder.cleanup)
        os.environ["ENTLINK_TEST_CACHE"] = folder.name
    os.environ["ENTLINK_CACHE"] = os.environ["ENTLINK_TEST_CACHE"]
    os.environ.pop("ENTLINK_KB", None)


@pytest.fixture(scope="session")
def starter():
    """A linker over the starter."""
    return entlink.load()


@pytest.fixture(scope="session")
def catalogue_file(tmp_path_factory):
    """CATALOGUE as JSON Lines."""
    path = tmp_path_factory.mktemp("catalogue") / "catalogue.jsonl"
    path.write_text("".join(json.dumps(row) + "\n" for row in CATALOGUE), encoding="utf-8")
    return path


@pytest.fixture(scope="session")
def catalogue_kb(catalogue_file):
    """The folder of the knowledge base built from CATALOGUE."""
    entlink.build(catalogue_file, path := catalogue_file.with_name("kb"), jobs=1)
    return path


def _articles():
    """Each article's title, Chinese name and markup: a lead, then sentences that link within its topic."""
    draw = random.Random(0)
    for topic, lines in WIKI.items():
        rows, words = [line.split("|") for line in lines], partial(draw.sample, topic.split())
        for title, _, kind, chinese in rows:
            text = f"'''{title.partition(' (')[0]}''' is a {kind} known for {' and '.join(words(2))}.\n\n"
            others = [row for row in rows if row[0] != title]
            for _ in range(12):
                first, second = (
                    f"[[{other}|{draw.choice([short, other.partition(' (')[0]])}]]"
                    for other, short, _, _ in draw.sample(others, 2)
                )
                text += "The {} of {} had {} and {} with {} in the {}. ".format(
                    *words(1), first, *words(2), second, *words(1)
                )
            yield title, chinese, f"{text}\n[[Category:{kind.capitalize()}]]"


@pytest.fixture(scope="session")
def wiki_dump(tmp_path_factory):
    """A folder with WIKI as a dump: pages, page_props and langlinks."""
    folder, articles = tmp_path_factory.mktemp("dump"), list(_articles())
    senses = "* [[Python (snake)]]\n* [[Python (programming language)]]"
    pages = [(title, "", text) for title, _, text in articles]
    pages += [("Python", "", f"'''Python''' may refer to:\n{senses}\n{{{{disambiguation}}}}")]
    pages += [(a, f"<redirect title={quoteattr(b)} />", f"#REDIRECT [[{b}]]") for a, b in REDIRECTS.items()]
    files = {
        "pages-articles.xml": '<mediawiki xml:lang="en"><siteinfo><sitename>Wikipedia</sitename>'
        "<dbname>enwiki</dbname><base>https://en.wikipedia.org/wiki/Main_Page</base><case>first-letter</case>"
        '<namespaces><namespace key="14">Category</namespace></namespaces></siteinfo>\n'
        + "".join(
            f"<page><title>{escape(title)}</title><ns>0</ns><id>{number}</id>{redirect}"
            f"<revision><text>{escape(text)}</text></revision></page>\n"
            for number, (title, redirect, text) in enumerate(pages, 1)
        )
        + "</mediawiki>\n",
        "page_props.sql": "CREATE TABLE `page_props` (`pp_page` int, `pp_propname` blob, `pp_value` blob);\n"
        "INSERT INTO `page_props` VALUES "
        + ",".join(f"({number},'wikibase_item','Q{number}')" for number in range(1, len(articles) + 1))
        + ";\n",
        "langlinks.sql": "CREATE TABLE `langlinks` (`ll_from` int, `ll_lang` blob, `ll_title` blob);\n"
        "INSERT INTO `langlinks` VALUES "
        + ",".join(f"({number},'zh','{row[1]}')" for number, row in enumerate(articles, 1) if row[1])
        + ";\n",
    }
    for name, content in files.items():
        (folder / f"enwiki-20260101-{name}").write_text(content, encoding="utf-8")
    return folder


@pytest.fixture(scope="session")
def wiki_kb(wiki_dump, tmp_path_factory):
    """The folder of the knowledge base built from WIKI, with its models."""
    entlink.build(wiki_dump, path := tmp_path_factory.mktemp("wiki") / "kb", jobs=1)
    return path
