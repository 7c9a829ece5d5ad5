import pytest
from hypothesis import given, settings
from hypothesis import strategies as st
from rdflib import Graph

from entlink import progress
from entlink.errors import InputError
from entlink.formats import nif

REQUEST = (
    nif.PREFIXES
    + """
<http://example.org/d#char=0,16> a nif:Context ; nif:isString "😀 Lima and AC/DC"@en .
<http://example.org/d#s> a nif:Sentence ; nif:referenceContext <http://example.org/d#char=0,16> ;
  nif:beginIndex 0 ; nif:endIndex 16 .
<http://example.org/d#char=11,16> nif:referenceContext <http://example.org/d#char=0,16> ;
  nif:beginIndex "11"^^xsd:long ; nif:endIndex "16"^^xsd:long ; nif:anchorOf "AC/DC" ;
  itsrdf:taIdentRef <http://dbpedia.org/resource/AC/DC>, <http://www.wikidata.org/entity/Q27593> .
[] nif:referenceContext <http://example.org/d#char=0,16> ; nif:beginIndex 2 ; nif:endIndex 6 ;
  itsrdf:taIdentRef <http://aksw.org/notInWiki/Lima> .
"""
)
quick = settings(derandomize=True, deadline=None, max_examples=150)


def test_spans_entities_and_unknowns():
    (document,) = nif.parse(REQUEST.encode("utf-8-sig"))
    assert document["id"] == "http://example.org/d#char=0,16"
    assert document["mentions"] == [
        {"start": 2, "end": 6, "entity": None},
        {"start": 11, "end": 16, "entity": "AC/DC", "alternatives": ["Q27593"]},
    ]


def test_a_reply_keeps_the_context_of_its_request():
    assert "\n<http://example.org/d#char=11,16> a " in nif.dumps(nif.parse(REQUEST))
    assert nif.parse(nif.dumps(nif.parse(REQUEST)))[0]["id"] == "http://example.org/d#char=0,16"


def test_a_span_that_misreads_is_kept_and_reported(capsys):
    with progress.reporting():
        (document,) = nif.parse(REQUEST.replace('"11"', '"12"'))
    assert document["mentions"][1]["start"] == 12
    assert "reads 'C/DC', not 'AC/DC'" in capsys.readouterr().err


@quick
@given(st.text(min_size=1), st.text(min_size=1), st.text(), st.sampled_from(["", "https://x.org/"]))
def test_any_text_id_and_address_survive(text, entity, noise, site):
    mention = {"start": 0, "end": len(text), "entity": entity, "score": 0.25}
    document = {"id": site + noise, "text": text, "mentions": [{**mention, "url": site + noise}]}
    turtle = nif.dumps([document, {"id": noise, "text": "", "mentions": []}])
    first, second = nif.parse(turtle)
    assert (first["text"], first["mentions"], second["mentions"]) == (text, [mention], [])
    assert len(set(Graph().parse(data=turtle, format="turtle").subjects())) == 3


@quick
@given(
    st.integers(0, len(REQUEST)), st.integers(0, 30), st.text('"\\<>@^#[](){}.;,:_-09uU\n\x00é', max_size=5)
)
def test_damage_gives_valid_documents_or_a_message(at, cut, inserted):
    try:
        documents = nif.parse(REQUEST[:at] + inserted + REQUEST[at + cut :])
    except InputError as error:
        assert "\n" not in str(error)
    else:
        assert all(0 <= m["start"] < m["end"] <= len(d["text"]) for d in documents for m in d["mentions"])


@given(
    st.lists(st.sampled_from(["a", "中", '"', "'", "\n", r"\"", r"\t", r"\\", r"\u00e9", r"\U0001F600"])),
    st.sampled_from(['"', "'", '"""', "'''"]),
)
def test_strings_read_as_rdflib_reads_them(pieces, quotes):
    turtle = f"{nif.PREFIXES}<urn:a> nif:isString {quotes}x{''.join(pieces)}x{quotes} ."
    try:
        expected = list(map(str, Graph().parse(data=turtle, format="turtle").objects()))
    except (SyntaxError, AssertionError):
        with pytest.raises(InputError):
            nif.parse(turtle)
    else:
        assert [document["text"] for document in nif.parse(turtle)] == expected


def test_old_line_ends_and_escaped_surrogate_pairs():
    assert nif.parse(REQUEST.replace("\n", "\r").replace("😀", r"\uD83D\uDE00")) == nif.parse(REQUEST)


@pytest.mark.parametrize(
    ("turtle", "cause"),
    [
        ("", "holds no document"),
        ("<a> <b> " + "[ <b> " * 5000, "not valid Turtle"),
        (REQUEST + "nonsense", "line 13, is not valid Turtle"),
        (REQUEST.encode("utf-16"), "not UTF-8"),
        (REQUEST.replace("😀", "\\uD83D"), "not UTF-8"),
        (REQUEST.replace("nif:endIndex 6", "nif:endIndex 60"), "ends after"),
        (REQUEST.replace("nif:endIndex 6", 'nif:endIndex "x"^^xsd:long'), "has no span"),
        (f"@prefix p: <a:{'x' * 5000}> . p:a p:b p:c .", "over 4,000 characters"),
        (f"<{'../' * 5000}> <b> 1 .", "over 4,000 characters"),
    ],
    ids=range(9),
)
def test_failures_name_their_cause(turtle, cause):
    with pytest.raises(InputError, match=cause):
        nif.parse(turtle)
