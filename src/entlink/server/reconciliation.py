"""The Reconciliation API 0.2, which OpenRefine speaks: matching, suggestions, previews and data extension."""

from collections.abc import Callable, Iterable
from html import escape
from itertools import islice
from typing import Any, Literal

from fastapi import APIRouter, Response
from fastapi.responses import HTMLResponse, RedirectResponse
from pydantic import BaseModel, Field, TypeAdapter

from entlink import highlighting
from entlink.errors import InputError
from entlink.kb import KnowledgeBase
from entlink.results import Candidate, Entity
from entlink.server.fields import LinkOptions
from entlink.server.routing import FORM, Call, route
from entlink.server.settings import MAX_K
from entlink.text.phrases import phrase_keys

router = APIRouter(prefix="/reconcile", tags=["Reconciliation"])
Reply = dict[str, Any]

MATCH = 0.9  # the score from which OpenRefine may accept a candidate unseen
MAX_QUERY = 1000  # characters of a cell and its properties that are read
SUGGESTIONS = 10
PROPERTIES: dict[str, tuple[str, Callable[[Entity], Iterable[str | None]]]] = {
    "description": ("Description", lambda entity: [entity.description]),
    "types": ("Types", lambda entity: entity.types),
    "aliases": ("Aliases", lambda entity: entity.aliases),
    "url": ("URL", lambda entity: [entity.url]),
    "qid": ("Wikidata id", lambda entity: [entity.qid]),
}


class Reference(BaseModel):
    id: str
    name: str = ""


Value = str | int | float | bool | Reference | None


class Property(BaseModel):
    v: Value | list[Value]


class Query(BaseModel):
    query: str = ""
    type: str | list[str] | None = None
    type_strict: Literal["any", "should", "all"] = "any"
    limit: int = Field(5, ge=0)
    properties: list[Property] = []

    def phrases(self) -> list[str]:
        """The cell, and then the row's other cells."""
        values = [v for p in self.properties for v in (p.v if isinstance(p.v, list) else [p.v])]
        others = [(v.name or v.id) if isinstance(v, Reference) else str(v) for v in values if v is not None]
        return [self.query.strip(), *filter(None, map(str.strip, others))]

    def admits(self, entity: Entity) -> bool:
        """Whether it has the types asked for."""
        asked = [self.type] if isinstance(self.type, str) else self.type or []
        own = set(map(str.casefold, entity.types))
        has = [kind.casefold() in own for kind in asked if kind]
        return all(has) if self.type_strict == "all" or not has else any(has)


class Extension(BaseModel):
    ids: list[str]
    properties: list[Reference]


class Operation(LinkOptions):
    queries: str | None = Field(None, description='JSON, such as {"q0": {"query": "Lima", "type": "city"}}.')
    extend: str | None = Field(
        None, description='JSON, such as {"ids": ["Lima"], "properties": [{"id": "url"}]}.'
    )


class Prefix(BaseModel):
    prefix: str = ""
    cursor: int = Field(0, ge=0, le=1 << 30)


_QUERIES = TypeAdapter(dict[str, Query])


@route(router, "", Operation, post=FORM)
def reconcile(call: Call, asked: Operation) -> Reply:
    """Match a batch of names, or fetch entities' properties. With neither, describe the service."""
    if asked.queries is not None:
        queries = _QUERIES.validate_json(asked.queries)
        matches = _matches(call, list(queries.values()), asked.options())
        return {key: {"result": result} for key, result in zip(queries, matches, strict=True)}
    if asked.extend is not None:
        return _extended(call, Extension.model_validate_json(asked.extend))
    return _manifest(call)


def _manifest(call: Call) -> Reply:
    base = str(call.request.url.replace(query=""))
    return {
        "versions": ["0.2"],
        "name": "entlink",
        "serviceVersion": call.request.app.version,
        "identifierSpace": call.service.kb.settings.get("url", "urn:entlink:entity:").replace("{id}", ""),
        "schemaSpace": "urn:entlink:property:",
        "defaultTypes": [],
        "batchSize": min(100, call.service.settings.max_batch),
        "view": {"url": base + "/view?id={{id}}"},
        "preview": {"url": base + "/preview?id={{id}}", "width": 400, "height": 140},
        "suggest": {
            kind: {"service_url": base, "service_path": f"/suggest/{kind}"}
            for kind in ("entity", "type", "property")
        },
        "extend": {"propose_properties": {"service_url": base, "service_path": "/properties"}},
    }


def _matches(call: Call, queries: list[Query], options: dict[str, Any]) -> list[list[Reply]]:
    """Each row is a text of its own, in which the other cells are the context of the first."""
    call.service.check_batch(queries)
    results = []
    for query in queries:
        if query.type:
            call.service.check_types()
        text, spans = "", []
        for phrase in query.phrases():
            if not phrase or len(text) + len(phrase) > MAX_QUERY:
                break
            spans.append((len(text), len(text) + len(phrase)))
            text += f"{phrase}; "
        mentions = call.service.link([text], [spans], explain="candidates", **options)[0].mentions
        results.append(_result(call.service.kb, query, list(mentions[0].candidates) if mentions else []))
    return results


