"""Inputs to one output, through a function over batches: in order, in parallel and in constant memory."""

import os
import pickle
import stat
import sys
from collections.abc import Callable, Iterable, Iterator
from contextlib import AbstractContextManager, closing, nullcontext, suppress
from dataclasses import dataclass, replace
from functools import lru_cache
from itertools import chain, islice
from pathlib import Path
from typing import IO, Any, NamedTuple
from uuid import UUID, uuid4

from entlink import progress
from entlink.errors import InputError
from entlink.files import Advance
from entlink.formats.columns import Layout, column_types
from entlink.formats.documents import Fields, Record, place_of
from entlink.formats.reading import STDIN, Inputs
from entlink.formats.writing import FIXED_COLUMNS, Encoder, opened
from entlink.parallel import Workers, chunks

BATCH_CHARACTERS = 200_000
_PER_DOCUMENT = 60  # what a document costs beside its text, in characters

Annotate = Callable[[list[Fields]], Iterable[Fields]]
"""Gives, for each document, the fields to add to it. It must pickle to run in other processes."""


class _Piece(NamedTuple):
    """A batch's output, up to the first bad document if there is one."""

    data: Any
    documents: int
    results: int
    error: InputError | None


@dataclass(frozen=True)
class _Job:
    """Everything that is done to a batch: parsing, annotating and encoding."""

    inputs: Inputs
    annotate: Annotate
    encoder: Encoder

    def __call__(self, batch: tuple[int, list[Record]]) -> _Piece:
        first, records = batch
        documents, error = _parsed(self.inputs, records)
        try:
            added = list(self.annotate(documents))
        except InputError:  # find the document that is at fault
            added = []
            for record, document in zip(records, documents, strict=False):
                try:
                    added.extend(self.annotate([document]))
                except InputError as cause:
                    error = InputError(f"{place_of(record)}: {cause}")
                    break
        done = [document | fields for document, fields in zip(documents, added, strict=False)]
        results = sum([len(fields[self.encoder.layout.result]) for fields in added])
        return _Piece(self.encoder.encode(done, first), len(done), results, error)


class _Kept:
    """A job that each worker unpickles once a run, and not once a batch, so that its linker stays warm."""

    def __init__(self, job: _Job) -> None:
        self.job, self.run = job, uuid4()  # a cluster outlives the run, and the files may change

    def __call__(self, batch: tuple[int, list[Record]]) -> _Piece:
        return self.job(batch)

    def __reduce__(self) -> tuple[Any, ...]:
        import cloudpickle

        return _unpickled, (self.run, cloudpickle.dumps(self.job))


@lru_cache(maxsize=2)
def _unpickled(run: UUID, job: bytes) -> _Job:
    bytes(30 << 20)  # once it has freed a large block, glibc stops handing each batch's memory back
    return pickle.loads(job)


def _parsed(inputs: Inputs, records: list[Record]) -> tuple[list[Fields], InputError | None]:
    documents = []
    try:
        for record in records:
            documents.append(inputs.parse(record))
    except InputError as error:
        return documents, error
    return documents, None


def annotate_files(
    inputs: Inputs,
    annotate: Annotate,
    path: str | None = None,
    format: str = "jsonl",
    layout: Layout = Layout(),  # noqa: B008 (frozen)
    *,
    workers: Workers = Workers(),  # noqa: B008 (frozen)
    unbuffered: bool = False,
    activity: str = "Linking",
) -> tuple[int, int]:
    """Write every document of ``inputs``, annotated, to ``path`` or to standard output.

    Returns the numbers of documents and of results. At a bad document, all before it are written and an
    ``InputError`` names it; the output is not touched before there is something to write.
    ``unbuffered`` answers each document before it reads the next, for a dialogue through pipes.
    """
    check_output(inputs, path)
    documents = results = 0
    with _progress(inputs, path, activity) as advance:
        size = 1 if unbuffered else BATCH_CHARACTERS
        batches = chunks(inputs.records(advance, without=path), size, _weight)
        opening = list(islice(batches, 1))
        encoder = Encoder(format, layout)
        if format in FIXED_COLUMNS:
            encoder = Encoder(format, _with_columns(layout, inputs, path, opening[0] if opening else []))
        elif format == "table" and path is None:
            from entlink.formats.terminal import Screen

            encoder = Encoder(format, layout, Screen.of(sys.stdout))
        job = _Kept(_Job(inputs, annotate, encoder))
        pieces = (Workers() if unbuffered else workers).map(job, _numbered(chain(opening, batches)))
        with closing(pieces):  # type: ignore[type-var]
            ready = list(islice(pieces, 1))
            if ready and ready[0].error and not ready[0].documents:
                raise ready[0].error
            with opened(path) as file, encoder.writer(file) as write:
                for piece in chain(ready, pieces):
                    write(piece.data)
                    documents, results = documents + piece.documents, results + piece.results
                    if piece.error:
                        raise piece.error
    return documents, results


