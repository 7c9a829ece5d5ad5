"""Entity ids as other tools spell them: Wikipedia, DBpedia and Wikidata addresses."""

import re
from urllib.parse import unquote

UNKNOWN = "http://aksw.org/notInWiki/"
_PAGE = re.compile(
    r"https?://(?:[\w.-]+\.)?(?:wikipedia\.org/wiki|dbpedia\.org/(?:resource|page)|wikidata\.org/(?:entity|wiki))/"
)


def entity_of(address: str) -> str | None:
    """The title or Wikidata id in an address; None for "unknown". Any other address is its own id."""
    if "/notInWiki/" in address:
        return None
    if page := _PAGE.match(address):
        return unquote(address[page.end() :]).replace("_", " ")
    return address
