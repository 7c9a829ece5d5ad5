"""Bulk linking: the command against the Python API, memory against input size, and two jobs against one.

python benchmarks/bulk.py --kb DIR [--documents 1000000]

Each run is a process of its own, start-up included. It needs a Unix system, and two idle cores.
"""

import argparse
import filecmp
import os
import subprocess
import sys
import tempfile
import time
from itertools import cycle, islice
from pathlib import Path
from typing import NamedTuple

import orjson

from entlink.formats import read_documents

# The API only makes its result objects. The command also reads their ids and URLs, and writes them out.
API = """
import sys, entlink, orjson
with open(sys.argv[1], "rb") as file:
    for document in entlink.load(*sys.argv[2:]).link_many(orjson.loads(line)["text"] for line in file):
        pass
"""


class Cost(NamedTuple):
    wall: float
    cpu: float
    megabytes: float  # the peak of the largest process, with the pages of the KB that it touched


def measure(*arguments: object) -> Cost:
    started = time.perf_counter()
    process = subprocess.Popen([sys.executable, *map(str, arguments)])
    _, status, usage = os.wait4(process.pid, 0)
    if status:
        sys.exit(f"This run failed: {arguments}")
    peak = usage.ru_maxrss * (1 if sys.platform == "darwin" else 1024)
    return Cost(time.perf_counter() - started, usage.ru_utime + usage.ru_stime, peak / 1e6)


def write_documents(path: Path, texts: list[str], count: int) -> Path:
    with path.open("wb") as file:
        for number, text in enumerate(islice(cycle(texts), count)):
            file.write(orjson.dumps({"id": str(number), "text": text}) + b"\n")
    return path


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--data", type=Path, default=Path("../shared/data"))
    parser.add_argument("--kb", help="default: the starter")
    parser.add_argument("--documents", type=int, default=1_000_000)
    parser.add_argument(
        "--texts", default="short-texts/news-titles.csv.gz", help="in the data folder; repeated"
    )
    args = parser.parse_args()
    texts = [document["text"] for document in read_documents(args.data / args.texts)]
    count, kb = args.documents, [args.kb] if args.kb else []

    with tempfile.TemporaryDirectory() as name:
        folder = Path(name)

        def command(source: Path, jobs: int) -> Cost:
            options = [
                "-i",
                source,
                "-o",
                folder / f"out{jobs}.jsonl",
                "-j",
                jobs,
                *(f"--kb={k}" for k in kb),
            ]
            return measure("-m", "entlink", "-q", "link", *options)

        command(write_documents(folder / "warm.jsonl", texts, 100), 1)  # compiles the kernels
        tenth = command(write_documents(folder / "tenth.jsonl", texts, count // 10), 1)
        whole = write_documents(folder / "whole.jsonl", texts, count)
        api, one, two = measure("-c", API, whole, *kb), command(whole, 1), command(whole, 2)
        if not filecmp.cmp(folder / "out1.jsonl", folder / "out2.jsonl", shallow=False):
            sys.exit("One job and two jobs wrote different output.")

    print("| Run | Documents | Wall s | CPU s | Documents a second | Peak MB |\n|---|---|---|---|---|---|")
    for label, size, cost in (
        ("`link_many`", count, api),
        ("`entlink link`", count // 10, tenth),
        ("`entlink link`", count, one),
        ("`entlink link -j 2`", count, two),
    ):
        figures = f"{cost.wall:.1f} | {cost.cpu:.1f} | {size / cost.wall:,.0f} | {cost.megabytes:.0f}"
        print(f"| {label} | {size:,} | {figures} |")
    print(
        f"\nThe command takes {one.cpu / api.cpu:.2f} times the API's CPU time. "
        f"Ten times the documents take {one.megabytes / tenth.megabytes:.2f} times the memory. "
        f"Two jobs are {one.wall / two.wall:.2f} times as fast as one."
    )


if __name__ == "__main__":
    main()
