"""Fitting a knowledge base's topics, and giving every word and entity a topic vector."""

import tempfile
from collections.abc import Iterable, Iterator, Mapping
from itertools import pairwise
from os import PathLike
from pathlib import Path
from typing import Any

import numpy as np
import scipy.sparse as sp

from entlink.building.context import Build
from entlink.building.topic_corpus import LINKS, Bags, joined, own_documents, profile_words, text_documents
from entlink.errors import InputError
from entlink.kb.base import KnowledgeBase
from entlink.kb.rows import heads
from entlink.kb.writing import write_part
from entlink.models import topic_table
from entlink.models.elda import ELDA, Bag
from entlink.parallel import Workers, workers
from entlink.progress import say, step, track

BATCH_LIMIT = 10_000_000  # entries in users' documents, above which they are streamed
STEP_SIZE = 1_000_000  # entries in a step of the stream
TOP = 20  # words and entities kept to describe a topic
CHUNK = 1 << 15


def build_topics(build: Build) -> None:
    kb = build.kb()
    model = _new_model(kb, None)
    _store(kb, _fit(model, _own(kb, model), build.workers))


def train_topics(
    path: str | PathLike[str],
    documents: Iterable[Mapping[str, Any]] | None = None,
    *,
    topics: int | None = None,
    jobs: int | None = None,
    cluster: str | None = None,
) -> None:
    """Fit the topics of the knowledge base at ``path`` again, and store them there.

    ``documents``, in the document format, are learned from beside the knowledge base's own text. They are
    read once, and need not fit in memory. ``topics`` defaults to twice the cube root of the entities' count.
    """
    kb = KnowledgeBase(path)
    model = _new_model(kb, topics)
    with (
        tempfile.TemporaryDirectory(dir=kb.path, prefix=".writing-") as folder,
        workers(jobs, threads=True, cluster=cluster) as pool,
    ):
        files, count, entries = ([], 0, 0) if documents is None else _spool(kb, documents, Path(folder))
        own = _own(kb, model)
        if entries > BATCH_LIMIT:
            batches = _stream(own, files, entries, np.random.default_rng(model.seed))
            model.fit_stream(batches, documents=count + own[0].shape[0], workers=pool)
        else:
            with step(f"Fitting {model.topics} topics"):
                _fit(model, joined([own, *(_load(file, own) for file in files)]), pool)
    with step("Storing topic vectors"):
        _store(kb, model)


def _new_model(kb: KnowledgeBase, topics: int | None) -> ELDA:
    return ELDA(min(round(2 * len(kb) ** (1 / 3)), 256) if topics is None else topics, settle=0.03)


def _own(kb: KnowledgeBase, model: ELDA) -> Bags:
    size = max(200 * model.topics, min(len(kb) // 10, 300_000))
    return own_documents(kb, size, np.random.default_rng(model.seed))


def _fit(model: ELDA, bags: Bags, pool: Workers) -> ELDA:
    """A small corpus can afford more passes."""
    work = (bags[0].nnz + bags[1].nnz) * (model.topics + 20)
    return model.fit(*bags, passes=int(np.clip(2e8 / work, 4, 30)), workers=pool)


def _spool(
    kb: KnowledgeBase, documents: Iterable[Mapping[str, Any]], folder: Path
) -> tuple[list[Path], int, int]:
    """Write documents as matrices. Returns the files, and how many documents and entries they hold."""
    files: list[Path] = []
    count = words = links = 0
    for bags in track(text_documents(kb, documents), "Reading the documents"):
        files.append(folder / f"{len(files)}.npz")
        sp.save_npz(files[-1], sp.hstack(bags, "csr"), compressed=False)
        count, words, links = count + bags[0].shape[0], words + bags[0].nnz, links + bags[1].nnz
    if not words + links:
        raise InputError(
            "The documents hold no word or entity that the knowledge base knows, so its topics are unchanged."
            " Check the files and --column."
        )
    say(f"Read {count:,} documents, with {links:,} links to known entities.")
    return files, count, words + links


def _load(file: Path, like: Bags) -> Bags:
    both, words = sp.csr_array(sp.load_npz(file)), like[0].shape[1]
    return both[:, :words], both[:, words:]


def _stream(own: Bags, files: list[Path], entries: int, rng: np.random.Generator) -> Iterator[Bags]:
    """Two passes in random order. Each step has some of the files and its share of the own documents."""
    steps = min(len(files), -(-entries // STEP_SIZE))
    for _ in track(range(2), "Fitting topics to the stream", 2):
        groups, rows = (np.array_split(rng.permutation(n), steps) for n in (len(files), own[0].shape[0]))
        for group, row in zip(groups, rows, strict=True):
            yield joined([(own[0][row], own[1][row]), *(_load(files[i], own) for i in group)])


def _spans(size: int) -> Iterator[np.ndarray]:
    return (np.arange(a, b) for a, b in pairwise([*range(0, size, CHUNK), size]))


def _evidence(bag: Bag) -> sp.csr_array:
    """φ without its prior, scaled to about the counts."""
    x = bag.counts
    scales = (bag.totals.mean() / bag.totals).astype(np.float32)
    return sp.csr_array((x.data * scales[x.indices], x.indices, x.indptr), x.shape)


def _damped(masses: sp.csr_array, doubt: float) -> sp.csr_array:
    return sp.diags_array(1 / (masses.sum(axis=1) + np.float32(doubt))) @ masses


def _store(kb: KnowledgeBase, model: ELDA) -> None:
    """An entity's vector is the sum of its own text's mixture, its linkers' mixtures and its column of φe.

    Training sees few entities often, and the first two serve the others.
    """
    topics, words = model.topics, topic_table.quantise(_evidence(model.words), doubt=3)
    own, trained = np.empty((len(kb), topic_table.WIDTH), np.uint16), _evidence(model.entities)
    for numbers in _spans(len(kb)):
        masses = topic_table.infer(words, profile_words(kb, numbers), topics)
        masses *= masses > masses.mean(axis=1, keepdims=True) / 2
        own[numbers] = topic_table.quantise(sp.csr_array(masses), doubt=0.1)
    with write_part(kb.path, "topics") as out:
        out.add("words", words)
        for numbers in _spans(len(kb)):
            starts, linkers = heads(kb.inlinks, numbers, LINKS)
            each = topic_table.shares(own[linkers], topics)
            around = sp.csr_array((each.data, each.indices, each.indptr[starts]), (len(numbers), topics))
            masses = topic_table.shares(own[numbers], topics) + _damped(around, 2)
            out.add("entities", topic_table.quantise(masses + _damped(trained[numbers], 8) / 2))
        out.add(
            "shares",
            (sizes := model.words.counts.sum(axis=0) + model.entities.counts.sum(axis=0)) / sizes.sum(),
        )
        for name, bag in ("top_words", model.words), ("top_entities", model.entities):
            out.add(f"{name}.starts", np.cumsum([0, *map(len, top := bag.top(TOP))]))
            out.add(f"{name}.values", np.concatenate(top))
