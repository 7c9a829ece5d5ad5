"""A wiki's words and letters as two arrays that kernels can consult, and the kernels' small helpers."""

import re
import unicodedata
from collections.abc import Callable, Iterable, Iterator
from functools import lru_cache
from html.entities import name2codepoint
from typing import Any

import numpy as np
from numba import njit
from numpy.typing import NDArray

from entlink.sources.site import Site
from entlink.sources.wikitext import words as lists

Bytes = NDArray[np.uint8]
Ints = NDArray[np.int32]
Words = NDArray[np.int64]

# The kinds of word, and what a word of each kind can mean. An unknown word means 0.
TAG, PREFIX, TEMPLATE, ENTITY, SWITCH, HEADING, VARIANT, ABBREVIATION, RANGE, REDIRECT = range(1, 11)
INLINE_TAG, BREAK_TAG, LITERAL_TAG, OPAQUE_TAG, HIDDEN_TAG, TAGS_END = (
    1,
    2,
    3,
    4,
    40,
    80,
)  # each has its own number
FILE, CATEGORY, LANGUAGE, ELSEWHERE = range(1, 5)
MEASURE, DISAMBIGUATION, DESCRIPTION = 5, 6, 7  # below: the argument shown; from 32: the character shown

# A letter's entry holds its capital and these marks.
CAPITAL, TRAIL, BLANK, INVISIBLE = 0xFFFF, 1 << 16, 1 << 17, 1 << 18

MAX_WORD = 80
_SLOTS = 1 << 14
_MASK = (1 << 54) - 1
_UNSPACED = re.compile(
    "[\u0e00-\u109f\u1780-\u17ff\u2000-\uffff]"
)  # scripts in which a trail would never end


def kernel(signature: str) -> Callable[[Any], Any]:
    """Compile for one signature, in which B, I and W are the array types above and n is an integer.

    The kernels allocate nothing, so they go without the reference counting that would slow each call.
    """
    types = {"B": "u1[::1]", "I": "i4[::1]", "W": "i8[:, ::1]", "R": "i4[:, ::1]", "n": "i8"}
    spelt = re.sub(r"\b[BIWRn]\b", lambda name: types[name[0]], signature)
    options: dict[str, Any] = {"_nrt": False, "no_cfunc_wrapper": True}
    return njit(spelt, cache=True, nogil=True, **options)


@kernel("n(W, n, B, n, n)")
def look_up(words: Words, kind: int, text: Bytes, start: int, end: int) -> int:
    """The meaning of ``text[start:end]``. Spaces and underscores don't count, nor does ASCII case."""
    if end - start > MAX_WORD:
        return 0
    key = kind
    for i in range(start, end):
        byte = int(text[i])
        if byte > 32 and byte != 95:
            key = (key * 257 + (byte + 32 if 65 <= byte <= 90 and kind != ENTITY else byte)) & _MASK
    slot = key % (_SLOTS - 3)
    while words[slot, 0] != 0 and words[slot, 0] != key:
        slot = (slot + 1) % _SLOTS
    return words[slot, 1]


@kernel("b1(n)")
def is_alnum(byte: int) -> bool:
    return 97 <= (byte | 32) <= 122 or 48 <= byte <= 57


@kernel("n(n)")
def hex_digit(byte: int) -> int:
    """Its value, or 16."""
    return byte - 48 if 48 <= byte <= 57 else (byte | 32) - 87 if 97 <= (byte | 32) <= 102 else 16


@kernel("UniTuple(n, 2)(B, n)")
def decode(text: Bytes, i: int) -> tuple[int, int]:
    """The code point at ``i`` of valid UTF-8, and where the next begins."""
    code = int(text[i])
    if code < 0x80:
        return code, i + 1
    more = 1 if code < 0xE0 else 2 if code < 0xF0 else 3
    code &= 0x3F >> more
    for j in range(i + 1, i + 1 + more):
        code = code << 6 | (text[j] & 0x3F)
    return code, i + 1 + more


@kernel("n(B, n, n)")
def encode(out: Bytes, at: int, code: int) -> int:
    """Write a code point as UTF-8, and give the end."""
    if code < 0x80:
        out[at] = code
        return at + 1
    more = 1 if code < 0x800 else 2 if code < 0x10000 else 3
    out[at] = (0xFF80 >> more) & 0xFF | code >> 6 * more
    for j in range(1, more + 1):
        out[at + j] = 0x80 | (code >> 6 * (more - j)) & 0x3F
    return at + 1 + more


@kernel("UniTuple(n, 2)(W, B, n, n)")
def character_reference(words: Words, text: Bytes, i: int, limit: int) -> tuple[int, int]:
    """The code point and end of ``&name;`` or ``&#number;`` at ``i``, or 0 if it is neither."""
    end = i + 1
    while end < limit and end - i < 12 and (is_alnum(text[end]) or text[end] == 35):
        end += 1
    if end == limit or text[end] != 59:
        return 0, i
    if text[i + 1] != 35:
        return look_up(words, ENTITY, text, i + 1, end), end + 1
    base = 16 if text[i + 2] | 32 == 120 else 10
    code = 0
    for j in range(i + (3 if base == 16 else 2), end):
        if hex_digit(text[j]) >= base:
            return 0, i
        code = code * base + hex_digit(text[j])
    return 0 if code > 0x10FFFF or 0xD800 <= code < 0xE000 else code, end + 1


