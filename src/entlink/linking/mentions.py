"""What tells a mention from any other spot: its shape, its neighbours, and how its name is used."""

import numpy as np

from entlink.kb import layout
from entlink.kernels import Record, kernel
from entlink.linking.batch import Text
from entlink.linking.columns import SPOT_FEATURES, blank
from entlink.linking.readings import is_legal_form
from entlink.linking.tables import Tables
from entlink.text import alphabet as abc
from entlink.text.casing import ALL_LOWER, ALL_UPPER, FIRST_CAPITAL, casing, has_capital
from entlink.text.tokens import HAN, LOWER, MIXED, NUMBER, SENTENCE, UPPER

_TRAITS = len(layout.WORD_TRAITS)
_SEPARATE = SENTENCE | abc.COMMA | abc.OPEN | abc.CLOSE | abc.QUOTE | abc.SYMBOL | abc.TAG
NEARBY = 60  # spots on each side that are checked for overlap


@kernel
def damp(count: float | np.floating) -> np.float32:
    """Nearly log(1 + count), for a fraction of its cost."""
    root = np.sqrt(np.sqrt(np.float32(1 + count)))
    return np.float32(8) * (np.sqrt(root) - np.float32(1))


@kernel
def fame(entity: int) -> np.float32:
    """By rank in popularity, which means the same in a large wiki as in a small one."""
    return np.float32(4) / np.sqrt(np.sqrt(np.sqrt(np.float32(entity + 50))))


@kernel
def _styles(text: Text, out: np.ndarray) -> None:
    """For each token: the shares of its sentence's words that are capitalised and in capitals; whether none is."""
    rows = text.tokens.rows
    for segment in range(len(text.documents)):
        first, cased = text.segments[segment], False
        words = capitals = uppers = 0
        for token in range(first, text.segments[segment + 1]):
            shape = rows[token].shape
            cased = cased or (
                has_capital(shape) and token > first and rows[token].end - rows[token].start > 1
            )
            if shape <= MIXED and text.traits[token, layout.CAPITAL] < 0.7 and token > first:
                words += 1
                capitals += shape != LOWER
                uppers += shape == UPPER
            if rows[token + 1].gap & SENTENCE or token + 1 == text.segments[segment + 1]:
                for each in range(first, token + 1):
                    out[each, 0], out[each, 1] = capitals / (words + 0.5), uppers / (words + 0.5)
                first, words, capitals, uppers = token + 1, 0, 0, 0
        for token in range(text.segments[segment], text.segments[segment + 1]):
            out[token, 2] = not cased


@kernel
def _gap(gap: int) -> int:
    """A dash with a space beside it parts words as a comma does."""
    return gap | abc.COMMA if gap & abc.HYPHEN and gap & abc.SPACE else gap


