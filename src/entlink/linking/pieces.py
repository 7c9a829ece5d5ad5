"""A long text is linked a piece at a time, so that memory stays flat."""

from collections.abc import Callable, Iterator
from itertools import pairwise

from entlink.results import Document, Mention

PIECE = 200_000  # characters
MAX_SPANS = 5_000  # given spans that are linked at once

Item = tuple[str, list[tuple[int, int]] | None]  # a text, and any given spans


def is_long(item: Item) -> bool:
    return len(item[0]) > PIECE or len(item[1] or ()) > MAX_SPANS


def _cuts(text: str) -> Iterator[int]:
    """At the end of a paragraph if there is one near, or else of a line, a sentence or a word."""
    cut = 0
    while cut < len(text):
        yield cut
        ends = (
            text.rfind(mark, cut + PIECE // 2, cut + PIECE) + 1 for mark in ("\n\n", "\n", ". ", "。", " ")
        )
        cut = next(filter(None, ends), cut + PIECE) if cut + PIECE < len(text) else len(text)
    yield cut


def _moved(document: Document, by: int) -> list[Mention]:
    return [
        Mention(m.start + by, m.end + by, m.text, m.entity, m.score, m.candidates) for m in document.mentions
    ]


def link_pieces(item: Item, link: Callable[[Item], Document]) -> Document:
    text, spans = item
    pieces = list(pairwise(_cuts(text)))
    if spans is None:
        return Document(text, tuple(m for a, b in pieces for m in _moved(link((text[a:b], None)), a)))
    waiting = sorted(set(spans), reverse=True)
    found: dict[tuple[int, int], Mention] = {}
    for start, end in pieces:
        while waiting and waiting[-1][0] < end:
            own = [span for span in reversed(waiting[-MAX_SPANS:]) if span[0] < end]
            del waiting[-len(own) :]
            piece = text[start : max(end, *(b for _, b in own))]
            found |= zip(
                own, _moved(link((piece, [(a - start, b - start) for a, b in own])), start), strict=True
            )
    return Document(text, tuple(map(found.__getitem__, spans)))