def _meanings(site: Site) -> Iterator[tuple[int, Iterable[str], int]]:
    yield TAG, lists.INLINE_TAGS, INLINE_TAG
    yield TAG, lists.BREAK_TAGS, BREAK_TAG
    yield TAG, ["nowiki"], LITERAL_TAG
    yield from ((TAG, [tag], number) for number, tag in enumerate(lists.OPAQUE_TAGS, OPAQUE_TAG))
    yield from ((TAG, [tag], number) for number, tag in enumerate(lists.HIDDEN_TAGS, HIDDEN_TAG))
    yield PREFIX, lists.LANGUAGES, LANGUAGE
    yield PREFIX, lists.PROJECTS, ELSEWHERE
    local = ((number, (name,)) for name, number in site.namespaces[:1000] if number)
    for number, names in (*lists.NAMESPACES.items(), *local):
        yield PREFIX, names, {6: FILE, 14: CATEGORY}.get(number, ELSEWHERE)
    yield from ((TEMPLATE, names, place) for place, names in lists.ARGUMENT_TEMPLATES.items())
    yield from ((TEMPLATE, names, ord(shown)) for shown, names in lists.CHARACTER_TEMPLATES.items())
    yield TEMPLATE, lists.MEASURE_TEMPLATES, MEASURE
    yield TEMPLATE, lists.DISAMBIGUATION_TEMPLATES, DISAMBIGUATION
    yield TEMPLATE, lists.DESCRIPTION_TEMPLATES, DESCRIPTION
    yield from ((ENTITY, [name], code) for name, code in (name2codepoint | {"apos": 39}).items())
    yield SWITCH, (*lists.DISAMBIGUATION_SWITCHES, *site.disambiguation_words[:50]), DISAMBIGUATION
    yield REDIRECT, (*lists.REDIRECTS, *site.redirect_words[:50]), 1
    yield HEADING, lists.SEE_ALSO, 1
    yield ABBREVIATION, lists.ABBREVIATIONS, 1
    yield RANGE, lists.RANGE_WORDS, 1
    yield from ((VARIANT, [name], rank) for rank, name in enumerate(lists.VARIANTS, 1))


def _words(site: Site) -> Words:
    """An open-addressed hash table of (key, meaning)."""
    table = np.zeros((_SLOTS, 2), np.int64)
    for kind, names, meaning in _meanings(site):
        for name in names:
            forms = {name} if name.isascii() else {name, name.lower(), name.upper(), name.capitalize()}
            for form in forms:
                key = kind
                for byte in form.encode() if kind == ENTITY else form.encode().lower():
                    key = (key * 257 + byte) & _MASK if byte > 32 and byte != 95 else key
                slot = key % (_SLOTS - 3)
                while table[slot, 0] not in (0, key):
                    slot = (slot + 1) % _SLOTS
                table[slot] = key, meaning
    return table


def _letters(site: Site) -> Ints:
    """An entry for each code point of the basic plane."""
    table = np.arange(0x10000, dtype=np.int32)
    language = site.language.split("-")[0]
    trail = site.trail
    if trail is None:
        trail = (
            ""
            if language in ("zh", "gan", "wuu", "yue")
            else "[a-z]"
            if language in ("en", "ja", "ko")
            else None
        )
    joining = re.compile(trail or "(?!)")
    for code in (*range(0x2E00), *range(0xA640, 0xA800), *range(0xFF00, 0xFF60)):
        letter = chr(code)
        capital = "İ" if letter == "i" and language in ("tr", "az", "kk", "kaa") else letter.upper()
        # ß and Georgian stay as they are
        if capital != letter and site.first_letter and len(capital) == 1 and not 0x10D0 <= code <= 0x10FF:
            table[code] = ord(capital)
        if trail is None:
            joins = unicodedata.category(letter) in ("Ll", "Lo", "Mn", "Mc") and not _UNSPACED.match(letter)
        else:
            joins = bool(joining.match(letter))
        if joins:
            table[code] |= TRAIL
    table[
        [*range(33), 0xA0, 0x1680, 0x180E, *range(0x2000, 0x200B), 0x2028, 0x2029, 0x202F, 0x205F, 0x3000]
    ] |= BLANK
    table[[0xAD, 0x200E, 0x200F, *range(0x202A, 0x202F), 0xFEFF]] |= INVISIBLE
    return table


@lru_cache(maxsize=8)
def lexicon(site: Site) -> tuple[Words, Ints]:
    """The site's words, for ``look_up``, and its letters."""
    return _words(site), _letters(site)
