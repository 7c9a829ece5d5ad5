"""Making a knowledge base's word vectors: CBOW for its own language, and a projection for each other."""

import re
from collections import Counter
from collections.abc import Iterable, Iterator
from itertools import chain
from typing import get_args

import numpy as np
import pyarrow.compute as pc
import rjieba
from scipy.sparse import csr_array

from entlink import progress
from entlink.errors import InputError, require_extra
from entlink.files import AnyPath
from entlink.formats.word2vec import read_vectors
from entlink.kb.base import KnowledgeBase
from entlink.kb.languages import language_bits
from entlink.kb.word_vectors import PART, WordVectors, longest, part_name
from entlink.kb.writing import write_part
from entlink.models.cbow import BREAK, train_cbow
from entlink.models.projection import Kind, fit_projection, power
from entlink.models.subspace import unit_rows
from entlink.neural import model_name
from entlink.options import checked_texts
from entlink.parallel import chunks
from entlink.text.tokens import HAN, tokenize

SIZE = 100  # numbers in a trained vector
MAX_WORDS = 200_000
MAX_TEXT = 300_000_000  # characters of a knowledge base's own text that are trained on
CHUNK = 200_000  # characters
MAX_TITLES = 200_000  # of the most linked entities
MIN_PAIRS = 10
ENCODED_WORDS = 32_000

_CHINESE = re.compile("[\u3400-\u9fff]+")


def _stored_text(kb: KnowledgeBase) -> Iterator[str]:
    """Its paragraphs, then each entity's name with its lead or description, the most linked first."""
    leads = (f"{kb.entities.name(number)}: {lead}" for number in range(len(kb)) if (lead := kb.lead(number)))
    size = 0
    for text in chain((example["text"] for example in kb.examples()), leads):
        yield text
        if (size := size + len(text)) > MAX_TEXT:
            return


def _numbered(texts: Iterable[str]) -> tuple[list[str], list[np.ndarray]]:
    """The distinct words, and the texts as chunks of their numbers."""
    numbers: dict[int, int] = {}
    words: list[str] = []
    numbered = []
    pieces = (text[at : at + CHUNK] for text in texts for at in range(0, len(text), CHUNK))
    for chunk in chunks(pieces, CHUNK, len):
        tokens, joined = tokenize(chunk), "\n".join(chunk)
        hashes, firsts, places = np.unique(tokens.rows["hash"][:-1], return_index=True, return_inverse=True)
        known = np.array([numbers.setdefault(key, len(numbers)) for key in hashes.tolist()], np.int32)
        new = tokens.rows[firsts[known >= len(words)]]
        words += [joined[start:end].lower() for start, end in new[["start", "end"]].tolist()]
        numbered.append(np.insert(known[places], tokens.offsets[1:], BREAK))
    return words, numbered


def cbow_vectors(texts: Iterable[str]) -> WordVectors:
    """Vectors for the words that recur in the texts. The less text there is, the more often it is read."""
    with progress.step("Reading the text"):
        words, numbered = _numbered(texts)
        counts = np.bincount(np.concatenate([[BREAK], *numbered]) + 1, minlength=len(words) + 1)[1:]
    kept = np.argsort(-counts, kind="stable")[:MAX_WORDS]
    kept = kept[counts[kept] >= (5 if counts.sum() > 1e6 else 2)]
    if len(kept) < 2:
        raise InputError(
            "There is too little text to train word vectors on. "
            "Give `entlink train vectors` a corpus, or a word2vec file with --vectors."
        )
    ranks = np.full(len(words) + 1, BREAK - 1, np.int32)
    ranks[kept], ranks[BREAK] = np.arange(len(kept)), BREAK
    numbered = [chunk[chunk >= BREAK] for chunk in map(ranks.__getitem__, numbered)]
    epochs = int(np.clip(5e7 / counts.sum(), 3, 40))
    description = f"Training vectors for {len(kept):,} words on {counts.sum():,} of text"
    with progress.step(description, epochs * len(numbered)) as advance:
        vectors = train_cbow(numbered, counts[kept], SIZE, epochs, advance)
    return WordVectors.of([words[word] for word in kept], vectors)


