"""Senses that an encyclopedia lacks: everyday nouns under everyday concepts, and people's first names."""

from collections.abc import Iterator
from functools import cache
from pathlib import Path
from typing import Any, NamedTuple

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from entlink.concepts.english import SOMEBODY
from entlink.concepts.tables import ENTITIES, flags, flat, unqualified

NOUNS = Path(__file__).with_name("everyday.txt")
MAIN_USES, LESSER_USES = 150.0, 25.0  # of a listed sense, beside a catalogue's counts
MIN_BEARERS = 3  # people who have a first name, and their least share of the names that open with it
BEARER_SHARE = 0.6


class NameParts(NamedTuple):
    given: pa.Array
    bearers: np.ndarray  # of each given name
    family: pa.Array


def _sense(name: str, uses: float, popularity: float, types: list[str], cues: list[str]) -> dict[str, Any]:
    aliases = [{"text": name, "count": uses}]
    return dict(
        zip(ENTITIES.names, (name, None, popularity, aliases, types, [], cues, [], True), strict=True)
    )


def _listed_senses() -> Iterator[dict[str, Any]]:
    for line in NOUNS.read_text("utf-8").splitlines():
        if line and not line.startswith("#"):
            concepts, cues, instances = line.split(" | ")
            for place, name in enumerate(instances.split(", ")):
                uses = LESSER_USES if name.startswith("?") else MAIN_USES
                popularity = uses / (1 + place / 4)  # the typical instances are listed first
                yield _sense(name.lstrip("?"), uses, popularity, concepts.split(", "), cues.split())


@cache
def listed_senses() -> pa.Table:
    """The senses in ``everyday.txt``, as entities."""
    return pa.Table.from_pylist(list(_listed_senses()), ENTITIES)


def name_parts(entities: pa.Table) -> NameParts:
    """The given and family names of the entities that have the type "person"."""
    rows, _, types = flat(entities["types"])
    people = np.zeros(len(entities), bool)
    people[rows[flags(pc.equal(types, "person"))]] = True
    pattern = r"^(?P<given>\p{Lu}\p{Ll}{2,}) (?:\p{Lu}\. )?(?P<family>\p{Lu}\pL+)$"
    parts = pc.extract_regex(unqualified(entities["name"].combine_chunks()), pattern)
    given = pc.struct_field(parts, "given").fill_null("").dictionary_encode()
    numbers, size = given.indices.to_numpy(), len(given.dictionary)
    typed = np.bincount(numbers[np.unique(rows)], minlength=size)
    bearers = np.bincount(numbers[people], minlength=size) * flags(pc.not_equal(given.dictionary, ""))
    usual = (bearers >= MIN_BEARERS) & (bearers >= BEARER_SHARE * typed)
    family = pc.unique(pc.struct_field(parts, "family").filter(people).drop_null())
    return NameParts(given.dictionary.filter(usual), bearers[usual], family)


def everyday_senses(people: NameParts) -> pa.Table:
    """The listed senses, and "person" as a sense of each given name and of ``SOMEBODY``."""
    names = [
        (SOMEBODY, MAIN_USES),
        *zip(people.given.to_pylist(), (4.0 * people.bearers).tolist(), strict=True),
    ]
    rows = [_sense(name, uses, 0, ["person"], []) for name, uses in names]
    return pa.concat_tables([listed_senses(), pa.Table.from_pylist(rows, ENTITIES)])
