"""What each character is, and what it folds to: no case, accents, width or traditional Chinese forms."""

import tempfile
import unicodedata
from functools import cache
from pathlib import Path

import numpy as np

from entlink.cache import cache_folder

# A character's class. The first five make up words; a HAN character is a token by itself.
LOWER, UPPER, CASELESS, DIGIT, SILENT, HAN, BETWEEN = range(7)

# What can lie between two tokens, as bits of a gap.
SPACE, NEWLINE, PERIOD, STOP, COMMA, HYPHEN, APOSTROPHE, JOINER, OPEN, CLOSE, QUOTE, TAG, SYMBOL = (
    1 << bit for bit in range(13)
)

TABLE_SIZE = 0x20000  # the planes above hold only rare Chinese characters, and need no table

_GAPS = {
    NEWLINE: "\n\r\x0b\x0c\x85\u2028\u2029",
    PERIOD: ".",
    STOP: "!?。;:",
    COMMA: ",、",
    HYPHEN: "-‐‑–−_·・•‧",
    APOSTROPHE: "'’ʼʻ`´‘",
    JOINER: "&/",
    OPEN: "([{【",
    CLOSE: ")]}】",
    QUOTE: '"“”„«»《》「」『』〈〉',
    TAG: "#@",
}
_GAP_OF = {character: gap for gap, characters in _GAPS.items() for character in characters}
_UNACCENTED = str.maketrans(
    {"ø": "o", "ł": "l", "đ": "d", "ð": "d", "ı": "i", "ħ": "h", "æ": "ae", "œ": "oe", "þ": "th"}
    | dict.fromkeys(map(chr, [*range(0x300, 0x370), *range(0x64B, 0x653), *range(0x5B0, 0x5BE)]), "")
)
# Scripts written without spaces: Thai and Lao, Myanmar, Khmer, kana and Chinese characters.
_UNSPACED = [(0xE00, 0xEFF), (0x1000, 0x109F), (0x1780, 0x17FF), (0x3005, 0x30FF), (0x3400, 0x9FFF)]


def _entry(character: str, simplified: dict[str, str]) -> int:
    """The class in the low byte. Above it, a gap's bits or up to two folded characters of 21 bits."""
    category = unicodedata.category(character)
    plain = unicodedata.normalize("NFKC", character)
    if gap := _GAP_OF.get(character) or _GAP_OF.get(plain):
        return BETWEEN | gap << 8
    if character.isspace():
        return BETWEEN | SPACE << 8
    if category == "Cf" or "\ufe00" <= character <= "\ufe0f":
        return SILENT
    if category[0] not in "LM" and category not in ("Nd", "Nl"):
        return BETWEEN | SYMBOL << 8
    bare = unicodedata.normalize("NFD", plain.casefold()).translate(_UNACCENTED)
    folded = simplified.get(plain) or unicodedata.normalize("NFC", bare)
    if not folded:
        return SILENT
    if category == "Nd":
        kind, folded = DIGIT, str(unicodedata.digit(character))
    elif any(low <= ord(folded[0]) <= high for low, high in _UNSPACED):
        kind = HAN
    else:
        kind = UPPER if plain[0].isupper() or category == "Lt" else LOWER if plain.islower() else CASELESS
    return kind | sum(ord(part) << shift for part, shift in zip(folded, (8, 29), strict=False))


def _make_table() -> np.ndarray:
    from opencc import OpenCC

    characters = list(map(chr, range(0x3400, 0xA000)))
    converted = OpenCC("t2s").convert("\n".join(characters)).split("\n")
    simplified = dict(zip(characters, converted, strict=True))
    return np.array([_entry(chr(code), simplified) for code in range(TABLE_SIZE)], np.int64)


@cache
def alphabet() -> np.ndarray:
    """One entry for each code point below ``TABLE_SIZE``; made once and kept in the user's cache."""
    path = cache_folder() / f"alphabet-1-{unicodedata.unidata_version}.bin"
    if not path.exists() or path.stat().st_size != 8 * TABLE_SIZE:
        with tempfile.NamedTemporaryFile(dir=path.parent, delete=False) as file:
            file.write(_make_table().tobytes())
        Path(file.name).replace(path)
    return np.fromfile(path, np.int64)
