"""From chances to links: each spot's best candidate, overlaps, "unknown", and the objects that users get."""

from itertools import pairwise, repeat
from typing import NamedTuple

import numpy as np

from entlink.kernels import kernel
from entlink.linking.batch import Batch
from entlink.results import Candidate, Document, Mention


class Links(NamedTuple):
    """Document d has the links from ``starts[d]`` to ``starts[d + 1]``, in the text's or the caller's order."""

    starts: np.ndarray
    spots: np.ndarray
    entities: np.ndarray  # -1 for unknown
    scores: np.ndarray


@kernel
def _best(starts: np.ndarray, chances: np.ndarray, out: np.ndarray) -> None:
    for spot in range(len(out)):
        out[spot] = -1
        for at in range(starts[spot], starts[spot + 1]):
            if out[spot] < 0 or chances[at] > chances[out[spot]]:
                out[spot] = at


def best_candidates(batch: Batch, chances: np.ndarray) -> np.ndarray:
    """Each spot's likeliest candidate, or -1."""
    _best(batch.starts, chances, out := np.empty(len(batch.spots), np.int64))
    return out


@kernel
def _score(
    starts: np.ndarray,
    candidates: np.ndarray,
    chances: np.ndarray,
    mention: np.ndarray,
    min_score: float,
    entities: np.ndarray,
    scores: np.ndarray,
) -> None:
    _best(starts, chances, entities)
    for spot in range(len(scores)):
        best = entities[spot]
        scores[spot] = chances[best] * mention[spot] if best >= 0 else 0
        entities[spot] = candidates[best].entity if best >= 0 and scores[spot] >= min_score else -1


@kernel
def _claim(spots: np.ndarray, order: np.ndarray, taken: np.ndarray, entities: np.ndarray) -> None:
    """In this order, each spot with an entity takes its tokens, or loses the entity if one is taken."""
    for number in order:
        for token in range(spots[number].first, spots[number].end):
            entities[number] = -1 if taken[token] else entities[number]
        for token in range(spots[number].first, spots[number].end):
            taken[token] |= entities[number] >= 0


def decide(batch: Batch, chances: np.ndarray, min_score: float) -> Links:
    """Every given span; or the found spots that reach ``min_score``, and of overlapping ones the best."""
    spots = batch.spots
    entities, scores = np.empty(len(spots), np.int64), np.empty(len(spots))
    _score(batch.starts, batch.candidates, chances, batch.mention, float(min_score), entities, scores)
    if batch.spans_given:
        given = (spots["given"] >= 0).nonzero()[0]
        chosen = given[spots["given"][given].argsort()]
    else:
        _claim(spots, (-scores).argsort(kind="stable"), np.zeros(len(batch.text.stems), np.bool_), entities)
        chosen = (entities >= 0).nonzero()[0]
    starts = batch.documents[chosen].searchsorted(np.arange(len(batch.texts) + 1))
    return Links(starts, chosen, entities[chosen], scores[chosen])


def _rounded(values: np.ndarray) -> list[float]:
    return [round(value * 1e4) / 1e4 for value in values.tolist()]


def _candidates(batch: Batch, chances: np.ndarray, spot: int) -> tuple[Candidate, ...]:
    rows = batch.starts[spot] + np.argsort(
        -chances[batch.starts[spot] : batch.starts[spot + 1]], kind="stable"
    )
    entities = map(batch.kb.entities.entity, batch.candidates["entity"][rows].tolist())
    shares = {name: _rounded(values[rows]) for name, values in batch.shares.items() if batch.explain}
    signals = ({name: values[place] for name, values in shares.items()} for place in range(len(rows)))
    return tuple(map(Candidate, entities, _rounded(chances[rows] * batch.mention[spot]), signals))


def mentions(batch: Batch, links: Links, chances: np.ndarray | None = None) -> list[Mention]:
    """Each link as an object. With ``chances``, it lists its candidates."""
    if not len(links.spots):
        return []
    numbers, starts, ends = batch.spans().take(links.spots, 0).T.tolist()
    texts, entity = batch.texts, batch.kb.entities.entity
    return list(
        map(
            Mention,
            starts,
            ends,
            [texts[number][start:end] for number, start, end in zip(numbers, starts, ends, strict=True)],
            [entity(number) if number >= 0 else None for number in links.entities.tolist()],
            _rounded(links.scores),
            repeat(())
            if chances is None
            else [_candidates(batch, chances, spot) for spot in links.spots.tolist()],
        )
    )


def documents(batch: Batch, links: Links, chances: np.ndarray | None = None) -> list[Document]:
    found = tuple(mentions(batch, links, chances))
    return list(
        map(Document, batch.texts, [found[first:end] for first, end in pairwise(links.starts.tolist())])
    )
