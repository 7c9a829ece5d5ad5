"""Entities by number. They are numbered by falling popularity, so the much-used rows share pages."""

from functools import lru_cache, partial
from typing import Any
from urllib.parse import quote

import numpy as np

from entlink.kb.store import Part
from entlink.results import Entity
from entlink.text.identifiers import id_key
from entlink.text.phrases import find_keys


class Lists:
    """For each entity, a list of strings from a shared vocabulary: types, categories or keywords."""

    def __init__(self, part: Part, name: str) -> None:
        self.rows = part.rows(name)
        self.vocabulary = part.strings(f"{name}.vocabulary")

    def __getitem__(self, entity: int) -> tuple[str, ...]:
        return tuple(map(self.vocabulary.__getitem__, self.rows.row(entity).tolist()))


class Entities:
    """The columns of the entity table, and look-ups by id, Wikidata id and page id."""

    def __init__(self, part: Part, aliases: Part | None, url_pattern: str | None) -> None:
        self._part, self._aliases, self._url_pattern = part, aliases, url_pattern
        self.ids, self.descriptions = part.strings("id"), part.strings("description")
        self.names = part.strings("name")  # empty where the name is the id
        self.urls, self.qids = part.strings("url"), part.strings("qid")
        self.pages = part["page"]  # 0 where there is none
        self.public = part["public"]  # whether the URL pattern applies
        self.traits = part["traits"]
        self.types, self.categories = Lists(part, "types"), Lists(part, "categories")
        self.keywords, self.redirects = Lists(part, "keywords"), Lists(part, "redirects")
        self.index, self.numbers = part.index("ids"), part["ids.entity"]
        self.entity = lru_cache(1 << 15)(self._entity)

    def __len__(self) -> int:
        return len(self.ids)

    def name(self, number: int) -> str:
        return self.names[number] or self.ids[number]

    def _entity(self, number: int) -> Entity:
        id = self.ids[number]
        return Entity(id, self.names[number] or id, partial(self._fact, number))

    def _fact(self, number: int, fact: str) -> Any:
        if fact == "qid":
            return self.qids[number] or None
        if fact == "url":
            return self.urls[number] or self._patterned_url(number)
        if fact == "aliases":
            name = self.name(number)
            return tuple(dict.fromkeys(text for text, _, _ in self.aliases(number) if text != name))
        return self.descriptions[number] if fact == "description" else self.types[number]

    def _patterned_url(self, number: int) -> str | None:
        if not (self._url_pattern and self.public[number]):
            return None
        return self._url_pattern.replace("{id}", quote(self.ids[number].replace(" ", "_"), safe="/:(),!*"))

    def aliases(self, number: int) -> list[tuple[str, str, float]]:
        """An entity's written names as (text, language or "", count), the most used first."""
        part = self._aliases
        assert part is not None
        texts, languages, counts = part.strings("alias"), part.strings("alias.language"), part["alias.count"]
        rows = range(*part["alias.starts"][number : number + 2])
        return [(texts[row], languages[row], float(counts[row])) for row in rows]

    def resolve(self, keys: np.ndarray) -> np.ndarray:
        """The entity that each id key names, after redirects, or -1."""
        places = find_keys(self.index, keys)
        return np.where(places >= 0, self.numbers[places], -1)

    def number(self, id: str) -> int:
        """The entity with this id, redirect or Wikidata id, or -1."""
        return int(self.resolve(id_key(id))[0])

    def number_of_page(self, page: int) -> int:
        """The entity with this wiki page id, or -1."""
        order = self._part["page.order"]
        place = int(np.searchsorted(self._part["page.sorted"], page))
        return (
            int(order[place]) if page > 0 and place < len(order) and self.pages[order[place]] == page else -1
        )
