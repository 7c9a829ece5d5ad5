"""Tables for people to read. Users' text is never taken for markup or for a terminal's control codes."""

import io
import re
import sys
from collections.abc import Iterable, Iterator, Sequence
from dataclasses import dataclass
from typing import IO, Any

from rich import box
from rich.console import Console, ConsoleOptions, Group, RenderableType
from rich.segment import Segment
from rich.table import Table
from rich.text import Text

from entlink.formats.documents import Fields
from entlink.highlighting import SURE

EXCERPT = 600  # characters of a document that are shown above its table
CANDIDATES = 4
GAP = 3  # between columns
_CONTROL = re.compile(r"[\x00-\x1f\x7f-\x9f\u2028-\u202e\u2066-\u2069]")
_NOTHING = {"mentions": "No links.", "terms": "No known terms.", "related": "Nothing related."}


@dataclass(frozen=True)
class Screen:
    """What the reader's terminal can show. It is measured once, and then travels to the workers."""

    width: int = 120
    colour: bool = False

    @classmethod
    def of(cls, stream: IO[str]) -> "Screen":
        if not stream.isatty():  # a pipe into head or less ends on the terminal that shows stderr
            return cls(cls.of(sys.stderr).width if sys.stderr.isatty() else cls.width)
        console = Console(file=stream)
        colour = console.color_system is not None and not (console.no_color or console.legacy_windows)
        return cls(max(console.width, 40), colour)

    def render(self, parts: Iterable[RenderableType]) -> str:
        buffer = io.StringIO()
        console = Console(
            file=buffer,
            width=self.width,
            height=25,
            color_system="standard" if self.colour else None,
            force_terminal=self.colour,
            force_jupyter=False,
            legacy_windows=False,
        )
        console.print(Group(*parts), crop=False)
        return "".join(line.rstrip(" ") + "\n" for line in buffer.getvalue().splitlines())


def plain(value: object, style: str = "") -> Text:
    """A value on one line, with a space for each control character, so that offsets still hold."""
    if isinstance(value, Text):
        return value
    if isinstance(value, float):
        value = f"{value:.2f}"
    elif isinstance(value, list | tuple):
        value = ", ".join(map(str, value))
    elif isinstance(value, dict):
        value = ", ".join(f"{key} {item}" for key, item in value.items())
    return Text(_CONTROL.sub(" ", "" if value is None else str(value)), style)


def table(
    header: Sequence[str], rows: Iterable[Sequence[Any]], width: int, clip: bool = False
) -> RenderableType:
    """Rows under a header. With ``clip`` the last column takes the room that is left, or is left out."""
    cells = [[plain(name, "bold") for name in header], *([plain(value) for value in row] for row in rows)]
    widths = [max([cell.cell_len for cell in column]) for column in zip(*cells, strict=True)]
    if clip:
        room = width - sum(widths[:-1]) - GAP * (len(header) - 1)
        if room < 16 or not any(row[-1] for row in cells[1:]):
            cells, widths = [row[:-1] for row in cells], widths[:-1]
        elif widths[-1] > room:
            widths[-1] = room
            for row in cells:
                row[-1].truncate(room, overflow="ellipsis")
    if (total := sum(widths) + GAP * (len(widths) - 1)) <= width:
        return _Columns(cells, widths, total)
    grid = Table(box=box.SIMPLE_HEAD, show_edge=False, pad_edge=False, border_style="dim")
    for name in cells[0]:
        grid.add_column(name, overflow="fold")
    for row in cells[1:]:
        grid.add_row(*row)
    return grid


@dataclass(frozen=True)
class _Columns:
    """A table that needs no wrapping. It looks like Rich's, which costs a millisecond a row."""

    rows: list[list[Text]]
    widths: list[int]
    total: int

    def __rich_console__(self, console: Console, options: ConsoleOptions) -> Iterator[Segment]:
        for number, row in enumerate(self.rows):
            if number == 1:
                yield from (Segment("─" * self.total, console.get_style("dim")), Segment.line())
            for cell, width in zip(row, self.widths, strict=True):
                yield from (
                    cell.render(console)
                    if cell.spans
                    else [Segment(cell.plain, console.get_style(cell.style))]
                )
                yield Segment.line() if cell is row[-1] else Segment(" " * (width + GAP - cell.cell_len))


