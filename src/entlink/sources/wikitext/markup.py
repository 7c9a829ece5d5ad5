"""The first pass over a page: pair brackets and tags, and note what to do at each construct.

``ops[i]`` is the step for the construct that begins at byte ``i``, and ``ends[i]`` is where that step ends.
Each byte is looked at a bounded number of times, however the markup is nested or broken.
"""

from entlink.sources.wikitext import lexicon as lx
from entlink.sources.wikitext.lexicon import (
    Bytes,
    Ints,
    Words,
    character_reference,
    is_alnum,
    kernel,
    look_up,
)

SKIP = 1  # shows nothing
COMMENT = 2  # nor does it count as the start of its line
SPACE = 3
CHARACTER = 4  # the code point is in ends[i + 1]
BOLD = 5
HIDE = 6  # no prose, but its links count
TEMPLATE = 7  # the same; where it leaves an argument in sight, ends[i + 1] is still its whole end
DESCRIBE = 8  # a template whose text, from ends[i + 1] to an END, is the page's description
LINK = 9  # its text runs to an END
END = 10

DISAMBIGUATES, UNCLOSED = 1, 2  # what is found out about the page
_BRACES, _BRACKETS, _TABLE, _VARIANT = range(lx.TAGS_END, lx.TAGS_END + 4)  # what can be open, beside tags
KINDS = _VARIANT + 1
_MAX_VARIANT = 1000  # bytes searched for rules
_NO_VARIANT = 99  # worse than any variant's rank


@kernel("n(B, n, n, B, I)")
def _next_bar(text: Bytes, i: int, end: int, ops: Bytes, ends: Ints) -> int:
    """The next ``|`` that is not within another construct, or ``end``."""
    while i < end and text[i] != 124:
        i = ends[i + 1] if ops[i] == TEMPLATE and text[i] == 123 else ends[i] if ops[i] else i + 1
    return min(i, end)


@kernel("n(W, B, n, n, n, B, I)")
def _template(words: Words, text: Bytes, start: int, close: int, end: int, ops: Bytes, ends: Ints) -> int:
    """Mark a template, leaving in sight what a few well-known ones show."""
    ops[start], ends[start], ends[start + 1] = TEMPLATE, end, end
    bar = start + 2
    while bar < close and bar - start < lx.MAX_WORD and text[bar] != 124 and text[bar] != 60:
        bar += 1
    meaning = look_up(words, lx.TEMPLATE, text, start + 2, bar)
    if meaning == lx.DISAMBIGUATION:
        return DISAMBIGUATES
    if meaning >= 32:
        ops[start], ends[start + 1] = CHARACTER, meaning
    if meaning == 0 or meaning >= 32 or text[bar] != 124:
        return 0
    first, place = bar + 1, 0
    wanted = 2 if meaning == lx.MEASURE else 1 if meaning == lx.DESCRIPTION else meaning
    while place < wanted and bar < close:
        argument = name_end = bar + 1
        bar = _next_bar(text, argument, close, ops, ends)
        while name_end < bar and is_alnum(text[name_end]):
            name_end += 1
        if text[name_end] == 61 and text[argument] > 57:  # a named argument
            continue
        place += 1
        if meaning != lx.MEASURE:
            first = name_end + 1 if text[name_end] == 61 else argument
        elif place > 1:
            ops[argument - 1], ends[argument - 1] = SPACE, argument
            wanted += 2 * look_up(words, lx.RANGE, text, argument, bar)
    if place == wanted and meaning == lx.DESCRIPTION:
        ops[start], ends[start + 1], ops[bar], ends[bar] = DESCRIBE, first, END, bar + 1
    elif place == wanted:
        ends[start], ops[bar], ends[bar] = first, TEMPLATE, end
    return 0


