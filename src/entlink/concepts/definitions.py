"""The concepts that an English noun phrase names: "American jazz singer and actor" names two."""

from functools import cache
from typing import NamedTuple

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from entlink.concepts.english import FUNCTION_PARTS, PREPOSITION
from entlink.concepts.inflection import plurals
from entlink.concepts.network import gather
from entlink.concepts.tables import flags, flat, starter_concepts, starter_nouns

MAX_PHRASES = 4
MAX_WORDS = 3
QUALIFIER_USES = 10  # "(band)" is a type if this many entities have it as one; "(biology)" is not

_ASIDE = r" ?\((?:[^()]|\([^()]*\))*\)?"
_COPULA = r"(?s)^(?P<subject>.+?),? (?:is|was|are|were|refers to) (?P<rest>.+)"
_OPENING = r"(?s)^(?:the |an? )?([^ ,]*).*"
_CLASSES = "kinds?|types?|forms?|sorts?|species|genus|breed|variety|piece|class|family|name"
_HEDGE = (
    rf"^(?:(?:an?|the|any|one of(?: the)?) )?(?:(?:[\pL-]+ ){{0,2}}(?:{_CLASSES}) (?:of|for) (?:an? |the )?)?"
)
_PREPOSITIONS = "|".join(word for word, part in FUNCTION_PARTS.items() if part == PREPOSITION) + "|of|to"
_LINKS = _PREPOSITIONS + (
    "|that|which|who|whom|whose|where|when|is|was|are|were|born|known|made|built|written|held|found|sold"
    "|grown|spoken|currently|originally|primarily|mainly|commonly|usually|often|typically|widely|now|also"
    "|consisting|containing|comprising|starring|featuring|using|having|involving|set (?:in|on|during)"
    # These may also stand before the noun: "running shoe", but "railway running from Oslo".
    "|(?:best|most|first|native|famous|notable|active|responsible|able|capable|common|similar|playing|serving"
    f"|living|running|covering) (?:{_PREPOSITIONS}|known|an?|the|\\pL+ed)"
)
# The phrase ends at a linking word, or at a participle or adverb that is itself followed by one.
_TAIL = (
    rf"(?:,? (?:(?:\pL+ly )?\pL{{2,}}[^e\PL]ed|\pL{{3,}}ly) (?:{_LINKS}|an?|the)\b| (?:{_LINKS}) |[.;:] ).*"
)
_DETAIL = (
    r" (?:\pL+ly )?\pL{2,}(?:(?:[^e\PL]ed|ing) (?:an?|the)|ed (?:and \pL+ed|\pL+ly) (?:by|in|to|at))\b.*"
)
_UPKEEP = (
    r"\b(?:births|deaths|stubs|articles|pages|lists?|(?:dis)?establishments|introductions|natives|alumni|"
    r"recipients|members|winners|nominees|entries|links|errors|words|terms|topics|debuts|endings|phrases)\b"
)
_ODD_PLURALS = {"people": "person", "series": "series", "species": "species", "news": "news"}
VAGUE = """
    thing one other kind type sort form part member name term word example case way number list lot variety
    aspect factor item title first second third largest american british english french german subspecies
    genus taxon descendant
""".split()  # noqa: SIM905
_FIELDS = [
    "art",
    "law",
    "music",
    "science",
    "medicine",
    "religion",
    "water",
]  # as qualifiers, these are topics


class Found(NamedTuple):
    """Weighted strings that belong to the rows of a table."""

    rows: np.ndarray
    weights: np.ndarray
    texts: pa.Array


def predicates(names: pa.Array, descriptions: pa.Array) -> pa.Array:
    """What each description says that its entity is: the whole of a noun phrase, or what follows "is a".

    A sentence that opens with the name or "The" and has no such verb says nothing.
    """
    texts = pc.replace_substring_regex(
        pc.utf8_slice_codeunits(descriptions.fill_null(""), 0, 400), _ASIDE, ""
    )
    parts = pc.extract_regex(texts, _COPULA)
    subjects, rests = (pc.struct_field(parts, field) for field in ("subject", "rest"))
    relative = flags(pc.match_substring_regex(subjects, r"\b(?:that|which|who|whose|where)(?: [^,]*)?$"))
    openings = (pc.replace_substring_regex(pc.utf8_lower(each), _OPENING, r"\1") for each in (names, texts))
    other = flags(pc.or_(pc.equal(*openings), pc.starts_with(texts, "The "))) & flags(
        pc.ends_with(texts, ".")
    )
    return pc.if_else(flags(parts.is_valid()) & ~relative, rests, pc.if_else(other, "", texts))


def leading_phrases(texts: pa.Array) -> tuple[np.ndarray, np.ndarray, pa.Array]:
    """The coordinated noun phrases that open each text, in lower case: their text, place in it, and words."""
    texts = pc.utf8_lower(pc.utf8_slice_codeunits(texts.fill_null(""), 0, 200))
    for pattern in (_ASIDE, _HEDGE, _DETAIL, _TAIL, r"[.,\s]+$"):
        texts = pc.replace_substring_regex(
            texts, pattern, "", max_replacements=1 if pattern == _HEDGE else None
        )
    rows, places, phrases = flat(pc.split_pattern_regex(texts, r",? and |,? or |, "))
    kept = places < MAX_PHRASES
    return rows[kept], places[kept], phrases.filter(kept)


