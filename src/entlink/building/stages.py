"""The stages of a build after the sources are merged, in order."""

from collections.abc import Callable
from typing import NamedTuple

from entlink.building.context import Build
from entlink.building.entities import build_entities, build_graph
from entlink.building.names import build_names
from entlink.building.passages import build_passages
from entlink.building.profiles import build_profiles
from entlink.building.spelling import build_spelling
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
]

for _name, _description in (
    ("topics", "Fitting topics"),
    ("concepts", "Gathering concepts"),
    ("similarity", "Fitting similarities"),
):  # TEMPORARY
    if __import__("importlib.util").util.find_spec(f"entlink.building.{_name}"):
        STAGES.append(
            Stage(
                _description,
                getattr(__import__("importlib").import_module(f"entlink.building.{_name}"), f"build_{_name}"),
                True,
            )
        )
