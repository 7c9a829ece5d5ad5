import html
import re
import unicodedata
from urllib.parse import quote, unquote

import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from entlink.sources.site import Site
from entlink.sources.wikitext.batch import read_pages


@pytest.fixture(scope="module")
def read(dumps):
    """The record of one page, checked for what must hold of any page, with the number of its problems."""

    def read_one(text, title="T", **site):
        xml = dumps.page("Before", "A [[b]]") + dumps.page(title, text) + dumps.page("After", "[[c]] d")
        tables = dict(read_pages(bytearray(xml.encode()), Site(**site)))
        tables["records"].validate(full=True)
        before, page, after = tables["records"].to_pylist()
        assert (before["text"], after["text"], len(before["links"]), len(after["links"])) == (
            "A b",
            "c d",
            1,
            1,
        )
        for link in page["links"] or ():
            assert link["target"]
            assert link["start"] == -1 or page["text"][link["start"] : link["end"]] == link["anchor"]
        return page | {"problems": len(tables.get("problems", ()))}

    return read_one


def links(page):
    return [(link["target"], link["anchor"], link["start"]) for link in page["links"] or ()]


@pytest.mark.parametrize(
    ("wikitext", "prose"),
    [
        ("{{Box|a={{b|c}}\n\n|d=e}}\nOne\ntwo.\n\n\nThree.", "One two.\nThree."),
        ("A.\n== Head ==\n* item\n: aside\n code\n----\n{|\n|x\n{|\n|y\n|}\nz\n|}\nB.", "A.\nB."),
        ("A<ref name=x/> b<REF name='y'>c {{d}}</ref >.<!-- [[e]] -->", "A b."),
        ("[[File:x.png|thumb|A [[b]] [http://x.org c]]]D [[Image:y.png]]e.[[fr:T]][[Category:X| ]]", "D e."),
        ("''A'' '''b''' '''''c''''' ''Jaws'''s", "A b c Jaws's"),
        ("a&nbsp;b &amp; &#233;&#x1F600; &bogus; R&D", "a b & é😀 &bogus; R&D"),
        ("<nowiki>[[a]] {{b}} ''&lt;</nowiki> <math>{{x^2</math> c", "[[a]] {{b}} ''< c"),
        ("x < y, a<br>b <span style='c'>d</span> <z>", "x < y, a b d <z>"),
        ("See [https://x.org/?a=b the site][//y.org] [1]. __NOTOC__", "See the site [1]."),
        ("A ({{IPA|x}}; {{b}}) , c ({{d}}; born 1) {{{1}}}.", "A, c (born 1)."),
        (
            "{{lang|fr|la ''mer''|italic=no}}, {{nowrap|1=a b}}, {{convert|5|to|6|km|mi}}",
            "la mer, a b, 5 to 6 km",
        ),
        ("1{{ndash}}2 a{{x}}b", "1–2 a b"),
        (
            "[[wikt:cat|cats]], [[:fr:Chat|chat]], [[#Part|below]], [[:Category:X]]",
            "cats, chat, below, Category:X",
        ),
        ("<!-- c -->* item\n<gallery>\nx.png|Caption\n</gallery>", None),
    ],
)
def test_prose(read, wikitext, prose):
    page = read(wikitext)
    assert (page["text"], page["problems"]) == (prose, 0)


def test_links_in_and_out_of_prose(read):
    page = read(
        "{{Box|[[a]]|[[b|bee]]s}}😀 [[train]]s, [[c| ''see'' ]] "
        "[[d]]<nowiki/>s<ref>[[e]]</ref> {{nowrap|[[f]]}}\n"
        "* [[g]]\n{|\n| [[h|aitch]]\n|}\n[[File:x|[[i]]]] [[Category:big_cats|key]] [[User:J]] [[{{k}}]]"
    )
    assert links(page) == [
        *[("A", None, -1), ("B", "bees", -1), ("Train", "trains", 2), ("C", "see", 10), ("D", "d", 14)],
        *[("E", "e", -1), ("F", "f", 17), ("G", "g", -1), ("H", "aitch", -1), ("I", "i", -1)],
    ]
    assert page["categories"] == ["Big cats"]


@pytest.mark.parametrize(
    ("written", "title"),
    [
        (" :new__york#Climate ", "New york"),
        ("Star Trek: Voyager", "Star Trek: Voyager"),
        ("%C3%A9t&eacute; 100%", "Été 100%"),
        ("Cafe&#769;\u200e", "Café"),
        ("ß", "ß"),
        ("თბილისი", "თბილისი"),
        ("a" * 256, None),
        ("a>b", None),
        ("a\nb", None),
    ],
)
def test_titles(read, written, title):
    assert [target for target, _, _ in links(read(f"[[{written}|x]]"))] == ([title] if title else [])


def reference_title(written):
    title = unicodedata.normalize("NFC", unquote(html.unescape(written))).partition("#")[0]
    title = " ".join(title.replace("_", " ").split())
    return title[:1].upper() + title[1:]


NAMES = st.text("abéжZ名😀 _\u3000", max_size=8).map("q{}".format)


