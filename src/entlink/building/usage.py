"""The second map: how each word and name is used in running prose."""

from functools import partial
from pathlib import Path

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc
from numba import njit

from entlink.building.context import BATCH_ROWS, Build, write_staged
from entlink.building.prose import Prose, read_prose
from entlink.kb import layout
from entlink.kb.base import KnowledgeBase
from entlink.kb.names import Names
from entlink.kb.rows import ranges
from entlink.kb.writing import write_part
from entlink.progress import track
from entlink.text import alphabet as abc
from entlink.text.casing import has_capital
from entlink.text.phrases import bucket, find_keys, find_phrases, phrase_keys, token_keys
from entlink.text.tokens import SENTENCE, Tokens

WORD_COUNTS = pa.schema(
    [("key", pa.uint64()), ("text", pa.string())]
    + [(name, pa.int64()) for name in ("uses", "inside", "capital")]
)


@njit(cache=True, nogil=True)
def _tally_words(rows: np.ndarray, keys: np.ndarray, slots: np.ndarray, out: np.ndarray) -> int:
    """For each distinct word: its first token, its uses, those inside a sentence, those with a capital."""
    count = 0
    for token in range(len(rows) - 1):
        slot = bucket(keys[token], len(slots))
        while slots[slot] >= 0 and keys[out[slots[slot], 0]] != keys[token]:
            slot = (slot + 1) % len(slots)
        if slots[slot] < 0:
            slots[slot], out[count, 0] = count, token
            count += 1
        word = slots[slot]
        out[word, 1] += 1
        if not rows[token].gap & (SENTENCE | abc.QUOTE):
            out[word, 2] += 1
            out[word, 3] += has_capital(rows[token].shape)
    return count


def count_words(tokens: Tokens) -> pa.Table:
    """A batch's distinct words, in the columns of WORD_COUNTS."""
    keys, tally = token_keys(tokens), np.zeros((len(tokens.rows), 4), np.int64)
    tally = tally[: _tally_words(tokens.rows, keys, np.full(len(keys) + 64, -1, np.int32), tally)]
    firsts = tokens.rows[tally[:, 0]]
    starts, places = ranges(firsts["start"], firsts["end"] + 1)
    chars = tokens.chars[places]
    chars[starts[1:] - 1] = ord("\n")
    words = pc.split_pattern(pa.array([chars.tobytes().decode("utf-32-le").lower()]), "\n").flatten()[:-1]
    return pa.table([keys[tally[:, 0]], words, *tally[:, 1:].T], schema=WORD_COUNTS)


@njit(cache=True, nogil=True)
def _tally_names(
    tokens: Tokens, found: np.ndarray, names: Names, owners: np.ndarray, slots: np.ndarray, out: np.ndarray
) -> int:
    """For each distinct name: its number; uses where it could have been a link; uses inside a sentence;
    capitalised ones; those with no capitalised neighbour. ``owners`` is -1 for a page without links."""
    rows, page, count = tokens.rows, 0, 0
    for row in range(len(found)):
        first, end, name = found[row, 0], found[row, 1], found[row, 2]
        while first >= tokens.offsets[page + 1]:
            page += 1
        slot = name % len(slots)
        while slots[slot] >= 0 and out[slots[slot], 0] != name:
            slot = (slot + 1) % len(slots)
        if slots[slot] < 0:
            slots[slot], out[count, 0] = count, name
            count += 1
        at = slots[slot]
        if owners[page] >= 0 and names.senses[names.starts[name]].entity != owners[page]:
            out[at, 1] += 1
        if not rows[first].gap & (SENTENCE | abc.QUOTE):
            out[at, 2] += 1
            if has_capital(rows[first].shape):
                out[at, 3] += 1
                before = rows[first].gap == abc.SPACE and not rows[first - 1].gap & SENTENCE
                before = before and has_capital(rows[first - 1].shape)
                out[at, 4] += not (before or (rows[end].gap == abc.SPACE and has_capital(rows[end].shape)))
    return count


def _count_names(kb: KnowledgeBase, prose: Prose) -> np.ndarray:
    found = find_phrases(kb.names.index, prose.tokens, abc.NEWLINE)
    has_links = np.bincount(prose.link_pages, minlength=len(prose.entities)) > 0
    owners = np.where(has_links, prose.entities, -1).astype(np.int32)
    slots, tally = np.full(len(found) * 5 // 4 + 1, -1, np.int32), np.zeros((len(found), 5), np.int32)
    return tally[: _tally_names(prose.tokens, found, kb.names, owners, slots, tally)].copy()


def _count_file(kb: KnowledgeBase, folder: Path, file: Path) -> np.ndarray:
    prose = read_prose(kb, file)
    write_staged(count_words(prose.tokens), folder / f"{file.parent.stem}-{file.name}")
    return _count_names(kb, prose)


def _add_tables(build: Build, kb: KnowledgeBase, usage: np.ndarray) -> None:
    """Add the counts of any names.tsv."""
    for batch in build.batches("SELECT text, linked, occurs, capital, alone FROM names"):
        numbers = find_keys(kb.names.index, phrase_keys(batch["text"].to_pylist()))
        values = np.column_stack([column.fill_null(-1) for column in batch.columns[1:]])[numbers >= 0]
        numbers = numbers[numbers >= 0]
        np.add.at(usage[:, : layout.CAPITAL_SHARE], numbers, values[:, : layout.CAPITAL_SHARE].clip(0))
        np.maximum.at(usage[:, layout.CAPITAL_SHARE :], numbers, values[:, layout.CAPITAL_SHARE :])


def build_usage(build: Build) -> None:
    """Store each name's usage, and leave the counts of the prose's words in the view ``prose_words``."""
    kb, folder, files = build.kb(), build.scratch("words"), build.files("prose")
    usage = np.zeros((len(kb.names.index.keys), 4), np.float32)
    results = build.workers.map(partial(_count_file, kb, folder), files)
    for tally in track(results, "Counting words and names", len(files)):
        usage[tally[:, 0]] += tally[:, 1:]
    build.view("prose_words", sorted(folder.iterdir()), WORD_COUNTS)
    for first in range(0, len(usage), BATCH_ROWS):  # the counts turn into the stored columns, in place
        rows = usage[first : first + BATCH_ROWS]
        occurs, inside, capital, alone = rows.T.copy()
        rows[:, layout.LINKED], rows[:, layout.OCCURS] = (
            kb.part("names")["linked"][first:][: len(rows)],
            occurs,
        )
        rows[:, layout.CAPITAL_SHARE] = np.where(inside > 1, (capital + 0.25) / (inside + 0.5), -1)
        rows[:, layout.ALONE_SHARE] = np.where(capital > 1, (alone + 0.25) / (capital + 0.5), -1)
    _add_tables(build, kb, usage)
    with write_part(build.folder, "usage") as out:
        out.add("names", usage)
