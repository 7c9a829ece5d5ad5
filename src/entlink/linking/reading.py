"""Texts to tokens, with each word's traits, its other spelling, and the abbreviations that a text defines."""

from collections.abc import Sequence

import numpy as np

from entlink.kb import KnowledgeBase, layout
from entlink.kb.languages import language_bits
from entlink.kb.names import Names
from entlink.kb.spelling import MAX_LETTERS, MIN_LETTERS, deletion_key
from entlink.kernels import kernel, workshop
from entlink.linking.batch import Text
from entlink.linking.chinese import mark_words
from entlink.linking.slots import new_slots, slot_of
from entlink.linking.tables import read_spelling
from entlink.text import alphabet as abc
from entlink.text.casing import has_capital
from entlink.text.phrases import EMPTY, PhraseIndex, chain, find
from entlink.text.tokens import (
    HAN,
    MIXED,
    NUMBER,
    SEED,
    SENTENCE,
    UPPER,
    Tokens,
    entry,
    extend,
    fold_into,
    tokenize,
)

SEGMENT_TOKENS = 500  # a longer text is cut into about equal segments, at the ends of sentences

#: An English ending, and what replaces it. The first three undo a plural, and the rest a demonym.
_ENDINGS = "s: ies:y ches:ch n: an: an:e an:o ian: ian:a ian:e ian:y ese: ese:a i: ish: ish:land"
_PLURALS = 3
_RULES = np.array(
    [
        [list(map(ord, part.ljust(4, "\0"))) for part in (old[::-1], new)]
        for old, new in (rule.split(":") for rule in _ENDINGS.split())
    ],
    np.uint32,
)


@kernel
def _replace_ending(letters: np.ndarray, size: int, rule: int) -> np.uint64:
    """The hash of a word under one rule, or 0 if it has another ending."""
    for at in range(4):
        if _RULES[rule, 0, at]:
            size -= 1
            if size < 3 or letters[size] != _RULES[rule, 0, at]:
                return EMPTY
    value = SEED
    for at in range(size + 4):
        letter = letters[at] if at < size else _RULES[rule, 1, at - size]
        if letter:
            value = extend(value, np.int64(letter))
    return value


@workshop
def _respell(
    tokens: Tokens,
    table: np.ndarray,
    words: np.ndarray,
    traits: np.ndarray,
    names: Names,
    deletions: PhraseIndex,
    corrections: np.ndarray,
    out: np.ndarray,
) -> None:
    """A plural's singular, a demonym's place, or a word of some name that is one slip from an unknown word."""
    rows, chars, letters = tokens.rows, tokens.chars, np.empty(MAX_LETTERS, np.uint32)
    for token in range(len(rows) - 1):
        row = rows[token]
        last, proper = chars[row.end - 1] | 32, traits[token, layout.CAPITAL] > 0.6
        if row.end - row.start < 4 or row.shape == NUMBER or not (last == 115 or proper):
            continue
        size = fold_into(chars, row.start, row.end, table, letters, 0)
        if size == MAX_LETTERS:
            continue
        plural, best = np.int64(last == 115), np.float32(0)
        for rule in range(len(_RULES) if proper else _PLURALS):
            value = _replace_ending(letters, size - plural * (rule >= _PLURALS), rule)
            if value:
                name = find(names.index, chain(EMPTY, value))
                weight = names.senses[names.starts[name]].weight if name >= 0 else np.float32(0)
                if weight > best or (best == 0 and rule < _PLURALS and (name >= 0 or words[token] >= 0)):
                    out[token], best = value, weight
        if words[token] < 0 and best == 0 and size >= MIN_LETTERS:
            for omitted in range(size, 0, -1):
                place = find(deletions, deletion_key(letters, size, omitted))
                if place >= 0:
                    out[token] = corrections[place]
                    break


@kernel
def _are_initials(tokens: Tokens, table: np.ndarray, token: int, letters: np.ndarray, size: int) -> bool:
    """Whether these letters are, in any order, the initials of as many words before a token."""
    used = 0
    for before in range(token - size, token):
        initial = entry(table, np.int64(tokens.chars[tokens.rows[before].start])) >> 8
        for at in range(size):
            if letters[at] == initial and not used >> at & 1 and not tokens.rows[before + 1].gap & SENTENCE:
                used |= 1 << at
                break
    return used == (1 << size) - 1


