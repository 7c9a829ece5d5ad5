"""The signals of a candidate by itself: its name, its prior, its type, and its words in the context."""

import numpy as np

from entlink.kb import layout
from entlink.kb.store import Rows
from entlink.kernels import kernel, workshop
from entlink.linking.batch import NEAR, SHORT_FORM, VARIANT, Batch, Text
from entlink.linking.columns import LOCAL_FEATURES, OF_SPOT, blank, places
from entlink.linking.mentions import damp, fame
from entlink.linking.tables import Tables, read_tables

WINDOW = 10  # tokens on each side that are near
_SLOTS = 1 << 13
_ROUTES = len(layout.ROUTES)
_OF_SPOT = places(OF_SPOT.split(), "spot")
_LEADING = ("similarity", "own_words", "prior", "fame", "words", "near_words", "learned_similarity", "fit")
_LEADS = np.array([places(_LEADING, "local"), places((f"{name}_lead" for name in _LEADING), "local")])


@kernel
def _describe(
    tables: Tables,
    spots: np.ndarray,
    of_spots: np.ndarray,
    candidates: np.ndarray,
    starts: np.ndarray,
    out: np.ndarray,
    matrix: np.ndarray,
) -> None:
    size = damp(np.float32(len(tables.traits))) / 8
    for number in range(len(spots)):
        antecedent, inherited, learned = spots[number].antecedent, np.float32(0), np.float32(0.5)
        for at in range(starts[number], starts[number + 1]):
            inherited += candidates[at].inherited
            learned += candidates[at].learned
        for at in range(starts[number], starts[number + 1]):
            row, f = candidates[at], out[at]
            for route in range(_ROUTES):
                matrix[at, route] = row.routes >> route & 1
            for column in range(len(_OF_SPOT)):
                matrix[at, matrix.shape[1] - len(_OF_SPOT) + column] = of_spots[number, _OF_SPOT[column]]
            f.by_variant, f.by_short_form, f.by_near = (
                row.routes & VARIANT > 0,
                row.routes & SHORT_FORM > 0,
                row.routes & NEAR > 0,
            )
            f.casing_seen, f.similarity, f.votes = row.casing_seen, row.similarity, np.sqrt(row.votes)
            f.spot_covered, f.alias_covered = row.spot_covered, row.alias_covered
            f.prior, f.log_prior = row.prior, np.sqrt(np.sqrt(row.prior))
            f.weight, f.count, f.cased_count = damp(row.weight), damp(row.count), damp(row.cased_count)
            f.fame = fame(np.int64(row.entity)) * tables.counted
            f.person, f.qualified = (
                tables.traits[row.entity, layout.PERSON],
                tables.traits[row.entity, layout.QUALIFIED],
            )
            f.common_noun = max(tables.traits[row.entity, layout.COMMON_NOUN], 0)
            f.inherited, f.outside_antecedent = row.inherited, inherited - row.inherited
            f.learned, f.learned_share, f.learned_similarity = (
                damp(row.learned),
                row.learned / learned,
                row.learned_similarity,
            )
            f.learned_covered, f.learned_votes = row.learned_covered, np.sqrt(row.learned_votes)
            f.learned_fame = row.learned_fame
            f.rivals, f.size = damp(np.float32(starts[number + 1] - starts[number] - 1)), size
            f.has_antecedent, f.unknown_antecedent = (
                antecedent >= 0,
                (antecedent >= 0 or spots[number].defined) and inherited == 0,
            )


