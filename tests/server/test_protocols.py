"""Other linkers' own clients. Their default addresses are public, so each call names the test's server."""

import html

import pytest
import spotlight
import tagme
from pynif import NIFCollection

from entlink.results import Entity, Facts
from entlink.server.addresses import dbpedia_address

TEXT = "😀 Michael Jordan scored & flew to Amman."
LINKS = [(2, 16, "Michael Jordan"), (34, 39, "Amman")]
DBPEDIA = "http://dbpedia.org/resource/"


@pytest.fixture(autouse=True)
def _unescape(monkeypatch):
    monkeypatch.setattr(tagme.HTML_PARSER, "unescape", html.unescape, raising=False)  # gone since Python 3.9


def test_tagme_tags_and_spots(wiki):
    annotations = list(tagme.annotate(TEXT, "token", api=f"{wiki.address}/tagme/tag").get_annotations(0.1))
    assert [(a.begin, a.end, a.entity_title) for a in annotations] == LINKS
    assert (annotations[0].entity_id, annotations[0].mention) == (1, "Michael Jordan")
    spots = tagme.mentions(TEXT, "token", api=f"{wiki.address}/tagme/spot").mentions
    assert [(spot.begin, spot.end, spot.mention) for spot in spots] == LINKS
    assert tagme.annotate("", "token", api=f"{wiki.address}/tagme/tag").annotations == []


def test_tagme_adds_abstracts_and_categories(wiki):
    asked = {"text": TEXT, "include_abstract": "true", "include_categories": "true", "epsilon": "0.3"}
    annotation = wiki.get("/tagme/tag", params=asked).json()["annotations"][1]
    assert "Amman is a city" in annotation["abstract"]
    assert annotation["dbpedia_categories"] == ["City"]


def test_tagme_relates_titles_and_ids(wiki, linker):
    api, score = f"{wiki.address}/tagme/rel", linker.kb.relatedness("Michael Jordan", "Larry Bird")
    pairs = [("Michael Jordan", "Larry Bird"), ("Amman", "No such page")] * 60
    assert list(tagme.relatedness_title(pairs, "token", api=api)) == list(
        zip(pairs, [score, None] * 60, strict=True)
    )
    by_id = tagme.relatedness_wid([(1, 2), (1, 999), (-999, 10**30)], "token", api=api)
    assert [rel for _, rel in by_id] == [score, None, None]


def test_tagme_ids_of_a_catalogue_round_trip(private):
    a, b = tagme.annotate("Tata Motors, Land Rover", "token", api=f"{private.address}/tagme/tag").annotations
    api = f"{private.address}/tagme/rel"
    by_id = tagme.relatedness_wid((a.entity_id, b.entity_id), "token", api=api)
    by_title = tagme.relatedness_title((a.entity_title, b.entity_title), "token", api=api)
    assert a.entity_id < 0 < by_id.get_relatedness() == by_title.get_relatedness()


def test_spotlight_annotates(wiki):
    found = spotlight.annotate(f"{wiki.address}/rest/annotate", TEXT, confidence=0.3)
    expected = [(start, name, DBPEDIA + name.replace(" ", "_")) for start, _, name in LINKS]
    assert [(r["offset"], r["surfaceForm"], r["URI"]) for r in found] == expected
    assert all(r["support"] == 4 and 0 <= r["percentageOfSecondRank"] < 1 for r in found)
    assert spotlight.annotate(f"{wiki.address}/rest/annotate", TEXT, support=5) == []
    reply = wiki.get("/rest/annotate", params={"text": TEXT}).json()
    assert {type(value) for value in reply["Resources"][0].values()} == {str}


@pytest.mark.parametrize(
    ("policy", "address"),
    [("whitelist", "urn:entlink:entity:P-4"), ("blacklist", "https://example.org/jaguar")],
)
def test_spotlight_filters_by_type(private, policy, address):
    filters = {"types": "DBpedia:City,Schema:Person", "policy": policy}
    found = spotlight.annotate(
        f"{private.address}/rest/annotate", "Jaguar Cars in São Paulo", filters=filters
    )
    assert [resource["URI"] for resource in found] == [address]


