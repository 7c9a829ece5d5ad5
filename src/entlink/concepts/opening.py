"""A knowledge base's network, laid over the starter's lexicon where it is too small to stand alone."""

import zlib
from functools import lru_cache
from pathlib import Path
from typing import TYPE_CHECKING

from entlink.cache import cache_folder
from entlink.concepts.network import PART, REVISION, STARTER, Network
from entlink.errors import KnowledgeBaseError
from entlink.kb.store import FORMAT, MANIFEST, REBUILD, Part, open_parts
from entlink.progress import step

if TYPE_CHECKING:
    from entlink.kb import KnowledgeBase


def _stored(folder: Path) -> Part | None:
    return open_parts(folder)[1].get(PART) if (folder / MANIFEST).exists() else None


@lru_cache(1)
def _shared(cache: Path) -> Network:
    """The starter's network, compiled into the cache once. Of several processes, one compiles."""
    files = [*STARTER.glob("*.xz"), Path(__file__).with_name("everyday.txt")]
    tables = sorted((file.name, file.stat().st_size) for file in files)
    folder = cache / f"lexicon-{FORMAT}.{REVISION}-{zlib.crc32(repr(tables).encode()):08x}"
    if (part := _stored(folder)) is None:
        from filelock import FileLock

        from entlink.concepts.compiling import compile_network
        from entlink.concepts.tables import starter_tables
        from entlink.kb.writing import create, write_part

        with FileLock(folder.with_name(f"{folder.name}.lock")):
            if _stored(folder) is None:
                with step("Compiling the English lexicon (this happens once)"):
                    network = compile_network(starter_tables())
                create(folder, {"settings": {}})
                with write_part(folder, PART) as out:
                    network.write(out)
        part = open_parts(folder)[1][PART]
    return Network.read(part)


def open_network(kb: "KnowledgeBase") -> Network:
    part = kb.part(PART)
    if part.settings.get("revision") != REVISION:
        raise KnowledgeBaseError(f"The concepts of {kb.path} are from another release of entlink. {REBUILD}")
    if not part.settings["layered"]:
        return Network.read(part)
    from entlink.concepts.layering import lay_over

    return lay_over(_shared(cache_folder()), Network.read(part))
