"""The second pass over a page: follow the marks, and write its running prose and a row for each finding."""

from entlink.sources.wikitext import lexicon as lx
from entlink.sources.wikitext import markup
from entlink.sources.wikitext.lexicon import Bytes, Ints, Words, decode, encode, is_alnum, kernel, look_up
from entlink.sources.wikitext.titles import ARTICLE, INVALID, read_title

# The columns of a finding. Targets and anchors are written end to end, so a row holds only their ends,
# and row 0 is all zero. START and END are bytes into the prose, or -1.
KIND, TARGET_END, ANCHOR_END, START, END, FINDING_COLUMNS = range(6)
# Its kinds. A sense is the first link of a list item; the anchor of a bold name or description is its text.
LINK, SENSE, CATEGORY, BOLD_NAME, DESCRIPTION, DROPPED = range(6)
_TEXT_ONLY = -1  # a link to something that is not an article
_LEAD_WITHIN = 3  # paragraphs
_PAUSES, _OPENERS, _CLOSERS = (tuple(map(ord, marks)) for marks in (",;，；、", "(（", ")）"))


@kernel("n(R, n, n, n, B, n, n, B, b1)")
def _add(
    rows: Ints,
    count: int,
    kind: int,
    target_end: int,
    out: Bytes,
    start: int,
    end: int,
    anchors: Bytes,
    shown: bool,
) -> int:
    """Add a finding whose anchor is ``out[start:end]``, trimmed. Gives the new number of rows."""
    while start < end and out[start] == 32:
        start += 1
    while start < end and out[end - 1] == 32:
        end -= 1
    at = rows[count - 1, ANCHOR_END]
    for i in range(start, end):
        anchors[at + i - start] = out[i]
    row = rows[count]
    row[KIND], row[TARGET_END], row[ANCHOR_END] = kind, target_end, at + max(0, end - start)
    row[START], row[END] = (start, end) if shown and start < end else (-1, -1)
    return count + 1


@kernel("UniTuple(n, 2)(B, n, n)")
def _before(out: Bytes, at: int, floor: int) -> tuple[int, int]:
    """The code point that ends at ``at``, and its start; 0 if it lies before ``floor``."""
    if at <= floor:
        return 0, at
    at -= 1
    while out[at] & 0xC0 == 0x80:
        at -= 1
    return decode(out, at)[0], at


@kernel("n(B, n, n, n, b1)")
def _put(out: Bytes, at: int, floor: int, code: int, after_gap: bool) -> int:
    """Write a character, closing the holes that markup leaves, as in ``Paris ( ; ) , a city``.

    Nothing before ``floor`` is taken back.
    """
    if code == 32:
        return at if at == 0 or out[at - 1] in (10, 32, 40) else encode(out, at, 32)
    if after_gap and (code in _PAUSES or code in _CLOSERS or code == 46):
        last, start = _before(out, at, floor)
        while last == 32 or (code != 46 and last in _PAUSES):
            at = start
            last, start = _before(out, at, floor)
        if last in _OPENERS and code != 46:
            return start if code in _CLOSERS else at
        if at == 0 or out[at - 1] == 10:
            return at
    return encode(out, at, code)


@kernel("n(B, n, n, n)")
def _end_paragraph(out: Bytes, at: int, begin: int, floor: int) -> int:
    while at > floor and out[at - 1] == 32:
        at -= 1
    return encode(out, at, 10) if at > begin and out[at - 1] != 10 else at


@kernel("n(B, n, B, I)")
def _line_kind(text: Bytes, i: int, ops: Bytes, ends: Ints) -> int:
    """0 for a line of prose, 10 for a blank one, or else the byte that makes it something else."""
    while ops[i] == markup.COMMENT:
        i = ends[i]
    byte = text[i]
    if byte == 32 or byte == 9:
        while text[i] == 32 or text[i] == 9:
            i += 1
        return 10 if text[i] == 10 else 0 if ops[i] else 32
    if byte in (10, 42, 35, 58, 59, 61, 124, 33) or (byte == 123 and text[i + 1] == 124):
        return byte
    return 45 if byte == 45 and text[i + 1] == 45 and text[i + 2] == 45 else 0