def test_spotlight_lists_candidates_and_spots(wiki, linker):
    address, text = f"{wiki.address}/rest/candidates", "Python, said the Chicago Bulls."
    resources = spotlight.candidates(address, text)[0]["resource"]
    ranked = linker.link(text, explain=True, min_score=0).mentions[0].candidates
    assert [(r["uri"], r["finalScore"]) for r in resources] == [
        (c.entity.id.replace(" ", "_"), c.score) for c in ranked
    ]
    assert spotlight.candidates(address, text, confidence=0.5)[-1]["resource"]["label"] == "Chicago Bulls"
    with pytest.raises(spotlight.SpotlightException, match="No surface forms"):
        spotlight.candidates(address, "nothing here")
    forms = wiki.post("/rest/spot", data={"text": TEXT}).json()["annotation"]["surfaceForm"]
    assert forms == [{"@name": name, "@offset": str(start)} for start, _, name in LINKS]


def test_what_the_protocols_refuse(wiki):
    for response, status, cause in [
        (wiki.get("/rest/annotate", params={"url": f"{wiki.address}/health"}), 400, "fetches no URL"),
        (wiki.get("/rest/annotate"), 400, "'text' is missing"),
        (wiki.get("/rest/annotate?text=a&sparql=SELECT"), 400, "SPARQL"),
        (wiki.get("/rest/annotate?text=a", headers={"accept": "text/xml"}), 406, "JSON only"),
        (wiki.post("/tagme/tag", json={"text": "a"}), 415, "takes a form"),
        (wiki.get("/tagme/tag?text=a&lang=it"), 400, "language 'it'"),
        (wiki.get("/tagme/rel?tt=Larry Bird Amman"), 400, "not a pair"),
        (wiki.post("/nif", content="See Amman"), 400, "not valid Turtle"),
    ]:
        assert (response.status_code, cause in response.json()["error"]) == (status, True), response.text


def nif_links(client, text, spans=(), headers=None):
    collection = NIFCollection(uri="http://example.org/collection")
    context = collection.add_context(uri="http://example.org/request_0", mention=text)
    for start, end in spans:
        context.add_phrase(beginIndex=start, endIndex=end)
    response = client.post("/nif", content=context.turtle, headers=headers)
    assert response.headers["content-type"].startswith("application/x-turtle")
    (answer,) = NIFCollection.loads(response.text, format="turtle").contexts
    assert (answer.mention, str(answer.uri)) == (text, str(context.uri))
    return sorted((phrase.beginIndex, phrase.endIndex, phrase.taIdentRef) for phrase in answer.phrases)


@pytest.mark.parametrize("headers", [None, {"content-type": "application/x-turtle;charset=UTF-8"}])
def test_nif_finds_links(wiki, headers):
    expected = [(start, end, DBPEDIA + name.replace(" ", "_")) for start, end, name in LINKS]
    assert nif_links(wiki, TEXT + '\n"""\\', headers=headers) == expected


def test_nif_links_exactly_the_given_spans(wiki):
    unknown = "http://aksw.org/notInWiki/flew"
    assert nif_links(wiki, TEXT, [(26, 30), (34, 39)]) == [(26, 30, unknown), (34, 39, DBPEDIA + "Amman")]


@pytest.mark.parametrize(
    ("url", "address"),
    [
        ("https://en.wikipedia.org/wiki/AC/DC", DBPEDIA + "AC/DC"),
        ("https://en.wikipedia.org/wiki/AT%26T", DBPEDIA + "AT&T"),
        ("https://en.wikipedia.org/wiki/Who%3F", DBPEDIA + "Who%3F"),
        ("https://de.wikipedia.org/wiki/K%C3%B6ln", "http://de.dbpedia.org/resource/Köln"),
        ("javascript:alert(1)", "urn:entlink:entity:a%20b"),
    ],
)
def test_addresses_are_spelt_as_dbpedia_does(url, address):
    assert dbpedia_address(Entity.of("a b", "A", Facts(url=url))) == address
