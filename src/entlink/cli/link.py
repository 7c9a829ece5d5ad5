"""``entlink link``."""

from collections.abc import Iterator
from functools import partial
from typing import TYPE_CHECKING, Annotated, Any

from typer import Option, Typer

import entlink
from entlink.cli import documents, options

if TYPE_CHECKING:
    from entlink.linker import Linker


def register(app: Typer, train: Typer) -> None:
    app.command()(link)


def link(
    text: options.TextArgument = None,
    paths: options.InputOption = None,
    output: options.OutputOption = None,
    kb: options.KbOption = None,
    method: options.MethodOption = None,
    given: Annotated[bool, Option("--given", help="Link the spans in the input's mentions.")] = False,
    mentions: options.MentionsOption = None,
    lang: options.LangOption = None,
    min_score: options.MinScoreOption = None,
    explain: Annotated[
        bool, Option("--explain", help="Show the candidates and each signal's share.")
    ] = False,
    lines: options.LinesOption = False,
    column: options.ColumnOption = "text",
    kind: options.FromOption = None,
    format: options.FormatOption = None,
    jobs: options.JobsOption = None,
    cluster: options.ClusterOption = None,
    unbuffered: options.UnbufferedOption = False,
) -> None:
    """Find the entities that a text names.

    \b
    entlink link "Jordan scored 63 points against the Celtics."
    entlink link -i reviews.csv --column body -o links.csv
    """
    from entlink.formats.columns import Layout
    from entlink.formats.writing import DESCRIBED

    inputs = documents.inputs_of(text, paths, kind, lines, column, given)
    output, format = documents.output_of(inputs, output, format, kb, links=True)
    settings = options.chosen(method=method, mentions=mentions, lang=lang, min_score=min_score)
    linker = entlink.load(kb, explain=explain, **settings)
    annotate = partial(_annotate, linker, given, format in DESCRIBED)
    layout = Layout("mentions", explain, given)
    documents.stream(inputs, annotate, output, format, layout, jobs, cluster, unbuffered)


def _annotate(
    linker: "Linker", given: bool, described: bool, batch: list[dict[str, Any]]
) -> Iterator[dict[str, Any]]:
    from entlink.formats.documents import carry_over, spans_of

    spans = [spans_of(document) for document in batch] if given else None
    for document, linked in zip(batch, linker.link_many([d["text"] for d in batch], spans), strict=True):
        fields = linked.to_dict()
        if given:
            carry_over(document["mentions"], fields["mentions"])
        if described:
            documents.describe(fields["mentions"], linked.mentions)
        yield fields
