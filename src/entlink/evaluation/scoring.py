"""The rules by which links are right or wrong."""

import random
from collections.abc import Callable, Iterable
from dataclasses import dataclass
from typing import NamedTuple

from entlink.errors import InputError
from entlink.evaluation.report import (
    CAUSES,
    FALSE_LINK,
    NO_CANDIDATE,
    NOT_FOUND,
    WRONG_CHOICE,
    Mistake,
    Report,
)
from entlink.formats.documents import Fields

Span = tuple[int, int]
Resolve = Callable[[str], str | None]
"""Gives the id of an entity after redirects, or None if the knowledge base lacks it."""

BINS = 10
CONTEXT = 30  # characters on each side of an example


class Link(NamedTuple):
    """An answer for a span. ``candidates`` is None if they are not known."""

    span: Span
    entity: str | None
    score: float | None = None
    candidates: frozenset[str] | None = None


class Gold(NamedTuple):
    """A labelled span: the right answers that the knowledge base holds, and those that it lacks."""

    span: Span
    known: tuple[str, ...]
    absent: tuple[str, ...]


def entity_id(value: object, document: str) -> str | None:
    """An entity field as an id. Catalogues hold ids as text, so a number means its digits."""
    if value is None or isinstance(value, str):
        return value or None
    if type(value) is int:
        return str(value)
    raise InputError(
        f"Document {document} has the entity {repr(value)[:60]}. Give an id as a string, or null."
    )


def gold_of(document: Fields, name: str, resolve: Resolve) -> list[Gold]:
    """A document's labels. Labels of one span are merged, and any of them is right."""
    ids: dict[Span, list[str]] = {}
    for mention in document["mentions"]:
        if "entity" not in mention:
            raise InputError(f'Document {name} has a gold mention without "entity". Give its id, or null.')
        others = mention.get("alternatives") or []
        values = [mention["entity"], *(others if isinstance(others, list) else [others])]
        found = ids.setdefault((mention["start"], mention["end"]), [])
        found.extend(filter(None, (entity_id(value, name) for value in values)))
    return [
        Gold(span, tuple(filter(None, map(resolve, found))), tuple(id for id in found if not resolve(id)))
        for span, found in ids.items()
    ]


def _share(part: float, whole: int) -> float | None:
    return part / whole if whole else None


class Calibration:
    """Expected calibration error: the sum over ten equal bins of |right answers - scores|, over their count.

    Naeini, Cooper and Hauskrecht (2015).
    """

    def __init__(self) -> None:
        self._gaps = [0.0] * BINS
        self._count = 0

    def add(self, score: float | None, right: bool) -> None:
        if score is not None:
            self._gaps[min(int(score * BINS), BINS - 1)] += right - score
            self._count += 1

    @property
    def error(self) -> float | None:
        return _share(sum(map(abs, self._gaps)), self._count)


@dataclass
class _Rate:
    hits: int = 0
    tries: int = 0

    def add(self, hit: bool) -> None:
        self.hits += hit
        self.tries += 1

    @property
    def share(self) -> float | None:
        return _share(self.hits, self.tries)


class Tally:
    """Counts answers document by document, in constant memory. Examples are a seeded uniform sample."""

    def __init__(self, examples: int = 3) -> None:
        self._documents = self._mentions = self._in_kb = 0
        self._accuracy, self._candidates, self._unknown = _Rate(), _Rate(), _Rate()
        self._precision, self._recall = _Rate(), _Rate()
        self._calibration, self._given_calibration = Calibration(), Calibration()
        self._errors = dict.fromkeys(CAUSES, 0)
        self._examples: dict[str, list[Mistake]] = {cause: [] for cause in CAUSES}
        self._wanted = examples
        self._random = random.Random(0)

    def add_document(self, gold: list[Gold]) -> None:
        self._documents += 1
        self._mentions += len(gold)
        self._in_kb += sum(bool(label.known) for label in gold)

    def add_choices(self, gold: list[Gold], links: Iterable[Link]) -> None:
        """The forced choice for each gold span."""
        answers = {link.span: link for link in links}
        for label in gold:
            link = answers[label.span]
            if link.entity is not None:
                self._given_calibration.add(link.score, link.entity in label.known)
            if label.known:
                self._accuracy.add(link.entity in label.known)
                if link.candidates is not None:
                    self._candidates.add(not link.candidates.isdisjoint(label.known))

    def add_refusals(self, gold: list[Gold], links: Iterable[Link]) -> None:
        """The answer for each gold span where "unknown" is allowed."""
        answers = {link.span: link.entity for link in links}
        for label in gold:
            if not label.known:
                self._unknown.add(answers[label.span] is None)

    def add_links(self, name: str, text: str, gold: list[Gold], links: Iterable[Link]) -> None:
        """The links that were made end to end."""
        labels = {label.span: label for label in gold}
        right: set[Span] = set()
        wrong: dict[Span, Link] = {}
        for link in {(link.span, link.entity): link for link in links if link.entity is not None}.values():
            label = labels.get(link.span) or Gold(link.span, (), ())
            if link.entity in label.absent or (link.entity in label.known and link.span in right):
                continue
            self._precision.add(link.entity in label.known)
            self._calibration.add(link.score, link.entity in label.known)
            if link.entity in label.known:
                right.add(link.span)
            elif label.known:
                wrong[link.span] = link
            else:
                self._note(FALSE_LINK, name, text, next(iter(label.absent), None), link)
        for label in gold:
            if not label.known:
                continue
            self._recall.add(label.span in right)
            if label.span in right:
                continue
            link = wrong.get(label.span) or Link(label.span, None)
            offered = link.candidates is None or not link.candidates.isdisjoint(label.known)
            cause = NOT_FOUND if link.entity is None else WRONG_CHOICE if offered else NO_CANDIDATE
            self._note(cause, name, text, label.known[0], link)

    def _note(self, cause: str, name: str, text: str, expected: str | None, link: Link) -> None:
        self._errors[cause] += 1
        kept = self._examples[cause]
        slot = len(kept) if len(kept) < self._wanted else self._random.randrange(self._errors[cause])
        if slot < self._wanted:
            start, end = link.span
            context = f"{text[max(start - CONTEXT, 0) : start]}[{text[start:end]}]{text[end : end + CONTEXT]}"
            context = " ".join(context.split())
            kept[slot : slot + 1] = [
                Mistake(cause, name, start, end, context, expected, link.entity, link.score)
            ]

    def report(self) -> Report:
        if not self._documents:
            raise InputError("There are no gold documents. Give at least one, with labelled mentions.")
        return Report(
            documents=self._documents,
            mentions=self._mentions,
            in_kb=self._in_kb,
            accuracy=self._accuracy.share,
            candidate_recall=self._candidates.share,
            unknown_rate=self._unknown.share,
            precision=self._precision.share,
            recall=self._recall.share,
            f1=_share(2 * self._recall.hits, self._precision.tries + self._recall.tries),
            calibration_error=self._calibration.error,
            given_calibration_error=self._given_calibration.error,
            errors=dict(self._errors),
            examples=tuple(mistake for kept in self._examples.values() for mistake in kept),
        )
