"""``entlink eval``."""

from collections.abc import Iterator
from functools import partial
from typing import TYPE_CHECKING, Annotated, Any

from typer import Argument, Option, Typer

import entlink
from entlink import progress
from entlink.cli import options, reports
from entlink.errors import InputError

if TYPE_CHECKING:
    from entlink.evaluation import Report


def register(app: Typer, train: Typer) -> None:
    app.command("eval")(evaluate)


def evaluate(
    gold: Annotated[
        list[str],
        Argument(metavar="GOLD...", help="Labelled documents: JSON Lines, NIF, AIDA TSV or PubTator."),
    ],
    kb: options.KbOption = None,
    predictions: Annotated[
        str | None,
        Option("--predictions", "-p", metavar="FILE", help="Score these links instead of linking."),
    ] = None,
    given: Annotated[
        bool, Option("--given", help="The stored predictions were made for the gold spans.")
    ] = False,
    method: options.MethodOption = None,
    mentions: options.MentionsOption = None,
    lang: options.LangOption = None,
    min_score: options.MinScoreOption = None,
    examples: Annotated[int, Option(metavar="N", min=0, help="Errors to show for each cause.")] = 3,
    column: options.ColumnOption = "text",
    kind: options.FromOption = None,
    format: options.ReportFormatOption = None,
) -> None:
    """Score links against labelled documents.

    \b
    entlink eval gold.jsonl --kb kb
    entlink eval gold.jsonl --kb kb --predictions links.jsonl
    """
    from entlink import evaluation
    from entlink.formats import read_documents

    documents = read_documents(gold, kind=kind, column=column, spans=True)
    settings = options.chosen(method=method, mentions=mentions, lang=lang, min_score=min_score)
    if predictions is None:
        linker = entlink.load(kb, **settings)
        report = evaluation.evaluate(linker, progress.track(documents, "Scoring"), examples=examples)
    elif method or mentions or lang:
        raise InputError(
            "--method, --mentions and --lang do not apply to stored predictions. Leave them out."
        )
    else:
        stored = read_documents(predictions, column=None, spans=True)
        report = evaluation.evaluate_predictions(
            entlink.open_kb(kb), documents, stored, given=given, examples=examples, **settings
        )
    if not report.in_kb:
        progress.say("The knowledge base holds none of the gold entities. Name the right one with --kb.")
    reports.emit(report.to_dict(), format, partial(_parts, report))


def _parts(report: "Report", width: int) -> Iterator[Any]:
    from entlink.formats.terminal import plain, table

    yield plain(
        f"Documents: {report.documents:,}. Gold mentions: {report.mentions:,}, "
        f"of which {report.in_kb:,} are in the knowledge base."
    )
    groups = {
        "Given spans": {
            "Accuracy": report.accuracy,
            "Candidate recall": report.candidate_recall,
            "Called unknown, of those outside": report.unknown_rate,
            "Calibration error": report.given_calibration_error,
        },
        "End to end": {
            "Precision": report.precision,
            "Recall": report.recall,
            "F1": report.f1,
            "Calibration error": report.calibration_error,
        },
    }
    for title, shares in groups.items():
        if rows := [
            (f"{name:32}", f"{100 * share:5.1f}") for name, share in shares.items() if share is not None
        ]:
            yield table((title, "    %"), rows, width)
    counts = [(f"{cause.capitalize():32}", f"{count:5,}") for cause, count in report.errors.items()]
    yield table(("Errors, end to end", "Count"), counts, width)
    if report.examples:
        examples = [(m.cause, _tail(m.document), m.context, m.expected, m.predicted) for m in report.examples]
        yield table(("Cause", "Document", "Text", "Gold", "Linked"), examples, width)


def _tail(id: str) -> str:
    """The end of a long id, which is where addresses differ."""
    return id if len(id) <= 16 else f"…{id[-15:]}"
