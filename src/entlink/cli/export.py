"""``entlink export``."""

from typing import Annotated

from typer import Option, Typer

import entlink
from entlink import progress
from entlink.cli import options


def register(app: Typer, train: Typer) -> None:
    app.command()(export)


def export(
    output: Annotated[str, Option("--output", "-o", metavar="DIR", help="The folder to write.")],
    kb: options.KbOption = None,
) -> None:
    """Write a knowledge base as tables that build again.

    \b
    entlink export --kb kb -o tables
    entlink build tables -o kb
    """
    entlink.export(kb, output)
    progress.say(f"Wrote the tables to {output}.")
