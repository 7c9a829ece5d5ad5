"""Tables of strings to sparse matrices of counts over one numbering of terms."""

from dataclasses import dataclass
from functools import reduce

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from entlink.concepts import english as en
from entlink.concepts.definitions import VAGUE, Definitions, Found
from entlink.concepts.everyday import everyday_senses, name_parts
from entlink.concepts.inflection import inflections
from entlink.concepts.matrices import Matrix, matrix, strongest
from entlink.concepts.network import OWN_USES
from entlink.concepts.tables import Column, Tables, flags, flat, unqualified
from entlink.concepts.vocabulary import Vocabulary, whole

MAX_TYPES = 8
TYPE_DECAY = 1.5  # an entity's n-th type weighs n to minus this power
LINK_WEIGHT = 0.7  # of a linked entity's name, beside a keyword's 1
WELL_KNOWN = 20  # a name used this often gets a plural: "iphones"
WORD_ROLES = {"attribute": en.ATTRIBUTE, "adjective": en.ADJECTIVE, "verb": en.VERB, "noun": en.INSTANCE}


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
    everyday: np.ndarray  # by entity: whether it is a sense of a word, not a catalogue's entry
    types: Matrix  # entity × concept, as a term
    keywords: Matrix  # entity × term


def _numbers(column: Column, missing: float = 1.0) -> np.ndarray:
    return column.fill_null(missing).to_numpy()


def _parts(roles: Column) -> np.ndarray:
    places = pc.index_in(pc.utf8_lower(roles), pa.array(list(WORD_ROLES))).fill_null(-1).to_numpy()
    return np.array([*WORD_ROLES.values(), -1])[places]


def head_words(names: Column) -> Column:
    """The word that says what each name is: Hudson *River*, *Battle* of Hastings, jungle *animal*."""
    return pc.replace_substring_regex(pc.utf8_lower(names), r"^(?:.*? )??([^ ]+)(?: of .*)?$", r"\1")


def _distinct(*columns: Column) -> pa.Array:
    return pc.utf8_lower(pc.unique(pa.concat_arrays([whole(pc.unique(c)) for c in columns]))).cast(
        pa.string()
    )


def _designated(types: Matrix, heads: np.ndarray) -> Matrix:
    """An untyped entity is what the head of its name says, if most typed ones with that head are."""
    typed = np.diff(types.indptr) > 0
    named = matrix(np.arange(len(heads)), heads, 1.0, types.shape)
    reliable = named.multiply(types.sign()).sum(axis=0) / (typed.astype(np.float32) @ named + 3) > 0.6
    return matrix(np.arange(len(heads)), heads, ~typed & np.append(reliable, False)[heads], types.shape)


def _aliases(entities: pa.Table, names: pa.Array) -> Found:
    """Every spelling of every entity, with its uses. Those not counted follow the entity's popularity."""
    named, _, aliases = flat(entities["aliases"])
    uses = aliases.field("count").fill_null(np.nan).to_numpy()
    uses = np.where(np.isnan(uses), np.sqrt(_numbers(entities["popularity"])[named] + 1), uses)
    return Found(
        np.append(named, np.arange(len(names))),
        np.append(uses, np.ones(len(names))),
        pa.concat_arrays([aliases.field("text"), names]),
    )


def _keywords(entities: pa.Table) -> list[Found]:
    """Each entity's keywords, the words of its name and description, and the names that it links to."""
    told = pc.binary_join_element_wise(entities["name"], entities["description"].fill_null(""), " ")
    lists = (entities["keywords"], pc.utf8_split_whitespace(told), entities["links"])
    *words, links = (Found(rows, np.ones(len(rows)), texts) for rows, _, texts in map(flat, lists))
    targets = links.texts.dictionary_encode()
    names = unqualified(targets.dictionary).take(targets.indices)
    return [*words, Found(links.rows, LINK_WEIGHT * links.weights, names)]


def _forms(roles: pa.Table, types: pa.Array, aliases: Found) -> pa.Table:
    """The inflections of the lexicon's words, and the plurals of types and well-known names."""
    parts = _parts(roles["role"])
    nouns, verbs, adjectives = (
        roles["term"].filter(parts == p) for p in (en.INSTANCE, en.VERB, en.ADJECTIVE)
    )
    famous = aliases.texts.filter(aliases.weights >= WELL_KNOWN)
    famous = famous.filter(pc.match_substring_regex(famous, r"^[A-Za-z]+[^s]$|^[a-z ]+[^s]$"))
    return inflections(pc.unique(_distinct(nouns, types, famous)), _distinct(verbs), _distinct(adjectives))


