"""Spots for the spans that a caller gives."""

from collections.abc import Iterable, Sequence

import numpy as np

from entlink.kb import KnowledgeBase, layout
from entlink.kernels import kernel
from entlink.linking.batch import SPOT, Text
from entlink.linking.reading import read
from entlink.linking.readings import long_form, other_reading, phrase_key
from entlink.text import alphabet as abc
from entlink.text.phrases import EMPTY, PhraseIndex, chain, find

Spans = Iterable[tuple[int, int]]

MAX_COPY = 300  # characters of a span that are read as a name, if it cuts a token


@kernel
def _place(text: Text, spans: np.ndarray, order: np.ndarray, out: np.ndarray, cutting: np.ndarray) -> None:
    rows, token, segment = text.tokens.rows, 0, 0
    for number in order:
        spot, document = out[number], spans[number, 0]
        spot.start, spot.stop = (
            text.tokens.origins[document] + spans[number, 1],
            text.tokens.origins[document] + spans[number, 2],
        )
        while rows[token].end <= spot.start:
            token += 1
        end = token
        while rows[end].start < spot.stop:
            end += 1
        while text.documents[segment] < document or (
            segment + 1 < len(text.documents)
            and text.documents[segment + 1] == document
            and text.segments[segment + 1] <= token
        ):
            segment += 1
        spot.first, spot.end, spot.name_first, spot.name_end = token, end, token, end
        spot.segment, spot.antecedent, spot.given = segment, -1, number
        cutting[number] = end > token and (rows[token].start < spot.start or rows[end - 1].end > spot.stop)


@kernel
def _look_up(text: Text, index: PhraseIndex, spots: np.ndarray) -> None:
    """Name each given spot: as written, and respelt or else without "the" or "'s"."""
    rows = text.tokens.rows
    for spot in spots:
        first, end = np.int64(spot.name_first), np.int64(spot.name_end)
        spot.key = phrase_key(rows, first, end)
        spot.name, spot.variant = find(index, spot.key), other_reading(text, index, first, end)
        spot.defined = end == first + 1 and text.long_forms[first, 1] > 0
        if spot.defined and long_form(text, index, first) >= 0:
            spot.name = long_form(text, index, first)
        for changed in range(end - 1, max(first, end - 6) - 1, -1):
            if text.respelt[changed] and spot.variant < 0:
                key = EMPTY
                for token in range(first, end):
                    key = chain(key, text.respelt[token] if token == changed else rows[token].hash)
                spot.variant = find(index, key)
        if spot.variant < 0 and end > first + 1:
            first += text.traits[first, layout.WEIGHT] == 0
            end -= rows[end - 1].gap & abc.APOSTROPHE > 0 and text.stems[end - 1] < 0
            if end - first < spot.name_end - spot.name_first:
                spot.variant = find(index, phrase_key(rows, first, end))


def given_spots(
    kb: KnowledgeBase, texts: list[str], spans: Sequence[Spans], lang: str | None
) -> tuple[Text, np.ndarray]:
    """The texts, and a spot for each span in the caller's order. One that cuts a token is read from a copy."""
    rows = np.array([(number, *span) for number, own in enumerate(spans) for span in own], np.int64).reshape(
        -1, 3
    )
    text, spots, cutting = read(kb, texts, lang), np.zeros(len(rows), SPOT), np.empty(len(rows), np.bool_)
    _place(text, rows, np.lexsort((rows[:, 1], rows[:, 0])), spots, cutting)
    if np.count_nonzero(cutting):
        text = read(
            kb,
            texts,
            lang,
            [
                texts[number][start : min(end, start + MAX_COPY)]
                for number, start, end in rows[cutting].tolist()
            ],
        )
        bounds = text.tokens.offsets[len(texts) :]
        spots["name_first"][cutting], spots["name_end"][cutting] = bounds[:-1], bounds[1:]
    _look_up(text, kb.names.index, spots)
    return text, spots
