"""Spots: every span that may be a mention, found with no tagger."""

import numpy as np

from entlink.kb import layout
from entlink.kb.names import Names
from entlink.kernels import kernel
from entlink.linking.batch import SPOT, Text
from entlink.linking.tables import Tables
from entlink.text import alphabet as abc
from entlink.text.casing import has_capital
from entlink.text.phrases import EMPTY, MAX_TOKENS, PhraseIndex, chain, find, is_prefix
from entlink.text.tokens import HAN, INSIDE, LOWER, NUMBER, SEED, SENTENCE, UPPER, extend

MAX_RUN = 4  # capitalised words in a name that the knowledge base lacks
ALL_LANGUAGES = 2**32 - 1

#: Punctuation that a spot may span only if the name is known to hold it.
_DIVIDERS = abc.STOP | abc.COMMA | abc.OPEN | abc.CLOSE | abc.QUOTE | abc.TAG | abc.SYMBOL | SENTENCE
_BRACKETS = abc.OPEN | abc.CLOSE | abc.QUOTE


@kernel
def languages_of(rows: np.ndarray, first: int, end: int, languages: int) -> int:
    """Chinese characters find the names of any language."""
    return ALL_LANGUAGES if rows[first].shape == HAN or rows[end - 1].shape == HAN else languages


@kernel
def _fits(
    starts: np.ndarray, senses: np.ndarray, name: int, gaps: int, languages: int, capitalised: bool
) -> bool:
    """Whether a sense is in a wanted language and has this punctuation, and if need be is written with capitals."""
    if name >= 0:
        for at in range(np.int64(starts[name]), min(np.int64(starts[name + 1]), starts[name] + 6)):
            sense = senses[at]
            known = sense.gaps | (SENTENCE if sense.gaps & (abc.PERIOD | abc.STOP) else 0)
            if (
                sense.languages & languages
                and not gaps & _DIVIDERS & ~known
                and not (capitalised and sense.lower > 3 * (sense.cased + sense.upper))
            ):
                return True
    return False


@kernel
def _stop(chars: np.ndarray, rows: np.ndarray, first: int, end: int, gaps: int, tail: int) -> int:
    """Where a spot ends: after any punctuation of its own. -1 if its brackets or quotes cannot balance."""
    stop = rows[end - 1].end
    if gaps & _BRACKETS:
        depth = quotes = 0
        for token in range(first + 1, end):
            gap = rows[token].gap
            depth += (gap & abc.OPEN > 0) - (gap & abc.CLOSE > 0)
            quotes += gap & abc.QUOTE > 0
        if depth == 1 and quotes % 2 == 0 and (chars[stop] == 41 or chars[stop] == 0xFF09):
            return stop + 1
        return -1 if depth or quotes % 2 else stop
    gap = rows[end].gap
    closes_sentence = chars[stop] == 46 and (
        gap & abc.NEWLINE or (gap & SENTENCE and rows[end].shape != LOWER)
    )
    closes_sentence = (
        closes_sentence and chars[stop + 1] != 46 and not (chars[stop + 1] == 32 and chars[stop + 2] == 46)
    )
    return stop + 1 if chars[stop] == tail and not closes_sentence else stop


@kernel
def _key(rows: np.ndarray, first: int, end: int) -> np.uint64:
    key = EMPTY
    for token in range(first, end):
        key = chain(key, rows[token].hash)
    return key


@kernel
def _as_defined(index: PhraseIndex, rows: np.ndarray, long_forms: np.ndarray, token: int, own: int) -> int:
    """An abbreviation is its long form's name, if that is known."""
    name = find(index, _key(rows, np.int64(long_forms[token, 0]), np.int64(long_forms[token, 1])))
    return name if name >= 0 else own


@kernel
def _camel_key(chars: np.ndarray, start: int, end: int) -> np.uint64:
    """The key of the words that capitals mark in an ASCII token, as in #ArabSpring; EMPTY if they mark one."""
    key, value = EMPTY, SEED
    for at in range(start, end):
        if at > start and 65 <= chars[at] <= 90 and (chars[at - 1] >= 97 or 97 <= chars[at + 1] <= 122):
            key, value = chain(key, value), SEED
        value = extend(value, np.int64(chars[at] | 32))
    return chain(key, value) if key else EMPTY


