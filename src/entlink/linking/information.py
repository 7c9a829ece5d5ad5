"""The method of Xiao et al.: prune the n-grams by logistic regression, then choose by mutual information.

MI(t, c) = H(t) + H(c) − H(t, c), over pages. A word occurs in a page whose profile holds it, and an entity
in its own page and in those that link to it.
"""

import math

import numpy as np

from entlink.kb import KnowledgeBase, layout
from entlink.kb.store import Rows
from entlink.kernels import kernel
from entlink.linking.batch import Batch, Method
from entlink.linking.prior import prior
from entlink.models.network import sigmoid

MAX_TOKENS = 4
THRESHOLD = 0.15  # the paper's ρ
PAGES = 48  # about how many of the pages that link to an entity are read
COUNTED = 1 << 24  # profile entries from which words' page counts are estimated
MIN_PRIOR = 0.2  # as a share of the commonest sense's; below it, a candidate is not compared

#: The weights of ``term_features``, then the intercept, from benchmarks/pruning.py.
PRUNING = np.array([1.01, -0.045, 0.198, 1.554], np.float32)


def _names(batch: Batch) -> np.ndarray:
    return np.where(batch.spots["name"] >= 0, batch.spots["name"], batch.spots["variant"])


def term_features(batch: Batch) -> np.ndarray:
    """For each spot: the log of its link probability, its IDF, and the log of its count in its segment.

    A phrase's IDF is its rarest word's. That word also stands in where its occurrences were not counted.
    """
    spots, names = batch.spots, _names(batch)
    words = batch.text.traits[
        np.minimum(spots["first"][:, None] + np.arange(MAX_TOKENS), spots["end"][:, None] - 1)
    ]
    linked, occurs = batch.kb.part("usage")["names"][names][:, [layout.LINKED, layout.OCCURS]].T
    guess = np.expm1(words[..., layout.LOWER_FREQUENCY].min(1)) * (spots["end"] == spots["first"] + 1)
    probability = (linked + 0.3) / (np.maximum(linked, np.where(occurs > 0, occurs, guess)) + 1)
    _, same, counts = np.unique(spots["segment"].astype(np.int64) << 32 | names + 1, False, True, True)
    return np.column_stack(
        [np.log(probability), words[..., layout.WEIGHT].max(1), np.log(counts[same])]
    ).astype(np.float32)


def is_term(batch: Batch) -> np.ndarray:
    """Which spots have up to four tokens, and are written as a name in the sources."""
    names, (_, starts, senses) = _names(batch), batch.kb.names
    written = senses["routes"][starts[names.clip(0)]] & layout.WRITTEN > 0
    return (names >= 0) & written & (batch.spots["end"] - batch.spots["first"] <= MAX_TOKENS)


def prune(batch: Batch) -> np.ndarray:
    """Each spot's probability of being a mention. It is 0 inside a longer n-gram that is kept."""
    chances = sigmoid((term_features(batch) * PRUNING[:-1]).sum(1) + PRUNING[-1]) * is_term(batch)
    first, end, kept = batch.spots["first"], batch.spots["end"], chances >= THRESHOLD
    reach = np.zeros(len(batch.text.stems) + 1, np.int32)  # of the n-grams that start before each token
    np.maximum.at(reach, first[kept] + 1, end[kept])
    reach = np.maximum.accumulate(reach)
    return chances * ((reach[first] < end) & (reach[first + 1] <= end))


def _page_counts(kb: KnowledgeBase) -> np.ndarray:
    """In how many pages each word occurs."""
    values = kb.profiles.values
    counts = np.bincount(values[:COUNTED] >> layout.WEIGHT_BITS, minlength=len(kb.words))
    return (counts * max(1, len(values) / COUNTED)).astype(np.float32)


@kernel
def mutual_information(both: float, left: float, right: float, total: float) -> float:
    """Of two events, from their counts among ``total``; 0 unless they meet more often than by chance."""
    if both * total <= left * right:
        return 0.0
    result = math.log(total)
    for count in (both, left - both, right - both, total - left - right + both):
        result += count / total * math.log(count) if count > 0 else 0.0
    for count in (left, total - left, right, total - right):
        result -= count / total * math.log(count) if count > 0 else 0.0
    return result


@kernel
def _totals(
    profiles: Rows,
    inlinks: Rows,
    page_counts: np.ndarray,
    context: Rows,
    weights: np.ndarray,
    segments: np.ndarray,
    entities: np.ndarray,
    places: np.ndarray,
    together: np.ndarray,
    out: np.ndarray,
) -> None:
    """``places`` holds where each word last stood in ``context``; ``together`` is zero between entities."""
    total, current = len(inlinks.starts) - 1.0, -1
    for row in range(len(out)):
        first, end = context.starts[segments[row]], context.starts[segments[row] + 1]
        if segments[row] != current:
            current = segments[row]
            for token in range(first, end):
                places[context.values[token]] = token + 1
        start, stop = inlinks.starts[entities[row]], inlinks.starts[entities[row] + 1]
        stride = (stop - start) // PAGES + 1
        for at in range(start - stride, stop, stride):
            page = entities[row] if at < start else inlinks.values[at]
            for entry in range(profiles.starts[page], profiles.starts[page + 1]):
                place = places[profiles.values[entry] >> layout.WEIGHT_BITS]
                if first < place <= end:
                    together[place - 1] += 1 if at < start else min(stride, stop - at)
        for token in range(first, end):
            if together[token]:
                pages = max(float(page_counts[context.values[token]]), 1.0)
                both, together[token] = min(float(together[token]), pages), 0
                out[row] += weights[token] * mutual_information(both, pages, stop - start + 1.0, total)


def context_information(batch: Batch, segments: np.ndarray, entities: np.ndarray) -> np.ndarray:
    """For each entity, Σ IDF(t) · MI(t, entity) over the distinct words t of its segment."""
    kb, text = batch.kb, batch.text
    context, weights = Rows(text.segments, text.stems), kb.words.traits[text.stems, layout.WEIGHT]
    places, together = np.zeros(len(kb.words) + 1, np.int32), np.zeros(len(weights), np.int32)
    segments, entities, out = segments.astype(np.int32), entities.astype(np.int32), np.zeros(len(entities))
    _totals(
        kb.profiles,
        kb.inlinks,
        kb.memo(_page_counts),
        context,
        weights,
        segments,
        entities,
        places,
        together,
        out,
    )
    return out


def _rank(batch: Batch) -> np.ndarray:
    """Each candidate's share of its spot's information. Where there is none, the prior decides."""
    rows, priors = batch.candidates, prior(batch)
    best = np.zeros(len(batch.spots), np.float32)
    np.maximum.at(best, rows["spot"], priors)
    senses = (priors >= MIN_PRIOR * best[rows["spot"]]).nonzero()[0]
    totals = 1e-9 * priors.astype(np.float64)
    totals[senses] += context_information(
        batch, batch.spots["segment"][rows["spot"][senses]], rows["entity"][senses]
    )
    known = np.bincount(rows["spot"], priors) / np.maximum(np.bincount(rows["spot"], totals), 1e-30)
    batch.shares = {"information": (chances := (totals * known[rows["spot"]]).astype(np.float32))}
    return chances


MI = Method(_rank, threshold=THRESHOLD, prune=prune)
