"""A folder of tables: a catalogue, counts in TSV files without headers, and the settings."""

import re
from collections.abc import Iterable, Iterator, Mapping, Sequence
from contextlib import closing
from dataclasses import dataclass
from pathlib import Path
from typing import Any

import orjson
import pyarrow as pa
import pyarrow.compute as pc
from pyarrow import csv

from entlink.errors import InputError
from entlink.files import AnyPath, open_bytes, read_lines, read_text
from entlink.sources.records import SCHEMAS
from entlink.sources.shards import FileShard, table

CATALOGUE, SETTINGS = "catalogue.jsonl", "settings.json"
REQUIRED = {"names": 3, "isa": 3, "roles": 3, "words": 4}  # columns; any further ones may be empty or absent
TABLES = tuple(REQUIRED)
SETTING_NAMES = ("language", "mentions", "url", "credit")
BLOCK_BYTES = 8 << 20
_COUNT = re.compile(r"\+?([0-9]+\.?[0-9]*|\.[0-9]+)([eE][-+]?[0-9]+)?")


@dataclass(frozen=True)
class CountsShard(FileShard):
    """One of the ``TABLES``. The is-a table has the layout of Probase: concept, instance, count."""

    name: str

    def read(self) -> Iterator[tuple[str, pa.Table]]:
        required = REQUIRED[self.name]
        with closing(read_lines(self.path)) as lines:
            first = next((line for line in lines if not line.isspace()), "").rstrip("\r\n").split("\t")
        empty, width = True, max(required, len(first))
        quoted = all(cell.startswith('"') and cell.endswith('"') for cell in first[:required])
        header = len(first) >= required and _is_heading(first[required - 1])
        for block in self._blocks(width, quoted):
            block, header = block.slice(int(header)), header and not len(block)
            try:
                columns = {
                    field.name: _column(values, field.type, index < required)
                    for index, (field, values) in enumerate(
                        zip(SCHEMAS[self.name], block.columns, strict=False)
                    )
                }
            except ValueError:
                raise self._fault(width) from None
            empty = empty and not len(block)
            yield table(self.name, columns)
        if empty:
            raise InputError(f"{self.path} has no rows with all their texts. Fill it, or leave it out.")

    def _blocks(self, width: int, quoted: bool) -> Iterator[pa.Table]:
        """The file's cells, trimmed, without the rows that lack a text."""
        names = list(map(str, range(width)))
        read = csv.ReadOptions(column_names=names, use_threads=False, block_size=2 * BLOCK_BYTES + 2)
        parse = csv.ParseOptions(
            delimiter="\t",
            quote_char=quoted and '"',
            invalid_row_handler=lambda row: "error" if row.text.strip() else "skip",
        )
        convert = csv.ConvertOptions(column_types=dict.fromkeys(names, pa.string()))
        with open_bytes(self.path) as file:
            while data := file.read(BLOCK_BYTES) + file.readline(BLOCK_BYTES):
                try:
                    data.decode()  # Arrow cannot report a short row that is not text
                    block = csv.read_csv(pa.BufferReader(data + b"\n"), read, parse, convert)
                except (pa.ArrowInvalid, UnicodeDecodeError):
                    raise self._fault(width) from None
                block = pa.table(list(map(pc.utf8_trim_whitespace, block.columns)), names)
                for index in range(SCHEMAS[self.name].types.count(pa.string())):
                    block = block.filter(pc.not_equal(block.column(index), ""))
                yield block

    def _fault(self, width: int) -> InputError:
        """Arrow does not count lines, so read again to name the bad one."""
        fields = list(SCHEMAS[self.name])[:width]
        names = ", ".join(field.name for field in fields)
        layout = f"Each line should hold {names}, separated by tabs, with plain numbers."
        numeric = [index for index, field in enumerate(fields) if field.type == pa.float32()]
        lines = ((number, line) for number, line in enumerate(read_lines(self.path), 1) if not line.isspace())
        for index, (number, line) in enumerate(lines):
            line = line.rstrip("\r\n")
            values = [value.strip(' "') for value in line.split("\t")]
            if len(values) == width:
                counts = [values[i] for i in numeric if values[i] or i < REQUIRED[self.name]]
                if all(map(_COUNT.fullmatch, counts)) or (index == 0 and _is_heading(counts[0])):
                    continue
            return InputError(f"{self.path}, line {number}, is {line[:80]!r}. {layout}")
        return InputError(f"{self.path} cannot be read as a table. {layout}")


