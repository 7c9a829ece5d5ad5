"""The tagger's opinion of the spots in each sentence where ``fast`` is unsure of one."""

from typing import NamedTuple

import numpy as np

from entlink.linking.batch import Batch
from entlink.linking.columns import SPOT_FEATURES, as_records
from entlink.linking.decision import best_candidates
from entlink.linking.fast import FAST
from entlink.linking.pipeline import prepare
from entlink.neural import models
from entlink.neural.shortlists import foreign
from entlink.neural.tagger import TYPES, Tags, sentence_starts

MIN_MENTION, SURE = 0.05, 0.95  # a spot is unsure if it may be a mention, and its link scores less than SURE
MIN_ADDED = 0.3  # the least chance of a name that only the tagger finds

Span = tuple[int, int, int]  # document, start, end
Sentence = tuple[int, int]  # document, start

COLUMNS = (
    *("in_name", "opens", "closes", "whole", "tagged_so", "tagged_elsewhere", *TYPES),
    *("odds", "added", "chance", "known", "upper", "lower", "single", "tag_before", "short_text"),
)


class Opinions(NamedTuple):
    """The spots that were judged, and a row of ``COLUMNS`` for each."""

    spots: np.ndarray
    features: np.ndarray

    def types(self, count: int) -> np.ndarray:
        """For each of ``count`` spots, its distribution over ``TYPES``; zeros where it was not judged."""
        first, types = COLUMNS.index(TYPES[0]), np.zeros((count, len(TYPES)), np.float32)
        types[self.spots] = self.features[:, first : first + len(TYPES)]
        return types


def log_odds(chances: np.ndarray) -> np.ndarray:
    return np.log((chances + 1e-3) / (1.001 - chances))


def _sentences(texts: list[str], spans: np.ndarray) -> np.ndarray:
    """Where the sentence that holds each span's start begins and ends."""
    bounds, cuts = np.zeros((len(spans), 2), np.int64), spans[:, 0].searchsorted(np.arange(len(texts) + 1))
    for number in np.unique(spans[:, 0]).tolist():
        own, starts = slice(cuts[number], cuts[number + 1]), sentence_starts(texts[number])
        bounds[own] = starts[starts.searchsorted(spans[own, 1], "right")[:, None] + np.arange(-1, 1)]
    return bounds


def _tag(batch: Batch, chances: np.ndarray) -> dict[Sentence, Tags]:
    """The tagger knows proper names in English, and needs their capitals."""
    traits, spans = as_records(batch.spot_features, SPOT_FEATURES), batch.spans()
    scores = batch.mention * np.append(chances, 0)[best_candidates(batch, chances)]
    unsure = (batch.mention > MIN_MENTION) & (scores < SURE) & (not batch.spans_given)
    spans = spans[unsure & (traits["common"] + traits["no_capitals"] == 0) & ~foreign(batch)]
    if not len(spans):
        return {}
    rows = np.unique(np.column_stack([spans[:, 0], _sentences(batch.texts, spans)]), axis=0).tolist()
    tags = batch.kb.memo(models.tagger).tag([batch.texts[number][start:end] for number, start, end in rows])
    return {(number, start): own for (number, start, _), own in zip(rows, tags, strict=True)}


def _add_spots(batch: Batch, chances: np.ndarray, new: set[Span]) -> tuple[np.ndarray, np.ndarray]:
    """Link ``new`` as given spans and join them to the batch. Gives its chances, and which spots are new."""
    spans: list[list[tuple[int, int]]] = [[] for _ in batch.texts]
    for number, start, end in sorted(new):
        spans[number].append((start, end))
    other = prepare(batch.kb, batch.texts, spans)
    other.explain = batch.explain
    chances = np.append(chances, FAST.rank(other))
    count, spots = len(batch.spots), np.concatenate([batch.spots, other.spots])
    order = np.lexsort((spots["end"], spots["first"], spots["segment"]))
    order = order[(order < count) | (spots["given"][order] >= 0)]
    places = np.full(len(spots) + 1, -1)
    places[order] = np.arange(len(order))
    spots["antecedent"] = np.append(places[batch.spots["antecedent"]], np.full(len(other.spots), -1))
    spots["given"] = -1
    batch.spots, batch.mention = spots[order], np.append(batch.mention, 0 * other.mention)[order]
    batch.spot_features = np.concatenate([batch.spot_features, other.spot_features])[order]
    candidates = np.concatenate([batch.candidates, other.candidates])
    candidates["spot"] = places[np.append(batch.candidates["spot"], other.candidates["spot"] + count)]
    rows = candidates["spot"].argsort(kind="stable")[(candidates["spot"] < 0).sum() :]
    batch.set_candidates(candidates[rows])
    batch.shares = {name: np.append(share, other.shares[name])[rows] for name, share in batch.shares.items()}
    return chances[rows], order >= count


def _elsewhere(spots: np.ndarray, values: np.ndarray) -> np.ndarray:
    """The mean of the values of the same phrase in the rest of its segment, drawn toward a half."""
    keys = np.column_stack([spots["key"], spots["segment"].astype(np.uint64)])
    groups = np.unique(keys, axis=0, return_inverse=True)[1].ravel()
    return (np.bincount(groups, values)[groups] - values + 0.5) / np.bincount(groups)[groups]


def consult(batch: Batch, chances: np.ndarray) -> tuple[np.ndarray, Opinions]:
    """Tag the unsure sentences, and add their names that have no candidates yet. Gives new chances too."""
    tags = _tag(batch, chances)
    if not tags:
        return chances, Opinions(np.zeros(0, np.int64), np.zeros((0, len(COLUMNS)), np.float32))
    names = {(number, at + a, at + b) for (number, at), own in tags.items() for a, b in own.names()}
    linked = batch.spans()[np.diff(batch.starts) > 0].tolist()
    chances, added = _add_spots(batch, chances, names - set(map(tuple, linked)))
    spans, best = batch.spans(), best_candidates(batch, chances)
    starts = _sentences(batch.texts, spans)[:, 0].tolist()
    hopeful = (best >= 0) & (~added | (np.append(chances, 0)[best] >= MIN_ADDED))
    spots, verdicts = [], []
    for spot, ((number, start, end), at) in enumerate(zip(spans.tolist(), starts, strict=True)):
        if (own := tags.get((number, at))) and hopeful[spot]:
            types, judged = own.judge(start - at, end - at)
            spots.append(spot)
            verdicts.append([*log_odds(judged), (number, start, end) in names, *types])
    chosen, table = np.array(spots, np.int64), np.reshape(verdicts, (-1, 5 + len(TYPES)))
    traits = as_records(batch.spot_features, SPOT_FEATURES)[chosen]
    known = np.bincount(batch.candidates["spot"], chances, len(batch.spots))[chosen]
    columns = [
        *(table[:, :5], _elsewhere(batch.spots[chosen], table[:, 4]), table[:, 5:]),
        *(log_odds(batch.mention[chosen]) * ~added[chosen], added[chosen], chances[best[chosen]], known),
        *(traits[name] for name in COLUMNS[COLUMNS.index("upper") :]),
    ]
    return chances, Opinions(chosen, np.column_stack(columns).astype(np.float32))
