"""The baseline: the commonest sense."""

import numpy as np

from entlink.linking.batch import Batch, Method


def prior(batch: Batch) -> np.ndarray:
    """Each candidate's share of its name's uses. A name with no senses of its own borrows them, at a discount."""
    rows = batch.candidates
    weights = (
        rows["prior"] + 1e-2 * rows["inherited"] + 1e-4 * rows["similarity"] ** 4 + rows["learned"] + 1e-9
    )
    trust = np.where(rows["prior"] + rows["inherited"] + rows["learned"] > 0, 1, rows["similarity"])
    return (trust * weights / np.bincount(rows["spot"], weights)[rows["spot"]]).astype(np.float32)


def _rank(batch: Batch) -> np.ndarray:
    batch.shares = {"prior": (chances := prior(batch))}
    return chances


PRIOR = Method(_rank, threshold=0.3)
