"""A small feed-forward scorer over named features, and its fitting by a softmax over each group of rows."""

from collections.abc import Callable, Iterator, Mapping
from dataclasses import dataclass, replace
from typing import NamedTuple

import numpy as np
from numba import njit

from entlink.kernels import UNCOUNTED, kernel, workshop
from entlink.models.bags import Bags, Vectors, learn_matches, matches


class Layers(NamedTuple):
    first: np.ndarray  # (features + 1) x hidden; the last row of each matrix is its bias
    second: np.ndarray
    last: np.ndarray  # (second hidden + 1) x 1


@njit(fastmath={"contract"}, **UNCOUNTED)
def _layer(inputs: np.ndarray, rectify: bool, weights: np.ndarray, used: np.ndarray, out: np.ndarray) -> None:
    count = 0
    for at in range(len(inputs)):  # most inputs are zero
        used[count] = at
        count += inputs[at] > 0 if rectify else inputs[at] != 0
    for unit in range(len(out)):
        out[unit] = weights[len(inputs), unit]
    for at in range(0, count - 3, 4):
        i, j, k, m = used[at], used[at + 1], used[at + 2], used[at + 3]
        a, b, c, d = inputs[i], inputs[j], inputs[k], inputs[m]
        for unit in range(len(out)):
            out[unit] += (
                a * weights[i, unit] + b * weights[j, unit] + c * weights[k, unit] + d * weights[m, unit]
            )
    for at in range(count - count % 4, count):
        i = used[at]
        a = inputs[i]
        for unit in range(len(out)):
            out[unit] += a * weights[i, unit]


@workshop
def _forward(features: np.ndarray, layers: Layers, out: np.ndarray) -> None:
    """Row by row, not by BLAS, so that a row's score does not depend on the rest of the batch."""
    used = np.empty(len(layers.first) + len(layers.second), np.uint32)
    hidden, top = np.empty(layers.first.shape[1], np.float32), np.empty(layers.second.shape[1], np.float32)
    for row in range(len(out)):
        _layer(features[row], np.bool_(False), layers.first, used, hidden)
        _layer(hidden, np.bool_(True), layers.second, used, top)
        total = layers.last[len(top), 0]
        for unit in range(len(top)):
            total += max(top[unit], np.float32(0)) * layers.last[unit, 0]
        out[row] = total


@kernel
def _softmax(logits: np.ndarray, starts: np.ndarray, out: np.ndarray) -> None:
    for group in range(len(starts) - 1):
        best = np.float32(0)
        for row in range(starts[group], starts[group + 1]):
            best = max(best, logits[row])
        total = np.exp(-best)
        for row in range(starts[group], starts[group + 1]):
            out[row] = np.exp(logits[row] - best)
            total += out[row]
        for row in range(starts[group], starts[group + 1]):
            out[row] /= total


def softmax(logits: np.ndarray, starts: np.ndarray) -> np.ndarray:
    """Each row's probability in its group. A group also holds the choice of none, whose logit is 0."""
    out = np.empty(len(logits), np.float32)
    _softmax(logits, starts, out)
    return out


def sigmoid(logits: np.ndarray) -> np.ndarray:
    """The softmax of groups of one."""
    return softmax(logits, np.arange(len(logits) + 1))


@dataclass(frozen=True)
class Network:
    """Two rectified layers. ``columns`` names its inputs, and ``means`` are theirs in training."""

    columns: tuple[str, ...]
    means: np.ndarray
    layers: Layers

    def __call__(self, features: np.ndarray) -> np.ndarray:
        out = np.empty(len(features), np.float32)
        _forward(features, self.layers, out)
        return out

    def over(self, columns: tuple[str, ...]) -> "Network":
        """The same function of other columns: a new one counts for nothing, and a lost one stays at its mean."""
        places = [self.columns.index(name) if name in self.columns else -1 for name in columns]
        weights = np.vstack([self.layers.first[:-1], 0 * self.layers.first[-1]])
        lost = [place for place, name in enumerate(self.columns) if name not in columns]
        first = np.vstack([weights[places], self.layers.first[-1] + self.means[lost] @ weights[lost]])
        return Network(
            columns, np.append(self.means, np.float32(0))[places], self.layers._replace(first=first)
        )

    def arrays(self, name: str) -> dict[str, np.ndarray]:
        fields = {"columns": np.array(self.columns, "S"), "means": self.means, **self.layers._asdict()}
        return {f"{name}.{field}": array for field, array in fields.items()}

    @classmethod
    def read(cls, arrays: Mapping[str, np.ndarray], name: str) -> "Network":
        layers = Layers(*(np.array(arrays[f"{name}.{field}"], np.float32) for field in Layers._fields))
        return cls(tuple(arrays[f"{name}.columns"].astype(str).tolist()), arrays[f"{name}.means"], layers)


