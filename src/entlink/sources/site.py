"""What a wiki says of itself: in the header of its XML, and in its siteinfo file where there is one."""

import re
from dataclasses import dataclass, replace
from pathlib import Path
from typing import Any
from urllib.parse import urlsplit

import orjson
from lxml import etree

from entlink.errors import InputError
from entlink.files import open_bytes, read_text

HEADER_BYTES = 1 << 17


@dataclass(frozen=True)
class Site:
    name: str = ""  # such as enwiki
    language: str = "en"
    title: str = ""  # such as Wikipedia
    base: str = ""  # the address of its main page
    first_letter: bool = True  # whether titles begin with a capital
    namespaces: tuple[tuple[str, int], ...] = ()  # local names and aliases
    redirect_words: tuple[str, ...] = ()
    disambiguation_words: tuple[str, ...] = ()
    trail: str | None = None  # a character class: the letters that join a link's text

    def settings(self) -> dict[str, str]:
        """What a knowledge base built from this wiki should know of it."""
        found = {"language": self.language, "mentions": "names"}
        if not self.base.startswith(("http://", "https://")):
            return found
        prefix = re.match(r"[^{}]*?(/wiki/|index\.php/|title=)|[^{}]*/", self.base)
        host = urlsplit(self.base).netloc
        found["url"] = f"{prefix[0] if prefix else ''}{{id}}"
        found["credit"] = f"From {self.title or self.name} ({host}), by its contributors"
        if re.search(r"\.wik(ipedia|ivoyage|tionary|ibooks|iquote|isource|iversity)\.org$", host):
            found["credit"] += "; CC BY-SA 4.0"
        return found


def read_site(dump: Path, siteinfo: Path | None = None) -> Site:
    """The site of an XML dump. Fails if the file is no such dump or has no pages."""
    with open_bytes(dump) as file:
        head = file.read(HEADER_BYTES)
    header, page, _ = head.partition(b"<page>")
    refusal = f"{dump} is not a MediaWiki XML dump in UTF-8. Use a wiki's pages-articles file."
    if b"<mediawiki" not in header:
        raise InputError(refusal)
    if not page:
        raise InputError(
            f"{dump} has no pages: it is empty or cut off. Download the pages-articles file again."
        )
    try:
        root = etree.fromstring(header + b"</mediawiki>", etree.XMLParser(resolve_entities=False))
    except etree.XMLSyntaxError as error:
        raise InputError(f"{refusal} ({error.msg})") from None

    def field(name: str) -> str:
        return (root.findtext(f"{{*}}siteinfo/{{*}}{name}") or "").strip()

    name = field("dbname")
    guess = re.sub(r"wik[a-z]+$", "", name).replace("_", "-") or "en"
    site = Site(
        name=name,
        language=root.get("{http://www.w3.org/XML/1998/namespace}lang", guess).lower(),
        title=field("sitename"),
        base=field("base"),
        first_letter=field("case") != "case-sensitive",
        namespaces=tuple(
            (element.text, int(key))
            for element in root.iterfind(".//{*}namespace")
            if element.text and re.fullmatch(r"-?[0-9]{1,9}", key := element.get("key", ""))
        ),
    )
    if siteinfo is None:
        return site
    try:
        return _with_local_words(site, orjson.loads(read_text(siteinfo))["query"])
    except (ValueError, LookupError, TypeError, AttributeError, re.error) as error:
        raise InputError(
            f"{siteinfo} is not a wiki's siteinfo ({error}). Download it again, or remove it."
        ) from None


def _with_local_words(site: Site, query: dict[str, Any]) -> Site:
    entries = [*query.get("namespaces", {}).values(), *query.get("namespacealiases", ())]
    names = [
        (str(e[key]), int(e["id"]))
        for e in entries
        for key in ("*", "name", "alias", "canonical")
        if e.get(key)
    ]
    magic = {word["name"]: tuple(map(str, word["aliases"])) for word in query.get("magicwords", ())}
    return replace(
        site,
        namespaces=(*site.namespaces, *names),
        redirect_words=magic.get("redirect", ()),
        disambiguation_words=magic.get("disambiguation", ()),
        trail=_trail(query.get("general", {}).get("linktrail")),
    )


def _trail(pattern: str | None) -> str | None:
    """The character class in a PHP pattern like ``/^([a-zäöü]+)(.*)$/sDu``, if Python can read it."""
    if pattern is not None and pattern.startswith("/^()"):
        return ""
    found = re.search(r"\[[^\]^]+\]", pattern or "")
    if found is None or "\\p" in found[0]:
        return None
    return re.compile(re.sub(r"\\x\{(\w+)\}", lambda code: chr(int(code[1], 16)), found[0])).pattern
