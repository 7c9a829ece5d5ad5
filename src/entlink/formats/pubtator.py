"""PubTator: ``id|t|title`` and ``id|a|abstract`` lines, then a tab-separated line for each mention."""

import re
from collections.abc import Iterable, Iterator

from entlink.errors import InputError
from entlink.formats.documents import OFFSETS, Fields, check_span, gold_mention, misreading

TEXT = re.compile(r"([^\s|]+)\|([ta])\|")
_UNKNOWN = ("", "-", "-1")


def parse(lines: Iterable[str], source: str) -> Iterator[tuple[int, Fields]]:
    """Each document and its first line. The text is the title, a space and the abstract."""
    first = 0
    document: Fields = {}
    for number, line in enumerate(lines, 1):
        line = line.lstrip("\ufeff").rstrip("\r\n")
        part = TEXT.match(line)
        if part and part[2] == "t":
            if document:
                yield first, document
            first, document = number, {"id": part[1], "text": line[part.end() :], "mentions": []}
        elif part and part[1] == document.get("id"):
            document["text"] += " " + line[part.end() :]
        elif line.strip():
            try:
                _add_mention(document, [cell.strip() for cell in line.split("\t")])
            except InputError as error:
                raise InputError(f"{source}, line {number}: {error}") from None
    if document:
        yield first, document


def _add_mention(document: Fields, cells: list[str]) -> None:
    belongs = len(cells) >= 4 and cells[0] == document.get("id")
    if belongs and cells[1][:1].isalpha():  # a relation between two entities
        return
    if not (belongs and all(cell.isdecimal() and len(cell) < 12 for cell in cells[1:3])):
        raise InputError(
            "this is not a line of PubTator. After a document's id|t|title line, give its id, start, end, "
            "mention, type and entity, separated by tabs."
        )
    start, end = int(cells[1]), int(cells[2])
    check_span(document["text"], start, end)
    if complaint := misreading(document["text"], start, end, cells[3]):
        raise InputError(f"{complaint}. {OFFSETS}")
    kind, ids = (*cells[4:], "", "")[:2]
    entities = [part.strip() for part in re.split(r"[|+;]", ids) if part.strip() not in _UNKNOWN]
    document["mentions"].append({**gold_mention(start, end, entities), "type": kind})
