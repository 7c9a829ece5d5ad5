"""What Sil's ranker reads of a batch: words as rows of one table of vectors, and lexical features."""

from typing import NamedTuple

import numpy as np

from entlink.errors import KnowledgeBaseError
from entlink.kb import KnowledgeBase, layout
from entlink.kb.languages import language_bits
from entlink.kb.word_vectors import PART, WordVectors, longest
from entlink.linking.batch import Batch
from entlink.linking.columns import places
from entlink.linking.local import local_features
from entlink.text.tokens import HAN, SENTENCE, Tokens, tokenize

CANDIDATES = 12  # of a mention; the rest have no chance
OCCURRENCES = 4  # of a name in its document
FINE = 4  # words on each side
SIDE = 16  # content words on each side of an occurrence
SENTENCE_WORDS, PARAGRAPH_WORDS, PAGE_WORDS = 48, 24, 48

#: The pipeline's features that mean the same in every language. Counts of anchors do not.
_SHARED = """prior log_prior prior_lead fame fame_lead inherited outside_antecedent unknown_antecedent rivals
similarity similarity_lead spot_covered alias_covered by_variant by_near person common_noun qualified"""
LEXICAL = ("belief", *_SHARED.split(), "is_title", "is_part", "other_names", "title_overlap")
LOG_SCALE = 7  # brings the logarithm of a belief to about the range of a cosine
_PARTIAL = layout.SURNAME | layout.LEADING | layout.TRAILING | layout.ACRONYM


class Space:
    """The words of every language that has vectors, numbered in one table. Row 0 is no word."""

    def __init__(self, kb: KnowledgeBase) -> None:
        self.kb, self.own = kb, WordVectors.read(kb)
        names = [name for name in kb.describe()["parts"] if name.startswith(f"{PART}-")]
        current = sorted(name for name in names if kb.part(name).settings["space"] == kb.part(PART).file)
        self.codes = [name.removeprefix(f"{PART}-") for name in current]
        self.tables = [self.own, *(WordVectors.read(kb, code) for code in self.codes)]
        self.origins = np.cumsum([1, *(len(table.vectors) for table in self.tables)])
        self.vectors = np.vstack([0 * self.own.vectors[:1], *(table.vectors for table in self.tables)])
        weights = (table.weights(np.arange(len(table.vectors))) for table in self.tables)
        self.weights = np.concatenate([np.zeros(1, np.float32), *weights])
        self.languages = kb.part("names").settings["languages"]
        self.bits = [1, *(language_bits(self.languages, code) for code in self.codes)]

    def words(self, tokens: Tokens, languages: int = 1) -> np.ndarray:
        """Rows of (first token, end token, word). Chinese characters need no ``languages``."""
        found = []
        for number in sorted(range(len(self.tables)), key=lambda n: (not self.bits[n] & languages, n == 0)):
            matches = self.tables[number].matches(tokens) + np.array([0, 0, self.origins[number]], np.int32)
            wanted = self.bits[number] & languages
            found.append(matches if wanted else matches[tokens.rows["shape"][matches[:, 0]] == HAN])
        return longest(np.concatenate(found))

    def of_stems(self, stems: np.ndarray) -> np.ndarray:
        """The row for each word of the knowledge base's vocabulary."""
        return self.own.find(self.kb.words.index.keys[stems.ravel()]).reshape(stems.shape) + 1

    def check(self, batch: Batch) -> None:
        """Refuse text in a language that has names but no vectors: none of its context could be read."""
        tokens, wanted, own = batch.text.tokens, batch.text.languages, self.languages[0]
        chinese = np.diff(np.append(0, np.cumsum(tokens.rows["shape"] == HAN))[tokens.offsets])
        if wanted == 1 and own != "ja" and (2 * chinese > np.diff(tokens.offsets))[: len(batch.texts)].any():
            wanted = language_bits(self.languages, "zh")
        wanted &= ~language_bits(self.languages, own)
        if wanted and not any(bits & wanted for bits in self.bits):
            code = next(code for code in self.languages[1:] if language_bits(self.languages, code) & wanted)
            raise KnowledgeBaseError(
                f"The method sil has no word vectors for the language {code!r}, or only outdated ones. "
                f"Run: entlink train vectors --lang {code} --kb {self.kb.path}"
            )


