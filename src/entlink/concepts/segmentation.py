"""Which known phrases of a text are its terms, and the part that each plays.

The longest phrases win, as in the paper. Among equally long choices, and among a word's parts, the best
path through a lattice decides, from P(z | t), letter case, word order and what a verb or attribute selects.
"""

import math
from typing import NamedTuple

import numpy as np
from numba import njit

from entlink.concepts import english as en
from entlink.concepts.network import FAMILY_NAME, GIVEN_NAME, PLURAL, Graph, Network
from entlink.text import alphabet as abc
from entlink.text import tokens as tk
from entlink.text.phrases import find_phrases

BARRIER = abc.NEWLINE | abc.COMMA | abc.OPEN | abc.CLOSE | abc.QUOTE | abc.SYMBOL | abc.TAG
CLAUSE = tk.SENTENCE | abc.COMMA | abc.OPEN | abc.CLOSE | abc.SYMBOL
JOINING = 6.0  # the reward for each token that a phrase takes in, which outweighs all else
REACH = 3  # tokens between a word and the noun that it selects
KEYWORD_ODDS = 10.0
IMPOSSIBLE = -1e30
TELLING, DOUBTFUL, MUTE = 0.06, 1.0, 8.0  # slacks of letter case


class Spans(NamedTuple):
    """Every known phrase in a batch, in order of its first token and then its last."""

    first: np.ndarray
    end: np.ndarray
    term: np.ndarray
    text: np.ndarray
    case: np.ndarray  # positive with a capital, else negative; the smaller, the more it tells
    at: np.ndarray  # by token: its first span


@njit(cache=True, nogil=True)
def _cases(rows: np.ndarray, offsets: np.ndarray, out: np.ndarray) -> None:
    """Case tells little in a lower-case query, in a headline, or at the start of a sentence."""
    for text in range(len(offsets) - 1):
        capitals, inner, lowers = 0, 0, 0
        for token in range(offsets[text], offsets[text + 1]):
            row = rows[token]
            capital = tk.CAPITAL <= row.shape <= tk.UPPER
            capitals += capital
            inner += capital and not row.gap & tk.SENTENCE and row.end - row.start > 1
            lowers += row.shape == tk.LOWER and row.end - row.start > 3
        for token in range(offsets[text], offsets[text + 1]):
            row = rows[token]
            if row.shape > tk.MIXED or row.end - row.start == 1:
                out[token] = MUTE
            elif row.shape == tk.LOWER:
                out[token] = -(TELLING if inner else 3 * TELLING if capitals else MUTE)
            elif row.shape == tk.CAPITAL and row.gap & tk.SENTENCE:
                out[token] = DOUBTFUL
            elif row.shape == tk.UPPER and capitals < offsets[text + 1] - offsets[text]:
                out[token] = TELLING if lowers else 2 * TELLING
            else:
                out[token] = TELLING if lowers or capitals < 2 else MUTE


def _with_people(network: Network, tokens: tk.Tokens, found: np.ndarray, cases: np.ndarray) -> np.ndarray:
    """Add a row for each unknown full name: a given name, and then a surname or a telling capital.

    Without it "Mary Jordan" would be read as two famous namesakes.
    """
    first, end, term = found.T
    marks = network.graph.terms["marks"][term]
    alone = end - first == 1
    given = first[alone & (marks & GIVEN_NAME > 0)]
    if not len(given):
        return found
    after, capital = tokens.rows[given + 1], (cases[given] > 0) & (cases[given + 1] == TELLING)
    word = np.isin(given + 1, first[alone & (marks & FAMILY_NAME == 0)])
    surname = ~word & (cases[given] * cases[given + 1] > 0) & (after["shape"] <= tk.UPPER)
    whole = (after["gap"] == abc.SPACE) & (after["end"] - after["start"] > 1) & (surname | capital)
    given = given[whole & ~np.isin(given, first[~alone]) & ~np.isin(given + 1, first[~alone])]
    found = np.concatenate(
        [found, np.column_stack([given, given + 2, np.full(len(given), network.somebody)])]
    )
    return found[found[:, 0].argsort(kind="stable")]


