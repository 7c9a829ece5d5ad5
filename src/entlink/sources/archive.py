"""Cutting an XML dump into ranges that workers read alone, and reading a range as whole pages.

A page belongs to the range in which its ``<page>`` tag begins, so a cut may fall anywhere.
"""

import mmap
from collections.abc import Iterator
from contextlib import contextmanager
from pathlib import Path

from entlink.errors import InputError
from entlink.files import open_bytes, reading
from entlink.sources import bzip2

SHARD_BYTES = 5 << 20  # compressed; a plain file's ranges are five times as long
BATCH_BYTES = 4 << 20
MAX_PAGE = 64 << 20
_PAGE, _END = b"<page>", b"</mediawiki>"


@contextmanager
def _mapped(path: Path) -> Iterator[mmap.mmap]:
    with reading(path), path.open("rb") as file, mmap.mmap(file.fileno(), 0, access=mmap.ACCESS_READ) as data:
        yield data


def _is_plain(data: mmap.mmap) -> bool:
    return data[:100].lstrip(b"\xef\xbb\xbf \t\r\n").startswith(b"<")


def _cut_off(path: Path) -> InputError:
    return InputError(f"{path} is cut off: its end is missing. Download or copy it again.")


def _even_cuts(size: int, longest: int) -> list[int]:
    """Where to cut into equal pieces, as many as two workers can share."""
    count = 1 if size <= longest else 2 * -(-size // (2 * longest))
    return [size * number // count for number in range(1, count)]


def ranges(path: Path) -> list[tuple[int, int]]:
    """Each shard's start and end, in bits. A plain or bzip2 file that is cut off fails here, early."""
    with _mapped(path) as data:
        size, cuts = len(data), []
        if _is_plain(data):
            if _END not in data[-4096:]:
                raise _cut_off(path)
            cuts = [8 * cut for cut in _even_cuts(size, 5 * SHARD_BYTES)]
        elif bzip2.STREAM.match(data):
            if not bzip2.is_whole(data):
                raise _cut_off(path)
            blocks = (bzip2.next_block(data, cut) for cut in _even_cuts(size, SHARD_BYTES))
            cuts = sorted({block for block in blocks if block})
    return list(zip([0, *cuts], [*cuts, 8 * size], strict=True))


def _pieces(path: Path, start: int, end: int) -> Iterator[tuple[bytes, bool]]:
    """XML from ``start`` to the end of the file, each piece with whether it lies before ``end``."""
    with _mapped(path) as data:
        if bzip2.STREAM.match(data):
            yield from bzip2.pieces(data, start, end)
        elif _is_plain(data):
            for at in range(start // 8, end // 8, bzip2.STEP):
                yield data[at : min(at + bzip2.STEP, end // 8)], True
            for at in range(end // 8, len(data), bzip2.SMALL_STEP):
                yield data[at : at + bzip2.SMALL_STEP], False
        else:
            with open_bytes(path) as file:
                while piece := file.read(bzip2.STEP):
                    yield piece, True


def page_batches(path: Path, start: int, end: int) -> Iterator[bytearray]:
    """The range's pages as XML, about ``BATCH_BYTES`` at a time."""
    held = bytearray()
    limit = None  # how much of what is held came from the range itself, once that is used up
    searched = 0
    for piece, own in _pieces(path, start, end):
        if not own and limit is None:
            limit = searched = len(held)
        held += piece
        if limit is not None:
            if (cut := held.find(_PAGE, max(limit, searched - len(_PAGE)))) >= 0:
                del held[cut:]
                break
            searched = len(held)
        elif len(held) >= BATCH_BYTES and (cut := held.rfind(_PAGE)) > 0:
            if (first := held.find(_PAGE)) < cut:
                yield held[first:cut]
            del held[:cut]
        if len(held) > MAX_PAGE + BATCH_BYTES:
            raise InputError(f"{path} has a page of over {MAX_PAGE >> 20} MB. Use a dump without history.")
    else:
        if _END not in held[-4096:] and _PAGE in held:
            raise _cut_off(path)
    if (first := held.find(_PAGE)) >= 0:
        yield held[first:]