def _standard(table: WordVectors, whiten: bool = False) -> WordVectors:
    """Unit vectors whose mean in running text is near zero, so that unrelated texts are orthogonal.

    ``whiten`` also shrinks the few directions that would otherwise rule every cosine.
    """
    rows, vectors = np.arange(len(table.vectors)), unit_rows(table.vectors.astype(np.float32))
    shares = (table.weights(rows) / (rows + 1)).astype(np.float32)
    vectors -= (shares := shares / shares.sum()) @ vectors
    if whiten:
        vectors = vectors @ power(vectors.T * shares @ vectors, -0.5, ridge=0.2).astype(np.float32)
    return table._replace(vectors=unit_rows(vectors))


def store(kb: KnowledgeBase, table: WordVectors, lang: str | None = None) -> None:
    """Replace a language's vectors. Those of another language remember the space that they were put in."""
    with write_part(kb.path, part_name(lang)) as out:
        out.settings.update(lasting=True, space=kb.part(PART).file if lang else None)
        out.add_strings("word", table.words)
        out.add("vectors", _standard(table, whiten=not lang).vectors.astype(np.float16))
        out.add_index("words", table.phrases)
        out.add("rows", table.rows)


def titles(kb: KnowledgeBase, lang: str) -> tuple[np.ndarray, list[str]]:
    """The names that the most linked entities have in a language, and the entity of each."""
    part = kb.part("names")
    codes = part.strings("alias.language").arrow()
    wanted = pc.or_(pc.equal(codes, lang), pc.starts_with(codes, f"{lang}-"))
    rows = pc.indices_nonzero(wanted).to_numpy()[:MAX_TITLES].astype(np.int64)
    entities = np.searchsorted(part["alias.starts"], rows, "right") - 1
    return entities, part.strings("alias").arrow().take(rows).to_pylist()


def _means(table: WordVectors, names: list[str]) -> tuple[np.ndarray, np.ndarray]:
    """Each name's direction, and its number of words; 0 unless the table has all of them."""
    tokens = tokenize([re.sub(r" ?[(（].*", "", name) for name in names])
    first, end, rows = longest(table.matches(tokens)).T
    bounds = np.searchsorted(first, tokens.offsets)
    bags = csr_array((table.weights(rows), rows, bounds), (len(names), len(table.vectors)))
    covered = np.diff(np.append(0, np.cumsum(end - first))[bounds]) >= np.diff(tokens.offsets)
    return unit_rows(bags @ table.vectors.astype(np.float32)), np.diff(bounds) * covered


def dictionary(kb: KnowledgeBase, table: WordVectors, lang: str) -> tuple[np.ndarray, np.ndarray, np.ndarray]:
    """Interlanguage titles as vectors in both spaces, with weights. Single words make the surest pairs."""
    entities, names = titles(kb, lang)
    source, source_sizes = _means(table, names)
    target, target_sizes = _means(WordVectors.read(kb), list(map(kb.entities.name, entities.tolist())))
    kept = source_sizes * target_sizes > 0
    return source[kept], target[kept], 1 / (source_sizes * target_sizes)[kept]


def projected(kb: KnowledgeBase, table: WordVectors, lang: str, kind: Kind) -> WordVectors:
    """A language's vectors in the space of the knowledge base's own."""
    table = _standard(table)
    source, target, weights = dictionary(kb, table, lang)
    if len(weights) < MIN_PAIRS:
        raise InputError(
            f"Only {len(weights)} names in {lang!r} have vectors in both languages, and a projection needs "
            f"{MIN_PAIRS}. Check that the vectors are of that language, or build with more of its names."
        )
    with progress.step(f"Projecting by {kind}, with {len(weights):,} pairs of titles"):
        return table._replace(vectors=fit_projection(kind, source, target, weights)(table.vectors))


