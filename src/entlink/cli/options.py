"""Options that several commands share."""

from typing import Annotated, Any, Literal

from typer import Argument, Option

KbOption = Annotated[
    str | None,
    Option("--kb", metavar="DIR", envvar="ENTLINK_KB", help="The knowledge base. Default: the starter."),
]
TrainedKbOption = Annotated[
    str, Option("--kb", metavar="DIR", envvar="ENTLINK_KB", help="The knowledge base to store the result in.")
]
JobsOption = Annotated[int | None, Option("--jobs", "-j", metavar="N", help="Processes to run at once.")]
ClusterOption = Annotated[
    str | None, Option("--cluster", metavar="ADDRESS", help="Run on the Dask cluster with this scheduler.")
]

TextArgument = Annotated[
    str | None, Argument(metavar="TEXT", help="The text. Without it or -i, standard input is read.")
]
InputOption = Annotated[
    list[str] | None,
    Option("--input", "-i", metavar="FILE", help="A file or folder, compressed or not. May be repeated."),
]
FromOption = Annotated[
    str | None,
    Option(
        "--from",
        metavar="FORMAT",
        help="The input's format: text, jsonl, csv, tsv, parquet, nif, aida or pubtator. Default: by suffix.",
    ),
]
LinesOption = Annotated[bool, Option("--lines", help="Read each line of a text as a document.")]
ColumnOption = Annotated[str, Option("--column", metavar="NAME", help="The field that holds the text.")]
OutputOption = Annotated[
    str | None, Option("--output", "-o", metavar="FILE", help="Write to this file, in its suffix's format.")
]
FormatOption = Annotated[
    str | None,
    Option(
        "--format",
        "-f",
        metavar="FORMAT",
        help="table, jsonl, csv, tsv, nif, html or parquet. Default: a table on a terminal, else jsonl.",
    ),
]
ReportFormatOption = Annotated[
    Literal["table", "jsonl"] | None,
    Option("--format", "-f", help="Default: a table on a terminal, else jsonl."),
]
UnbufferedOption = Annotated[bool, Option("--unbuffered", help="Answer each line before reading the next.")]

MethodOption = Annotated[
    str | None, Option("--method", metavar="NAME", help="How to choose among candidates. Default: fast.")
]
MentionsOption = Annotated[
    Literal["names", "all"] | None,
    Option("--mentions", help="Proper names, or common terms too. Default: the knowledge base's own."),
]
LangOption = Annotated[str | None, Option("--lang", metavar="CODE", help="The text's language, such as de.")]
MinScoreOption = Annotated[
    float | None, Option("--min-score", metavar="X", help="The least score of a link, from 0 to 1.")
]


def chosen(**options: Any) -> dict[str, Any]:
    """The options that the user set, so that the library's defaults hold for the rest."""
    return {name: value for name, value in options.items() if value is not None}
