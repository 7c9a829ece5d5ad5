"""How likely each reading of a term is before any context: P(z | t), and P(sense | t, z)."""

import numpy as np
import pyarrow.compute as pc

from entlink.concepts import english as en
from entlink.concepts.counts import Counts
from entlink.concepts.everyday import MAIN_USES
from entlink.concepts.matrices import Matrix, matrix, row_numbers, shares, strongest, with_values
from entlink.concepts.network import READING, by_term, gather, records
from entlink.models.kmedoids import row_maxima
from entlink.text.phrases import find_keys, phrase_keys

MAX_ENTITIES = 12  # senses of one name
FUNCTION_USES = 50_000.0
BARE_VERB = 0.35  # the share of a verb's uses that are not inflected
OUTRANKED = (
    0.05  # what is left of a common noun's entity, whose types are technical, beside an everyday sense
)
EVERYDAY_USES = 0.1  # the share of an everyday sense's count that adds to the uses of its word

Readings = tuple[np.ndarray, np.ndarray]  # each one's term, and its READING record


def entity_senses(counts: Counts) -> tuple[Matrix, np.ndarray]:
    """Term × entity uses, for entities that have a type, and the share of each with a capital."""
    aliases, entities = counts.aliases, counts.aliases.indices
    listed = aliases @ (counts.everyday & ~counts.proper) >= MAIN_USES
    if en.INSTANCE in counts.forms:
        listed |= counts.forms[en.INSTANCE] @ listed > 0
    outranked = listed[row_numbers(aliases)] & ~(counts.everyday | counts.proper)[entities]
    typed = np.diff(counts.types.indptr) > 0
    uses = with_values(aliases, aliases.data * typed[entities] * np.where(outranked, OUTRANKED, 1))
    uses.eliminate_zeros()
    uses = strongest(uses, MAX_ENTITIES)
    if not uses.nnz:
        return uses, uses.data
    cells = row_numbers(uses), uses.indices
    return uses, counts.capitals[cells] / aliases[cells]


def own_concepts(counts: Counts, uses: Matrix, capital: np.ndarray) -> Matrix:
    """P(c | e) from the isA table, less the concepts that the term has only as a proper name.

    Those are read from the entity, whose keywords and letter case then decide: "Apple" is the company.
    """
    proper, common = (
        with_values(uses, uses.data * flag) @ counts.types for flag in (capital > 0.5, capital <= 0.5)
    )
    typical = shares(counts.isa)
    return (typical - typical.multiply(proper > 8 * common)).tocsr()


def _instances(
    counts: Counts, uses: Matrix, capital: np.ndarray, own: np.ndarray, senses: np.ndarray
) -> list[Readings]:
    """A noun's uses are shared between its lower-case entities and the isA table. Names add their own."""
    nouns, named = counts.roles[en.INSTANCE], row_numbers(uses)
    lower = np.bincount(named, uses.data * (1 - capital), len(nouns))
    taken = nouns / (lower + 5)
    added = np.where(counts.everyday[uses.indices] & (capital < 0.5), EVERYDAY_USES, 1)
    mass = uses.data * (added + (1 - capital) * taken[named])
    pairs = counts.isa.sum(axis=1)
    rest = (nouns - taken * lower + np.sqrt(pairs) + pairs**2 / (pairs + 1000) / 2) * own
    bare = np.flatnonzero((own > 0) | (nouns > 0))
    rest = np.where(own > 0, rest, nouns - taken * lower)[bare]
    names = counts.capitals.sum(axis=1)
    untyped = np.flatnonzero((names > 0) & (own + nouns + uses.sum(axis=1) == 0))
    return [
        (untyped, records(READING, np.full(len(untyped), -1), en.INSTANCE, names[untyped], 1.0)),
        (named, records(READING, uses.indices, en.INSTANCE, mass, capital)),
        (bare, records(READING, senses[bare], en.INSTANCE, rest, np.where(nouns[bare] > 2, 0.05, 0.5))),
    ]


