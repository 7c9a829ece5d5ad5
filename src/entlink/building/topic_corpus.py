"""The documents that topics are learned from, each as a row of word counts and a row of entity counts."""

from collections.abc import Iterable, Iterator, Mapping
from typing import Any

import numpy as np
import scipy.sparse as sp

from entlink.building.profiles import word_bags
from entlink.kb import layout
from entlink.kb.base import KnowledgeBase
from entlink.kb.rows import heads
from entlink.kb.store import Rows
from entlink.parallel import chunks
from entlink.text.identifiers import id_keys
from entlink.text.tokens import tokenize

LINKS = 30  # of an entity's links, how many are read
FULL_PROFILE = 20  # words
TEXT_BATCH = 2_000_000  # characters

#: Documents × words, and documents × entities.
Bags = tuple[sp.csr_array, sp.csr_array]


def joined(parts: Iterable[Bags]) -> Bags:
    words, entities = zip(*parts, strict=True)
    return sp.vstack(words, "csr"), sp.vstack(entities, "csr")


def profile_words(kb: KnowledgeBase, numbers: np.ndarray) -> sp.csr_array:
    """Entities × words: the damped counts behind their profiles."""
    starts, packed = heads(kb.profiles, numbers, len(kb.words))
    words, levels = (packed >> layout.WEIGHT_BITS).astype(np.int32), packed % 2**layout.WEIGHT_BITS
    counts = levels.astype(np.float32) / (
        layout.WEIGHT_SCALE * np.maximum(kb.words.traits[words, layout.WEIGHT], 0.3)
    )
    return sp.csr_array((counts, words, starts), (len(numbers), len(kb.words)))


def own_documents(kb: KnowledgeBase, size: int, rng: np.random.Generator) -> Bags:
    """The stored paragraphs, and ``size`` entities, each as its profile, itself and its links.

    Entities are drawn at random, with a leaning to the popular and the well described.
    """
    fullness = np.minimum(np.diff(kb.profiles.starts) / FULL_PROFILE, 1) ** 3 + 1e-9
    order = rng.random(len(kb)) * (np.arange(len(kb)) + size) / fullness
    numbers = np.sort(np.argsort(order, kind="stable")[:size])
    itself = _entities(kb, Rows(np.arange(len(numbers) + 1), numbers))
    links = _entities(kb, heads(kb.outlinks, numbers, LINKS))
    return joined([(profile_words(kb, numbers), itself + links), *text_documents(kb, kb.examples())])


def text_documents(kb: KnowledgeBase, documents: Iterable[Mapping[str, Any]]) -> Iterator[Bags]:
    """Linked documents, a batch at a time. Stop words, and what the knowledge base lacks, are left out."""
    for batch in chunks(documents, TEXT_BATCH, lambda document: len(document["text"]) + 20):
        mentions = [document.get("mentions") or () for document in batch]
        ids = [
            str(each.get("entity") or "").encode("utf-8", "surrogatepass") for row in mentions for each in row
        ]
        numbers = kb.entities.resolve(id_keys(b"".join(ids), np.cumsum([0, *map(len, ids)])))
        starts = np.append(0, np.cumsum(numbers >= 0))[np.cumsum([0, *map(len, mentions)])]
        words = word_bags(kb, tokenize([document["text"] for document in batch]))
        yield words, _entities(kb, Rows(starts, numbers[numbers >= 0]))


def _entities(kb: KnowledgeBase, rows: Rows) -> sp.csr_array:
    ones = np.ones(len(rows.values), np.float32)
    return sp.csr_array((ones, rows.values, rows.starts), (len(rows.starts) - 1, len(kb)))
