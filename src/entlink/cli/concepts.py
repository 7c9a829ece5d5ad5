"""``entlink concepts``."""

from collections.abc import Iterator
from functools import partial
from typing import TYPE_CHECKING, Annotated, Any, Literal

from typer import Option, Typer

import entlink
from entlink.cli import documents, options

if TYPE_CHECKING:
    from entlink.linker import Linker


def register(app: Typer, train: Typer) -> None:
    app.command()(concepts)


def concepts(
    text: options.TextArgument = None,
    paths: options.InputOption = None,
    output: options.OutputOption = None,
    kb: options.KbOption = None,
    method: Annotated[
        Literal["context", "walk"], Option(help="How the terms settle each other's senses.")
    ] = "context",
    lines: options.LinesOption = False,
    column: options.ColumnOption = "text",
    kind: options.FromOption = None,
    format: options.FormatOption = None,
    jobs: options.JobsOption = None,
    cluster: options.ClusterOption = None,
    unbuffered: options.UnbufferedOption = False,
) -> None:
    """Say what kind of thing each term of a short text is.

    \b
    entlink concepts "watch harry potter"
    entlink concepts -i queries.txt --lines -o concepts.jsonl
    """
    from entlink.formats.columns import Layout

    inputs = documents.inputs_of(text, paths, kind, lines, column)
    output, format = documents.output_of(inputs, output, format, kb)
    annotate = partial(_annotate, entlink.load(kb), method)
    documents.stream(inputs, annotate, output, format, Layout("terms"), jobs, cluster, unbuffered)


def _annotate(linker: "Linker", method: str, batch: list[dict[str, Any]]) -> Iterator[dict[str, Any]]:
    texts = [document["text"] for document in batch]
    return (found.to_dict() for found in linker.concepts_many(texts, method=method))
