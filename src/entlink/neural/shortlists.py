"""Choosing the spots and candidates of a batch that are worth an encoder's time."""

import numpy as np

from entlink.linking.batch import CANDIDATE, RETRIEVED, Batch
from entlink.neural.inputs import Context
from entlink.text.tokens import HAN

MIN_MENTION = 0.15  # a found spot that is less likely than this is left as it is


def answered(batch: Batch) -> np.ndarray:
    """Whether each spot may become a link."""
    if batch.spans_given:
        return batch.spots["given"] >= 0
    return (batch.mention >= MIN_MENTION) & (np.diff(batch.starts) > 0)


def foreign(batch: Batch) -> np.ndarray:
    """Whether each spot's text is in another language than English: by ``lang``, or by its script."""
    text = batch.text
    han = np.diff(np.append(0, np.cumsum(text.tokens.rows["shape"] == HAN))[text.segments])
    chinese = 3 * han > np.diff(text.segments)
    other = batch.kb.settings["language"] != "en" or text.languages != 1
    return chinese[batch.spots["segment"]] | other


def contexts_of(batch: Batch, spots: np.ndarray) -> list[Context]:
    return [Context.around(batch.texts[number], a, b) for number, a, b in batch.spans()[spots].tolist()]


def ranks(values: np.ndarray, groups: np.ndarray) -> np.ndarray:
    """Each value's place in its group, from 0 for the greatest. ``groups`` rises."""
    places = np.empty(len(values), np.int64)
    places[np.lexsort((-values, groups))] = np.arange(len(values)) - groups.searchsorted(groups)
    return places


def leads(values: np.ndarray, groups: np.ndarray) -> np.ndarray:
    """Each value less the greatest of its group."""
    best = np.full(groups.max(initial=0) + 1, -np.inf, values.dtype)
    np.maximum.at(best, groups, values)
    return values - best[groups]


def add_retrieved(batch: Batch, spots: np.ndarray, entities: np.ndarray, values: np.ndarray) -> np.ndarray:
    """Add a row of ``entities`` to each spot's candidates.

    Gives ``values``, one for each old candidate, with 0 for the new ones. The batch's shares grow likewise.
    """
    more = np.zeros(entities.size, CANDIDATE)
    more["spot"], more["entity"], more["routes"] = (
        spots.repeat(entities.shape[1]),
        entities.ravel(),
        RETRIEVED,
    )
    owners, starts = batch.candidates["spot"], batch.starts
    batch.add_candidates(more)
    places = np.arange(len(owners)) + (batch.starts - starts)[owners]
    batch.shares = {name: spread(batch, places, share) for name, share in batch.shares.items()}
    return spread(batch, places, values)


def spread(batch: Batch, rows: np.ndarray, values: np.ndarray) -> np.ndarray:
    """A value for every candidate: ``values`` for these rows, and 0 for the rest."""
    result = np.zeros(len(batch.candidates), np.float32)
    result[rows] = values
    return result
