"""Link names in text to a knowledge base, find their concepts, and expand short text.

Importing the package loads nothing heavy: each function imports what it needs when it is called.
"""

from collections.abc import Iterable, Mapping
from importlib import import_module
from os import PathLike
from typing import TYPE_CHECKING, Any

from entlink.errors import EntlinkError, InputError, KnowledgeBaseError, MissingExtraError, UnknownEntityError
from entlink.results import (
    Candidate,
    Concept,
    Conceptualization,
    Document,
    Entity,
    Expansion,
    Mention,
    Related,
    Term,
)

if TYPE_CHECKING:
    from entlink.building.builder import build
    from entlink.building.sil import train_sil
    from entlink.building.topics import train_topics
    from entlink.building.word_vectors import train_vectors
    from entlink.kb import KnowledgeBase
    from entlink.kb.topics import Topic
    from entlink.linker import METHODS, Linker
    from entlink.models.elda import ELDA

__all__ = [
    "ELDA",
    "METHODS",
    "Candidate",
    "Concept",
    "Conceptualization",
    "Document",
    "Entity",
    "EntlinkError",
    "Expansion",
    "InputError",
    "KnowledgeBase",
    "KnowledgeBaseError",
    "Linker",
    "Mention",
    "MissingExtraError",
    "Related",
    "Term",
    "Topic",
    "UnknownEntityError",
    "build",
    "export",
    "load",
    "open_kb",
    "train_lexicon",
    "train_ranker",
    "train_sil",
    "train_similarity",
    "train_topics",
    "train_vectors",
]

_LAZY = {
    "build": "building.builder",
    "train_sil": "building.sil",
    "train_topics": "building.topics",
    "train_vectors": "building.word_vectors",
    "KnowledgeBase": "kb",
    "Topic": "kb.topics",
    "Linker": "linker",
    "METHODS": "linker",
    "ELDA": "models.elda",
}


def __getattr__(name: str) -> Any:
    if name not in _LAZY:
        raise AttributeError(f"module 'entlink' has no attribute {name!r}")
    return getattr(import_module(f"entlink.{_LAZY[name]}"), name)


def open_kb(path: str | PathLike[str] | None = None) -> "KnowledgeBase":
    """The knowledge base at ``path``, or the starter."""
    from entlink.building.starter import starter_path
    from entlink.kb import KnowledgeBase

    return KnowledgeBase(starter_path() if path is None else path)


def load(path: str | PathLike[str] | None = None, **options: Any) -> "Linker":
    """A linker over the knowledge base at ``path``, or the starter. ``options`` are defaults for ``link``."""
    from entlink.linker import Linker

    return Linker(open_kb(path), **options)


def export(path: str | PathLike[str] | None, folder: str | PathLike[str]) -> None:
    """Write the knowledge base at ``path``, or the starter, as a folder of tables that builds again."""
    from entlink.building.export import export

    export(open_kb(path), folder)


def train_ranker(path: str | PathLike[str], documents: Iterable[Mapping[str, Any]]) -> None:
    """Adapt the ``fast`` method to labelled documents, and store the result in the knowledge base at ``path``."""
    from entlink.building.adapting import train_ranker

    train_ranker(open_kb(path), documents)


def train_lexicon(
    path: str | PathLike[str],
    texts: Iterable[str],
    *,
    model: str = "en_core_web_sm",
    replace: bool = False,
    jobs: int | None = None,
) -> dict[str, int]:
    """Mine roles, attributes, verbs and adjectives from texts with a spaCy parser, into the knowledge base."""
    from entlink.building.lexicon import train_lexicon

    return train_lexicon(open_kb(path), texts, model=model, replace=replace, jobs=jobs)


def train_similarity(
    path: str | PathLike[str],
    *,
    rank: int | None = None,
    sparse_w: float | None = None,
    sparse_h: float | None = None,
) -> dict[str, Any]:
    """Fit the NMF of the knowledge base at ``path`` again, and return its settings."""
    from entlink.building.similarity import train_nmf

    return train_nmf(open_kb(path), rank, sparse_w, sparse_h)
