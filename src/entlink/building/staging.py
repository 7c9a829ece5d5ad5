"""The first map: each shard of the sources becomes Parquet files, with ids turned into keys."""

import hashlib
import shutil
from functools import partial
from pathlib import Path
from uuid import uuid4

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc
import pyarrow.parquet as pq

from entlink.building.context import Build, write_staged
from entlink.errors import InputError
from entlink.kb.store import FORMAT
from entlink.progress import say, step
from entlink.sources.dump import PagesShard
from entlink.sources.records import ENTITY, SCHEMAS, Shard
from entlink.text.identifiers import id_keys

_BIRTH = r"\((?:[^)]*; ?)?(?:born\b|b\. |[^)]*\b\d{4}[^)]*[-–—][^)]*\b\d{4}\))"
_PEOPLE = r"^(?:\d+s? (?:BC )?(?:births|deaths)|Living people|[Pp]erson|[Hh]uman)$"


def keys_of(strings: pa.Array) -> np.ndarray:
    """The id key of each string."""
    column = strings.cast(pa.large_string())
    _, offsets, data = column.buffers()
    return id_keys(data or b"", np.frombuffer(offsets, np.int64)[column.offset :][: len(column) + 1])


def _people(records: pa.RecordBatch) -> np.ndarray:
    """Which records are about a person, by dates of birth, categories and types."""
    opening = pc.utf8_slice_codeunits(records["text"], 0, 160)
    found = pc.match_substring_regex(opening, _BIRTH).fill_null(False).to_numpy(False, writable=True)
    for lists in (records["categories"], records["types"]):
        hits = pc.match_substring_regex(pc.list_flatten(lists), _PEOPLE)
        found[pc.list_parent_indices(lists).filter(hits).to_numpy()] = True
    return found


def _split_records(records: pa.RecordBatch, first_row: int) -> dict[str, pa.Table]:
    """Records as four tables: themselves, their links, their prose and their further ids."""
    keys = keys_of(records["id"])
    links, owners = pc.list_flatten(records["links"]), pc.list_parent_indices(records["links"]).to_numpy()
    targets, starts = keys_of(links.field("target")), links.field("start").fill_null(-1).to_numpy()
    in_prose = starts >= 0
    has_text = pc.and_(pc.greater(pc.binary_length(records["text"]), 0), pc.equal(records["kind"], ENTITY))
    bounds = np.searchsorted(owners[in_prose], np.arange(len(records) + 1)).astype(np.int32)
    prose = {"targets": targets, "starts": starts, "ends": links.field("end").fill_null(-1).to_numpy()}
    further, rows = pc.list_flatten(records["redirects"]), first_row + np.arange(len(records), dtype=np.int64)
    claimants = pc.list_parent_indices(records["redirects"]).to_numpy()
    added = {
        "key": keys,
        "row": rows,
        "target_key": keys_of(records["target"]),
        "person": _people(records),
        "has_text": has_text.fill_null(False),
    }
    kept = records.drop_columns(["links", "text", "redirects"])
    return {
        "records": pa.table(dict(zip(kept.column_names, kept.columns, strict=True)) | added),
        "links": pa.table(
            {"key": keys[owners], "target": targets, "anchor": links.field("anchor"), "prose": in_prose}
        ),
        "prose": pa.table(
            {"key": keys, "text": records["text"]}
            | {name: pa.ListArray.from_arrays(bounds, values[in_prose]) for name, values in prose.items()}
        ).filter(has_text),
        "further_ids": pa.table(
            {
                "key": keys_of(further),
                "id": further,
                "target_key": keys[claimants],
                "row": rows[claimants],
            }
        ),
    }


def _staged(name: str, batch: pa.RecordBatch, source: int, first_row: int) -> dict[str, pa.Table]:
    tables = _split_records(batch, first_row) if name == "records" else {name: pa.table(batch)}
    return {
        name: table.append_column("source", pa.array(np.full(len(table), source, np.int32)))
        for name, table in tables.items()
    }


def _stage(folder: Path, job: tuple[int, Shard]) -> None:
    """Write one shard's tables. Their folder's rename marks it done. A cluster may run this twice at once."""
    number, shard = job
    if not folder.is_dir():
        raise _unshared(folder)
    (draft := folder / f"{uuid4().hex}.draft").mkdir()
    row = number << 32
    for piece, (name, table) in enumerate(shard.read()):
        for batch in table.combine_chunks().to_batches():
            for staged, rows in _staged(name, batch, shard.source, row).items():
                if len(rows):
                    write_staged(rows, draft / f"{staged}-{piece:06d}-{row:x}.parquet")
            row += len(batch)
    done = folder / _name(number, shard)
    try:
        draft.rename(done)
    except OSError:
        if not done.exists():
            raise


def _unshared(folder: Path) -> InputError:
    return InputError(
        f"A worker cannot see {folder.parent}. Put the sources and the output on storage that every worker "
        "mounts at the same path."
    )


def _is_whole(done: Path) -> bool:
    """A power cut can leave a finished shard's files unwritten."""
    try:
        for file in done.iterdir():
            pq.read_metadata(file)
    except (OSError, pa.ArrowInvalid):
        return False
    return True


def _name(number: int, shard: Shard) -> str:
    digest = hashlib.sha256(f"{FORMAT} {shard!r}".encode("utf-8", "surrogatepass")).hexdigest()
    return f"{number:06d}-{digest[:16]}.done"


def stage_sources(build: Build, shards: list[Shard]) -> None:
    """Read every shard, and make a view in ``build.db`` of each table."""
    (folder := build.work / "shards").mkdir(exist_ok=True)
    jobs = {folder / _name(*job): job for job in enumerate(shards)}
    for stale in [path for path in folder.iterdir() if path not in jobs or not _is_whole(path)]:
        shutil.rmtree(stale)
    waiting = [done for done in jobs if not done.exists()]
    if len(waiting) < len(jobs):
        say(f"Resuming: {len(jobs) - len(waiting):,} of {len(jobs):,} shards are already read")
    # Whole files go first: they take longest, and a catalogue's mistake should not wait behind a dump.
    waiting.sort(key=lambda done: isinstance(jobs[done][1], PagesShard))
    with step("Reading the sources", sum(jobs[done][1].size for done in waiting)) as advance:
        results = build.workers.map(partial(_stage, folder), map(jobs.__getitem__, waiting))
        for done, _ in zip(waiting, results, strict=True):
            if not done.exists():
                raise _unshared(folder)
            advance(jobs[done][1].size)
    for name, schema in SCHEMAS.items():
        for staged, empty in _staged(name, pa.RecordBatch.from_pylist([], schema), 0, 0).items():
            build.view(staged, build.files(staged), empty.schema)
