"""The stored topics: what each is about, and which of them a text or an entity has."""

from dataclasses import dataclass
from typing import Any

import numpy as np

from entlink.errors import InputError, KnowledgeBaseError
from entlink.kb.base import KnowledgeBase
from entlink.models import topic_table
from entlink.results import Entity
from entlink.text.tokens import tokenize

LEAST_SHARE = 0.02  # of a topic that is listed for a text or an entity


@dataclass(frozen=True, slots=True)
class Topic:
    """A topic's share of a text, an entity or the corpus, and its likeliest words and entities."""

    number: int
    share: float
    words: tuple[str, ...]
    entities: tuple[Entity, ...]

    def to_dict(self) -> dict[str, Any]:
        ids = [entity.id for entity in self.entities]
        return {"topic": self.number, "share": self.share, "words": list(self.words), "entities": ids}


class Topics:
    """``words`` and ``entities`` are tables of ``models.topic_table``, with a row for each."""

    def __init__(self, kb: KnowledgeBase) -> None:
        if not kb.has("topics"):
            raise KnowledgeBaseError(
                f"The knowledge base {kb.path} has no topics. Add them with `entlink train topics --kb DIR`."
            )
        self._kb, self._part = kb, kb.part("topics")
        self.words, self.entities = self._part["words"], self._part["entities"]
        self.count = len(self._part["shares"])

    def of_text(self, text: str, k: int = 5) -> tuple[Topic, ...]:
        """A text's leading topics; none if it has no known word."""
        stems, (theta, masses) = (
            self._kb.words.content(tokenize([text])),
            np.empty((2, self.count), np.float32),
        )
        topic_table.infer_one(self.words, stems, np.empty(0, np.float32), 0, len(stems) - 1, theta, masses)
        return self._leading(masses / (masses.sum() or 1), k, max(LEAST_SHARE, 1.05 / max(self.count, 2)))

    def of_entity(self, id: str, k: int = 5) -> tuple[Topic, ...]:
        row = self.entities[[self._kb.number(id)]]
        return self._leading(topic_table.shares(row, self.count).toarray()[0], k, LEAST_SHARE)

    def of_corpus(self, k: int | None = None) -> tuple[Topic, ...]:
        """The ``k`` largest topics, or all."""
        return self._leading(self._part["shares"], self.count if k is None else k, 0)

    def _leading(self, shares: np.ndarray, k: int, least: float) -> tuple[Topic, ...]:
        if not isinstance(k, int | np.integer) or k < 1:
            raise InputError(f"k must be a whole number, 1 or more, not {k!r}.")
        words, entities = self._part.rows("top_words"), self._part.rows("top_entities")
        return tuple(
            Topic(
                number,
                round(float(shares[number]), 4),
                tuple(self._kb.words.texts[word] for word in words.row(number).tolist()),
                tuple(map(self._kb.entities.entity, entities.row(number).tolist())),
            )
            for number in np.argsort(-shares, kind="stable")[:k].tolist()
            if shares[number] >= least
        )
