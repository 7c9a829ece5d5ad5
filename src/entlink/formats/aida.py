"""AIDA-CoNLL TSV: a token a line, with B or I, the whole mention, its entity and perhaps its address."""

import re
from collections.abc import Iterable, Iterator
from itertools import chain

from entlink.errors import InputError
from entlink.formats.documents import Fields, gold_mention
from entlink.formats.identifiers import entity_of

START = "-DOCSTART-"
_ESCAPE = re.compile(r"(?:\\u[0-9a-fA-F]{4})+")


def parse(lines: Iterable[str], source: str) -> Iterator[tuple[int, Fields]]:
    """Each document and its first line. Tokens are joined by spaces, and sentences by line breaks."""
    first, name = 0, ""
    pieces: list[str] = []
    mentions: list[Fields] = []
    length, gap = 0, ""
    for number, line in enumerate(chain(lines, [START]), 1):
        cells = [cell.strip() for cell in line.lstrip("\ufeff").rstrip().split("\t")]
        token = cells[0]
        if token.startswith(START):
            if first:
                yield first, {"id": name or str(first), "text": "".join(pieces), "mentions": mentions}
            first, name = number, token.removeprefix(START).strip(" ()")
            pieces, mentions, length, gap = [], [], 0, ""
        elif cells == [""]:
            gap = "\n" if pieces else ""
        elif not first:
            raise InputError(f"{source}, line {number}: AIDA TSV must open with a {START} line. Add one.")
        else:
            start, end = length + len(gap), length + len(gap) + len(token)
            if cells[1:2] == ["B"] and len(cells) >= 4 and token:
                mentions.append(gold_mention(start, end, _entities(cells)))
            elif cells[1:2] == ["I"] and mentions and mentions[-1]["end"] == length:
                mentions[-1]["end"] = end
            elif cells[1:] not in ([], ["O"]):
                raise InputError(
                    f"{source}, line {number}: this is not a token of AIDA TSV. "
                    "Give the token alone, or with B or I, the mention and its entity, separated by tabs."
                )
            pieces += gap, token
            length, gap = end, " "


def _entities(cells: list[str]) -> list[str]:
    if cells[3] == "--NME--":
        return []
    if cells[4:] and cells[4].startswith("http"):
        return list(filter(None, [entity_of(cells[4])]))
    return [_ESCAPE.sub(_unescape, cells[3]).replace("_", " ")]


def _unescape(escapes: re.Match[str]) -> str:
    """Java's escapes, which are UTF-16 code units."""
    return bytes.fromhex(escapes[0].replace("\\u", "")).decode("utf-16-be", "replace")
