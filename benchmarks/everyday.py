"""Forty everyday sentences on the starter, and every link that differs from the expected one.

python benchmarks/everyday.py [--kb DIR] [--method NAME]
"""

import argparse
import re
from collections.abc import Iterator
from pathlib import Path

import entlink
from entlink.evaluation import evaluate

LINK = re.compile(r"\[\[([^]|]+)(?:\|([^]]+))?]]")


def documents() -> Iterator[dict]:
    for line in (Path(__file__).parent / "data/everyday.txt").read_text(encoding="utf-8").splitlines():
        if not line.startswith("#"):
            mentions = []
            while link := LINK.search(line):
                start, text = link.start(), link[2] or link[1]
                mentions.append({"start": start, "end": start + len(text), "entity": link[1]})
                line = line[:start] + text + line[link.end() :]
            yield {"text": line, "mentions": mentions}


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--kb", help="default: the starter")
    parser.add_argument("--method", default="fast")
    args = parser.parse_args()
    report = evaluate(entlink.load(args.kb, method=args.method), documents(), examples=1000)
    for error in sorted(report.examples, key=lambda error: int(error.document)):
        print(f"{error.cause}: {error.context} → {error.predicted} ({error.score}), not {error.expected}")
    right = report.documents - len({error.document for error in report.examples})
    print(
        f"{right} of {report.documents} sentences are wholly right. The knowledge base has {report.in_kb} of "
        f"{report.mentions} names: precision {100 * report.precision:.1f}, recall {100 * report.recall:.1f}."
    )


if __name__ == "__main__":
    main()
