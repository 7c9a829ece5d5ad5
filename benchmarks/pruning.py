"""Fit the logistic regression with which the method mi prunes n-grams, on the train sets.

python benchmarks/pruning.py --kb DIR
"""

import argparse
from pathlib import Path

import numpy as np
from sklearn.linear_model import LogisticRegression

import entlink
from entlink.formats import read_documents
from entlink.linking.information import MI, is_term, term_features
from entlink.linking.pipeline import spot


def labelled_terms(kb, path, common):
    """The features of every n-gram that is a name, whether it is a gold mention, and the number of texts."""
    documents = list(read_documents(path, spans=True))
    gold = {
        (n, m["start"], m["end"]) for n, each in enumerate(documents) for m in each["mentions"] if m["entity"]
    }
    batch = spot(kb, [each["text"] for each in documents], None, None, common)
    terms = is_term(batch)
    return (
        term_features(batch)[terms],
        [tuple(span) in gold for span in batch.spans()[terms].tolist()],
        len(documents),
    )


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--kb", required=True, help="built from wikipedia-sample and names-zh")
    parser.add_argument("--data", type=Path, default=Path("../shared/data"))
    args = parser.parse_args()
    sets = {
        (label, name): labelled_terms(
            kb, args.data / "linking" / "train" / f"{name}.jsonl.gz", name == "queries"
        )
        for label, kb in (("sample", entlink.open_kb(args.kb)), ("starter", entlink.open_kb()))
        for name in ("tweets", "queries")
    }
    features, mentions, _ = zip(*sets.values(), strict=True)
    model = LogisticRegression().fit(np.concatenate(features), np.concatenate(mentions))
    print("PRUNING:", np.append(model.coef_, model.intercept_).astype(float).round(3).tolist())
    for (label, name), (rows, gold, texts) in sets.items():
        kept = model.predict_proba(rows)[:, 1] >= MI.threshold
        print(
            f"{label}, {name}: keeps {kept.sum() / texts:.1f} of {len(rows) / texts:.1f} n-grams a text, "
            f"with {kept[gold].mean():.0%} of the mentions among them"
        )


if __name__ == "__main__":
    main()
