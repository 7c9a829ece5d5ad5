"""Finding a wiki's newest complete dump on a mirror, in either of Wikimedia's layouts, and fetching it."""

import os
import re
import shutil
from collections.abc import Iterator
from concurrent.futures import ThreadPoolExecutor, as_completed
from contextlib import closing
from contextvars import copy_context
from pathlib import Path

import orjson
from filelock import FileLock
from rich.filesize import decimal

from entlink import progress
from entlink.errors import InputError
from entlink.files import AnyPath
from entlink.sources.dump_files import is_wiki_name
from entlink.sources.mirror import CONNECTIONS, DownloadError, Mirror, RemoteFile, partial_path, size_of

DEFAULT_MIRROR = "https://dumps.wikimedia.org"
EXPORTS = "other/mediawiki_content_current"
_FILE = re.compile(r"[a-z0-9][\w.-]{0,200}", re.ASCII)  # names from a mirror never lead out of the folder
_PAGE_JOBS = ("articlesmultistreamdump", "articlesdump")
_TABLE_JOBS = {"pagepropstable", "langlinkstable", "namespaces"}
_TABLES = ("-page_props.sql.gz", "-langlinks.sql.gz", "-siteinfo-namespaces.json.gz")
_MONTHS = 12
BUILD_ROOM = 2  # a build writes at least this many times the dump's size beside it


def fetch(wiki: str, folder: AnyPath, mirror: str | None = None) -> list[Path]:
    """Download the newest complete dump into ``folder``, and give its files, ready for ``plan``.

    Finished files are kept, and unfinished ones resumed. ``mirror`` defaults to ENTLINK_MIRROR, and then to
    Wikimedia's own server.
    """
    if not is_wiki_name(wiki):
        raise InputError(f"{wiki!r} is not a wiki's name. Names are like enwiki, simplewiki or zhwiki.")
    folder = Path(folder)
    with closing(Mirror(mirror or os.environ.get("ENTLINK_MIRROR") or DEFAULT_MIRROR)) as server:
        date, files = newest_dump(server, wiki.replace("-", "_"))
        progress.say(f"{wiki} of {date} is {decimal(sum(file.size for file in files))} in {len(files)} files")
        try:
            folder.mkdir(parents=True, exist_ok=True)
            with FileLock(folder / ".download.lock"):
                _download(server, files, folder)
        except OSError as error:
            raise DownloadError(
                f"Cannot write to {folder} ({error}). Make room, or use another folder."
            ) from None
    return [folder / file.name for file in files]


def _download(server: Mirror, files: list[RemoteFile], folder: Path) -> None:
    missing = [file for file in files if size_of(folder / file.name) != file.size]
    needed = sum(max(0, file.size - size_of(partial_path(folder, file))) for file in missing)
    if not missing:
        return
    building, free = BUILD_ROOM * sum(file.size for file in files), shutil.disk_usage(folder).free
    if needed + building > free:
        raise DownloadError(
            f"The download needs {decimal(needed)} more and the build at least {decimal(building)}, but "
            f"{folder} has {decimal(free)} free. Make room, or put the output on another disk."
        )
    with (
        progress.step(f"Downloading {decimal(needed)}", needed) as advance,
        ThreadPoolExecutor(CONNECTIONS) as pool,
    ):
        futures = [
            pool.submit(copy_context().run, server.download, file, folder, advance) for file in missing
        ]
        try:
            for future in as_completed(futures):
                future.result()
        finally:
            server.stopping.set()
            pool.shutdown(cancel_futures=True)


def _dates(server: Mirror, folder: str, pattern: str) -> list[str]:
    """The dated folders in a listing, the newest first."""
    found = re.findall(
        rf"""href=["']?(?:[^"'<> ]{{0,200}}/)?({pattern})/?["'> ]""", server.text(f"{folder}/")
    )
    return sorted(set(found), reverse=True)[:_MONTHS]


def _classic_runs(server: Mirror, wiki: str) -> Iterator[tuple[str, list[RemoteFile], list[RemoteFile]]]:
    """The date, pages and tables of each run whose tables are finished. Unfinished pages are left out."""
    for date in _dates(server, wiki, "[0-9]{8}"):
        status = server.text(f"{wiki}/{date}/dumpstatus.json")
        try:
            jobs = orjson.loads(status)["jobs"]
            if any(
                jobs[job]["status"] in ("waiting", "in-progress") for job in _TABLE_JOBS.intersection(jobs)
            ):
                continue
            done = {
                job: [
                    RemoteFile(f"{wiki}/{date}", name, int(facts["size"]), algorithm, str(facts[algorithm]))
                    for name, facts in state.get("files", {}).items()
                    if name.endswith(_TABLES) or (job in _PAGE_JOBS and ".xml" in name)
                    for algorithm in ["sha1" if "sha1" in facts else "md5"]
                ]
                for job, state in jobs.items()
                if state["status"] == "done"
            }
        except (ValueError, LookupError, TypeError, AttributeError):
            progress.say(f"Passing over the dump of {date}, whose status is missing or unreadable")
            continue
        pages = next((done[job] for job in _PAGE_JOBS if done.get(job)), [])
        tables = [file for files in done.values() for file in files if file.name.endswith(_TABLES)]
        yield f"{date[:4]}-{date[4:6]}-{date[6:]}", pages, tables


def _newer_export(server: Mirror, wiki: str, than: str) -> tuple[str, list[RemoteFile]] | None:
    """The newest content export after a date. Its list of checksums appears once it is complete."""
    for date in _dates(server, f"{EXPORTS}/{wiki}", "[0-9]{4}-[0-9]{2}-[0-9]{2}"):
        folder = f"{EXPORTS}/{wiki}/{date}/xml/bzip2"
        sums = server.text(f"{folder}/SHA256SUMS") if date > than else ""
        listed = re.findall(r"(?m)^([0-9a-fA-F]{64}) [ *]?(?:\./)?(\S+\.xml\.bz2)\s*$", sums)
        if listed:
            return date, [
                RemoteFile(folder, name, server.size(f"{folder}/{_checked(name)}"), "sha256", checksum)
                for checksum, name in listed
            ]
    return None


def _checked(name: str) -> str:
    if not _FILE.fullmatch(name):
        raise DownloadError(f"The mirror lists {name!r}, which is no file of a dump. Use another mirror.")
    return name


def newest_dump(server: Mirror, wiki: str) -> tuple[str, list[RemoteFile]]:
    """Its date and files. On the same date the classic dump wins, since it is smaller.

    A content export has no tables, so it gets the newest ones of a classic run.
    """
    date = ""
    files: list[RemoteFile] = []
    newest_tables: list[RemoteFile] = []
    for run, pages, tables in _classic_runs(server, wiki):
        newest_tables = newest_tables or tables
        if pages:
            date, files = run, pages + tables
            break
    if export := _newer_export(server, wiki, date):
        date, files = export[0], export[1] + newest_tables
    if not files:
        raise InputError(
            f"{server.address} has no complete dump of {wiki}. Check the wiki's name and ENTLINK_MIRROR."
        )
    return date, list({_checked(file.name): file for file in files}.values())
