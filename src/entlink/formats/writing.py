"""Output formats. Encoding is apart from writing, so that workers can do it."""

import sys
from collections.abc import Callable, Iterator, Sequence
from contextlib import contextmanager
from dataclasses import dataclass
from pathlib import Path
from typing import IO, TYPE_CHECKING, Any

import orjson
from xopen import xopen

from entlink import files, highlighting
from entlink.errors import InputError
from entlink.formats import nif, spreadsheet
from entlink.formats.columns import Layout, json_default
from entlink.formats.documents import Fields
from entlink.formats.reading import SPREADSHEETS, SUFFIXES, suffix_of

if TYPE_CHECKING:
    from entlink.formats.terminal import Screen

FORMATS = ("table", "jsonl", "csv", "tsv", "nif", "html", "parquet")
FIXED_COLUMNS = ("csv", "tsv", "parquet")
DESCRIBED = ("table", "html")  # these show each entity's description, if they are given it
_SUFFIXES = {**{s: kind for s, kind in SUFFIXES.items() if kind in FORMATS}, ".html": "html", ".htm": "html"}
_DELIMITERS = {"csv": ",", "tsv": "\t"}


def output_format(asked: str | None, path: str | None) -> str:
    """As asked; else by the file's suffix; else a table on a terminal and JSON Lines anywhere else."""
    terminal = path is None and sys.stdout.isatty()
    suffix = suffix_of(path) if path else ""
    if asked is None and suffix in SPREADSHEETS:
        raise InputError(
            f"entlink does not write {suffix} files. Write a .csv file, which spreadsheets open."
        )
    chosen = asked or _SUFFIXES.get(suffix, "table" if terminal else "jsonl")
    if chosen not in FORMATS:
        raise InputError(f"There is no output format {chosen!r}. Choose from {', '.join(FORMATS)}.")
    if chosen == "parquet" and (terminal or (path and Path(path).suffix.lower() in files.COMPRESSED)):
        raise InputError("Parquet is binary, and compressed already. Write it with -o NAME.parquet.")
    return chosen


@dataclass(frozen=True)
class Encoder:
    """One of ``FORMATS``, with all that it needs to know."""

    format: str
    layout: Layout
    screen: "Screen | None" = None

    def encode(self, documents: Sequence[Fields], first: int) -> Any:
        """A piece of the output, for ``writer``. ``first`` is the number of the first document."""
        if self.format == "jsonl":
            return b"".join([orjson.dumps(d, json_default, orjson.OPT_APPEND_NEWLINE) for d in documents])
        if self.format == "parquet":
            from entlink.formats import parquet

            return parquet.encode(documents, self.layout)
        if self.format == "table":
            from entlink.formats import terminal

            text = terminal.encode(documents, first, self.layout.result, self.screen or terminal.Screen())
        elif self.format == "nif":
            text = "".join(nif.statements(document, n) for n, document in enumerate(documents, first))
        elif self.format == "html":
            text = "".join(highlighting.article(document, self.layout.result) for document in documents)
        else:
            text = spreadsheet.encode(documents, first, self.layout, _DELIMITERS[self.format])
        return text.encode()

    @contextmanager
    def writer(self, file: IO[bytes]) -> Iterator[Callable[[Any], None]]:
        """Writes pieces in order. What was written is a whole, valid file however the block ends."""
        if self.format == "parquet":
            from entlink.formats import parquet

            with parquet.writer(file, self.layout) as write_table:
                yield write_table
            return

        def write(piece: bytes) -> None:
            file.write(piece)
            if file is sys.stdout.buffer:
                file.flush()

        write(self._opening().encode())
        try:
            yield write
        finally:
            if self.format == "html":
                write(highlighting.PAGE_END.encode())

    def _opening(self) -> str:
        if self.format in _DELIMITERS:
            return spreadsheet.header(self.layout, _DELIMITERS[self.format])
        if self.format == "html":
            return highlighting.page_start()
        return nif.PREFIXES if self.format == "nif" else ""


@contextmanager
def opened(path: str | None) -> Iterator[IO[bytes]]:
    """The file, compressed as its suffix says; None is standard output."""
    try:
        if path is None:
            yield sys.stdout.buffer
        else:
            Path(path).parent.mkdir(parents=True, exist_ok=True)
            with xopen(path, "wb", threads=0) as file:
                yield file
    except BrokenPipeError:
        raise
    except OSError as error:
        raise InputError(
            f"Cannot write {path or 'the output'} ({error.strerror or error}). "
            "Check the path, its permissions and the free space."
        ) from error
