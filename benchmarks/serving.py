"""The server: under load, beside a very long text, and every verb on every kind of input.

python benchmarks/serving.py --kb DIR [load] [verbs] [stall] [grid] [--seconds 60] [--scale 0.1]

It starts `entlink serve` on loopback. All but the grid go by the clock, and need two idle cores: one for the
server and one for this client, which sends each connection's next request as soon as the last is answered.
"""

import asyncio
import statistics
import subprocess
import sys
import tempfile
import time
from argparse import Namespace
from collections import deque
from collections.abc import Iterator
from contextlib import contextmanager
from itertools import cycle
from pathlib import Path
from typing import NamedTuple

import httpx
import numpy as np
import orjson
import psutil
from measuring import cpu_seconds, print_header, print_row, texts_of
from speed import grid_parser, workloads

import entlink
from entlink.parallel import chunks

VERBS = ("link", "concepts", "expand")
CONNECTIONS = 16


class Server(NamedTuple):
    port: int
    process: psutil.Process

    def cpu(self) -> float:
        return sum(self.process.cpu_times()[:2])

    def megabytes(self) -> float:
        """Its own memory, without the mapped files that the system shares and may drop."""
        memory = self.process.memory_info()
        return (memory.rss - getattr(memory, "shared", 0)) / 1e6


@contextmanager
def serving(kb: str | None) -> Iterator[Server]:
    command = [sys.executable, "-m", "entlink", "-q", "serve", "--port", "0", *(["--kb", kb] if kb else [])]
    with subprocess.Popen(command, stderr=subprocess.PIPE, text=True) as process:
        try:
            port = int(process.stderr.readline().split()[2].rpartition(":")[2])
            httpx.get(f"http://127.0.0.1:{port}/health", trust_env=False).raise_for_status()
            yield Server(port, psutil.Process(process.pid))
        finally:
            process.terminate()


def request(verb: str, text: str) -> bytes:
    body = orjson.dumps({"text": text})
    return (
        f"POST /api/{verb} HTTP/1.1\r\nHost: localhost\r\nContent-Length: {len(body)}\r\n\r\n".encode() + body
    )


async def calls(server: Server, requests: Iterator[bytes], seconds: float) -> list[tuple[float, bool]]:
    """One connection's calls for that long: each one's seconds, and whether it succeeded."""
    reader, writer = await asyncio.open_connection("127.0.0.1", server.port)
    results, end = [], time.perf_counter() + seconds
    while (started := time.perf_counter()) < end:
        writer.write(next(requests))
        head = await reader.readuntil(b"\r\n\r\n")
        await reader.readexactly(int(head.split(b"content-length: ")[1].split()[0]))
        results.append((time.perf_counter() - started, head.startswith(b"HTTP/1.1 200")))
    writer.close()
    return results


def run(server: Server, connections: list[Iterator[bytes]], seconds: float) -> list[list[tuple[float, bool]]]:
    async def together() -> list[list[tuple[float, bool]]]:
        return await asyncio.gather(*(calls(server, requests, seconds) for requests in connections))

    return asyncio.run(together())


def figures(results: list[list[tuple[float, bool]]], seconds: float) -> list[str]:
    times, succeeded = np.concatenate(results).T
    percentiles = (f"{1000 * value:.1f}" for value in np.percentile(times, [50, 99, 100]))
    return [f"{len(times) / seconds:,.0f}", *percentiles, f"{(succeeded == 0).sum()}"]


FIGURES = ("Requests a second", "Median ms", "99th percentile ms", "Longest ms", "Errors")


def titles(args: Namespace, verb: str) -> Iterator[bytes]:
    return cycle([request(verb, text) for text in texts_of(args.data / "short-texts/news-titles.csv.gz")])


def load(args: Namespace) -> None:
    """A minute of news titles, with the server's memory at each quarter."""
    with serving(args.kb) as server:
        requests, results, memory = titles(args, "link"), [], [server.megabytes()]
        for _ in range(4):
            results += run(server, [requests] * CONNECTIONS, args.seconds / 4)
            memory.append(server.megabytes())
    print_header(
        f"{args.seconds:g} s, {CONNECTIONS} connections", *FIGURES, "MB at the start and each quarter"
    )
    print_row("`/api/link`", *figures(results, args.seconds), ", ".join(f"{size:.0f}" for size in memory))


def verbs(args: Namespace) -> None:
    """Each verb on news titles, on one connection and on many."""
    seconds = args.seconds / 20
    print_header("Endpoint", "Connections", *FIGURES)
    with serving(args.kb) as server:
        for verb in VERBS:
            requests = titles(args, verb)
            for count in (1, CONNECTIONS):
                print_row(
                    f"`/api/{verb}`", count, *figures(run(server, [requests] * count, seconds), seconds)
                )


def stall(args: Namespace) -> None:
    """News titles, while one more connection sends a long text again and again."""
    seconds, news = args.seconds / 12, "\n\n".join(texts_of(args.data / "linking/train/aida.jsonl.gz"))
    print_header(f"{CONNECTIONS} connections beside", *FIGURES, "The long text, s")
    with serving(args.kb) as server:
        for verb, megabytes in (("link", 1), ("link", 4), ("concepts", 1), ("expand", 1)):
            text = (news * (1 + megabytes * 10**6 // len(news)))[: megabytes * 10**6]
            connections = [cycle([request(verb, text)]), *[titles(args, "link")] * CONNECTIONS]
            long, *short = run(server, connections, seconds)
            assert all(succeeded for _, succeeded in long)
            median = statistics.median(seconds for seconds, _ in long)
            print_row(f"`{verb}`, {megabytes} MB", *figures(short, seconds), f"{median:.1f}")


def grid(args: Namespace) -> None:
    """Processor seconds in Python, and in the server for batches of 1,000."""
    print_header(
        f"Seconds: Python / HTTP, on {args.scale:.0%} of each input", *(f"`{verb}`" for verb in VERBS)
    )
    with tempfile.TemporaryDirectory() as temporary:
        for label, kb, texts in workloads(args, args.keep or Path(temporary)):
            cells = []
            with serving(kb) as server, httpx.Client(trust_env=False, timeout=None) as client:
                for verb in VERBS:
                    many = getattr(entlink.load(kb), f"{verb}_many")
                    deque(many([texts[0][:2000]]), 0)  # loads the kernels
                    started = server.cpu()
                    for batch in chunks(texts, 1000):
                        address = f"http://127.0.0.1:{server.port}/api/{verb}/batch"
                        client.post(address, json={"texts": batch}).raise_for_status()
                    cells.append(f"{cpu_seconds(deque, many(texts), 0):.2f} / {server.cpu() - started:.2f}")
            print_row(label, *cells)


def main() -> None:
    parts = {part.__name__: part for part in (load, verbs, stall, grid)}
    parser = grid_parser(__doc__, parts)
    parser.add_argument(
        "--seconds", type=float, default=60, help="of the load; the other parts scale with it"
    )
    args = parser.parse_args()
    for name in args.parts or parts:
        parts[name](args)


if __name__ == "__main__":
    main()