@kernel
def _long_form(tokens: Tokens, table: np.ndarray, token: int, earliest: int, letters: np.ndarray) -> int:
    """Where the words before a bracketed token start to spell it (Schwartz and Hearst 2003), or -1."""
    rows, chars = tokens.rows, tokens.chars
    short = wanted = fold_into(chars, rows[token].start, rows[token].end, table, letters, 0)
    if not 2 <= short <= 10:
        return -1
    if token - short >= earliest and _are_initials(tokens, table, token, letters, short):
        return token - short
    for before in range(token - 1, max(earliest, token - min(short + 5, 2 * short)) - 1, -1):
        size = fold_into(chars, rows[before].start, rows[before].end, table, letters, short)
        for at in range(size - 1, short - 1, -1):
            if letters[at] == letters[wanted - 1] and (wanted > 1 or at == short):
                wanted -= 1
                if wanted == 0:
                    return before if size > 2 * short or before < token - 1 else -1
        if rows[before].gap & SENTENCE:
            break
    return -1


@workshop
def _define(
    tokens: Tokens, table: np.ndarray, bracketed: np.ndarray, keys: np.ndarray, out: np.ndarray
) -> None:
    """Give each abbreviation, from its definition on, the tokens of its long form."""
    rows, letters = tokens.rows, np.empty(64, np.uint32)
    definitions = np.empty(len(keys), np.int32)
    for document in range(len(tokens.offsets) - 1):
        earliest, defined = tokens.offsets[document], False
        for token in range(earliest, tokens.offsets[document + 1]):
            if has_capital(rows[token].shape) and (defined or bracketed[token]):
                key = chain(np.uint64(document), rows[token].hash)
                slot = slot_of(keys, key)
                first = _long_form(tokens, table, token, earliest, letters) if bracketed[token] else -1
                if first >= 0:
                    keys[slot], definitions[slot], defined = key, token, True
                    out[token, 0], out[token, 1] = first, token
                elif keys[slot] and rows[token].shape == rows[definitions[slot]].shape:
                    out[token, 0], out[token, 1] = out[definitions[slot], 0], definitions[slot]


@kernel
def _survey(
    rows: np.ndarray,
    chars: np.ndarray,
    offsets: np.ndarray,
    segments: np.ndarray,
    documents: np.ndarray,
    bracketed: np.ndarray,
) -> tuple[int, int, int]:
    """Cut the segments and flag "(ABC)". Returns the numbers of segments, of such tokens and of Chinese ones."""
    count = brackets = han = 0
    for document in range(len(offsets) - 1):
        first, end = offsets[document], offsets[document + 1]
        size = (end - first) // ((end - first) // SEGMENT_TOKENS + 1) + 1
        segments[count], documents[count] = first, document
        for token in range(first, end):
            row, over = rows[token], token - segments[count] - size
            if over >= 0 and end - token > size // 2 and (row.gap & SENTENCE or over >= 100):
                count += 1
                segments[count], documents[count] = token, document
            han += row.shape == HAN
            closed = (
                rows[token + 1].gap & (abc.CLOSE | abc.COMMA | abc.STOP)
                if token + 1 < end
                else chars[row.end] == 41
            )
            if (
                row.gap & abc.OPEN
                and closed
                and (
                    row.shape == UPPER
                    or row.shape == MIXED
                    or (has_capital(row.shape) and row.end - row.start < 6)
                )
            ):
                bracketed[token] = True
                brackets += 1
        count += 1
    segments[count] = offsets[-1]
    return count, brackets, han


def read(
    kb: KnowledgeBase, texts: Sequence[str], lang: str | None = None, copies: Sequence[str] = ()
) -> Text:
    """``copies`` are tokenised after the texts, and belong to no segment."""
    tokens, table, spelling = tokenize([*texts, *copies]), abc.alphabet(), kb.memo(read_spelling)
    size, words, languages = (
        len(tokens.rows),
        kb.words.numbers(tokens),
        kb.part("names").settings["languages"],
    )
    traits, respelt = kb.words.traits.take(words, 0), np.zeros(size, np.uint64)
    segments = np.empty(len(texts) + size // (SEGMENT_TOKENS // 2) + 1, np.int64)
    documents = np.empty(len(segments), np.int64)
    long_forms, bracketed = np.zeros((size, 2), np.int32), np.zeros(size, np.bool_)
    count, brackets, han = _survey(
        tokens.rows, tokens.chars, tokens.offsets[: len(texts) + 1], segments, documents, bracketed
    )
    if han and languages[0] != "ja":
        mark_words(tokens, traits)
    if brackets:
        _define(tokens, table, bracketed, new_slots(brackets), long_forms)
    _respell(tokens, table, words, traits, kb.names, spelling.deletions, spelling.words, respelt)
    bits = language_bits(languages, lang) | 1 if lang else 1
    return Text(
        tokens,
        traits,
        kb.words.stems.take(words),
        respelt,
        long_forms,
        segments[: count + 1],
        documents[:count],
        bits,
    )