@kernel
def _walk(text: Text, names: Names, usage: np.ndarray, common: bool, out: np.ndarray) -> int:
    rows, chars, traits, respelt = text.tokens.rows, text.tokens.chars, text.traits, text.respelt
    index, starts, senses, count = names.index, names.starts, names.senses, 0
    for segment in range(len(text.documents)):
        limit = text.tokens.offsets[text.documents[segment] + 1]
        for first in range(text.segments[segment], text.segments[segment + 1]):
            opening = rows[first]
            clitic = (
                opening.gap & abc.APOSTROPHE
                and opening.end - opening.start < 3
                and chars[opening.start - 1] != 32
                and text.stems[first] < 0
            )
            if opening.gap & INSIDE or (clitic and not opening.gap & abc.NEWLINE):
                continue
            key, corrected, gaps, capitals, content, run, alive = EMPTY, False, 0, 0, 0, True, True
            for last in range(first, min(first + MAX_TOKENS, limit)):
                row, end = rows[last], last + 1
                if last > first:
                    gaps |= row.gap
                    if row.gap & abc.NEWLINE:
                        if row.gap & (abc.STOP | abc.PERIOD):
                            break
                        gaps ^= SENTENCE  # a name may be wrapped over two lines
                capital = has_capital(row.shape)
                silent = traits[last, layout.WEIGHT] == 0 and traits[last, layout.CAPITAL] < 0.9
                capitals += capital and (row.shape == UPPER or not (silent and row.gap & SENTENCE))
                content += not silent and row.shape != NUMBER
                run = (
                    run
                    and capital
                    and not silent
                    and last < first + MAX_RUN
                    and not gaps & (_DIVIDERS | abc.NEWLINE)
                )
                other = chain(key, respelt[last]) if respelt[last] else EMPTY
                key = chain(key, row.hash)
                name = find(index, key) if alive else -1
                variant = find(index, other) if alive and other else -1
                if corrected:
                    name, variant = -1, name
                defined = last == first and text.long_forms[first, 1] > 0
                if defined:
                    name, variant = _as_defined(index, rows, text.long_forms, first, name), -1
                if last == first and row.gap & abc.TAG and name < 0:
                    variant = max(
                        variant, find(index, _camel_key(chars, np.int64(row.start), np.int64(row.end)))
                    )
                wanted = capitals or content or (last > first and (common or row.shape == NUMBER))
                if (name >= 0 or variant >= 0 or run) and wanted and not rows[end].gap & INSIDE:
                    languages = languages_of(rows, first, end, text.languages)
                    plain = not (common or capitals or row.shape == HAN)  # only a name in lower case will do
                    if plain and 0 <= usage[name if name >= 0 else variant, layout.CAPITAL_SHARE] < 0.15:
                        name = variant = -1
                    if not _fits(starts, senses, variant, gaps, languages, plain) or (
                        plain and name < 0 and traits[last, layout.CAPITAL] < 0.5
                    ):
                        variant = -1
                    if not _fits(starts, senses, name, gaps, languages, plain):
                        name = -1
                    stop = _stop(
                        chars, rows, first, end, gaps, senses[starts[name]].tail if name >= 0 else -1
                    )
                    if (name >= 0 or variant >= 0 or run) and stop >= 0:
                        if count < len(out):
                            spot = out[count]
                            spot.key, spot.start, spot.stop, spot.segment = key, opening.start, stop, segment
                            spot.first, spot.end, spot.name_first, spot.name_end = first, end, first, end
                            spot.name, spot.variant, spot.defined = name, variant, defined
                            spot.antecedent = spot.given = -1
                        count += 1
                if alive and not is_prefix(index, key):
                    alive = corrected = other != EMPTY and is_prefix(index, other)
                    key = other if alive else key
                if not (alive or run):
                    break
    return count


def find_spots(names: Names, usage: np.ndarray, text: Text, common: bool) -> np.ndarray:
    """Known names, and runs of capitalised words. Without ``common``, ordinary lower-case words are left out."""
    out = np.empty(len(text.stems), SPOT)
    count = _walk(text, names, usage, common, out)
    if count > len(out):
        _walk(text, names, usage, common, out := np.empty(count, SPOT))
    return out[:count]


@kernel
def _look_up(text: Text, index: PhraseIndex, spots: np.ndarray) -> None:
    """Name each given spot: as written, and respelt or else without "the" or "'s"."""
    rows = text.tokens.rows
    for spot in spots:
        first, end = np.int64(spot.name_first), np.int64(spot.name_end)
        spot.key = _key(rows, first, end)
        spot.name, spot.variant = find(index, spot.key), -1
        spot.defined = end == first + 1 and text.long_forms[first, 1] > 0
        if spot.defined:
            spot.name = _as_defined(index, rows, text.long_forms, first, np.int64(spot.name))
            continue
        if end == first + 1:
            spot.variant = find(
                index, _camel_key(text.tokens.chars, np.int64(rows[first].start), np.int64(rows[first].end))
            )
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
                spot.variant = find(index, _key(rows, first, end))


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


def place_spans(text: Text, spans: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    """Nameless spots for rows of (document, start, end), and which of them cut through a token."""
    spots, cutting = np.zeros(len(spans), SPOT), np.empty(len(spans), np.bool_)
    _place(text, spans, np.lexsort((spans[:, 1], spans[:, 0])), spots, cutting)
    return spots, cutting


def name_spots(tables: Tables, text: Text, spots: np.ndarray) -> None:
    _look_up(text, tables.names.index, spots)
