"""A NIF web service, as GERBIL and ELEVANT call one."""

from typing import Any

from fastapi import APIRouter, Response

from entlink.formats import nif
from entlink.formats.documents import spans_of
from entlink.results import Mention
from entlink.server.addresses import dbpedia_address
from entlink.server.fields import LinkOptions
from entlink.server.routing import TURTLE, Call, route

router = APIRouter(tags=["NIF"])


@route(router, "/nif", LinkOptions, get=False, post=TURTLE)
def annotate_nif(call: Call, asked: LinkOptions) -> Response:
    """Link the contexts of a NIF document in Turtle. If it has spans, exactly those are linked."""
    documents = nif.parse(call.body, "The request")
    spans = [list(dict.fromkeys(spans_of(document))) for document in documents]
    texts = [document["text"] for document in documents]
    linked = call.service.link(texts, spans if any(spans) else None, **asked.options())
    for document, result in zip(documents, linked, strict=True):
        document["mentions"] = list(map(_fields, result.mentions))
    return Response(nif.dumps(documents), media_type=f"{TURTLE}; charset=UTF-8")


def _fields(mention: Mention) -> dict[str, Any]:
    """A slash in a title is escaped, because ELEVANT reads only what follows an address's last one."""
    fields = mention.to_dict()
    if mention.entity:
        start, resource, title = dbpedia_address(mention.entity).partition("dbpedia.org/resource/")
        fields["url"] = start + resource + title.replace("/", "%2F")
    return fields
