"""Each entity's profile: the words that tell that a text is about it."""

import shutil
from functools import partial
from pathlib import Path

import numpy as np
import pyarrow as pa
from scipy import sparse

from entlink.building.context import Build, write_staged
from entlink.building.prose import Prose, read_prose
from entlink.building.words import tokenized
from entlink.kb import layout
from entlink.kb.base import KnowledgeBase
from entlink.kb.rows import heads
from entlink.kb.store import Rows, Strings
from entlink.kb.writing import write_part
from entlink.models.sparse import top_of_rows
from entlink.progress import track
from entlink.text.tokens import Tokens, tokenize

PROFILE_SIZE = 48
WINDOW = 8  # content words on each side of a link
CONTEXTS = 200  # about how many of an entity's links are read
NEIGHBOURS = 8  # the linking entities, and the linked ones, that lend it the words of their names
CHUNK = 1 << 15

_TRIPLES = pa.schema([("entity", pa.int32()), ("word", pa.int32()), ("weight", pa.float32())])


def word_bags(kb: KnowledgeBase, tokens: Tokens, weights: np.ndarray | None = None) -> sparse.csr_array:
    """A row of word counts for each text."""
    words = kb.words.content(tokens)[:-1]
    kept = words >= 0
    values = np.ones(kept.sum(), np.float32) if weights is None else weights[kept]
    bounds = np.append(0, np.cumsum(kept))[tokens.offsets]
    bags = sparse.csr_array((values, words[kept], bounds), (len(bounds) - 1, len(kb.words)))
    bags.sum_duplicates()
    return bags


def _column_bags(kb: KnowledgeBase, column: Strings) -> sparse.csr_array:
    empty = sparse.csr_array((0, len(kb.words)), dtype=np.float32)
    return sparse.vstack([empty, *(word_bags(kb, tokens) for _, tokens in tokenized(column))], "csr")


def _weighted(kb: KnowledgeBase, counts: sparse.csr_array, size: int) -> sparse.csr_array:
    """The best words by damped count times IDF."""
    values = np.log1p(counts.data) * kb.words.traits[counts.indices, layout.WEIGHT]
    return top_of_rows(sparse.csr_array((values, counts.indices, counts.indptr), counts.shape), size)


def _page_words(kb: KnowledgeBase, prose: Prose) -> tuple[np.ndarray, np.ndarray, np.ndarray]:
    """A page's own words. Those of its lead count most."""
    offsets = prose.tokens.offsets
    places = np.arange(offsets[-1], dtype=np.float32) - np.repeat(offsets[:-1], np.diff(offsets))
    best = _weighted(
        kb, word_bags(kb, prose.tokens, (0.25 + 1 / (1 + places / 60)).astype(np.float32)), 64
    ).tocoo()
    return prose.entities[best.row], best.col, np.expm1(best.data / kb.words.traits[best.col, layout.WEIGHT])


def _link_words(kb: KnowledgeBase, prose: Prose) -> tuple[np.ndarray, np.ndarray, np.ndarray]:
    """The words around links, from a sample of them for much-linked entities."""
    words, tokens = kb.words.content(prose.tokens), prose.tokens
    content = np.flatnonzero(words >= 0)
    popularity = kb.entities.traits[prose.link_entities, layout.POPULARITY]
    read = np.random.default_rng(0).random(len(popularity)) * popularity < CONTEXTS
    pages, origins = prose.link_pages[read], tokens.origins[prose.link_pages[read]]
    starts = tokens.rows["start"][content]
    before = np.searchsorted(starts, origins + prose.link_starts[read])[:, None] - 1 - np.arange(WINDOW)
    after = np.searchsorted(starts, origins + prose.link_ends[read])[:, None] + np.arange(WINDOW)
    around, bounds = np.hstack([before, after]), np.searchsorted(content, tokens.offsets)
    link, column = np.nonzero((around >= bounds[pages, None]) & (around < bounds[pages + 1, None]))
    damping = 0.6 / np.sqrt(np.clip(popularity[read], 4, CONTEXTS) / 4)
    return prose.link_entities[read][link], words[content[around[link, column]]], damping[link]


def _read_shard(kb: KnowledgeBase, folder: Path, files: list[Path]) -> None:
    for file in files:
        prose = read_prose(kb, file)
        columns = map(np.concatenate, zip(_page_words(kb, prose), _link_words(kb, prose), strict=True))
        table = pa.table(dict(zip(_TRIPLES.names, columns, strict=True))).cast(_TRIPLES, safe=False)
        write_staged(table, folder / f"{file.parent.stem}-{file.name}")


def _membership(rows: Rows, first: int, end: int, width: int, most: int) -> sparse.csr_array:
    """Rows ``first`` to ``end`` as a matrix of ones, with the first ``most`` entries of each."""
    starts, values = heads(rows, np.arange(first, end), most)
    return sparse.csr_array((np.ones(len(values), np.float32), values, starts), (end - first, width))


