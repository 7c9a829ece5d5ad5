"""The stages of a build after the sources are merged, in order."""

from collections.abc import Callable
from typing import NamedTuple

from entlink.building.concepts import build_concepts
from entlink.building.context import Build
from entlink.building.entities import build_entities, build_graph
from entlink.building.names import build_names
from entlink.building.passages import build_passages
from entlink.building.profiles import build_profiles
from entlink.building.similarity import build_similarity
from entlink.building.spelling import build_spelling
from entlink.building.topics import build_topics
from entlink.building.usage import build_usage
from entlink.building.words import build_words


class Stage(NamedTuple):
    description: str
    run: Callable[[Build], None]
    model: bool = False  # left out by --no-models


STAGES = [
    Stage("Storing entities", build_entities),
    Stage("Storing links", build_graph),
    Stage("Indexing names", build_names),
    Stage("Measuring how names are used", build_usage),
    Stage("Storing words", build_words),
    Stage("Indexing near spellings", build_spelling),
    Stage("Profiling entities", build_profiles),
    Stage("Keeping leads and examples", build_passages, model=True),
    Stage("Fitting topics", build_topics, model=True),
    Stage("Gathering concepts", build_concepts, model=True),
    Stage("Fitting similarities", build_similarity, model=True),
]
