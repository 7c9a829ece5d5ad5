"""Spots: every span that may be a mention, found with no tagger."""

import numpy as np

from entlink.kb import layout
from entlink.kb.names import Names
from entlink.kernels import Record, kernel
from entlink.linking.batch import SPOT, Text
from entlink.linking.readings import is_legal_form, long_form, other_reading
from entlink.text import alphabet as abc
from entlink.text.casing import has_capital
from entlink.text.phrases import EMPTY, MAX_TOKENS, chain, find, is_prefix
from entlink.text.tokens import HAN, INSIDE, LOWER, NUMBER, SENTENCE, UPPER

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
            inches = chars[rows[token - 1].end] == 34 and rows[token - 1].shape == NUMBER and quotes % 2 == 0
            quotes += gap & abc.QUOTE > 0 and not inches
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
    return stop + 1 if 0 < tail < layout.NUMBERED and chars[stop] == tail and not closes_sentence else stop


@kernel
def _keep(
    text: Text, names: Names, usage: np.ndarray, spot: Record, gaps: int, plain: bool, run: bool
) -> bool:
    """Drop the names that do not suit a spot, and set its end. ``plain`` asks for a name in lower case."""
    rows, starts, senses = text.tokens.rows, names.starts, names.senses
    first, end, name, variant = (
        np.int64(spot.first),
        np.int64(spot.end),
        np.int64(spot.name),
        np.int64(spot.variant),
    )
    if plain and (
        0 <= usage[name if name >= 0 else variant, layout.CAPITAL_SHARE] < 0.15
        or (name < 0 and text.traits[end - 1, layout.CAPITAL] < 0.5)
    ):
        return False
    languages, company = (
        languages_of(rows, first, end, text.languages),
        end > first + 1 and is_legal_form(rows[end - 1]),
    )
    if not _fits(starts, senses, variant, gaps & ~abc.COMMA if company else gaps, languages, plain):
        spot.variant = -1
    if not _fits(starts, senses, name, gaps & ~abc.COMMA if company else gaps, languages, plain):
        spot.name = -1
    tail = 46 if company else np.int64(senses[starts[name]].tail) if spot.name >= 0 else -1
    spot.stop = _stop(text.tokens.chars, rows, first, end, gaps, tail)
    return (spot.name >= 0 or spot.variant >= 0 or run) and spot.stop >= 0


@kernel
def _opens_word(text: Text, token: int) -> bool:
    """Not inside a Chinese word, and not the end of "it's" or "we'll"."""
    row = text.tokens.rows[token]
    if row.gap & abc.APOSTROPHE and not row.gap & abc.NEWLINE and row.end - row.start < 3:
        return text.tokens.chars[row.start - 1] == 32 or text.stems[token] >= 0
    return not row.gap & INSIDE


@kernel
def _walk(text: Text, names: Names, usage: np.ndarray, common: bool, out: np.ndarray) -> int:
    """From each token, for as long as a name may go on (``alive``) or the words are capitalised (``run``)."""
    rows, traits, respelt, index, count = text.tokens.rows, text.traits, text.respelt, names.index, 0
    for segment in range(len(text.documents)):
        limit = text.tokens.offsets[text.documents[segment] + 1]
        for first in range(text.segments[segment], text.segments[segment + 1]):
            key, gaps, capitals, content = EMPTY, 0, 0, 0
            corrected, run, alive = False, True, True
            for last in range(first, min(first + MAX_TOKENS, limit) if _opens_word(text, first) else 0):
                row, end = rows[last], last + 1
                if last > first:
                    if row.gap & abc.NEWLINE and row.gap & (abc.STOP | abc.PERIOD):
                        break
                    gaps |= row.gap & ~SENTENCE if row.gap & abc.NEWLINE else row.gap  # lines may be wrapped
                capital = has_capital(row.shape)
                silent = traits[last, layout.WEIGHT] == 0 and traits[last, layout.CAPITAL] < 0.9
                capitals += capital and (row.shape == UPPER or not (silent and row.gap & SENTENCE))
                content += not silent and row.shape != NUMBER
                run &= (
                    capital and not silent and last < first + MAX_RUN and not gaps & (_DIVIDERS | abc.NEWLINE)
                )
                key, other = chain(key, row.hash), chain(key, respelt[last]) if respelt[last] else EMPTY
                name = find(index, key) if alive else -1
                variant = find(index, other) if alive and other else -1
                if corrected:
                    name, variant = -1, name
                if variant < 0 and capital and (last > first or row.gap & abc.TAG):
                    variant = other_reading(text, index, first, end)
                defined = last == first and text.long_forms[first, 1] > 0
                if defined and long_form(text, index, first) >= 0:
                    name = long_form(text, index, first)
                wanted = capitals or content or (last > first and (common or row.shape == NUMBER))
                if (name >= 0 or variant >= 0 or run) and wanted and not rows[end].gap & INSIDE:
                    spot = out[min(count, len(out) - 1)]
                    spot.key, spot.start, spot.segment = key, rows[first].start, segment
                    spot.first, spot.end, spot.name_first, spot.name_end = first, end, first, end
                    spot.name, spot.variant, spot.defined = name, variant, defined
                    spot.antecedent = spot.given = -1
                    count += _keep(
                        text, names, usage, spot, gaps, not (common or capitals or row.shape == HAN), run
                    )
                if alive and not is_prefix(index, key):
                    alive = corrected = other != EMPTY and is_prefix(index, other)
                    key = other if alive else key
                if not (alive or run or (capital and is_legal_form(rows[end]))):
                    break
    return count


def find_spots(names: Names, usage: np.ndarray, text: Text, common: bool) -> np.ndarray:
    """Known names, and runs of capitalised words. Ordinary words in lower case count only with ``common``."""
    out = np.empty(len(text.stems), SPOT)
    count = _walk(text, names, usage, common, out)
    if count >= len(out):
        _walk(text, names, usage, common, out := np.empty(count + 1, SPOT))
    return out[:count]
