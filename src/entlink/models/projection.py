"""Linear maps from another language's word vectors into the English space, fitted on translation pairs.

With X and Y the centred pairs, each map is a matrix M, and a vector x goes to (x − mean X) M + mean Y.

``wls``       M minimises Σ w ‖x M − y‖² (Mikolov et al. 2013), with a little ridge.
``multicca``  M = A B⁻¹, where X A and Y B are all the canonical variates (Ammar et al. 2016).
``cca``       Only the better correlated half of the variates (Faruqui and Dyer 2014). Their shared space is
              written in English coordinates, so that English vectors stay as they are for every language.
"""

from typing import Literal, NamedTuple

import numpy as np

Kind = Literal["cca", "multicca", "wls"]

RIDGE = 0.02  # of the mean variance; it also keeps a dictionary with fewer pairs than dimensions solvable


class Projection(NamedTuple):
    matrix: np.ndarray
    offset: np.ndarray

    def __call__(self, vectors: np.ndarray) -> np.ndarray:
        return vectors @ self.matrix + self.offset


def power(covariance: np.ndarray, exponent: float, ridge: float = RIDGE) -> np.ndarray:
    """A power of a covariance matrix, once ``ridge`` times the mean variance is added in each direction."""
    values, vectors = np.linalg.eigh(covariance)
    return vectors * (values + ridge * values.mean() + 1e-12) ** exponent @ vectors.T


def fit_projection(kind: Kind, source: np.ndarray, target: np.ndarray, weights: np.ndarray) -> Projection:
    """The map that takes each row of ``source`` near the same row of ``target``. Each row has a weight."""
    shares = weights.astype(np.float64)[:, None] / weights.sum()
    source_mean, target_mean = (shares * source).sum(0), (shares * target).sum(0)
    x, y = (source - source_mean) * np.sqrt(shares), (target - target_mean) * np.sqrt(shares)
    if kind == "wls":
        matrix = power(x.T @ x, -1) @ x.T @ y
    else:
        whiten = power(x.T @ x, -0.5)
        left, correlations, right = np.linalg.svd(whiten @ x.T @ y @ power(y.T @ y, -0.5))
        kept = len(correlations) if kind == "multicca" else (len(correlations) + 1) // 2
        matrix = whiten @ left[:, :kept] @ right[:kept] @ power(y.T @ y, 0.5)
    return Projection(matrix.astype(np.float32), (target_mean - source_mean @ matrix).astype(np.float32))
