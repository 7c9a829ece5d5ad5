"""DBpedia Spotlight's protocol, in JSON. As in Spotlight, every scalar of a reply is a string."""

import re
from collections.abc import Callable
from functools import lru_cache
from typing import Any, Literal

from fastapi import APIRouter
from pydantic import Field

from entlink.errors import InputError
from entlink.kb import KnowledgeBase
from entlink.results import Document, Entity, Mention
from entlink.server.addresses import dbpedia_address
from entlink.server.errors import Refusal
from entlink.server.fields import LinkOptions, Probability
from entlink.server.routing import FORM, Call, route
from entlink.server.scheduling import Job
from entlink.server.settings import MAX_EXPLAINED

router = APIRouter(prefix="/rest", tags=["DBpedia Spotlight"])
Reply = dict[str, Any]
Links = list[tuple[Mention, Entity]]


class Query(LinkOptions):
    text: str = ""
    confidence: Probability = Field(0.5, description="The least score of a link.")
    support: int = Field(0, description="The least number of links to an entity.")
    types: str = Field("", description="Such as DBpedia:Person,DBpedia:Place.")
    policy: Literal["whitelist", "blacklist"] = "whitelist"
    sparql: str = Field("", description="Refused.")
    url: str = Field("", description="Refused: the server fetches nothing.")


@route(router, "/annotate", Query, post=FORM)
def annotate(call: Call, asked: Query) -> Job:
    """Link a text."""
    return _job(call, asked, _annotated, explain=len(asked.text) <= MAX_EXPLAINED)


def _annotated(kb: KnowledgeBase, asked: Query, links: Links) -> Reply:
    resources = [
        {
            "@URI": dbpedia_address(entity),
            **_facts(kb, entity),
            "@surfaceForm": mention.text,
            "@offset": str(mention.start),
            "@similarityScore": str(mention.score),
            "@percentageOfSecondRank": str(_second_rank(mention, 0)),
        }
        for mention, entity in links
    ]
    echoed = ("text", "confidence", "support", "types", "sparql", "policy")
    return {**{f"@{name}": str(getattr(asked, name)) for name in echoed}, "Resources": resources}


@route(router, "/spot", Query, post=FORM)
def spot(call: Call, asked: Query) -> Job:
    """Find a text's mentions."""
    return _job(call, asked, _spotted, explain=False)


def _spotted(kb: KnowledgeBase, asked: Query, links: Links) -> Reply:
    return _annotation(asked, [_form(mention) for mention, _ in links])


@route(router, "/candidates", Query, post=FORM)
def candidates(call: Call, asked: Query) -> Job:
    """List each mention's candidates that reach the confidence, the best first."""
    return _job(call, asked, _listed, explain=True)


def _listed(kb: KnowledgeBase, asked: Query, links: Links) -> Reply:
    forms = []
    for mention, _ in links:
        priors = {sense.entity.id: sense.score for sense in kb.senses(mention.text)}
        resources = [
            {
                "@label": candidate.entity.name,
                "@uri": dbpedia_address(candidate.entity).split("dbpedia.org/resource/", 1)[-1],
                "@contextualScore": str(candidate.score),
                "@percentageOfSecondRank": str(_second_rank(mention, rank)),
                "@priorScore": str(priors.get(candidate.entity.id, 0.0)),
                "@finalScore": str(candidate.score),
                **_facts(kb, candidate.entity),
            }
            for rank, candidate in enumerate(mention.candidates)
            if rank == 0 or (candidate.score >= asked.confidence and _wanted(kb, candidate.entity, asked))
        ]
        forms.append({**_form(mention), "resource": resources if resources[1:] else resources[0]})
    return _annotation(asked, forms)


def _job(
    call: Call, asked: Query, reply: Callable[[KnowledgeBase, Query, Links], Reply], explain: bool
) -> Job:
    kb, accepted = call.service.kb, call.request.headers.get("accept", "*/*")
    if asked.url:
        raise InputError("This server fetches no URL. Send the page's text in the field 'text'.")
    if "text" not in asked.model_fields_set:
        raise InputError("The field 'text' is missing or empty.")
    if asked.sparql:
        raise InputError("This server runs no SPARQL. Filter with 'types', or filter the reply.")
    if asked.types:
        call.service.check_types()
    if "json" not in accepted and "*/*" not in accepted:
        raise Refusal(406, "This endpoint replies in JSON only. Send Accept: application/json, or use /nif.")

    def finish(document: Document) -> Reply:
        return reply(
            kb, asked, [(m, m.entity) for m in document.mentions if m.entity and _wanted(kb, m.entity, asked)]
        )

    options = {"min_score": asked.confidence, **asked.options(), "explain": explain and "candidates"}
    return call.service.linking(asked.text, finish, **options)


def _wanted(kb: KnowledgeBase, entity: Entity, asked: Query) -> bool:
    if asked.support and _support(kb, entity) < asked.support:
        return False
    if not asked.types:
        return True
    listed = not _type_keys(asked.types).isdisjoint(_type_keys(",".join(entity.types)))
    return listed == (asked.policy == "whitelist")


@lru_cache(8)
def _type_keys(types: str) -> frozenset[str]:
    """What DBpedia:SoccerPlayer, schema.org/SoccerPlayer and "soccer player" have in common."""
    names = (re.split("[:/]", name)[-1] for name in types.lower().split(","))
    return frozenset(name.replace(" ", "").replace("isation", "ization") for name in names)


def _support(kb: KnowledgeBase, entity: Entity) -> int:
    return len(kb.inlinks.row(kb.number(entity.id)))


def _facts(kb: KnowledgeBase, entity: Entity) -> Reply:
    types = ",".join(f"DBpedia:{name.title().replace(' ', '')}" for name in entity.types)
    return {"@support": str(_support(kb, entity)), "@types": types}


def _second_rank(mention: Mention, rank: int) -> float:
    """The next candidate's score as a share of this one's."""
    scores = [candidate.score for candidate in mention.candidates[rank : rank + 2]]
    return scores[1] / scores[0] if len(scores) == 2 and scores[0] else 0.0


def _form(mention: Mention) -> Reply:
    return {"@name": mention.text, "@offset": str(mention.start)}


def _annotation(asked: Query, forms: list[Reply]) -> Reply:
    """Spotlight leaves an empty list out, and its clients fail on one."""
    return {"annotation": {"@text": asked.text, **({"surfaceForm": forms} if forms else {})}}
