"""Labelled documents as training examples for the encoders."""

import random
from collections.abc import Iterable, Iterator, Mapping, Sequence
from typing import Any

import numpy as np

from entlink.kb.base import KnowledgeBase
from entlink.neural.inputs import Context
from entlink.neural.pages import pages_of
from entlink.neural.training import Examples

MAX_NAMED = 200_000  # entities whose names serve as mentions, the most popular first

Link = tuple[Context, int]  # a mention and its entity's number


def links_in(kb: KnowledgeBase, documents: Iterable[Mapping[str, Any]]) -> Iterator[Link]:
    """Each mention whose entity the knowledge base has."""
    for document in documents:
        for mention in document.get("mentions", ()):
            if mention.get("entity") and (number := kb.entities.number(str(mention["entity"]))) >= 0:
                yield Context.around(document["text"], mention["start"], mention["end"]), number


def own_links(kb: KnowledgeBase) -> Iterator[Link]:
    """The links in the knowledge base's text. One without text offers each name as a bare mention."""
    if kb.has("passages"):
        yield from links_in(kb, kb.examples())
        return
    for number in range(min(len(kb), MAX_NAMED)):
        yield from ((Context("", name, ""), number) for name, _, _ in kb.entities.aliases(number))


def sample(links: Iterable[Link], count: int) -> list[Link]:
    """Up to ``count`` links in random order. Each pair of name and entity gets in before any repeats."""
    draw = random.Random(0)
    seen: dict[tuple[str, int], int] = {}
    kept: list[tuple[float, Link]] = []
    for context, number in links:
        seen[context.mention, number] = times = seen.get((context.mention, number), 0) + 1
        kept.append((times + draw.random(), (context, number)))
        if len(kept) > 2 * count:
            kept = sorted(kept)[:count]
    chosen = [link for _, link in sorted(kept)[:count]]
    draw.shuffle(chosen)
    return chosen


def namesakes(kb: KnowledgeBase, links: Iterable[Link], each: int) -> set[int]:
    """The commonest senses of the links' names."""
    names = {context.mention for context, _ in links}
    return {kb.number(sense.entity.id) for name in names for sense in kb.senses(name)[:each]}


def make_examples(kb: KnowledgeBase, links: Sequence[Link], others: Iterable[int]) -> Examples:
    """The links, among the pages of their own entities and of ``others``."""
    gold = [number for _, number in links]
    numbers = sorted({*gold, *others})
    return Examples([context for context, _ in links], np.searchsorted(numbers, gold), pages_of(kb, numbers))
