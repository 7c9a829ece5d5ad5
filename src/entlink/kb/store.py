"""Reading a knowledge base's folder: a JSON manifest, and one memory-mapped file of arrays for each part."""

import json
import mmap
from bisect import bisect_left
from pathlib import Path
from typing import Any, NamedTuple

import numpy as np
from numpy.lib.format import descr_to_dtype

from entlink.errors import KnowledgeBaseError
from entlink.text.phrases import PhraseIndex

FORMAT = 1
MANIFEST = "entlink.json"
REBUILD = "Build it again with `entlink build`."


class Strings:
    """A stored column of strings: UTF-8 bytes end to end, and where each starts."""

    def __init__(self, data: np.ndarray, offsets: np.ndarray) -> None:
        self.data, self.offsets = data, offsets
        self._bytes, self._bounds = data.data, offsets.data

    def __len__(self) -> int:
        return len(self.offsets) - 1

    def __getitem__(self, row: int) -> str:
        return str(self._bytes[self._bounds[row] : self._bounds[row + 1]], "utf-8")

    def search(self, text: str) -> int:
        """The row of ``text`` in a sorted column, or -1."""
        row = bisect_left(self, text)
        return row if row < len(self) and self[row] == text else -1

    def arrow(self) -> Any:
        """The column as an Arrow array, without a copy."""
        import pyarrow as pa

        return pa.LargeStringArray.from_buffers(
            len(self), pa.py_buffer(self.offsets), pa.py_buffer(self.data)
        )


class Rows(NamedTuple):
    """Ragged rows: row r is ``values[starts[r] : starts[r + 1]]``."""

    starts: np.ndarray
    values: np.ndarray

    def row(self, number: int) -> np.ndarray:
        return self.values[self.starts[number] : self.starts[number + 1]]


class Part:
    """Named read-only arrays, and a small dictionary of ``settings``."""

    def __init__(self, folder: Path, entry: dict[str, Any]) -> None:
        self.settings: dict[str, Any] = entry["settings"]
        self.file: str = Path(entry["file"]).name  # holds a checksum, so it can key a cache
        self.size: int = entry["size"]
        with (folder / self.file).open("rb") as file:
            buffer = mmap.mmap(file.fileno(), 0, access=mmap.ACCESS_READ)
        if len(buffer) != self.size:
            raise ValueError(f"{self.file} has {len(buffer)} bytes instead of {self.size}")
        self._arrays = {
            name: np.ndarray(shape, _dtype(kind), buffer, offset)
            for name, (kind, shape, offset) in entry["arrays"].items()
        }

    def __contains__(self, name: str) -> bool:
        return name in self._arrays or f"{name}.data" in self._arrays

    def __getitem__(self, name: str) -> np.ndarray:
        return self._arrays[name]

    def strings(self, name: str) -> Strings:
        return Strings(self[f"{name}.data"], self[f"{name}.offsets"])

    def rows(self, name: str) -> Rows:
        return Rows(self[f"{name}.starts"], self[f"{name}.values"])

    def index(self, name: str) -> PhraseIndex:
        return PhraseIndex(*(self[f"{name}.{field}"] for field in PhraseIndex._fields))


def _dtype(description: Any) -> np.dtype:
    fields: Any = description if isinstance(description, str) else list(map(tuple, description))
    dtype = descr_to_dtype(fields)
    if dtype.hasobject:
        raise ValueError("it lists an array of objects")
    return dtype


def read_manifest(folder: Path) -> dict[str, Any]:
    """The manifest of a knowledge base that this release can read."""
    if not (folder / MANIFEST).is_file():
        problem = "is not a knowledge base" if folder.exists() else "does not exist"
        raise KnowledgeBaseError(f"{folder} {problem}. Make one with `entlink build SOURCE -o DIR`.")
    try:
        manifest = json.loads((folder / MANIFEST).read_bytes())
        number = int(manifest["format"])
        if number == FORMAT and not all(isinstance(manifest[key], dict) for key in ("settings", "parts")):
            raise ValueError(f"{MANIFEST} lists no parts")
    except (OSError, ValueError, KeyError, TypeError) as error:
        raise KnowledgeBaseError(f"The knowledge base {folder} is damaged ({error}). {REBUILD}") from error
    if number != FORMAT:
        cure = "Upgrade entlink." if number > FORMAT else REBUILD
        raise KnowledgeBaseError(
            f"The knowledge base {folder} has format {number}, and this entlink reads format {FORMAT}. {cure}"
        )
    return manifest


def open_parts(folder: Path) -> tuple[dict[str, Any], dict[str, Part]]:
    """The manifest and every part. All are mapped now, so a later rebuild cannot mix old with new."""
    manifest = read_manifest(folder)
    try:
        return manifest, {name: Part(folder, entry) for name, entry in manifest["parts"].items()}
    except (OSError, ValueError, KeyError, TypeError) as error:
        if read_manifest(folder) != manifest:  # replaced while it was being opened
            return open_parts(folder)
        raise KnowledgeBaseError(f"The knowledge base {folder} is damaged ({error}). {REBUILD}") from error
