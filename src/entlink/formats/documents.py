"""The one document format, as plain dicts: checking what comes in, and merging results into it."""

from collections.abc import Iterable
from typing import Any

import orjson

from entlink.errors import InputError

Fields = dict[str, Any]
Record = tuple[str, int, str | Fields]
"""A document that is not yet checked: its place as a template for the number, that number, and its fields
or a line of JSON. Parsing waits so that workers can share it."""

MAX_TEXT = 50_000_000  # characters in one text
OFFSETS = "Count offsets in code points from 0, with the end exclusive."
LINK_FIELDS = frozenset(
    (
        "start",
        "end",
        "text",
        "entity",
        "name",
        "qid",
        "url",
        "description",
        "score",
        "candidates",
        "alternatives",
    )
)


def place_of(record: Record) -> str:
    """Where a record came from, such as ``news.jsonl, line 7``."""
    return f"{record[0]} {record[1]}" if record[1] else record[0]


def parse(record: Record, column: str | None = "text", spans: bool = False) -> Fields:
    """A checked document, with ``column`` as its ``text``. ``spans`` demands and checks ``mentions``."""
    document = record[2]
    try:
        if isinstance(document, str):
            document = _json_object(document)
        if column is not None:
            _take_text(document, column)
        if spans:
            _check_mentions(document)
    except InputError as error:
        raise InputError(f"{place_of(record)}: {error}") from None
    return document


def _json_object(line: str) -> Fields:
    try:
        document = orjson.loads(line.lstrip("\ufeff"))
    except orjson.JSONDecodeError as error:
        at = line[error.pos : error.pos + 20].strip()
        reason = f"{error.msg}, at {at!r}" if at else error.msg
        raise InputError(f"this is not valid JSON ({reason}). Write one whole object a line.") from None
    if not isinstance(document, dict):
        raise InputError('this is not a JSON object. Write one {"text": ...} a line.')
    return document


def _take_text(document: Fields, column: str) -> None:
    if column not in document:
        found = ", ".join(map(repr, document))[:200] or "none"
        raise InputError(
            f"there is no field {column!r} (found: {found}). Name the text's field with --column."
        )
    text = document[column]
    if text is None:  # how data frames save an empty cell
        text = ""
    elif not isinstance(text, str):
        raise InputError(f"{column!r} holds {repr(text)[:40]}, which is not text. Make it a string.")
    if column != "text" and document.get("text", text) != text:
        document["input_text"] = document["text"]
    document["text"] = text


def _check_mentions(document: Fields) -> None:
    cure = 'Give "mentions" as a list such as [{"start": 0, "end": 6}].'
    if "mentions" not in document:
        raise InputError(f"there are no spans. {cure}")
    mentions = document["mentions"]
    if mentions is None or mentions == "":
        mentions = []
    elif isinstance(mentions, str):  # a cell of a table
        try:
            mentions = orjson.loads(mentions)
        except orjson.JSONDecodeError:
            raise InputError(f"the mentions are not valid JSON. {cure}") from None
    if not isinstance(mentions, list):
        raise InputError(f"the mentions are not a list. {cure}")
    text = document.get("text")
    for mention in mentions:
        if not (isinstance(mention, dict) and _whole(mention, "start") and _whole(mention, "end")):
            raise InputError(f"the mention {repr(mention)[:60]} has no whole-number start and end. {cure}")
        check_span(text if isinstance(text, str) else None, mention["start"], mention["end"])
    document["mentions"] = mentions


def _whole(mention: Fields, key: str) -> bool:
    """Whether an offset is a whole number. Data frames write 6 as 6.0, which is put right."""
    if type(offset := mention.get(key)) is float and offset.is_integer():
        mention[key] = int(offset)
    return type(mention.get(key)) is int


def check_span(text: str | None, start: int, end: int) -> None:
    """Raise unless the span lies in the text."""
    if not 0 <= start < end:
        raise InputError(f"the span {start}-{end} is empty or negative. {OFFSETS}")
    if text is not None and end > len(text):
        raise InputError(f"the span {start}-{end} ends after the text's {len(text)} characters. {OFFSETS}")


def misreading(text: str, start: int, end: int, anchor: str) -> str | None:
    """A complaint if the span, punctuation and case aside, does not read as its stated ``anchor``."""
    span = text[start : min(end, start + 2 * len(anchor) + 60)]  # the cost stays that of the anchor
    written, stated = ("".join(filter(str.isalnum, part)).casefold() for part in (span, anchor))
    if written == stated:
        return None
    return f"the span {start}-{end} reads {span[:60]!r}, not {anchor[:60]!r}"


def first_misreading(document: Fields) -> str | None:
    """``misreading`` for the mentions that state their text. Offsets in bytes or UTF-16 units show here."""
    stated = (mention for mention in document["mentions"] if isinstance(mention.get("text"), str))
    return next(
        filter(None, (misreading(document["text"], m["start"], m["end"], m["text"]) for m in stated)), None
    )


def spans_of(document: Fields) -> list[tuple[int, int]]:
    """The spans of a document's mentions, for ``linker.link(text, spans)``."""
    return [(mention["start"], mention["end"]) for mention in document["mentions"]]


def gold_mention(start: int, end: int, entities: list[str]) -> Fields:
    """A labelled span. Further entities, which also count as right, become its ``alternatives``."""
    mention = {"start": start, "end": end, "entity": entities[0] if entities else None}
    return {**mention, "alternatives": entities[1:]} if entities[1:] else mention


def own_fields(mention: Fields) -> Fields:
    """The fields of a mention that entlink does not know, such as a tagger's label."""
    return {key: value for key, value in mention.items() if key not in LINK_FIELDS}


def carry_over(given: Iterable[Fields], linked: Iterable[Fields]) -> None:
    """Copy the given mentions' own fields to the links that were made of them, which come in their order."""
    for old, new in zip(given, linked, strict=True):
        if not old.keys() <= LINK_FIELDS:
            new.update(own_fields(old))
