"""Linking by encoders alone: BLINK's retrieve-then-rerank (Wu et al. 2020), and static vectors."""

import numpy as np

from entlink.linking.batch import RETRIEVED, Batch
from entlink.linking.prior import prior
from entlink.neural.inputs import SCALE
from entlink.neural.pages import pages_of
from entlink.neural.retrieval import Retriever
from entlink.neural.shortlists import add_retrieved, answered, contexts_of, leads, ranks, spread
from entlink.neural.static import static_retriever

NAMED = 16  # candidates by name that are encoded for a mention, the commonest first
RERANKED = 10  # candidates that the cross-encoder reads
MIN_PRIOR = 0.01


def _retrieve(batch: Batch, retriever: Retriever) -> tuple[np.ndarray, np.ndarray, np.ndarray]:
    """The rows of the candidates by name and from the index, with their cosines and priors."""
    wanted = answered(batch)
    spots = wanted.nonzero()[0]
    queries = retriever.encoder.contexts(contexts_of(batch, spots))
    priors = add_retrieved(batch, spots, retriever.search(queries, RERANKED), prior(batch))
    owners, retrieved = batch.candidates["spot"], batch.candidates["routes"] & RETRIEVED > 0
    rows = (wanted[owners] & (retrieved | (ranks(priors, owners) < NAMED))).nonzero()[0]
    return (
        rows,
        retriever.cosines(queries, spots.searchsorted(owners[rows]), batch.entities[rows]),
        priors[rows],
    )


def _choose(batch: Batch, rows: np.ndarray, logits: np.ndarray, shares: dict[str, np.ndarray]) -> np.ndarray:
    """A softmax over each spot's rows. It leaves no chance for "unknown"."""
    owners = batch.candidates["spot"][rows]
    odds = np.exp(leads(logits, owners))
    batch.shares = {name: spread(batch, rows, share) for name, share in shares.items()}
    return spread(batch, rows, odds / np.bincount(owners, odds)[owners])


def blink(batch: Batch) -> np.ndarray:
    """The cross-encoder's choice among the bi-encoder's best."""
    from entlink.neural import models

    rows, cosines, _ = _retrieve(batch, batch.kb.memo(models.retriever))
    best = ranks(cosines, batch.candidates["spot"][rows]) < RERANKED
    rows, cosines = rows[best], cosines[best]
    contexts, pages = (
        contexts_of(batch, batch.candidates["spot"][rows]),
        pages_of(batch.kb, batch.entities[rows]),
    )
    logits = batch.kb.memo(models.cross_encoder).scores(contexts, pages)
    return _choose(batch, rows, logits, {"bi-encoder": cosines, "cross-encoder": logits})


def static(batch: Batch) -> np.ndarray:
    """The static encoder's logit plus the logarithm of the prior."""
    rows, cosines, priors = _retrieve(batch, batch.kb.memo(static_retriever))
    dense, usual = SCALE * cosines, np.log(priors + MIN_PRIOR)
    return _choose(batch, rows, dense + usual, {"static": dense, "prior": usual})
