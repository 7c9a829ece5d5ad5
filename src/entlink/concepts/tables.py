"""The tables from which a network is compiled, and the starter's."""

from collections.abc import Iterable
from functools import cache
from typing import NamedTuple

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from entlink.concepts.network import STARTER
from entlink.sources import SCHEMAS, plan
from entlink.sources.records import ALIAS
from entlink.sources.tables import CountsShard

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


def flat(lists: pa.Array | pa.ChunkedArray) -> tuple[np.ndarray, np.ndarray, pa.Array]:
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


@cache
def starter_nouns() -> pa.Array:
    """The nouns of English."""
    shard = CountsShard(STARTER / "roles.tsv.xz", 0, "roles")
    roles = stacked((table for _, table in shard.read()), SCHEMAS["roles"])
    return roles["term"].filter(pc.equal(roles["role"], "noun")).combine_chunks()


def starter_tables() -> Tables:
    """The starter's entities and lexicon, as they ship."""
    read = [item for shard in plan([STARTER]).shards for item in shard.read()]
    found = {
        name: stacked((table for kind, table in read if kind == name), SCHEMAS[name])
        for name in ("records", *COUNTS)
    }
    records = found.pop("records")
    rows, _, links = flat(records["links"])
    columns = {name: records[name] for name in ENTITIES.names}
    columns["links"] = nested(rows, links.field("target"), len(records))
    return Tables(pa.table(columns, ENTITIES), **found)
