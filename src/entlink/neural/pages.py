"""A knowledge base's entities as the encoders read them."""

import re
from collections.abc import Iterable

from entlink.kb.base import KnowledgeBase
from entlink.neural.inputs import Page

SYNONYMS = 8  # names that stand in for a missing description

_ASIDE = re.compile(r" ?\([^()]*\)")  # dates and pronunciations would fill the few tokens that are read


def page_of(kb: KnowledgeBase, number: int) -> Page:
    """The entity's name and the opening of its text; without one, its types and other names."""
    entity = kb.entities.entity(number)
    lead = _ASIDE.sub("", kb.lead(number))
    return Page(entity.name, lead or ", ".join((*entity.types, *entity.aliases)[:SYNONYMS]))


def pages_of(kb: KnowledgeBase, numbers: Iterable[int]) -> list[Page]:
    return [page_of(kb, int(number)) for number in numbers]