def _is_heading(count: str) -> bool:
    word = count.strip(' "').lower()
    return word.isalpha() and word not in ("nan", "inf", "infinity")


def _column(values: pa.ChunkedArray, kind: pa.DataType, required: bool) -> pa.ChunkedArray:
    if kind == pa.string():
        return values
    counts = (values if required else pc.if_else(pc.equal(values, ""), None, values)).cast(kind)
    if not pc.all(pc.and_(pc.greater_equal(counts, 0), pc.is_finite(counts)), min_count=0).as_py():
        raise ValueError("not a count")
    return counts


def read_settings(path: Path) -> dict[str, str]:
    """The checked contents of a folder's settings file."""
    cure = f"It should be a JSON object with texts for any of {', '.join(SETTING_NAMES)}."
    try:
        settings = orjson.loads(read_text(path))
    except orjson.JSONDecodeError as error:
        raise InputError(f"{path} is not valid JSON ({error}). {cure}") from None
    if not isinstance(settings, dict):
        raise InputError(f"{path} holds no settings. {cure}")
    settings = {key: value for key, value in settings.items() if value not in (None, "")}
    for key, value in settings.items():
        if key not in SETTING_NAMES or not isinstance(value, str):
            raise InputError(f"{path} sets {key!r} to {value!r:.60}. {cure}")
    if settings.get("mentions", "all") not in ("names", "all"):
        raise InputError(f'{path} sets mentions to {settings["mentions"]!r}. Use "names" or "all".')
    if "{id}" not in settings.get("url", "{id}"):
        raise InputError(f"The url in {path} has no {{id}}. Put it where an entity's id belongs.")
    return settings


def _cell(value: object) -> str:
    if isinstance(value, str):
        return " ".join(value.split())
    if value is None or value != value:
        return ""
    return f"{value:.9g}"  # enough digits to give the same 32-bit float again


def write_tables(
    folder: AnyPath,
    entities: Iterable[Mapping[str, Any]],
    tables: Mapping[str, Iterable[Sequence[Any]]],
    settings: Mapping[str, Any],
) -> None:
    """Write a folder that builds again, streaming. Empty fields, and tables with no rows, are left out."""
    if unknown := set(tables).difference(TABLES):
        raise ValueError(f"Not among {TABLES}: {sorted(unknown)}")
    folder = Path(folder)
    folder.mkdir(parents=True, exist_ok=True)
    with (folder / CATALOGUE).open("wb") as file:
        for entity in entities:
            row = {key: value for key, value in entity.items() if value not in (None, "", [], (), {})}
            file.write(orjson.dumps(row, option=orjson.OPT_APPEND_NEWLINE | orjson.OPT_SERIALIZE_NUMPY))
    for name in TABLES:
        path = folder / f"{name}.tsv"
        with path.open("w", encoding="utf-8", newline="\n") as text:
            text.writelines("\t".join(map(_cell, values)) + "\n" for values in tables.get(name, ()))
        if not path.stat().st_size:
            path.unlink()
    kept = {key: settings[key] for key in SETTING_NAMES if settings.get(key)}
    (folder / SETTINGS).write_bytes(
        orjson.dumps(kept, option=orjson.OPT_INDENT_2 | orjson.OPT_APPEND_NEWLINE)
    )
