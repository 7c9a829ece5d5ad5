"""The models that serve a knowledge base: those stored with it, or else pretrained ones."""

from functools import cache
from pathlib import Path
from typing import TypeVar

from entlink.kb.base import KnowledgeBase
from entlink.kb.store import MANIFEST
from entlink.neural import model_name
from entlink.neural.encoders import BiEncoder, CrossEncoder
from entlink.neural.retrieval import Retriever
from entlink.neural.tagger import Tagger
from entlink.neural.transformer import Transformer

T = TypeVar("T", bound=Transformer)


def _stored(kind: type[T], kb: KnowledgeBase, role: str) -> T:
    part = kb.part(role)
    return kind.from_bytes({name: part[name].tobytes() for name in ("config", "tokenizer", "weights")})


def default_name(kb: KnowledgeBase, role: str) -> str:
    foreign = role == "bi_encoder" and kb.settings["language"] != "en"
    return model_name("multilingual_encoder" if foreign else role)


def load(kind: type[T], role: str, name: str) -> T:
    """A fresh copy of a model from the hub, from a folder, or of the one that serves a knowledge base."""
    if not (Path(name).expanduser() / MANIFEST).is_file():
        return kind.load(name)
    kb = KnowledgeBase(name)
    return _stored(kind, kb, role) if kb.has(role) else kind.load(default_name(kb, role))


_shared = cache(load)


def _serving(kind: type[T], kb: KnowledgeBase, role: str) -> T:
    return _stored(kind, kb, role) if kb.has(role) else _shared(kind, role, default_name(kb, role))  # type: ignore[arg-type]


# Each of these is meant for ``kb.memo``.


def bi_encoder(kb: KnowledgeBase) -> BiEncoder:
    return _serving(BiEncoder, kb, "bi_encoder")


def cross_encoder(kb: KnowledgeBase) -> CrossEncoder:
    return _serving(CrossEncoder, kb, "cross_encoder")


def tagger(kb: KnowledgeBase) -> Tagger:
    return _serving(Tagger, kb, "tagger")


def retriever(kb: KnowledgeBase) -> Retriever:
    return Retriever(kb, kb.memo(bi_encoder), "index")


def multilingual_retriever(kb: KnowledgeBase) -> Retriever:
    """For text in another language than the knowledge base's."""
    return Retriever(kb, _serving(BiEncoder, kb, "multilingual_encoder"), "index")