@kernel("void(W, B, n, n, B, I)")
def _variant(words: Words, text: Bytes, start: int, close: int, ops: Bytes, ends: Ints) -> None:
    """Of ``-{flags|zh-hans:one; zh-hant:other}-`` leave one text in sight, or none if it only sets a rule."""
    first, last = start + 2, close
    limit = min(close, start + _MAX_VARIANT)
    bar = _next_bar(text, first, limit, ops, ends)
    if bar < limit:
        for i in range(first, bar):
            if text[i] in (72, 84, 68, 78) or (text[i] == 45 and not is_alnum(text[i + 1])):
                ops[start], ends[start] = SKIP, close + 2
                return
        first = bar + 1
    best, rule, semicolon, i = _NO_VARIANT, first, close, first
    while i < limit:
        rank = look_up(words, lx.VARIANT, text, rule, i) if text[i] == 58 else 0
        if rank:
            if best < _NO_VARIANT and last == close:
                last = semicolon if semicolon >= first else close
            if rank < best:
                best, first, last = rank, i + 1, close
        elif text[i] == 59 or text[i] == 62:
            rule, semicolon = i + 1, i if text[i] == 59 else semicolon
        i = ends[i] if ops[i] else i + 1
    while (
        best < _NO_VARIANT
        and last > first
        and (text[last - 1] == 32 or (text[last - 1] == 59 and last == close))
    ):
        last -= 1
    while best < _NO_VARIANT and first < last and text[first] == 32:
        first += 1
    ops[start], ends[start], ops[last], ends[last] = SKIP, first, SKIP, close + 2
    ops[close], ends[close] = SKIP, close + 2


@kernel("UniTuple(n, 2)(W, B, n)")
def _tag(words: Words, text: Bytes, start: int) -> tuple[int, int]:
    """The meaning and end of the tag at ``start``. The meaning is 0 if this ``<`` is only text."""
    name = i = start + (2 if text[start + 1] == 47 else 1)
    while is_alnum(text[i]):
        i += 1
    if not (text[i] <= 32 or text[i] == 47 or text[i] == 62):
        return 0, start
    meaning = look_up(words, lx.TAG, text, name, i)
    while meaning and text[i] != 62 and text[i] != 60 and text[i] != 0:
        i += 1
    return meaning if text[i] == 62 else 0, i + 1


@kernel("n(B, n)")
def _address_end(text: Bytes, i: int) -> int:
    """Where the web address at ``i`` ends, or 0 if there is none."""
    start = i
    while i - start < 6 and (97 <= text[i] <= 122 or text[i] == 58):
        i += 1
    if text[i] != 47 or text[i + 1] != 47 or (i > start and text[i - 1] != 58):
        return 0
    while text[i] > 32 and text[i] != 91 and text[i] != 93 and text[i] != 60:
        i += 1
    return i