def _result(kb: KnowledgeBase, query: Query, candidates: list[Candidate]) -> list[Reply]:
    name = query.query.strip()
    if (known := kb.get(name)) and all(sense.entity != known for sense in kb.senses(name)):
        candidates = [Candidate(known, 1.0)]  # an id, and not also a name that others may share
    kept = [candidate for candidate in candidates if query.admits(candidate.entity)]
    none = max(0.0, 1 - sum(candidate.score for candidate in candidates))
    left = none + sum(candidate.score for candidate in kept) or 1  # so that a score is given the type
    return [
        {
            **_summary(candidate.entity, "type"),
            "score": round(100 * candidate.score / left, 2),
            "match": rank == 0 and _certain(kb, query, candidate.entity, candidate.score / left),
            "features": [{"id": "probability", "value": candidate.score}],
        }
        for rank, candidate in enumerate(kept[: min(query.limit, MAX_K)])
    ]


def _certain(kb: KnowledgeBase, query: Query, entity: Entity, score: float) -> bool:
    """Whether the best candidate may be accepted unseen. For a wiki's article that is a matter of its score.

    A catalogue has no counts of use to go by. There a name that only this entity bears, case and accents
    aside, is enough, and one that others of the type share needs another column as evidence.
    """
    if "url" in kb.settings and kb.entities.public[kb.number(entity.id)]:
        return score >= MATCH
    name, *context = query.phrases()
    if any(sense.entity != entity and query.admits(sense.entity) for sense in kb.senses(name)):
        return score >= MATCH and (bool(context) or name == entity.id)
    keys = phrase_keys([name, entity.name, *entity.aliases])
    return score >= MATCH or keys[0] in keys[1:]


def _summary(entity: Entity, types: str) -> Reply:
    kinds = [{"id": kind, "name": kind} for kind in entity.types]
    return {"id": entity.id, "name": entity.name, "description": entity.description, types: kinds}


def _extended(call: Call, asked: Extension) -> Reply:
    call.service.check_batch(asked.ids)
    wanted = list(dict.fromkeys(reference.id for reference in asked.properties))
    if unknown := set(wanted) - PROPERTIES.keys():
        raise InputError(f"There is no property {min(unknown)[:60]!r}. Choose from {', '.join(PROPERTIES)}.")

    def row(entity: Entity | None) -> Reply:
        return {p: [{"str": v} for v in PROPERTIES[p][1](entity) if v] if entity else [] for p in wanted}

    return {"meta": _properties(wanted), "rows": {id: row(call.service.kb.get(id)) for id in asked.ids}}


def _properties(ids: Iterable[str]) -> list[Reply]:
    return [{"id": id, "name": PROPERTIES[id][0]} for id in ids]


@route(router, "/properties", LinkOptions)
def propose_properties(call: Call, asked: LinkOptions) -> Reply:
    """The properties that can be added to a table as columns."""
    return {"type": call.request.query_params.get("type", ""), "properties": _properties(PROPERTIES)}


@route(router, "/suggest/entity", Prefix)
def suggest_entity(call: Call, asked: Prefix) -> Reply:
    """The entities that have this name or one spelt nearly like it."""
    matches = _matches(call, [Query(query=asked.prefix, limit=MAX_K)], {})[0]
    return _suggested((_summary(call.service.kb[match["id"]], "notable") for match in matches), asked)


@route(router, "/suggest/type", Prefix)
def suggest_type(call: Call, asked: Prefix) -> Reply:
    """The types that start so."""
    start = asked.prefix.casefold()
    kinds = (kind for key, kind in call.service.kb.memo(_types) if key.startswith(start))
    return _suggested(({"id": kind, "name": kind} for kind in kinds), asked)


def _types(kb: KnowledgeBase) -> list[tuple[str, str]]:
    vocabulary = kb.entities.types.vocabulary
    return sorted((kind.casefold(), kind) for kind in map(vocabulary.__getitem__, range(len(vocabulary))))


@route(router, "/suggest/property", Prefix)
def suggest_property(call: Call, asked: Prefix) -> Reply:
    """The properties that start so. In matching, any column is context whatever its property."""
    start = asked.prefix.casefold()
    found = [p for p in _properties(PROPERTIES) if p["name"].casefold().startswith(start)]
    return _suggested(found or [{"id": asked.prefix, "name": asked.prefix}], asked)


def _suggested(items: Iterable[Reply], asked: Prefix) -> Reply:
    return {"result": list(islice(items, asked.cursor, asked.cursor + SUGGESTIONS))}


@route(router, "/preview", Reference)
def preview(call: Call, asked: Reference) -> Response:
    """An entity's card, as a small page."""
    entity = call.service.kb[asked.id]
    return HTMLResponse(
        f"{highlighting.page_start()}"
        "<style>.entlink-page { padding: 0 } .entlink { line-height: 1.4 }</style>"
        f'<article class="entlink"><strong>{escape(entity.name)}</strong>'
        f'<div class="entlink-id">{escape(" · ".join([entity.id, *entity.types[:4]]))}</div>'
        f"<div>{escape(entity.description)}</div></article>{highlighting.PAGE_END}"
    )


@route(router, "/view", Reference)
def view(call: Call, asked: Reference) -> Response:
    """An entity's own web page, or else its card."""
    url = call.service.kb[asked.id].url or ""
    return RedirectResponse(url) if url.startswith(("https://", "http://")) else preview(call, asked)
