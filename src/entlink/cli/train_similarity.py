"""``entlink train similarity``."""

from typing import Annotated

from typer import Option, Typer

import entlink
from entlink import progress
from entlink.cli.options import TrainedKbOption


def register(app: Typer, train: Typer) -> None:
    train.command()(similarity)


def similarity(
    kb: TrainedKbOption,
    rank: Annotated[
        int | None, Option(metavar="N", help="Default: the best on held-out entries, up to 128.")
    ] = None,
    sparse_w: Annotated[
        float | None, Option(metavar="X", help="Sparseness of the components over entities, from 0 to 1.")
    ] = None,
    sparse_h: Annotated[
        float | None, Option(metavar="X", help="Sparseness of the components over pages, from 0 to 1.")
    ] = None,
) -> None:
    """Fit the NMF behind --similarity nmf again.

    \b
    entlink train similarity --kb kb --rank 50 --sparse-w 0.8
    """
    settings = entlink.train_similarity(kb, rank=rank, sparse_w=sparse_w, sparse_h=sparse_h)
    progress.say(
        f"Stored an NMF of rank {settings['rank']} in {kb}. Use it with entlink expand --similarity nmf."
    )
