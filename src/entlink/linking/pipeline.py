"""The steps that every method shares: from texts to spots with their candidates."""

from collections.abc import Callable, Sequence

import numpy as np

from entlink.kb import KnowledgeBase
from entlink.kernels import kernel
from entlink.linking.batch import Batch, joined
from entlink.linking.candidates import named_candidates
from entlink.linking.columns import SPOT_FEATURES, as_records
from entlink.linking.given import Spans, given_spots
from entlink.linking.learned import Learned, read_learned
from entlink.linking.mentions import describe_spots
from entlink.linking.near import near_candidates
from entlink.linking.reading import read
from entlink.linking.short_forms import find_antecedents
from entlink.linking.spotting import find_spots
from entlink.linking.tables import read_spelling, read_tables
from entlink.linking.weights import read_weights
from entlink.models.network import sigmoid

MIN_MENTION, MIN_CONTEXT = 0.03, 0.2  # for a found spot to be kept: by itself, and beside given spans


@kernel
def _mark_apart(spots: np.ndarray, chosen: np.ndarray, taken: np.ndarray, out: np.ndarray) -> None:
    for number in range(len(spots)):
        for token in range(spots[number].first, spots[number].end if chosen[number] else 0):
            taken[token] = True
    for number in range(len(spots)):
        out[number] = True
        for token in range(spots[number].first, spots[number].end):
            out[number] &= not taken[token]


def apart(batch: Batch, chosen: np.ndarray) -> np.ndarray:
    """Which spots overlap none of the chosen ones."""
    _mark_apart(
        batch.spots, chosen, np.zeros(len(batch.text.stems), np.bool_), out := np.empty(len(chosen), np.bool_)
    )
    return out


def spot(
    kb: KnowledgeBase,
    texts: list[str],
    spans: Sequence[Spans] | None,
    lang: str | None,
    common: bool,
    learned: Learned | None = None,
) -> Batch:
    """A batch of every spot, found or given, each as yet taken for a mention and with no candidates."""
    tables = kb.memo(read_tables)
    text, given = (read(kb, texts, lang), None) if spans is None else given_spots(kb, texts, spans, lang)
    spots = find_spots(tables.names, tables.usage, text, common)
    if learned:
        spots = learned.with_spots(text, spots)
    if given is not None:
        spots = joined(spots, given)
    if learned or given is not None:
        spots = spots[np.lexsort((spots["end"], spots["first"], spots["segment"]))]
    features = describe_spots(tables, text, spots, common)
    batch = Batch(kb, texts, text, spots, features, np.ones(len(spots), np.float32), given is not None)
    if learned:
        learned.describe(batch)
    return batch


def _by_network(batch: Batch) -> np.ndarray:
    return sigmoid(batch.kb.memo(read_weights).spot(batch.spot_features))


def narrow(batch: Batch, mention: np.ndarray, learned: Learned | None) -> Batch:
    """Keep the given spots and those that are likely to be a ``mention``, and find their candidates."""
    kb, text = batch.kb, batch.text
    if batch.spans_given:
        given = batch.spots["given"] >= 0
        mention[given] = 1
        kept = (given | (mention >= MIN_CONTEXT) & apart(batch, given)).nonzero()[0]
    else:
        kept = (mention >= MIN_MENTION).nonzero()[0]
    batch.spots, batch.spot_features, batch.mention = (
        batch.spots.take(kept),
        batch.spot_features.take(kept, 0),
        mention[kept],
    )
    features = as_records(batch.spot_features, SPOT_FEATURES)
    if len(kept) > 1:
        find_antecedents(text, batch.spots, batch.mention, features)
    batch.set_candidates(
        named_candidates(kb.memo(read_tables), text, batch.spots, features, batch.spans_given)
    )
    if batch.spans_given:
        unsure = (features["written"] == 0) | (features["named"] == 0) | (features["defined"] > 0)
        chosen = (unsure & (batch.spots["given"] >= 0)).nonzero()[0]
        batch.add_candidates(near_candidates(kb.memo(read_spelling), text, batch.spots, chosen))
    if learned:
        learned.add_candidates(batch)
    return batch


def prepare(
    kb: KnowledgeBase,
    texts: list[str],
    spans: Sequence[Spans] | None = None,
    *,
    lang: str | None = None,
    common: bool = False,
    prune: Callable[[Batch], np.ndarray] | None = None,
) -> Batch:
    """The likely and the given spots, with their candidates. ``prune`` stands in for the spot network."""
    learned = kb.memo(read_learned)
    batch = spot(kb, texts, spans, lang, common, learned)
    return narrow(batch, (prune or _by_network)(batch), learned)
