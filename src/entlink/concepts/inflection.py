"""The inflected forms of a lexicon's words, spelled out once so that no text needs a lemmatizer."""

from collections.abc import Iterator, Mapping, Sequence

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc

from entlink.concepts import english as en

SCHEMA = pa.schema(
    [("form", pa.string()), ("lemma", pa.string()), ("part", pa.int32()), ("share", pa.float32())]
)

Rules = Sequence[tuple[str, str]]


def _table(forms: pa.Array, lemmas: pa.Array, part: int, share: float) -> pa.Table:
    return pa.table([forms, lemmas, np.full(len(forms), part), np.full(len(forms), share)], schema=SCHEMA)


def _forms(
    lemmas: pa.Array, rules: Rules, irregular: Mapping[str, Sequence[str]], part: int, share: float
) -> Iterator[pa.Table]:
    listed = pc.is_in(lemmas, pa.array(list(irregular), pa.string()))
    pairs = [(form, lemma) for lemma in lemmas.filter(listed).to_pylist() for form in irregular[lemma]]
    yield _table(pa.array([form for form, _ in pairs]), pa.array([lemma for _, lemma in pairs]), part, share)
    regular = lemmas.filter(pc.invert(listed))
    ends = pc.utf8_slice_codeunits(regular, -8).dictionary_encode()  # far fewer than the words
    stems = pc.utf8_slice_codeunits(regular, 0, -8)
    for pattern, replacement in rules:
        fits = pc.match_substring_regex(ends.dictionary, pattern).take(ends.indices)
        changed = pc.replace_substring_regex(ends.dictionary, pattern, replacement).take(ends.indices)
        forms = pc.binary_join_element_wise(stems, changed, "")
        yield _table(forms.filter(fits), regular.filter(fits), part, share)


def plurals(nouns: pa.Array) -> pa.Table:
    """The plurals of lower-case nouns, in the layout of ``inflections``."""
    irregular = {noun: [plural] for noun, plural in en.IRREGULAR_PLURAL.items()}
    nouns = nouns.filter(
        pc.or_(pc.greater(pc.utf8_length(nouns), 2), pc.is_in(nouns, pa.array(list(irregular))))
    )
    return pa.concat_tables(_forms(nouns, en.PLURAL, irregular, en.INSTANCE, 0.35))


def inflections(nouns: pa.Array, verbs: pa.Array, adjectives: pa.Array) -> pa.Table:
    """Forms of lower-case lemmas, with the part that each plays and its usual share of the lemma's uses."""
    return pa.concat_tables(
        [
            plurals(nouns),
            *_forms(verbs, en.S_FORM, {}, en.VERB_S, 0.12),
            *_forms(verbs, en.PAST, en.IRREGULAR_PAST, en.PARTICIPLE, 0.35),
            *_forms(verbs, en.GERUND, {}, en.PARTICIPLE, 0.15),
            *_forms(adjectives, en.COMPARED, {"good": ["best"], "bad": ["worst"]}, en.ADJECTIVE, 0.05),
        ]
    )
