"""Streams of documents from files, folders and standard input."""

import os
import re
from collections.abc import Iterable, Iterator
from dataclasses import dataclass
from functools import partial
from itertools import islice
from operator import attrgetter
from pathlib import Path

from entlink import files, progress
from entlink.errors import InputError
from entlink.files import Advance, AnyPath
from entlink.formats import aida, pubtator
from entlink.formats.documents import MAX_TEXT, Fields, Record, parse

STDIN = "-"
KINDS = ("text", "jsonl", "csv", "tsv", "parquet", "nif", "aida", "pubtator")
SUFFIXES = {
    **files.FORMATS,
    **dict.fromkeys((".txt", ".text", ".md", ".rst", ""), "text"),
    **dict.fromkeys((".parquet", ".pq"), "parquet"),
    **dict.fromkeys((".ttl", ".nif", ".nt"), "nif"),
    ".aida": "aida",
    ".conll": "aida",
    ".pubtator": "pubtator",
}
SPREADSHEETS = (".xlsx", ".xls", ".ods", ".numbers")
_CURES = {
    **dict.fromkeys(SPREADSHEETS, 'Save the sheet as "CSV UTF-8".'),
    **dict.fromkeys((".pdf", ".doc", ".docx", ".odt", ".rtf", ".epub"), "Save its text as a .txt file."),
    **dict.fromkeys((".zip", ".tar", ".tgz", ".7z"), "Unpack it, and name the folder."),
}

_JSON_OPENING = re.compile(r'\{\s*"\w+"\s*:')


def suffix_of(path: str) -> str:
    return Path(files.plain_name(path)).suffix


def _walk(folder: str) -> Iterator[str]:
    """Files in order of name, without hidden ones or markers such as ``_SUCCESS``."""
    with files.reading(folder), os.scandir(Path(folder)) as listing:
        entries = sorted((e for e in listing if not e.name.startswith((".", "_"))), key=attrgetter("name"))
    for entry in entries:
        if entry.is_file():
            yield entry.path
        elif entry.is_dir(follow_symlinks=False):
            yield from _walk(entry.path)


