"""``entlink train topics``, and the topics that ``entlink show`` lists."""

from typing import TYPE_CHECKING, Annotated, Any

from typer import Argument, Option, Typer

from entlink import progress
from entlink.cli import options

if TYPE_CHECKING:
    from entlink.kb import KnowledgeBase
    from entlink.results import Entity

TEXT_WORDS = 4  # fewer words that name nothing are more likely a mistyped name than a text


def register(app: Typer, train: Typer) -> None:
    train.command()(topics)


def topics(
    kb: options.TrainedKbOption,
    files: Annotated[
        list[str] | None,
        Argument(
            metavar="[DOCUMENTS]...", help="Files or folders of documents to learn from too, linked or not."
        ),
    ] = None,
    count: Annotated[
        int | None,
        Option("--topics", "-k", metavar="N", help="How many topics. Default: by the number of entities."),
    ] = None,
    lines: options.LinesOption = False,
    column: options.ColumnOption = "text",
    kind: options.FromOption = None,
    jobs: options.JobsOption = None,
    cluster: options.ClusterOption = None,
) -> None:
    """Fit the topics again: more or fewer, or with your own documents.

    \b
    entlink train topics --kb kb -k 50
    entlink train topics linked.jsonl --kb kb
    """
    from entlink.building.topics import train_topics
    from entlink.formats import read_documents

    documents = read_documents(files, kind=kind, column=column, lines=lines) if files else None
    train_topics(kb, documents, topics=count, jobs=jobs, cluster=cluster)
    progress.say(f"Stored the topics in {kb}. See them with entlink show.")


def show_sections(
    kb: "KnowledgeBase", name: str | None, entity: "Entity | None"
) -> dict[str, list[dict[str, Any]]]:
    """The topics of the knowledge base, of an entity, or of a text that is no name."""
    from entlink.kb.topics import Topics

    if not kb.has("topics"):
        return {}
    stored = kb.memo(Topics)
    if name is None:
        found = stored.of_corpus()
    elif entity:
        found = stored.of_entity(entity.id)
    else:
        found = stored.of_text(name) if len(name.split()) >= TEXT_WORDS and not kb.senses(name) else ()
    return {
        "topics": [
            {
                **topic.to_dict(),
                "words": list(topic.words[:7]),
                "entities": [each.name for each in topic.entities[:3]],
            }
            for topic in found
        ]
    }
