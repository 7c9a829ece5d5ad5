"""The passes, run over each page of a batch.

Numba's cache does not notice changes in another file: after editing a kernel, delete ``__pycache__`` here.
"""

from entlink.sources.wikitext import lexicon as lx
from entlink.sources.wikitext.lead import MAX_LEAD, first_sentence
from entlink.sources.wikitext.lexicon import Bytes, Ints, Words, kernel, look_up
from entlink.sources.wikitext.markup import mark
from entlink.sources.wikitext.pages import IS_REDIRECT, PAD, TEXT, TEXT_END
from entlink.sources.wikitext.prose import BOLD_NAME, DROPPED, END, KIND, SENSE, START, render

# The columns of a page's result, which is in the row after its number. Row 0 holds where the first begins.
FOUND, PROSE_END, SENTENCE_END, FINDINGS_END, RESULT_COLUMNS = range(5)


@kernel("b1(W, B)")
def _says_redirect(words: Words, text: Bytes) -> bool:
    if text[0] != 35:
        return False
    end = 1
    while end < lx.MAX_WORD and text[end] != 91 and text[end] != 58 and text[end] != 0:
        end += 1
    return look_up(words, lx.REDIRECT, text, 0, end) > 0


@kernel("n(W, B, n, R, B, B, n)")
def _describe(words: Words, prose: Bytes, lead: int, rows: Ints, names: Bytes, out: Bytes, at: int) -> int:
    """Write the first sentence, and drop the bold names that come after it."""
    length = min(MAX_LEAD, len(prose) - lead)
    for i in range(length):
        names[i] = 0
    for r in range(len(rows)):
        if rows[r, START] >= lead:
            for i in range(rows[r, START] - lead, min(length, rows[r, END] - lead)):
                names[i] = 2 if i + 1 == rows[r, END] - lead else 1
    end, at = first_sentence(words, prose, lead, names, out, at)
    for r in range(len(rows)):
        if rows[r, KIND] == BOLD_NAME and rows[r, START] >= end:
            rows[r, KIND] = DROPPED
    return at


@kernel("void(B, R)")
def _count_code_points(prose: Bytes, rows: Ints) -> None:
    """Turn the links' offsets, which are in order, from bytes into code points."""
    byte = points = 0
    for r in range(len(rows)):
        if rows[r, KIND] <= SENSE and rows[r, START] >= 0:
            for column in (START, END):
                for i in range(byte, rows[r, column]):
                    points += prose[i] & 0xC0 != 0x80
                byte = rows[r, column]
                rows[r, column] = points


@kernel("void(W, I, b1, W, B, B, I, R, I, B, B, B, B, R, R)")
def read_articles(
    words: Words,
    letters: Ints,
    variants: bool,
    pages: Words,
    texts: Bytes,
    ops: Bytes,
    ends: Ints,
    stack: Ints,
    counts: Ints,
    prose: Bytes,
    sentences: Bytes,
    targets: Bytes,
    anchors: Bytes,
    rows: Ints,
    results: Ints,
) -> None:
    """Read ``pages``, whose wikitext is in ``texts``, with four arrays to work in and six to fill."""
    at, sentence_at, count = 0, 0, 1
    for p in range(len(pages)):
        text = texts[pages[p, TEXT] : pages[p, TEXT_END] + PAD]
        for i in range(len(text)):
            ops[i] = 0
        found = mark(words, variants, text, ops, ends, stack, counts)
        first = count
        length, count, lead = render(
            words, letters, text, ops, ends, prose[at:], rows, count, len(text) - PAD, targets, anchors
        )
        if pages[p, IS_REDIRECT] or _says_redirect(words, text):
            pages[p, IS_REDIRECT], found, length = 1, 0, 0
        else:
            written = prose[at : at + length]
            if 0 <= lead < length:
                sentence_at = _describe(words, written, lead, rows[first:count], ops, sentences, sentence_at)
            _count_code_points(written, rows[first:count])
        at += length
        result = results[p + 1]
        result[FOUND], result[PROSE_END], result[SENTENCE_END], result[FINDINGS_END] = (
            found,
            at,
            sentence_at,
            count - 1,
        )
