"""Training BLINK's encoders and static vectors for a knowledge base, and storing them with it."""

import hashlib
import shutil
from collections.abc import Iterable, Mapping
from os import PathLike
from typing import Any

import numpy as np

from entlink.building.neural_examples import links_in, make_examples, namesakes, own_links, sample
from entlink.cache import cache_folder
from entlink.errors import InputError
from entlink.kb.base import KnowledgeBase
from entlink.kb.writing import write_part
from entlink.neural import models
from entlink.neural.distilling import distil_static
from entlink.neural.encoders import BiEncoder, CrossEncoder
from entlink.neural.index import write_index
from entlink.neural.retrieval import SMALL, entity_vectors
from entlink.neural.static import static_encoder
from entlink.neural.training import Examples, Schedule, mine, teach, train_bi_encoder, train_cross_encoder
from entlink.progress import say

Folder = str | PathLike[str]
Documents = Iterable[Mapping[str, Any]]

NEGATIVES = 3  # for each example of the cross-encoder; the bi-encoder gets one, and the rest of its batch


def _examples(kb: KnowledgeBase, documents: Documents | None, count: int) -> Examples:
    """Negatives are mined from all of a small knowledge base, and from the namesakes in a large one."""
    if count < 1:
        raise InputError(f"The number of examples must be at least 1, not {count}.")
    links = sample(own_links(kb) if documents is None else links_in(kb, documents), count)
    if not links:
        raise InputError(
            "There is no mention of an entity of this knowledge base to train on. "
            'Give documents whose "mentions" have "start", "end" and an "entity" id that it holds.'
        )
    examples = make_examples(kb, links, range(len(kb)) if len(kb) <= SMALL else namesakes(kb, links, 4))
    say(f"Training on {len(links):,} mentions and {len(examples.pages):,} entities")
    return examples


def _store(kb: KnowledgeBase, name: str, arrays: Mapping[str, bytes | np.ndarray]) -> None:
    with write_part(kb.path, name) as part:
        part.settings["lasting"] = True  # it holds no entity numbers, so it outlives a rebuild
        for key, value in arrays.items():
            part.add(key, np.frombuffer(value, np.uint8) if isinstance(value, bytes) else value)


def train_encoders(
    path: Folder,
    documents: Documents | None = None,
    *,
    bi_encoder: str | None = None,
    cross_encoder: str | None = None,
    examples: int = 5000,
    epochs: int = 1,
    distil: bool = False,
    rate: float = 1e-4,
) -> None:
    """Fit both encoders to labelled documents, or else to the knowledge base's own links.

    ``bi_encoder`` and ``cross_encoder`` name what to start from: a model on the hub, its folder, or a
    knowledge base. With ``distil``, the cross-encoder then teaches the bi-encoder.
    """
    if epochs < 0 or not rate > 0:
        raise InputError("The epochs cannot be negative, and the learning rate must be above 0.")
    kb = KnowledgeBase(path)
    data = _examples(kb, documents, examples) if epochs else None
    bi = models.load(BiEncoder, "bi_encoder", bi_encoder or models.default_name(kb, "bi_encoder"))
    cross = models.load(
        CrossEncoder, "cross_encoder", cross_encoder or models.default_name(kb, "cross_encoder")
    )
    checkpoints = cache_folder() / "checkpoints" / hashlib.sha256(bytes(kb.path)).hexdigest()[:16]
    if data:
        train_bi_encoder(bi, data, mine(bi, data, 1, True), Schedule(epochs, 32, rate, checkpoints))
        candidates = mine(bi, data, NEGATIVES, True)
        train_cross_encoder(cross, data, candidates, Schedule(epochs, 16, rate, checkpoints))
        if distil:
            logits = teach(cross, data, candidates, True)
            train_bi_encoder(bi, data, candidates, Schedule(epochs, 32, rate / 2, checkpoints), logits)
    _store(kb, "bi_encoder", bi.to_bytes())
    _store(kb, "cross_encoder", cross.to_bytes())
    shutil.rmtree(checkpoints, ignore_errors=True)
    if len(kb) <= SMALL:
        build_index(path)
    elif kb.has("index"):
        say("The stored index belongs to the old bi-encoder, and is not used. Run entlink train index.")


def train_static(path: Folder, documents: Documents | None = None, *, examples: int = 5000) -> None:
    """Distil the knowledge base's bi-encoder into static token vectors, and index every entity by them."""
    kb = KnowledgeBase(path)
    data = _examples(kb, documents, examples)
    static = distil_static(models.bi_encoder(kb), data, remember=True)
    _store(kb, "static", {"tokenizer": static.tokenizer.to_str().encode(), "table": static.table})
    build_index(path, static=True)


def build_index(path: Folder, *, static: bool = False) -> None:
    """Store every entity's vector by the bi-encoder, or by the static encoder."""
    kb = KnowledgeBase(path)
    encoder = static_encoder(kb) if static else models.bi_encoder(kb)
    with write_part(kb.path, "static_index" if static else "index") as part:
        part.settings["encoder"] = encoder.fingerprint
        write_index(part, entity_vectors(kb, encoder), len(kb), encoder.width)
