"""The models here restate the shapes that the Reconciliation API 0.2 gives its replies."""

import json
from typing import Annotated, Literal

import pytest
from pydantic import BaseModel, Field, TypeAdapter

Template = Annotated[str, Field(pattern=r"\{\{id\}\}")]


class Shape(BaseModel, strict=True, extra="forbid"):
    pass


class Named(Shape):
    id: str
    name: str


class Feature(Shape):
    id: str
    value: bool | float


class Match(Named):
    description: str = ""
    score: float
    match: bool = False
    type: list[Named | str] = []
    features: list[Feature] = []


class Suggestion(Named):
    description: str = ""
    notable: list[Named | str] = []


class View(Shape):
    url: Template


class Preview(View):
    width: int
    height: int


class Endpoint(Shape):
    service_url: str
    service_path: str


class Manifest(Shape):
    versions: list[Literal["0.2"]] = Field(min_length=1)
    name: str
    identifierSpace: str
    schemaSpace: str
    serviceVersion: str
    defaultTypes: list[Named]
    batchSize: int
    view: View
    preview: Preview
    suggest: dict[Literal["entity", "type", "property"], Endpoint]
    extend: dict[Literal["propose_properties"], Endpoint]


class Extension(Shape):
    meta: list[Named]
    rows: dict[str, dict[str, list[dict[Literal["str"], str]]]]


RESULTS = TypeAdapter(dict[str, dict[Literal["result"], list[Match]]])
SUGGESTIONS = TypeAdapter(dict[Literal["result"], list[Suggestion]])


def reconcile(client, *queries):
    batch = {f"q{number}": query for number, query in enumerate(queries)}
    reply = RESULTS.validate_json(client.post("/reconcile", data={"queries": json.dumps(batch)}).text)
    assert list(reply) == list(batch)
    return [entry["result"] for entry in reply.values()]


def test_the_manifest_leads_to_working_services(private):
    manifest = Manifest.model_validate_json(private.get("/reconcile").text)

    def get(endpoint, **params):
        return private.get(endpoint.service_url + endpoint.service_path, params=params)

    for kind, prefix, ids in [
        ("entity", "tata motors", ["P-2"]),
        ("type", "Ci", ["city"]),
        ("property", "u", ["url"]),
    ]:
        result = SUGGESTIONS.validate_json(get(manifest.suggest[kind], prefix=prefix).text)["result"]
        assert [suggestion.id for suggestion in result] == ids
    assert get(manifest.suggest["type"], prefix="Ci", cursor=1).json() == {"result": []}
    assert {"id": "url", "name": "URL"} in get(manifest.extend["propose_properties"]).json()["properties"]
    assert "British maker" in private.get(manifest.preview.url.replace("{{id}}", "007")).text
    assert private.get(manifest.view.url.replace("{{id}}", "007")).headers["location"].endswith("/jaguar")


def test_a_hostile_entity_is_shown_as_text(private):
    response = private.get("/reconcile/view", params={"id": '=cmd|"<script>"'})
    assert (response.status_code, "<script>" in response.text, "&lt;script&gt;" in response.text) == (
        200,
        False,
        True,
    )


def test_a_clear_name_or_an_id_matches_and_an_ambiguous_name_does_not(private):
    clear, by_id, ambiguous = reconcile(
        private, {"query": " sao paulo"}, {"query": "007"}, {"query": "Jaguar"}
    )
    assert [(m.id, m.match) for m in clear + by_id] == [("P-4", True), ("007", True)]
    assert {(m.id, m.match) for m in ambiguous} == {("007", False), ("P-1", False)}
    assert ambiguous[0].score >= ambiguous[1].score


@pytest.mark.parametrize(
    ("more", "ids"),
    [
        ({"type": "Animal"}, ["P-1"]),
        ({"type": ["company", "city"], "type_strict": "should"}, ["007"]),
        ({"type": ["company", "city"], "type_strict": "all"}, []),
        ({"limit": 0}, []),
    ],
)
def test_types_and_limits(private, more, ids):
    assert [match.id for match in reconcile(private, {"query": "Jaguar", **more})[0]] == ids


def test_other_columns_are_context_and_other_rows_are_not(wiki):
    values = ["Chicago Bulls", [{"id": "Q12", "name": "Syria"}, "Amman", 7, True]]
    queries = [{"query": "Jordan", "properties": [{"pid": "p", "v": value}]} for value in values]
    results = reconcile(wiki, *queries)
    assert [result[0].id for result in results] == ["Michael Jordan", "Jordan"]
    assert results == [reconcile(wiki, query)[0] for query in queries]


def test_queries_without_a_usable_name_match_nothing(private):
    queries = {"query": ""}, {"properties": [{"pid": "p", "v": "Land Rover"}]}, {"query": "Jaguar " * 500}
    assert reconcile(private, *queries) == [[], [], []]


def test_data_extension(private):
    asked = {"ids": ["007", "none"], "properties": [{"id": "types"}, {"id": "qid"}]}
    reply = Extension.model_validate_json(
        private.get("/reconcile", params={"extend": json.dumps(asked)}).text
    )
    assert reply.rows == {"007": {"types": [{"str": "company"}], "qid": []}, "none": {"types": [], "qid": []}}


@pytest.mark.parametrize(
    ("field", "value", "status"),
    [
        ("queries", "{", 400),
        ("queries", '{"q": {"limit": -1}}', 400),
        ("queries", '{"a": {}, "b": {}, "c": {}, "d": {}}', 413),
        ("extend", '{"ids": [], "properties": [{"id": "height"}]}', 400),
    ],
)
def test_bad_batches(private, field, value, status):
    assert private.post("/reconcile", data={field: value}).status_code == status