@kernel("UniTuple(n, 3)(W, I, B, B, I, B, R, n, n, B, B)")
def render(
    words: Words,
    letters: Ints,
    text: Bytes,
    ops: Bytes,
    ends: Ints,
    out: Bytes,
    rows: Ints,
    count: int,
    size: int,
    targets: Bytes,
    anchors: Bytes,
) -> tuple[int, int, int]:
    """Write a marked page's prose to ``out``, and add its findings to the ``count`` rows so far.

    Gives the length of the prose, the new count, and where the lead paragraph begins (-1 if there is none).
    A link's text is always written to ``out``, and taken back if the link is not in prose.
    """
    i = at = floor = hidden_end = template_end = paragraph = paragraphs = 0
    label = bold = lead = -1  # where the open link's text, the open bold name and the lead begin
    kind = target_end = outer_floor = 0  # of the open link
    line_start, line_hidden, item, gap = True, False, False, False
    shown = headed = see_also = False
    while i < size:
        if line_start:
            line_start = False
            line = _line_kind(text, i, ops, ends)
            item = (line == 42 or line == 35) and not see_also
            if i >= hidden_end:
                line_hidden, bold = line != 0 and line != 10, -1
                at = _end_paragraph(out, at, 0, floor) if line else _put(out, at, floor, 32, False)
                if line and at > paragraph:
                    paragraph, paragraphs, floor = at, paragraphs + 1, at
                    lead = 0 if lead < 0 and not headed and paragraphs >= _LEAD_WITHIN else lead
                if line == 61:
                    lead = 0 if lead < 0 and not headed and at else lead
                    headed, first = True, i
                    while text[first] == 61:
                        first += 1
                    last = first
                    while text[last] != 61 and text[last] > 10:
                        last += 1
                    see_also = look_up(words, lx.HEADING, text, first, last) > 0
        hidden = line_hidden or i < hidden_end
        if hidden and label < 0:
            stop = size if line_hidden else hidden_end
            while i < stop and ops[i] == 0 and text[i] != 10:
                i += 1
            if i >= stop:
                continue
        else:
            first = i
            while ops[i] == 0 and (text[i] > 59 or (text[i] == 32 and i > first and text[i - 1] != 32)):
                if text[i] >= 0xC2 and (
                    text[i] in (0xC2, 0xE2, 0xEF) or (text[i] == 0xE3 and text[i + 1] == 0x80)
                ):
                    break  # perhaps a space, an invisible mark or wide punctuation
                out[at] = text[i]
                at, i = at + 1, i + 1
            if i > first:
                gap = False
                continue
        op, end = ops[i], int(ends[i])
        if op == 0 and text[i] == 10 and label < 0:
            line_start, i = True, i + 1
        elif op == 0 or op == markup.CHARACTER or op == markup.SPACE:
            code, i = decode(text, i) if op == 0 else (32 if op == markup.SPACE else int(ends[i + 1]), end)
            letter = letters[code] if code <= 0xFFFF else 0
            if (label >= 0 or not hidden) and not letter & lx.INVISIBLE:
                written = _put(out, at, floor, 32 if letter & lx.BLANK else code, gap)
                gap, at = gap and (written <= at or letter & lx.BLANK != 0), written
        elif op == markup.BOLD:
            if not (hidden or headed) and (lead < 0 or lead == paragraph):
                lead = paragraph
                if bold >= 0 and not is_alnum(text[end]) and at - bold > 1:
                    count = _add(
                        rows, count, BOLD_NAME, rows[count - 1, TARGET_END], out, bold, at, anchors, True
                    )
                bold, floor = at if bold < 0 else -1, at
            i = end
        elif op == markup.END and label >= 0:
            i = end
            while kind != DESCRIPTION and i < size and ops[i] == 0:
                code, following = decode(text, i)
                if code > 0xFFFF or not letters[code] & lx.TRAIL:
                    break
                at, i = encode(out, at, code), following
            if kind != _TEXT_ONLY:
                count = _add(rows, count, kind, target_end, out, label, at, anchors, shown)
            at, floor, label = (at, at, -1) if shown else (label, outer_floor, -1)
        elif op == markup.LINK:
            if label >= 0:  # links don't nest, so the outer one was only text
                at, floor, label = (at, floor, -1) if shown else (label, outer_floor, -1)
            known = rows[count - 1, TARGET_END]
            meaning, target_end, bar = read_title(
                words, letters, text, i + 2, end - 2, ops, ends, targets, known
            )
            if meaning == lx.CATEGORY:
                count, i = _add(rows, count, CATEGORY, target_end, out, 0, 0, anchors, False), end
            elif meaning == lx.FILE or meaning == lx.LANGUAGE:
                hidden_end, gap, i = max(hidden_end, end), True, i + 2
            elif meaning == INVALID:
                i += 2
            else:
                kind = _TEXT_ONLY if meaning != ARTICLE else SENSE if item else LINK
                item &= meaning != ARTICLE
                piped = bar < end - 3
                if i < template_end and not piped:
                    if kind != _TEXT_ONLY:
                        count = _add(rows, count, kind, target_end, out, 0, 0, anchors, False)
                    i = end
                else:
                    if bar == end - 3:  # an empty label shows the target
                        ops[bar], ends[bar] = markup.SKIP, bar + 1
                    label, shown, outer_floor, floor = at, not hidden, floor, at
                    i = bar + 1 if piped else i + (3 if text[i + 2] == 58 else 2)
        elif op >= markup.HIDE and op <= markup.DESCRIBE and label < 0:
            if not hidden and at and is_alnum(out[at - 1]) and is_alnum(text[end]) and text[end - 1] != 124:
                at = encode(out, at, 32)
            hidden_end, gap = max(hidden_end, end), True
            template_end = template_end if op == markup.HIDE else max(template_end, end)
            if op == markup.DESCRIBE:
                kind, target_end = DESCRIPTION, rows[count - 1, TARGET_END]
                label, shown, outer_floor, floor, i = at, False, floor, at, int(ends[i + 1])
            else:
                i += 1
        else:
            gap, i = gap or (text[i] == 60 and end - i > 7), end
    at = label if label >= 0 and not shown else at
    while at and out[at - 1] <= 32:
        at -= 1
    return at, count, 0 if lead < 0 and not headed else lead
