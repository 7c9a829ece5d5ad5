"""Entities as the Semantic Web names them."""

import re
from urllib.parse import quote, unquote

from entlink.formats.identifiers import address_of
from entlink.results import Entity

_WIKIPEDIA = re.compile(r"https?://([a-z-]+)\.wikipedia\.org/wiki/(.+)")
_ESCAPED = re.compile(r'["%<>?\\^`{|}#]')  # DBpedia writes all else as it is


def dbpedia_address(entity: Entity) -> str:
    """DBpedia's address for a Wikipedia article. Any other entity keeps its own."""
    if not (article := _WIKIPEDIA.fullmatch(entity.url or "")):
        return address_of(entity.id, entity.url)
    chapter = "" if article[1] == "en" else f"{article[1]}."
    title = _ESCAPED.sub(lambda match: quote(match[0]), unquote(article[2]))
    return f"http://{chapter}dbpedia.org/resource/{title}"
