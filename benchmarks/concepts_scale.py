"""The cost of building from a synthetic isA file in Probase's proportions, and of querying it.

python benchmarks/concepts_scale.py [--rows N]
"""

import argparse
import statistics
import tempfile
from pathlib import Path

import numpy as np
from measuring import cpu_seconds, measure, print_header, print_row

import entlink

CONCEPTS, INSTANCES = 5.4 / 33.4, 12.5 / 33.4  # for each row of Probase


def names(rng: np.random.Generator, count: int) -> list[str]:
    """Distinct phrases of three made-up words."""
    words = [f"w{number:x}" for number in range(50_000)]
    heads = (len(words) * rng.random(count) ** 4).astype(int).tolist()
    return [f"{words[n % 50_000]} {words[n // 50_000]} {words[head]}" for n, head in enumerate(heads)]


def draw(rng: np.random.Generator, count: int, rows: int) -> np.ndarray:
    """Every number below ``count`` once, and the rest by Zipf's law."""
    frequent = (count ** rng.random(rows - count)).astype(int) - 1
    return rng.permutation(np.concatenate([np.arange(count), frequent]))


def write_tables(folder: Path, rows: int) -> list[str]:
    """Returns some queries."""
    rng = np.random.default_rng(0)
    concepts, instances = names(rng, int(rows * CONCEPTS)), names(rng, int(rows * INSTANCES))
    columns = draw(rng, len(concepts), rows), draw(rng, len(instances), rows), rng.zipf(2.2, rows)
    with (folder / "isa.tsv").open("w", encoding="utf-8") as file:
        for concept, instance, count in zip(*columns, strict=True):
            file.write(f"{concepts[concept]}\t{instances[instance]}\t{count}\n")
    (folder / "catalogue.jsonl").write_text('{"name": "Probase"}\n', encoding="utf-8")
    return [f"buy {instances[a]} and {instances[b]}" for a, b in columns[1][:4000].reshape(-1, 2)]


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--rows", type=int, default=3_300_000)
    rows = parser.parse_args().rows
    with tempfile.TemporaryDirectory() as scratch:
        (tables := Path(scratch) / "tables").mkdir()
        texts = write_tables(tables, rows)
        cost = measure("-m", "entlink", "build", tables, "-o", kb := Path(scratch) / "kb", "-j", 1)
        linker = entlink.load(kb)
        list(linker.concepts_many(texts))
        batch = cpu_seconds(lambda: list(linker.concepts_many(texts)))
        alone = statistics.mean(cpu_seconds(linker.concepts, text) for text in texts[:300])
        print_header("Rows", "Build, CPU-s", "Peak MB", "Stored MB", "Texts a CPU-second", "One text, ms")
        figures = rows, cost.cpu, cost.megabytes, linker.kb.describe()["bytes"] / 1e6, len(texts) / batch
        print_row(*(f"{figure:,.0f}" for figure in figures), f"{1000 * alone:.2f}")


if __name__ == "__main__":
    main()
