"""The user's cache folder: everything in it can be made again."""

import os
from pathlib import Path

from entlink.errors import EntlinkError


def cache_folder() -> Path:
    """``ENTLINK_CACHE``, or the platform's usual place. Created on demand."""
    from platformdirs import user_cache_path

    folder = Path(os.environ.get("ENTLINK_CACHE") or user_cache_path("entlink", appauthor=False))
    try:
        folder.mkdir(parents=True, exist_ok=True)
    except OSError as error:
        raise EntlinkError(
            f"Cannot create the cache folder {folder}: {error.strerror}. "
            "Set ENTLINK_CACHE to a writable folder."
        ) from error
    return folder
