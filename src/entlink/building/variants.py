"""The other forms that a written name takes in text: surnames, acronyms, hashtags and short forms."""

import numpy as np

from entlink.kb import layout
from entlink.kernels import kernel, workshop
from entlink.text import alphabet as abc
from entlink.text.casing import ALL_UPPER, CAPITALISED, casing, has_capital, model_number
from entlink.text.phrases import EMPTY, MAX_TOKENS, PREFIX, bits, bucket, chain
from entlink.text.tokens import HAN, LOWER, SEED, Tokens, extend, fold_into

FORM = np.dtype(
    [("key", "u8"), ("alias", "i4"), ("routes", "u2"), ("gaps", "u2"), ("casing", "u2"), ("tail", "u2")]
)
MAX_FORMS = 12  # of one alias
MIN_POPULARITY = 3  # below this, a wiki's entity is not looked for by its acronym or as a hashtag


@kernel
def _spans(
    rows: np.ndarray, first: int, end: int, routes: int, person: bool, closed: bool, out: np.ndarray
) -> int:
    """The runs of an alias's tokens that can stand for it, as (first, end, routes). The second is its base."""
    base = end
    for token in range(first + 1, end):
        if rows[token].gap & abc.COMMA or (closed and rows[token].gap & abc.OPEN):
            base = token
            break
    out[0, 0], out[0, 1], out[0, 2] = first, end, routes
    out[1, 0], out[1, 1] = first, base
    out[1, 2] = layout.BASE if base < end and routes & ~layout.ANCHOR else 0

    count, size = 2, base - first
    if rows[first].shape == HAN and routes & (layout.TITLE | layout.LABEL):
        last = first
        for token in range(first + 1, base):
            if rows[token].gap & abc.HYPHEN:  # the dot between the parts of a transliterated name
                last = token
        for cut in range(first + 2, min(base, first + 8)):
            if rows[cut].gap & abc.HYPHEN or (last == first and (cut < first + 5 or cut == base - 1)):
                out[count, 0], out[count, 1], out[count, 2] = first, cut, layout.LEADING
                count += 1
        if first < last < base - 1:
            out[count, 0], out[count, 1], out[count, 2] = last, base, layout.SURNAME
            count += 1
    elif routes & layout.TITLE and size > 1 and has_capital(rows[first].shape):
        for length in range(1, min(size, 4)):
            ends_name = size <= length + 2 or rows[first + length].shape == LOWER
            if has_capital(rows[first + length - 1].shape) and ends_name:
                out[count, 0], out[count, 1], out[count, 2] = first, first + length, layout.LEADING
                count += 1
        for length in range(1, min(size, 3)):
            opens_name = has_capital(rows[base - length].shape) or (person and length == 2)
            if size <= 4 and opens_name and has_capital(rows[base - 1].shape):
                route = layout.SURNAME if person else layout.TRAILING
                out[count, 0], out[count, 1], out[count, 2] = base - length, base, route
                count += 1
        for cut in range(base - 2, first, -1):
            if rows[cut].gap & abc.STOP:  # a subtitle
                out[count, 0], out[count, 1], out[count, 2] = cut, base, layout.TRAILING
                return count + 1
    return count


@workshop
def derive_forms(
    tokens: Tokens,
    table: np.ndarray,
    routes: np.ndarray,
    traits: np.ndarray,
    marks: np.ndarray,
    out: np.ndarray,
) -> int:
    """Write each alias's forms, and mark their prefixes. ``traits`` are those of each alias's entity."""
    rows, chars = tokens.rows, tokens.chars
    spans, letters = np.empty((MAX_FORMS, 3), np.int64), np.empty(64, np.uint32)
    count = 0
    for alias in range(len(routes)):
        first, end = tokens.offsets[alias], tokens.offsets[alias + 1]
        if first == end:
            continue
        route, last = np.int64(routes[alias]), chars[tokens.origins[alias + 1] - 2]
        person = traits[alias, layout.PERSON] > 0.4
        for span in range(_spans(rows, first, end, route, person, last == 41 or last == 0xFF09, spans)):
            start, stop = spans[span, 0], spans[span, 1]
            if spans[span, 2] == 0 or (span > 1 and rows[stop - 1].end - rows[start].start < 2):
                continue
            key, gaps = EMPTY, 0
            for token in range(start, stop):
                if token > start and stop - start <= MAX_TOKENS:
                    marks[bucket(key, len(marks))] |= bits(key, PREFIX)
                    gaps |= rows[token].gap
                key = chain(key, rows[token].hash)
            tail = chars[rows[stop - 1].end]
            kept = span <= 1 and route & ~layout.ANCHOR and (tail == 46 or tail == 33 or tail == 63)
            form = out[count]
            form.key, form.alias, form.routes, form.gaps = key, alias, spans[span, 2], gaps
            if (
                span == 1
                and rows[stop].gap & abc.COMMA
                and route & layout.CATALOGUE
                and not traits[alias, layout.POPULARITY]
            ):
                form.routes = (
                    layout.LEADING
                )  # in a plain vocabulary, "Cancer, Ovarian" is not a sense of "cancer"
            form.casing, form.tail = casing(rows, start, stop), tail if kept else 0
            if (
                route & layout.CATALOGUE
                and form.routes == layout.LEADING
                and model_number(chars, rows, stop) >= 0
            ):
                form.tail = layout.NUMBERED + model_number(chars, rows, stop)
            count += 1
        base = spans[1, 1]
        if person and route & layout.TITLE and base == first + 3 and rows[first].shape != HAN:
            form = out[count]  # without the middle name
            form.key, form.alias = chain(chain(EMPTY, rows[first].hash), rows[base - 1].hash), alias
            form.routes, form.gaps, form.casing, form.tail = layout.BASE, 0, CAPITALISED, 0
            count += 1
        known = traits[alias, layout.POPULARITY] >= MIN_POPULARITY or route & layout.CATALOGUE
        named = route & (layout.TITLE | layout.CATALOGUE)
        if not (named and known and 1 < base - first <= 7) or rows[first].shape == HAN:
            continue
        joined, initials, size, capitals = SEED, SEED, 0, 0
        for token in range(first, base):
            before = size
            size = fold_into(chars, rows[token].start, rows[token].end, table, letters, size)
            if size > before and has_capital(rows[token].shape):
                initials = extend(initials, np.int64(letters[before]))
                capitals += 1
        for at in range(size):
            joined = extend(joined, np.int64(letters[at]))
        for acronym in range(2):
            if (capitals > 1 and not person) if acronym else size <= 24:
                form = out[count]
                form.key, form.alias = chain(EMPTY, initials if acronym else joined), alias
                form.routes = layout.ACRONYM if acronym else layout.JOINED
                form.gaps, form.casing, form.tail = 0, ALL_UPPER if acronym else CAPITALISED, 0
                count += 1
    return count