@kernel("n(W, b1, B, B, I, R, I)")
def mark(words: Words, variants: bool, text: Bytes, ops: Bytes, ends: Ints, stack: Ints, counts: Ints) -> int:
    """Fill ``ops``, which is all zero, and ``ends`` for a page that ends in four zero bytes.

    ``counts`` holds how many of each kind are open, or for an opaque tag that it is never closed again.
    """
    size = len(text) - 4
    for kind in range(KINDS):
        counts[kind] = 0
    found = depth = i = literal_end = 0
    external = -1
    italic = bold = False
    while i < size:
        byte = text[i]
        if (byte > 95 and byte != 123 and byte != 124 and byte != 125) or byte == 32:
            i += 1
            continue
        after = text[i + 1]
        op, end, opens, closes = 0, i + 1, -1, -1
        if byte == 38:
            code, stop = character_reference(words, text, i, size)
            if code:
                op, end, ends[i + 1] = CHARACTER, stop, code
        elif i < literal_end:
            pass
        elif byte == 10:
            external, italic, bold = -1, False, False
        elif byte == 91:
            if after == 91 and text[i + 2] != 91 and not _address_end(text, i + 2):
                op, end, opens = SKIP, i + 2, _BRACKETS
            elif _address_end(text, i + 1):
                external = i
        elif byte == 93:
            inner = counts[_BRACKETS] > 0 and after == 93
            if external >= 0 and not (inner and (stack[depth - 1, 0] > external or text[i + 2] != 93)):
                ops[external], ends[external] = SPACE, _address_end(text, external + 1)
                op, external = SKIP, -1
            elif after == 93:
                op, end, closes = SKIP, i + 2, _BRACKETS
        elif byte == 123:
            if after == 123:
                op, end, opens = SKIP, i + 2, _BRACES
            elif variants and text[i - 1] == 45 and ops[i - 1] == 0:
                i -= 1
                opens = _VARIANT
            elif after == 124 and (text[i - 1] <= 32 or text[i - 1] == 58 or text[i - 1] == 62):
                end, opens = i + 2, _TABLE
        elif byte == 125:
            if after == 125:
                op, end, closes = SKIP, i + 2, _BRACES
            elif after == 45 and counts[_VARIANT]:
                end, closes = i + 2, _VARIANT
        elif byte == 124:
            if after == 125 and text[i - 1] <= 32 and not (counts[_BRACES] and text[i + 2] == 125):
                op, end, closes = SKIP, i + 2, _TABLE
        elif byte == 39 and after == 39:
            while text[end] == 39:
                end += 1
            possessive = end - i == 3 and italic and not bold and text[end] == 115 and text[i - 1] != 32
            i += end - i == 4 or possessive  # the first is an apostrophe
            op = SKIP if end - i == 2 else BOLD
            italic, bold = italic ^ (end - i != 3), bold ^ (op == BOLD)
        elif byte == 95 and after == 95:
            stop = i + 2
            while stop - i < 40 and (65 <= text[stop] <= 90 or text[stop] > 127):
                stop += 1
            if stop > i + 2 and text[stop] == 95 and text[stop + 1] == 95:
                op, end = SKIP, stop + 2
                found |= DISAMBIGUATES if look_up(words, lx.SWITCH, text, i, end) else 0
        elif byte == 60 and after == 33 and text[i + 2] == 45 and text[i + 3] == 45:
            end = i + 4
            while end < size and not (text[end] == 45 and text[end + 1] == 45 and text[end + 2] == 62):
                end += 1
            found |= UNCLOSED if end == size else 0
            op, end = COMMENT, min(end + 3, size)
        elif byte == 60:
            tag, stop = _tag(words, text, i)
            if tag:
                op, end = SPACE if tag == lx.BREAK_TAG else SKIP, stop
            if tag < lx.LITERAL_TAG or text[end - 2] == 47:
                pass
            elif tag >= lx.HIDDEN_TAG:
                opens, closes = (-1, tag) if after == 47 else (tag, -1)
            elif after != 47 and not counts[tag]:
                while stop < size:
                    if text[stop] == 60 and text[stop + 1] == 47 and _tag(words, text, stop)[0] == tag:
                        break
                    stop += 1
                if stop < size and tag == lx.LITERAL_TAG:
                    literal_end = stop
                elif stop < size:
                    end = stop
                else:
                    counts[tag], found = 1, found | UNCLOSED
        if op:
            ops[i], ends[i] = op, end
        if opens >= 0:
            stack[depth, 0], stack[depth, 1] = i, opens
            counts[opens] += 1
            depth += 1
        elif closes >= 0 and counts[closes]:
            while stack[depth - 1, 1] != closes:
                depth -= 1
                counts[stack[depth, 1]] -= 1
                found |= UNCLOSED
            depth -= 1
            counts[closes] -= 1
            start = stack[depth, 0]
            if closes == _BRACES:
                end += text[start + 2] == 123 and text[start + 3] != 123 and text[end] == 125  # {{{1}}}
                found |= _template(words, text, start, i, end, ops, ends)
            elif closes == _VARIANT:
                _variant(words, text, start, i, ops, ends)
            else:
                ops[start], ends[start] = LINK if closes == _BRACKETS else HIDE, end
                ops[i] = END if closes == _BRACKETS else SKIP
        i = end
    return found | (UNCLOSED if depth else 0)