def find_spans(network: Network, tokens: tk.Tokens) -> Spans:
    cases = np.zeros(len(tokens.rows))
    _cases(tokens.rows, tokens.offsets, cases)
    found = _with_people(network, tokens, find_phrases(network.index, tokens, BARRIER), cases)
    first, end, term = np.ascontiguousarray(found.T, np.int64)
    text = tokens.offsets.searchsorted(first, "right") - 1
    return Spans(first, end, term, text, cases[end - 1], first.searchsorted(np.arange(len(tokens.rows) + 1)))


@njit(cache=True, nogil=True)
def case_fit(capital: float, case: float) -> float:
    """How well a span's case suits a reading with that share of capitals; 1 where case tells nothing."""
    return ((capital if case > 0 else 1 - capital) + abs(case)) / (0.5 + abs(case))


@njit(cache=True, nogil=True)
def selects(graph: Graph, sense: int, concept: int) -> float:
    """P(C | sense), for the cluster of ``concept``."""
    cluster, total = graph.concepts[concept].cluster, 0.0
    for at in range(graph.kinds_at[sense], graph.kinds_at[sense + 1]):
        if graph.concepts[graph.kinds[at].to].cluster == cluster:
            total += graph.kinds[at].weight
    return total


@njit(cache=True, nogil=True)
def _affinity(graph: Graph, sense: int, term: int) -> float:
    """How readily a verb, adjective or attribute takes ``term``: by its name, or by its first concepts."""
    best = selects(graph, sense, graph.terms[term].concept) if graph.terms[term].concept >= 0 else 0.0
    for at in range(graph.readings_at[term], graph.readings_at[term + 1]):
        reading = graph.readings[at]
        if reading.part == en.INSTANCE and reading.sense >= 0:
            total = 0.0
            for edge in range(graph.kinds_at[reading.sense], graph.kinds_at[reading.sense + 1]):
                if graph.kinds[edge].weight > 0.1:
                    total += graph.kinds[edge].weight * selects(graph, sense, graph.kinds[edge].to)
            best = max(best, total * min(reading.mass / 10, 1.0))
    return best


@njit(cache=True, nogil=True)
def _support(graph: Graph, spans: Spans, span: int, at: int, low: int, high: int) -> float:
    """How far the spans within tokens ``low`` to ``high`` favour a reading.

    A name is favoured by its keywords. A verb or adjective is by a noun after it that it often takes, and
    an attribute by one on either side.
    """
    sense, part = int(graph.readings[at].sense), graph.readings[at].part
    first, end = spans.first[span], spans.end[span]
    if sense < 0:
        return 1.0
    reach = 2 * REACH if part == en.INSTANCE else REACH
    hits, best = 0, 0.0
    before = 2 if part == en.ATTRIBUTE else reach
    for other in range(spans.at[max(first - before, low)], spans.at[min(end + reach, high)]):
        if spans.first[other] >= end or (spans.end[other] <= first and part <= en.ATTRIBUTE):
            if part != en.INSTANCE:
                best = max(best, _affinity(graph, sense, spans.term[other]))
                continue
            for keyword in range(graph.keywords_at[sense], graph.keywords_at[sense + 1]):
                hits += graph.keywords[keyword].to == graph.terms[spans.term[other]].word
    if part == en.INSTANCE:
        return KEYWORD_ODDS ** min(hits, 2)
    return (0.15 if part == en.ATTRIBUTE else 0.7) + 30 * best + 1800 * best * best


