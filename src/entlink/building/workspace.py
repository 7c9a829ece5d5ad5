"""Where a build works: a locked folder at its destination, and a database that spills into it."""

import re
import shutil
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from pathlib import Path

import duckdb
from filelock import FileLock, Timeout

from entlink.errors import InputError, KnowledgeBaseError
from entlink.kb.writing import WORK

THREAD_MEMORY = 250_000_000  # bytes that each of DuckDB's threads needs in order to spill


def memory_bytes(size: str) -> int:
    """The bytes in a size such as ``8GB`` or ``512 MiB``."""
    match = re.fullmatch(r"([0-9]{1,9}(?:\.[0-9]+)?) ?([mgt])(i?)b?", str(size).strip().lower())
    count = float(match[1]) * (1024 if match[3] else 1000) ** ("mgt".index(match[2]) + 2) if match else 0
    if not THREAD_MEMORY <= count < 2**60:
        raise InputError(f"The memory must be a size of 250MB or more, such as 8GB, not {size!r}.")
    return int(count)


def default_memory(size: int) -> int:
    """A quarter of the sources' bytes, from 2 to 6 GB, so that English Wikipedia fits a machine of 16."""
    return min(max(size // 4, 2 * 10**9), 6 * 10**9)


@contextmanager
def database(work: Path, memory: int, jobs: int) -> Iterator[duckdb.DuckDBPyConnection]:
    """An empty database that keeps at most ``memory`` bytes in memory."""
    with duckdb.connect(
        config={
            "memory_limit": f"{memory}B",
            "threads": min(jobs, memory // THREAD_MEMORY),
            "temp_directory": str(work / "scratch" / "spill"),
            "autoinstall_known_extensions": False,
        }
    ) as db:
        db.execute("SET enable_progress_bar = false")
        yield db


def _clear(work: Path, *names: str) -> None:
    for name in names:
        shutil.rmtree(work / name, ignore_errors=True)


def _failure(destination: Path, error: Exception) -> KnowledgeBaseError:
    cause = str(error).partition("\n")[0]
    if "Out of Memory" in cause and "max_temp_directory_size" not in str(error):
        return KnowledgeBaseError(
            f"Building {destination} needs more memory ({cause}). Run it again with a larger --memory."
        )
    return KnowledgeBaseError(
        f"Cannot write {destination} ({cause}). Check the free space and the rights, and run the build again."
    )


@contextmanager
def workspace(destination: Path, resumable: bool) -> Iterator[Path]:
    """The folder, with an empty ``scratch`` in it. A ``resumable`` build that fails keeps its ``shards``."""
    # A folder that exists may be a mounted disk, which nothing can be renamed into.
    work = destination / WORK if destination.exists() else destination.with_name(f".{destination.name}{WORK}")
    try:
        work.mkdir(parents=True, exist_ok=True)
        lock = FileLock(work / "lock").acquire(timeout=0)
        try:
            with lock:
                _clear(work, "scratch", "kb")
                (work / "scratch").mkdir()
                try:
                    yield work
                    resumable = False
                finally:
                    _clear(work, "scratch", "kb", *(() if resumable else ("shards",)))
        finally:
            if not (work / "shards").exists():
                with suppress(OSError):  # another build has moved in
                    (work / "lock").unlink(missing_ok=True)
                    work.rmdir()
    except Timeout:
        raise KnowledgeBaseError(f"Another build is writing {destination}. Wait for it to end.") from None
    except (OSError, duckdb.IOException, duckdb.OutOfMemoryException) as error:
        raise _failure(destination, error) from error
