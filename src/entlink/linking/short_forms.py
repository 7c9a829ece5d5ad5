"""Short forms: Obama after Barack Obama, or ANC beside African National Congress, in the same document."""

import numpy as np

from entlink.kernels import kernel, workshop
from entlink.linking.batch import Text
from entlink.linking.slots import new_slots, slot_of
from entlink.text import alphabet as abc
from entlink.text.casing import has_capital
from entlink.text.phrases import EMPTY, chain
from entlink.text.tokens import HAN, SEED, entry, extend

MAX_FORMS = 12  # of one name
MIN_MENTION = 0.4  # a less likely spot is nobody's antecedent


@kernel
def _forms(
    rows: np.ndarray, chars: np.ndarray, table: np.ndarray, first: int, end: int, out: np.ndarray
) -> int:
    """The keys of a name's first and last few tokens, and of its initials."""
    han, count = rows[first].shape == HAN, 0
    for size in range(1 + han, min(end - first, 7 if han else 4)):
        for start in (first, end - size):
            key = EMPTY
            for token in range(start, start + size):
                key = chain(key, rows[token].hash)
            out[count] = key
            count += 1
    initials, capitals = SEED, 0
    for token in range(first, end):
        if has_capital(rows[token].shape):
            initials = extend(initials, entry(table, np.int64(chars[rows[token].start])) >> 8 & 0x1FFFFF)
            capitals += 1
    out[count] = chain(EMPTY, initials)
    return count + (capitals > 1)


@workshop
def _match(
    text: Text,
    table: np.ndarray,
    spots: np.ndarray,
    mention: np.ndarray,
    features: np.ndarray,
    keys: np.ndarray,
    owners: np.ndarray,
) -> None:
    """The first round notes each form's first bearer, which serves until the second round meets a later one."""
    forms = np.empty(MAX_FORMS, np.uint64)
    for second in range(2):
        for number in range(len(spots)):
            spot = spots[number]
            document = np.uint64(text.documents[spot.segment])
            slot = slot_of(keys, chain(document, spot.key))
            term = features[number].lower and features[number].written and not features[number].no_capitals
            if second and keys[slot] and not term:  # "cancer" is not short for "breast cancer"
                other = spots[owners[slot]]
                if other.end <= spot.first or other.first >= spot.end:
                    spot.antecedent = owners[slot]
            if spot.end - spot.first > 1 and mention[number] >= MIN_MENTION:
                for form in range(
                    _forms(
                        text.tokens.rows,
                        text.tokens.chars,
                        table,
                        np.int64(spot.first),
                        np.int64(spot.end),
                        forms,
                    )
                ):
                    key = chain(document, forms[form])
                    slot = slot_of(keys, key)
                    if second or not keys[slot]:
                        keys[slot], owners[slot] = key, number


def find_antecedents(text: Text, spots: np.ndarray, mention: np.ndarray, features: np.ndarray) -> None:
    """Set each spot's ``antecedent``. ``features`` are their SPOT_FEATURES."""
    keys = new_slots(MAX_FORMS * len(spots) // 2 + MAX_FORMS)
    _match(text, abc.alphabet(), spots, mention, features, keys, np.empty(len(keys), np.int32))
