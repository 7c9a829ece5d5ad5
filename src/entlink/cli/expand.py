"""``entlink expand``."""

from collections.abc import Iterator
from functools import partial
from typing import TYPE_CHECKING, Annotated, Any

from typer import Option, Typer

import entlink
from entlink.cli import documents, options

if TYPE_CHECKING:
    from entlink.linker import Linker


def register(app: Typer, train: Typer) -> None:
    app.command()(expand)


def expand(
    text: options.TextArgument = None,
    paths: options.InputOption = None,
    output: options.OutputOption = None,
    kb: options.KbOption = None,
    k: Annotated[int, Option("-k", metavar="N", min=1, help="Related entities for each text.")] = 10,
    context: Annotated[bool, Option(help="Let the rest of the text choose among related entities.")] = True,
    similarity: Annotated[
        str | None, Option(metavar="NAME", help="How entities are compared. Default: the best at hand.")
    ] = None,
    lines: options.LinesOption = False,
    column: options.ColumnOption = "text",
    kind: options.FromOption = None,
    format: options.FormatOption = None,
    jobs: options.JobsOption = None,
    cluster: options.ClusterOption = None,
    unbuffered: options.UnbufferedOption = False,
) -> None:
    """List what else a short text is about.

    \b
    entlink expand "Obama visits China" -k 5
    entlink expand -i titles.csv --column title -o related.csv
    """
    from entlink.formats.columns import Layout
    from entlink.formats.writing import DESCRIBED

    inputs = documents.inputs_of(text, paths, kind, lines, column)
    output, format = documents.output_of(inputs, output, format, kb)
    settings = options.chosen(k=k, context=context, similarity=similarity)
    annotate = partial(_annotate, entlink.load(kb), settings, format in DESCRIBED)
    documents.stream(inputs, annotate, output, format, Layout("related"), jobs, cluster, unbuffered)


def _annotate(
    linker: "Linker", settings: dict[str, Any], described: bool, batch: list[dict[str, Any]]
) -> Iterator[dict[str, Any]]:
    for expansion in linker.expand_many([document["text"] for document in batch], **settings):
        fields = expansion.to_dict()
        if described:
            documents.describe(fields["related"], expansion.related)
        yield fields
