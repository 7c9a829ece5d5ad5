import pickle

import numpy as np
import pytest
from hypothesis import given, settings
from hypothesis import strategies as st

from entlink.errors import InputError
from entlink.evaluation import evaluate_predictions
from entlink.evaluation.scoring import Calibration
from entlink.results import Entity

A, B, C = (Entity(id, id) for id in "ABC")
KB = {"A": A, "B": B, "C": C, "old A": A, "Q1": A}  # all that scoring asks of a knowledge base is get()


def at(position, entity, **more):
    return {"start": position, "end": position + 1, "entity": entity, **more}


def score(gold, predicted, **options):
    return evaluate_predictions(
        KB, [{"text": "abcdefghij", "mentions": gold}], [{"mentions": predicted}], **options
    )


def test_each_rule_and_each_cause():
    gold = [at(0, "old A"), at(1, "A"), at(2, "A"), at(3, "A"), at(4, "absent"), at(5, "absent"), at(6, None)]
    predicted = [
        at(0, "Q1"),  # right, by way of a redirect and a Wikidata id
        at(1, "B", candidates=["A", "B"]),
        at(2, "B", candidates=[{"entity": "B"}]),
        at(4, "absent"),  # ignored
        at(5, "B"),
        at(6, "B"),
        at(7, "absent"),
        at(8, None),  # no link
    ]
    report = score(gold, predicted)
    assert (report.mentions, report.in_kb, report.precision, report.recall) == (7, 4, 1 / 6, 1 / 4)
    assert report.f1 == pytest.approx(0.2)
    assert report.errors == {"not found": 1, "no right candidate": 1, "wrong choice": 1, "false link": 3}
    missed = report.examples[0]
    assert (missed.cause, missed.context, missed.expected) == ("not found", "abc[d]efghij", "A")
    assert report.accuracy is report.calibration_error is None
    assert pickle.loads(pickle.dumps(report)) == report


def test_a_span_must_be_exact_and_counts_once():
    assert score([at(0, "A")], [{"start": 0, "end": 2, "entity": "A"}]).f1 == 0
    assert score([at(0, "A"), at(0, "A")], [at(0, "A"), at(0, "Q1")]).f1 == 1
    assert score([at(0, "A", alternatives=["B"])], [at(0, "B")]).f1 == 1


def test_predictions_for_given_spans():
    gold = [at(0, "A"), at(1, "A"), at(2, "A"), at(3, None), at(4, "absent")]
    predicted = [at(0, "A", candidates=["A"]), at(1, "B", candidates=["B", "A"]), at(3, None), at(4, "C")]
    report = score(gold, predicted, given=True)
    assert (report.accuracy, report.candidate_recall, report.unknown_rate) == (1 / 3, 2 / 3, 1 / 2)


def test_a_threshold_on_stored_scores():
    report = score([at(0, "A")], [at(0, "A", score=0.9), at(1, "B", score=0.2)], min_score=0.5)
    assert (report.f1, report.calibration_error) == (1, pytest.approx(0.1))


@settings(derandomize=True, deadline=None)
@given(*[st.dictionaries(st.integers(0, 9), st.sampled_from(["A", "B", "absent", None]))] * 2)
def test_f1_equals_a_count_over_sets(gold, predicted):
    wanted = {pair for pair in gold.items() if pair[1] in KB}
    made = {pair for pair in predicted.items() if pair[1]} - (gold.items() - wanted)
    report = score(*([at(*pair) for pair in side.items()] for side in (gold, predicted)))
    assert report.f1 == (2 * len(wanted & made) / (len(wanted) + len(made)) if wanted or made else None)
    assert sum(report.errors.values()) - report.errors["false link"] == len(wanted - made)


def test_calibration_equals_the_binned_formula():
    random = np.random.default_rng(0)
    scores = np.append(random.random(500), 1.0)
    right = random.random(501) < scores**2
    calibration = Calibration()
    for pair in zip(scores.tolist(), right.tolist(), strict=True):
        calibration.add(*pair)
    bins = np.minimum((scores * 10).astype(int), 9)
    expected = sum(
        (bins == b).mean() * abs(scores[bins == b].mean() - right[bins == b].mean()) for b in range(10)
    )
    assert calibration.error == pytest.approx(expected)


GOLD = [{"id": 1, "text": "a", "mentions": [at(0, "A")]}, {"id": 2, "text": "b", "mentions": [at(0, "B")]}]


def test_predictions_are_matched_by_id_and_may_leave_documents_out():
    report = evaluate_predictions(KB, GOLD, [{"id": "2", "mentions": [at(0, "B")]}])
    assert (report.precision, report.recall) == (1, 0.5)


@pytest.mark.parametrize(
    ("gold", "predictions", "cause"),
    [
        (GOLD, [{"mentions": []}], "2 gold documents and 1 predictions"),
        (GOLD, [{"id": 1, "mentions": []}, {"id": 3, "mentions": []}], "'3' has no gold"),
        (GOLD, [{"id": "x", "mentions": []}, {"id": "y", "mentions": []}], "share no id"),
        (GOLD, [{"text": "b", "mentions": []}] * 2, "another text"),
        ([{"text": "a", "mentions": [{"start": 0, "end": 1}]}], [{"mentions": []}], 'without "entity"'),
        ([], [], "no gold documents"),
    ],
)
def test_files_that_do_not_belong_together_are_refused(gold, predictions, cause):
    with pytest.raises(InputError, match=cause):
        evaluate_predictions(KB, gold, predictions)
