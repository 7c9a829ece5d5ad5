"""The one record type that every source becomes, as Arrow columns, and what a list of sources amounts to."""

from collections.abc import Iterator
from dataclasses import dataclass, field
from typing import Any, Protocol

import pyarrow as pa

ENTITY, REDIRECT, DISAMBIGUATION = 0, 1, 2

LINK = pa.struct(
    [
        ("target", pa.string()),  # an id, or a title normalised as the wiki would; may be a redirect
        ("anchor", pa.string()),  # the shown text with its trail; null in a catalogue
        ("start", pa.int32()),  # code points into ``text``; -1 outside running prose
        ("end", pa.int32()),
    ]
)
ALIAS = pa.struct([("text", pa.string()), ("count", pa.float32())])  # count is null where none was given
LABEL = pa.struct([("lang", pa.string()), ("text", pa.string())])

#: Every table that a shard can yield. A field that a source lacks is null.
SCHEMAS: dict[str, pa.Schema] = {
    "records": pa.schema(
        [
            ("id", pa.string()),
            ("kind", pa.int8()),
            ("name", pa.string()),  # null for a wiki page, whose name is its id
            ("target", pa.string()),  # where a redirect leads
            ("page", pa.int64()),  # the wiki's page id
            ("qid", pa.string()),
            ("url", pa.string()),
            ("description", pa.string()),
            ("popularity", pa.float32()),
            ("aliases", pa.list_(ALIAS)),
            ("labels", pa.list_(LABEL)),
            ("types", pa.list_(pa.string())),
            ("categories", pa.list_(pa.string())),
            ("keywords", pa.list_(pa.string())),
            ("redirects", pa.list_(pa.string())),  # further ids of this entity, in a catalogue
            ("text", pa.string()),  # running prose without markup, a paragraph a line
            ("links", pa.list_(LINK)),
        ]
    ),
    "properties": pa.schema(
        [
            ("page", pa.int64()),
            ("qid", pa.string()),
            ("disambiguation", pa.bool_()),
            ("description", pa.string()),
        ]
    ),
    "langlinks": pa.schema([("page", pa.int64()), ("lang", pa.string()), ("text", pa.string())]),
    "names": pa.schema(
        [
            ("text", pa.string()),
            ("linked", pa.float32()),
            ("occurs", pa.float32()),
            ("capital", pa.float32()),  # the share of uses within a sentence that are capitalised
            ("alone", pa.float32()),  # the share of those with no capitalised neighbour
        ]
    ),
    "isa": pa.schema([("concept", pa.string()), ("instance", pa.string()), ("count", pa.float32())]),
    "roles": pa.schema([("term", pa.string()), ("role", pa.string()), ("count", pa.float32())]),
    "words": pa.schema(
        [("term", pa.string()), ("role", pa.string()), ("target", pa.string()), ("count", pa.float32())]
    ),
    "problems": pa.schema([("id", pa.string()), ("problem", pa.string())]),  # pages read only in part
}


class Shard(Protocol):
    """A piece of a source that one worker reads alone. Picklable; ``repr`` identifies its input."""

    @property
    def source(self) -> int:
        """The place of its source in the build: later ones win a merge. A wiki's files share one."""

    @property
    def size(self) -> int:
        """Bytes on disk."""

    def read(self) -> Iterator[tuple[str, pa.Table]]:
        """Tables of bounded size, each with its name in ``SCHEMAS``."""


@dataclass
class Plan:
    """The shards of some sources, and what the sources say of the knowledge base as a whole."""

    shards: list[Shard] = field(default_factory=list)
    sources: list[str] = field(default_factory=list)  # file names, without their folders
    #: Any of ``language``, ``mentions`` (names or all), ``url`` (a pattern with ``{id}``) and ``credit``.
    settings: dict[str, Any] = field(default_factory=dict)
    url_source: int | None = None  # the source whose entities the URL pattern is for
