"""Sil's ranker: its ablation in English, and in Chinese under the three projections.

python benchmarks/cross_lingual.py --kb COPY_OF_THE_SAMPLE [--splits dev test]

Every ranker is trained on English alone. The vectors and the last ranker are stored in the knowledge base.
"""

from collections.abc import Callable
from functools import partial
from typing import get_args

import numpy as np
from measuring import cpu_seconds, parser_for, percent, print_header, print_row, word_count

import entlink
from entlink.building import word_vectors
from entlink.building.ranker import Example, examples
from entlink.building.sil import train_sil
from entlink.evaluation import evaluate
from entlink.formats import read_documents
from entlink.linking.batch import Batch
from entlink.linking.decision import decide
from entlink.linking.pipeline import prepare
from entlink.methods import method_named
from entlink.models.projection import Kind
from entlink.neural import MULTILINGUAL_ENCODER
from entlink.neural.sil_inputs import Space
from entlink.neural.sil_method import RANKER, rank
from entlink.neural.sil_ranker import Ranker

#: What each row leaves out, and whether it learns from train/aida or from the knowledge base's own links.
ABLATION = {
    "Lexical features and binning": (["cnn", "lstm", "ldc", "mpcm"], True),
    "+ sentence and paragraph CNN": (["lstm", "ldc", "mpcm"], True),
    "+ LSTMs and tensor network": (["ldc", "mpcm"], True),
    "+ LDC and MPCM": ([], True),
    "All parts, on the KB's own links": ([], False),
}


def accuracy(kb: entlink.KnowledgeBase, gold: list[Example], method: Callable[[Batch], np.ndarray]) -> str:
    """With given spans and a forced choice, over the mentions whose entity is in the knowledge base."""
    batch = prepare(kb, [example.text for example in gold], [list(example.entities) for example in gold])
    right = np.array([entity for example in gold for entity in example.entities.values()])
    return percent((decide(batch, method(batch), 0).entities == right)[right >= 0].mean())


def projected_spaces(path: str) -> dict[str, Space]:
    """The default projection comes last, and stays stored."""
    print_header("Step", "CPU seconds")
    print_row("English CBOW vectors", round(cpu_seconds(word_vectors.train_vectors, path)))
    kb, spaces = entlink.open_kb(path), {}
    chinese = word_vectors.encoded_vectors(kb, "zh", (), MULTILINGUAL_ENCODER)
    for kind in get_args(Kind):
        word_vectors.store(kb, word_vectors.projected(kb, chinese, "zh", kind), "zh")
        spaces[kind] = Space(entlink.open_kb(path))
    return spaces


def main() -> None:
    parser = parser_for(__doc__)
    parser.add_argument("--splits", nargs="+", choices=["dev", "test"], default=["test"])
    args = parser.parse_args()
    if not args.kb:
        parser.error("name a knowledge base that may be written to with --kb")

    def documents(name: str) -> list[dict]:
        return list(read_documents(args.data / "linking" / f"{name}.jsonl.gz", spans=True))

    spaces, kb, columns = projected_spaces(args.kb), entlink.open_kb(args.kb), {}
    for split in args.splits:
        english, chinese = (examples(kb, documents(f"{split}/{name}")) for name in ("aida", "chinese-news"))
        columns[f"{split}/aida"] = english, spaces["wls"]
        columns |= {f"{split}/chinese-news, {kind}": (chinese, space) for kind, space in spaces.items()}

    print_header("Accuracy", *columns, "Training, CPU seconds")
    for name in ("prior", "fast"):
        print_row(name, *(accuracy(kb, gold, method_named(name).rank) for gold, _ in columns.values()), "")
    for name, (without, labelled) in ABLATION.items():
        source = documents("train/aida") if labelled else None
        seconds = cpu_seconds(partial(train_sil, args.kb, source, without=without))
        part = entlink.open_kb(args.kb).part(RANKER)
        cells = (
            accuracy(kb, gold, partial(rank, Ranker.read(space, part))) for gold, space in columns.values()
        )
        print_row(name, *cells, round(seconds))

    blank = spaces["wls"]  # a control: the last split's Chinese text, with its words' vectors set to zero
    blank.vectors[blank.origins[1] :] = 0
    print(
        "\nOn own links, with no Chinese vectors:",
        accuracy(kb, chinese, partial(rank, Ranker.read(blank, part))),
    )

    print_header("End to end, on own links", "Precision", "Recall", "F1")
    linker = entlink.load(args.kb, method="sil")
    for name in (f"{split}/chinese-news" for split in args.splits):
        report = evaluate(linker, documents(name))
        print_row(name, *map(percent, (report.precision, report.recall, report.f1)))
    texts = [document["text"] for document in documents("dev/aida")[:40]]
    speed = word_count(texts) / cpu_seconds(lambda: list(linker.link_many(texts)))
    print(f"\n{speed:,.0f} English words a CPU second, end to end")


if __name__ == "__main__":
    main()