def _by_part(
    terms: Vocabulary, parts: np.ndarray, rows: str, columns: str, values: Column
) -> dict[int, Matrix]:
    square = (len(terms), len(terms))
    return {
        part: matrix(np.where(parts == part, terms[rows], -1), terms[columns], _numbers(values), square)
        for part in np.unique(parts[parts >= 0]).tolist()
    }


def _drop_false_concepts(terms: Vocabulary, aliases: Found, capital: np.ndarray) -> None:
    """A function word is no concept, and nor is a proper name that ends a description: "Central London"."""
    for column in ("types", "mined", "concepts"):
        terms[column][np.isin(terms[column], terms["function"])] = -1
    lead = np.bincount(terms["aliases"] + 1, aliases.weights * (capital - 0.9), len(terms) + 1) > 1
    lead[np.append(terms["types"], terms["concepts"]) + 1] = False
    terms["mined"][lead[terms["mined"] + 1]] = -1


def count(tables: Tables, english: bool, everyday: bool, favoured: int) -> Counts:
    """Number every phrase.

    For ``english``, add inflections, function words and the types that descriptions give. With ``everyday``,
    also add the senses of everyday words. The names of the first ``favoured`` entities come before others.
    """
    entities, isa, roles, words = tables
    people = name_parts(entities if everyday else entities[:0])
    if everyday:
        entities = pa.concat_tables([entities, everyday_senses(people)])
    names = unqualified(entities["name"]).combine_chunks()
    typed, ranks, types = flat(entities["types"])
    aliases, keywords = _aliases(entities, names), _keywords(entities)
    aliases.weights[aliases.rows < favoured] *= OWN_USES
    mined, forms = Found(typed[:0], ranks[:0], types[:0]), inflections(*[types[:0]] * 3)
    if english:
        mined, forms = (
            Definitions(_distinct(isa["concept"], types)).types(entities),
            _forms(roles, types, aliases),
        )
    function, vague = (en.FUNCTION_PARTS, VAGUE) if english else ({}, [])

    terms = Vocabulary(  # a term is spelled as in the first column that has it
        {"types": types, "mined": mined.texts, "concepts": isa["concept"], "instances": isa["instance"]}
        | {"roles": roles["term"], "words": words["term"], "targets": words["target"]}
        | {"names": names, "aliases": aliases.texts, "heads": head_words(names)}
        | {"forms": forms["form"], "lemmas": forms["lemma"], "given": people.given, "family": people.family}
        | {"function": pa.array(list(function), pa.string()), "vague": pa.array(vague, pa.string())}
        | {f"keywords {at}": found.texts for at, found in enumerate(keywords)}
    )
    size, by_entity = len(terms), (len(entities), len(terms))
    capital = flags(pc.not_equal(aliases.texts, pc.utf8_lower(aliases.texts)))
    _drop_false_concepts(terms, aliases, capital)
    function_parts = np.full(size, -1, np.int8)
    function_parts[terms["function"]] = list(function.values())
    typed_as = matrix(typed, terms["types"], (1.0 + ranks) ** -TYPE_DECAY, by_entity)
    typed_as = strongest(typed_as + matrix(mined.rows, terms["mined"], mined.weights, by_entity), MAX_TYPES)
    bags = [matrix(k.rows, terms[f"keywords {at}"], k.weights, by_entity) for at, k in enumerate(keywords)]
    by_role = matrix(_parts(roles["role"]), terms["roles"], _numbers(roles["count"]), (en.VERB + 1, size))
    return Counts(
        terms=terms,
        isa=matrix(terms["instances"], terms["concepts"], _numbers(isa["count"]), (size, size)),
        roles=by_role.toarray(),
        words=_by_part(terms, _parts(words["role"]), "words", "targets", words["count"]),
        forms=_by_part(terms, forms["part"].to_numpy(), "forms", "lemmas", forms["share"]),
        function=function_parts,
        names=terms["names"],
        titles=entities["name"].combine_chunks(),
        popularity=_numbers(entities["popularity"]),
        aliases=matrix(terms["aliases"], aliases.rows, aliases.weights, by_entity[::-1]),
        capitals=matrix(terms["aliases"], aliases.rows, aliases.weights * capital, by_entity[::-1]),
        proper=np.bincount(aliases.rows, aliases.weights * (capital - 0.5), len(entities)) > 0,
        everyday=flags(entities["everyday"]),
        types=typed_as + _designated(typed_as, terms["heads"]),
        keywords=reduce(Matrix.maximum, bags),
    )
