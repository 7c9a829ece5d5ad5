"""A whole build: written beside its destination, and put in place only when complete."""

import shutil
from collections.abc import Iterable
from os import PathLike
from pathlib import Path

import duckdb
from filelock import FileLock, Timeout

from entlink.building.aliases import gather_aliases
from entlink.building.context import Build
from entlink.building.entities import merge_records
from entlink.building.stages import STAGES
from entlink.building.staging import stage_sources
from entlink.errors import InputError, KnowledgeBaseError
from entlink.kb.base import KnowledgeBase
from entlink.kb.store import MANIFEST
from entlink.kb.writing import create, publish
from entlink.parallel import job_count, workers
from entlink.progress import say, step
from entlink.sources import plan
from entlink.sources.records import Plan

SMALL = 16 << 20  # bytes of sources below which worker processes cost more than they save
DEFAULT_MEMORY = "2GB"

Source = str | PathLike[str]


def _check_destination(out: Path) -> None:
    if out.exists() and not (out / MANIFEST).is_file() and (out.is_file() or any(out.iterdir())):
        raise InputError(
            f"{out} exists and is not a knowledge base. Choose a new or empty folder for the output."
        )


def _run(build: Build, sources: Plan, languages: list[str] | None) -> None:
    stage_sources(build, sources.shards)
    if problems := build.one("SELECT count(DISTINCT id) FROM problems"):
        say(f"Pages with broken markup, read only in part: {problems:,}")
    with step("Merging records"):
        merge_records(build, getattr(sources, "url_source", 0))
        if "capital" not in build.db.table("names").columns:  # TEMPORARY
            build.db.execute(
                "CREATE TABLE n0 AS SELECT *, NULL::FLOAT AS capital, NULL::FLOAT AS alone FROM names"
            )
            build.db.execute("DROP VIEW names; ALTER TABLE n0 RENAME TO names")
        gather_aliases(build, languages)
    create(build.folder, {"settings": build.settings, "sources": sources.sources})
    for stage in STAGES:
        if build.models or not stage.model:
            with step(stage.description):
                stage.run(build)


def build(
    sources: Source | Iterable[Source],
    out: Source,
    *,
    jobs: int | None = None,
    mentions: str | None = None,
    models: bool = True,
    languages: Iterable[str] | None = None,
    memory: str | None = None,
    cluster: str | None = None,
    mirror: str | None = None,
) -> KnowledgeBase:
    """Build a knowledge base at ``out`` from dumps, catalogues and folders of tables, merged by id.

    ``mentions`` is the default that it stores, "names" or "all". Without ``models`` it holds only names, links
    and the graph. ``languages`` limits the interlanguage titles that are kept.
    """
    if mentions not in (None, "names", "all"):
        raise InputError(f"mentions must be 'names' or 'all', not {mentions!r}.")
    destination = Path(out).expanduser().resolve()
    _check_destination(destination)
    planned = plan([sources] if isinstance(sources, str | PathLike) else list(sources))
    settings = {"language": "en", "mentions": "all", **planned.settings}
    settings["mentions"] = mentions or settings["mentions"]
    work, count = destination.with_name(f".{destination.name}.building"), job_count(jobs)
    small = sum(shard.size for shard in planned.shards) < SMALL
    try:
        work.mkdir(parents=True, exist_ok=True)
        with FileLock(work / "lock", timeout=0):
            for leftover in ("scratch", "kb"):
                shutil.rmtree(work / leftover, ignore_errors=True)
            (work / "scratch").mkdir()
            config = {
                "memory_limit": memory or DEFAULT_MEMORY,
                "temp_directory": str(work / "scratch" / "spill"),
            }
            with (
                duckdb.connect(config={**config, "threads": count}) as db,
                workers(1 if small else count) as pool,
            ):
                db.execute("SET enable_progress_bar = false")
                kept = None if languages is None else list(languages)
                _run(Build(work / "kb", work, db, pool, settings, models), planned, kept)
            publish(work / "kb", destination)
    except Timeout:
        raise KnowledgeBaseError(f"Another build is writing {destination}. Wait for it to end.") from None
    except InputError:
        shutil.rmtree(work, ignore_errors=True)
        raise
    except (OSError, duckdb.IOException) as error:
        raise KnowledgeBaseError(
            f"Cannot write {destination}: {error}. Check the free space and rights."
        ) from error
    shutil.rmtree(work, ignore_errors=True)
    return KnowledgeBase(destination)
