"""CBOW: its kernel against plain NumPy, and what it learns."""

import numpy as np

from entlink.models.cbow import BREAK, _descend, train_cbow


def reference(words, reaches, noise, rate, inputs, outputs):
    for at, word in enumerate(words):
        text = np.cumsum(words == BREAK)
        close = (np.abs(np.arange(len(words)) - at) <= reaches[at]) & (text == text[at]) & (words != BREAK)
        close[at] = False
        if word == BREAK or not close.any():
            continue
        mean, change = inputs[words[close]].mean(0), 0
        for label, other in [(1, word), *((0, other) for other in noise[at] if other != word)]:
            slope = rate * (label - 1 / (1 + np.exp(-mean @ outputs[other])))
            change = change + slope * outputs[other]
            outputs[other] += slope * mean
        np.add.at(inputs, words[close], change)


def test_the_kernel_follows_the_formula():
    random = np.random.default_rng(0)
    words = np.pad(random.integers(-1, 6, 60, np.int32), 1, constant_values=BREAK)
    steps = (
        words,
        random.integers(1, 4, 62, np.int32),
        random.integers(0, 6, (62, 2), np.int32),
        np.float32(0.1),
    )
    ours = random.normal(size=(2, 6, 5)).astype(np.float32)
    expected = ours.copy()
    _descend(*steps, *ours)
    reference(*steps, *expected)
    np.testing.assert_allclose(ours, expected, atol=1e-4)


def test_words_of_one_topic_become_neighbours_on_every_run_alike():
    random = np.random.default_rng(0)
    texts = random.integers(0, 50, (3000, 12)) + 50 * random.integers(0, 8, (3000, 1))
    chunks = np.split(np.pad(texts, ((0, 0), (0, 1)), constant_values=BREAK).astype(np.int32).ravel(), 10)
    vectors, again = (train_cbow(chunks, np.bincount(texts.ravel()), 16, 10) for _ in range(2))
    assert (vectors == again).all()
    vectors /= np.linalg.norm(vectors, axis=1, keepdims=True)
    nearest = (vectors @ vectors.T - np.eye(400)).argmax(1)
    assert (nearest // 50 == np.arange(400) // 50).mean() > 0.95
