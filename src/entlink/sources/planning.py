"""From the paths that a user names to shards and settings. Only the beginnings and ends of files are read."""

import re
from collections.abc import Iterable
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any

from entlink import progress
from entlink.errors import InputError
from entlink.files import AnyPath, plain_name, reading, table_format
from entlink.sources.catalogue import CatalogueShard, unused_columns
from entlink.sources.dump_files import DumpFile, companion, dump_file, one_copy
from entlink.sources.records import Plan
from entlink.sources.tables import SETTINGS, TABLES, CountsShard, read_settings

_KINDS = "a MediaWiki dump (.xml, .xml.bz2, .xml.gz), a catalogue (.csv, .tsv, .jsonl) or a folder of them"
_ISA = re.compile(r"isa([^a-z].*)?\.tsv|data-concept-instance-relations\.txt")


@dataclass
class _Wiki:
    name: str
    files: list[DumpFile] = field(default_factory=list)


def plan(paths: Iterable[AnyPath]) -> Plan:
    """The shards of dump files, catalogues, is-a tables, and folders of these. Later sources win a merge."""
    named = list({Path(path).resolve(): Path(path) for path in paths}.values())
    if not named:
        raise InputError(f"There is no source. Name {_KINDS}.")
    result = Plan()
    sources = _gather(named)
    for number, source in enumerate(sources):
        if isinstance(source, _Wiki):
            _add_wiki(result, source, number)
        elif source.is_dir():
            _add_tables(result, source, number)
        else:
            _add_file(result, source, number, "isa" if _ISA.fullmatch(plain_name(source)) else None)
    if any(isinstance(source, _Wiki) for source in sources):
        result.settings["mentions"] = "names"
    return result


def _listing(folder: Path) -> list[Path]:
    """Its files, without hidden ones and a spreadsheet's lock files."""
    with reading(folder):
        return sorted(path for path in folder.iterdir() if path.is_file() and path.name[0] not in ".~")


def _is_catalogue(path: Path) -> bool:
    return Path(plain_name(path)).stem == "catalogue" and table_format(path) is not None


def _is_table(path: Path) -> bool:
    return table_format(path) is not None or _ISA.fullmatch(plain_name(path)) is not None


def _expand(path: Path) -> list[Path | DumpFile]:
    if not path.exists():
        raise InputError(f"There is no file or folder {path}. Check the path.")
    if not path.is_dir():
        if not (dump := dump_file(path)) and not _is_table(path):
            raise InputError(f"Cannot tell what {path} is from its name. A source is {_KINDS}.")
        return [dump or path]
    files = _listing(path)
    dumps = {file: dump for file in files if (dump := dump_file(file)) and dump.role != "unused"}
    if any(map(_is_catalogue, files)):
        return [*dumps.values(), path]
    tables = [file for file in files if _is_table(file) and not plain_name(file).endswith(".json")]
    if not tables and not any(dump.role == "pages" for dump in dumps.values()):
        raise InputError(f"The folder {path} holds no dump and no catalogue. A source is {_KINDS}.")
    return [*dumps.values(), *tables]


def _gather(named: list[Path]) -> list[Path | _Wiki]:
    """The sources in order. A wiki stands where its first file of pages does."""
    sources: list[Path | _Wiki] = []
    wikis: dict[str, _Wiki] = {}
    companions: list[DumpFile] = []
    for item in (item for path in named for item in _expand(path)):
        if isinstance(item, Path):
            sources += [] if item in sources else [item]
        elif item.role == "pages":
            from entlink.sources.site import read_site

            name = read_site(item.path).name or item.wiki
            if name not in wikis:
                sources.append(wikis.setdefault(name, _Wiki(name)))
            wikis[name].files.append(item)
        elif item.role == "unused":
            progress.say(f"{item.path.name} is not needed")
        else:
            companions.append(item)
    for file in companions:
        owners = [w for w in wikis.values() if file.wiki in ("", w.name, *(f.wiki for f in w.files))]
        if len(owners) == 1:
            owners[0].files.append(file)
        elif file.path in named:
            raise InputError(f"{file.path} needs the pages of its own wiki. Name that .xml dump as well.")
        else:
            progress.say(f"Leaving out {file.path.name}: the pages of its wiki are not among the sources")
    if not sources:
        raise InputError(f"{named[0]} holds no articles. Use the dump's pages-articles file.")
    return sources


def _settle(result: Plan, settings: dict[str, Any], number: int) -> None:
    """The first source to give a setting decides it, and every source is credited."""
    credits = [*result.settings.get("credit", "").splitlines(), *settings.get("credit", "").splitlines()]
    if "url" in settings and result.url_source is None:
        result.url_source = number
    result.settings = settings | result.settings
    if credits:
        result.settings["credit"] = "\n".join(dict.fromkeys(credits))


def _add_file(result: Plan, path: Path, number: int, name: str | None) -> None:
    result.shards.append(CountsShard(path, number, name) if name else CatalogueShard(path, number))
    result.sources.append(path.name)
    if not name and (unused := unused_columns(path)):
        progress.say(f"Columns of {path.name} that are not used: {', '.join(map(repr, unused)):.300}")


def _add_tables(result: Plan, folder: Path, number: int) -> None:
    files = _listing(folder)
    for name in (None, *TABLES):
        found = [f for f in files if (plain_name(f) == f"{name}.tsv" if name else _is_catalogue(f))]
        if len(found) > 1:
            raise InputError(f"{folder} holds both {found[0].name} and {found[1].name}. Remove one of them.")
        if found:
            _add_file(result, found[0], number, name)
    if (folder / SETTINGS).exists():
        _settle(result, read_settings(folder / SETTINGS), number)


def _add_wiki(result: Plan, wiki: _Wiki, number: int) -> None:
    from entlink.sources.dump import page_shards
    from entlink.sources.site import read_site
    from entlink.sources.sql import SqlShard

    pages = one_copy(file for file in wiki.files if file.role == "pages")
    for file in wiki.files:
        if file.role == "pages" and file not in pages:
            progress.say(f"Leaving out {file.path.name}: another file holds the same pages")
    site = read_site(pages[0].path, companion(wiki.files, "siteinfo", pages[0].date))
    for file in pages:
        result.shards += page_shards(file.path, number, site)
        result.sources.append(file.path.name)
    for role in ("page_props", "langlinks"):
        if path := companion(wiki.files, role, pages[0].date):
            result.shards.append(SqlShard(path, number, role))
            result.sources.append(path.name)
    _settle(result, site.settings(), number)
