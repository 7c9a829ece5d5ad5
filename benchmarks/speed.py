"""Speed on one core: beside spaCy, at start-up, and of every verb and method on every kind of input.

python benchmarks/speed.py --kb DIR [start] [first] [spacy] [grid] [--methods fast prior] [--scale 0.1]

The spacy part needs spaCy's en_core_web_sm. Times are processor time unless a column says otherwise.
"""

import csv
import gc
import os
import random
import statistics
import tempfile
import time
from argparse import ArgumentParser, Namespace
from collections import deque
from collections.abc import Callable, Iterable, Iterator
from itertools import cycle, islice
from pathlib import Path

from measuring import (
    cpu_seconds,
    measure,
    parser_for,
    print_header,
    print_row,
    rate,
    texts_of,
    write_documents,
)
from threadpoolctl import threadpool_limits

import entlink
from entlink import cli

SENTENCE = "Jordan scored 63 points against the Celtics."
VERBS = ("concepts", "expand")


def start(args: Namespace) -> None:
    """Whole commands. This comes first, as a child's peak memory is never less than its parent's size."""
    print_header("Command, median of 5", "Clock s", "Processor s", "Peak MB")
    commands = {"--help": ["--help"], **{verb: [verb, SENTENCE] for verb in ("link", *VERBS)}}
    if args.kb:
        commands["link --kb DIR"] = ["link", SENTENCE, "--kb", args.kb]
    for label, arguments in commands.items():
        costs = [measure("-m", "entlink", *arguments) for _ in range(6)][1:]
        wall, cpu, megabytes = map(statistics.median, zip(*costs, strict=True))
        print_row(f"`entlink {label}`", f"{wall:.2f}", f"{cpu:.2f}", f"{megabytes:.0f}")


def first(args: Namespace) -> None:
    """The very first run, which compiles the kernels and builds the starter."""
    with tempfile.TemporaryDirectory() as empty:
        cost = measure("-m", "entlink", "link", SENTENCE, ENTLINK_CACHE=empty, NUMBA_CACHE_DIR=empty)
    print_header("First run", "Clock s", "Processor s")
    print_row("`entlink link`", f"{cost.wall:.1f}", f"{cost.cpu:.1f}")


def latency(answer: Callable[[str], object], queries: list[str]) -> str:
    """The median milliseconds of one query, by the clock."""
    answer(SENTENCE)
    times = []
    for query in queries:
        started = time.perf_counter()
        answer(query)
        times.append(time.perf_counter() - started)
    return f"{1000 * statistics.median(times):.2f}"


def spacy(args: Namespace) -> None:
    """`fast`, which finds and links names, beside spaCy's recogniser, which only finds them."""
    from spacy import load

    nlp, linker, test = (
        load("en_core_web_sm", enable=["ner"]),
        entlink.load(args.kb),
        args.data / "linking/test",
    )
    queries = texts_of(test / "queries.jsonl.gz")
    print_header("One core", "`fast`", "spaCy NER", "Ratio")
    for turn in ("on a KB just opened", "again"):
        ours, theirs = latency(linker.link, queries), latency(lambda query: nlp(query).ents, queries)
        print_row(f"One query {turn}, median ms", ours, theirs, f"{float(theirs) / float(ours):.1f}")
    for name in ("aida", "msnbc", "tweets"):
        texts = texts_of(test / f"{name}.jsonl.gz")
        fast = rate(linker.link_many, texts, 5)
        peer = rate(lambda texts: (doc.ents for doc in nlp.pipe(texts)), texts, 1)
        print_row(f"{name}, words a second", f"{fast:,.0f}", f"{peer:,.0f}", f"{fast / peer:.1f}")


