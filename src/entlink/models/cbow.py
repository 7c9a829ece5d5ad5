"""Word vectors by word2vec's continuous bag of words, with negative sampling (Mikolov et al. 2013).

With h the mean of the input vectors around a word w, it raises log σ(h · o_w) + Σ log σ(−h · o_n), where the
words n are drawn by their counts to the power 0.75.
"""

from collections.abc import Callable, Sequence

import numpy as np
from numba import njit

BREAK = -1  # stands between texts; no window crosses it
WINDOW = 10  # the most words on each side; a wide window makes vectors of one topic alike
NEGATIVES = 5
RATE = 0.075
SAMPLE = 1e-4  # words more frequent than this are thinned out
NOISE_TABLE = 1 << 20


@njit(cache=True, nogil=True, fastmath=True)
def _descend(
    words: np.ndarray,
    reaches: np.ndarray,
    noise: np.ndarray,
    rate: np.float32,
    inputs: np.ndarray,
    outputs: np.ndarray,
) -> None:
    """One step for each word. ``words`` opens and closes with a BREAK."""
    size = inputs.shape[1]
    mean, change = np.empty(size, np.float32), np.empty(size, np.float32)
    for at in range(len(words)):
        if words[at] == BREAK:
            continue
        first, last = at, at
        while at - first < reaches[at] and words[first - 1] != BREAK:
            first -= 1
        while last - at < reaches[at] and words[last + 1] != BREAK:
            last += 1
        if first == last:
            continue
        share = np.float32(1 / (last - first))
        for k in range(size):
            mean[k] = change[k] = 0
        for near in range(first, last + 1):
            if near != at:
                vector = inputs[words[near]]
                for k in range(size):
                    mean[k] += share * vector[k]
        for draw in range(-1, noise.shape[1]):
            word = words[at] if draw < 0 else noise[at, draw]
            if draw >= 0 and word == words[at]:
                continue
            vector, logit = outputs[word], np.float32(0)
            for k in range(size):
                logit += mean[k] * vector[k]
            slope = np.float32(rate * ((draw < 0) - 1 / (1 + np.exp(min(max(-float(logit), -12.0), 12.0)))))
            for k in range(size):
                change[k] += slope * vector[k]
                vector[k] += slope * mean[k]
        for near in range(first, last + 1):
            if near != at:
                vector = inputs[words[near]]
                for k in range(size):
                    vector[k] += change[k]


def train_cbow(
    chunks: Sequence[np.ndarray],
    counts: np.ndarray,
    size: int,
    epochs: int,
    advance: Callable[[float], None] = lambda amount: None,
) -> np.ndarray:
    """A vector for each word, the same on every run. ``advance`` is told of each chunk of each epoch.

    ``chunks`` hold int32 word numbers, with a BREAK between texts, and ``counts`` says how often each occurs.
    """
    random = np.random.default_rng(0)
    inputs = (random.random((len(counts), size), np.float32) - np.float32(0.5)) / np.float32(size)
    outputs = np.zeros_like(inputs)
    ratios = SAMPLE * counts.sum() / counts
    kept = np.append(np.sqrt(ratios) + ratios, 1)
    shares = np.cumsum(counts**0.75)
    table = np.searchsorted(shares, np.arange(NOISE_TABLE) / NOISE_TABLE * shares[-1]).astype(np.int32)
    order = np.concatenate([random.permutation(len(chunks)) for _ in range(epochs)])
    for done, chunk in enumerate(chunks[place] for place in order):
        words = np.pad(chunk[random.random(len(chunk)) < kept[chunk]], 1, constant_values=BREAK)
        reaches = random.integers(1, WINDOW + 1, len(words), np.int32)
        noise = table[random.integers(NOISE_TABLE, size=(len(words), NEGATIVES), dtype=np.int32)]
        _descend(words, reaches, noise, np.float32(RATE * (1 - done / len(order))), inputs, outputs)
        advance(1)
    return inputs
