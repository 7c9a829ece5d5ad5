"""What all shards of files have in common."""

from collections.abc import Mapping
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any

import pyarrow as pa

from entlink.files import reading
from entlink.sources.records import SCHEMAS


@dataclass(frozen=True)
class FileShard:
    """A file to read. Its length and time of change are part of the ``repr``, so a changed file differs."""

    path: Path
    source: int
    length: int = field(init=False)
    modified: int = field(init=False)

    def __post_init__(self) -> None:
        with reading(self.path):
            status = self.path.stat()
        object.__setattr__(self, "path", self.path.absolute())  # workers may run in another folder
        object.__setattr__(self, "length", status.st_size)
        object.__setattr__(self, "modified", status.st_mtime_ns)

    @property
    def size(self) -> int:
        return self.length


def table(name: str, columns: Mapping[str, Any]) -> tuple[str, pa.Table]:
    """A table in one of the ``SCHEMAS``, with its name. Columns that are not given are null."""
    schema = SCHEMAS[name]
    count = len(next(iter(columns.values())))
    arrays = [columns[f.name] if f.name in columns else pa.nulls(count, f.type) for f in schema]
    return name, pa.table(arrays, schema=schema)