@kernel
def _shapes(text: Text, spots: np.ndarray, styles: np.ndarray, out: np.ndarray, matrix: np.ndarray) -> None:
    _styles(text, styles)
    rows, traits = text.tokens.rows, text.traits
    for number in range(len(spots)):
        spot, f = spots[number], out[number]
        first, end = np.int64(spot.first), np.int64(spot.end)
        if first == end:
            continue
        before, after, style = _gap(rows[first].gap), _gap(rows[end].gap), casing(rows, first, end)
        for trait in range(_TRAITS):
            matrix[number, trait] = 0 if before & _SEPARATE else traits[first - 1, trait]
            matrix[number, _TRAITS + trait] = traits[first, trait]
            matrix[number, 2 * _TRAITS + trait] = traits[end - 1, trait]
            matrix[number, 3 * _TRAITS + trait] = 0 if after & _SEPARATE else traits[end, trait]
        gaps, rarest, commonest = 0, np.float32(99), np.float32(0)
        for token in range(first, end):
            gaps |= _gap(rows[token].gap) if token > first else 0
            rarest = min(rarest, traits[token, layout.LOWER_FREQUENCY])
            commonest = max(commonest, traits[token, layout.LOWER_FREQUENCY])
        f.single, f.pair, f.length, f.letters = (
            end == first + 1,
            end == first + 2,
            min(end - first, 6),
            min(spot.stop - spot.start, 8),
        )
        f.lower, f.sentence_case, f.upper = style == ALL_LOWER, style == FIRST_CAPITAL, style == ALL_UPPER
        f.mixed, f.han = (
            rows[first].shape == MIXED or (rows[first].shape == LOWER and style != ALL_LOWER),
            rows[first].shape == HAN,
        )
        f.number, f.ends_lower = (
            rows[first].shape == NUMBER or rows[end - 1].shape == NUMBER,
            rows[end - 1].shape == LOWER,
        )
        f.opens_sentence = before & SENTENCE > 0
        f.sentence_capitals, f.sentence_uppers, f.no_capitals = (
            styles[first, 0],
            styles[first, 1],
            styles[first, 2],
        )
        f.short_text = 5 / (5 + text.segments[spot.segment + 1] - text.segments[spot.segment])
        f.open_before, f.quote_before, f.tag_before = (
            before & abc.OPEN > 0,
            before & abc.QUOTE > 0,
            before & abc.TAG > 0,
        )
        f.hyphen_before, f.comma_before = (
            before & (abc.HYPHEN | abc.JOINER | abc.APOSTROPHE) > 0 and not before & abc.SPACE,
            before & abc.COMMA > 0,
        )
        if not before & _SEPARATE:
            shape = rows[first - 1].shape
            f.capital_before, f.upper_before, f.number_before = (
                has_capital(shape),
                shape == UPPER,
                shape == NUMBER,
            )
        if not after & _SEPARATE:
            shape = rows[end].shape
            f.capital_after, f.upper_after, f.number_after = (
                has_capital(shape),
                shape == UPPER,
                shape == NUMBER,
            )
        if end < text.tokens.offsets[text.documents[spot.segment] + 1]:  # or else the gap is the next text's
            f.close_after, f.open_after, f.quote_after = (
                after & abc.CLOSE > 0,
                after & abc.OPEN > 0,
                after & abc.QUOTE > 0,
            )
            f.hyphen_after = after & (abc.HYPHEN | abc.JOINER) > 0 and not after & abc.SPACE
            f.apostrophe_after = after & abc.APOSTROPHE > 0
            f.comma_after, f.ends_line = after & abc.COMMA > 0, after & abc.NEWLINE > 0
        f.ends_sentence = after & SENTENCE > 0
        f.legal_form = end > first + 1 and is_legal_form(rows[end - 1])
        f.legal_form_after = not after & SENTENCE and is_legal_form(rows[end])
        f.inner_divider, f.inner_hyphen, f.inner_newline = (
            gaps & _SEPARATE > 0,
            gaps & (abc.HYPHEN | abc.JOINER) > 0,
            gaps & abc.NEWLINE > 0,
        )
        f.rarest, f.commonest = rarest, commonest


@kernel
def _forget_word(f: Record) -> None:
    """WHO among ordinary words is not "who", so what is known of that word does not apply."""
    if f.first_capital < 0.5:
        f.first_frequency = f.first_lower_frequency = f.last_frequency = f.last_lower_frequency = 0
        f.rarest = f.commonest = f.link_rate = f.link_rate_known = f.occurs = 0
        f.capital_share = f.alone_share = f.shares_known = 0
        f.first_capital = f.last_capital = 1
        f.first_weight = f.last_weight = 5


