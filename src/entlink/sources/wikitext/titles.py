"""A link's target as the wiki would spell it."""

from entlink.sources.wikitext import lexicon as lx
from entlink.sources.wikitext import markup
from entlink.sources.wikitext.lexicon import Bytes, Ints, Words, decode, encode, hex_digit, kernel, look_up

ARTICLE, INVALID = 0, -1  # beside the meanings of a prefix
MAX_TITLE = 255  # bytes
MAX_WRITTEN = 1024  # bytes, with escapes and a section


@kernel("UniTuple(n, 2)(B, n)")
def _unquote(text: Bytes, start: int) -> tuple[int, int]:
    """The code point and end of percent escapes, or else of the ``%`` itself."""
    code, left, i = 0, 1, start
    while left:
        if text[i] != 37 or hex_digit(text[i + 1]) == 16 or hex_digit(text[i + 2]) == 16:
            return 37, start + 1
        byte = hex_digit(text[i + 1]) * 16 + hex_digit(text[i + 2])
        if i == start and byte >= 0xC0:
            left = 2 if byte < 0xE0 else 3 if byte < 0xF0 else 4
            code = byte & (0x7F >> left)
        else:
            code = code << 6 | (byte & 0x7F if i == start else byte & 0x3F)
        left, i = left - 1, i + 3
    return 0xFFFD if code > 0x10FFFF or 0xD800 <= code < 0xE000 else code, i


@kernel("UniTuple(n, 3)(W, I, B, n, n, B, I, B, n)")
def read_title(
    words: Words,
    letters: Ints,
    text: Bytes,
    i: int,
    close: int,
    ops: Bytes,
    ends: Ints,
    out: Bytes,
    start: int,
) -> tuple[int, int, int]:
    """Write the target that begins at ``text[i]`` to ``out[start:]``, without namespace or section.

    Gives what it points to, where it ends in ``out``, and where its bar or closing brackets are in ``text``.
    After a leading colon a file, category or language is an ordinary link to elsewhere.
    """
    at, meaning, limit = start, ARTICLE, min(close, i + MAX_WRITTEN)
    colon = section = prefixed = False
    while i < limit and text[i] != 124:
        op = ops[i]
        if op == markup.CHARACTER:
            code, i = int(ends[i + 1]), int(ends[i])
        elif op:
            if op > markup.BOLD and not section:
                return meaning if meaning == lx.FILE else INVALID, start, i
            i = ends[i]
            continue
        elif text[i] == 37:
            code, i = _unquote(text, i)
        elif text[i] == 10:
            return meaning if meaning == lx.FILE else INVALID, start, i
        else:
            code, i = decode(text, i)
        letter = letters[code] if code <= 0xFFFF else 0
        if section or letter & lx.INVISIBLE:
            continue
        if code == 35:
            section = True
        elif code == 95 or letter & lx.BLANK:
            if at > start and out[at - 1] != 32:
                at = encode(out, at, 32)
        elif code == 58 and at == start and not colon:
            colon = True
        elif code == 58 and not prefixed:
            meaning, prefixed = look_up(words, lx.PREFIX, out, start, at), True
            at = start if meaning else encode(out, at, code)
        elif code in (60, 62, 91, 93, 123, 124, 125, 0xFFFD):
            return meaning if meaning == lx.FILE else INVALID, start, i
        else:
            at = encode(out, at, letter & lx.CAPITAL if at == start and letter else code)
    at -= at > start and out[at - 1] == 32
    if (i < close and text[i] != 124) or at - start > MAX_TITLE:
        return meaning if meaning == lx.FILE else INVALID, start, i
    if (colon and meaning) or (at == start and meaning in (ARTICLE, lx.CATEGORY)):
        meaning = lx.ELSEWHERE
    return meaning, at, min(i, close)
