"""What the benchmarks share: their common options, clocks and Markdown tables."""

import argparse
import os
import statistics
import subprocess
import sys
import time
from collections.abc import Callable, Iterable
from pathlib import Path
from typing import NamedTuple

import orjson

from entlink.formats import read_documents


class Cost(NamedTuple):
    wall: float
    cpu: float  # children included
    megabytes: float  # the peak of the largest process, with the pages of the KB that it touched


def parser_for(description: str | None) -> argparse.ArgumentParser:
    """A parser with --data and --kb."""
    parser = argparse.ArgumentParser(description=description, formatter_class=argparse.RawTextHelpFormatter)
    parser.add_argument("--data", type=Path, default=Path("../shared/data"))
    parser.add_argument("--kb", help="default: the starter")
    return parser


def texts_of(*paths: Path) -> list[str]:
    return [document["text"] for document in read_documents(paths)]


def write_documents(path: Path, texts: Iterable[str]) -> Path:
    with path.open("wb") as file:
        for number, text in enumerate(texts):
            file.write(orjson.dumps({"id": str(number), "text": text}) + b"\n")
    return path


def word_count(texts: list[str]) -> int:
    return sum(len(text.split()) for text in texts)


def cpu_seconds(work: Callable[..., object], *arguments: object) -> float:
    started = time.process_time()
    work(*arguments)
    return time.process_time() - started


def rate(annotate: Callable[[list[str]], Iterable[object]], texts: list[str], passes: int) -> float:
    """Words a second in the median pass."""
    times = [cpu_seconds(lambda: list(annotate(texts))) for _ in range(passes)]
    return word_count(texts) / statistics.median(times)


def measure(*arguments: object, **variables: str) -> Cost:
    """The cost of Python, run with these arguments and environment variables. It needs a Unix system."""
    started = time.perf_counter()
    command = [sys.executable, *map(str, arguments)]
    process = subprocess.Popen(command, stdout=subprocess.DEVNULL, env=os.environ | variables)
    _, status, usage = os.wait4(process.pid, 0)
    if status:
        sys.exit(f"This run failed: {arguments}")
    peak = usage.ru_maxrss * (1 if sys.platform == "darwin" else 1024)
    return Cost(time.perf_counter() - started, usage.ru_utime + usage.ru_stime, peak / 1e6)


def percent(share: float | None) -> str:
    return "" if share is None else f"{100 * share:.1f}"


def print_row(*cells: object) -> None:
    print("| " + " | ".join(map(str, cells)) + " |", flush=True)


def print_header(*cells: str) -> None:
    print()
    print_row(*cells)
    print("|" + "---|" * len(cells))
