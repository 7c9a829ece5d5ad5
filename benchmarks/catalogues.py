"""Accuracy on the two catalogues, with the shipped weights and after `entlink train ranker`."""

import tempfile
from pathlib import Path

from measuring import parser_for, percent, print_header, print_row

import entlink
from entlink.evaluation import evaluate
from entlink.formats import read_documents

CATALOGUES = {"diseases": ("diseases.jsonl.gz", "train"), "skills": ("skills.csv.gz", None)}


def main():
    parser = parser_for(__doc__)
    parser.add_argument("--split", choices=["dev", "test"], default="dev")
    args = parser.parse_args()

    def documents(name, split):
        return read_documents(args.data / "catalogues" / f"{name}-{split}.jsonl.gz", spans=True)

    def report(name, kb, method, training):
        scores = evaluate(entlink.load(kb, method=method), documents(name, args.split))
        print_row(
            name, method, training, *map(percent, (scores.candidate_recall, scores.accuracy, scores.f1))
        )

    print_header(args.split, "Method", "Training", "Candidate recall", "Accuracy", "F1")
    for name, (source, train) in CATALOGUES.items():
        with tempfile.TemporaryDirectory() as folder:
            entlink.build(args.data / "catalogues" / source, kb := Path(folder) / "kb")
            report(name, kb, "prior", "none")
            report(name, kb, "fast", "none")
            if train:
                entlink.train_ranker(kb, documents(name, train))
                report(name, kb, "fast", "its train part")


if __name__ == "__main__":
    main()
