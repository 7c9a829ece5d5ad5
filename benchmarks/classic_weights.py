"""Fit the shipped constants of the classic linkers again, on the train sets with their spans given.

LINDEN's weight is fitted by max-margin ranking, and those of eLDA and TagMe by accuracy. Each rule is then
calibrated by logistic regression on its winners, over the sample and the starter, and gets a threshold.
"""

import json

import numpy as np
from measuring import parser_for
from sklearn.linear_model import LogisticRegression
from sklearn.svm import LinearSVC

import entlink
from entlink.building.ranker import examples
from entlink.formats import read_documents
from entlink.linking.classic import RULES, SHIPPED, Constants, winners
from entlink.linking.pipeline import prepare

GRIDS = {"elda": [2, 3, 4, 5, 6, 8, 10], "tagme": [0.05, 0.15, 0.3, 0.45, 0.6]}


def labelled(kb, documents, common=False):
    """A batch with the spans given, each spot's entity (-1: unknown or not given), and the in-KB count."""
    part = examples(kb, documents)
    batch = prepare(kb, [each.text for each in part], [list(each.entities) for each in part], common=common)
    gold = np.array([entity for each in part for entity in each.entities.values()])
    return batch, np.append(gold, -1)[batch.spots["given"]]


def decisions(batch, gold, scores):
    """The winners of the given spots, and whether each is right."""
    rows = winners(batch, scores)
    rows = rows[batch.spots["given"][batch.candidates["spot"][rows]] >= 0]
    return rows, batch.candidates["entity"][rows] == gold[batch.candidates["spot"][rows]]


def margin_weight(batch, gold):
    """The weight of SA against LP that ranks each right candidate above its rivals by the widest margin."""
    features, spots = (
        np.column_stack(list(RULES["linden"](batch, 1).parts.values())),
        batch.candidates["spot"],
    )
    hits, right = batch.candidates["entity"] == gold[spots], np.full(len(gold), -1)
    right[spots[hits]] = np.flatnonzero(hits)
    rivals = ~hits & (right[spots] >= 0)
    gaps = features[right[spots[rivals]]] - features[rivals]
    machine = LinearSVC(loss="hinge", fit_intercept=False, max_iter=100_000, random_state=0)
    prior, association = machine.fit(np.vstack([gaps, -gaps]), np.repeat([1, 0], len(gaps))).coef_[0]
    return association / prior


def fit(name, sets):
    rule, (batch, gold) = RULES[name], sets[0]
    if name in GRIDS:
        right = {each: decisions(batch, gold, rule(batch, each).total)[1].mean() for each in GRIDS[name]}
        weight = max(right, key=right.get)
    else:
        weight = margin_weight(batch, gold) if name == "linden" else 0
    columns = []
    for batch, gold in sets:
        scores = rule(batch, weight)
        rows, right = decisions(batch, gold, scores.total)
        columns.append(
            (np.column_stack(scores.evidence)[rows], right, gold[batch.candidates["spot"][rows]] < 0)
        )
    evidence, right, unknown = map(np.concatenate, zip(*columns, strict=True))
    model = LogisticRegression().fit(evidence.astype(float), right)
    chances, known = model.predict_proba(evidence)[:, 1], sum((gold >= 0).sum() for _, gold in sets)

    def merit(threshold):
        linked = chances >= threshold
        if name == "elda-cosine":  # the paper's measure: accuracy, with "unknown" as an answer
            return (right & linked).sum() + (unknown & ~linked).sum()
        return (right & linked).sum() / (linked.sum() + known)

    calibration = np.append(model.coef_, model.intercept_).round(3).tolist()
    return Constants(
        round(float(weight), 3), calibration, round(max(np.arange(0.01, 0.7, 0.01), key=merit), 2)
    )


def main():
    parser = parser_for(__doc__)
    args = parser.parse_args()
    if not args.kb:
        parser.error("name the knowledge base built from wikipedia-sample with --kb")
    news, tweets = (
        list(read_documents(args.data / "linking" / "train" / f"{name}.jsonl.gz", spans=True))
        for name in ("aida", "tweets")
    )
    sets = [labelled(entlink.open_kb(args.kb), news[::2] + tweets[::2])]
    sets.append(labelled(entlink.open_kb(), news[1::6] + tweets[1::6]))
    lines = [f'  "{name}": {json.dumps(fit(name, sets)._asdict())}' for name in RULES]
    SHIPPED.write_text(text := "{\n" + ",\n".join(lines) + "\n}\n", encoding="utf-8")
    print(text)


if __name__ == "__main__":
    main()
