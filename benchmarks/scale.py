"""Build from the sample and from ten copies of it, and compare time, memory, opening and linking.

Each copy has its own titles and names: a permutation of the letters and digits is applied to every title,
link and bold name. Both dumps are plain XML, since compressing 6 GB takes longer than building from it.
Decompression costs the same for every byte, so leaving it out can only raise the ratio of the times.
The folder needs about 20 GB. It needs Linux and psutil.
"""

import argparse
import bz2
import gzip
import re
import shutil
import string
import subprocess
import sys
import tempfile
from pathlib import Path

import numpy as np
from building import build_command, watch_all
from measuring import cpu_seconds, print_header, print_row, texts_of, word_count

import entlink

COPIES = 10
_NAMES = re.compile(
    rb"""<title>([^<]+)|<redirect title="([^"]+)|\[\[(?![A-Za-z-]+:\S)([^\[\]<\n]+)|'''([^'\[<\n]+)'''"""
)
_FIXED = re.compile(rb"&(?:amp;)?#?\w+;|\(disambiguation\)|%[0-9A-F]{2}")
OPEN = """
import sys, time
from entlink.kb import KnowledgeBase
start = time.perf_counter()
kb = KnowledgeBase(sys.argv[1])
kb.entities, kb.names, kb.words, kb.inlinks, kb.outlinks, kb.profiles
print(time.perf_counter() - start)
"""


def cipher(copy: int) -> np.ndarray:
    """A table of bytes that turns vowels, consonants and digits around, each among themselves."""
    table = np.arange(256, dtype=np.uint8)
    for group in ("aeiou", "bcdfghjklmnpqrstvwxyz", string.digits):
        for letters in (group, group.upper()):
            codes = np.frombuffer(letters.encode(), np.uint8)
            table[codes] = np.roll(codes, copy)
    return table


def name_places(xml: bytes) -> np.ndarray:
    """Where the bytes of titles, links and bold names are."""
    edges = np.zeros(len(xml) + 1, np.int8)
    starts, ends = np.array([match.span(match.lastindex) for match in _NAMES.finditer(xml)]).T
    edges[starts], edges[ends] = 1, -1
    places = np.flatnonzero(np.cumsum(edges, dtype=np.int8))
    kept = np.ones(len(places), bool)
    for match in _FIXED.finditer(np.frombuffer(xml, np.uint8)[places].tobytes()):
        kept[match.start() : match.end()] = False
    return places[kept]


def write_dumps(sample: Path, one: Path, ten: Path) -> None:
    """Copy c of page p has the id 10p + c. Copy 0 keeps its names, and is also written alone."""
    for folder in (one, ten):
        folder.mkdir(parents=True)
    for part, file in enumerate(sorted(sample.glob("*.xml*.bz2"))):
        xml = bz2.decompress(file.read_bytes()).replace(b"</id>", b"0</id>")
        data, places = np.frombuffer(xml, np.uint8).copy(), name_places(xml)
        names, digits = data[places], np.array([match.start() for match in re.finditer(b"0</id>", xml)])
        (one / f"enwiki-part{part}.xml").write_bytes(xml)
        for copy in range(COPIES):
            data[places], data[digits] = cipher(copy)[names], ord("0") + copy
            data.tofile(ten / f"enwiki-copy{copy}-part{part}.xml")
    for file in sample.glob("*.sql.gz"):
        sql = gzip.decompress(file.read_bytes())
        copies = [re.sub(rb"(?<=\()(\d+)(?=,')", rb"\g<1>%d" % copy, sql) for copy in range(COPIES)]
        (one / file.stem).write_bytes(copies[0])
        (ten / file.stem).write_bytes(b"".join(copies))


def words_a_second(kbs: list[Path], texts: list[str]) -> list[float]:
    """The best of five turns each, by processor time."""
    linkers = [entlink.load(kb) for kb in kbs]
    turns = [[cpu_seconds(list, linker.link_many(texts)) for linker in linkers] for _ in range(5)]
    return (word_count(texts) / np.min(turns, axis=0)).tolist()


def compare(folder: Path, options: argparse.Namespace) -> None:
    names = ("one", "ten")
    if not (folder / "ten").exists():
        write_dumps(options.data / "wikipedia-sample", *(folder / name for name in names))
    flags = ("-j", options.jobs, *([] if options.models else ["--no-models"]))
    watch_all(build_command(options.data / "dumps/enwiki-2021-few.xml.bz2", folder / "warm-kb", *flags))
    kbs, costs = [folder / f"{name}-kb" for name in names], []
    for name, kb in zip(names, kbs, strict=True):
        shutil.rmtree(kb, ignore_errors=True)
        costs.append(
            watch_all(build_command(folder / name, kb, *flags), folder=folder / f".{kb.name}.building")
        )
        print(name, costs[-1], file=sys.stderr)
    facts = [entlink.open_kb(kb).describe() for kb in kbs]
    texts = texts_of(options.data / "linking/test/aida.jsonl.gz")
    rows = {
        **{what.capitalize(): [fact[what] for fact in facts] for what in ("entities", "names", "links")},
        "Processor time, all processes, s": [cost.cpu for cost in costs],
        "Clock, s": [cost.wall for cost in costs],
        "Peak memory, all processes, MB": [cost.memory / 1e6 for cost in costs],
        "Peak disk of the build, MB": [cost.disk / 1e6 for cost in costs],
        "Knowledge base, MB": [fact["bytes"] / 1e6 for fact in facts],
        "Opening, ms": [1e3 * float(subprocess.check_output([sys.executable, "-c", OPEN, kb])) for kb in kbs],
        "Linking, words a second": words_a_second(kbs, texts),
    }
    print_header("", "Sample", "Ten times", "Ratio")
    for what, (small, large) in rows.items():
        print_row(what, f"{small:,.0f}", f"{large:,.0f}", f"{large / small:.2f}")


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--data", type=Path, default=Path("../shared/data"))
    parser.add_argument("--folder", type=Path, help="keeps the dumps and knowledge bases; default: temporary")
    parser.add_argument("--jobs", type=int, default=2)
    parser.add_argument("--models", action="store_true", help="fit the models too")
    options = parser.parse_args()
    with tempfile.TemporaryDirectory() as temporary:
        compare(options.folder or Path(temporary), options)


if __name__ == "__main__":
    main()
