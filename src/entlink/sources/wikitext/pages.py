"""The fields of a dump's pages. MediaWiki escapes every ``<`` in content, so each one begins a tag."""

from entlink.sources.wikitext.lexicon import Bytes, Words, character_reference, encode, kernel

# The columns of a page's row. A span is two columns, start and end.
NAMESPACE, ID, IS_REDIRECT, TEXT, TEXT_END, TITLE_END, TARGET_END, PAGE_COLUMNS = range(8)
PAD = 4  # zero bytes after each text, so that kernels may look ahead
_ABSENT = -1000


def _packed(tag: str) -> int:
    return int.from_bytes(tag.encode()[:7])


_PAGE, _PAGE_END, _TITLE, _NS, _ID, _REDIRECT, _TEXT, _CONTENT, _REVISION = map(
    _packed, ("page", "/page", "title", "ns", "id", "redirect", "text", "content", "revision")
)


@kernel("UniTuple(n, 2)(W, B, n, n, B, n)")
def _unescape(words: Words, xml: Bytes, i: int, stop: int, out: Bytes, at: int) -> tuple[int, int]:
    """Copy content up to the byte ``stop``. Gives the new places in both arrays."""
    size = len(xml)
    while i < size:
        byte = xml[i]
        if byte == stop:
            break
        if byte == 38:
            code, end = character_reference(words, xml, i, size)
            if code:
                i, at = end, encode(out, at, code)
                continue
        out[at] = 10 if byte == 13 else byte
        at += not (byte == 13 and i + 1 < size and xml[i + 1] == 10)
        i += 1
    return i, at


@kernel("n(B, n)")
def _number(xml: Bytes, i: int) -> int:
    value = 0
    while i < len(xml) and xml[i] != 60:
        if 48 <= xml[i] <= 57 and value < 1 << 56:
            value = value * 10 + xml[i] - 48
        i += 1
    return value


@kernel("n(W, B, W, B, B, B)")
def split_pages(words: Words, xml: Bytes, pages: Words, titles: Bytes, targets: Bytes, texts: Bytes) -> int:
    """Fill a row for each page of namespace 0, and give their number; or ``-1 - place`` of a broken page.

    Titles and redirect targets are written end to end. Of several revisions the last counts, and of its
    slots the main one.
    """
    size = len(xml)
    count = i = title_at = target_at = text_at = 0
    begun, revised, slot = -1, False, False
    row = pages[0]
    while i < size:
        if xml[i] != 60:
            i += 1
            continue
        opening, tag = i, 0
        i += 1
        while i < size and xml[i] > 32 and xml[i] != 62 and (xml[i] != 47 or tag == 0):
            if i - opening <= 7:
                tag = tag << 8 | xml[i]
            i += 1
        attributes = i
        while i < size and xml[i] != 62:
            i += 1
        empty = xml[i - 1] == 47
        i += 1
        if tag == _PAGE:
            if begun >= 0 or count + 1 == len(pages):
                return -1 - max(begun, 0)
            row, begun, revised = pages[count], opening, False
            row[NAMESPACE], row[ID], row[IS_REDIRECT] = _ABSENT, 0, 0
            row[TEXT], row[TEXT_END], row[TITLE_END], row[TARGET_END] = text_at, text_at, title_at, target_at
        elif begun < 0:
            continue
        elif tag == _PAGE_END:
            if row[NAMESPACE] == _ABSENT or row[TITLE_END] == title_at:
                return -1 - begun
            begun = -1
            if row[NAMESPACE] == 0:
                title_at, target_at, text_at = row[TITLE_END], row[TARGET_END], row[TEXT_END] + PAD
                for j in range(row[TEXT_END], text_at):
                    texts[j] = 0
                count += 1
        elif tag == _REDIRECT:
            row[IS_REDIRECT] = 1
            while attributes < min(i, size) and xml[attributes] != 34 and xml[attributes] != 39:
                attributes += 1
            if attributes < min(i, size):
                end, row[TARGET_END] = _unescape(
                    words, xml, attributes + 1, xml[attributes], targets, target_at
                )
                i = max(i, end)
        elif tag in (_REVISION, _CONTENT):
            revised, slot = True, tag == _CONTENT
        elif tag == _TEXT and not slot and row[NAMESPACE] == 0:
            row[TEXT_END] = text_at
            if not empty:
                if i + 1 < size and xml[i] == 60 and xml[i + 1] == 33:  # CDATA, which MediaWiki never writes
                    return -1 - begun
                i, row[TEXT_END] = _unescape(words, xml, i, 60, texts, text_at)
        elif tag == _TITLE and not empty:
            i, row[TITLE_END] = _unescape(words, xml, i, 60, titles, title_at)
        elif tag == _NS:
            row[NAMESPACE] = _number(xml, i)
        elif tag == _ID and not revised:
            row[ID] = _number(xml, i)
    return count if begun < 0 else -1 - begun
