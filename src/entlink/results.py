"""What the three verbs return: frozen, typed and picklable values."""

from collections.abc import Callable
from dataclasses import dataclass, field
from typing import Any, NamedTuple


class Facts(NamedTuple):
    """What a knowledge base says of an entity besides its id and name."""

    description: str = ""
    url: str | None = None
    qid: str | None = None
    aliases: tuple[str, ...] = ()
    types: tuple[str, ...] = ()


@dataclass(frozen=True, slots=True)
class Entity:
    """One entry of a knowledge base. Facts are read on demand, and travel with it when pickled."""

    id: str
    name: str
    _fact: Callable[[str], Any] = field(default=Facts().__getattribute__, repr=False, compare=False)
    _reference: dict[str, Any] = field(default_factory=dict, init=False, repr=False, compare=False)

    @classmethod
    def of(cls, id: str, name: str, facts: Facts) -> "Entity":
        """An entity that stands alone, with no knowledge base behind it."""
        return cls(id, name, facts.__getattribute__)

    def __reduce__(self) -> tuple[Any, ...]:
        return Entity.of, (self.id, self.name, Facts(*map(self._fact, Facts._fields)))

    @property
    def description(self) -> str:
        return self._fact("description")

    @property
    def url(self) -> str | None:
        return self._fact("url")

    @property
    def qid(self) -> str | None:
        """The Wikidata id, such as ``Q90``."""
        return self._fact("qid")

    @property
    def aliases(self) -> tuple[str, ...]:
        """Its other names, the most used first."""
        return self._fact("aliases")

    @property
    def types(self) -> tuple[str, ...]:
        return self._fact("types")

    def reference(self) -> dict[str, Any]:
        """The fields that name this entity in the document format."""
        if not self._reference:  # kept, as bulk output asks again at each mention
            fields = {"entity": self.id, "name": self.name}
            if qid := self.qid:
                fields["qid"] = qid
            if url := self.url:
                fields["url"] = url
            self._reference.update(fields)
        return self._reference.copy()


@dataclass(frozen=True, slots=True)
class Candidate:
    """An entity that a mention could name. ``signals`` holds each signal's share of the decision."""

    entity: Entity
    score: float
    signals: dict[str, float] = field(default_factory=dict, hash=False)

    def to_dict(self) -> dict[str, Any]:
        fields = {**self.entity.reference(), "score": self.score}
        return {**fields, "signals": self.signals} if self.signals else fields


@dataclass(frozen=True, slots=True)
class Mention:
    """A span of the text, in code points, and what it names.

    ``entity`` is None only for a given span that nothing fits. ``score`` is the probability that the
    best candidate is right. ``candidates``, best first, is filled when linking with ``explain``.
    """

    start: int
    end: int
    text: str
    entity: Entity | None
    score: float
    candidates: tuple[Candidate, ...] = ()

    def to_dict(self) -> dict[str, Any]:
        link = self.entity.reference() if self.entity else {"entity": None, "name": None}
        fields = {"start": self.start, "end": self.end, "text": self.text, **link, "score": self.score}
        if self.candidates:
            fields["candidates"] = [candidate.to_dict() for candidate in self.candidates]
        return fields


@dataclass(frozen=True, slots=True)
class Document:
    """A text and its mentions."""

    text: str
    mentions: tuple[Mention, ...]

    def to_dict(self) -> dict[str, Any]:
        """The document format, ready for JSON."""
        return {"text": self.text, "mentions": [mention.to_dict() for mention in self.mentions]}

    def _repr_html_(self) -> str:
        from entlink.highlighting import fragment

        return fragment(self.to_dict())


@dataclass(frozen=True, slots=True)
class Concept:
    """A kind of thing, with its probability."""

    name: str
    score: float

    def to_dict(self) -> dict[str, Any]:
        return {"name": self.name, "score": self.score}


@dataclass(frozen=True, slots=True)
class Term:
    """A known phrase: its role (instance, attribute, verb or adjective) and its concepts, best first."""

    start: int
    end: int
    text: str
    role: str
    concepts: tuple[Concept, ...]

    def to_dict(self) -> dict[str, Any]:
        fields = {"start": self.start, "end": self.end, "text": self.text, "role": self.role}
        return {**fields, "concepts": [concept.to_dict() for concept in self.concepts]}


@dataclass(frozen=True, slots=True)
class Conceptualization:
    """A text's terms, and the concept vector of the text as a whole."""

    text: str
    terms: tuple[Term, ...]
    concepts: tuple[Concept, ...]

    def to_dict(self) -> dict[str, Any]:
        return {
            "text": self.text,
            "terms": [term.to_dict() for term in self.terms],
            "concepts": [concept.to_dict() for concept in self.concepts],
        }


@dataclass(frozen=True, slots=True)
class Related:
    """An entity that a text is also about, and the mention that led to it."""

    entity: Entity
    score: float
    source: Mention

    def to_dict(self) -> dict[str, Any]:
        return {**self.entity.reference(), "score": self.score, "source": self.source.to_dict()}


@dataclass(frozen=True, slots=True)
class Expansion:
    """A text and its related entities, best first."""

    text: str
    related: tuple[Related, ...]

    def to_dict(self) -> dict[str, Any]:
        return {"text": self.text, "related": [related.to_dict() for related in self.related]}