@settings(derandomize=True, deadline=None, max_examples=60)
@given(
    st.lists(
        st.tuples(NAMES, st.booleans(), st.sampled_from(["", "#x"]), st.text("xé名", min_size=1)), min_size=1
    )
)
def test_links_equal_the_plain_reference(read, parts):
    wikitext = " ".join(
        f"[[{quote(name) if escaped else name}{part}|{label}]]" for name, escaped, part, label in parts
    )
    expected, prose = [], ""
    for target, label in re.findall(r"\[\[(.*?)\|(.*?)\]\]", wikitext):
        expected.append((reference_title(target), label, len(prose)))
        prose += label + " "
    page = read(wikitext)
    assert (links(page), page["text"]) == (expected, prose.strip())


def test_trails_and_capitals_follow_the_site(read):
    assert links(read("[[кот]]ами", language="ru")) == [("Кот", "котами", 0)]
    assert links(read("[[猫]]abc", language="zh")) == [("猫", "猫", 0)]
    assert links(read("[[izmir]]", language="tr")) == [("İzmir", "izmir", 0)]
    assert links(read("[[iPod]]", first_letter=False)) == [("iPod", "iPod", 0)]


@pytest.mark.parametrize(
    ("wikitext", "prose"),
    [
        ("-{甲}--{R|乙}-", "甲乙"),
        ("一-{zh-hant:乙; zh-hans:甲;}-二", "一甲二"),
        ("-{A|zh-cn:[[甲|甲&amp;]];zh-tw:乙}-", "甲&"),
        ("一-{H|甲=>zh-cn:乙}--{T|丙}-二", "一二"),
        ("-{注:甲}-[[-{乙}-]]", "注:甲乙"),
    ],
)
def test_chinese_variants(read, wikitext, prose):
    assert read(wikitext, language="zh")["text"] == prose


@pytest.mark.parametrize(
    ("wikitext", "description", "aliases"),
    [
        ("{{Short description|Old ''town''}}\n'''A''' is b.", "Old town", []),
        (
            "{{short description|none}}'''Ab''' ({{x|y}}; or '''Cd''') is ef. '''Fg''' too.",
            "Ab is ef.",
            ["Ab", "Cd"],
        ),
        (
            "''For b see c.''\n\n'''Mr. T''' met J. Doe in [[Wis. Dells]]. Then",
            "Mr. T met J. Doe in Wis. Dells.",
            ["Mr. T"],
        ),
        ("'''N'''ame of 2.5 things\n\nMore.", "Name of 2.5 things", []),
        ("'''東京'''（とうきょう）は都市。他。", "東京は都市。", ["東京"]),
        ("== Head ==\n'''Late''' text.", None, []),
        ("seven " * 500, ("seven " * 66).strip(), []),
    ],
)
def test_description_and_bold_names(read, wikitext, description, aliases):
    page = read(wikitext)
    assert (page["description"], [alias["text"] for alias in page["aliases"] or ()]) == (description, aliases)


@pytest.mark.parametrize(
    ("title", "mark"), [("M", "{{ Disambig|geo}}"), ("M", "__DISAMBIG__"), ("M (disambiguation)", "")]
)
def test_a_disambiguation_page_keeps_its_senses(read, title, mark):
    page = read(
        f"A [[word]]:\n* [[M (film)]], by [[Lang]]\n** [[M2]]\n== See also ==\n* [[N]]\n{mark}", title
    )
    assert (page["kind"], [link[0] for link in links(page)]) == (2, ["M (film)", "M2"])
    assert read(f"<!-- {mark} --> {{{{Other uses|M (disambiguation)}}}}")["kind"] == 0


@pytest.mark.parametrize(
    "opener", ["{{a|", "[[a|", "[[#", "{|\n", "<ref>", "<nowiki>", "<math>", "-{", "{{nobr|"]
)
def test_unclosed_markup_is_counted_and_the_rest_is_read(read, opener):
    page = read(opener * 100_000 + "\n\nSee [[Paris]].", language="zh")
    assert (page["problems"], links(page)[-1][0]) == (1, "Paris")


@pytest.mark.parametrize(
    "pair", [("{{a|", "}}"), ("{{nobr|", "}}"), ("[[a|", "]]"), ("[[File:a|", "]]"), ("-{", "}-")]
)
def test_deep_nesting(read, pair):
    page = read(pair[0] * 100_000 + pair[1] * 100_000 + " [[Paris]]", language="zh")
    assert (page["problems"], links(page)[-1][0]) == (0, "Paris")


PIECES = [
    *"[]{}|<>&#:;=*-_%()., \n'aé名（）😀\u200e",
    *[
        "[[",
        "]]",
        "{{",
        "}}",
        "{|",
        "|}",
        "-{",
        "}-",
        "''",
        "'''",
        "<ref>",
        "</ref>",
        "<!--",
        "-->",
        "<nowiki>",
        "</nowiki>",
        "<br>",
        "[http://x",
        "&amp;",
        "%C3",
        "[[a]]",
        "[[b|",
    ],
    *[
        "[[File:",
        "[[Category:",
        "zh-cn:",
        "zh-tw:",
        "{{lang|",
        "{{cvt|",
        "{{shortdesc|",
        "{{'}}",
        "\n\n",
        "\n*",
    ],
]


@settings(derandomize=True, deadline=None, max_examples=300)
@given(st.lists(st.sampled_from(PIECES), max_size=60).map("".join), st.sampled_from(["en", "zh"]))
def test_any_markup_gives_a_sound_record(read, wikitext, language):
    assert len(read(wikitext, language=language)["text"] or "") <= len(wikitext)
