"""Other ways to read a run of tokens as a known name: as an abbreviation, a hashtag or a company's name."""

import numpy as np

from entlink.kernels import Record, kernel
from entlink.linking.batch import Text
from entlink.text.casing import has_capital
from entlink.text.phrases import EMPTY, PhraseIndex, chain, find
from entlink.text.tokens import SEED, extend, word_hash

_FORMS = "inc corporation company plc limited corp co ltd incorporated llc gmbh ag sa nv ab spa asa oyj bhd"
_LEGAL_FORMS = np.array([word_hash(word) for word in _FORMS.split()])
_SPELLED_OUT = 5  # the first few are tried in place of any other


@kernel
def phrase_key(rows: np.ndarray, first: int, end: int) -> np.uint64:
    key = EMPTY
    for token in range(first, end):
        key = chain(key, rows[token].hash)
    return key


@kernel
def is_legal_form(token: Record) -> bool:
    """Whether a token is Inc, Ltd or the like."""
    found = False
    for form in range(len(_LEGAL_FORMS) if has_capital(token.shape) else 0):
        found |= _LEGAL_FORMS[form] == token.hash
    return found


@kernel
def _camel_key(chars: np.ndarray, start: int, end: int) -> np.uint64:
    """The key of the words that capitals mark in a token, as in #ArabSpring; EMPTY if they mark only one."""
    key, value = EMPTY, SEED
    for at in range(start, end):
        if at > start and 65 <= chars[at] <= 90 and (chars[at - 1] >= 97 or 97 <= chars[at + 1] <= 122):
            key, value = chain(key, value), SEED
        value = extend(value, np.int64(chars[at] | 32))
    return chain(key, value) if key else EMPTY


@kernel
def long_form(text: Text, index: PhraseIndex, token: int) -> int:
    """The name that the text defines an abbreviation by, or -1."""
    first, end = np.int64(text.long_forms[token, 0]), np.int64(text.long_forms[token, 1])
    return find(index, phrase_key(text.tokens.rows, first, end))


@kernel
def other_reading(text: Text, index: PhraseIndex, first: int, end: int) -> int:
    """The name that a token's capitals spell, or that a company has with another legal form or none; or -1."""
    rows = text.tokens.rows
    if end == first + 1:
        return find(
            index, _camel_key(text.tokens.chars, np.int64(rows[first].start), np.int64(rows[first].end))
        )
    if end == first or not is_legal_form(rows[end - 1]):
        return -1
    base = phrase_key(rows, first, end - 1)
    for form in range(_SPELLED_OUT):
        name = find(index, chain(base, _LEGAL_FORMS[form]))
        if name >= 0 and _LEGAL_FORMS[form] != rows[end - 1].hash:
            return name
    return find(index, base)
