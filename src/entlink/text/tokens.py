"""Texts to flat arrays of word tokens. Punctuation is not a token: it is the gap before one."""

from collections.abc import Sequence
from itertools import accumulate
from typing import NamedTuple

import numpy as np

from entlink.kernels import kernel
from entlink.text import alphabet as abc
from entlink.text.alphabet import TABLE_SIZE, alphabet

# A token's shape.
LOWER, CAPITAL, UPPER, MIXED, NUMBER, HAN, CASELESS = range(7)

# Bits of a gap beyond the alphabet's: the token opens a sentence; it continues a Chinese word.
SENTENCE, INSIDE = 1 << 13, 1 << 14

SEED = np.uint64(0xCBF29CE484222325)

TOKEN = np.dtype([("hash", "u8"), ("start", "i4"), ("end", "i4"), ("gap", "u2"), ("shape", "u1")], align=True)


class Tokens(NamedTuple):
    """A batch of texts. A token's ``start`` and ``end`` index ``chars``, where the texts lie end to end."""

    chars: np.ndarray  # uint32 code points, with a newline after each text
    origins: np.ndarray  # where each text starts in ``chars``, then the end
    offsets: np.ndarray  # each text's first token, then the end
    rows: np.ndarray  # TOKEN records, and one more that closes the last text


@kernel
def entry(table: np.ndarray, code: int) -> int:
    """A character's entry in the alphabet."""
    if code < TABLE_SIZE:
        return table[code]
    return abc.HAN | code << 8 if code < 2 * TABLE_SIZE else abc.BETWEEN | abc.SYMBOL << 8


@kernel
def extend(value: np.uint64, code: int) -> np.uint64:
    """A token's hash with one more folded character (FNV-1a)."""
    return (value ^ np.uint64(code)) * np.uint64(0x100000001B3)


@kernel
def fold_into(chars: np.ndarray, start: int, end: int, table: np.ndarray, out: np.ndarray, size: int) -> int:
    """Append a token's folded characters to ``out[:size]``, as far as they fit. Returns the new size."""
    for at in range(start, end):
        info = entry(table, np.int64(chars[at]))
        folded = info >> 8
        if info & 255 == abc.BETWEEN:
            folded = np.int64(chars[at]) if chars[at] == 43 or chars[at] == 35 else 0
        while folded and size < len(out):
            out[size] = folded & 0x1FFFFF
            folded >>= 21
            size += 1
    return size


@kernel
def _skip_markup(chars: np.ndarray, at: int, end: int) -> int:
    """Past a URL or an HTML character reference that starts here; else ``at``."""
    if chars[at] == 38:
        for stop in range(at + 1, min(at + 8, end)):
            code = chars[stop]
            if code == 59 and stop > at + 2:
                return stop + 1
            if not (97 <= code <= 122 or 48 <= code <= 57 or code == 35):
                break
    elif at + 7 < end:
        http = chars[at + 1] == 116 and chars[at + 3] == 112 and (chars[at + 4] == 58 or chars[at + 5] == 58)
        if http or (chars[at + 1] == 119 and chars[at + 2] == 119 and chars[at + 3] == 46):
            while at < end and 32 < chars[at] < 127:
                at += 1
    return at


@kernel
def _initials_end(chars: np.ndarray, at: int, end: int, table: np.ndarray) -> int:
    """The end of "U.S.", "D.C" or "J. K." whose first letter and full stop are at ``at``; else ``at``."""
    kind = entry(table, np.int64(chars[at])) & 255
    spaced = int(at + 2 < end and chars[at + 2] == 32 and kind == abc.UPPER)
    stop, letter = at, at + 2 + spaced
    while letter < end and entry(table, np.int64(chars[letter])) & 255 == kind:
        if chars[letter + 1] != 46:
            if not spaced and entry(table, np.int64(chars[letter + 1])) & 255 == abc.BETWEEN:
                stop = letter + 1
            break
        stop = letter + 2
        if spaced and chars[stop] != 32:
            break
        letter = stop + spaced
    return stop


