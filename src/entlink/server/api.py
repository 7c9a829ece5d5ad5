"""The JSON API: the Python API's calls, one at a time and in batches."""

from typing import Any

from fastapi import APIRouter

from entlink.errors import UnknownEntityError
from entlink.methods import METHODS
from entlink.results import Conceptualization, Document, Entity, Expansion
from entlink.server import fields, replies
from entlink.server.examples import examples
from entlink.server.routing import JSON, Call, route
from entlink.server.scheduling import Job
from entlink.server.settings import MAX_EXPLAINED, MAX_SPANS

router = APIRouter(tags=["entlink"])
Reply = dict[str, Any]


@route(router, "/api/link", fields.Link, replies.Document, post=JSON)
def link(call: Call, asked: fields.Link) -> Job | Reply:
    """Find the entities that a text names; or, with `spans`, link exactly those."""
    options = {"explain": asked.explain, **asked.options()}
    if asked.spans is None:
        return call.service.linking(asked.text, Document.to_dict, **options)
    return call.service.link([asked.text], [asked.spans], **options)[0].to_dict()


@route(router, "/api/link/batch", fields.LinkBatch, replies.Documents, get=False, post=JSON)
def link_batch(call: Call, asked: fields.LinkBatch) -> Reply:
    """Link several texts."""
    documents = call.service.link(asked.texts, asked.spans, explain=asked.explain, **asked.options())
    return {"documents": [document.to_dict() for document in documents]}


@route(router, "/api/concepts", fields.Text, replies.Conceptualization, post=JSON)
def concepts(call: Call, asked: fields.Text) -> Job:
    """Say what kind of thing each term of a short text is, in that context."""
    return Job("concepts", asked.text, {}, Conceptualization.to_dict)


@route(router, "/api/concepts/batch", fields.Texts, replies.Conceptualizations, get=False, post=JSON)
def concepts_batch(call: Call, asked: fields.Texts) -> Reply:
    """Find the concepts of several texts."""
    call.service.check_batch(asked.texts)
    return {"documents": [result.to_dict() for result in call.service.linker.concepts_many(asked.texts)]}


@route(router, "/api/expand", fields.Expand, replies.Expansion, post=JSON)
def expand(call: Call, asked: fields.Expand) -> Job:
    """List what else a short text is about."""
    return Job("expand", asked.text, _expansion_options(call, asked), Expansion.to_dict)


@route(router, "/api/expand/batch", fields.ExpandBatch, replies.Expansions, get=False, post=JSON)
def expand_batch(call: Call, asked: fields.ExpandBatch) -> Reply:
    """Expand several texts."""
    call.service.check_batch(asked.texts)
    results = call.service.linker.expand_many(asked.texts, **_expansion_options(call, asked))
    return {"documents": [result.to_dict() for result in results]}


def _expansion_options(call: Call, asked: fields.ExpandOptions) -> dict[str, Any]:
    call.service.check_method(asked.method)
    return {"k": asked.k, "context": asked.context, "similarity": asked.similarity, **asked.options()}


@route(router, "/api/entity", fields.Id, replies.Entity)
def entity(call: Call, asked: fields.Id) -> Reply:
    """Look an entity up by its id."""
    return _facts(call.service.kb[asked.id])


@route(router, "/api/entity/batch", fields.Ids, replies.Entities, get=False, post=JSON)
def entity_batch(call: Call, asked: fields.Ids) -> Reply:
    """Look several entities up."""
    call.service.check_batch(asked.ids)
    return {"entities": [found and _facts(found) for found in map(call.service.kb.get, asked.ids)]}


def _facts(found: Entity) -> Reply:
    return {
        **found.reference(),
        "description": found.description,
        "types": found.types,
        "aliases": found.aliases,
    }


@route(router, "/api/senses", fields.Name, replies.Senses)
def senses(call: Call, asked: fields.Name) -> Reply:
    """List what a name can mean."""
    return {"senses": [sense.to_dict() for sense in call.service.kb.senses(asked.name)]}


@route(router, "/api/relatedness", fields.Pair, replies.Score)
def relatedness(call: Call, asked: fields.Pair) -> Reply:
    """Say how closely two entities are related."""
    return {"score": call.service.kb.relatedness(asked.a, asked.b, asked.similarity)}


@route(router, "/api/relatedness/batch", fields.Pairs, replies.Scores, get=False, post=JSON)
def relatedness_batch(call: Call, asked: fields.Pairs) -> Reply:
    """Score several pairs."""

    def score(a: str, b: str) -> float | None:
        try:
            return call.service.kb.relatedness(a, b, asked.similarity)
        except UnknownEntityError:
            return None

    call.service.check_batch(asked.pairs)
    return {"scores": [score(a, b) for a, b in asked.pairs]}


@route(router, "/api/info", fields.Fields, replies.Info)
def info(call: Call, asked: fields.Fields) -> Reply:
    """Describe the knowledge base, the methods on offer and the limits."""
    service, facts = call.service, call.service.kb.describe()
    return {
        "version": call.request.app.version,
        "entities": facts["entities"],
        "languages": facts["languages"],
        "mentions": service.linker.options.mentions or facts["mentions"],
        "credit": facts.get("credit"),
        "methods": [
            {"name": name, "description": METHODS[name], "min_score": least}
            for name, least in service.methods.items()
        ],
        "limits": {
            "body_bytes": service.settings.max_body,
            "batch": service.settings.max_batch,
            "spans": MAX_SPANS,
            "explained_characters": MAX_EXPLAINED,
        },
        "examples": examples(service),
    }


@router.get("/health", response_model=replies.Health)
async def health() -> Reply:
    """Answers once the server is warm."""
    return {"status": "ok"}
