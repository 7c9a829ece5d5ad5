"""A whole build: written beside its destination, and put in place only when complete."""

from collections.abc import Iterable, Iterator
from pathlib import Path

from entlink.building.aliases import gather_aliases
from entlink.building.context import Build
from entlink.building.entities import merge_records
from entlink.building.stages import STAGES
from entlink.building.staging import stage_sources
from entlink.building.workspace import database, default_memory, memory_bytes, workspace
from entlink.errors import InputError
from entlink.files import AnyPath
from entlink.kb.base import KnowledgeBase
from entlink.kb.writing import create, is_replaceable, publish
from entlink.parallel import job_count, workers
from entlink.progress import say, step
from entlink.sources import plan
from entlink.sources.dump_files import is_wiki_name
from entlink.sources.records import Plan

#: Bytes of sources below which a build runs on threads, which start at once, and keeps nothing if it fails.
SMALL = 50 << 20
MAX_THREADS = 8  # for a stage's own loops, each turn of which holds a large batch


def _check_destination(out: Path) -> None:
    if not is_replaceable(out):
        raise InputError(
            f"{out} exists and is not a knowledge base. Choose a new or empty folder for the output."
        )


def _local_paths(sources: Iterable[AnyPath], beside: Path, mirror: str | None) -> Iterator[Path]:
    """The sources, with each wiki's name replaced by the files of its newest dump."""
    for source in sources:
        if isinstance(source, str) and is_wiki_name(source) and not Path(source).exists():
            from entlink.sources.download import fetch

            yield from fetch(source, folder := beside / f"{source}-dump", mirror)
            say(f"The dump is in {folder}. The knowledge base will not need it.")
        else:
            yield Path(source).expanduser()


def _run(build: Build, sources: Plan, languages: list[str] | None) -> None:
    stage_sources(build, sources.shards)
    if problems := build.one("SELECT count(DISTINCT id) FROM problems"):
        say(f"Pages with broken markup, read only in part: {problems:,}")
    with step("Merging records"):
        merge_records(build, sources.url_source)
        gather_aliases(build, languages)
    create(build.folder, {"settings": build.settings, "sources": sources.sources})
    for stage in STAGES:
        if build.models or not stage.model:
            with step(stage.description):
                stage.run(build)


def build(
    sources: AnyPath | Iterable[AnyPath],
    out: AnyPath,
    *,
    jobs: int | None = None,
    mentions: str | None = None,
    models: bool = True,
    languages: Iterable[str] | None = None,
    memory: str | None = None,
    cluster: str | None = None,
    mirror: str | None = None,
) -> KnowledgeBase:
    """Build a knowledge base at ``out`` from dumps, catalogues, folders of tables and wikis' names.

    Sources merge by id. ``mentions`` is the default that it stores, "names" or "all". Without ``models`` it
    holds only names, links and the graph. ``languages`` limits the interlanguage titles that are kept.
    Counting and merging spill to disk beyond ``memory``. ``cluster`` is the address of a Dask scheduler, and
    ``mirror`` that of a mirror of Wikimedia's dumps. After a failure, the same call resumes.
    """
    if mentions not in (None, "names", "all"):
        raise InputError(f"mentions must be 'names' or 'all', not {mentions!r}.")
    count, limit = job_count(jobs), None if memory is None else memory_bytes(memory)
    kept = None if languages is None else [languages] if isinstance(languages, str) else list(languages)
    destination = Path(out).expanduser().resolve()
    _check_destination(destination)
    named = list(sources) if isinstance(sources, Iterable) and not isinstance(sources, str) else [sources]
    planned = plan(_local_paths(named, destination.parent, mirror))
    settings = {"language": "en", "mentions": "all", **planned.settings}
    settings["mentions"] = mentions or settings["mentions"]
    size = sum(shard.size for shard in planned.shards)
    small, limit = size < SMALL, limit or default_memory(size)
    with workspace(destination, resumable=not small) as work:
        with (
            database(work, limit, count) as db,
            workers(min(count, MAX_THREADS), threads=True) as threads,
            workers(count, threads=small, cluster=cluster) as pool,
        ):
            _run(Build(work / "kb", work, db, pool, settings, models, threads), planned, kept)
        _check_destination(destination)
        publish(work / "kb", destination)
    return KnowledgeBase(destination)