def facts(pairs: Iterable[tuple[str, Any]]) -> Table:
    """Labelled values, one a line. Empty ones are left out."""
    grid = Table.grid(padding=(0, 2))
    grid.add_column(no_wrap=True)
    grid.add_column(overflow="fold")
    for label, value in pairs:
        if shown := plain(value):
            grid.add_row(plain(label, "dim"), shown)
    return grid


def encode(documents: Sequence[Fields], first: int, result: str, screen: Screen) -> str:
    """Each document's opening, and a table of its results."""
    parts: list[RenderableType] = []
    for number, document in enumerate(documents, first):
        parts += [Text()] * (number > 1)
        parts += _opening(document, result), *_results(document, result, screen.width)
    return screen.render(parts)


def _opening(document: Fields, result: str) -> Text:
    text = plain(document["text"][:EXCERPT].rstrip())
    for item in document[result]:
        span = item["source"] if result == "related" else item
        if span["start"] < EXCERPT:
            text.stylize("bold cyan", span["start"], span["end"])
    name = plain(f"{document['id']}: " if document.get("id") is not None else "", "dim")
    return Text.assemble(name, text, "…" if len(document["text"]) > EXCERPT else "")


def _results(document: Fields, result: str, width: int) -> Iterator[RenderableType]:
    items = document[result]
    if not items:
        yield plain(_NOTHING[result], "dim")
        return
    yield Text()
    if result == "terms":
        rows = [(plain(t["text"], "bold cyan"), t["role"], _scored(t["concepts"][:5])) for t in items]
        yield table(("Term", "Role", "Concepts"), rows, width)
        if document["concepts"] and len(items) > 1:
            yield Text.assemble("\n", plain("The whole text: ", "dim"), _scored(document["concepts"][:8]))
    elif result == "related":
        related = [(entity_label(r), r["score"], r["source"]["text"], _about(r)) for r in items]
        yield table(("Related", "Score", "From", "Description"), related, width, clip=True)
    elif any("candidates" in mention for mention in items):
        explained = (row for mention in items for row in _explained(mention))
        yield table(("Span", "Mention", "Candidates", "Score", "Signals"), explained, width)
    else:
        links = ((*_link(mention), _about(mention)) for mention in items)
        yield table(("Span", "Mention", "Entity", "Score", "Description"), links, width, clip=True)


def _link(mention: Fields) -> tuple[Text, ...]:
    span = plain(f"{mention['start']}-{mention['end']}", "dim")
    score = plain(float(mention["score"]), "green" if mention["score"] >= SURE else "yellow")
    return span, plain(mention["text"], "bold cyan"), entity_label(mention), score


def _explained(mention: Fields) -> Iterator[tuple[Any, ...]]:
    candidates = mention.get("candidates", [])[:CANDIDATES]
    chosen: Fields = next((c for c in candidates if c["entity"] == mention["entity"]), {})
    yield *_link(mention), _signals(chosen)
    for other in candidates:
        if other is not chosen:
            yield "", "", entity_label(other, "dim"), plain(other["score"], "dim"), _signals(other)


def _signals(candidate: Fields) -> Text:
    """The signals that count most, for or against."""
    shares = sorted(candidate.get("signals", {}).items(), key=lambda item: -abs(item[1]))[:4]
    return plain([f"{name} {share:+.2f}" for name, share in shares if abs(share) >= 0.005], "dim")


def entity_label(item: Fields, style: str = "") -> Text:
    """The id, and the name too where the id does not tell it."""
    if item["entity"] is None:
        return plain("unknown", "italic dim")
    if item["entity"].startswith(item["name"]):
        return plain(item["entity"], style)
    return Text.assemble(plain(item["name"], style), plain(f" ({item['entity']})", "dim"))


def _about(item: Fields) -> Text:
    return plain(item.get("description"), "dim")


def _scored(concepts: list[Fields]) -> Text:
    entries = (Text.assemble(plain(c["name"]), plain(f" {c['score']:.2f}", "dim")) for c in concepts)
    return Text(", ").join(entries)
