"""Reading a bzip2 file from any of its blocks, whether it is one stream or many. Places are in bits.

Blocks are compressed alone, but are not aligned to bytes. To start at one, its bits are shifted into line
and put behind a stream header. Each block's own checksum is still checked.
"""

import bz2
import re
from collections.abc import Iterator
from mmap import mmap

STEP = 1 << 20  # bytes read or given at a time
SMALL_STEP = 1 << 14
_BLOCK, _STREAM_END = 0x314159265359, 0x177245385090
_TRAILER = 10  # whole bytes after a stream's last block: the end mark and a checksum
_MAX_BLOCK = 900_000
_WINDOW = 1 << 16
STREAM = re.compile(b"BZh[1-9](?:%b|%b)" % (_BLOCK.to_bytes(6), re.escape(_STREAM_END.to_bytes(6))))


def _bytes_at(data: mmap, bit: int, count: int) -> bytes:
    at, shift = divmod(bit, 8)
    return (int.from_bytes(data[at : at + count + 1].ljust(count + 1)) << shift).to_bytes(count + 2)[1:-1]


def is_whole(data: mmap) -> bool:
    return f"{_STREAM_END:048b}" in f"{int.from_bytes(data[-_TRAILER - 1 :]):088b}"


def next_block(data: mmap, byte: int) -> int | None:
    """The place of a block that begins soon after ``byte``, if there is one."""
    for at in range(max(byte, 1), min(len(data), byte + 2 * _MAX_BLOCK), _WINDOW):
        for shift in range(8):
            found = data.find((_BLOCK << 8 - shift).to_bytes(7)[1:6], at, at + _WINDOW + 4)
            if found >= 0:
                head = _bytes_at(data, bit := 8 * (found - 1) + shift, 14)
                if int.from_bytes(head[:6]) == _BLOCK and int.from_bytes(head[10:]) >> 7 < _MAX_BLOCK:
                    return bit
    return None


class _Streams:
    """A decompressor that goes on from one stream to the next."""

    def __init__(self) -> None:
        self.stream = bz2.BZ2Decompressor()

    def feed(self, data: bytes, own: bool) -> Iterator[tuple[bytes, bool]]:
        while True:
            piece = self.stream.decompress(data, STEP if own else SMALL_STEP)
            data = b""
            if self.stream.eof:
                data, self.stream = self.stream.unused_data, bz2.BZ2Decompressor()
            elif not piece:
                return
            yield piece, own


def pieces(data: mmap, start: int, end: int) -> Iterator[tuple[bytes, bool]]:
    """What follows ``start`` (0 or a block), each piece with whether its block lies before ``end``."""

    def step(bit: int) -> int:
        return min(STEP, -((bit - end) // 8)) if bit < end else SMALL_STEP

    bit = start
    if start:
        streams = _Streams()
        streams.stream.decompress(b"BZh9")
        while True:  # up to this stream's trailer, whose checksum covers blocks that were not read
            following = STREAM.search(data, bit // 8, bit // 8 + step(bit) + 3 * _TRAILER)
            stream_end = following.start() if following else len(data)
            count = min(step(bit), stream_end - _TRAILER - bit // 8)
            if count <= 0:
                break
            yield from streams.feed(_bytes_at(data, bit, count), bit < end)
            bit += 8 * count
        bit = 8 * stream_end
    streams = _Streams()
    while chunk := data[bit // 8 : bit // 8 + step(bit)]:
        yield from streams.feed(chunk, bit < end)
        bit += 8 * len(chunk)
