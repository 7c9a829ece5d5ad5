"""A page's first sentence, as its description."""

from entlink.sources.wikitext import lexicon as lx
from entlink.sources.wikitext.lexicon import Bytes, Words, decode, encode, is_alnum, kernel, look_up

MAX_LEAD = 1500  # bytes searched for the end of the sentence
MAX_DESCRIPTION = 400  # bytes


@kernel("b1(W, B, n, n)")
def _ends_sentence(words: Words, prose: Bytes, start: int, stop: int) -> bool:
    """Whether the full stop at ``stop`` ends a sentence, rather than an initial or abbreviation."""
    if stop + 1 == len(prose) or prose[stop + 1] == 10:
        return True
    if prose[stop + 1] != 32 or (stop + 2 < len(prose) and 97 <= prose[stop + 2] <= 122):
        return False
    word, length = stop, 0
    while word > start and (is_alnum(prose[word - 1]) or prose[word - 1] > 127):
        word -= 1
        length += prose[word] & 0xC0 != 0x80
    initial = length == 1 and prose[word] > 57
    return not (initial or look_up(words, lx.ABBREVIATION, prose, word, stop))


@kernel("UniTuple(n, 2)(W, B, n, B, B, n)")
def first_sentence(
    words: Words, prose: Bytes, start: int, names: Bytes, out: Bytes, at: int
) -> tuple[int, int]:
    """Write the sentence at ``start`` to ``out[at:]`` without its brackets. Gives its end in both arrays.

    ``names[i - start]`` is 1 within a link or bold name, and 2 at its last byte. No sentence ends within one.
    """
    begin, i, depth = at, start, 0
    while i < len(prose) and i - start < MAX_LEAD and prose[i] != 10:
        place, name = i, names[i - start]
        code, i = decode(prose, i)
        if (code == 40 or code == 0xFF08) and not name:
            depth += 1
        elif (code == 41 or code == 0xFF09) and depth and not name:
            depth -= 1
        elif depth == 0:
            spaced = at > begin and out[at - 1] == 32
            if spaced and (
                code == 32 or code == 44 or (code == 46 and not is_alnum(prose[min(i, len(prose) - 1)]))
            ):
                at -= 1
            if code != 32 or at > begin:
                at = encode(out, at, code)
            if code in (0x3002, 0x0964, 0x06D4, 0x0589, 0x1362) and not name:
                break
            if code == 46 and name != 1 and _ends_sentence(words, prose, start, place):
                break
    if at - begin > MAX_DESCRIPTION:
        at = cut = begin + MAX_DESCRIPTION
        while cut > at - 60 and out[cut] != 32:
            cut -= 1
        at = cut if out[cut] == 32 else at
        while out[at] & 0xC0 == 0x80:
            at -= 1
    return i, at - (at > begin and out[at - 1] == 32)
