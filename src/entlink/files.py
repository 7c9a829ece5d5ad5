"""Users' files, compressed or not, as bytes, lines or rows. Every failure names the file and the cure."""

import csv
import lzma
import zlib
from collections.abc import Callable, Generator, Iterator, Sequence
from contextlib import ExitStack, contextmanager
from itertools import chain, islice
from os import PathLike
from pathlib import Path
from typing import IO, Any, Literal

import orjson
from xopen import xopen

from entlink.errors import InputError

AnyPath = str | PathLike[str]
Row = dict[str, Any]
Advance = Callable[[float], None]
Format = Literal["csv", "tsv", "jsonl"]

COMPRESSED = (".gz", ".bz2", ".xz", ".zst")
FORMATS: dict[str, Format] = {
    ".csv": "csv",
    ".tsv": "tsv",
    ".tab": "tsv",
    ".jsonl": "jsonl",
    ".ndjson": "jsonl",
    ".json": "jsonl",
}
MAX_CELL = 100_000_000  # characters
HEADER_WITHIN = 30  # lines
_DECOMPRESSORS = ("isal", "igzip", "zlib", "zstd", "_zstd", "backports.zstd", "compression.zstd")


def plain_name(path: AnyPath) -> str:
    """The file's name in lower case, without its compression suffix."""
    name = Path(Path(path).name.lower())
    return name.stem if name.suffix in COMPRESSED else name.name


def table_format(path: AnyPath) -> Format | None:
    """The kind of table that the file's name promises, if any."""
    return FORMATS.get(Path(plain_name(path)).suffix)


def _not_utf8(place: object) -> InputError:
    return InputError(f'{place} is not UTF-8 text. Save the file as UTF-8 ("CSV UTF-8" in a spreadsheet).')


@contextmanager
def reading(path: AnyPath) -> Iterator[None]:
    """Turn whatever goes wrong in reading ``path`` inside this block into an ``InputError``."""
    damaged = f"{path} is cut off or damaged ({{}}). Download or copy it again."
    try:
        yield
    except FileNotFoundError:
        raise InputError(f"There is no file {path}. Check the path.") from None
    except IsADirectoryError:
        raise InputError(f"{path} is a folder. Name a file in it.") from None
    except PermissionError:
        raise InputError(f"{path} may not be read. Check that it is a file, and its permissions.") from None
    except UnicodeDecodeError:
        raise _not_utf8(path) from None
    except (EOFError, OSError, lzma.LZMAError, zlib.error) as error:
        raise InputError(damaged.format(error)) from error
    except Exception as error:  # xopen picks among several decompressors, each with its own error type
        if type(error).__module__.startswith(_DECOMPRESSORS):
            raise InputError(damaged.format(error)) from error
        raise


@contextmanager
def open_bytes(path: AnyPath) -> Iterator[IO[bytes]]:
    """The file's uncompressed bytes; ``-`` is standard input. Do nothing but read inside the block."""
    with reading(path), xopen(path, "rb", threads=0) as file:
        yield file


def _text(file: AnyPath | IO[bytes], errors: str) -> IO[str]:
    return xopen(file, "rt", threads=0, encoding="utf-8-sig", errors=errors, newline="")


@contextmanager
def open_text(path: AnyPath, errors: str = "strict") -> Iterator[IO[str]]:
    """The file's UTF-8 text, without a byte order mark and with its line ends unchanged."""
    with reading(path), _text(path, errors) as file:
        yield file


def read_text(path: AnyPath) -> str:
    """The whole of ``open_text``."""
    with open_text(path) as file:
        return file.read()


def read_lines(path: AnyPath, advance: Advance | None = None) -> Generator[str, None, None]:
    """Lines with their ends. Those before an undecodable one are given, and the error names its number.

    Now and then ``advance`` is told how many more bytes of the file on disk are used up.
    """
    with reading(path), ExitStack() as stack:
        raw = stack.enter_context(Path(path).open("rb")) if advance and Path(path).is_file() else None
        told = 0
        for number, line in enumerate(stack.enter_context(_text(raw or path, "surrogateescape")), 1):
            try:
                line.isascii() or line.encode()
            except UnicodeEncodeError:
                raise _not_utf8(f"{path}, line {number},") from None
            if advance and raw and number % 64 == 0:
                advance(raw.tell() - told)
                told = raw.tell()
            yield line
        if advance and raw:
            advance(raw.tell() - told)


def read_rows(
    path: AnyPath,
    key_column: str | Sequence[str],
    columns: Sequence[str] = (),
    kind: Format | None = None,
    advance: Advance | None = None,
) -> Iterator[tuple[int, Row]]:
    """Stream CSV, TSV or JSON Lines as (line number, row), leaving out blank rows.

    The header of a spreadsheet is the first line that holds ``key_column``, or one of several. Those names
    and ``columns`` are matched in any letter case and given as spelt here; other names are kept. Cells stay
    text. A JSON row is given as it is, so it may lack the key. ``kind`` overrides the file's suffix.
    """
    keys = [key_column] if isinstance(key_column, str) else list(key_column)
    kind = kind or table_format(path)
    if kind is None:
        raise InputError(f"Cannot tell the format of {path}. End its name in .csv, .tsv or .jsonl.")
    lines = read_lines(path, advance)
    if kind == "jsonl":
        return ((number, json_row(path, number, line)) for _, number, line in json_records(lines, str(path)))
    return _sheet_rows(path, lines, keys, columns, "\t,;" if kind == "tsv" else ",;\t|")