class Groups(NamedTuple):
    """Training data: rows in groups, of which at most one is right."""

    features: np.ndarray
    right: np.ndarray  # bool, for each row
    starts: np.ndarray
    weights: np.ndarray  # for each group: how often it is drawn
    bags: Bags | None = None

    @classmethod
    def join(cls, parts: list["Groups"]) -> "Groups":
        sizes = np.concatenate([np.diff(part.starts) for part in parts])
        starts, bags = np.append(0, np.cumsum(sizes)), [part.bags[:2] for part in parts if part.bags]
        features, right, _, weights = map(np.concatenate, zip(*(part[:4] for part in parts), strict=True))
        sides = map(np.concatenate, zip(*bags, strict=True))
        return cls(features, right, starts, weights, Bags(next(sides), next(sides), starts) if bags else None)

    def take(self, groups: np.ndarray) -> "Groups":
        """Some groups, by number."""
        sizes = self.starts[groups + 1] - self.starts[groups]
        starts = np.append(0, np.cumsum(sizes))
        rows = np.arange(starts[-1]) + np.repeat(self.starts[groups] - starts[:-1], sizes)
        bags = self.bags and Bags(self.bags.left.take(groups, 0), self.bags.right.take(rows, 0), starts)
        return Groups(self.features.take(rows, 0), self.right[rows], starts, self.weights[groups], bags)

    def draws(self, steps: int, size: int, random: np.random.Generator) -> Iterator["Groups"]:
        """Batches drawn by weight."""
        chances = np.cumsum(self.weights * (np.diff(self.starts) > 0), dtype=np.float64)
        for _ in range(steps if len(chances) and chances[-1] else 0):
            yield self.take(np.searchsorted(chances, np.sort(random.random(size)) * chances[-1]))


def gradients(
    layers: Layers, features: np.ndarray, right: np.ndarray, starts: np.ndarray
) -> list[np.ndarray]:
    """The gradient of the mean over groups of −log P(the right row, or none)."""
    inputs = [features]
    for weights in layers[:-1]:
        inputs.append(np.maximum(inputs[-1] @ weights[:-1] + weights[-1], 0))
    logits = (inputs[-1] @ layers.last[:-1] + layers.last[-1])[:, 0]
    error, result = ((softmax(logits, starts) - right) / np.float32(len(starts) - 1))[:, None], []
    error[np.abs(error) < 1e-12] = 0  # denormal products are slow
    for weights, below in zip(layers[::-1], inputs[::-1], strict=True):
        result.append(np.vstack([below.T @ error, error.sum(0)]))
        if below is not features:
            error = error @ weights[:-1].T * (below > 0)
    return result[::-1]


def new_network(columns: tuple[str, ...], data: Groups, sizes: tuple[int, int], seed: int = 0) -> Network:
    """Random weights, scaled to the data."""
    random, shapes = np.random.default_rng(seed), zip((len(columns), *sizes), (*sizes, 1), strict=True)
    layers = Layers(*((random.normal(size=(a + 1, b)) / np.sqrt(a)).astype(np.float32) for a, b in shapes))
    means, scales = _moments(data.features)
    return Network(columns, means, _rescaled(layers, -means / scales, 1 / scales))


def _moments(features: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    sample = features[:: len(features) // 100_000 + 1].astype(np.float64)
    return sample.mean(0).astype(np.float32), np.maximum(sample.std(0), 0.2).astype(np.float32)


def _rescaled(layers: Layers, shift: np.ndarray, scale: np.ndarray) -> Layers:
    """Layers that give for x what these give for ``x * scale + shift``."""
    weights, bias = layers.first[:-1], layers.first[-1]
    return layers._replace(first=np.vstack([weights * scale[:, None], bias + shift @ weights]))


def fit(
    network: Network, data: Groups, *, steps: int, rate: float, decay: float, batch: int = 256, seed: int = 0
) -> Network:
    """Train by AdamW with a rate that falls to zero. ``decay`` pulls the weights toward zero."""
    means, scales = _moments(data.features)
    layers = Layers(*(weights.copy() for weights in _rescaled(network.layers, means, scales)))
    moments = [(np.zeros_like(weights), np.zeros_like(weights)) for weights in layers]
    for step, drawn in enumerate(
        data._replace(bags=None).draws(steps, batch, np.random.default_rng(seed)), 1
    ):
        slopes = gradients(layers, (drawn.features - means) / scales, drawn.right, drawn.starts)
        size = rate * min(step / 50, 1 - step / (steps + 1))
        for weights, slope, (mean, square) in zip(layers, slopes, moments, strict=True):
            mean += 0.1 * (slope - mean)
            square += 0.01 * (slope * slope + 1e-20 - square)
            weights[:-1] *= 1 - size * decay
            weights -= size * mean / (np.sqrt(square / (1 - 0.99**step)) + 1e-7)
    for weights in layers:
        weights[np.abs(weights) < 1e-6] = 0  # denormal products are slow
    return replace(network, layers=_rescaled(layers, -means / scales, 1 / scales))


def fit_vectors(
    vectors: Vectors,
    network: Callable[[np.ndarray], np.ndarray],
    data: Groups,
    *,
    passes: float,
    rate: float = 0.1,
    decay: float = 0.025,
    dropout: float = 0.3,
    seed: int = 0,
) -> Vectors:
    """Train the match of bags on what a finished network leaves unexplained, so that it still stands alone."""
    vectors, random = Vectors(*(table.copy() for table in vectors)), np.random.default_rng(seed)
    squares = Vectors(*(np.zeros(len(table), np.float32) for table in vectors))
    steps = int(passes * len(data.weights) / 256) + 1
    for step, drawn in enumerate(data._replace(features=network(data.features)).draws(steps, 256, random)):
        assert drawn.bags
        drawn.bags.left[random.random(drawn.bags.left.shape) < dropout] = 0
        errors = (
            softmax(drawn.features + matches(vectors, drawn.bags) / (1 - dropout), drawn.starts) - drawn.right
        )
        learn_matches(vectors, squares, drawn.bags, errors, rate * (1 - step / steps), decay)
    return vectors
