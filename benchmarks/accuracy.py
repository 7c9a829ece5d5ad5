"""Accuracy of linking methods on the dev or test sets, beside other systems' stored predictions.

python benchmarks/accuracy.py --kb DIR [--split test] [--methods prior fast] [--sets aida msnbc]
"""

import argparse
from pathlib import Path

import entlink
from entlink.evaluation import CAUSES, Report, evaluate, evaluate_predictions
from entlink.formats import read_documents

MEASURES = {
    "Candidate recall": "candidate_recall",
    "Accuracy": "accuracy",
    "Called unknown": "unknown_rate",
    "Precision": "precision",
    "Recall": "recall",
    "F1": "f1",
    "Calibration error": "calibration_error",
}
PEERS = {"dbpedia-spotlight": "Spotlight", "wat": "WAT", "genre": "GENRE", "rel": "REL", "refined": "ReFinED"}


def percent(share: float | None) -> str:
    return "" if share is None else f"{100 * share:.1f}"


def print_row(*cells: object) -> None:
    print("| " + " | ".join(map(str, cells)) + " |", flush=True)


def print_header(*cells: str) -> None:
    print_row(*cells)
    print("|" + "---|" * len(cells))


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--data", type=Path, default=Path("../shared/data"))
    parser.add_argument("--kb", help="default: the starter")
    parser.add_argument("--split", choices=["dev", "test"], default="dev")
    parser.add_argument("--methods", nargs="+", default=["prior", "fast"])
    parser.add_argument("--sets", nargs="+", help="default: every set of the split")
    parser.add_argument("--errors", action="store_true", help="also count the errors by cause")
    args = parser.parse_args()

    folder = args.data / "linking" / args.split
    names = args.sets or sorted(path.name.removesuffix(".jsonl.gz") for path in folder.glob("*.jsonl.gz"))
    if not names:
        parser.error(f"{folder} holds no sets; name the data folder with --data")
    linker = entlink.load(args.kb)
    gold = {name: list(read_documents(folder / f"{name}.jsonl.gz", spans=True)) for name in names}

    reports: dict[tuple[str, str], Report] = {}
    print_header(args.split, "In KB", "Method", *MEASURES)
    for name in names:
        for method in args.methods:
            mentions = "all" if name == "queries" else "names"  # only queries label common terms
            report = reports[name, method] = evaluate(linker, gold[name], method=method, mentions=mentions)
            shares = (percent(getattr(report, field)) for field in MEASURES.values())
            print_row(name, f"{report.in_kb:,}", method, *shares)

    stored = args.data / "linking" / "peers"
    compared = [name for name in names if args.split == "test" and any(stored.glob(f"{name}.*"))]
    if compared:
        print()
        print_header("F1", *args.methods, *PEERS.values())
    for name in compared:
        predictions = (read_documents(stored / f"{name}.{peer}.jsonl.gz", column=None) for peer in PEERS)
        theirs = [evaluate_predictions(linker.kb, gold[name], documents) for documents in predictions]
        ours = [reports[name, method] for method in args.methods]
        print_row(name, *(percent(report.f1) for report in ours + theirs))

    if args.errors:
        print()
        print_header("Errors", "Method", *map(str.capitalize, CAUSES))
        for (name, method), report in reports.items():
            print_row(name, method, *report.errors.values())


if __name__ == "__main__":
    main()
