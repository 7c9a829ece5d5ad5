"""Parquet in and out: a row for each document, with its results as a list of structs."""

from collections.abc import Callable, Iterator, Sequence
from contextlib import contextmanager
from pathlib import Path
from typing import IO, Any

import pyarrow as pa
import pyarrow.parquet as pq

from entlink import files
from entlink.errors import InputError
from entlink.formats.columns import OTHER, Layout, to_json
from entlink.formats.documents import Fields, own_fields

ROW_GROUP_BYTES = 16 << 20
_SCALARS = {str: pa.string(), int: pa.int64(), float: pa.float64(), bool: pa.bool_()}
_SPAN = [("start", pa.int64()), ("end", pa.int64()), ("text", pa.string())]
_LINK = [*((name, pa.string()) for name in ("entity", "name", "qid", "url")), ("score", pa.float64())]
_CONCEPTS = pa.list_(pa.struct([("name", pa.string()), ("score", pa.float64())]))
_CANDIDATES = pa.list_(pa.struct([*_LINK, ("signals", pa.map_(pa.string(), pa.float64()))]))


@contextmanager
def _opened(path: str) -> Iterator[pq.ParquetFile]:
    if not Path(path).is_file():
        raise InputError("Parquet cannot be read from a pipe. Name the file with -i.")
    with files.reading(path):
        try:
            with Path(path).open("rb") as file:
                yield pq.ParquetFile(file, buffer_size=1 << 20, pre_buffer=False)
        except (pa.ArrowException, ValueError, OverflowError) as error:
            reason = str(error).partition("\n")[0][:150]
            raise InputError(f"{path} cannot be read as Parquet ({reason}). Export it again.") from error


def read(path: str, advance: Callable[[float], None]) -> Iterator[tuple[int, Fields]]:
    """Each row and its number, a few hundred in memory at a time."""
    with _opened(path) as file:
        number, row_size = 1, Path(path).stat().st_size / max(file.metadata.num_rows, 1)
        for batch in file.iter_batches(batch_size=256, use_threads=False):
            yield from enumerate(batch.to_pylist(), number)
            number += len(batch)
            advance(row_size * len(batch))


def schema_of(path: str) -> dict[str, pa.DataType]:
    """The type of each column of a file."""
    with _opened(path) as file:
        return {field.name: field.type for field in file.schema_arrow}


def _result_types(layout: Layout) -> dict[str, pa.DataType]:
    if layout.result == "terms":
        term = pa.struct([*_SPAN, ("role", pa.string()), ("concepts", _CONCEPTS)])
        return {"terms": pa.list_(term), "concepts": _CONCEPTS}
    if layout.result == "related":
        return {"related": pa.list_(pa.struct([*_LINK, ("source", pa.struct([*_SPAN, *_LINK]))]))}
    mention = [*_SPAN, *_LINK]
    mention += [("candidates", _CANDIDATES)] * layout.explain + [(OTHER, pa.string())] * layout.given
    return {"mentions": pa.list_(pa.struct(mention))}


def schema(layout: Layout) -> pa.Schema:
    """The input's columns, then the results. Lists and objects that came from JSON stay JSON text."""
    types = {
        name: kind if isinstance(kind, pa.DataType) else _SCALARS.get(kind, pa.string())
        for name, kind in layout.columns.items()
    }
    return pa.schema({**types, **_result_types(layout), **({OTHER: pa.string()} if layout.open else {})})


def _fit(value: Any, kind: Any) -> tuple[bool, Any]:
    """Whether a column can hold the value without loss, and the value as it is stored."""
    if value is None or isinstance(kind, pa.DataType):
        return True, value
    if kind not in _SCALARS:
        return True, to_json(value)
    if type(value) is int:
        return (kind is int and abs(value) < 2**63) or (kind is float and abs(value) <= 2**53), value
    return type(value) is kind, value


def encode(documents: Sequence[Fields], layout: Layout) -> pa.Table:
    """Documents as a table of ``schema(layout)``."""
    rows = []
    for document in documents:
        row = {name: document[name] for name in layout.results}
        if layout.given:
            row["mentions"] = [
                {**mention, OTHER: to_json(own) if (own := own_fields(mention)) else None}
                for mention in row["mentions"]
            ]
        other = layout.other_fields(document)
        for name, kind in layout.columns.items():
            fits, value = _fit(document.get(name), kind)
            (row if fits else other)[name] = value
        rows.append({**row, OTHER: to_json(other)} if other else row)
    return pa.Table.from_pylist(rows, schema(layout))


@contextmanager
def writer(file: IO[bytes], layout: Layout) -> Iterator[Callable[[pa.Table], None]]:
    """Gathers small tables into row groups. The file is valid however the block ends."""
    held: list[pa.Table] = []
    size = 0

    def flush() -> None:
        nonlocal size
        if held:
            output.write_table(pa.concat_tables(held))
        held.clear()
        size = 0

    def write(table: pa.Table) -> None:
        nonlocal size
        held.append(table)
        size += table.nbytes
        if size >= ROW_GROUP_BYTES:
            flush()

    with pq.ParquetWriter(file, schema(layout), compression="zstd") as output:
        try:
            yield write
        finally:
            flush()
