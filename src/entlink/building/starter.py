"""The starter knowledge base: built from the shipped tables into the user's cache on first use."""

import sys
import zlib
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path

from entlink.cache import cache_folder
from entlink.kb.store import FORMAT, MANIFEST
from entlink.progress import say, step

TABLES = Path(__file__).parent.parent / "starter"
REVISION = 5  # raised whenever the builder would make a better starter from the same tables


def rehearse() -> None:
    """Link to a knowledge base of one row, so that the pipeline's kernels are compiled and cached."""
    import tempfile

    from entlink.building.builder import build
    from entlink.linker import Linker

    with tempfile.TemporaryDirectory() as folder:
        (source := Path(folder) / "names.csv").write_text("name\nAda Lovelace\n", "utf-8")
        Linker(build(source, Path(folder) / "kb", jobs=1, models=False)).link("Ada Lovelace (AL)")


@contextmanager
def _compiling_meanwhile() -> Iterator[None]:
    """Rehearse in another process. If that fails, the kernels are compiled when they are first needed."""
    import subprocess

    command = [sys.executable, "-P", "-c", f"from {__name__} import rehearse; rehearse()"]
    quiet = subprocess.DEVNULL
    with subprocess.Popen(command, stdin=quiet, stdout=quiet, stderr=quiet) as process:
        try:
            yield
            with step("Compiling the linker"):
                process.wait()
        finally:
            process.kill()


def starter_path() -> Path:
    """Where the starter is, after building it if need be. Of several processes, one builds and the rest wait."""
    tables = sorted((file.name, file.stat().st_size) for file in TABLES.glob("*.xz"))
    path = cache_folder() / f"starter-{FORMAT}.{REVISION}-{zlib.crc32(repr(tables).encode()):08x}"
    if not (path / MANIFEST).exists():
        from filelock import FileLock

        from entlink.building.builder import build

        say(f"First run: building the starter knowledge base in {path}. This happens once.")
        with FileLock(path.with_name(f"{path.name}.lock")):
            if not (path / MANIFEST).exists():
                with _compiling_meanwhile():
                    build([TABLES], path)
    return path
