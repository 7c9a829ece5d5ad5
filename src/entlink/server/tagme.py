"""TagMe's protocol. Its token and tuning parameters are accepted and ignored."""

import time
from datetime import UTC, datetime
from typing import Any

from fastapi import APIRouter
from pydantic import BaseModel

from entlink.errors import InputError
from entlink.kb import KnowledgeBase
from entlink.results import Document, Mention
from entlink.server.fields import LinkOptions
from entlink.server.routing import FORM, Call, route
from entlink.server.scheduling import Job

router = APIRouter(prefix="/tagme", tags=["TagMe"])
Reply = dict[str, Any]


class Spot(LinkOptions):
    text: str


class Tag(Spot):
    include_abstract: bool = False
    include_categories: bool = False


class Rel(BaseModel):
    lang: str | None = None
    tt: list[str] = []
    id: list[str] = []


@route(router, "/tag", Tag, post=FORM)
def tag(call: Call, asked: Tag) -> Job:
    """Link a text. `rho` is the probability that a link is right."""
    started, kb = time.perf_counter(), call.service.kb

    def reply(document: Document) -> Reply:
        annotations = [_annotation(kb, mention, asked) for mention in document.mentions]
        return {**_heading(kb, "tag", asked.lang, started), "annotations": annotations}

    return call.service.linking(asked.text, reply, **asked.options())


def _annotation(kb: KnowledgeBase, mention: Mention, asked: Tag) -> Reply:
    assert mention.entity
    number = kb.number(mention.entity.id)
    link = {"id": int(kb.entities.pages[number]) or -1 - number, "title": mention.entity.id}
    annotation = {**_spot(mention), **link, "rho": mention.score, "link_probability": mention.score}
    if asked.include_abstract:
        annotation["abstract"] = kb.lead(number)
    if asked.include_categories:
        annotation["dbpedia_categories"] = kb.entities.categories[number]
    return annotation


@route(router, "/spot", Spot, post=FORM)
def spot(call: Call, asked: Spot) -> Job:
    """Find a text's mentions."""
    started = time.perf_counter()

    def reply(document: Document) -> Reply:
        spots = [{**_spot(mention), "lp": mention.score} for mention in document.mentions]
        return {**_heading(call.service.kb, "spot", asked.lang, started), "spots": spots}

    return call.service.linking(asked.text, reply, **asked.options())


@route(router, "/rel", Rel, post=FORM)
def rel(call: Call, asked: Rel) -> Reply:
    """Score pairs of titles (`tt=Lima Buenos_Aires`) or of ids (`id=17 42`)."""
    started, kb = time.perf_counter(), call.service.kb
    if bool(asked.tt) == bool(asked.id):
        raise InputError("Give pairs of titles in tt, or else pairs of ids in id.")
    couples, find = (asked.tt, _by_title) if asked.tt else (asked.id, _by_id)
    call.service.check_batch(couples)
    results: list[Reply] = []
    for couple in couples:
        names = couple.split(" ")
        if len(names) != 2:
            raise InputError(
                f"{couple[:100]!r} is not a pair. Put one space between two, and _ within a title."
            )
        a, b = (find(kb, name) for name in names)
        if a and b:
            results.append({"couple": couple, "rel": kb.relatedness(a, b)})
        else:
            results.append({"couple": couple, "err": f"There is no entity {names[1] if a else names[0]}."})
    return {**_heading(kb, "rel", asked.lang, started), "result": results}


def _by_title(kb: KnowledgeBase, title: str) -> str | None:
    """Clients write spaces as underscores and put a capital first, which a catalogue's ids may not have."""
    written = (title.replace("_", " "), title)
    return next((id for id in (*written, *(w[:1].lower() + w[1:] for w in written)) if id in kb), None)


def _by_id(kb: KnowledgeBase, id: str) -> str | None:
    """An id is a wiki's page id. An entity with none has a negative one, which no page has."""
    if not (id.removeprefix("-").isdecimal() and len(id) < 11):
        return None
    number = -1 - int(id) if int(id) < 0 else kb.entities.number_of_page(int(id))
    return kb.entities.ids[number] if 0 <= number < len(kb) else None


def _spot(mention: Mention) -> Reply:
    return {"spot": mention.text, "start": mention.start, "end": mention.end}


def _heading(kb: KnowledgeBase, api: str, lang: str | None, started: float) -> Reply:
    return {
        "timestamp": datetime.now(UTC).strftime("%Y-%m-%dT%H:%M:%S"),
        "time": round(1000 * (time.perf_counter() - started)),
        "api": api,
        "lang": lang or kb.settings["language"],
    }
