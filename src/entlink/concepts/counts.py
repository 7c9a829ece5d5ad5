"""Tables of strings to sparse matrices of counts over one numbering of terms."""

from collections.abc import Mapping
from dataclasses import dataclass

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from entlink.concepts import english as en
from entlink.concepts.definitions import VAGUE, Definitions
from entlink.concepts.inflection import inflections
from entlink.concepts.matrices import Matrix, matrix, strongest
from entlink.concepts.tables import Tables, flat
from entlink.text.phrases import EMPTY, PhraseIndex, make_index, new_marks, phrase_keys

MAX_TYPES = 8
SLICE = 1 << 19  # strings made into Python objects at a time
WELL_KNOWN = 20  # a name used this often gets a plural: "iphones"
FUNCTION_PARTS = {word: part for part, words in en.FUNCTION_WORDS.items() for word in words.split()}
WORD_ROLES = {"attribute": en.ATTRIBUTE, "adjective": en.ADJECTIVE, "verb": en.VERB, "noun": en.INSTANCE}

Column = pa.Array | pa.ChunkedArray


class Vocabulary:
    """Numbers the phrases of some columns. Those that fold alike share a number; one with no word has -1."""

    def __init__(self, columns: Mapping[str, Column]) -> None:
        coded = {name: _whole(column).dictionary_encode() for name, column in columns.items()}
        spellings = pa.concat_arrays([column.dictionary for column in coded.values()]).dictionary_encode()
        self._texts = spellings.dictionary
        marks = new_marks(len(self._texts))
        starts = range(0, len(self._texts) + 1, SLICE)
        slices = (self._texts[at : at + SLICE].to_numpy(zero_copy_only=False).tolist() for at in starts)
        keys = np.concatenate([phrase_keys(texts, marks) for texts in slices])
        keys, self._first, numbers = np.unique(keys, return_index=True, return_inverse=True)
        if len(keys) and keys[0] == EMPTY:
            keys, self._first, numbers = keys[1:], self._first[1:], numbers - 1
        self.index: PhraseIndex = make_index(keys, marks)
        self._numbers, numbers = {}, numbers.astype(np.int32)[spellings.indices.to_numpy()]
        for name, column in coded.items():
            self._numbers[name] = numbers[column.indices.to_numpy()]
            numbers = numbers[len(column.dictionary) :]

    def __getitem__(self, column: str) -> np.ndarray:
        return self._numbers[column]

    def __len__(self) -> int:
        return len(self.index.keys)

    def spelling(self, terms: np.ndarray | slice = slice(None)) -> pa.Array:
        """Terms as the earliest column spells them."""
        return self._texts.take(self._first[terms])


@dataclass
class Counts:
    terms: Vocabulary
    isa: Matrix  # instance × concept, both as terms
    roles: np.ndarray  # by part, then term: uses as a noun (INSTANCE), adjective or verb
    words: dict[int, Matrix]  # by part: term × what it governs, modifies or (INSTANCE) occurs with
    forms: dict[int, Matrix]  # by part: inflected form × lemma, with its share of the lemma's uses
    function: np.ndarray  # by term: the part of a function word, else -1
    names: np.ndarray  # by entity: its name without a qualifier, as a term
    titles: pa.Array  # by entity
    popularity: np.ndarray  # by entity
    aliases: Matrix  # term × entity
    capitals: Matrix  # the same, for spellings with a capital
    proper: np.ndarray  # by entity: whether it mostly has a capital
    types: Matrix  # entity × concept, as a term
    keywords: Matrix  # entity × term


def _whole(column: Column) -> pa.Array:
    column = column.cast(pa.large_string()).fill_null("")
    return column.combine_chunks() if isinstance(column, pa.ChunkedArray) else column


def _numbers(column: Column, missing: float = 1.0) -> np.ndarray:
    return column.fill_null(missing).to_numpy()


def _parts(roles: Column) -> np.ndarray:
    places = pc.index_in(pc.utf8_lower(roles), pa.array(list(WORD_ROLES))).fill_null(-1).to_numpy()
    return np.array([*WORD_ROLES.values(), -1])[places]


def unqualified(names: Column) -> Column:
    return pc.replace_substring_regex(names, r" \([^()]*\)$", "")


def head_words(names: Column) -> Column:
    """The word that says what each name is: Hudson *River*, *Battle* of Hastings, jungle *animal*."""
    return pc.replace_substring_regex(pc.utf8_lower(names), r"^(?:.*? )??([^ ]+)(?: of .*)?$", r"\1")


def _distinct(*columns: Column) -> pa.Array:
    return pc.utf8_lower(pc.unique(pa.concat_arrays([_whole(pc.unique(c)) for c in columns]))).cast(
        pa.string()
    )


