"""A knowledge base as a folder of tables that builds again."""

import tempfile
from collections import defaultdict
from collections.abc import Iterable, Iterator
from itertools import pairwise
from os import PathLike
from pathlib import Path
from typing import Any

import numpy as np

from entlink.building.concepts import count_tables
from entlink.building.context import BATCH_ROWS
from entlink.errors import InputError
from entlink.kb import layout
from entlink.kb.base import KnowledgeBase
from entlink.kb.rows import ranges
from entlink.kb.store import Rows, Strings
from entlink.progress import track
from entlink.sources.tables import write_tables
from entlink.text.phrases import find_keys, phrase_keys

CHUNK = 1 << 13  # entities


def _cut(starts: np.ndarray, items: list[Any]) -> list[list[Any]]:
    return [items[start:end] for start, end in pairwise(starts.tolist())]


def _texts(rows: Rows, texts: Strings, numbers: np.ndarray, shift: int = 0) -> list[list[str]]:
    """These rows, with each value replaced by the text that it numbers."""
    starts, places = ranges(rows.starts[numbers], rows.starts[numbers + 1])
    return _cut(starts, texts.arrow().take(rows.values[places] >> shift).to_pylist())


def _columns(kb: KnowledgeBase, numbers: np.ndarray) -> dict[str, list[Any]]:
    """What is stored of these entities, as Python values."""
    entities, names = kb.part("entities"), kb.part("names")
    columns = {
        column: entities.strings(column).arrow().take(numbers).to_pylist()
        for column in ("id", "name", "description", "url", "qid")
    }
    for column in ("types", "categories", "keywords", "redirects"):
        columns[column] = _texts(entities.rows(column), entities.strings(f"{column}.vocabulary"), numbers)
    columns["links"] = _texts(kb.outlinks, kb.entities.ids, numbers)
    columns["popularity"] = kb.entities.traits[numbers, layout.POPULARITY].tolist()
    columns["page"] = kb.entities.pages[numbers].tolist()
    starts, places = ranges(names["alias.starts"][numbers], names["alias.starts"][numbers + 1])
    written = [names.strings(part).arrow().take(places).to_pylist() for part in ("alias", "alias.language")]
    columns["aliases"] = _cut(starts, list(zip(*written, names["alias.count"][places].tolist(), strict=True)))
    if kb.has("passages"):  # the prose stays behind, so what was learned from it goes along as keywords
        columns["text"] = kb.part("passages").strings("lead").arrow().take(numbers).to_pylist()
        learned = _texts(kb.profiles, kb.words.texts, numbers, layout.WEIGHT_BITS)
        both = zip(columns["keywords"], learned, strict=True)
        columns["keywords"] = [list(dict.fromkeys(given + words)) for given, words in both]
    return columns


def _rows(kb: KnowledgeBase, spell_out_urls: bool) -> Iterator[dict[str, Any]]:
    for first in track(chunks := range(0, len(kb), CHUNK), "Writing entities", len(chunks)):
        columns = _columns(kb, np.arange(first, min(first + CHUNK, len(kb))))
        for number, values in enumerate(zip(*columns.values(), strict=True), first):
            row = dict(zip(columns, values, strict=True))
            if not row["name"]:
                row["id"], row["name"] = None, row["id"]
            aliases, labels = {}, defaultdict(list)
            for text, language, count in row["aliases"]:
                if language:
                    labels[language].append(text)
                elif count or text != row["name"]:
                    aliases[text] = count
            row["aliases"], row["labels"] = aliases if any(aliases.values()) else list(aliases), labels
            if spell_out_urls:
                row["url"] = kb.entities.entity(number).url
            if row.get("text") == row["description"]:
                del row["text"]
            yield {column: value for column, value in row.items() if value}


def _name_rows(kb: KnowledgeBase) -> Iterator[tuple[Any, ...]]:
    """The usage of each name that has any, and then that of the other words."""
    usage, aliases = kb.part("usage")["names"], kb.part("names").strings("alias").arrow()
    waiting = np.append(usage[:, layout.OCCURS] > 0, False)
    for start in range(0, len(aliases), BATCH_ROWS):
        texts = aliases[start : start + BATCH_ROWS].to_pylist()
        for text, name in zip(texts, find_keys(kb.names.index, phrase_keys(texts)).tolist(), strict=True):
            if waiting[name]:
                waiting[name] = False
                linked, occurs, *shares = usage[name].tolist()
                yield text.lower(), linked, occurs, *(share if share >= 0 else None for share in shares)
    uses, names = kb.part("words")["uses"], find_keys(kb.names.index, kb.words.index.keys)
    for word in np.flatnonzero((uses > 0) & ((names < 0) | waiting[names])).tolist():
        yield kb.words.texts[word], 0, float(uses[word]), float(kb.words.traits[word, layout.CAPITAL]), None


def export(kb: KnowledgeBase, folder: str | PathLike[str]) -> None:
    """Write the tables to a new or empty folder, whole or not at all."""
    folder = Path(folder).expanduser().resolve()
    if folder.exists() and (folder.is_file() or any(folder.iterdir())):
        raise InputError(f"{folder} already exists. Choose a new or empty folder for the export.")
    settings, mixed = dict(kb.settings), not kb.entities.public.all()
    if mixed:
        settings.pop("url", None)
    tables: dict[str, Iterable[tuple[Any, ...]]] = {"names": _name_rows(kb), **count_tables(kb)}
    try:
        folder.parent.mkdir(parents=True, exist_ok=True)
        with tempfile.TemporaryDirectory(dir=folder.parent, prefix=f".{folder.name}.") as scratch:
            write_tables(draft := Path(scratch) / "tables", _rows(kb, mixed), tables, settings)
            if folder.exists():
                folder.rmdir()
            draft.rename(folder)
    except OSError as error:
        raise InputError(f"Cannot write {folder}: {error}. Check the free space and rights.") from error
