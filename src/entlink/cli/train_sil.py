"""``entlink train vectors`` and ``entlink train sil``."""

from pathlib import Path
from typing import Annotated, Literal

from typer import Argument, Option, Typer

from entlink import progress
from entlink.cli import options
from entlink.errors import InputError


def register(app: Typer, train: Typer) -> None:
    train.command()(vectors)
    train.command()(sil)


def vectors(
    kb: options.TrainedKbOption,
    corpus: Annotated[
        list[str] | None,
        Argument(metavar="[CORPUS]...", help="Files or folders of text. Default: the knowledge base's own."),
    ] = None,
    lang: Annotated[
        str | None, Option("--lang", metavar="CODE", help="Another language, whose vectors are projected.")
    ] = None,
    file: Annotated[
        str | None, Option("--vectors", metavar="FILE", help="Take the vectors from this word2vec file.")
    ] = None,
    model: Annotated[
        str | None, Option("--model", metavar="NAME", help="The multilingual encoder, by name or folder.")
    ] = None,
    projection: Annotated[
        Literal["wls", "cca", "multicca"] | None, Option("--projection", help="Default: wls.")
    ] = None,
    output: Annotated[
        str | None, Option("--output", "-o", metavar="FILE", help="Also write them as a word2vec file.")
    ] = None,
    column: options.ColumnOption = "text",
    kind: options.FromOption = None,
) -> None:
    """Make the word vectors that --method sil reads.

    \b
    entlink train vectors --kb kb
    entlink train vectors --kb kb --lang zh
    entlink train vectors --kb kb --lang de --vectors cc.de.300.vec.gz
    """
    from entlink.building.word_vectors import train_vectors
    from entlink.formats import read_documents
    from entlink.formats.word2vec import write_vectors

    if output and Path(output).resolve() in [
        Path(path).resolve() for path in (*(corpus or ()), file) if path
    ]:
        raise InputError(f"{output} is also an input. Name another file with -o.")
    texts = (each["text"] for each in read_documents(corpus, kind=kind, column=column)) if corpus else None
    table = train_vectors(kb, texts, lang=lang, vectors=file, model=model, projection=projection)
    if output:
        write_vectors(output, table.words, table.vectors)
    progress.say(f"Stored vectors for {len(table.words):,} words in {kb}.")


def sil(
    kb: options.TrainedKbOption,
    gold: Annotated[
        list[str] | None,
        Argument(metavar="[GOLD]...", help="Labelled documents. Default: the knowledge base's own links."),
    ] = None,
    epochs: Annotated[
        int | None,
        Option("--epochs", metavar="N", help="Passes over the examples. Default: 1 to 10, by their number."),
    ] = None,
    without: Annotated[
        list[str] | None,
        Option("--without", metavar="PART", help="Leave out cnn, lstm, ldc or mpcm. May be repeated."),
    ] = None,
    column: options.ColumnOption = "text",
    kind: options.FromOption = None,
) -> None:
    """Train the cross-lingual ranker of --method sil.

    \b
    entlink train sil --kb kb
    entlink train sil labelled.jsonl --kb kb
    """
    from entlink.building.sil import train_sil
    from entlink.formats import read_documents

    documents = read_documents(gold, kind=kind, column=column, spans=True) if gold else None
    train_sil(kb, documents, epochs=epochs, without=without or ())
    progress.say(f"Stored the ranker in {kb}. Link with: entlink link --method sil --kb {kb}")
