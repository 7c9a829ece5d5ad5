"""The features that the default method's four networks read. A kernel fills a record of them by name."""

from collections.abc import Iterable

import numpy as np

from entlink.kb import layout


def _record(*names: str) -> np.dtype:
    return np.dtype([(name, "f4") for name in " ".join(names).split()])


def as_records(matrix: np.ndarray, dtype: np.dtype) -> np.ndarray:
    """The same memory, with a field for each column."""
    return np.ndarray(len(matrix), dtype, matrix)


def blank(count: int, dtype: np.dtype) -> tuple[np.ndarray, np.ndarray]:
    """Rows of zeros: as records, and the same memory as a matrix."""
    matrix = np.zeros((count, dtype.itemsize // 4), np.float32)
    return as_records(matrix, dtype), matrix


_WORDS = [f"{word}_{trait}" for word in ("before", "first", "last", "after") for trait in layout.WORD_TRAITS]
_SHAPE = """
    common single pair length letters lower sentence_case upper mixed han number ends_lower opens_sentence
    sentence_capitals sentence_uppers no_capitals short_text open_before quote_before tag_before
    hyphen_before comma_before capital_before upper_before number_before close_after open_after quote_after
    hyphen_after apostrophe_after comma_after ends_sentence ends_line capital_after upper_after number_after
    legal_form legal_form_after inner_divider inner_hyphen inner_newline rarest commonest
    """
_NAME = """
    named varied defined link_rate link_rate_known occurs capital_share alone_share shares_known uses
    lower_share upper_share casing_seen senses top_share fame counted person common_noun titled written
    catalogued surname acronym
    """
_SPOT = [
    *_WORDS,
    _SHAPE,
    _NAME,
    "covered cover_rate covered_by_name inner_rate crossed_rate learned_rate learned_uses",
]

#: The traits of the words before, first in, last in and after a spot come first, in this order.
SPOT_FEATURES = _record(*_SPOT)

#: What a candidate's networks see of its spot.
OF_SPOT = """
    common single length lower upper han no_capitals short_text tag_before capital_before capital_after
    number_after legal_form catalogued first_given last_family before_given named defined link_rate occurs
    capital_share counted written covered
    """

#: A candidate's own features, under the signal that ``--explain`` credits them to.
_LOCAL = {
    "name": """
        by_variant by_short_form by_near casing_seen similarity spot_covered alias_covered votes own_words
        own_weight similarity_lead own_words_lead
        """,
    "prior": "prior log_prior weight count cased_count fame prior_lead fame_lead",
    "context": "words word_hits best_word near_words profile words_lead near_words_lead",
    "type": "person common_noun qualified fit fit_lead",
    "coherence": "inherited outside_antecedent",
    "training": """
        learned learned_share learned_similarity learned_covered learned_votes learned_fame
        learned_similarity_lead
        """,
    "": "rivals size has_antecedent unknown_antecedent context_size",
}
_LOCAL["name"] = " ".join([*(f"by_{route}" for route in layout.ROUTES), _LOCAL["name"]])
_COLLECTIVE = {
    "coherence": """
        indegree outdegree same repeated antecedent_chance links_to linked_from rare_links near_links shared
        best_shared near_shared alike best_alike near_alike company rare_links_lead shared_lead alike_lead
        company_lead
        """,
    "context": "meaning near_meaning meaning_lead near_meaning_lead",
    "topics": "topic topic_lead",
    "": "voters antecedent_unknown antecedent_given vectors_known",
}

#: The stored routes come first, and the spot's features last.
LOCAL_FEATURES = _record(*_LOCAL.values(), OF_SPOT)
COLLECTIVE_FEATURES = _record(*_LOCAL.values(), OF_SPOT, *_COLLECTIVE.values())

#: What the review sees of a spot's best candidate.
OF_BEST = """
    by_title by_alias by_anchor by_base by_surname by_leading by_variant casing_seen count fame words person
    common_noun inherited same links_to linked_from shared alike topic meaning company fit
    """
REVIEW_FEATURES = _record(
    *_SPOT,
    *(f"best_{name}" for name in OF_BEST.split()),
    "odds chance known outer_score inner_score crossing_score elsewhere repeats has_antecedent",
)

_RECORDS = {
    "spot": SPOT_FEATURES,
    "local": LOCAL_FEATURES,
    "collective": COLLECTIVE_FEATURES,
    "review": REVIEW_FEATURES,
}
COLUMNS = {network: record.names or () for network, record in _RECORDS.items()}


def places(names: Iterable[str], network: str) -> np.ndarray:
    """Where some of a network's columns are."""
    return np.array([COLUMNS[network].index(name) for name in names], np.int64)


#: The collective network's columns for each signal.
SIGNALS = {
    signal: places([*_LOCAL.get(signal, "").split(), *_COLLECTIVE.get(signal, "").split()], "collective")
    for signal in _LOCAL | _COLLECTIVE
    if signal
}
