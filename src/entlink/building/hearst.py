"""isA pairs from running English text, by the patterns of Hearst (1992).

    Cs such as A, B and C      such Cs as A      A and other Cs
    Cs, including A            Cs, especially A

The concept must be a plural noun, and the instance a name in the knowledge base or a noun.
"""

from functools import partial
from pathlib import Path

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc
import pyarrow.parquet as pq

from entlink.building.context import Build
from entlink.concepts.definitions import Definitions, singular
from entlink.concepts.english import FUNCTION_PATTERN
from entlink.concepts.tables import flags, flat, stacked, starter_nouns
from entlink.kb.base import KnowledgeBase
from entlink.parallel import chunks
from entlink.sources.records import SCHEMAS
from entlink.text.phrases import find_keys, phrase_keys

MAX_WORDS = 4  # of an instance
BATCH_BYTES = 1 << 24
REACH = 160  # characters after a cue

_CUE = r" (such as|including|especially|and other|or other) "
_SUCH = r"\b[Ss]uch ((?:\pL+ )?\pL+s) as "
_START = r"(?s)^.*(?:[;:()\n\"]|\. )|,$"
_STOP = r"(?s)\.?[;:()\n\"].*|\. .*|\.$"
# In "cars for families such as …" the list may belong to either noun.
_ATTACHED = r"\pL{2}s (?:of|in|for|with|on|from|to|by|at) (?:[^ ,]+ ){0,2}[^ ,]+$"
_NEXT = rf"^(?:{FUNCTION_PATTERN}\b.*|\pL+ed\b.*)?$"  # what may follow a whole noun phrase


def _instances(kb: KnowledgeBase, items: pa.Array) -> pa.Array:
    """The longest name or noun that opens each item and is its whole noun phrase, or null."""
    found = pa.nulls(len(items), pa.string())
    for size in range(1, MAX_WORDS + 1):
        parts = pc.extract_regex(items, rf"^(?P<name>(?:[^ ]+ ){{{size - 1}}}[^ ]+) ?(?P<rest>.*)")
        name, rest = (pc.struct_field(parts, field).fill_null("") for field in ("name", "rest"))
        lower = pc.utf8_lower(name)
        noun = pc.if_else(pc.equal(name, lower), singular(lower), lower)
        known = flags(pc.is_in(noun, starter_nouns())) | (
            find_keys(kb.names.index, phrase_keys(name.to_pylist())) >= 0
        )
        known &= flags(pc.match_substring_regex(rest, _NEXT)) & flags(
            pc.match_substring_regex(name, r"\pL\pL")
        )
        known &= ~flags(pc.match_substring_regex(lower, rf"(?:^| ){FUNCTION_PATTERN}$"))
        found = pc.if_else(known, noun, found)
    return found


def _cued(texts: pa.Array) -> pa.Array:
    return texts.filter(pc.match_substring_regex(texts, "[Ss]uch |including |especially | other "))


def _sides(texts: pa.Array) -> tuple[pa.Array, pa.Array]:
    """For each cue, its clause up to it, and its clause from it on."""
    marked = pc.replace_substring_regex(_cued(texts), _SUCH, r"\1 such as ")
    _, places, pieces = flat(pc.split_pattern(pc.replace_substring_regex(marked, _CUE, "\x00\\1 "), "\x00"))
    cues = np.flatnonzero(places > 0)
    before = pc.utf8_slice_codeunits(pieces.take(cues - 1), -REACH // 2)
    after = pc.utf8_slice_codeunits(pieces.take(cues), 0, REACH)
    return pc.replace_substring_regex(before, _START, ""), pc.replace_substring_regex(after, _STOP, "")


def hearst_pairs(kb: KnowledgeBase, texts: pa.Array) -> pa.Table:
    """A row of the isA table for each match in some texts. A doubtful match counts half."""
    before, after = _sides(texts)
    backward = pc.match_substring_regex(after, "^(?:and|or) other ")
    sure = flags(backward) | flags(pc.starts_with(after, "such as")) & ~flags(
        pc.match_substring_regex(before, _ATTACHED)
    )
    after = pc.replace_substring_regex(after, r"^(?:such as|including|especially|\pL+ other) ", "")
    head = pc.struct_field(pc.extract_regex(after, r"^(?P<words>(?:[a-z-]+ ){0,2}?[a-z]+s)\b"), "words")
    last = pc.replace_substring_regex(before, rf"^.*\b(?:{FUNCTION_PATTERN}|\pL+ed) ", "")
    lists = pc.replace_substring_regex(pc.if_else(backward, last, after), r"(,? (?:and|or) [^,]*),.*", r"\1")
    phrases = pc.if_else(backward, head, before).fill_null("")
    where, _, concepts = Definitions(phrases[:0]).concepts(pc.utf8_lower(phrases), plural=True)
    match, _, items = flat(pc.split_pattern_regex(lists.take(where), r",? and |,? or |, "))
    instances = _instances(kb, pc.replace_substring_regex(items, r"^(?:the|an?) ", ""))
    counts = np.where(sure[where[match]], 1.0, 0.5)
    pairs = pa.table([concepts.take(match), instances, counts], schema=SCHEMAS["isa"])
    return pairs.filter(pc.not_equal(pairs["concept"], pairs["instance"]))


def confirmed(pairs: pa.Table) -> pa.Table:
    """Summed pairs without those that rest on one doubtful match."""
    return pairs.filter(pc.field("count") >= 1)


def summed(table: pa.Table) -> pa.Table:
    """One row for each distinct key, in order of first appearance, with the sum of its counts."""
    keys = table.column_names[:-1]
    totals = table.group_by(keys, use_threads=False).aggregate([("count", "sum")])
    return (
        totals.select([*keys, "count_sum"]).rename_columns(table.column_names).cast(table.schema, safe=False)
    )


def _mine_files(kb: KnowledgeBase, files: list[Path]) -> pa.Table:
    columns = (pq.read_table(file, columns=["text"], use_threads=False)["text"] for file in files)
    lines = (flat(pc.split_pattern(_cued(column), "\n"))[2] for column in columns)
    batches = chunks(map(_cued, lines), BATCH_BYTES, lambda texts: texts.nbytes)
    return summed(stacked((hearst_pairs(kb, pa.concat_arrays(batch)) for batch in batches), SCHEMAS["isa"]))


def mine_hearst(build: Build, kb: KnowledgeBase) -> pa.Table:
    """The isA counts of a build's prose."""
    found = build.workers.map(partial(_mine_files, kb), build.shards("prose"))
    return confirmed(summed(stacked(found, SCHEMAS["isa"])))
