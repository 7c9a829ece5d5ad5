"""Candidates for a given span that is no known name: the aliases that share most of its letter triples."""

import numpy as np

from entlink.kb.spelling import MAX_GRAMS, Spelling, add_grams
from entlink.kernels import kernel, workshop
from entlink.linking.batch import CANDIDATE, NEAR, Text
from entlink.text.alphabet import alphabet
from entlink.text.tokens import fold_into

ALIASES, ENTITIES = 64, 20  # the most that are kept for a spot
MIN_SIMILARITY = 0.15
MAX_POSTINGS = 30_000  # a triple in more aliases than this is passed over


@kernel
def _grams(
    text: Text, table: np.ndarray, first: int, end: int, buckets: int, letters: np.ndarray, out: np.ndarray
) -> int:
    """A spot's triples, with its abbreviations written out."""
    rows, count = text.tokens.rows, 0
    for token in range(first, min(end, first + MAX_GRAMS)):
        defined = text.long_forms[token, 1] > 0
        for word in range(
            text.long_forms[token, 0] if defined else token,
            text.long_forms[token, 1] if defined else token + 1,
        ):
            size = fold_into(text.tokens.chars, rows[word].start, rows[word].end, table, letters, 0)
            count = add_grams(letters, size, buckets, out, count)
    return count


@workshop
def _search(
    spelling: Spelling,
    text: Text,
    table: np.ndarray,
    spots: np.ndarray,
    chosen: np.ndarray,
    dots: np.ndarray,
    touched: np.ndarray,
    out: np.ndarray,
) -> int:
    letters, grams = np.empty(MAX_GRAMS, np.uint32), np.empty(MAX_GRAMS, np.int32)
    best, cosines = np.empty(ALIASES + 1, np.int32), np.empty(ALIASES + 1, np.float32)
    starts, postings, norms, count = spelling.starts, spelling.postings, spelling.norms, 0
    for number in chosen:
        first, end, square, seen, kept = (
            np.int64(spots[number].name_first),
            np.int64(spots[number].name_end),
            np.float32(0),
            0,
            0,
        )
        for place in range(_grams(text, table, first, end, len(spelling.weights), letters, grams)):
            gram = grams[place]
            weight = spelling.weights[gram] * spelling.weights[gram]
            square += weight
            if starts[gram + 1] - starts[gram] <= MAX_POSTINGS:
                for at in range(starts[gram], starts[gram + 1]):
                    touched[seen] = alias = postings[at]
                    seen += dots[alias] == 0
                    dots[alias] += weight
        norm, least = np.sqrt(square), np.float32(MIN_SIMILARITY)
        for place in range(seen):
            alias = touched[place]
            if dots[alias] > least * norms[alias] * norm:
                at, cosine = kept, dots[alias] / (norms[alias] * norm)
                while at and cosines[at - 1] < cosine:
                    best[at], cosines[at] = best[at - 1], cosines[at - 1]
                    at -= 1
                best[at], cosines[at], kept = alias, cosine, min(kept + 1, ALIASES)
                least = cosines[kept - 1] if kept == ALIASES else least
            dots[alias] = 0
        opening = count
        for at in range(kept):
            alias, cosine, place = best[at], cosines[at], opening
            while place < count and out[place].entity != spelling.entities[alias]:
                place += 1
            if place < opening + ENTITIES:
                row = out[place]
                if place == count:
                    row.spot, row.entity, row.routes, row.similarity = (
                        number,
                        spelling.entities[alias],
                        NEAR,
                        cosine,
                    )
                    row.spot_covered, row.alias_covered = (
                        cosine * norms[alias] / norm,
                        cosine * norm / norms[alias],
                    )
                    count += 1
                row.votes += (cosine / cosines[0]) ** 4
    return count


def near_candidates(spelling: Spelling, text: Text, spots: np.ndarray, chosen: np.ndarray) -> np.ndarray:
    """Candidates for the spots numbered ``chosen``, by the cosine of IDF-weighted triples."""
    out, size = np.zeros(ENTITIES * len(chosen), CANDIDATE), len(spelling.norms) + 1
    if not len(chosen):
        return out
    return out[
        : _search(
            spelling,
            text,
            alphabet(),
            spots,
            chosen,
            np.zeros(size, np.float32),
            np.empty(size, np.int32),
            out,
        )
    ]
