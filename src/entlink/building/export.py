"""A knowledge base as a folder of tables that builds again."""

import tempfile
from collections import defaultdict
from collections.abc import Iterable, Iterator
from os import PathLike
from pathlib import Path
from typing import Any

import numpy as np

from entlink.building.concepts import count_tables
from entlink.building.context import BATCH_ROWS
from entlink.errors import InputError
from entlink.kb import layout
from entlink.kb.base import KnowledgeBase
from entlink.progress import track
from entlink.sources.tables import write_tables
from entlink.text.phrases import find_keys, phrase_keys


def _row(kb: KnowledgeBase, number: int, spell_out_url: bool) -> dict[str, Any]:
    entities, id = kb.entities, kb.entities.ids[number]
    name = entities.name(number)
    aliases, labels = {}, defaultdict(list)
    for text, language, count in entities.aliases(number):
        if language:
            labels[language].append(text)
        elif count or text != name:
            aliases[text] = count
    profile = kb.profiles.row(number) >> layout.WEIGHT_BITS
    learned = [kb.words.texts[word] for word in profile.tolist()] if kb.has("passages") else []
    lead = kb.lead(number)
    return {
        "id": id if id != name else None,
        "name": name,
        "description": entities.descriptions[number],
        "aliases": aliases if any(aliases.values()) else list(aliases),
        "labels": dict(labels),
        "types": entities.types[number],
        "categories": entities.categories[number],
        "keywords": list(dict.fromkeys([*entities.keywords[number], *learned])),
        "links": [entities.ids[target] for target in kb.outlinks.row(number).tolist()],
        "redirects": entities.redirects[number],
        "popularity": float(entities.traits[number, layout.POPULARITY]) or None,
        "url": entities.entity(number).url if spell_out_url else entities.urls[number],
        "qid": entities.qids[number],
        "page": int(entities.pages[number]) or None,
        "text": lead if lead != entities.descriptions[number] else None,
    }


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
    rows = (_row(kb, number, mixed) for number in track(range(len(kb)), "Writing entities", len(kb)))
    try:
        folder.parent.mkdir(parents=True, exist_ok=True)
        with tempfile.TemporaryDirectory(dir=folder.parent, prefix=f".{folder.name}.") as scratch:
            write_tables(draft := Path(scratch) / "tables", rows, tables, settings)
            if folder.exists():
                folder.rmdir()
            draft.rename(folder)
    except OSError as error:
        raise InputError(f"Cannot write {folder}: {error}. Check the free space and rights.") from error