@kernel
def _scan(
    chars: np.ndarray, origins: np.ndarray, table: np.ndarray, offsets: np.ndarray, rows: np.ndarray
) -> int:
    count = 0
    for text in range(len(origins) - 1):
        offsets[text] = count
        at, end = origins[text], origins[text + 1] - 1
        gap = abc.NEWLINE
        abbreviation = False
        while at < end:
            code = np.int64(chars[at])
            info = entry(table, code)
            kind = info & 255
            if code == 38 or code == 104 or code == 119:
                after = _skip_markup(chars, at, end)
                if after > at:
                    gap |= abc.JOINER if code == 38 and chars[at + 2] == 109 else abc.SYMBOL
                    at = after
                    continue
            if kind == abc.BETWEEN or kind == abc.SILENT:
                if code != 10 and info >> 8 == abc.NEWLINE and chars[at + 1] == 10:
                    info = 0  # the first half of CRLF
                if info >> 8 & gap & abc.NEWLINE:
                    gap |= abc.STOP  # a blank line ends whatever came before
                gap |= info >> 8
                at += 1
                continue
            start, stop = at, at + 1 if kind == abc.HAN else end
            if kind <= abc.UPPER and chars[at + 1] == 46:
                stop = max(_initials_end(chars, at, end, table), at + 1)
            value, uppers, lowers, digits = SEED, 0, 0, 0
            while at < stop:
                info = entry(table, np.int64(chars[at]))
                part = info & 255
                if part >= abc.HAN and at > start:
                    if stop == end and not (kind <= abc.UPPER and chars[start + 1] == 46):
                        break
                elif info >> 8:
                    value = extend(value, info >> 8 & 0x1FFFFF)
                    if info >> 29:
                        value = extend(value, info >> 29)
                uppers += part == abc.UPPER
                lowers += part == abc.LOWER
                digits += part == abc.DIGIT
                at += 1
            if uppers + lowers and (chars[at] == 43 or chars[at] == 35):  # C++, C#, Disney+
                after = at + 2 if chars[at] == 43 and chars[at + 1] == 43 else at + 1
                if after == at + 2 or entry(table, np.int64(chars[after])) & 255 >= abc.HAN:
                    while at < after:
                        value = extend(value, np.int64(chars[at]))
                        at += 1
            if kind == abc.HAN:
                shape = HAN
            elif uppers == 0:
                shape = LOWER if lowers else NUMBER if digits else CASELESS
            elif lowers == 0 and uppers + digits > 1:
                shape = UPPER
            else:
                shape = CAPITAL if kind == abc.UPPER else MIXED
            if gap & (abc.NEWLINE | abc.STOP) or (gap & abc.PERIOD and gap & abc.SPACE and not abbreviation):
                gap |= SENTENCE
            row = rows[count]
            row.hash, row.start, row.end, row.gap, row.shape = value, start, at, gap, shape
            count += 1
            gap = 0
            abbreviation = shape == CAPITAL and at - start <= 2
    offsets[len(origins) - 1] = count
    row = rows[count]
    row.hash, row.start, row.end = 0, len(chars), len(chars)
    row.gap, row.shape = abc.NEWLINE | SENTENCE, CASELESS
    return count


def tokenize(texts: Sequence[str]) -> Tokens:
    """Split and hash a batch of texts, of under two billion characters in all."""
    joined = "\n".join(texts) + "\n"
    chars = np.frombuffer(joined.encode("utf-32-le", "surrogatepass"), np.uint32)
    origins = np.array([0, *accumulate([len(text) + 1 for text in texts])], np.int64)
    offsets = np.empty(len(texts) + 1, np.int64)
    rows = np.empty(len(chars) + 1, TOKEN)  # pages that are never touched cost nothing
    count = _scan(chars, origins, alphabet(), offsets, rows)
    return Tokens(chars, origins, offsets, rows[: count + 1])


def word_hash(word: str) -> np.uint64:
    """The hash of a token whose folded form is ``word``, for constants in kernels."""
    value = int(SEED)
    for character in word:
        value = (value ^ ord(character)) * 0x100000001B3 % 2**64
    return np.uint64(value)