@dataclass(frozen=True)
class Inputs:
    """Files and folders of documents (``-`` is standard input), and how to read them.

    ``kind`` is one of ``KINDS``, and overrides suffixes. ``lines`` makes each line of a text a document.
    ``column`` holds the text; None reads documents that have none. ``spans`` demands ``mentions``.
    ``literal`` is a text to read in place of any file.
    """

    paths: tuple[str, ...] = (STDIN,)
    kind: str | None = None
    lines: bool = False
    column: str | None = "text"
    spans: bool = False
    literal: str | None = None

    def __post_init__(self) -> None:
        if self.kind not in (None, *KINDS):
            raise InputError(f"There is no input format {self.kind!r}. Choose from {', '.join(KINDS)}.")
        for path in self.paths:
            if path != STDIN:
                with files.reading(path):
                    Path(path).stat()

    def files(self, without: str | None = None) -> Iterator[str]:
        """Every file to be read. A folder gives those of a known format, except the file ``without``."""
        for path in self.paths:
            if path == STDIN or not Path(path).is_dir():
                yield path
                continue
            found = False
            for file in _walk(path):
                if self.reads(file) and not (without and _same_file(file, without)):
                    found = True
                    yield file
            if not found:
                raise InputError(
                    f"{path} holds no .txt, .jsonl, .csv, .tsv or .parquet file. "
                    "Check the path, or name the format of its files with --from."
                )

    def reads(self, file: str) -> bool:
        """Whether a file of this name is read when it is found in a folder."""
        return self.kind is not None or suffix_of(file) in SUFFIXES

    def kind_of(self, path: str) -> str:
        """The format of one file: as asked, or by its suffix. Gold files are known by their first line."""
        if self.kind:
            return self.kind
        if cure := _CURES.get(suffix_of(path)):
            raise InputError(f"entlink does not read {suffix_of(path)} files such as {path}. {cure}")
        kind = SUFFIXES.get(suffix_of(path), "text")
        if path == STDIN or not Path(path).is_file():  # a pipe can be read only once
            return "jsonl" if kind == "text" and self._structured else kind
        if kind in ("text", "tsv"):
            with files.open_text(path, "replace") as file:
                first = file.read(1000).lstrip()
            if first.startswith(aida.START) and not self.lines:
                return "aida"
            if pubtator.TEXT.match(first):
                return "pubtator"
        return kind

    @property
    def _structured(self) -> bool:
        return self.spans or self.column != "text"

    def records(self, advance: Advance = lambda size: None, without: str | None = None) -> Iterator[Record]:
        """The documents, lazily and not yet parsed. ``advance`` is told of the bytes read from disk."""
        if self.literal is not None:
            yield from self._literal(self.literal)
            return
        for path in self.files(without):
            yield from self._read(path, advance)

    def parse(self, record: Record) -> Fields:
        """The checked document."""
        return parse(record, self.column, self.spans)

    def _literal(self, text: str) -> Iterator[Record]:
        if self.kind == "jsonl" or self._structured:
            if not text.lstrip().startswith("{"):
                raise InputError(
                    "--given and --column need documents, not plain text. "
                    'Pass -i FILE, or JSON such as {"text": "Lima", "mentions": [{"start": 0, "end": 4}]}.'
                )
            yield "The argument", 0, text
        elif self.lines:
            for number, line in enumerate(text.removesuffix("\n").split("\n"), 1):
                yield "The argument, line", number, {"id": str(number), "text": line.removesuffix("\r")}
        else:
            yield "The argument", 0, {"text": text}

    def _read(self, path: str, advance: Advance) -> Iterator[Record]:
        kind, name = self.kind_of(path), "Standard input" if path == STDIN else path
        place = f"{name}, line"
        rows: Iterable[tuple[int, str | Fields]]
        if kind == "parquet":
            from entlink.formats import parquet

            place, rows = f"{name}, row", parquet.read(path, advance)
        elif kind == "jsonl":
            yield from files.json_records(files.read_lines(path, advance), name)
            return
        elif kind == "csv" or kind == "tsv":
            key = self.column or "mentions"
            rows = files.read_rows(path, key, ("id", "mentions"), "csv" if kind == "csv" else "tsv", advance)
        elif kind == "nif":
            from entlink.formats import nif

            place, rows = (
                f"{name}, document",
                enumerate(nif.parse("".join(files.read_lines(path, advance)), name), 1),
            )
        elif kind in ("aida", "pubtator"):
            rows = (aida if kind == "aida" else pubtator).parse(files.read_lines(path, advance), name)
        elif self._structured:
            raise InputError(
                f"{name} is read as plain text, which has no columns or spans. Name its format with --from."
            )
        elif self.lines:
            prefix = "" if self.paths == (path,) else f"{_printable(path)}:"
            lines = enumerate(files.read_lines(path, advance), 1)
            rows = ((n, {"id": f"{prefix}{n}", "text": line.rstrip("\r\n")}) for n, line in lines)
        else:
            named = {} if path == STDIN else {"id": _printable(path)}
            place, rows = name, [(0, {**named, "text": _whole_text(path, name, advance)})]
        for number, row in rows:
            yield place, number, row


def _whole_text(path: str, name: str, advance: Advance) -> str:
    """A file as one document. Reading stops at the limit, so a huge file is refused at once."""
    with files.open_text(path) as file:
        text = "".join(islice(iter(partial(file.read, MAX_TEXT // 100), ""), 101))
    if len(text) > MAX_TEXT:
        raise InputError(f"{name} has over {MAX_TEXT:,} characters, too many for one document. Add --lines.")
    if _JSON_OPENING.match(text):
        progress.say(f"{name} is read as plain text. If it is JSON Lines, add --from jsonl.")
    if path != STDIN:
        advance(Path(path).stat().st_size)
    return text


def _same_file(path: str, other: str) -> bool:
    return Path(other).exists() and Path(path).samefile(other)


def _printable(path: str) -> str:
    """A path for an id: the same on every system, and valid text even if the file's name is not."""
    return os.fsencode(Path(path).as_posix()).decode(errors="replace")


def read_documents(
    path: AnyPath | Iterable[AnyPath],
    *,
    kind: str | None = None,
    lines: bool = False,
    column: str | None = "text",
    spans: bool = False,
) -> Iterator[Fields]:
    """Stream the documents of files or folders, in any input format, as dicts in the document format.

    The options are those of ``Inputs``. Pass ``spans=True`` for gold, so that its mentions are checked.
    """
    paths = [path] if isinstance(path, str | os.PathLike) else path
    inputs = Inputs(tuple(os.fspath(each) for each in paths), kind, lines, column, spans)
    return map(inputs.parse, inputs.records())
