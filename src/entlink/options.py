"""The options of linking, and the checks on what callers pass in."""

from collections.abc import Iterable
from dataclasses import dataclass, fields, replace
from numbers import Real
from operator import index
from typing import Any, Literal

from entlink.errors import InputError
from entlink.formats.documents import MAX_TEXT
from entlink.kb import KnowledgeBase
from entlink.kb.languages import language_bits
from entlink.methods import method_named

MAX_SPAN = 10_000


@dataclass(frozen=True)
class Options:
    method: str = "fast"
    lang: str | None = None  # also match the names of this language
    min_score: float | None = None  # by default, the method's own threshold
    mentions: str | None = None  # "names" or "all"; by default, the knowledge base's setting
    explain: bool | Literal["candidates"] = False  # list the candidates, with or without the signals' shares

    def updated(self, kb: KnowledgeBase, changes: dict[str, Any]) -> "Options":
        """These options with some changed, and checked. None leaves one as it is."""
        if not changes:
            return self
        if unknown := changes.keys() - (names := [field.name for field in fields(self)]):
            raise TypeError(f"Unknown option {min(unknown)!r}. The options are {', '.join(names)}.")
        new = replace(self, **{name: value for name, value in changes.items() if value is not None})
        method_named(new.method)
        if new.mentions not in (None, "names", "all"):
            raise InputError(f"mentions must be 'names' or 'all', not {new.mentions!r}.")
        if new.min_score is not None and not (
            isinstance(new.min_score, Real) and 0 <= float(new.min_score) <= 1
        ):
            raise InputError(f"The minimum score is a probability from 0 to 1, not {new.min_score!r}.")
        languages = kb.part("names").settings["languages"]
        if new.lang and not language_bits(languages, new.lang):
            raise InputError(
                f"The knowledge base has no names in the language {new.lang!r}. "
                f"It has {', '.join(languages[:30])}{' and more' * (len(languages) > 30)}."
            )
        return new


def checked_text(text: str) -> str:
    if not isinstance(text, str):
        raise InputError(f"A text must be a str, not {type(text).__name__}.")
    if len(text) > MAX_TEXT:
        raise InputError(f"A text has {len(text):,} characters, and the limit is {MAX_TEXT:,}. Split it.")
    return text


def checked_texts(texts: Iterable[str]) -> Iterable[str]:
    if isinstance(texts, str):
        raise InputError("Expected several texts but got one str. Put it in a list.")
    return map(checked_text, texts)


def checked_spans(text: str, spans: Iterable[Any]) -> list[tuple[int, int]]:
    try:
        pairs = [(index(start), index(end)) for start, end in spans]
    except (TypeError, ValueError):
        raise InputError("Spans must be pairs of whole numbers, as in [(0, 6)].") from None
    for start, end in pairs:
        if not 0 <= start < end <= len(text):
            raise InputError(
                f"The span ({start}, {end}) is empty or outside its text of {len(text)} characters."
            )
        if end - start > MAX_SPAN:
            raise InputError(
                f"The span ({start}, {end}) is too long for a name. The limit is {MAX_SPAN:,} characters."
            )
    return pairs
