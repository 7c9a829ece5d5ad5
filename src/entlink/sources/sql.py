"""The page_props and langlinks tables of a dump. Rows of SQL are rewritten as CSV, which Arrow reads."""

import re
from collections.abc import Iterator
from dataclasses import dataclass

import pyarrow as pa
import pyarrow.compute as pc
from pyarrow import csv

from entlink.errors import InputError
from entlink.files import open_bytes
from entlink.sources.shards import FileShard, table

BATCH_BYTES = 8 << 20
MAX_LINE = 256 << 20
COLUMNS = {
    "page_props": ("pp_page", "pp_propname", "pp_value"),
    "langlinks": ("ll_from", "ll_lang", "ll_title"),
}
_COLUMN = re.compile(rb"[(,]\s*`(\w+)`\s+[a-zA-Z]")
_INSERT = re.compile(rb"(?:INSERT|REPLACE)[^(]{0,200}?(?:\(([`\w, ]{1,2000})\)\s*)?VALUES\s*")
_ESCAPE = re.compile(rb"\\[\\nrt0Z]")


@dataclass(frozen=True)
class SqlShard(FileShard):
    """One of the tables in ``COLUMNS``, as mysqldump writes it."""

    name: str

    def read(self) -> Iterator[tuple[str, pa.Table]]:
        for names, rows in self._batches():
            page, key, value = self._parse(names, rows)
            if self.name == "langlinks":
                keep = pc.not_equal(value, b"")
                columns = {"page": page, "lang": _decoded(key), "text": _decoded(value)}
                yield table("langlinks", {name: column.filter(keep) for name, column in columns.items()})
            else:
                yield table("properties", _properties(page, key, value))

    def _batches(self) -> Iterator[tuple[list[str], list[bytes]]]:
        """The column names, and runs of rows as ``1,'a'),(2,'b'``. No string holds a raw line end."""
        names: list[str] = []
        rows: list[bytes] = []
        definition: list[bytes] = []
        size, inserting = 0, False
        with open_bytes(self.path) as file:
            while line := file.readline(MAX_LINE):
                line = line.strip().removeprefix(b"\xef\xbb\xbf")
                if definition or line.startswith(b"CREATE TABLE"):
                    definition.append(line)
                    if line.endswith(b";") or len(definition) > 1000:
                        names, definition = [n.decode() for n in _COLUMN.findall(b" ".join(definition))], []
                    continue
                if insert := _INSERT.match(line):
                    names = re.findall(r"\w+", insert[1].decode()) if insert[1] else names
                    line, inserting = line[insert.end() :], True
                if not (inserting and line):
                    continue
                if not (line.startswith(b"(") and line.endswith((b");", b"),"))):
                    raise self._damaged()
                rows.append(line[1:-2])
                size, inserting = size + len(line), line.endswith(b",")
                if size >= BATCH_BYTES:
                    yield names, rows
                    rows, size = [], 0
        if inserting:
            raise self._damaged()
        self._check(names)
        if rows:
            yield names, rows

    def _damaged(self) -> InputError:
        return InputError(f"{self.path} is cut off or damaged: a row is not whole. Download it again.")

    def _check(self, names: list[str]) -> None:
        for column in COLUMNS[self.name]:
            if column not in names:
                raise InputError(
                    f"{self.path} defines no column {column}. Use the dump's {self.name}.sql.gz as published."
                )

    def _parse(self, names: list[str], rows: list[bytes]) -> list[pa.Array]:
        self._check(names)
        wanted = COLUMNS[self.name]
        data = b"\n".join(rows).replace(b"),(", b"\n").replace(b",_binary '", b",'")
        data = _ESCAPE.sub(lambda match: match[0] if match[0] == b"\\\\" else b" ", data)
        try:
            parsed = csv.read_csv(
                pa.BufferReader(data + b"\n"),
                csv.ReadOptions(column_names=names, use_threads=False, block_size=len(data) + 2),
                csv.ParseOptions(quote_char="'", escape_char="\\", newlines_in_values=True),
                csv.ConvertOptions(
                    column_types=dict(zip(wanted, (pa.int64(), pa.binary(), pa.binary()), strict=True)),
                    include_columns=wanted,
                ),
            )
        except (pa.ArrowInvalid, UnicodeDecodeError):
            raise self._damaged() from None
        page, key, value = (column.combine_chunks() for column in parsed.columns)
        return [page, key, pc.replace_substring(value, "\n", "),(")]  # a line end in a string was made above


def _decoded(values: pa.Array) -> pa.Array:
    try:
        return values.cast(pa.string())
    except pa.ArrowInvalid:  # MediaWiki cuts long values at a byte, even within a character
        return pa.array([value.decode(errors="ignore") for value in values.to_pylist()], pa.string())


def _properties(page: pa.Array, key: pa.Array, value: pa.Array) -> dict[str, pa.Array]:
    """One row for each property that matters, so a page may have several."""
    keep = pc.is_in(key, pa.array([b"wikibase_item", b"disambiguation", b"wikibase-shortdesc"]))
    page, key, value = page.filter(keep), key.filter(keep), _decoded(value.filter(keep))
    return {
        "page": page,
        "qid": pc.if_else(pc.equal(key, b"wikibase_item"), value, None),
        "disambiguation": pc.equal(key, b"disambiguation"),
        "description": pc.if_else(pc.equal(key, b"wikibase-shortdesc"), value, None),
    }