class Inputs(NamedTuple):
    """Mention m has the candidates from ``starts[m]`` to ``starts[m + 1]``. Words are rows of a ``Space``."""

    sentences: np.ndarray  # mentions x words
    lefts: np.ndarray  # mentions x occurrences x words
    rights: np.ndarray
    starts: np.ndarray
    paragraphs: np.ndarray  # candidates x words
    pages: np.ndarray
    page_weights: np.ndarray
    lexical: np.ndarray

    @classmethod
    def join(cls, parts: list["Inputs"]) -> "Inputs":
        starts = np.cumsum(np.concatenate([[0], *(np.diff(part.starts) for part in parts)]))
        return cls(*map(np.concatenate, zip(*parts, strict=True)))._replace(starts=starts)


def _belief(rows: np.ndarray) -> np.ndarray:
    """How likely each candidate is by its names alone: as written, as a short form, or nearly spelt."""
    return rows["prior"] + rows["inherited"] + rows["similarity"] ** 4 / 10


def shortlist(batch: Batch) -> np.ndarray:
    """The candidates worth reading: each mention's likeliest by their names. Mere context has none."""
    rows, spots = batch.candidates, batch.candidates["spot"]
    order = np.lexsort((-_belief(rows), spots))
    kept = np.sort(order[np.arange(len(rows)) - batch.starts[spots] < CANDIDATES])
    return kept[batch.spots["given"][spots[kept]] >= 0] if batch.spans_given else kept


def window(values: np.ndarray, places: np.ndarray, low: np.ndarray, high: np.ndarray) -> np.ndarray:
    """``values[places]``, and 0 where a place is not from its row's ``low`` up to its ``high``."""
    inside = (places >= low[..., None]) & (places < high[..., None])
    return np.append(values, values.dtype.type(0))[np.where(inside, places, -1)]


def _occurrences(batch: Batch, spots: np.ndarray) -> np.ndarray:
    """For each spot, itself and the next uses of its name in the document, going round; -1 for no more."""
    keys, documents = batch.spots["key"][spots], batch.documents[spots]
    order = np.lexsort((keys, documents))
    opens = np.append(True, (np.diff(keys[order]) != 0) | (np.diff(documents[order]) != 0))
    group, bounds = np.cumsum(opens) - 1, np.append(np.flatnonzero(opens), len(spots))
    first, size, steps = bounds[group, None], np.diff(bounds)[group, None], np.arange(OCCURRENCES)
    following = first + (np.arange(len(spots))[:, None] - first + steps) % size
    return np.where(steps < size, spots[order[following]], -1)[np.argsort(order)]


def _contexts(space: Space, batch: Batch, spots: np.ndarray) -> tuple[np.ndarray, np.ndarray, np.ndarray]:
    """The content words of the sentences at and beside each occurrence, and the words next to it."""
    tokens, occurrences = batch.text.tokens, _occurrences(batch, spots)
    first, end, documents = (
        a[occurrences] for a in (batch.spots["first"], batch.spots["end"], batch.documents)
    )
    low, high = tokens.offsets[documents], tokens.offsets[documents + 1] * (occurrences >= 0)
    openings = np.flatnonzero(tokens.rows["gap"] & SENTENCE)
    earlier = openings.take(openings.searchsorted(first, "right") - 2, mode="clip")
    later = openings.take(openings.searchsorted(end) + 1, mode="clip")

    def sides(words: np.ndarray, reach: int, low: np.ndarray, high: np.ndarray) -> list[np.ndarray]:
        starts, ends, rows = words.T.copy()
        bounds = starts.searchsorted(low), starts.searchsorted(high)
        nearest = ends.searchsorted(first, "right") - reach, starts.searchsorted(end)
        return [window(rows, place[..., None] + np.arange(reach), *bounds) for place in nearest]

    words = space.words(tokens, batch.text.languages)
    lefts, rights = sides(words, FINE, low, high)
    content = words[space.weights[words[:, 2]] > 0]
    around = np.concatenate(sides(content, SIDE, np.maximum(low, earlier), np.minimum(high, later)), 2)
    around = around.reshape(len(spots), -1)
    packed = np.argsort(around == 0, axis=1, kind="stable")[:, :SENTENCE_WORDS]
    return np.take_along_axis(around, packed, 1), lefts, rights[..., ::-1].copy()


