"""Expansion: the entities that a short text is about besides those that it names."""

from itertools import pairwise
from numbers import Integral

import numpy as np

from entlink.errors import InputError
from entlink.expansion.ranking import rank
from entlink.kb.similarity import similarity_named
from entlink.linking.batch import Batch
from entlink.linking.decision import Links, mentions
from entlink.results import Expansion, Related

__all__ = ["checked_k", "expand"]


def checked_k(k: int) -> int:
    if not isinstance(k, Integral) or k < 1:
        raise InputError(f"k must be a whole number from 1, not {k!r}.")
    return int(k)


def expand(
    batch: Batch, links: Links, *, k: int = 10, context: bool = True, similarity: str | None = None
) -> list[Expansion]:
    """Each text's ``k`` most related entities, best first, with the mention that did most for each."""
    found = rank(batch, links, checked_k(k), context, similarity_named(similarity))
    related = tuple(
        map(
            Related,
            map(batch.kb.entities.entity, found.entities.tolist()),
            found.scores.astype(np.float64).round(4).tolist(),
            map(mentions(batch, links).__getitem__, found.sources.tolist()),
        )
    )
    return list(
        map(Expansion, batch.texts, [related[first:end] for first, end in pairwise(found.starts.tolist())])
    )
