"""Catalogues: CSV, TSV or JSON Lines with one entity a row, converted a column at a time."""

import re
from collections.abc import Callable, Iterator
from dataclasses import dataclass
from itertools import chain
from pathlib import Path
from typing import Any

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from entlink.errors import InputError
from entlink.files import Row, plain_name, read_rows
from entlink.parallel import chunks
from entlink.sources import cells
from entlink.sources.records import ALIAS, ENTITY, LABEL, LINK
from entlink.sources.shards import FileShard, table

BATCH_ROWS = 10_000
TEXTS = ("id", "name", "qid", "url", "description", "text")
LISTS = ("types", "categories", "keywords", "redirects", "links")
COLUMNS = (*TEXTS, *LISTS, "aliases", "labels", "popularity", "page")
_OTHER_NAMES = {
    "alias": "aliases",
    "synonyms": "aliases",
    "type": "types",
    "category": "categories",
    "keyword": "keywords",
}
_LABEL_COLUMN = re.compile(r"labels?[._: ]([a-z]{2,3}(?:-[a-z]+)*)")
_DECIMAL_COMMA = re.compile(r",(\d\d?|\d{4,})\s*$")


@dataclass(frozen=True)
class CatalogueShard(FileShard):
    """A whole catalogue."""

    def read(self) -> Iterator[tuple[str, pa.Table]]:
        empty = True
        for chunk in chunks(read_rows(self.path, ("name", "id"), COLUMNS), BATCH_ROWS):
            batch = _Batch(self.path, chunk)
            if empty:
                batch.check_alias_separator()
            empty = False
            yield table("records", batch.columns())
        if empty:
            raise InputError(f"{self.path} has no rows. Give it one entity a row, each with a name.")


def _column(key: str) -> str:
    folded = key.strip().lower()
    return _OTHER_NAMES.get(folded, folded)


def unused_columns(path: Path) -> list[str]:
    """The columns of a catalogue's first row that mean nothing to entlink."""
    _, row = next(read_rows(path, ("name", "id")), (0, {}))
    return [key for key in row if _column(key) not in COLUMNS and not _LABEL_COLUMN.fullmatch(_column(key))]


def _trimmed(texts: pa.Array, one_line: bool = True) -> pa.Array:
    """Without outer space, and null where nothing is left. In one line, control characters become spaces."""
    data = texts.buffers()[2].to_pybytes()
    if one_line and data and (b"\xc2\xa0" in data or np.frombuffer(data, np.uint8).min() < 32):
        texts = pc.replace_substring_regex(texts, r"\x1b\[[0-9;]*m", "")  # a terminal's colours
        texts = pc.replace_substring_regex(texts, r" *[\x00-\x1f\xa0][\x00-\x20\xa0]*", " ")
    texts = pc.utf8_trim_whitespace(texts)
    return pc.if_else(pc.equal(texts, ""), None, texts)


def _nest(sizes: Any, items: pa.Array, keep: pa.Array) -> pa.Array:
    """Lists of these sizes, of those ``items`` to ``keep``; null where none is left."""
    kept = np.concatenate([[0], np.cumsum(keep.to_numpy(zero_copy_only=False))])
    offsets = kept[np.append(0, np.cumsum(sizes))].astype(np.int32)
    return pa.ListArray.from_arrays(offsets, items.filter(keep), mask=pa.array(np.diff(offsets) == 0))


def _sizes(values: list[Any]) -> list[int]:
    return [len(value) if value else 0 for value in values]


def _split_cells(values: list[Any]) -> tuple[Any, pa.Array] | None:
    """Each cell's number of items, and the items, if every cell is a plain ``a|b``."""
    if not _only(values, str):
        return None
    texts = pc.utf8_ltrim_whitespace(pa.array(values, pa.string()).fill_null(""))
    if pc.any(pc.or_(pc.starts_with(texts, "["), pc.starts_with(texts, "{"))).as_py():
        return None
    lists = pc.split_pattern(texts, "|")
    return lists.value_lengths().to_numpy(), lists.flatten()


def _flat(values: list[Any]) -> list[Any]:
    return list(chain.from_iterable(filter(None, values)))


def _only(values: list[Any], *types: type) -> bool:
    return set(map(type, values)) <= {*types, type(None)}