def _alias_words(kb: KnowledgeBase, first: int, end: int) -> sparse.csr_array:
    """A one for each word of the aliases that a catalogue gives these entities."""
    names = kb.part("names")
    starts = names["alias.starts"][first : end + 1]
    rows = starts[0] + np.flatnonzero(names["alias.routes"][starts[0] : starts[-1]] & layout.CATALOGUE)
    bags = word_bags(kb, tokenize(names.strings("alias").arrow().take(rows).to_pylist()))
    merged = sparse.csr_array(
        (bags.data, bags.indices, bags.indptr[rows.searchsorted(starts)]), (end - first, len(kb.words))
    )
    merged.sum_duplicates()
    return merged.sign()


def _kinds(kb: KnowledgeBase, first: int, own: sparse.csr_array, profiles: sparse.csr_array) -> np.ndarray:
    """Each entity's words that many entities share, such as "club" or "river": its own first, then its profile's."""
    traits = kb.words.traits[:-1]
    common = (
        traits[:, layout.LOWER_FREQUENCY].clip(0, 4) + (2 * traits[:, layout.IN_NAMES] - 6).clip(0, 4) - 2.5
    )
    scores = sparse.csr_array((own.sign() * 30 + profiles) * common.clip(0)[None, :])
    scores.eliminate_zeros()
    best = top_of_rows(scores, layout.KINDS - 1)
    kinds, rows = np.zeros((own.shape[0], layout.KINDS), np.uint16), best.tocoo().row
    kinds[:, 0] = 1 + (kb.entities.traits[first : first + len(kinds), layout.PERSON] > 0.4)
    kinds[rows, 1 + np.arange(best.nnz) - best.indptr[rows]] = kb.words.index.keys[best.indices]
    return kinds


def _prose_counts(build: Build, first: int, end: int, width: int) -> sparse.csr_array:
    # Whole numbers add up to the same sum in any order.
    sql = "SELECT entity, word, round(weight * 256)::INT FROM triples WHERE entity >= ? AND entity < ?"
    with build.db.cursor() as cursor:
        entity, word, weight = cursor.execute(sql, [first, end]).fetchnumpy().values()
    return sparse.csr_array((weight, (entity - first, word)), (end - first, width)) / 256


def build_profiles(build: Build) -> None:
    """Profiles from names, descriptions, types and keywords; with models, from prose and neighbours too."""
    kb, folder = build.kb(), build.scratch("profiles")
    if build.models:
        shards = build.shards("prose")
        results = build.workers.map(partial(_read_shard, kb, folder), shards)
        for _ in track(results, "Reading the words around links", len(shards)):
            pass
    build.view("unsorted_triples", sorted(folder.iterdir()), _TRIPLES)
    build.db.execute("CREATE TABLE triples AS FROM unsorted_triples ORDER BY entity")
    shutil.rmtree(folder)
    entities, descriptions = kb.entities, kb.entities.descriptions.arrow()
    named = np.diff(entities.names.offsets) > 0
    titles = sparse.csr_array(
        _column_bags(kb, entities.ids) * ~named[:, None] + _column_bags(kb, entities.names)
    )
    lists = [(entities.types, 3), (entities.keywords, 2), (entities.categories, 0.7)]
    lent = [(each.rows, weight * _column_bags(kb, each.vocabulary), 50) for each, weight in lists]
    if build.models:
        faint = 0.3 * titles
        lent += [(links, faint, NEIGHBOURS) for links in (kb.inlinks, kb.outlinks)]

    def profile(first: int) -> tuple[sparse.csr_array, np.ndarray]:
        end = min(first + CHUNK, len(entities))
        borrowed = [_membership(rows, first, end, bags.shape[0], most) @ bags for rows, bags, most in lent]
        described = word_bags(kb, tokenize(descriptions[first:end].to_pylist()))
        typed = 3 * titles[first:end] + 2 * described + borrowed[0]
        own = _prose_counts(build, first, end, len(kb.words)) + typed + _alias_words(kb, first, end)
        counts = sparse.csr_array(sum(borrowed[1:], own))
        counts.sort_indices()
        best = _weighted(kb, counts, PROFILE_SIZE)
        return best, _kinds(kb, first, typed, best)

    with write_part(build.folder, "profiles") as out:
        out.add("words.starts", np.zeros(1, np.int64))
        written = 0
        for best, kinds in build.threads.map(profile, range(0, len(entities), CHUNK)):
            levels = np.minimum(best.data * layout.WEIGHT_SCALE + 1, 2**layout.WEIGHT_BITS - 1)
            out.add(
                "words.values",
                best.indices.astype(np.uint32) << layout.WEIGHT_BITS | levels.astype(np.uint32),
            )
            out.add("words.starts", written + best.indptr[1:].astype(np.int64))
            out.add("kinds", kinds)
            written += best.nnz
    build.db.execute("DROP TABLE triples")
