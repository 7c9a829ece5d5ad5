"""Accuracy and speed of linking methods on the dev or test sets, beside other systems' stored predictions.

python benchmarks/accuracy.py --kb DIR [--split test] [--methods prior fast] [--sets aida msnbc]
    [--details] [--plot docs/accuracy-speed.svg]

Each cell is the accuracy with given spans, then the F1 end to end. The plot needs Matplotlib.
"""

import sys
from pathlib import Path
from typing import NamedTuple

from measuring import parser_for, percent, print_header, print_row, rate

import entlink
from entlink.evaluation import CAUSES, Report, evaluate, evaluate_predictions
from entlink.formats import read_documents
from entlink.methods import NEURAL

DETAILS = {
    "Candidate recall": "candidate_recall",
    "Accuracy": "accuracy",
    "Called unknown": "unknown_rate",
    "Precision": "precision",
    "Recall": "recall",
    "F1": "f1",
    "Calibration error": "calibration_error",
}
PEERS = {"dbpedia-spotlight": "Spotlight", "wat": "WAT", "genre": "GENRE", "rel": "REL", "refined": "ReFinED"}

Gold = dict[str, list[dict]]


class Result(NamedTuple):
    reports: dict[str, Report]
    speed: float  # words a second of processor time, end to end on the first set


def run(kb: str | None, method: str, gold: Gold) -> Result:
    """Speed comes first, and in one pass for the neural methods, which remember what they have encoded."""
    linker = entlink.load(kb, method=method, mentions="names")
    linker.link("Jordan scored 63 points against the Celtics, and flew to Paris.")  # loads kernels and models
    texts = [document["text"] for document in next(iter(gold.values()))]
    speed = rate(linker.link_many, texts, 1 if method in NEURAL else 5)
    reports = {  # only the queries label common terms
        name: evaluate(linker, documents, mentions="all" if name == "queries" else "names")
        for name, documents in gold.items()
    }
    return Result(reports, speed)


def stored_f1(kb: entlink.KnowledgeBase, folder: Path, peer: str, gold: Gold) -> dict[str, float | None]:
    paths = {name: folder / f"{name}.{peer}.jsonl.gz" for name in gold}
    return {
        name: evaluate_predictions(kb, gold[name], read_documents(path, column=None)).f1
        for name, path in paths.items()
        if path.exists()
    }


def spread(heights: list[float], gap: float) -> list[float]:
    """Falling heights, lowered where labels at them would touch."""
    placed = heights[:1]
    for height in heights[1:]:
        placed.append(min(height, placed[-1] - gap))
    return placed


def plot(path: Path, name: str, results: dict[str, Result], peers: dict[str, float]) -> None:
    """F1 against speed on one set. Peers were not run here, so each is a line with no speed."""
    import matplotlib.pyplot as plt

    plt.rcParams.update({"svg.fonttype": "none", "svg.hashsalt": "entlink", "font.size": 9})
    figure, axes = plt.subplots(figsize=(7.5, 4.8), layout="constrained")
    points = sorted(
        ((100 * (r.reports[name].f1 or 0), r.speed, method) for method, r in results.items()), reverse=True
    )
    lines = sorted(((100 * f1, peer) for peer, f1 in peers.items()), reverse=True)
    heights, speeds = [row[0] for row in points + lines], [speed for _, speed, _ in points]
    gap, right = max(max(heights) - min(heights), 10) / 26, 2 * max(speeds)
    for (f1, peer), height in zip(lines, spread([f1 for f1, _ in lines], gap), strict=True):
        axes.axhline(f1, color="0.7", linewidth=0.8, linestyle="--")
        axes.text(1.01, height, peer, color="0.4", va="center", transform=axes.get_yaxis_transform())
    crowd = [point for point in points if point[1] > max(speeds) / 8]  # these are labelled in one column
    places = {
        method: (right, y)
        for (_, _, method), y in zip(crowd, spread([p[0] for p in crowd], gap), strict=True)
    }
    for f1, speed, method in points:
        colour = "tab:red" if method == "fast" else "tab:blue"
        axes.plot(speed, f1, "o", color=colour)
        pointer = {"arrowstyle": "-", "color": "0.8", "linewidth": 0.6, "relpos": (0, 0.5), "shrinkB": 4}
        place = places.get(method, (1.3 * speed, f1))
        axes.annotate(method, (speed, f1), place, color=colour, va="center", arrowprops=pointer)
    axes.set(xscale="log", xlim=(min(speeds) / 2, 4 * right), ylabel=f"F1 on {name}, end to end")
    axes.set(xlabel="Words a second on one core", ylim=(min(heights) - 3 * gap, max(heights) + 2 * gap))
    axes.xaxis.set_major_formatter("{x:,.0f}")
    axes.xaxis.set_minor_formatter("")
    axes.spines[["top", "right"]].set_visible(False)
    if lines:
        axes.set_title(
            "Dashed: stored predictions of other systems, made with all of Wikipedia", color="0.4", size=9
        )
    figure.savefig(path, metadata={"Date": None} if path.suffix == ".svg" else None)


def main() -> None:
    parser = parser_for(__doc__)
    parser.add_argument("--split", choices=["dev", "test"], default="dev")
    parser.add_argument("--methods", nargs="+", default=["prior", "fast"])
    parser.add_argument("--sets", nargs="+", help="default: all; the first is timed and plotted")
    parser.add_argument("--details", action="store_true", help="also every measure, and the errors by cause")
    parser.add_argument("--plot", type=Path, metavar="FILE", help="draw F1 against speed, as .svg or .png")
    args = parser.parse_args()

    folder = args.data / "linking" / args.split
    found = sorted(path.name.removesuffix(".jsonl.gz") for path in folder.glob("*.jsonl.gz"))
    names = args.sets or sorted(found, key=lambda name: name != "aida")
    if not names:
        sys.exit(f"{folder} holds no sets. Name the data folder with --data.")
    gold = {name: list(read_documents(folder / f"{name}.jsonl.gz", spans=True)) for name in names}

    results, peers = {}, {}
    print_header(f"Accuracy / F1, {args.split}", *names, "Words a second")
    for method in args.methods:
        reports, speed = results[method] = run(args.kb, method, gold)
        cells = (f"{percent(report.accuracy)} / {percent(report.f1)}" for report in reports.values())
        print_row(f"`{method}`", *cells, f"{float(f'{speed:.2g}'):,.0f}")
    for file, peer in PEERS.items() if args.split == "test" else ():
        if f1 := stored_f1(entlink.open_kb(args.kb), folder.with_name("peers"), file, gold):
            print_row(f"{peer}, stored", *(f"– / {percent(f1[n])}" if n in f1 else "" for n in names), "")
        if first := f1.get(names[0]):
            peers[peer] = first
    print_row("Mentions in the KB", *(f"{report.in_kb:,}" for report in reports.values()), "")

    if args.details:
        print_header("Set", "Method", *DETAILS, *map(str.capitalize, CAUSES))
        for name in names:
            for method, result in results.items():
                shares = (percent(getattr(result.reports[name], field)) for field in DETAILS.values())
                print_row(name, f"`{method}`", *shares, *result.reports[name].errors.values())
    if args.plot:
        plot(args.plot, names[0], results, peers)


if __name__ == "__main__":
    main()