def catalogue(rows: int, folder: Path, reviews: int) -> tuple[str, list[str]]:
    """A knowledge base of made-up products, built if it is not there yet, and reviews that name them."""
    draw = random.Random(0)
    syllables = [first + second for first in "bdfgklmnprstvz" for second in "aeiou"]
    words = ["".join(draw.choices(syllables, k=3)).capitalize() for _ in range(rows // 20 + 20)]
    names = [f"{draw.choice(words)} {draw.choice(words)} {draw.randrange(1000)}" for _ in range(rows)]
    kinds, path = ["kettle", "lamp", "drill", "camera", "bicycle", "sofa"], folder / f"catalogue-{rows}"
    if not path.exists():
        folder.mkdir(parents=True, exist_ok=True)
        with path.with_suffix(".csv").open("w", encoding="utf-8", newline="") as file:
            csv.writer(file).writerow(["id", "name", "aliases", "description"])
            csv.writer(file).writerows(
                (number, name, name.partition(" ")[2], f"{kinds[number % 6]} by {name.split()[0]}")
                for number, name in enumerate(names)
            )
        cost = measure("-m", "entlink", "-q", "build", file.name, "-o", path, "-j", 1)
        print(f"Built {rows:,} rows in {cost.cpu:.1f} s of processor time.")
    review = "I bought the {} last week, and it is a better {} than my old {}.".format
    return str(path), [
        review(draw.choice(names), draw.choice(kinds), draw.choice(names)) for _ in range(reviews)
    ]


def workloads(args: Namespace, folder: Path) -> Iterator[tuple[str, str | None, list[str]]]:
    """Each kind of input: its label, knowledge base and texts."""
    train = args.data / "linking/train"

    def scaled(texts: list[str], count: int) -> list[str]:
        return list(islice(cycle(texts), max(1, round(count * args.scale))))

    yield "1 MB text", args.kb, ["\n\n".join(texts_of(train / "aida.jsonl.gz"))[: round(1e6 * args.scale)]]
    yield "100,000 tweets", args.kb, scaled(texts_of(train / "tweets.jsonl.gz"), 100_000)
    yield (
        "20,000 Chinese titles",
        args.kb,
        scaled(texts_of(args.data / "short-texts/news-titles-zh.csv.gz"), 20_000),
    )
    for rows in (5, args.rows):
        yield f"20,000 reviews, {rows:,} rows", *catalogue(rows, folder, round(20_000 * args.scale))


def in_python(name: str, kb: str | None, texts: list[str]) -> None:
    linker = entlink.load(kb, method="fast" if name in VERBS else name)
    deque(getattr(linker, f"{name if name in VERBS else 'link'}_many")(texts), 0)


def by_command(name: str, kb: str | None, source: Path) -> None:
    verb = [name] if name in VERBS else ["link", "--method", name]
    if cli.run(["-q", *verb, "-i", str(source), "-o", os.devnull, *(["--kb", kb] if kb else [])]):
        raise SystemExit(f"{name} failed on {source}.")


def cell(name: str, kb: str | None, texts: list[str], source: Path) -> str:
    """Seconds through Python, then through the command. Each opens the knowledge base anew."""
    try:
        in_python(name, kb, [text[:2000] for text in texts[:20]])  # loads the kernels
    except entlink.KnowledgeBaseError:  # a catalogue may lack what the method needs
        return "–"
    gc.freeze()  # or a collection over all that is loaded lands on one side by chance
    return f"{cpu_seconds(in_python, name, kb, texts):.2f} / {cpu_seconds(by_command, name, kb, source):.2f}"


def grid(args: Namespace) -> None:
    """Every verb and method on every kind of input, through Python and the command, start-up aside."""
    from entlink.methods import NEURAL

    queries = texts_of(args.data / "linking/test/queries.jsonl.gz")
    with tempfile.TemporaryDirectory() as temporary:
        folder = Path(temporary)
        loads = list(workloads(args, args.keep or folder))
        sources = [write_documents(folder / f"{n}.jsonl", texts) for n, (_, _, texts) in enumerate(loads)]
        share = "" if args.scale == 1 else f", on {args.scale:.0%} of each input"
        print_header(f"Seconds: Python / command{share}", "One query, ms", *(label for label, _, _ in loads))
        linker = entlink.load(args.kb)
        for name in args.methods or [*(name for name in entlink.METHODS if name not in NEURAL), *VERBS]:
            answer = getattr(linker, name) if name in VERBS else entlink.load(args.kb, method=name).link
            cells = (
                cell(name, kb, texts, source) for (_, kb, texts), source in zip(loads, sources, strict=True)
            )
            print_row(f"`{name}`", latency(answer, queries), *cells)


def grid_parser(description: str | None, parts: Iterable[str]) -> ArgumentParser:
    """A parser for a choice of ``parts``, and the options of ``workloads``."""
    parser = parser_for(description)
    parser.add_argument("parts", nargs="*", help=f"of {', '.join(parts)}; default: all")
    parser.add_argument("--scale", type=float, default=1, help="the share of each input of the grid to run")
    parser.add_argument("--rows", type=int, default=1_000_000, help="of the large catalogue")
    parser.add_argument("--keep", type=Path, help="a folder in which the catalogues stay for the next run")
    return parser


def main() -> None:
    parts = {part.__name__: part for part in (start, first, spacy, grid)}
    parser = grid_parser(__doc__, parts)
    parser.add_argument("--methods", nargs="+", help="methods and verbs; default: all but the neural ones")
    args = parser.parse_args()
    with threadpool_limits(1):
        for name in args.parts or parts:
            parts[name](args)


if __name__ == "__main__":
    main()
