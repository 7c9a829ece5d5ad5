"""Model outputs remembered on disk, in the user's cache folder, so that each is computed once."""

import hashlib
import sqlite3
from collections.abc import Callable, Sequence
from contextlib import closing, suppress
from typing import TypeVar

import numpy as np

from entlink.cache import cache_folder

T = TypeVar("T")

CHUNK = 512  # inputs between commits: an interrupted run keeps the rest


def _connect(model: str) -> sqlite3.Connection:
    folder = cache_folder() / "encodings"
    folder.mkdir(parents=True, exist_ok=True)
    database = sqlite3.connect(folder / f"{model}.sqlite", timeout=30)
    database.execute("CREATE TABLE IF NOT EXISTS outputs (input BLOB PRIMARY KEY, output BLOB)")
    return database


def remembered(
    model: str, inputs: Sequence[T], compute: Callable[[list[T]], Sequence[np.ndarray]]
) -> list[np.ndarray]:
    """``compute(inputs)`` as flat float32 arrays, called only for the inputs that are new to ``model``.

    An input is known by its ``repr``. A cache that cannot be read or written only costs time.
    """
    keys = [hashlib.blake2b(ascii(item).encode(), digest_size=16).digest() for item in inputs]
    wanted = dict(zip(keys, inputs, strict=True))
    known: dict[bytes, np.ndarray] = {}
    with suppress(OSError, sqlite3.Error), closing(_connect(model)) as database:
        for key in wanted:
            for (output,) in database.execute("SELECT output FROM outputs WHERE input = ?", (key,)):
                known[key] = np.frombuffer(output, "<f4")
    missing = [key for key in wanted if key not in known]
    for start in range(0, len(missing), CHUNK):
        chunk = missing[start : start + CHUNK]
        for key, output in zip(chunk, compute([wanted[key] for key in chunk]), strict=True):
            known[key] = np.asarray(output, "<f4").ravel()
        with suppress(OSError, sqlite3.Error), closing(_connect(model)) as database, database:
            rows = [(key, known[key].tobytes()) for key in chunk]
            database.executemany("INSERT OR IGNORE INTO outputs VALUES (?, ?)", rows)
    return [known[key] for key in keys]
