"""Chinese word boundaries and word classes, which stand in for spaces and capitals."""

import numpy as np

from entlink.kb import layout
from entlink.text.alphabet import TABLE_SIZE, alphabet
from entlink.text.tokens import HAN, INSIDE, Tokens

#: For each class of names in jieba's dictionary: how capitalised, and how like a person's name, it would be.
_NAMES = {
    "nr": (0.9, 1),
    "nrt": (0.9, 0.6),
    "nrfg": (0.8, 1),
    "ns": (1, 0),
    "nt": (1, 0),
    "nz": (0.8, 0),
    "j": (0.7, 0),
}
_NOUN, _OTHER = (0.3, 0), (0, 0)


def mark_words(tokens: Tokens, traits: np.ndarray) -> None:
    """Flag the characters that continue a word, and give each the traits of its word."""
    import rjieba

    rows = tokens.rows
    han = np.flatnonzero(rows["shape"] == HAN)
    codes = tokens.chars[rows["start"][han]]
    simplified = np.where(codes < TABLE_SIZE, alphabet()[codes % TABLE_SIZE] >> 8 & 0x1FFFFF, codes)
    breaks = (rows["gap"][han] != 0) | (np.diff(han, prepend=-2) > 1)
    places = np.arange(len(han)) + np.cumsum(breaks)
    chars = np.full(places[-1] + 1, ord("|"), np.uint32)
    chars[places] = simplified
    words, tags = zip(*rjieba.tag(chars.tobytes().decode("utf-32-le"), False), strict=True)
    sizes = np.fromiter(map(len, words), np.int64, len(words))
    word = np.repeat(np.arange(len(words)), sizes)[places]
    classes = {tag: _NAMES.get(tag, _NOUN if tag[0] == "n" else _OTHER) for tag in set(tags)}
    capital, person = np.array([classes[tag] for tag in tags], np.float32)[word].T
    rows["gap"][han[1:][word[1:] == word[:-1]]] |= INSIDE
    traits[han] = 0
    traits[han, layout.CAPITAL], traits[han, layout.FAMILY] = capital, person
    traits[han, layout.WEIGHT] = np.minimum(sizes[word], 5)
