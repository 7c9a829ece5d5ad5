"""CSV and TSV output: a row for each result, beside its document's fields."""

import csv
import io
import re
from collections.abc import Iterable, Iterator, Sequence
from typing import Any

from entlink.formats.columns import OTHER, Layout, json_default, to_json
from entlink.formats.documents import Fields, own_fields

LONG = 1000  # characters; a longer field is not repeated, or a book's rows would grow with its square
_FORMULA = re.compile(r"[\t\r\n]|\s*[=+\-@＝＋－＠]")
_NUMBER = re.compile(r"[+-]?[0-9]+(?:[.,][0-9]+)?")
_RESULT_COLUMNS = {
    "mentions": ("start", "end", "mention", "entity", "name", "score", "qid", "url"),
    "terms": ("start", "end", "term", "role", "concept", "score"),
    "related": ("entity", "name", "score", "source", "qid", "url"),
}


def cell(value: Any) -> str | int | float:
    """A value that no spreadsheet runs: what could open a formula gets an apostrophe before it."""
    if value is None:
        return ""
    if type(value) is int or type(value) is float:
        return value
    if not isinstance(value, str):
        value = to_json(value) if isinstance(value, list | dict | bool) else json_default(value)
    return f"'{value}" if _FORMULA.match(value) and not _NUMBER.fullmatch(value) else value


def header(layout: Layout, delimiter: str) -> str:
    """The first line. An input field with the name of one of entlink's columns gets ``input_`` before it."""
    own = [*_RESULT_COLUMNS[layout.result], *["candidates"] * layout.explain, *[OTHER] * _has_other(layout)]
    reserved = {"document", *own}
    names = []
    for name in layout.columns:
        if name in reserved:
            while name in reserved or name in layout.columns:
                name = f"input_{name}"
            reserved.add(name)
        names.append(cell(name))
    return _lines([["document", *names, *own]], delimiter)


def encode(documents: Sequence[Fields], first: int, layout: Layout, delimiter: str) -> str:
    """The rows of documents numbered from ``first``. A document without results keeps one row."""
    numbered = enumerate(documents, first)
    return _lines(
        (row for number, document in numbered for row in _rows(number, document, layout)), delimiter
    )


def _has_other(layout: Layout) -> bool:
    return layout.open or layout.given


def _rows(number: int, document: Fields, layout: Layout) -> Iterator[list[Any]]:
    fields = [number, *(cell(document.get(name)) for name in layout.columns)]
    other = layout.other_fields(document)
    for index, (result, own) in enumerate(list(_results(document, layout)) or [({}, {})]):
        if index == 1:
            fields = ["" if isinstance(value, str) and len(value) > LONG else value for value in fields]
            other = {name: value for name, value in other.items() if len(to_json(value)) <= LONG}
        row = [*fields, *(cell(result.get(name)) for name in _RESULT_COLUMNS[layout.result])]
        if layout.explain:
            row.append(cell(result.get("candidates")))
        if _has_other(layout):
            row.append(cell({**other, **own} or None))
        yield row


def _results(document: Fields, layout: Layout) -> Iterator[tuple[Fields, Fields]]:
    """Each row's result under its columns' names, and the fields that were given with it."""
    for item in document[layout.result]:
        if layout.result == "mentions":
            yield {**item, "mention": item["text"]}, own_fields(item) if layout.given else {}
        elif layout.result == "related":
            yield {**item, "source": item["source"]["text"]}, {}
        else:
            for concept in item["concepts"] or [{}]:
                yield {**item, "term": item["text"], "concept": concept.get("name"), **concept}, {}


def _lines(rows: Iterable[list[Any]], delimiter: str) -> str:
    buffer = io.StringIO()
    csv.writer(buffer, delimiter=delimiter).writerows(rows)
    return buffer.getvalue()