def _modifiers(counts: Counts, senses: dict[int, np.ndarray]) -> list[Readings]:
    found = []
    for part in (en.ATTRIBUTE, en.ADJECTIVE, en.VERB):
        seen = counts.words[part].sum(axis=1) if part in counts.words else np.zeros(len(counts.terms))
        if part == en.ATTRIBUTE:  # most nouns follow "the … of" now and then; an attribute mostly does
            mass = 2 * seen**2 / (seen + counts.roles[en.INSTANCE] + 10)
        else:
            mass = np.maximum(counts.roles[part], seen)
        terms = np.flatnonzero(mass)
        found.append((terms, records(READING, senses[part][terms], part, mass[terms], 0.05)))
    return found


def all_readings(
    counts: Counts, uses: Matrix, capital: np.ndarray, own: Matrix, senses: dict[int, np.ndarray]
) -> tuple[np.ndarray, np.ndarray, np.ndarray]:
    """Where each term's readings start, the readings, and each term's likeliest lemma.

    ``senses`` gives, for each part, a term's sense in it or -1. An entity's sense is its own number.
    """
    size = len(counts.terms)
    found = _instances(counts, uses, capital, own.sum(axis=1), senses[en.INSTANCE]) + _modifiers(
        counts, senses
    )
    starts, plain = by_term(found, size)
    origins = [  # an attribute may be listed in the plural, as "flights" is
        (terms, terms, rows["mass"] * (1.2 - rows["capital"]) * (rows["part"] != en.ATTRIBUTE))
        for terms, rows in found
    ]
    for _, rows in found:
        rows["mass"][rows["part"] == en.VERB] *= BARE_VERB
    inflected = {en.INSTANCE: (en.INSTANCE, en.ATTRIBUTE), en.ADJECTIVE: (en.ADJECTIVE,)}
    for part, forms in counts.forms.items():
        form, item = gather(starts, forms.indices)
        kept = np.isin(plain["part"][item], inflected.get(part, (en.VERB,)))
        form, rows = form[kept], plain[item[kept]]
        rows["mass"] *= forms.data[form] * np.where(rows["capital"] > 0.5, 0.1, 1)
        rows["part"][rows["part"] == en.VERB] = part
        found.append((row_numbers(forms)[form], rows))
        origins.append((found[-1][0], forms.indices[form], rows["mass"]))
    function = np.flatnonzero(counts.function >= 0)
    found.append(
        (
            function,
            records(READING, np.full(len(function), -1), counts.function[function], FUNCTION_USES, 0.01),
        )
    )
    terms, lemmas, mass = (np.concatenate(column) for column in zip(*origins, strict=True))
    lemma = row_maxima(matrix(terms, lemmas, mass, (size, size)))[1]
    return *by_term(found, size), np.where(lemma < 0, np.arange(size), lemma)


def bonds(counts: Counts, starts: np.ndarray, readings: np.ndarray) -> np.ndarray:
    """The log odds that a term's tokens are one unit where they stand together.

    A known phrase usually is. One with a function word at either end ("the office", "take that") must be
    famous beside what is left without that word. One with no concepts ("The Who") must have its capitals.
    """
    size = len(counts.terms)
    owners = np.repeat(np.arange(size), np.diff(starts))
    fame = np.log1p(np.bincount(owners, readings["mass"], size))
    odds = 1.5 + 0.4 * fame
    if (counts.function >= 0).any():
        texts = pc.utf8_lower(counts.terms.spelling())
        edge = f"^{en.FUNCTION_PATTERN}[ ']|[ ']{en.FUNCTION_PATTERN}$"
        loose = np.flatnonzero(pc.match_substring_regex(texts, edge))
        rests = pc.replace_substring_regex(texts.take(loose), edge, "").to_pylist()
        odds[loose] = (
            fame[loose] - 2 - 0.6 * np.append(fame, 0)[find_keys(counts.terms.index, phrase_keys(rests))]
        )
    odds[np.bincount(owners, readings["sense"] >= 0, size) == 0] = -2
    return np.where(counts.function >= 0, 3, odds)