def _word_counts(texts: Iterable[str]) -> Counter[str]:
    """Words as written. A run of Chinese characters is cut by Jieba."""
    counts: Counter[str] = Counter()
    for chunk in chunks(texts, CHUNK, len):
        joined = "\n".join(chunk)
        counts.update(word for run in _CHINESE.findall(joined) for word in rjieba.cut(run))
        rows = tokenize(chunk).rows[:-1]
        counts.update(
            joined[start:end] for start, end in rows[rows["shape"] != HAN][["start", "end"]].tolist()
        )
    return counts


def encoded_vectors(kb: KnowledgeBase, lang: str, corpus: Iterable[str], model: str) -> WordVectors:
    """An encoder's vectors for the commonest words of the corpus and of the language's names.

    For a language written in Chinese characters, the encoder's own words in them come first.
    """
    require_extra("neural", "transformers", "Making word vectors with an encoder")
    from entlink.neural.multilingual import WordEncoder

    encoder, counts = WordEncoder.load(model), _word_counts(chain(titles(kb, lang)[1], corpus))
    words = [word for word, _ in counts.most_common(ENCODED_WORDS)]
    if 2 * sum(bool(_CHINESE.match(word)) for word in words) > len(words):
        words = [*filter(_CHINESE.fullmatch, encoder.vocabulary()), *filter(_CHINESE.match, words)]
    distinct = WordVectors.of(words, np.zeros(len(words))).words[:ENCODED_WORDS]
    return WordVectors.of(distinct, encoder.encode(distinct))


def with_vectors(kb: KnowledgeBase) -> KnowledgeBase:
    """The knowledge base with vectors for its own language, which are trained now if it has none."""
    if not kb.has(PART):
        store(kb, cbow_vectors(_stored_text(kb)))
    return KnowledgeBase(kb.path)


def train_vectors(
    path: AnyPath,
    corpus: Iterable[str] | None = None,
    *,
    lang: str | None = None,
    vectors: AnyPath | None = None,
    model: str | None = None,
    projection: Kind | None = None,
) -> WordVectors:
    """Store word vectors for ``--method sil`` in the knowledge base at ``path``, and return them.

    They are read from ``vectors``, a word2vec file, if there is one. Otherwise those of the knowledge base's
    own language are trained on ``corpus`` or on its stored text, and those of another ``lang`` come from the
    multilingual ``model``. Another language's are then projected, by ``wls`` unless ``projection`` says.
    """
    kb = KnowledgeBase(path)
    own, *others = languages = kb.part("names").settings["languages"]
    lang = None if lang == own else lang
    if lang and not language_bits(languages, lang):
        raise InputError(
            f"The knowledge base has no names in the language {lang!r}, and a projection needs them. "
            f"It has {', '.join([own, *others[:30]])}."
        )
    if projection not in (None, *get_args(Kind)):
        raise InputError(f"There is no projection {projection!r}. Choose from {', '.join(get_args(Kind))}.")
    if not lang and (model or projection):
        raise InputError(
            f"A model and a projection are for a language other than {own!r}. Name it with --lang."
        )
    if vectors and (model or corpus is not None):
        raise InputError("Vectors from a file need no corpus and no model. Give one source or the other.")
    corpus = None if corpus is None else checked_texts(corpus)
    if vectors:
        with progress.step(f"Reading {vectors}"):
            table = WordVectors.of(*read_vectors(vectors, MAX_WORDS))
        if len(table.words) < 2:
            raise InputError(f"{vectors} has fewer than two words with a letter or a digit. Check the file.")
    elif lang:
        table = encoded_vectors(kb, lang, corpus or (), model or model_name("multilingual_encoder"))
    else:
        table = cbow_vectors(_stored_text(kb) if corpus is None else corpus)
    if lang:
        kb = with_vectors(kb)
        table = projected(kb, table, lang, projection or "wls")
    store(kb, table, lang)
    stored = KnowledgeBase(path)
    if kb.has(PART) and kb.part(PART).file != stored.part(PART).file:
        progress.say(
            "These replace other vectors, so train the ranker and any other language's vectors again."
        )
    return WordVectors.read(stored, lang)
