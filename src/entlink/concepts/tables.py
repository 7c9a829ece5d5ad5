"""The tables from which a network is compiled, and the starter's."""

from collections.abc import Iterable
from functools import cache
from typing import NamedTuple, TypeAlias

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from entlink.concepts.network import STARTER
from entlink.sources import SCHEMAS, plan
from entlink.sources.records import ALIAS
from entlink.sources.tables import CountsShard

Column: TypeAlias = pa.Array | pa.ChunkedArray

COUNTS = ("isa", "roles", "words")
TEXTS = pa.list_(pa.string())
ENTITIES = pa.schema(
    [
        ("name", pa.string()),
        ("description", pa.string()),
        ("popularity", pa.float32()),
        ("aliases", pa.list_(ALIAS)),
        ("types", TEXTS),  # the most typical first
        ("categories", TEXTS),
        ("keywords", TEXTS),
        ("links", TEXTS),  # names
        ("everyday", pa.bool_()),  # a sense of a word, which takes a share of its uses and adds few
    ]
)


class Tables(NamedTuple):
    """``entities`` follows ENTITIES, and the others the sources' schemas."""

    entities: pa.Table = ENTITIES.empty_table()
    isa: pa.Table = SCHEMAS["isa"].empty_table()
    roles: pa.Table = SCHEMAS["roles"].empty_table()
    words: pa.Table = SCHEMAS["words"].empty_table()

    def joined(self, other: "Tables") -> "Tables":
        return Tables(*(pa.concat_tables(pair) for pair in zip(self, other, strict=True)))


def flags(values: Column) -> np.ndarray:
    """A column of truth values as a mask, with null as false."""
    return values.fill_null(False).to_numpy(zero_copy_only=False)


def unqualified(names: Column) -> Column:
    return pc.replace_substring_regex(names, r" \([^()]*\)$", "")


def flat(lists: Column) -> tuple[np.ndarray, np.ndarray, pa.Array]:
    """The items of a column of lists: each one's row, its place in that row, and its value."""
    rows = pc.list_parent_indices(lists).to_numpy()
    values = pc.list_flatten(lists)
    places = np.arange(len(rows)) - np.searchsorted(rows, rows)
    return rows, places, values.combine_chunks() if isinstance(values, pa.ChunkedArray) else values


def nested(rows: np.ndarray, values: pa.Array, size: int) -> pa.Array:
    """The column of ``size`` lists that holds each value in its row, in the order given."""
    order = np.argsort(rows, kind="stable")
    starts = np.searchsorted(rows[order], np.arange(size + 1)).astype(np.int32)
    return pa.ListArray.from_arrays(starts, values.take(order))


def stacked(tables: Iterable[pa.Table], schema: pa.Schema) -> pa.Table:
    return pa.concat_tables([schema.empty_table(), *tables])


def _starter_table(name: str) -> pa.Table:
    shard = CountsShard(STARTER / f"{name}.tsv.xz", 0, name)
    return stacked((table for _, table in shard.read()), SCHEMAS[name])


@cache
def starter_concepts() -> pa.Array:
    return pc.unique(_starter_table("isa")["concept"])


@cache
def starter_nouns() -> pa.Array:
    """The nouns of English."""
    roles = _starter_table("roles")
    return roles["term"].filter(pc.equal(roles["role"], "noun")).combine_chunks()


def starter_tables() -> Tables:
    """The starter's entities and lexicon, as they ship."""
    shards = plan([STARTER / "catalogue.jsonl.xz"]).shards
    read = (table for shard in shards for _, table in shard.read())
    records = stacked(read, SCHEMAS["records"])
    linking, _, links = flat(records["links"])
    named, _, aliases = flat(records["aliases"])
    labelled, _, labels = flat(records["labels"])
    chinese = pa.StructArray.from_arrays(
        [labels.field("text"), pa.nulls(len(labels), pa.float32())], fields=list(ALIAS)
    )
    columns = {name: records[name] for name in records.column_names} | {
        "aliases": nested(np.append(named, labelled), pa.concat_arrays([aliases, chinese]), len(records)),
        "links": nested(linking, links.field("target"), len(records)),
        "everyday": np.zeros(len(records), bool),
    }
    return Tables(pa.table(columns).select(ENTITIES.names).cast(ENTITIES), *map(_starter_table, COUNTS))
