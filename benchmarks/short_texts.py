"""Accuracy of a linear SVM on short texts, with TF-IDF alone and with entlink's features beside it.

python benchmarks/short_texts.py [--kb DIR] [--sets search-snippets tweets] [--kinds]

Each draw labels 50 texts a class, or half of a small class, and tests on the others. Repeats of a text are
dropped first, so none is both labelled and tested.
"""

import argparse
import csv
from pathlib import Path

import numpy as np
from accuracy import percent, print_header, print_row
from scipy import sparse
from sklearn.feature_extraction.text import TfidfVectorizer
from sklearn.svm import LinearSVC

from entlink.files import read_lines
from entlink.integrations.sklearn import KINDS, EntlinkVectorizer

SETS = ("news-titles", "search-snippets", "tweets", "news-titles-zh")
LABELLED, DRAWS = 50, 5


def labelled_texts(data, name):
    """The distinct texts of a set, and their labels."""
    rows = csv.DictReader(read_lines(data / "short-texts" / f"{name}.csv.gz"))
    labels = {row["text"]: row["label"] for row in rows}
    return np.array(list(labels), object), np.array(list(labels.values()))


def draw(labels, seed):
    rng = np.random.default_rng(seed)
    classes = [rng.permutation(np.flatnonzero(labels == label)) for label in np.unique(labels)]
    train = np.concatenate([rows[: min(LABELLED, (len(rows) + 1) // 2)] for rows in classes])
    return train, np.setdiff1d(np.arange(len(labels)), train)


def accuracies(kb, name, texts, labels, choices):
    """The mean accuracy with each choice of kinds.

    A row does not depend on the other texts, and the SVM gives no weight to a feature that no labelled text
    has. So transforming all the texts once gives what fitting the transformer on each draw would.
    """
    vectorizer = EntlinkVectorizer(kb)
    ours = vectorizer.fit_transform(texts)
    kinds = np.array([feature.partition("=")[0] for feature in vectorizer.get_feature_names_out()])
    results = []
    for seed in range(DRAWS):
        train, test = draw(labels, seed)
        words = TfidfVectorizer(analyzer="char", ngram_range=(1, 2)) if "zh" in name else TfidfVectorizer()
        base = words.fit(texts[train]).transform(texts)
        for chosen in choices:
            x = sparse.hstack([base, ours[:, np.isin(kinds, chosen)]], "csr")
            results.append(
                LinearSVC(random_state=0).fit(x[train], labels[train]).score(x[test], labels[test])
            )
    return np.reshape(results, (DRAWS, -1)).mean(0)


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--data", type=Path, default=Path("../shared/data"))
    parser.add_argument("--kb", help="default: the starter")
    parser.add_argument("--sets", nargs="+", default=SETS)
    parser.add_argument("--kinds", action="store_true", help="also add each kind of feature alone")
    args = parser.parse_args()
    choices = {"TF-IDF": [], "+ entlink": list(KINDS)} | {f"+ {kind}": [kind] for kind in KINDS if args.kinds}
    print_header("Set", *choices)
    for name in args.sets:
        results = accuracies(args.kb, name, *labelled_texts(args.data, name), list(choices.values()))
        print_row(name, *map(percent, results))


if __name__ == "__main__":
    main()