@njit(cache=True, nogil=True)
def _weigh(graph: Graph, spans: Spans, offsets: np.ndarray, out: np.ndarray) -> None:
    """Fill ``out[span, part]`` with the lattice's log weights."""
    for span in range(len(spans.term)):
        term, case, text = spans.term[span], spans.case[span], spans.text[span]
        size, bond = spans.end[span] - spans.first[span], graph.terms[term].bond
        low, high = graph.readings_at[term], graph.readings_at[term + 1]
        doubtful = size > 1 and bond < 2
        for at in range(low, high):
            doubtful = doubtful or graph.readings[at].part != graph.readings[low].part
        plain, cased, total = 0.0, 0.0, 0.0
        for at in range(low, high):
            reading = graph.readings[at]
            mass = reading.mass * case_fit(reading.capital, case)
            plain += reading.mass
            cased += mass
            if reading.part > en.PARTICIPLE and 0 < case < DOUBTFUL:
                mass *= case * case  # "US", and "May" inside a sentence
            if doubtful:
                mass *= _support(graph, spans, span, at, offsets[text], offsets[text + 1])
            plural = (
                reading.part == en.INSTANCE
                and graph.terms[term].marks & PLURAL > 0
                and reading.capital <= 0.5
            )
            out[span, en.PLURAL_NOUN if plural else reading.part] += mass
            total += mass
        reward = 0.0
        if size > 1 and total > 0:
            odds = (
                bond
                + math.log(total / plain)
                + (6 * math.log(cased / plain) if case > 0 and cased > plain else 0)
            )
            reward = JOINING * (size - 1) + odds if odds > 0 else IMPOSSIBLE
        for part in range(en.PARTS):
            out[span, part] = math.log(out[span, part] / total) + reward if out[span, part] else IMPOSSIBLE


def weigh(graph: Graph, spans: Spans, tokens: tk.Tokens) -> np.ndarray:
    """The log weight of each span in each part."""
    weights = np.zeros((len(spans.term), en.PARTS))
    _weigh(graph, spans, tokens.offsets, weights)
    return weights


@njit(cache=True, nogil=True)
def _viterbi(
    spans: Spans, weights: np.ndarray, gaps: np.ndarray, offsets: np.ndarray, follows: np.ndarray,
    best: np.ndarray, back: np.ndarray, parts: np.ndarray,
) -> None:  # fmt: skip
    """``best[token, part]`` scores the paths that end before a token; ``back`` holds (span, earlier part)."""
    for text in range(len(offsets) - 1):
        start, stop = offsets[text], offsets[text + 1]
        for token in range(start, stop):
            known = False
            for span in range(spans.at[token], spans.at[token + 1] + 1):
                filler = span == spans.at[token + 1]  # an unknown word stands in as a noun
                if filler and known:
                    break
                end = token + 1 if filler else spans.end[span]
                for part in range(1 if filler else en.EDGE):
                    weight = 0.0 if filler else weights[span, part]
                    if weight < IMPOSSIBLE / 2:
                        continue
                    known = known or end == token + 1
                    for before in range(en.EDGE):
                        score = weight + (best[token, before] if token > start else 0.0)
                        if token == start:
                            score += follows[en.EDGE, part]
                        elif gaps[token] & CLAUSE:
                            score += follows[before, en.EDGE] + follows[en.EDGE, part]
                        else:
                            score += follows[before, part]
                        if end == stop:
                            score += follows[part, en.EDGE]
                        if score > best[end, part]:
                            best[end, part] = score
                            back[end, part, 0], back[end, part, 1] = -1 if filler else span, before
        part, token = 0, stop
        for other in range(en.EDGE):
            if best[stop, other] > best[stop, part]:
                part = other
        while token > start:
            span, before = back[token, part, 0], back[token, part, 1]
            if span >= 0:
                parts[span] = en.INSTANCE if part == en.PLURAL_NOUN else part
            token, part = spans.first[span] if span >= 0 else token - 1, int(before)


def best_path(spans: Spans, weights: np.ndarray, tokens: tk.Tokens) -> np.ndarray:
    """Each span's part, or -1 if it is not on the best path."""
    parts = np.full(len(spans.term), -1)
    best = np.full((len(tokens.rows), en.EDGE), IMPOSSIBLE)
    back = np.empty((len(tokens.rows), en.EDGE, 2), np.int32)
    gaps = tokens.rows["gap"].copy()
    _viterbi(spans, weights, gaps, tokens.offsets, en.LOG_FOLLOWS, best, back, parts)
    return parts