@cache
def _plurals() -> tuple[pa.Array, pa.Array]:
    """Plural nouns, and their singulars. Of two singulars the longer comes first: "movie" before "movy"."""
    forms = plurals(starter_nouns())
    forms = forms.take(np.argsort(-pc.utf8_length(forms["lemma"]).to_numpy(), kind="stable"))
    return (
        pa.concat_arrays([pa.array(list(_ODD_PLURALS)), *forms["form"].chunks]),
        pa.concat_arrays([pa.array(list(_ODD_PLURALS.values())), *forms["lemma"].chunks]),
    )


def singular(words: pa.Array) -> pa.Array:
    """Each lower-case noun's singular; anything else as it is."""
    found = _plurals()[1].take(pc.index_in(words, _plurals()[0]))
    return pc.if_else(pc.ends_with(words, "ics"), words, pc.coalesce(found, words))


class Definitions:
    """Finds concepts in noun phrases. A concept is a noun of English, or among those already ``known``."""

    def __init__(self, known: pa.Array) -> None:
        known = pa.concat_arrays([starter_nouns(), starter_concepts(), known])
        self._known = known.filter(pc.invert(pc.is_in(known, pa.array(VAGUE))))

    def concepts(self, phrases: pa.Array, *, plural: bool = False) -> tuple[np.ndarray, np.ndarray, pa.Array]:
        """Each phrase's head noun, in the singular, and the known concepts that end with it.

        Returns the phrase's place, the number of words and the concept. With ``plural`` the head must be
        one, as in the category "Jazz singers" but not "Jazz".
        """
        last = pc.struct_field(pc.extract_regex(phrases, r"(?:^| )(?P<end>\pL[\pL-]+)$"), "end").fill_null("")
        heads = singular(last)
        places = np.flatnonzero(flags(pc.is_in(heads, self._known)))
        if plural:
            places = places[flags(pc.is_in(last.take(places), _plurals()[0]))]
        heads, phrases = heads.take(places), phrases.take(places)
        found = [(places, np.ones(len(places), int), heads)]
        for size in range(2, MAX_WORDS + 1):
            before = pc.extract_regex(phrases, rf"(?:^| )(?P<words>(?:[^ ]+ ){{{size - 1}}})[^ ]+$")
            longer = pc.binary_join_element_wise(pc.struct_field(before, "words"), heads, "")
            known = flags(pc.is_in(longer, self._known))
            found.append((places[known], np.full(known.sum(), size), longer.filter(known)))
        where, sizes, names = zip(*found, strict=True)
        return np.concatenate(where), np.concatenate(sizes), pa.concat_arrays(names)

    def _named(self, texts: pa.Array, *, plural: bool = False) -> tuple[np.ndarray, np.ndarray, pa.Array]:
        """For each concept that a text opens with: the text's place, a weight and the concept."""
        distinct = texts.fill_null("").dictionary_encode()
        rows, places, phrases = leading_phrases(distinct.dictionary)
        where, sizes, names = self.concepts(phrases, plural=plural)
        weights = np.where(sizes > 1, 1.0, 0.8) / (1 + places[where])
        order = np.argsort(rows[where], kind="stable")
        starts = np.searchsorted(rows[where][order], np.arange(len(distinct.dictionary) + 1))
        owners, items = gather(starts, distinct.indices.to_numpy())
        return owners, weights[order[items]], names.take(order[items])

    def types(self, entities: pa.Table) -> Found:
        """Types for entities that were given none.

        They come from its description, its categories, and a qualifier in its name.
        """
        bare = np.flatnonzero(pc.list_value_length(entities["types"]).fill_null(0).to_numpy() == 0)
        chosen = entities.select(["name", "description", "categories"]).take(bare)
        titles = chosen["name"].combine_chunks()
        described, weights, names = self._named(predicates(titles, chosen["description"].combine_chunks()))
        members, _, categories = flat(chosen["categories"])
        upkeep = pc.match_substring_regex(categories, _UPKEEP, ignore_case=True)
        named = pc.replace_substring_regex(titles.take(members), "s?$", "s", max_replacements=1)
        upkeep = pc.or_(upkeep, pc.equal(categories, named))  # "Hot dogs" does not make a hot dog a dog
        filed, shares, groups = self._named(pc.if_else(upkeep, "", categories), plural=True)
        uses = pa.concat_arrays([names, flat(entities["types"])[2]]).value_counts()
        usual = uses.field("values").filter(pc.greater_equal(uses.field("counts"), QUALIFIER_USES))
        ends = pc.extract_regex(titles, r" \((?P<qualifier>[^(),]+)\)$")
        qualified, sure, kinds = self._named(pc.struct_field(ends, "qualifier"))
        kept = flags(pc.and_(pc.is_in(kinds, usual), pc.invert(pc.is_in(kinds, pa.array(_FIELDS)))))
        return Found(
            bare[np.concatenate([described, members[filed], qualified[kept]])],
            np.concatenate([weights, 0.3 * shares, 0.6 * sure[kept]]),
            pa.concat_arrays([names, groups, kinds.filter(kept)]),
        )