def _designated(types: Matrix, heads: np.ndarray) -> Matrix:
    """An untyped entity is what the head of its name says, if most typed ones with that head are."""
    typed = np.diff(types.indptr) > 0
    named = matrix(np.arange(len(heads)), heads, 1.0, types.shape)
    reliable = named.multiply(types.sign()).sum(axis=0) / (typed.astype(np.float32) @ named + 3) > 0.6
    return matrix(np.arange(len(heads)), heads, ~typed & np.append(reliable, False)[heads], types.shape)


def count(tables: Tables, english: bool) -> Counts:
    """Number every phrase. For English, add inflections, function words and the types that descriptions give."""
    entities, isa, roles, words = tables
    size, names = len(entities), unqualified(entities["name"]).combine_chunks()
    typed, ranks, types = flat(entities["types"])
    type_weights = 1 / (1 + ranks)
    named, _, aliases = flat(entities["aliases"])
    spellings = pa.concat_arrays([aliases.field("text"), names])
    popularity = _numbers(entities["popularity"])
    uses = aliases.field("count").fill_null(np.nan).to_numpy()
    uses = np.concatenate([np.where(np.isnan(uses), np.sqrt(popularity[named] + 1), uses), np.ones(size)])
    named = np.concatenate([named, np.arange(size)])
    parts = _parts(roles["role"])

    def lemmas(part: int) -> pa.Array:
        return _distinct(roles["term"].filter((parts == part) & english))

    famous = spellings.filter((uses >= WELL_KNOWN) & english)
    nouns = _distinct(
        lemmas(en.INSTANCE),
        types if english else types[:0],
        famous.filter(pc.match_substring_regex(famous, r"^[A-Za-z]+[^s]$")),
    )
    forms = inflections(pc.unique(nouns), lemmas(en.VERB), lemmas(en.ADJECTIVE))
    if english:
        mined = Definitions(_distinct(isa["concept"], types)).types(entities)
        typed, type_weights = np.concatenate([typed, mined[0]]), np.concatenate([type_weights, mined[1]])
        types = pa.concat_arrays([types, mined[2]])
    keyed, _, keywords = flat(entities["keywords"])
    linking, _, links = flat(entities["links"])
    told = pc.binary_join_element_wise(entities["name"], entities["description"].fill_null(""), " ")
    telling, _, told = flat(pc.utf8_split_whitespace(told))
    function = list(FUNCTION_PARTS) if english else []
    links = links.dictionary_encode()

    terms = Vocabulary(
        {"types": types, "concepts": isa["concept"], "instances": isa["instance"], "roles": roles["term"]}
        | {"words": words["term"], "targets": words["target"], "names": names, "aliases": spellings}
        | {"forms": forms["form"], "lemmas": forms["lemma"], "function": pa.array(function, pa.string())}
        | {
            "heads": head_words(names),
            "keywords": keywords,
            "links": unqualified(links.dictionary),
            "told": told,
            "vague": pa.array(VAGUE if english else [], pa.string()),
        }
    )
    square, by_entity = (len(terms), len(terms)), (size, len(terms))

    def by_part(parts: np.ndarray, rows: str, columns: str, values: Column) -> dict[int, Matrix]:
        return {
            part: matrix(np.where(parts == part, terms[rows], -1), terms[columns], _numbers(values), square)
            for part in np.unique(parts[parts >= 0]).tolist()
        }

    function_parts = np.full(len(terms), -1, np.int8)
    function_parts[terms["function"]] = [FUNCTION_PARTS[word] for word in function]
    for column in ("types", "concepts"):  # a stray "are" or "one" is no concept
        terms[column][np.isin(terms[column], terms["function"])] = -1
    capital = pc.not_equal(spellings, pc.utf8_lower(spellings)).to_numpy(zero_copy_only=False)
    bag = matrix(keyed, terms["keywords"], 1.0, by_entity).maximum(
        matrix(telling, terms["told"], 1.0, by_entity)
    )
    typed_as = strongest(matrix(typed, terms["types"], type_weights, by_entity), MAX_TYPES)
    return Counts(
        terms=terms,
        isa=matrix(terms["instances"], terms["concepts"], _numbers(isa["count"]), square),
        roles=matrix(parts, terms["roles"], _numbers(roles["count"]), (en.VERB + 1, len(terms))).toarray(),
        words=by_part(_parts(words["role"]), "words", "targets", words["count"]),
        forms=by_part(forms["part"].to_numpy(), "forms", "lemmas", forms["share"]),
        function=function_parts,
        names=terms["names"],
        titles=entities["name"].combine_chunks(),
        popularity=popularity,
        aliases=matrix(terms["aliases"], named, uses, by_entity[::-1]),
        capitals=matrix(terms["aliases"], named, uses * capital, by_entity[::-1]),
        proper=np.bincount(named, uses * (capital - 0.5), size) > 0,
        types=typed_as + _designated(typed_as, terms["heads"]),
        keywords=bag.maximum(matrix(linking, terms["links"][links.indices.to_numpy()], 0.7, by_entity)),
    )
