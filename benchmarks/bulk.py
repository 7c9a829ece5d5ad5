"""Bulk linking: the command against the Python API, memory against input size, and two jobs against one.

python benchmarks/bulk.py --kb DIR [--documents 1000000]

Each run is a process of its own, start-up included. It needs a Unix system, and two idle cores.
"""

import filecmp
import sys
import tempfile
from itertools import cycle, islice
from pathlib import Path

from measuring import Cost, measure, parser_for, print_header, print_row, texts_of, write_documents

# The API only makes its result objects. The command also reads their ids and URLs, and writes them out.
API = """
import sys, entlink, orjson
with open(sys.argv[1], "rb") as file:
    for document in entlink.load(*sys.argv[2:]).link_many(orjson.loads(line)["text"] for line in file):
        pass
"""


def main() -> None:
    parser = parser_for(__doc__)
    parser.add_argument("--documents", type=int, default=1_000_000)
    parser.add_argument("--texts", default="short-texts/news-titles.csv.gz", help="in --data; repeated")
    args = parser.parse_args()
    texts, count, kb = texts_of(args.data / args.texts), args.documents, [args.kb] if args.kb else []

    with tempfile.TemporaryDirectory() as name:
        folder = Path(name)

        def source(size: int) -> Path:
            return write_documents(folder / f"{size}.jsonl", islice(cycle(texts), size))

        def command(path: Path, jobs: int) -> Cost:
            options = ["-i", path, "-o", folder / f"out{jobs}.jsonl", "-j", jobs, *(f"--kb={k}" for k in kb)]
            return measure("-m", "entlink", "-q", "link", *options)

        command(source(100), 1)  # compiles the kernels
        tenth, whole = command(source(count // 10), 1), source(count)
        api, one, two = measure("-c", API, whole, *kb), command(whole, 1), command(whole, 2)
        if not filecmp.cmp(folder / "out1.jsonl", folder / "out2.jsonl", shallow=False):
            sys.exit("One job and two jobs wrote different output.")

    print_header("Run", "Documents", "Clock s", "Processor s", "Documents a second", "Peak MB")
    for label, size, cost in (
        ("`link_many`", count, api),
        ("`entlink link`", count // 10, tenth),
        ("`entlink link`", count, one),
        ("`entlink link -j 2`", count, two),
    ):
        times = f"{cost.wall:.1f}", f"{cost.cpu:.1f}", f"{size / cost.wall:,.0f}"
        print_row(label, f"{size:,}", *times, f"{cost.megabytes:.0f}")
    print(
        f"\nThe command takes {one.cpu / api.cpu:.2f} times the API's processor time. "
        f"Ten times the documents take {one.megabytes / tenth.megabytes:.2f} times the memory. "
        f"Two jobs are {one.wall / two.wall:.2f} times as fast as one."
    )


if __name__ == "__main__":
    main()
