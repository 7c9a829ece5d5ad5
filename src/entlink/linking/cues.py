"""The words that hint at a mention's type, and those that tell an entity's, as bags of hashed ids."""

import numpy as np

from entlink.kb import layout
from entlink.kernels import kernel
from entlink.linking.batch import Batch, Text
from entlink.models.bags import Bags
from entlink.text import alphabet as abc
from entlink.text.phrases import chain
from entlink.text.tokens import NUMBER, SENTENCE

NEAR, OPENING = 4, 4  # ordinary words taken from each side of a spot, and from the start of its segment
BESIDE = 5  # the first cues are the words and marks right beside it
CUES = BESIDE + 2 + 2 * NEAR + OPENING
_REACH = 14  # tokens that are searched for them
_MARKS = (
    abc.NEWLINE
    | SENTENCE
    | abc.COMMA
    | abc.OPEN
    | abc.CLOSE
    | abc.QUOTE
    | abc.HYPHEN
    | abc.TAG
    | abc.APOSTROPHE
)


@kernel
def _cue(role: int, word: np.uint64) -> np.uint16:
    return np.uint16(chain(np.uint64(role), word) >> np.uint64(48))


@kernel
def _word(rows: np.ndarray, traits: np.ndarray, token: int) -> np.uint64:
    """All numbers are one word, and so are all rare names of one shape."""
    rare = traits[token, layout.CAPITAL] > 0.9 and traits[token, layout.FREQUENCY] < 2.5
    return np.uint64(rows[token].shape + 1) if rare or rows[token].shape == NUMBER else rows[token].hash


@kernel
def _cues(text: Text, spots: np.ndarray, out: np.ndarray) -> None:
    rows, traits, stems = text.tokens.rows, text.traits, text.stems
    for number in range(len(spots)):
        spot = spots[number]
        first, end = np.int64(spot.first), np.int64(spot.end)
        low, high = text.segments[spot.segment], text.segments[spot.segment + 1]
        if first == end:
            continue
        before, after = (
            np.uint64(rows[first].gap & _MARKS),
            np.uint64(rows[end].gap & _MARKS if end < high else abc.NEWLINE | SENTENCE),
        )
        left = _word(rows, traits, first - 1) if first > low and not before & SENTENCE else np.uint64(0)
        right = _word(rows, traits, end) if not after & SENTENCE else np.uint64(0)
        out[number, 0], out[number, 1] = _cue(1, left + before), _cue(2, right + after)
        out[number, 2] = _cue(3, before << np.uint64(16) | after)
        if left and first - 1 > low:
            out[number, 3] = _cue(4, _word(rows, traits, first - 2))
        if right and end + 1 < high:
            out[number, 4] = _cue(5, _word(rows, traits, end + 1))
        out[number, 5], out[number, 6] = (
            _cue(6, _word(rows, traits, first)),
            _cue(7, _word(rows, traits, end - 1)),
        )
        for side in range(3):
            token, step = (first - 1, -1) if side == 0 else (end, 1) if side == 1 else (low, 1)
            count = 0
            for _ in range(_REACH):
                if not low <= token < high or count == (OPENING if side == 2 else NEAR):
                    break
                if (
                    stems[token] >= 0
                    and traits[token, layout.CAPITAL] < 0.6
                    and rows[token].shape != NUMBER
                    and not first <= token < end
                ):
                    out[number, 7 + side * NEAR + count] = _cue(8, rows[token].hash)
                    count += 1
                token += step


def cue_bags(batch: Batch) -> Bags:
    """Each spot's neighbours, punctuation and nearby ordinary words, against the kinds of its candidates."""
    _cues(batch.text, batch.spots, cues := np.zeros((len(batch.spots), CUES), np.uint16))
    return Bags(cues, batch.kb.part("profiles")["kinds"].take(batch.candidates["entity"], 0), batch.starts)


def beside(bags: Bags) -> Bags:
    """With only the cues that a spot's place in its sentence gives."""
    return Bags(np.ascontiguousarray(bags.left[:, :BESIDE]), bags.right, bags.starts)