def _weight(record: Record) -> int:
    fields = record[2]
    if isinstance(fields, str):
        return _PER_DOCUMENT + len(fields)
    return _PER_DOCUMENT + sum([len(value) for value in fields.values() if isinstance(value, str | bytes)])


def _numbered(batches: Iterable[list[Record]]) -> Iterator[tuple[int, list[Record]]]:
    first = 1
    for batch in batches:
        yield first, batch
        first += len(batch)


def _with_columns(layout: Layout, inputs: Inputs, path: str | None, records: list[Record]) -> Layout:
    """Columns come from the first batch. Only JSON Lines, or several files, can bring others later."""
    copies = [(place, number, dict(row) if isinstance(row, dict) else row) for place, number, row in records]
    columns: dict[str, Any] = column_types(_parsed(inputs, copies)[0]) or {"text": str}
    shapes: set[tuple[Any, ...]] = set()
    for file in inputs.files(without=path) if inputs.literal is None else ():
        kind = inputs.kind_of(file)
        if kind == "parquet":
            from entlink.formats.parquet import schema_of

            shapes.add(tuple(schema_of(file).items()))
        else:
            shapes.add((kind, file if kind in ("csv", "tsv") else None))
        if len(shapes) > 1:
            break
    if len(shapes) == 1 and kind == "parquet":
        columns |= dict(shapes.pop())
    varied = len(shapes) > 1 or ("jsonl", None) in shapes
    columns = {name: kind for name, kind in columns.items() if name not in layout.results}
    return replace(layout, columns=columns, open=varied)


def _progress(inputs: Inputs, path: str | None, activity: str) -> AbstractContextManager[Advance]:
    """A bar, except where it would run through the output: on the terminal, or at the far end of a pipe."""
    to_file = path is not None or _file_status(sys.stdout) is not None
    if inputs.literal is not None or not to_file:
        return nullcontext(lambda size: None)
    total = None
    if STDIN not in inputs.paths:
        total = sum(Path(file).stat().st_size for file in inputs.files(without=path)) or None
    return progress.step(activity, total)


def _file_status(file: str | IO[str]) -> os.stat_result | None:
    """The identity of a regular file, given by name or open."""
    with suppress(OSError, ValueError, AttributeError):
        status = Path(file).stat() if isinstance(file, str) else os.fstat(file.fileno())
        return status if stat.S_ISREG(status.st_mode) else None
    return None


def check_output(inputs: Inputs, path: str | None) -> None:
    """Raise if the output is a folder, or one of the inputs under any name."""
    if path is not None and (Path(path).is_dir() or path.endswith(("/", os.sep))):
        raise InputError(f"{path} is a folder. Name the file to write, such as {Path(path, 'links.jsonl')}.")
    target = _file_status(sys.stdout if path is None else path)
    if target is None or inputs.literal is not None:
        return
    for file in inputs.files():
        source = _file_status(sys.stdin if file == STDIN else file)
        if source and os.path.samestat(source, target):
            name = "standard input" if file == STDIN else file
            raise InputError(f"The output would overwrite an input ({name}). Write it somewhere else.")
