"""The semantic network: from a phrase to its readings, senses and concepts, as flat arrays.

A *term* is any known phrase. It has *readings*: a part that it can play, with a *sense*. A sense is an
entity, an instance of the isA table, or a verb, adjective or attribute; it has weighted *concepts*, and an
entity's sense also has *keywords*. Concepts are grouped in *clusters*, which have co-occurring neighbours.
"""

from dataclasses import dataclass
from functools import cached_property
from pathlib import Path
from typing import TYPE_CHECKING, Any, NamedTuple

import numpy as np

from entlink.concepts.english import SOMEBODY
from entlink.kb.store import Part, Strings
from entlink.kernels import freeze
from entlink.text.phrases import PhraseIndex, find_keys, phrase_keys

if TYPE_CHECKING:
    from entlink.kb.writing import PartWriter

STARTER = Path(__file__).parent.parent / "starter"
REVISION = 2  # of the arrays below
PART = "concepts"
OWN_USES = 300.0  # what a catalogue's name counts for, so that it comes before the starter's
DIMENSIONS = 96
VECTOR_SCALE = 256.0  # vectors of length one are stored as int8, times this

#: ``word`` is the row of the lemma's vector, or -1. ``weight`` is how telling the term is, about 1 at most.
#: ``bond`` is the log odds that its tokens are one unit. ``concept`` is the concept that it names, or -1.
#: ``marks`` has the bits below.
TERM = np.dtype([("word", "i4"), ("concept", "i4"), ("weight", "f4"), ("bond", "f4"), ("marks", "i4")])
PLURAL, GIVEN_NAME, FAMILY_NAME = 1, 2, 4
KIND = 8  # a common noun that is itself a concept with several instances
#: ``mass`` is in proportion to P(reading | term). ``capital`` is the share of its uses with a capital.
READING = np.dtype([("sense", "i4"), ("part", "i4"), ("mass", "f4"), ("capital", "f4")])
#: ``word`` is the row of its vector and ``noun`` that of its name, or -1. ``level`` favours everyday names.
CONCEPT = np.dtype([("cluster", "i4"), ("word", "i4"), ("noun", "i4"), ("level", "f4")])
EDGE = np.dtype([("to", "i4"), ("weight", "f4")])


class Graph(NamedTuple):
    """What kernels read. Each ``*_at`` holds where a row's items start, then the end."""

    terms: np.ndarray  # TERM
    readings_at: np.ndarray  # by term
    readings: np.ndarray  # READING
    kinds_at: np.ndarray  # by sense
    kinds: np.ndarray  # EDGE to a concept: P(c | sense)
    keywords_at: np.ndarray  # by sense
    keywords: np.ndarray  # EDGE to a word
    concepts: np.ndarray  # CONCEPT
    vectors: np.ndarray  # int8, by word
    neighbours_at: np.ndarray  # by cluster
    neighbours: np.ndarray  # EDGE to a cluster: P(C2 | C1)
    labels: np.ndarray  # by cluster: the concept that names it
    members_at: np.ndarray  # by concept
    members: np.ndarray  # EDGE to a row of ``instance_names``: P(e | c)


class Edges(NamedTuple):
    """Weighted concepts of some terms, with repeats and in no order."""

    at: np.ndarray  # by term
    concept: np.ndarray
    weight: np.ndarray


@dataclass(frozen=True)
class Network:
    index: PhraseIndex  # a term is its key's place
    graph: Graph
    concept_names: Strings
    instance_names: Strings

    def __post_init__(self) -> None:
        freeze(*self.graph)

    @cached_property
    def somebody(self) -> int:
        """The term that stands in for an unknown person's name."""
        return int(find_keys(self.index, phrase_keys([SOMEBODY]))[0])

    @classmethod
    def read(cls, part: Part) -> "Network":
        graph = Graph(*(part[field] for field in Graph._fields))
        return cls(part.index("index"), graph, part.strings("concept_names"), part.strings("instance_names"))

    def write(self, writer: "PartWriter") -> None:
        writer.settings["revision"] = REVISION
        writer.add_index("index", self.index)
        for field, array in self.graph._asdict().items():
            writer.add(field, array)
        writer.add_strings("concept_names", self.concept_names.arrow())
        writer.add_strings("instance_names", self.instance_names.arrow())


def records(dtype: np.dtype, *columns: np.ndarray | float) -> np.ndarray:
    """A structured array from its columns, the first of which gives the length."""
    rows = np.empty(np.size(columns[0]), dtype)
    for name, column in zip(dtype.names or (), columns, strict=True):
        rows[name] = column
    return rows


def gather(starts: np.ndarray, rows: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    """The items of some rows: for each item, its row's place in ``rows`` and its own place."""
    first = starts[rows]
    sizes = starts[rows + 1] - first
    owners = np.repeat(np.arange(len(rows)), sizes)
    return owners, np.arange(len(owners)) + (first - sizes.cumsum() + sizes)[owners]


def as_strings(texts: Any) -> Strings:
    """An Arrow column as a stored one."""
    import pyarrow as pa

    _, offsets, data = pa.concat_arrays([texts.cast(pa.large_string())]).buffers()
    return Strings(np.frombuffer(data or b"", np.uint8), np.frombuffer(offsets, np.int64)[: len(texts) + 1])


def by_term(found: list[tuple[np.ndarray, np.ndarray]], size: int) -> tuple[np.ndarray, np.ndarray]:
    """From pairs of terms and their readings: where each term's readings start, and the readings."""
    terms, rows = (np.concatenate(column) for column in zip(*found, strict=True))
    order = np.argsort(terms, kind="stable")
    return np.concatenate([[0], np.bincount(terms, minlength=size).cumsum()]), rows[order]
