"""Spearman correlation of each similarity with people's scores, and of the NMF against its rank.

python benchmarks/relatedness.py [--kb DIR] [--ranks 8 16 32 50 128]
"""

import argparse
import csv
import shutil
import tempfile
from pathlib import Path

import numpy as np
from accuracy import print_header, print_row
from scipy.stats import spearmanr

import entlink
from entlink.building.similarity import train_nmf
from entlink.files import read_lines
from entlink.kb.similarity import SIMILARITIES, relatedness_many

SETS = ("dev", "kore", "wikisim")


def known_pairs(kb, path):
    """The entity numbers and people's scores of the pairs that the knowledge base has."""
    rows = csv.DictReader(read_lines(path), delimiter="\t", quoting=csv.QUOTE_NONE)
    pairs = [
        (kb.number(r["a"]), kb.number(r["b"]), float(r["score"]))
        for r in rows
        if r["a"] in kb and r["b"] in kb
    ]
    return tuple(map(np.array, zip(*pairs, strict=True)))


def correlation(ours, theirs):
    return spearmanr(ours, theirs)[0] if np.ptp(ours) else 0.0


def correlations(kb, sets, similarity):
    """For kore, the mean over each first entity."""
    for name, (a, b, scores) in sets.items():
        ours, groups = relatedness_many(kb, a, b, similarity), a * (name == "kore")
        members = [groups == group for group in np.unique(groups)]
        yield f"{np.mean([correlation(ours[rows], scores[rows]) for rows in members if rows.sum() > 1]):.3f}"


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--data", type=Path, default=Path("../shared/data"))
    parser.add_argument("--kb", help="default: the starter")
    parser.add_argument("--ranks", type=int, nargs="*", default=[], help="fitted on a copy")
    args = parser.parse_args()
    kb = entlink.open_kb(args.kb)
    sets = {name: known_pairs(kb, args.data / "relatedness" / f"{name}.tsv") for name in SETS}
    print_header("Similarity", *(f"{name} ({len(a)} pairs)" for name, (a, _, _) in sets.items()))
    for similarity in SIMILARITIES:
        print_row(similarity, *correlations(kb, sets, similarity))
    if args.ranks:
        with tempfile.TemporaryDirectory() as folder:
            shutil.copytree(kb.path, folder, dirs_exist_ok=True)
            for rank in args.ranks:
                train_nmf(entlink.open_kb(folder), rank)
                print_row(f"nmf, rank {rank}", *correlations(entlink.open_kb(folder), sets, "nmf"))
    print(f"\nThe stored NMF: {kb.part('nmf').settings}")


if __name__ == "__main__":
    main()
