"""Time building names, links and the graph from one part of a dump, beside decompression and wikipedia2vec.

Processor time covers all processes of a command, and holds up better than the clock on a busy machine.
Install the peer anywhere (pip install wikipedia2vec) and name its command with --peer.
"""

import argparse
import bz2
import os
import subprocess
import sys
import tempfile
import time
from collections.abc import Callable
from pathlib import Path

from entlink.sources import plan


def timed(work: Callable[[], object]) -> tuple[float, float]:
    """Seconds of processor time, children included, and of the clock."""
    before, start = sum(os.times()[:4]), time.perf_counter()
    work()
    return sum(os.times()[:4]) - before, time.perf_counter() - start


def run(*command: object) -> None:
    done = subprocess.run([str(part) for part in command], capture_output=True, check=False)
    if done.returncode:
        sys.exit(done.stderr.decode(errors="replace")[-2000:])


def decompress(dump: Path) -> None:
    with bz2.open(dump) as file:
        while file.read(1 << 20):
            pass


def read(dump: Path) -> int:
    return sum(len(table) for shard in plan([dump]).shards for _, table in shard.read())


def build(dump: Path, folder: Path, jobs: int) -> None:
    run(sys.executable, "-m", "entlink", "build", dump, "-o", folder, "--no-models", "-j", jobs)


def build_peer(command: str, dump: Path, folder: Path, jobs: int) -> None:
    pages, words, pool = folder / "pages", folder / "dictionary", f"--pool-size={jobs}"
    run(command, "build-dump-db", dump, pages, pool)
    run(command, "build-dictionary", pages, words, pool)
    run(command, "build-link-graph", pages, words, folder / "graph", pool)
    run(command, "build-mention-db", pages, words, folder / "mentions", pool)


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--data", type=Path, default=Path("../shared/data"))
    parser.add_argument("--peer", metavar="COMMAND", help="the wikipedia2vec command; left out if not given")
    parser.add_argument("--jobs", type=int, default=2)
    options = parser.parse_args()
    [dump] = (options.data / "wikipedia-sample").glob("*multistream1.xml*.bz2")

    with tempfile.TemporaryDirectory() as name:
        folder = Path(name)
        build(options.data / "dumps/enwiki-2021-few.xml.bz2", folder / "small", 1)  # compiles the kernels
        read(options.data / "dumps/enwiki-2021-few.xml.bz2")
        times = {
            "decompression alone, one process": timed(lambda: decompress(dump)),
            "reading into records, one process": timed(lambda: read(dump)),
            "entlink build --no-models": timed(lambda: build(dump, folder / "kb", options.jobs)),
        }
        if options.peer:
            times["wikipedia2vec, four steps"] = timed(
                lambda: build_peer(options.peer, dump, folder, options.jobs)
            )

    floor, _, ours, *peer = times.values()
    print(f"{dump.name}, {options.jobs} jobs\n{'':36}processor s  clock s  x decompression")
    for what, (processor, clock) in times.items():
        print(f"{what:36}{processor:11.1f}{clock:9.1f}{processor / floor[0]:17.2f}")
    for processor, clock in peer:
        print(
            f"entlink is {processor / ours[0]:.1f} times as fast by processor, {clock / ours[1]:.1f} by clock"
        )


if __name__ == "__main__":
    main()