def _openings(space: Space, texts: list[str], width: int) -> np.ndarray:
    """Each text's first content words."""
    words = space.words(tokens := tokenize(texts))
    first, _, rows = words[space.weights[words[:, 2]] > 0].T
    bounds = first.searchsorted(tokens.offsets)
    return window(rows, bounds[:-1, None] + np.arange(width), bounds[:-1], bounds[1:])


def _pages(space: Space, entities: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    """The words that the knowledge base keeps of each entity's page, weighted by count and IDF."""
    starts, values = space.kb.profiles
    places = starts[entities, None] + np.arange(PAGE_WORDS)
    inside = places < starts[entities + 1, None]
    words, weights = np.zeros(places.shape, np.int32), np.zeros(places.shape, np.uint8)
    packed = values[places[inside]]
    words[inside] = space.of_stems(packed >> layout.WEIGHT_BITS)
    weights[inside] = packed & 2**layout.WEIGHT_BITS - 1
    return words, weights


def _lexical(batch: Batch, chosen: np.ndarray, titles: np.ndarray, sentences: np.ndarray) -> np.ndarray:
    """A row of LEXICAL for each chosen candidate, given the words of its title and sentences."""
    rows, spots = batch.candidates, batch.candidates["spot"]
    _, pairs = np.unique(batch.documents[spots] << 32 | rows["entity"], return_inverse=True)
    _, names = np.unique(batch.spots["key"][spots] + pairs.astype(np.uint64), return_inverse=True)
    votes = rows["prior"] * batch.mention[spots]
    others = np.bincount(pairs, votes)[pairs] - np.bincount(names, votes)[names]
    seen = (titles[:, :, None] == sentences[:, None]).any(2) & (titles > 0)
    own = rows["routes"] & (layout.TITLE | layout.LABEL) > 0, rows["routes"] & _PARTIAL > 0, np.tanh(others)
    overlap = seen.sum(1) / (titles > 0).sum(1).clip(1)
    belief = 1 + np.log(_belief(rows) + 1e-3) / LOG_SCALE
    shared = local_features(batch)[:, places(_SHARED.split(), "local")]
    return np.column_stack([np.column_stack([belief, shared, *own])[chosen], overlap]).astype(np.float32)


def read_inputs(space: Space, batch: Batch, rows: np.ndarray) -> Inputs:
    """The inputs for some of a batch's candidates: at least one, in rising order."""
    kb = space.kb
    spots, starts, own = np.unique(batch.candidates["spot"][rows], return_index=True, return_inverse=True)
    entities, which = np.unique(batch.entities[rows], return_inverse=True)
    names = list(map(kb.entities.name, entities.tolist()))
    leads = [
        f"{name}: {kb.lead(entity)[:300]}" for name, entity in zip(names, entities.tolist(), strict=True)
    ]
    sentences, lefts, rights = _contexts(space, batch, spots)
    pages, weights = _pages(space, entities)
    lexical = _lexical(batch, rows, _openings(space, names, FINE)[which], sentences[own])
    paragraphs = _openings(space, leads, PARAGRAPH_WORDS)[which]
    bounds = np.append(starts, len(rows))
    return Inputs(sentences, lefts, rights, bounds, paragraphs, pages[which], weights[which], lexical)
