"""One value of a catalogue, as JSON or a spreadsheet spells it. A bad one raises ValueError."""

import ast
import re
import unicodedata
from typing import Any

import orjson

MAX_COUNT = 1e30
_MISSING = ("", "-", "na", "n/a", "#n/a", "nan", "null", "none")
_GROUPED = re.compile(r"\d{1,3}([ ,.'’])\d{3}(\1\d{3})*(?!\1)([.,]\d+)?")


def text(value: Any) -> str | None:
    if value is None or isinstance(value, str):
        return value
    if isinstance(value, bool | list | dict):
        raise ValueError("should be text")
    return str(int(value)) if value == int(value) else str(value)


def count(value: Any) -> float | None:
    """A number of zero or more. Separators are read only where they can mean one thing."""
    if isinstance(value, str):
        value = unicodedata.normalize("NFKC", value).strip()
        if re.fullmatch(r"[1-9]\d{0,2},\d{3}", value):
            raise ValueError("could be thousands or a fraction; write it without the comma")
        if (grouped := _GROUPED.fullmatch(value)) and (grouped[1] not in ".," or grouped[2] or grouped[3]):
            value = value.replace(grouped[1], "")
        value = value.replace(",", ".")
    if value is None or (isinstance(value, str) and value.lower() in _MISSING):
        return None
    try:
        if not isinstance(value, bool) and 0 <= float(value) <= MAX_COUNT:
            return float(value)
    except (TypeError, ValueError):
        pass
    raise ValueError("should be a plain number of 0 or more")


def count_with_decimal_comma(value: Any) -> float | None:
    """A count in a column where a comma marks fractions, so that a point separates thousands."""
    grouped = isinstance(value, str) and re.fullmatch(r"[1-9]\d{0,2}\.\d{3}", value.strip())
    return count(value.replace(".", "") if grouped else value)


def page_id(value: Any) -> int | None:
    number = count(value)
    if number is not None and (not number.is_integer() or number > 2**53):
        raise ValueError("should be a wiki's page id, a whole number")
    return None if number is None else int(number)


def _unpack(value: Any) -> Any:
    """A cell's list or mapping: ``a|b``, or JSON, or what a data frame writes."""
    if not isinstance(value, str):
        return value
    value = value.strip()
    if value[:2] in ('["', '{"', "['", "{'", "[]", "{}") and value[-1] in "]}":
        try:
            return orjson.loads(value) if '"' in value[:2] else ast.literal_eval(value)
        except (ValueError, SyntaxError, TypeError, RecursionError, MemoryError):
            raise ValueError("is not a whole list; write it as a|b|c") from None
    return value.split("|")


def texts(value: Any) -> list[str] | None:
    value = _unpack(value)
    if value is None:
        return None
    items = value if isinstance(value, list) else [value]
    if not all(item is None or type(item) in (str, int, float) for item in items):
        raise ValueError("should be a list of texts")
    return [word for item in items if (word := (text(item) or "").strip())]


def aliases(value: Any) -> dict[str, float | None] | None:
    value = _unpack(value)
    if isinstance(value, dict):
        return {str(name): count(number) for name, number in value.items()}
    return None if value is None else dict.fromkeys(texts(value) or ())


def labels(value: Any) -> list[tuple[str, str]] | None:
    value = _unpack(value or None)
    if value is None:
        return None
    if not isinstance(value, dict):
        raise ValueError('should be like {"zh": ["名"]}; in a spreadsheet, call the column labels.zh')
    return [(str(lang).strip().lower(), name) for lang, names in value.items() for name in texts(names) or ()]
