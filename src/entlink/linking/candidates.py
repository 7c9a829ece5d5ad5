"""A spot's candidates by name: its own senses, those of its variant, and those of its antecedent."""

import numpy as np

from entlink.kb import layout
from entlink.kernels import Record, kernel
from entlink.linking.batch import CANDIDATE, SHORT_FORM, VARIANT, Text
from entlink.linking.spotting import languages_of
from entlink.linking.tables import Tables
from entlink.text.casing import ALL_LOWER, ALL_UPPER, casing, model_number

GIVEN, FOUND, BORROWED = (
    30,
    12,
    4,
)  # the most senses taken for a given spot, a found one, and from another name
ALL_ROUTES = 0xFFFF
MIN_PRIOR = 0.001  # of a found spot's sense


@kernel
def _in_case(sense: Record, style: int) -> float:
    return sense.lower if style == ALL_LOWER else sense.upper if style == ALL_UPPER else sense.cased


@kernel
def _gather(tables: Tables, text: Text, spots: np.ndarray, features: np.ndarray, out: np.ndarray) -> int:
    rows, starts, senses, count = text.tokens.rows, tables.names.starts, tables.names.senses, 0
    for number in range(len(spots)):
        spot, opening = spots[number], count
        uncased = (
            features[number].no_capitals + features[number].sentence_uppers + features[number].tag_before
            > 0.5
        )
        first, end = np.int64(spot.name_first), np.int64(spot.name_end)
        if spot.defined and spot.name >= 0:
            first, end = np.int64(text.long_forms[first, 0]), np.int64(text.long_forms[first, 1])
        style, languages = casing(rows, first, end), languages_of(rows, first, end, text.languages)
        other_case = np.float32(0.6 if uncased else 0.15)  # what uses in another letter case count for
        longer = spots[spot.antecedent].name if spot.antecedent >= 0 else np.int32(-1)
        model = model_number(text.tokens.chars, rows, np.int64(spot.end)) if spot.given < 0 else -1
        for source in range(3):
            name = (spot.name, spot.variant, longer)[source]
            if name < 0:
                continue
            main = source == 0 or (source == 1 and spot.name < 0)
            room, total = (GIVEN if spot.given >= 0 else FOUND) if main else BORROWED, np.float32(0)
            routes = ALL_ROUTES  # with no counts to go by, a whole name rules out parts of other names
            if not tables.counted and senses[starts[name]].routes & layout.WRITTEN:
                routes = layout.WRITTEN | layout.BASE
            for at in range(np.int64(starts[name]), np.int64(starts[name + 1])):
                sense = senses[at]
                if sense.languages & languages and sense.routes & routes:
                    total += other_case * sense.weight + (1 - other_case) * _in_case(sense, style)
            for at in range(np.int64(starts[name]), np.int64(starts[name + 1])):
                sense = senses[at]
                other_model = (
                    model >= 0
                    and 0 <= sense.tail - layout.NUMBERED != model
                    and not sense.routes & layout.WRITTEN
                )
                if other_model or not (sense.languages & languages and sense.routes & routes):
                    continue
                share = (other_case * sense.weight + (1 - other_case) * _in_case(sense, style)) / total
                place = opening if source else count
                while place < count and out[place].entity != sense.entity:
                    place += 1
                row = out[place]
                if place == count:
                    if room == 0 or share < (0.03 if not main else MIN_PRIOR if spot.given < 0 else 0):
                        continue
                    row.spot, row.entity = number, sense.entity
                    room, count = room - 1, count + 1
                if source == 2:
                    row.routes |= SHORT_FORM
                    row.inherited = max(row.inherited, share if sense.routes & layout.WRITTEN else share / 2)
                elif row.routes == 0:
                    row.routes, row.prior = sense.routes | VARIANT * source, share if main else share / 8
                    row.weight, row.count = (
                        sense.weight * tables.scale,
                        (sense.lower + sense.cased + sense.upper) * tables.scale,
                    )
                    row.cased_count, row.casing_seen = (
                        _in_case(sense, style) * tables.scale,
                        sense.casings >> style & 1,
                    )
                else:
                    row.routes |= VARIANT
    return count


def named_candidates(
    tables: Tables, text: Text, spots: np.ndarray, features: np.ndarray, given: bool
) -> np.ndarray:
    """``features`` are the spots' SPOT_FEATURES, and ``given`` says whether any of them may be given."""
    out = np.zeros(((GIVEN if given else FOUND) + 2 * BORROWED) * len(spots) + 1, CANDIDATE)
    return out[: _gather(tables, text, spots, features, out)]
