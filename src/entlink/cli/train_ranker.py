"""``entlink train ranker``."""

from typing import Annotated

from typer import Argument, Typer

import entlink
from entlink import progress
from entlink.cli import options


def register(app: Typer, train: Typer) -> None:
    train.command()(ranker)


def ranker(
    gold: Annotated[list[str], Argument(metavar="GOLD...", help="Files or folders of labelled documents.")],
    kb: options.TrainedKbOption,
    column: options.ColumnOption = "text",
    kind: options.FromOption = None,
) -> None:
    """Adapt the ranker to your labelled documents.

    \b
    entlink train ranker labelled.jsonl --kb kb
    """
    from entlink.formats import read_documents

    entlink.train_ranker(kb, read_documents(gold, kind=kind, column=column, spans=True))
    progress.say(f"Stored the adapted ranker in {kb}. Score it on other documents with entlink eval.")
