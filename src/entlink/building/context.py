"""What every stage of a build is handed."""

from collections.abc import Iterable, Iterator
from dataclasses import dataclass, field
from functools import lru_cache
from itertools import groupby
from pathlib import Path
from typing import Any
from uuid import uuid4

import duckdb
import numpy as np
import pyarrow as pa
import pyarrow.parquet as pq

from entlink.kb.base import KnowledgeBase
from entlink.kb.writing import PartWriter
from entlink.parallel import Workers

BATCH_ROWS = 1 << 18


def write_staged(table: pa.Table, path: Path) -> None:
    """Write a file for ``Build.view``. It appears whole, since a cluster may run its writer twice at once."""
    draft = path.with_name(f"{uuid4().hex}.draft")
    pq.write_table(table, draft, use_dictionary=False, write_statistics=False)
    draft.replace(path)


class _Draft(KnowledgeBase):
    """A knowledge base that a worker maps once for all its tasks, since each mapping costs page faults."""

    def __reduce__(self) -> tuple[Any, ...]:
        return _reopen, (self.path, repr(self._manifest))


@lru_cache(1)
def _reopen(path: Path, manifest: str) -> KnowledgeBase:
    return _Draft(path)


@dataclass
class Build:
    """A build under way. A stage reads the tables in ``db`` and the parts so far, and writes one more."""

    folder: Path  # the knowledge base being written
    work: Path  # staged tables and scratch files
    db: duckdb.DuckDBPyConnection
    workers: Workers
    settings: dict[str, Any]
    models: bool
    threads: Workers = field(default_factory=Workers)  # on this machine, for work on what is in memory

    def kb(self) -> KnowledgeBase:
        """The parts written so far."""
        return _Draft(self.folder)

    def files(self, table: str) -> list[Path]:
        """A staged table's Parquet files, in the sources' order."""
        return sorted((self.work / "shards").glob(f"*.done/{table}-*.parquet"))

    def shards(self, table: str) -> list[list[Path]]:
        """A staged table's files, grouped by the shard that they came from."""
        return [list(files) for _, files in groupby(self.files(table), key=lambda file: file.parent)]

    def scratch(self, name: str) -> Path:
        """An empty folder for a stage's own files."""
        (folder := self.work / "scratch" / name).mkdir(parents=True)
        return folder

    def view(self, name: str, files: Iterable[Path], schema: pa.Schema) -> None:
        """Let SQL read Parquet files as one table."""
        if paths := [str(file) for file in files if file.suffix != ".draft"]:
            self.db.read_parquet(paths, hive_partitioning=False).create_view(name)
        else:
            self.db.from_arrow(schema.empty_table()).to_table(f"no_{name}")
            self.db.table(f"no_{name}").create_view(name)

    def one(self, sql: str) -> Any:
        """The first value of a query, or None if it has no rows."""
        row = self.db.execute(sql).fetchone()
        return row and row[0]

    def batches(self, sql: str) -> Iterator[pa.RecordBatch]:
        """A query's rows, a bounded number at a time."""
        with self.db.cursor() as cursor:
            yield from cursor.sql(sql).to_arrow_reader(BATCH_ROWS)

    def write_rows(self, out: PartWriter, name: str, sql: str, count: int) -> None:
        """Store a query of (row, value), ordered by row, as ``count`` ragged rows."""
        sizes = np.zeros(count + 1, np.int64)
        out.add(f"{name}.values", np.zeros(0, np.int32))
        for batch in self.batches(sql):
            np.add.at(sizes[1:], batch[0].to_numpy(), 1)
            out.add(f"{name}.values", batch[1].to_numpy())
        out.add(f"{name}.starts", np.cumsum(sizes))
