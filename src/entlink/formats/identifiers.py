"""Entity ids as other tools spell them: Wikipedia, DBpedia and Wikidata addresses."""

import re
from urllib.parse import quote, unquote

UNKNOWN = "http://aksw.org/notInWiki/"
ABSOLUTE = re.compile(r"(?:https?|file|ftp)://|urn:")
_PAGE = re.compile(
    r"https?://(?:[\w.-]+\.)?(?:wikipedia\.org/wiki|dbpedia\.org/(?:resource|page)|wikidata\.org/(?:entity|wiki))/"
)


def address_of(id: str, url: str | None) -> str:
    """An entity's URL, or where it has no safe one, an address made from its id."""
    return url if url and ABSOLUTE.match(url) else f"urn:entlink:entity:{quote(id, safe='')}"


def entity_of(address: str) -> str | None:
    """The title or Wikidata id in an address; None for "unknown". Any other address is its own id."""
    if "/notInWiki/" in address:
        return None
    if page := _PAGE.match(address):
        return unquote(address[page.end() :]).replace("_", " ")
    return address
