"""The concepts stage: the knowledge base's entities and count tables, compiled to a network."""

import io
from collections.abc import Iterator
from typing import Any

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc
import pyarrow.parquet as pq

from entlink.building.context import Build
from entlink.building.hearst import mine_hearst
from entlink.concepts.compiling import compile_network
from entlink.concepts.network import PART, gather
from entlink.concepts.tables import COUNTS, ENTITIES, Tables, nested, stacked, starter_tables
from entlink.kb import layout
from entlink.kb.base import KnowledgeBase
from entlink.kb.store import Rows
from entlink.kb.writing import write_part
from entlink.sources.records import ALIAS, SCHEMAS

MAX_ENTITIES = 1_000_000  # the most popular ones; they are compiled in memory
PROFILED = 300_000  # the most popular ones, which have keywords
MAX_ALIASES, MAX_CATEGORIES, MAX_KEYWORDS, MAX_LINKS = 12, 8, 24, 15
MIN_ANCHORS = 3  # uses, for a name that is nothing but the text of links
OWN_LEXICON = (
    100_000  # rows of both isa and words, from which a knowledge base does without the starter's tables
)
LAYERED = 50_000  # rows in all, up to which the starter's network is joined when opening, not compiled in


def _firsts(starts: np.ndarray, entities: np.ndarray, most: int) -> tuple[np.ndarray, np.ndarray]:
    """The first items of some entities' rows: each one's place in ``entities``, and its own place."""
    owners, items = gather(starts.astype(np.int64), entities)
    kept = items - starts[entities][owners] < most
    return owners[kept], items[kept]


def _lists(rows: Rows, texts: pa.Array, entities: np.ndarray, most: int, wanted: Any = True) -> pa.Array:
    """Rows of numbers as lists of strings, empty for the entities that are not ``wanted``."""
    places = np.flatnonzero(np.broadcast_to(wanted, len(entities)))
    owners, items = _firsts(rows.starts, entities[places], most)
    return nested(places[owners], texts.take(rows.values[items]).cast(pa.string()), len(entities))


def _aliases(kb: KnowledgeBase, entities: np.ndarray) -> pa.Array:
    """The most used names in the knowledge base's language, and those in Chinese characters."""
    part = kb.part("names")
    starts, texts = part["alias.starts"], part.strings("alias").arrow()
    owners, items = gather(starts, entities)
    foreign = np.diff(part.strings("alias.language").offsets)[items] > 0
    counts = part["alias.count"][items]
    kept = ~foreign & (items - starts[entities][owners] < MAX_ALIASES)
    kept &= (part["alias.routes"][items] != layout.ANCHOR) | (counts >= MIN_ANCHORS)
    kept[foreign] = pc.match_substring_regex(texts.take(items[foreign]), r"^\p{Han}[\p{Han}·]+$")
    owners, counts, texts = owners[kept], counts[kept], texts.take(items[kept]).cast(pa.string())
    common = kb.entities.traits[entities[owners], layout.COMMON_NOUN] > 0.5
    texts = pc.if_else(
        common & (counts == 0), pc.utf8_lower(texts), texts
    )  # a wiki's titles all have a capital
    aliases = pa.StructArray.from_arrays([texts, pa.array(counts, mask=counts == 0)], fields=list(ALIAS))
    return nested(owners, aliases, len(entities))


def entity_table(kb: KnowledgeBase) -> pa.Table:
    """The entities that say something of themselves, as a network's compiler wants them."""
    stored = kb.entities
    types, categories, keywords = stored.types, stored.categories, stored.keywords
    ids, names = stored.ids.arrow(), stored.names.arrow()
    names = pc.if_else(pc.equal(names, ""), ids, names)
    rows = (stored.descriptions.offsets, types.rows.starts, categories.rows.starts, keywords.rows.starts)
    telling = np.any([np.diff(starts) > 0 for starts in rows], axis=0)
    telling |= pc.ends_with(names, ")").to_numpy(zero_copy_only=False)
    entities = np.flatnonzero(telling)[:MAX_ENTITIES]
    listed = np.diff(keywords.rows.starts)[entities] > 0
    given = _lists(keywords.rows, keywords.vocabulary.arrow(), entities, 2 * MAX_KEYWORDS)
    profiled = ~listed & (np.arange(len(entities)) < PROFILED)
    owners, items = _firsts(kb.profiles.starts, entities[profiled], MAX_KEYWORDS)
    words = kb.words.texts.arrow().take(kb.profiles.values[items] >> layout.WEIGHT_BITS).cast(pa.string())
    columns = {
        "name": names.take(entities),
        "description": stored.descriptions.arrow().take(entities),
        "popularity": stored.traits[entities, layout.POPULARITY],
        "aliases": _aliases(kb, entities),
        "types": _lists(types.rows, types.vocabulary.arrow(), entities, MAX_KEYWORDS),
        "categories": _lists(categories.rows, categories.vocabulary.arrow(), entities, MAX_CATEGORIES),
        "keywords": pc.if_else(listed, given, nested(np.flatnonzero(profiled)[owners], words, len(entities))),
        "links": _lists(kb.outlinks, names, entities, MAX_LINKS, listed),
        "everyday": np.zeros(len(entities), bool),
    }
    return pa.table(columns).cast(ENTITIES)


def write_concepts(kb: KnowledgeBase, counts: dict[str, pa.Table]) -> None:
    """Compile and store the part, with the ``isa``, ``roles`` and ``words`` tables that it came from."""
    tables, english = Tables(entity_table(kb), **counts), kb.settings["language"] in ("en", "simple")
    borrows = english and min(len(tables.isa), len(tables.words)) < OWN_LEXICON
    # Verbs and adjectives reach concepts through the starter's instances, so they are compiled with them.
    layered = borrows and not len(tables.words) and sum(map(len, tables)) <= LAYERED
    favoured = 0
    if borrows and not layered:
        favoured = 0 if kb.entities.pages.any() else len(tables.entities)  # a wiki has counts of its own
        tables = tables.joined(starter_tables())
    network = compile_network(tables, english=english, everyday=english and not layered, favoured=favoured)
    with write_part(kb.path, PART) as out:
        out.settings["layered"] = layered
        network.write(out)
        for name, table in counts.items():
            pq.write_table(table, file := io.BytesIO(), row_group_size=1 << 18, write_statistics=False)
            out.add(f"table.{name}", np.frombuffer(file.getbuffer(), np.uint8))


def build_concepts(build: Build) -> None:
    kb = build.kb()
    counts = {
        name: stacked(
            (pq.read_table(f, columns=SCHEMAS[name].names) for f in build.files(name)), SCHEMAS[name]
        )
        for name in COUNTS
    }
    if kb.settings["language"] in ("en", "simple") and build.files("prose"):
        counts["isa"] = pa.concat_tables([counts["isa"], mine_hearst(build, kb)])
    write_concepts(kb, counts)


def stored_table(kb: KnowledgeBase, name: str) -> pq.ParquetFile:
    """The knowledge base's own ``isa``, ``roles`` or ``words``: given or mined, and without the starter's."""
    return pq.ParquetFile(pa.BufferReader(pa.py_buffer(kb.part(PART)[f"table.{name}"])))


def count_tables(kb: KnowledgeBase) -> dict[str, Iterator[tuple[Any, ...]]]:
    """The rows of each of those tables, for export. A knowledge base without concepts has none."""

    def rows(name: str) -> Iterator[tuple[Any, ...]]:
        for batch in stored_table(kb, name).iter_batches():
            yield from zip(*(column.to_pylist() for column in batch.columns), strict=True)

    return {name: rows(name) for name in COUNTS if kb.has(PART)}