@kernel
def _names(tables: Tables, rows: np.ndarray, spots: np.ndarray, common: bool, out: np.ndarray) -> None:
    starts, senses, usage, scale = tables.names.starts, tables.names.senses, tables.usage, tables.scale
    for number in range(len(spots)):
        spot, f = spots[number], out[number]
        f.common, f.counted, f.named, f.varied, f.defined = (
            common,
            tables.counted,
            spot.name >= 0,
            spot.variant >= 0,
            spot.defined,
        )
        name = spot.variant if spot.name < 0 else spot.name
        if name < 0:
            continue
        linked, occurs = usage[name, layout.LINKED], usage[name, layout.OCCURS]
        if occurs > 0 or linked > 0:
            f.link_rate, f.link_rate_known = np.sqrt((linked + 0.05) / (max(occurs, linked) + 1)), 1
        f.occurs = damp(occurs * scale)
        if usage[name, layout.CAPITAL_SHARE] >= 0:
            f.capital_share, f.alone_share, f.shares_known = (
                usage[name, layout.CAPITAL_SHARE],
                max(usage[name, layout.ALONE_SHARE], 0),
                1,
            )
        first, end = np.int64(starts[name]), np.int64(starts[name + 1])
        weight = uses = lower = np.float32(0)
        routes = casings = 0
        for at in range(first, min(end, first + 6)):
            sense = senses[at]
            weight, uses, lower = (
                weight + sense.weight,
                uses + sense.lower + sense.cased + sense.upper,
                lower + sense.lower,
            )
            routes, casings = routes | sense.routes, casings | sense.casings
        top = senses[first]
        f.uses, f.lower_share, f.senses, f.top_share = (
            damp(uses * scale),
            lower / (uses + 0.5),
            damp(np.float32(end - first - 1)),
            top.weight / weight,
        )
        if f.upper and f.sentence_uppers < 0.5:
            f.upper_share = top.upper / (top.lower + top.cased + top.upper + np.float32(1))
        if f.single and f.upper_share > 0.8:
            _forget_word(f)
        f.casing_seen = casings >> casing(rows, np.int64(spot.name_first), np.int64(spot.name_end)) & 1
        f.fame = fame(np.int64(top.entity)) * tables.counted
        f.person, f.common_noun = (
            tables.traits[top.entity, layout.PERSON],
            max(tables.traits[top.entity, layout.COMMON_NOUN], 0),
        )
        f.titled, f.written = routes & layout.TITLE > 0, routes & layout.WRITTEN > 0
        f.catalogued = top.routes & layout.CATALOGUE > 0 and not tables.public[top.entity]
        f.surname, f.acronym = top.routes & layout.SURNAME > 0, top.routes & layout.ACRONYM > 0


@kernel
def _overlaps(spots: np.ndarray, out: np.ndarray) -> None:
    """How good the found spots are that cover, lie in or cross each spot."""
    for left in range(len(spots)):
        for right in range(left + 1, min(left + NEARBY, len(spots))):
            if spots[right].first >= spots[left].end:
                break
            for turn in range(2):
                own, other = (left, right) if turn else (right, left)
                a, b, f, g = spots[own], spots[other], out[own], out[other]
                rate = (g.link_rate if g.link_rate_known else np.float32(0.5)) * g.written
                if b.given >= 0 or (a.first == b.first and a.end == b.end):
                    continue
                if b.first <= a.first and a.end <= b.end:
                    f.covered, f.cover_rate, f.covered_by_name = (
                        1,
                        max(f.cover_rate, rate),
                        max(f.covered_by_name, g.written),
                    )
                elif a.first <= b.first and b.end <= a.end:
                    f.inner_rate = max(f.inner_rate, rate)
                else:
                    f.crossed_rate = max(f.crossed_rate, rate)


def describe_spots(tables: Tables, text: Text, spots: np.ndarray, common: bool) -> np.ndarray:
    """A row of SPOT_FEATURES for each spot."""
    (out, matrix), styles = blank(len(spots), SPOT_FEATURES), np.empty((len(text.stems), 3), np.float32)
    _shapes(text, spots, styles, out, matrix)
    _names(tables, text.tokens.rows, spots, common, out)
    _overlaps(spots, out)
    return matrix
