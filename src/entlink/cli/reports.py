"""Printing what ``show`` and ``eval`` find: for people on a terminal, and as a line of JSON elsewhere."""

import sys
from collections.abc import Callable, Iterable
from typing import Any


def emit(fields: dict[str, Any], format: str | None, parts: Callable[[int], Iterable[Any]]) -> None:
    """Print ``fields``, or the paragraphs that ``parts`` gives for the terminal's width."""
    from entlink.formats.columns import to_json
    from entlink.formats.writing import output_format

    if output_format(format, None) == "jsonl":
        print(to_json(fields))
        return
    from entlink.formats.terminal import Screen

    screen = Screen.of(sys.stdout)
    print(*(screen.render([part]) for part in parts(screen.width)), sep="\n", end="")
