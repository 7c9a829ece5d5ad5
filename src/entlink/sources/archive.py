"""Cutting an XML dump into byte ranges that workers read alone, and reading a range as whole pages.

A page belongs to the range in which its ``<page>`` tag begins, so a cut may fall anywhere.
"""

import bz2
import mmap
import re
from collections.abc import Iterator
from pathlib import Path

from entlink.errors import InputError
from entlink.files import open_bytes, reading

SHARD_BYTES = 4 << 20  # compressed; a plain file's ranges are five times as long
BATCH_BYTES = 4 << 20
MAX_PAGE = 64 << 20
_STEP = 1 << 20
_PAGE = b"<page>"
_STREAM = re.compile(rb"BZh[1-9]1AY&SY")
_STREAM_END = f"{0x177245385090:048b}"


def _kind(path: Path) -> str:
    with path.open("rb") as file:
        head = file.read(10)
    if _STREAM.match(head):
        return "bz2"
    return "plain" if head.lstrip(b"\xef\xbb\xbf \t\r\n").startswith(b"<") else "other"


def _cut_off(path: Path) -> InputError:
    return InputError(f"{path} is cut off: its end is missing. Download or copy it again.")


def ranges(path: Path) -> list[tuple[int, int]]:
    """Start and end of each shard. A plain or bzip2 file that is cut off fails here, before any work."""
    with reading(path), path.open("rb") as file, mmap.mmap(file.fileno(), 0, access=mmap.ACCESS_READ) as data:
        size, kind, cuts = len(data), _kind(path), [0]
        if kind == "plain":
            if b"</mediawiki>" not in data[-4096:]:
                raise _cut_off(path)
            cuts = list(range(0, size, 5 * SHARD_BYTES))
        elif kind == "bz2":
            if _STREAM_END not in f"{int.from_bytes(data[-11:]):088b}":
                raise _cut_off(path)
            step = size // max(1, round(size / SHARD_BYTES))
            while stream := _STREAM.search(data, cuts[-1] + step, cuts[-1] + step + (64 << 20)):
                cuts.append(stream.start())
    return list(zip(cuts, [*cuts[1:], size], strict=True))


def _pieces(path: Path, start: int, end: int) -> Iterator[tuple[bytes, bool]]:
    """XML from ``start`` to the end of the file, each piece with whether it lies before ``end``."""
    kind = _kind(path)
    if kind == "other":
        with open_bytes(path) as whole:
            while piece := whole.read(_STEP):
                yield piece, True
        return
    with path.open("rb") as file:
        file.seek(start)
        stream = bz2.BZ2Decompressor()
        while True:
            own = file.tell() < end
            data = file.read(min(_STEP, end - file.tell()) if own else 1 << 14)
            if not data:
                return
            if kind == "plain":
                yield data, own
                continue
            while data or not (stream.needs_input or stream.eof):
                stream = bz2.BZ2Decompressor() if stream.eof else stream
                yield stream.decompress(data, _STEP if own else 1 << 14), own
                data = stream.unused_data if stream.eof else b""


def page_batches(path: Path, start: int, end: int) -> Iterator[bytearray]:
    """The range's pages as XML, about ``BATCH_BYTES`` at a time."""
    held = bytearray()
    limit = None  # how much of what is held came from the range itself, once that is used up
    searched = 0
    with reading(path):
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
                raise InputError(
                    f"{path} has a page of over {MAX_PAGE >> 20} MB. Use the pages-articles dump, not a history."
                )
        else:
            if b"</mediawiki>" not in held[-4096:] and _PAGE in held:
                raise _cut_off(path)
    if (first := held.find(_PAGE)) >= 0:
        yield held[first:]