def json_records(lines: Iterator[str], name: str) -> Iterator[tuple[str, int, str]]:
    """JSON Lines as (place, number, unparsed line). An array or an indented object is parsed whole."""
    place, opening = f"{name}, line", True
    for number, line in enumerate(lines, 1):
        if line.isspace():
            continue
        if opening and (line.lstrip().startswith("[") or line.strip() == "{"):
            try:
                whole = orjson.loads(line + "".join(lines))
            except orjson.JSONDecodeError as error:
                raise InputError(
                    f"{place} {number + error.lineno - 1}: this is not valid JSON ({error.msg}). "
                    "Write one whole object a line, or one array of objects."
                ) from None
            for index, item in enumerate(whole if isinstance(whole, list) else [whole], 1):
                yield f"{name}, item", index, orjson.dumps(item).decode()
            return
        opening = False
        yield place, number, line


def json_row(path: AnyPath, number: int, line: str) -> Row:
    """The object on one line of JSON Lines."""
    try:
        row = orjson.loads(line.lstrip("\ufeff"))  # joined files carry their marks along
    except orjson.JSONDecodeError as error:
        raise InputError(
            f"{path}, line {number}, is not valid JSON ({error.msg}). Write one whole object a line."
        ) from None
    if not isinstance(row, dict):
        raise InputError(f"{path}, line {number}, is not a JSON object. Write one {{...}} a line.")
    return row


def _fold(name: str) -> str:
    return name.strip().casefold()


def _find_header(
    path: AnyPath, lines: Iterator[str], keys: list[str], delimiters: str
) -> tuple[int, str, str]:
    """Read up to the header. Gives its line number, the line and its delimiter."""
    wanted = set(map(_fold, keys))
    first = ""
    for number, line in enumerate(islice(lines, HEADER_WITHIN), 1):
        first = first or line.strip()
        for delimiter in delimiters:
            cells = next(csv.reader([line[:100_000]], delimiter=delimiter, skipinitialspace=True), [])
            if wanted.intersection(map(_fold, cells)):
                # A single column has no delimiter, so commas in its cells are text.
                return number, line, delimiter if len(cells) > 1 else "\x1f"
    found = f"Its first line is {first[:80]!r}" if first else "It is empty"
    raise InputError(
        f"{path} has no column {keys[0]!r}. {found}. Give a column that name, in a header above the rows."
    )


def _records(
    path: AnyPath, lines: Iterator[str], delimiter: str, start: int
) -> Iterator[tuple[int, list[str]]]:
    """Each record's first line number and cells."""
    last = ""
    reader = csv.reader(
        ((last := line) for line in lines), delimiter=delimiter, skipinitialspace=True, strict=True
    )
    while True:
        number = start + reader.line_num
        try:
            yield number, next(reader)
        except StopIteration:
            return
        except csv.Error as error:
            if delimiter in "\t\x1f" and start + reader.line_num == number + 1 and last.count('"') % 2 == 0:
                yield number, last.rstrip("\r\n").split(delimiter)  # scripts write TSV without quoting
                continue
            raise InputError(
                f"{path}, line {number}, has a stray quotation mark or an overlong cell ({error}). "
                'Put the cell in quotes, and double each " inside it.'
            ) from None


def _sheet_rows(
    path: AnyPath, lines: Iterator[str], keys: list[str], columns: Sequence[str], delimiters: str
) -> Iterator[tuple[int, Row]]:
    csv.field_size_limit(max(csv.field_size_limit(), MAX_CELL))
    number, line, delimiter = _find_header(path, lines, keys, delimiters)
    records = _records(path, chain([line], lines), delimiter, number)
    number, header = next(records)
    spelling = {_fold(name): name for name in (*columns, *keys)}
    names = [spelling.get(_fold(cell), cell.strip()) for cell in header]
    while not names[-1]:
        names.pop()
    seen = set()
    for name in filter(None, names):
        if name in seen:
            raise InputError(f"{path}, line {number}, has two columns called {name!r}. Rename one.")
        seen.add(name)
    for number, cells in records:
        if not "".join(cells).strip() or (cells == header and len(names) > 1):
            continue
        if len(cells) != len(names):
            if "".join(cells[len(names) :]).strip():
                raise InputError(
                    f"{path}, line {number}, has {len(cells)} cells under a header of {len(names)}. "
                    f"Put quotes around a cell that holds {delimiter!r}."
                )
            cells += [""] * len(names)
        row = dict(zip(names, cells, strict=False))
        row.pop("", None)
        yield number, row
