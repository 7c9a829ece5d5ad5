"""What formats with fixed columns must know before their first row."""

import base64
from collections.abc import Iterable
from dataclasses import dataclass, field
from typing import Any, Literal

import orjson

from entlink.formats.documents import Fields

OTHER = "other_fields"
Result = Literal["mentions", "terms", "related"]


@dataclass(frozen=True)
class Layout:
    """The shape of one run's output.

    ``result`` is the field that the run adds. ``columns`` gives the type of each input field that has a
    column. If ``open``, later documents may hold other fields, which go as JSON into one last column.
    """

    result: Result = "mentions"
    explain: bool = False
    given: bool = False
    columns: dict[str, Any] = field(default_factory=dict)
    open: bool = False

    @property
    def results(self) -> tuple[str, ...]:
        """Every field that the run adds or replaces."""
        return ("terms", "concepts") if self.result == "terms" else (self.result,)

    def other_fields(self, document: Fields) -> Fields:
        """The fields of a document that have no column."""
        if not self.open:
            return {}
        return {k: v for k, v in document.items() if k not in self.columns and k not in self.results}


def column_types(documents: Iterable[Fields]) -> dict[str, type]:
    """Each field's type, in order of appearance: ``object`` if mixed, and ``str`` if only ever null."""
    seen: dict[str, set[type]] = {}
    for document in documents:
        for name, value in document.items():
            seen.setdefault(name, set()).update([] if value is None else [type(value)])
    return {
        name: float if kinds == {int, float} else object if len(kinds) > 1 else next(iter(kinds), str)
        for name, kinds in seen.items()
    }


def json_default(value: Any) -> str:
    """Values of Parquet that JSON lacks: bytes become base64, and decimals and the like become text."""
    return base64.b64encode(value).decode() if isinstance(value, bytes) else str(value)


def to_json(value: Any) -> str:
    """A value as the text of one cell."""
    return orjson.dumps(value, json_default).decode()
