"""The starter knowledge base: built from the shipped tables into the user's cache on first use."""

import zlib
from pathlib import Path

from entlink.cache import cache_folder
from entlink.kb.store import FORMAT, MANIFEST
from entlink.progress import say

TABLES = Path(__file__).parent.parent / "starter"
REVISION = 2  # raised whenever the builder would make a better starter from the same tables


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
                build([TABLES], path)
    return path
