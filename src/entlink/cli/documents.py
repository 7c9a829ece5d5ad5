"""What ``link``, ``concepts`` and ``expand`` share: their input, their output and the run between."""

import os
import sys
from collections.abc import Iterable
from contextlib import AbstractContextManager, suppress
from pathlib import Path
from typing import TYPE_CHECKING, Any

from entlink import progress
from entlink.errors import InputError

if TYPE_CHECKING:
    from entlink.formats.columns import Layout
    from entlink.formats.reading import Inputs
    from entlink.formats.streaming import Annotate

_WORDS = {
    "mentions": ("Linking", "mention", "mentions"),
    "terms": ("Finding concepts", "term", "terms"),
    "related": ("Expanding", "related entity", "related entities"),
}


def decoded(argument: str) -> str:
    """An argument as text, also where the locale left its bytes undecoded."""
    try:
        return argument.encode(errors="surrogateescape").decode()
    except UnicodeError:
        raise InputError("The argument is not UTF-8 text. Set the terminal to UTF-8.") from None


def inputs_of(
    text: str | None, paths: list[str] | None, kind: str | None, lines: bool, column: str, spans: bool = False
) -> "Inputs":
    """The documents that the arguments name."""
    from entlink.formats.reading import STDIN, Inputs

    if text is not None and paths:
        raise InputError("There is both a text and -i. Give one: a text in quotes, or -i before each file.")
    if text is not None and text != STDIN:
        with suppress(OSError, ValueError):
            if Path(text).suffix and Path(text).is_file():
                progress.say(f"Taking {text!r} as the text itself. To read that file, put -i before it.")
        return Inputs((), kind, lines, column, spans, literal=decoded(text))
    if not paths and sys.stdin.isatty():
        if text is None and not lines:
            raise InputError("There is no text. Give one in quotes, name a file with -i, or pipe it in.")
        progress.say(f"Type the text. End with {'Ctrl-Z and Enter' if os.name == 'nt' else 'Ctrl-D'}.")
    return Inputs(tuple(paths or [STDIN]), kind, lines, column, spans)


def output_of(
    inputs: "Inputs", path: str | None, format: str | None, kb: str | None, links: bool = False
) -> tuple[str | None, str]:
    """The output's file and format, checked before any slow work."""
    from entlink.formats.streaming import check_output
    from entlink.formats.writing import output_format

    path = None if path == "-" else path
    format = output_format(format, path)
    if format == "nif" and not links:
        raise InputError("NIF holds links only. Choose another format with -f, or run entlink link.")
    check_output(inputs, path)
    if path and kb and Path(path).resolve().is_relative_to(Path(kb).resolve()):
        raise InputError(f"{path} is inside the knowledge base. Write it somewhere else.")
    return path, format


def describe(items: Iterable[dict[str, Any]], results: Iterable[Any]) -> None:
    """Add each result's description to its fields, for the formats that people read."""
    for fields, result in zip(items, results, strict=True):
        if result.entity:
            fields["description"] = result.entity.description


def _telling_of_compilation() -> AbstractContextManager[None]:
    """Inside this block, the first kernel that is not in Numba's cache brings a line on stderr."""
    from numba.core import event

    class Listener(event.Listener):
        told = False

        def on_start(self, _: event.Event) -> None:
            if not self.told:
                progress.say("Compiling for this machine. This happens once, and takes some seconds.")
            self.told = True

        def on_end(self, _: event.Event) -> None:
            pass

    return event.install_listener("numba:compile", Listener())


def stream(
    inputs: "Inputs",
    annotate: "Annotate",
    path: str | None,
    format: str,
    layout: "Layout",
    jobs: int | None,
    cluster: str | None,
    unbuffered: bool,
) -> None:
    """Annotate and write every document, and say what went into a file."""
    from entlink.formats.reading import STDIN
    from entlink.formats.streaming import annotate_files
    from entlink.parallel import workers

    # A bad option fails here, not at line 1, and kernels compile once rather than in each worker.
    with _telling_of_compilation():
        list(annotate([{"text": "entlink", "mentions": []}]))
    unbuffered = unbuffered or (inputs.paths == (STDIN,) and sys.stdin.isatty())
    activity, one, many = _WORDS[layout.result]
    with workers(1 if jobs is None and not cluster else jobs, cluster=cluster) as pool:
        documents, results = annotate_files(
            inputs, annotate, path, format, layout, workers=pool, unbuffered=unbuffered, activity=activity
        )
    if path is not None:
        counted = f"{documents:,} document{'s' * (documents != 1)}"
        progress.say(f"Wrote {counted} with {results:,} {one if results == 1 else many} to {path}.")
