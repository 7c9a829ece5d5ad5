"""A batch of texts on its way through the pipeline, as flat arrays: document → spot → candidate."""

from collections.abc import Callable
from dataclasses import dataclass, field
from typing import NamedTuple

import numpy as np

from entlink.kb import KnowledgeBase
from entlink.kernels import kernel
from entlink.text.tokens import Tokens

#: A span that may be a mention. Spots are in the order of their first, and then their last, tokens.
SPOT = np.dtype(
    [
        ("key", "u8"),  # of its tokens as a phrase
        ("start", "i4"),  # in the batch's characters
        ("stop", "i4"),
        ("first", "i4"),  # its tokens
        ("end", "i4"),
        ("name_first", "i4"),  # the tokens that spell it: a copy, if a given span cuts through a token
        ("name_end", "i4"),
        ("segment", "i4"),
        ("name", "i4"),  # its number among the knowledge base's names, or -1
        ("variant", "i4"),  # that of a respelling
        ("antecedent", "i4"),  # a spot with a longer form of the name, or -1
        ("given", "i4"),  # its place among the caller's spans, or -1
        ("defined", "i4"),  # whether the text defines it; then ``name`` is the long form's, if that is known
    ]
)

# Routes beyond the stored ones.
VARIANT, SHORT_FORM, NEAR, LEARNED, RETRIEVED = (1 << bit for bit in range(16, 21))

#: An entity that a spot may name. A spot's candidates lie together.
CANDIDATE = np.dtype(
    [
        ("spot", "i4"),
        ("entity", "i4"),
        ("routes", "i4"),
        ("prior", "f4"),  # its share of the name's uses, in this letter case
        ("weight", "f4"),  # the sense's weight and counts, on a scale that suits any knowledge base
        ("count", "f4"),
        ("cased_count", "f4"),  # in this letter case
        ("casing_seen", "f4"),
        ("inherited", "f4"),  # its prior under the longer form
        ("similarity", "f4"),  # the cosine of letter triples with its nearest alias
        ("spot_covered", "f4"),  # the share of the spot's triples in that alias
        ("alias_covered", "f4"),
        ("votes", "f4"),  # the cosines of all its near aliases
        ("learned", "f4"),  # how often the user's documents label this name so
        ("learned_similarity", "f4"),  # the cosine with the nearest name that they label so
        ("learned_covered", "f4"),  # the share of that name's triples in the spot
        ("learned_votes", "f4"),
        ("learned_fame", "f4"),  # log(1 + those of them that mention the entity)
    ]
)


class Text(NamedTuple):
    """Tokens and what is known of each. A segment is a document, or a piece of a long one."""

    tokens: Tokens
    traits: np.ndarray  # layout.WORD_TRAITS
    stems: np.ndarray  # a content word's number, or -1
    respelt: np.ndarray  # the hash of another word that the token may stand for, or 0
    long_forms: np.ndarray  # for a defined abbreviation, the first and end token of its long form
    segments: np.ndarray  # each segment's first token, then the end
    documents: np.ndarray  # each segment's document
    languages: int  # the bits of the languages whose names count


@kernel
def _place(spots: np.ndarray, documents: np.ndarray, origins: np.ndarray, out: np.ndarray) -> None:
    for number in range(len(spots)):
        spot = spots[number]
        out[number, 0] = document = documents[spot.segment]
        out[number, 1], out[number, 2] = spot.start - origins[document], spot.stop - origins[document]


def joined(first: np.ndarray, second: np.ndarray) -> np.ndarray:
    """Two record arrays end to end, without NumPy's slow look at each field."""
    return np.concatenate([first.view(np.uint8), second.view(np.uint8)]).view(first.dtype)


@kernel
def _merge(rows: np.ndarray, order: np.ndarray, values: np.ndarray, out: np.ndarray) -> int:
    """Keep the first row of each spot and entity, with its repeats folded in."""
    count = opening = 0
    for at in order:
        if count and rows[out[opening]].spot != rows[at].spot:
            opening = count
        place = opening
        while place < count and rows[out[place]].entity != rows[at].entity:
            place += 1
        if place == count:
            out[count] = at
            count += 1
        rows[out[place]].routes |= rows[at].routes
        for column in range(3, values.shape[1]):
            values[out[place], column] = max(values[out[place], column], values[at, column])
    return count


@kernel
def _find_starts(candidates: np.ndarray, out: np.ndarray) -> None:
    at = 0
    for spot in range(len(out)):
        while at < len(candidates) and candidates[at].spot < spot:
            at += 1
        out[spot] = at


@dataclass
class Batch:
    """Spot s has the candidates ``candidates[starts[s] : starts[s + 1]]``.

    With ``spans_given``, the spots whose ``given`` is -1 are only context for the others.
    """

    kb: KnowledgeBase
    texts: list[str]
    text: Text
    spots: np.ndarray  # SPOT
    spot_features: np.ndarray  # a row of columns.SPOT_FEATURES for each
    mention: np.ndarray  # the probability that each spot is a mention; 1 if it is given
    spans_given: bool
    candidates: np.ndarray = field(init=False)  # CANDIDATE
    starts: np.ndarray = field(init=False)
    explain: bool = False  # whether the method should fill ``shares``
    shares: dict[str, np.ndarray] = field(
        default_factory=dict
    )  # each signal's part in each candidate's score

    @property
    def entities(self) -> np.ndarray:
        """Each candidate's entity."""
        return np.ascontiguousarray(self.candidates["entity"])

    @property
    def documents(self) -> np.ndarray:
        """Each spot's document."""
        return self.text.documents[self.spots["segment"]]

    def spans(self) -> np.ndarray:
        """For each spot, (document, start, end), in code points of that document."""
        _place(
            self.spots,
            self.text.documents,
            self.text.tokens.origins,
            out := np.empty((len(self.spots), 3), np.int64),
        )
        return out

    def set_candidates(self, candidates: np.ndarray) -> None:
        """Replace the candidates by others, in the order of their spots."""
        self.candidates = candidates
        self.starts = np.empty(len(self.spots) + 1, np.int64)
        _find_starts(candidates, self.starts)

    def add_candidates(self, more: np.ndarray) -> None:
        """Merge in more, in any order. A pair met twice keeps all its routes and the greater of each value."""
        if not len(more):
            return
        rows = joined(self.candidates, np.ascontiguousarray(more))
        values, kept = (
            np.ndarray((len(rows), rows.itemsize // 4), np.float32, rows),
            np.empty(len(rows), np.int64),
        )
        self.set_candidates(
            rows.take(kept[: _merge(rows, rows["spot"].argsort(kind="stable"), values, kept)])
        )


class Method(NamedTuple):
    """A rule over signals. A link's score is ``rank``'s chance times the spot's ``batch.mention``."""

    #: Each candidate's probability, given that its spot is a mention. What a spot's candidates leave short
    #: of 1 is the chance of "unknown". It may change the batch's candidates and ``mention`` first.
    rank: Callable[[Batch], np.ndarray]
    threshold: float  # the default minimum score
    #: Each spot's probability of being a mention, in place of the spot network's.
    prune: Callable[[Batch], np.ndarray] | None = None
