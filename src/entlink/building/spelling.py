"""The two indexes of near spellings."""

import numpy as np
import pyarrow as pa
from scipy import sparse

from entlink.building.context import BATCH_ROWS, Build
from entlink.kb import layout
from entlink.kb.base import KnowledgeBase
from entlink.kb.spelling import MAX_GRAMS, MAX_LETTERS, MIN_LETTERS, add_grams, deletion_key
from entlink.kb.writing import PartWriter, write_part
from entlink.kernels import workshop
from entlink.text.alphabet import alphabet
from entlink.text.phrases import make_index
from entlink.text.tokens import NUMBER, Tokens, fold_into, tokenize

MAX_WORDS = 100_000
MAX_CATALOGUE_ALIASES, MAX_WIKI_ALIASES = 3_000_000, 300_000  # those of the best known entities are kept


@workshop
def _deletions(tokens: Tokens, table: np.ndarray, keys: np.ndarray, words: np.ndarray) -> int:
    letters, count = np.empty(MAX_LETTERS, np.uint32), 0
    for row in tokens.rows[:-1]:
        size = fold_into(tokens.chars, row.start, row.end, table, letters, 0)
        if MIN_LETTERS <= size < MAX_LETTERS and row.shape != NUMBER:
            for omitted in range(1, size + 1):  # a slip in the first letter makes another word
                keys[count], words[count] = deletion_key(letters, size, omitted), row.hash
                count += 1
    return count


@workshop
def _grams(tokens: Tokens, table: np.ndarray, buckets: int, bounds: np.ndarray, out: np.ndarray) -> None:
    letters, rows = np.empty(MAX_GRAMS, np.uint32), tokens.rows
    for alias in range(len(bounds) - 1):
        grams, count = out[bounds[alias] : bounds[alias] + MAX_GRAMS], 0
        for token in range(tokens.offsets[alias], tokens.offsets[alias + 1]):
            size = fold_into(tokens.chars, rows[token].start, rows[token].end, table, letters, 0)
            count = add_grams(letters, size, buckets, grams, count)
        bounds[alias + 1] = bounds[alias] + count


def _write_deletions(kb: KnowledgeBase, out: PartWriter, aliases: np.ndarray) -> None:
    """Index the commonest words of the names. Where two share a deletion, the commoner one wins."""
    uses, column = np.zeros(len(kb.words) + 1), kb.part("names").strings("alias").arrow()
    for start in range(0, len(aliases), BATCH_ROWS):
        words = kb.words.numbers(tokenize(column.take(aliases[start : start + BATCH_ROWS]).to_pylist()))
        uses += np.bincount(words % len(uses), minlength=len(uses))
    chosen = np.argsort(-uses[:-1], kind="stable")[: min(MAX_WORDS, np.count_nonzero(uses[:-1]))]
    tokens = tokenize(kb.words.texts.arrow().take(chosen).to_pylist())
    keys, words = np.empty((2, 2 * len(tokens.chars)), np.uint64)
    keys, firsts = np.unique(keys[: _deletions(tokens, alphabet(), keys, words)], return_index=True)
    out.add_index("deletions", make_index(keys))
    out.add("words", words[firsts])


def gram_index(
    column: pa.Array, aliases: np.ndarray
) -> tuple[np.ndarray, np.ndarray, np.ndarray, np.ndarray]:
    """The ``starts``, ``postings``, ``weights`` and ``norms`` of a Spelling over some rows of a column."""
    buckets = min(1 << 20, 16 * len(aliases) + 4096)
    pieces = [sparse.csr_array((0, buckets), dtype=np.int8)]
    for start in range(0, len(aliases), BATCH_ROWS):
        tokens = tokenize(column.take(aliases[start : start + BATCH_ROWS]).to_pylist())
        bounds, grams = np.zeros(len(tokens.offsets), np.int64), np.empty(2 * len(tokens.chars), np.int32)
        _grams(tokens, alphabet(), buckets, bounds, grams)
        ones = np.ones(bounds[-1], np.int8)
        pieces.append(sparse.csr_array((ones, grams[: bounds[-1]], bounds), (len(bounds) - 1, buckets)))
    matrix = sparse.vstack(pieces, "csc")
    weights = (1 + np.log((1 + len(aliases)) / (1 + np.diff(matrix.indptr)))).astype(np.float32)
    norms = np.sqrt(matrix @ weights**2).astype(np.float32)
    return matrix.indptr.astype(np.int64), matrix.indices.astype(np.int32), weights, norms


def _write_grams(kb: KnowledgeBase, out: PartWriter, aliases: np.ndarray) -> None:
    names = kb.part("names")
    index = gram_index(names.strings("alias").arrow(), aliases)
    for name, array in zip(("starts", "postings", "weights", "norms"), index, strict=True):
        out.add(name, array)
    out.add("aliases", aliases.astype(np.int32))
    out.add("entities", (np.searchsorted(names["alias.starts"], aliases, "right") - 1).astype(np.int32))


def build_spelling(build: Build) -> None:
    kb = build.kb()
    routes = kb.part("names")["alias.routes"]
    from_catalogue = routes & layout.CATALOGUE > 0
    from_wiki = ~from_catalogue & (routes & (layout.TITLE | layout.LABEL) > 0) & build.models
    aliases = np.union1d(
        np.flatnonzero(from_catalogue)[:MAX_CATALOGUE_ALIASES], np.flatnonzero(from_wiki)[:MAX_WIKI_ALIASES]
    )
    with write_part(build.folder, "spelling") as out:
        _write_deletions(kb, out, aliases)
        _write_grams(kb, out, aliases)
