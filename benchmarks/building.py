"""Time builds: one part of a dump beside wikipedia2vec, the whole sample, or catalogues.

Processor time covers all processes of a command, and holds up better than the clock on a busy machine.
Memory is the peak of their proportional sizes added up, so mapped files count, and shared pages count once.
Install the peer anywhere (pip install wikipedia2vec) and name its command with --peer.
It needs Linux and psutil.
"""

import argparse
import os
import subprocess
import sys
import tempfile
import time
from contextlib import suppress
from pathlib import Path
from typing import NamedTuple

import psutil
from measuring import print_header, print_row
from speed import catalogue

DECOMPRESS = """
import bz2, sys
for path in sys.argv[1:]:
    with bz2.open(path) as file:
        while file.read(1 << 20):
            pass
"""


class Usage(NamedTuple):
    cpu: float
    wall: float
    memory: int
    disk: int


def _memory(process: psutil.Process) -> int:
    with suppress(psutil.Error):
        return sum(each.memory_full_info().pss for each in [process, *process.children(recursive=True)])
    return 0


def _disk(folder: Path | None) -> int:
    with suppress(OSError):
        return sum(file.stat().st_size for file in folder.rglob("*")) if folder else 0
    return 0


def watch_all(*commands: list[object], folder: Path | None = None) -> Usage:
    """Run commands in turn. Memory is sampled twice a second, and the size of ``folder`` now and then."""
    before, start, memory, disk, samples = sum(os.times()[2:4]), time.perf_counter(), 0, 0, 0
    for command in commands:
        with tempfile.TemporaryFile() as output:
            process = psutil.Popen(list(map(str, command)), stdout=output, stderr=subprocess.STDOUT)
            while True:
                with suppress(psutil.TimeoutExpired):
                    status = process.wait(0.5)
                    break
                memory, samples = max(memory, _memory(process)), samples + 1
                disk = max(disk, _disk(folder if samples % 10 == 0 else None))
            if status:
                output.seek(0)
                sys.exit(output.read().decode(errors="replace")[-3000:])
    return Usage(sum(os.times()[2:4]) - before, time.perf_counter() - start, memory, disk)


def build_command(source: Path, kb: Path, *options: object) -> list[object]:
    return [sys.executable, "-m", "entlink", "build", source, "-o", kb, *options]


def peer_commands(command: str, dump: Path, folder: Path, jobs: int) -> list[list[object]]:
    pages, words, pool = folder / "pages", folder / "dictionary", f"--pool-size={jobs}"
    return [
        [command, "build-dump-db", dump, pages, pool],
        [command, "build-dictionary", pages, words, pool],
        [command, "build-link-graph", pages, words, folder / "graph", pool],
        [command, "build-mention-db", pages, words, folder / "mentions", pool],
    ]


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("what", choices=["part", "sample", "catalogues"])
    parser.add_argument("--data", type=Path, default=Path("../shared/data"))
    parser.add_argument("--peer", metavar="COMMAND", help="the wikipedia2vec command; left out if not given")
    parser.add_argument("--jobs", type=int, default=2)
    options = parser.parse_args()
    sample, jobs = options.data / "wikipedia-sample", ("-j", options.jobs)
    dumps = sorted(sample.glob("*.xml*.bz2"))[: 1 if options.what == "part" else None]

    def report(what: str, *commands: list[object]) -> None:
        cost = watch_all(*commands)
        print_row(what, f"{cost.cpu:.1f}", f"{cost.wall:.1f}", f"{cost.memory / 1e6:,.0f}")

    with tempfile.TemporaryDirectory() as name:
        folder = Path(name)
        flags = ["--no-models"] if options.what == "part" else []
        watch_all(build_command(options.data / "dumps/enwiki-2021-few.xml.bz2", folder / "warm", *flags))
        if options.what == "catalogues":
            for count in (5, 100_000, 1_000_000):
                catalogue(count, folder, 0)
            return
        print_header("Run", "Processor s", "Clock s", "Peak MB")
        report("Decompression alone, one core", [sys.executable, "-c", DECOMPRESS, *dumps])
        source = dumps[0] if options.what == "part" else sample
        report(" ".join(["entlink build", *flags]), build_command(source, folder / "kb", *jobs, *flags))
        if options.peer and options.what == "part":
            report("wikipedia2vec, four steps", *peer_commands(options.peer, source, folder, options.jobs))


if __name__ == "__main__":
    main()
