"""What the names of Wikimedia's files say, and which of them to read so that no page counts twice."""

import re
from collections.abc import Iterable
from dataclasses import dataclass
from pathlib import Path

from entlink.files import plain_name

_ROLES = {
    "pages": re.compile(r"\.xml(-p\d+p\d+)?$"),
    "page_props": re.compile(r"page_props.*\.sql$"),
    "langlinks": re.compile(r"langlinks.*\.sql$"),
    "siteinfo": re.compile(r"siteinfo.*\.json$"),
    "unused": re.compile(
        r"\.sql$|index\d*\.txt(-p\d+p\d+)?$|sums(\.txt|\.json)?$|^dumpstatus\.json$|^_success$"
    ),
}
_WIKI = re.compile(r"([a-z0-9_]*?wik[a-z]+)[-.]")
_WIKI_NAME = re.compile(r"[a-z][a-z0-9_-]{1,30}wik(i|tionary|ibooks|inews|iquote|isource|iversity|ivoyage)")
_DATE = re.compile(r"-(\d{8}|\d{4}-\d\d-\d\d|latest)-")
_EDITION = re.compile(
    r"-(?:(pages-articles-multistream|pages-articles|pages-meta-current)(\d*)|p\d+p\d+)\.xml"
)
_NOT_PAGES = re.compile(r"-(stub-|abstract|pages-logging|pages-meta-history)|-rss\.xml")
_PREFERENCE = (None, "pages-meta-current", "pages-articles", "pages-articles-multistream")


@dataclass(frozen=True)
class DumpFile:
    path: Path
    role: str  # a key of _ROLES
    wiki: str  # empty where the name does not say
    date: str
    edition: tuple[int, bool] | None  # the same for all parts of one copy of the pages; greater is better


def is_wiki_name(text: str) -> bool:
    """Whether the text is spelt like a wiki's name: ``enwiki``, ``zh_yuewiki``, ``dewikivoyage``."""
    return _WIKI_NAME.fullmatch(text) is not None


def dump_file(path: Path) -> DumpFile | None:
    """The file's place in a dump, or None if it is not part of one."""
    name = plain_name(path)
    role = next((role for role, pattern in _ROLES.items() if pattern.search(name)), None)
    if role is None:
        return None
    wiki, date, edition = _WIKI.match(name), _DATE.search(name), _EDITION.search(name)
    return DumpFile(
        path,
        "unused" if _NOT_PAGES.search(name) else role,
        wiki[1] if wiki else "",
        date[1].replace("-", "") if date else "",
        (_PREFERENCE.index(edition[1]), edition[2] == "") if edition else None,
    )


def one_copy(pages: Iterable[DumpFile]) -> list[DumpFile]:
    """Of one wiki's page files: the newest date, and there a whole dump rather than its parts."""
    unique = {(file.path.parent.resolve(), plain_name(file.path)): file for file in pages}.values()
    standard = {plain_name(file.path): file for file in unique if file.edition}.values()
    best = max(((file.date, file.edition) for file in standard), default=None)
    chosen = [file for file in standard if (file.date, file.edition) == best]
    chosen += [file for file in unique if not file.edition]
    return sorted(chosen, key=lambda file: re.sub(r"\d+", lambda number: number[0].zfill(12), file.path.name))


def companion(files: Iterable[DumpFile], role: str, date: str) -> Path | None:
    """The table of that date, or else the newest."""
    found = [file for file in files if file.role == role]
    return max(found, key=lambda file: (file.date == date, file.date)).path if found else None
