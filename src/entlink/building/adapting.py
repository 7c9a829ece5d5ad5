"""``entlink train ranker``: a user's labels become further names, and tune the shipped networks."""

from collections import Counter
from collections.abc import Iterable, Mapping
from dataclasses import replace
from functools import partial
from typing import Any

import numpy as np
import pyarrow as pa

from entlink.building.ranker import Corpus, Example, examples, fit_weights
from entlink.building.spelling import gram_index
from entlink.errors import InputError
from entlink.formats.documents import parse
from entlink.kb import KnowledgeBase, layout
from entlink.kb.names import Names
from entlink.kb.spelling import Spelling
from entlink.kb.writing import write_part
from entlink.kernels import freeze
from entlink.linking.learned import Learned
from entlink.linking.weights import shipped_weights
from entlink.models.network import Groups, Network, fit, fit_vectors
from entlink.parallel import chunks
from entlink.progress import say
from entlink.text import alphabet as abc
from entlink.text.phrases import EMPTY, find_phrases, make_index, new_marks, phrase_keys
from entlink.text.tokens import tokenize

FOLDS = 10
PASSES, MAX_STEPS = 5, 3000


def learn(labelled: list[Example]) -> Learned | None:
    """The names in some documents, or None if no label of theirs is in the knowledge base."""
    labels = [
        (number, text[a:b], entity)
        for number, (text, entities) in enumerate(labelled)
        for (a, b), entity in entities.items()
        if entity >= 0
    ]
    keys = phrase_keys([name for _, name, _ in labels], marks := new_marks(len(labels)))
    counts = Counter(
        (key, entity) for key, (_, _, entity) in zip(keys.tolist(), labels, strict=True) if key != EMPTY
    )
    if not counts:
        return None
    pairs = sorted(counts, key=lambda pair: (pair[0], -counts[pair], pair[1]))
    senses = np.zeros(len(pairs), layout.SENSE)
    senses["entity"], senses["weight"] = [entity for _, entity in pairs], [counts[pair] for pair in pairs]
    senses["languages"], senses["gaps"] = 1, abc.COMMA | abc.OPEN | abc.CLOSE | abc.PERIOD
    distinct, firsts = np.unique(np.array([key for key, _ in pairs], np.uint64), return_index=True)
    names = Names(make_index(distinct, marks), np.append(firsts, len(pairs)).astype(np.uint32), senses)
    usage = np.zeros((len(distinct), 4), np.float32)
    for texts in chunks((example.text for example in labelled), 1 << 20, len):
        np.add.at(usage[:, layout.OCCURS], find_phrases(names.index, tokenize(texts), abc.NEWLINE)[:, 2], 1)
    usage[:, layout.LINKED] = np.add.reduceat(senses["weight"], firsts)
    usage[:, layout.OCCURS] = usage.max(1)
    written, owners = zip(*sorted({(name.lower(), entity) for _, name, entity in labels}), strict=True)
    rows, nothing = np.arange(len(written), dtype=np.int32), np.zeros(0, np.uint64)
    spelling = Spelling(
        make_index(nothing), nothing, *gram_index(pa.array(written), rows), rows, np.array(owners, np.int32)
    )
    entities, uses = np.unique(
        [entity for _, entity in {(n, entity) for n, _, entity in labels}], return_counts=True
    )
    freeze(*names[1:], usage, *spelling[1:])
    return Learned(names, usage, spelling, entities, uses)


def folds(corpus: Corpus, count: int = FOLDS) -> list[Corpus]:
    """Parts of a corpus, each with the names learned from the others, so that no label scores itself."""
    each = corpus.examples
    others = (
        [example for number, example in enumerate(each) if number % count != fold] for fold in range(count)
    )
    return [
        replace(corpus, examples=each[fold::count], learned=learn(rest)) for fold, rest in enumerate(others)
    ]


def _tune(name: str, data: Groups) -> Network:
    steps = min(MAX_STEPS, PASSES * len(data.weights) // 256)
    network = getattr(shipped_weights(), name)
    return fit(network, data, steps=steps, rate=0.002, decay=0) if steps else network


def train_ranker(kb: KnowledgeBase, documents: Iterable[Mapping[str, Any]]) -> None:
    """Store the part "ranker", in place of any earlier one. Every mention of a document should be labelled."""
    documents = [
        parse(("Document", number, dict(fields) if isinstance(fields, Mapping) else str(fields)), spans=True)
        for number, fields in enumerate(documents, 1)
    ]
    labelled = examples(kb, documents)
    learned = learn(labelled)
    if learned is None:
        raise InputError(
            f"No labelled mention names an entity of {kb.path}. A mention needs start, end, and an id as its entity."
        )
    if missing := {
        str(m["entity"])
        for d in documents
        for m in d.get("mentions") or ()
        if m.get("entity") and str(m["entity"]) not in kb
    }:
        say(
            f"Ids that the knowledge base lacks, taken for unknown: {len(missing):,}, such as {min(missing)!r}"
        )
    corpora = folds(Corpus(kb, labelled, kb.settings["mentions"] == "all"))
    weights = fit_weights(
        corpora, shipped_weights().types, _tune, partial(fit_vectors, shipped_weights().cues, passes=3)
    )
    with write_part(kb.path, "ranker") as out:
        out.add_index("names", learned.names.index)
        out.add_index("deletions", learned.spelling.deletions)
        tables = {
            "usage": learned.usage,
            "labelled": learned.entities,
            "uses": learned.uses,
            "senses": learned.names.senses,
            "starts": learned.names.starts,
        }
        grams = {
            f"grams.{field}": array
            for field, array in learned.spelling._asdict().items()
            if field != "deletions"
        }
        for name, array in (weights.arrays() | tables | grams).items():
            out.add(name, array)