@workshop
def _match_words(
    text: Text, profiles: Rows, spots: np.ndarray, candidates: np.ndarray, starts: np.ndarray, out: np.ndarray
) -> None:
    """Look each profile up in a table of the segment's words. Of two words with one slot, the first stays."""
    words, uses, nearness = (
        np.full(_SLOTS, -1, np.int32),
        np.empty(_SLOTS, np.int32),
        np.empty(_SLOTS, np.float32),
    )
    stems, low, high, segment = text.stems, 0, 0, -1
    for number in range(len(spots)):
        spot = spots[number]
        if starts[number] == starts[number + 1]:
            continue
        if spot.segment != segment:
            for token in range(low, high):
                words[stems[token] & _SLOTS - 1] = -1
            segment, low, high = spot.segment, text.segments[spot.segment], text.segments[spot.segment + 1]
            for token in range(low, high):
                slot = stems[token] & _SLOTS - 1
                if words[slot] < 0:
                    words[slot], uses[slot], nearness[slot] = stems[token], 0, 0
                uses[slot] += words[slot] == stems[token]
        before, after, own_total = (
            max(low, spot.first - WINDOW),
            min(high, spot.end + WINDOW),
            np.float32(0.01),
        )
        for token in range(before, after):
            slot = stems[token] & _SLOTS - 1
            if stems[token] >= 0 and words[slot] == stems[token] and nearness[slot] >= 0:
                if spot.first <= token < spot.end:
                    nearness[slot] = -text.traits[token, layout.WEIGHT]  # its own words are no context
                    own_total += text.traits[token, layout.WEIGHT]
                else:
                    nearness[slot] = max(
                        nearness[slot], 3 / (3 + max(spot.first - token - 1, token - spot.end))
                    )
        for at in range(starts[number], starts[number + 1]):
            entity, f = candidates[at].entity, out[at]
            total = near = hits = best = own = own_weight = np.float32(0)
            opening, closing = profiles.starts[entity], profiles.starts[entity + 1]
            for place in range(opening, closing):
                word = np.int32(profiles.values[place] >> layout.WEIGHT_BITS)
                slot = word & _SLOTS - 1
                if words[slot] == word:
                    level = np.float32(profiles.values[place] & 2**layout.WEIGHT_BITS - 1) / np.float32(100)
                    if nearness[slot] < 0:
                        own, own_weight = own - nearness[slot], own_weight + level
                    else:
                        total += level * np.float32(2 * uses[slot]) / np.float32(uses[slot] + 1)
                        near, hits, best = (
                            near + level * nearness[slot],
                            hits + np.float32(1),
                            max(best, level),
                        )
            f.words, f.word_hits, f.best_word, f.near_words = (
                np.sqrt(total),
                np.sqrt(hits),
                best,
                np.sqrt(near),
            )
            f.own_words, f.own_weight, f.profile = (
                own / own_total,
                own_weight / own_total,
                np.sqrt(np.float32(closing - opening)),
            )
            f.context_size = damp(np.float32(high - low))
        for token in range(before, after):
            nearness[stems[token] & _SLOTS - 1] = 0


@kernel
def add_leads(matrix: np.ndarray, starts: np.ndarray, leads: np.ndarray) -> None:
    """Fill each column ``leads[1, n]`` with a candidate's lead over its best rival in the column ``leads[0, n]``."""
    for spot in range(len(starts) - 1):
        for lead in range(leads.shape[1]):
            best = second = np.float32(0 if starts[spot + 1] == starts[spot] + 1 else -np.inf)
            for row in range(starts[spot], starts[spot + 1]):
                value = matrix[row, leads[0, lead]]
                best, second = max(best, value), max(second, min(best, value))
            for row in range(starts[spot], starts[spot + 1]):
                value = matrix[row, leads[0, lead]]
                matrix[row, leads[1, lead]] = value - (second if value == best else best)


def local_features(batch: Batch, fit: np.ndarray | float = 0) -> np.ndarray:
    """A row of LOCAL_FEATURES for each candidate. ``fit`` is how well its kind suits its spot's neighbours."""
    out, matrix = blank(len(batch.candidates), LOCAL_FEATURES)
    _describe(
        batch.kb.memo(read_tables),
        batch.spots,
        batch.spot_features,
        batch.candidates,
        batch.starts,
        out,
        matrix,
    )
    _match_words(batch.text, batch.kb.profiles, batch.spots, batch.candidates, batch.starts, out)
    out["fit"] = fit
    add_leads(matrix, batch.starts, _LEADS)
    return matrix
