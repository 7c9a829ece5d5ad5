"""Sparseness as Hoyer (2004) measures it, and the projection that gives a vector a chosen sparseness."""

import math

import numpy as np


def sparseness(x: np.ndarray) -> float:
    """(√n − ‖x‖₁/‖x‖₂) / (√n − 1): 0 where all entries are equal, 1 where only one is not zero."""
    x = np.asarray(x, np.float64)
    root, norm = math.sqrt(x.size), float(np.linalg.norm(x))
    return (root - float(np.abs(x).sum()) / norm) / (root - 1) if x.size > 1 and norm else 0.0


def project(x: np.ndarray, l1: float, l2: float) -> np.ndarray:
    """The non-negative vector nearest to ``x`` with these two norms, for l2 ≤ l1 ≤ √n · l2.

    Each round moves from the centre of the simplex on the remaining places, through ``x``, to the
    sphere, and drops the places that came out negative. Among equal entries the earlier ones win.
    """
    places = np.arange(len(x))
    values = np.asarray(x, np.float64)
    while True:
        centre = l1 / len(values)
        direction = values - values.mean()
        if np.ptp(values) <= 1e-12 * np.abs(values).max():
            direction = np.linspace(1, -1, len(values)) if len(values) > 1 else np.zeros(1)
        direction -= direction.mean()
        radius = math.sqrt(max(l2 * l2 - l1 * centre, 0.0))
        values = centre + direction * (radius / (np.linalg.norm(direction) or 1.0))
        kept = values >= -1e-12 * l2
        if kept.all():
            break
        places, values = places[kept], values[kept]
    result = np.zeros(len(x))
    result[places] = np.maximum(values, 0)
    return result


def with_sparseness(factor: np.ndarray, level: float, *, unit: bool) -> np.ndarray:
    """Each column projected to sparseness ``level``, at length 1 if ``unit`` and else at its own."""
    root = math.sqrt(len(factor))
    columns = factor.T.copy()
    for column in columns:
        length = 1.0 if unit else float(np.linalg.norm(column))
        column[:] = project(column, length * (root - level * (root - 1)), length)
    return np.ascontiguousarray(columns.T)
