"""``entlink train lexicon``, and what ``entlink show`` says of concepts."""

from typing import TYPE_CHECKING, Annotated, Any

from typer import Argument, Option, Typer

from entlink.cli import options

if TYPE_CHECKING:
    from entlink.kb import KnowledgeBase
    from entlink.results import Entity


def register(app: Typer, train: Typer) -> None:
    train.command("lexicon")(lexicon)


def lexicon(
    corpus: Annotated[
        list[str], Argument(metavar="CORPUS...", help="Text, JSON Lines or CSV files, compressed or not.")
    ],
    kb: options.TrainedKbOption,
    model: Annotated[
        str,
        Option("--model", metavar="NAME", help="An installed spaCy pipeline with a parser, or its folder."),
    ] = "en_core_web_sm",
    column: options.ColumnOption = "text",
    replace: Annotated[
        bool,
        Option("--replace", help="Drop the knowledge base's own roles and words, instead of adding to them."),
    ] = False,
    jobs: options.JobsOption = None,
) -> None:
    """Mine roles, attributes, verbs, adjectives and co-occurrence from a corpus, for `entlink concepts`.

    \b
    entlink train lexicon reviews.txt --kb kb/
    """
    from entlink.building.lexicon import train_lexicon
    from entlink.formats import read_documents
    from entlink.kb import KnowledgeBase
    from entlink.progress import say

    texts = (document["text"] for document in read_documents(corpus, column=column))
    sizes = train_lexicon(KnowledgeBase(kb), texts, model=model, replace=replace, jobs=jobs)
    say(f"Stored in {kb}: " + ", ".join(f"{rows:,} rows of {name}" for name, rows in sizes.items()))


def show_sections(
    kb: "KnowledgeBase", name: str | None, entity: "Entity | None"
) -> dict[str, list[dict[str, Any]]]:
    """A name's concepts, and its typical instances if it is a concept."""
    from entlink.concepts import Conceptualizer
    from entlink.concepts.network import PART

    if name is None or not kb.has(PART):
        return {}
    model = Conceptualizer(kb)
    concepts = model.concepts_of(name, 100) or (model.concepts_of(entity.name) if entity else ())
    found = {"concepts": concepts, "instances": model.instances_of(name, 100)}
    return {title: [row.to_dict() for row in rows] for title, rows in found.items() if rows}
