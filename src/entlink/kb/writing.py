"""Writing parts. Readers see a new part only once the manifest, replaced in one step, names it."""

import json
import os
import re
import tempfile
import zlib
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from pathlib import Path
from typing import Any

import numpy as np
import pyarrow as pa
from filelock import FileLock
from numpy.lib.format import dtype_to_descr

from entlink.errors import KnowledgeBaseError
from entlink.kb.store import FORMAT, MANIFEST, read_manifest
from entlink.text.phrases import PhraseIndex

ALIGNMENT = 64
SUFFIX = ".part"
WORK = ".building"  # the folder of a build under way
_PART = re.compile(r".+-[0-9a-f]{10,24}\.part")


class PartWriter:
    """Collects a part's arrays on disk. Adding under one name again appends rows, so memory stays flat."""

    def __init__(self, scratch: Path) -> None:
        self.settings: dict[str, Any] = {}
        self._scratch = scratch
        self._arrays: dict[str, tuple[np.dtype, list[int]]] = {}

    def add(self, name: str, array: np.ndarray) -> None:
        dtype, shape = self._arrays.setdefault(name, (array.dtype, [0, *array.shape[1:]]))
        shape[0] += len(array)
        with (self._scratch / name).open("ab") as file:
            file.write(np.ascontiguousarray(array, dtype).reshape(-1).view(np.uint8).data)

    def add_strings(self, name: str, strings: Any) -> None:
        """Append a list or Arrow array of strings. A null is stored as the empty string."""
        if isinstance(strings, pa.ChunkedArray):
            strings = strings.combine_chunks()
        column = (strings if isinstance(strings, pa.Array) else pa.array(strings)).cast(pa.large_string())
        _, offsets, data = (column := column.fill_null("")).buffers()
        bounds = np.frombuffer(offsets, np.int64)[column.offset :][: len(column) + 1]
        if f"{name}.data" not in self._arrays:
            self.add(f"{name}.offsets", np.zeros(1, np.int64))
            self.add(f"{name}.data", np.zeros(0, np.uint8))
        self.add(f"{name}.offsets", bounds[1:] - bounds[0] + self._arrays[f"{name}.data"][1][0])
        self.add(f"{name}.data", np.frombuffer(data or b"", np.uint8)[bounds[0] : bounds[-1]])

    def add_index(self, name: str, index: PhraseIndex) -> None:
        for field, array in index._asdict().items():
            self.add(f"{name}.{field}", array)

    def pack(self, name: str) -> dict[str, Any]:
        """Join the arrays in one file of the scratch folder, and return its entry for the manifest."""
        arrays, checksum = {}, 0
        with (self._scratch / SUFFIX).open("wb") as out:
            for key, (dtype, shape) in self._arrays.items():
                arrays[key] = [dtype_to_descr(dtype), shape, out.tell()]
                with (self._scratch / key).open("rb") as file:
                    while block := file.read(1 << 22):
                        checksum = zlib.crc32(block, checksum)
                        out.write(block)
                (self._scratch / key).unlink()
                out.write(bytes(-out.tell() % ALIGNMENT))
            out.write(bytes(ALIGNMENT))
            out.flush()
            os.fsync(out.fileno())
            size = out.tell()
        file_name = f"{name}-{checksum:08x}{size:x}{SUFFIX}"
        (self._scratch / SUFFIX).rename(self._scratch / file_name)
        return {"file": file_name, "size": size, "settings": self.settings, "arrays": arrays}


def _commit(folder: Path, manifest: dict[str, Any]) -> None:
    """Replace the manifest, then delete the parts that it does not name."""
    with (draft := folder / f"{MANIFEST}.new").open("w", encoding="utf-8") as file:
        file.write(json.dumps(manifest))
        file.flush()
        os.fsync(file.fileno())
    draft.replace(folder / MANIFEST)
    named = {entry["file"] for entry in manifest["parts"].values()}
    for path in list(folder.iterdir()):
        if _PART.fullmatch(path.name) and path.name not in named:
            with suppress(OSError):  # Windows keeps a file that a reader has mapped
                path.unlink()


def _lasting_parts(folder: Path) -> dict[str, Any]:
    """The parts that a rebuild keeps: trained ones that hold no entity numbers."""
    try:
        parts = read_manifest(folder)["parts"].items()
        return {
            name: entry
            for name, entry in parts
            if entry["settings"].get("lasting") and (folder / entry["file"]).stat().st_size == entry["size"]
        }
    except (KnowledgeBaseError, OSError, LookupError, TypeError, AttributeError):
        return {}


def is_replaceable(folder: Path) -> bool:
    """Whether ``publish`` may write here: a knowledge base, or nothing but what a killed build leaves."""
    if not folder.exists() or (folder / MANIFEST).is_file():
        return True
    own = (".lock", WORK, f"{MANIFEST}.new", "lost+found", ".DS_Store")
    return folder.is_dir() and all(
        path.name in own or _PART.fullmatch(path.name) for path in folder.iterdir()
    )


def create(folder: Path, facts: dict[str, Any]) -> None:
    """Start a knowledge base with no parts. ``facts`` go in its manifest."""
    folder.mkdir(parents=True, exist_ok=True)
    _commit(folder, {"format": FORMAT, **facts, "parts": {}})


@contextmanager
def write_part(folder: Path, name: str) -> Iterator[PartWriter]:
    """Add or replace one part. If the block fails or is killed, the knowledge base is as it was."""
    read_manifest(folder)
    try:
        with tempfile.TemporaryDirectory(dir=folder, prefix=".writing-") as scratch:
            writer = PartWriter(Path(scratch))
            yield writer
            entry = writer.pack(name)
            with FileLock(folder / ".lock"):
                _move(Path(scratch) / entry["file"], folder)
                manifest = read_manifest(folder)
                manifest["parts"][name] = entry
                _commit(folder, manifest)
    except OSError as error:
        raise KnowledgeBaseError(
            f"Cannot write to {folder}: {error}. Check its free space and rights."
        ) from error


def _move(file: Path, folder: Path) -> None:
    try:
        file.replace(folder / file.name)
    except PermissionError:
        if not (folder / file.name).exists():  # on Windows, an equal part may be there and mapped
            raise


def publish(draft: Path, folder: Path) -> None:
    """Put the finished knowledge base ``draft`` at ``folder``, in place of any that is there."""
    if not folder.exists():
        draft.rename(folder)
        return
    manifest = read_manifest(draft)
    with FileLock(folder / ".lock"):
        for entry in manifest["parts"].values():
            _move(draft / entry["file"], folder)
        manifest["parts"] = _lasting_parts(folder) | manifest["parts"]
        _commit(folder, manifest)