class _Batch:
    """Some rows. A column that already has the right types goes to Arrow whole, others through ``cells``."""

    def __init__(self, path: Path, chunk: list[tuple[int, Row]]) -> None:
        self.path = path
        self.place = f"{path}, {'record' if plain_name(path).endswith('.json') else 'line'}"
        self.lines = [line for line, _ in chunk]
        self.rows = [row for _, row in chunk]
        self.keys: set[str] = set().union(*self.rows)
        for key in sorted(self.keys.difference(COLUMNS)):
            self._respell(key)

    def _respell(self, key: str) -> None:
        """Move ``Name``, ``alias`` or ``labels.zh`` to the column that is meant."""
        column = _column(key)
        if label := _LABEL_COLUMN.fullmatch(column):
            self.keys.add("labels")
            for row in self.rows:
                row["labels"] = row.get("labels") or {}
                if isinstance(row["labels"], dict) and key in row:
                    row["labels"][label[1]] = row[key]
        elif column in COLUMNS:
            self.keys.add(column)
            for row in self.rows:
                if key in row:
                    row.setdefault(column, row[key])

    def _raw(self, column: str) -> list[Any]:
        return [row.get(column) for row in self.rows]

    def _each(self, column: str, convert: Callable[[Any], Any]) -> list[Any]:
        converted = []
        for line, value in zip(self.lines, self._raw(column), strict=True):
            try:
                converted.append(None if value is None else convert(value))
            except ValueError as error:
                raise InputError(f"{self.place} {line}: {column} {value!r:.60} {error}.") from None
        return converted

    def _text(self, column: str) -> pa.Array:
        values = self._raw(column)
        texts = pa.array(values if _only(values, str) else self._each(column, cells.text), pa.string())
        return _trimmed(texts, one_line=column != "text")

    def _list(self, column: str) -> pa.Array:
        values = self._raw(column)
        if not (split := _split_cells(values)):
            if not (_only(values, list) and _only(flat := _flat(values), str)):
                flat = _flat(values := self._each(column, cells.texts))
            split = _sizes(values), pa.array(flat, pa.string())
        items = _trimmed(split[1])
        keep = items.is_valid()
        if column == "links":
            nowhere = pa.array(np.full(len(items), -1, np.int32))
            anchors = pa.nulls(len(items), pa.string())
            items = pa.StructArray.from_arrays([items, anchors, nowhere, nowhere], fields=list(LINK))
        return _nest(split[0], items, keep)

    def _aliases(self) -> pa.Array:
        def counts_of(mappings: list[Any]) -> list[Any]:
            return _flat([mapping.values() for mapping in mappings if mapping])

        values = self._raw("aliases")
        if split := _split_cells(values):
            counts: list[Any] = [None] * len(split[1])
        else:
            if not (_only(values, dict) and _are_counts(counts := counts_of(values))):
                counts = counts_of(values := self._each("aliases", cells.aliases))
            split = _sizes(values), pa.array(_flat(values), pa.string())
        names = _trimmed(split[1])
        items = pa.StructArray.from_arrays([names, _floats(counts)], fields=list(ALIAS))
        return _nest(split[0], items, names.is_valid())

    def check_alias_separator(self) -> None:
        """A column of mostly "a, b" and no bar may hold lists, or names like "Paris, Texas"."""
        filled = [value.strip() for value in self._raw("aliases") if isinstance(value, str) and value.strip()]
        plain = [value for value in filled if value[0] not in "[{" and re.search(r";|, ?\D|\D,", value)]
        if 2 * len(plain) >= len(filled) > 0 and not any("|" in value for value in filled):
            raise InputError(
                f"{self.path}: the aliases {plain[0]!r:.60} could be one name or several. Put | between names, "
                "or after one that stands alone."
            )

    def _popularity(self) -> pa.Array:
        values = self._raw("popularity")
        if _are_counts(values):
            return _floats(values)
        commas = any(isinstance(value, str) and _DECIMAL_COMMA.search(value) for value in values)
        return _floats(self._each("popularity", cells.count_with_decimal_comma if commas else cells.count))

    def columns(self) -> dict[str, pa.Array]:
        found = {column: self._text(column) for column in TEXTS if column in (*self.keys, "id", "name")}
        found["id"] = pc.coalesce(found["id"], found["name"])
        found["kind"] = pa.array(np.full(len(self.rows), ENTITY, np.int8))
        found |= {column: self._list(column) for column in LISTS if column in self.keys}
        if "aliases" in self.keys:
            found["aliases"] = self._aliases()
        if "labels" in self.keys:
            found["labels"] = pa.array(self._each("labels", cells.labels), pa.list_(LABEL))
        if "popularity" in self.keys:
            found["popularity"] = self._popularity()
        if "page" in self.keys:
            found["page"] = pa.array(self._each("page", cells.page_id), pa.int64())
        self._check_names(found)
        return found

    def _check_names(self, found: dict[str, pa.Array]) -> None:
        """A row may lack a name only to lay further names over an id. A sum or a footnote does not."""
        named = found["name"].is_valid()
        for column in {"aliases", "labels", "redirects"}.intersection(found):
            named = pc.or_kleene(named, pc.greater(pc.list_value_length(found[column]), 0))
        first = pc.index(pc.and_(pc.fill_null(named, False), found["id"].is_valid()), False).as_py()
        if first < 0:
            return
        if "name" in self.keys:
            raise InputError(
                f"{self.place} {self.lines[first]}, has no name. Give the row one, or remove it."
            )
        if "mentions" in self.keys:
            raise InputError(f"{self.path} holds documents, not entities. A catalogue's rows have a name.")
        raise InputError(
            f"{self.place} {self.lines[first]}, has no name, only {', '.join(sorted(self.keys)):.100}. "
            "Call the column of names 'name'."
        )


def _are_counts(values: list[Any]) -> bool:
    return _only(values, int, float) and all(0 <= value <= cells.MAX_COUNT for value in set(values) - {None})


def _floats(values: list[Any]) -> pa.Array:
    return pa.array(np.array(values, np.float32), from_pandas=True)  # None becomes NaN, and NaN null
