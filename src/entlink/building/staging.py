"""The first map: each shard of the sources becomes Parquet files, with ids turned into keys."""

import hashlib
import shutil
from functools import partial
from pathlib import Path

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc
import pyarrow.parquet as pq

from entlink.building.context import Build
from entlink.kb.store import FORMAT
from entlink.progress import step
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
    further = pc.list_flatten(records["redirects"])
    added = {
        "key": keys,
        "row": first_row + np.arange(len(records), dtype=np.int64),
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
                "target_key": keys[pc.list_parent_indices(records["redirects"]).to_numpy()],
            }
        ),
    }


def _staged(name: str, batch: pa.RecordBatch, source: int, first_row: int) -> dict[str, pa.Table]:
    tables = _split_records(batch, first_row) if name == "records" else {name: pa.table(batch)}
    return {
        name: table.append_column("source", pa.array(np.full(len(table), source, np.int32)))
        for name, table in tables.items()
    }


def _stage(folder: Path, job: tuple[int, Shard]) -> int:
    """Write one shard's tables, unless an earlier run finished them. The folder's rename marks it done."""
    number, shard = job
    done = folder / _name(number, shard)
    if not done.exists():
        shutil.rmtree(draft := done.with_suffix(".draft"), ignore_errors=True)
        draft.mkdir(parents=True)
        row = number << 32
        for piece, (name, table) in enumerate(shard.read()):
            for batch in table.combine_chunks().to_batches():
                for staged, rows in _staged(name, batch, shard.source, row).items():
                    if len(rows):
                        path = draft / f"{staged}-{piece:06d}-{row:x}.parquet"
                        pq.write_table(rows, path, use_dictionary=False, write_statistics=False)
                row += len(batch)
        draft.rename(done)
    return shard.size


def _name(number: int, shard: Shard) -> str:
    digest = hashlib.sha256(f"{FORMAT} {shard!r}".encode("utf-8", "surrogatepass")).hexdigest()
    return f"{number:06d}-{digest[:16]}.done"


def stage_sources(build: Build, shards: list[Shard]) -> None:
    """Read every shard, and make a view in ``build.db`` of each table."""
    (folder := build.work / "shards").mkdir(exist_ok=True)
    wanted = {_name(*job) for job in enumerate(shards)}
    for stale in [path for path in folder.iterdir() if path.name not in wanted]:
        shutil.rmtree(stale)
    with step("Reading the sources", sum(shard.size for shard in shards)) as advance:
        for size in build.workers.map(partial(_stage, folder), enumerate(shards)):
            advance(size)
    for name, schema in SCHEMAS.items():
        for staged, empty in _staged(name, pa.RecordBatch.from_pylist([], schema), 0, 0).items():
            build.view(staged, build.files(staged), empty.schema)
