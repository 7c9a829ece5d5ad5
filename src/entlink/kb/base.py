"""The knowledge base as users and the other packages see it."""

from collections.abc import Callable, Iterator
from functools import cached_property
from os import PathLike
from pathlib import Path
from threading import RLock
from typing import TYPE_CHECKING, Any, TypeVar

import numpy as np

from entlink.errors import KnowledgeBaseError, UnknownEntityError
from entlink.kb.entities import Entities
from entlink.kb.names import Names, Words
from entlink.kb.store import Part, Rows, open_parts
from entlink.results import Candidate, Entity
from entlink.text.phrases import find_keys, phrase_keys

if TYPE_CHECKING:
    from entlink.kb.topics import Topic

T = TypeVar("T")


class KnowledgeBase:
    """A stored knowledge base. Opening maps its files and reads almost nothing; it pickles as its path."""

    def __init__(self, path: str | PathLike[str]) -> None:
        self.path = Path(path).expanduser().absolute()
        self._manifest, self._parts = open_parts(self.path)
        self._memos: dict[Any, Any] = {}
        self._lock = RLock()
        #: ``language``, ``mentions``, and where known ``url`` and ``credit``
        self.settings: dict[str, Any] = self._manifest["settings"]

    def __reduce__(self) -> tuple[Any, ...]:
        return KnowledgeBase, (self.path,)

    def __repr__(self) -> str:
        return f"<KnowledgeBase of {len(self):,} entities at {self.path}>"

    def has(self, part: str) -> bool:
        return part in self._parts

    def part(self, name: str) -> Part:
        if name not in self._parts:
            raise KnowledgeBaseError(
                f"The knowledge base {self.path} has no {name}. Build it again without --no-models."
            )
        return self._parts[name]

    def memo(self, load: Callable[["KnowledgeBase"], T]) -> T:
        """``load(self)``, computed once for as long as this knowledge base is open."""
        if load not in self._memos:
            with self._lock:
                if load not in self._memos:
                    self._memos[load] = load(self)
        return self._memos[load]

    @cached_property
    def entities(self) -> Entities:
        return Entities(self.part("entities"), self._parts.get("names"), self.settings.get("url"))

    @cached_property
    def names(self) -> Names:
        return Names.read(self.part("names"))

    @cached_property
    def words(self) -> Words:
        return Words(self.part("words"))

    @cached_property
    def outlinks(self) -> Rows:
        """The entities that each one links to, in rising order."""
        return self.part("graph").rows("out")

    @cached_property
    def inlinks(self) -> Rows:
        """The entities that link to each one, in rising order."""
        return self.part("graph").rows("in")

    @cached_property
    def profiles(self) -> Rows:
        """Each entity's most telling words, the best first, packed with their weights (see layout)."""
        return self.part("profiles").rows("words")

    def lead(self, number: int) -> str:
        """The opening of an entity's text, or else its description."""
        lead = self.has("passages") and self.part("passages").strings("lead")[number]
        return lead or self.entities.descriptions[number]

    def examples(self) -> Iterator[dict[str, Any]]:
        """A sample of the sources' paragraphs with their own links, as documents whose id is their page's."""
        if not self.has("passages"):
            return
        part, ids = self.part("passages"), self.entities.ids
        texts, links = part.strings("text"), part.rows("links")
        for row, page in enumerate(part["page"].tolist()):
            mentions = [
                {"start": a, "end": b, "entity": ids[entity]} for a, b, entity in links.row(row).tolist()
            ]
            yield {"id": ids[page], "text": texts[row], "mentions": mentions}

    def __len__(self) -> int:
        return len(self.entities)

    def __contains__(self, id: str) -> bool:
        return self.entities.number(id) >= 0

    def __getitem__(self, id: str) -> Entity:
        return self.entities.entity(self.number(id))

    def get(self, id: str) -> Entity | None:
        """The entity with this id, redirect or Wikidata id, if there is one."""
        number = self.entities.number(id)
        return self.entities.entity(number) if number >= 0 else None

    def number(self, id: str) -> int:
        """An entity's row in the arrays."""
        number = self.entities.number(id)
        if number < 0:
            near = ", ".join(repr(sense.entity.id) for sense in self.senses(id)[:3])
            hint = f"Did you mean {near}?" if near else "Ids are case-sensitive; no name matches it either."
            raise UnknownEntityError(f"The knowledge base has no entity with the id {id!r}. {hint}")
        return number

    def senses(self, name: str) -> list[Candidate]:
        """What a name can mean, whatever its case or language, with each sense's share of its uses."""
        number = find_keys(self.names.index, phrase_keys([name]))[0]
        if number < 0:
            return []
        senses = self.names.senses[self.names.starts[number] : self.names.starts[number + 1]]
        shares = (senses["weight"] / senses["weight"].sum()).tolist()
        return list(map(Candidate, map(self.entities.entity, senses["entity"].tolist()), shares))

    def neighbours(self, id: str, k: int = 10) -> list[Entity]:
        """Entities linked with this one: those linked both ways first, and then by popularity."""
        number = self.number(id)
        outgoing, incoming = self.outlinks.row(number), self.inlinks.row(number)
        ranked = np.concatenate([np.intersect1d(outgoing, incoming)[:k], outgoing[:k], incoming[:k]])
        return list(map(self.entities.entity, list(dict.fromkeys(ranked.tolist()))[:k]))

    def relatedness(self, a: str, b: str, similarity: str | None = None) -> float:
        """How related two entities are, from 0 to 1. ``similarity`` is one of ``kb.similarity.SIMILARITIES``."""
        from entlink.kb.similarity import relatedness

        return relatedness(self, self.number(a), self.number(b), similarity)

    def topics(self, id: str | None = None, k: int | None = None) -> "tuple[Topic, ...]":
        """An entity's leading topics, or else all the topics, the largest first."""
        from entlink.kb.topics import Topics

        topics = self.memo(Topics)
        return topics.of_corpus(k) if id is None else topics.of_entity(id, 5 if k is None else k)

    def describe(self) -> dict[str, Any]:
        """Its sizes, sources and settings."""
        return {
            "path": str(self.path),
            "format": self._manifest["format"],
            "entities": len(self),
            "names": len(self.names.index.keys),
            "links": len(self.outlinks.values),
            "languages": self.part("names").settings["languages"],
            "parts": list(self._parts),
            "bytes": sum(part.size for part in self._parts.values()),
            "sources": self._manifest["sources"],
            **self.settings,
        }
