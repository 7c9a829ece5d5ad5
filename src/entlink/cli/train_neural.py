"""``entlink train encoders``, ``static`` and ``index``."""

from collections.abc import Iterable
from types import ModuleType
from typing import Annotated, Any

from typer import Argument, Option, Typer

from entlink import progress
from entlink.cli import options
from entlink.errors import require_extra

Gold = Annotated[
    list[str] | None,
    Argument(metavar="[GOLD]...", help="Labelled documents. Default: the knowledge base's own links."),
]
Examples = Annotated[int | None, Option(metavar="N", help="The most mentions to train on. Default: 5000.")]
Model = Annotated[
    str | None, Option(metavar="NAME", help="Start from this hub model, model folder or knowledge base.")
]


def register(app: Typer, train: Typer) -> None:
    for command in encoders, static, index:
        train.command()(command)


def _library() -> ModuleType:
    require_extra("neural", "transformers", "Training and indexing with encoders")
    from entlink.building import encoders

    return encoders


def _documents(gold: list[str] | None, kind: str | None, column: str) -> Iterable[Any] | None:
    from entlink.formats import read_documents

    return read_documents(gold, kind=kind, column=column, spans=True) if gold else None


def encoders(
    kb: options.TrainedKbOption,
    gold: Gold = None,
    bi_encoder: Model = None,
    cross_encoder: Model = None,
    examples: Examples = None,
    epochs: Annotated[int, Option(metavar="N", help="Passes. 0 stores the models as they are.")] = 1,
    rate: Annotated[float | None, Option(metavar="X", help="The learning rate. Default: 0.0001.")] = None,
    distil: Annotated[
        bool, Option("--distil", help="Then teach the bi-encoder by the cross-encoder.")
    ] = False,
    column: options.ColumnOption = "text",
    kind: options.FromOption = None,
) -> None:
    """Fit BLINK's bi-encoder and cross-encoder. An interrupted run goes on where it stopped.

    \b
    entlink train encoders labelled.jsonl --kb kb
    """
    chosen = options.chosen(bi_encoder=bi_encoder, cross_encoder=cross_encoder, examples=examples, rate=rate)
    _library().train_encoders(kb, _documents(gold, kind, column), epochs=epochs, distil=distil, **chosen)
    progress.say(f"Stored the encoders in {kb}. The methods blink and accurate use them.")


def static(
    kb: options.TrainedKbOption,
    gold: Gold = None,
    examples: Examples = None,
    column: options.ColumnOption = "text",
    kind: options.FromOption = None,
) -> None:
    """Distil the bi-encoder into static token vectors, and index every entity by them."""
    _library().train_static(kb, _documents(gold, kind, column), **options.chosen(examples=examples))
    progress.say(f"Stored the static vectors in {kb}. Use them with --method static.")


def index(
    kb: options.TrainedKbOption,
    static: Annotated[bool, Option("--static", help="Use the static vectors.")] = False,
) -> None:
    """Store every entity's vector, so that entities are found by meaning as well as by name."""
    _library().build_index(kb, static=static)
    progress.say(f"Stored the index in {kb}.")
