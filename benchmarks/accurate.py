"""The neural methods against `fast`: on the linking sets, on the catalogues, and in speed.

python benchmarks/accurate.py --kb DIR [--split test] [--only linking catalogues speed]
"""

import os
import tempfile
import time
from functools import partial
from pathlib import Path

import numpy as np
from fit_accurate import catalogue, remember_everything
from measuring import parser_for, percent, print_header, print_row

import entlink
from entlink.building.ranker import examples
from entlink.evaluation import evaluate
from entlink.formats import read_documents
from entlink.linking.decision import decide
from entlink.linking.pipeline import prepare
from entlink.linking.prior import prior
from entlink.methods import method_named
from entlink.neural import dense, models
from entlink.neural.pages import pages_of
from entlink.neural.shortlists import answered, contexts_of, ranks, spread

SETS = {
    "dev": ["aida", "tweets", "chinese-news"],
    "test": ["aida", "msnbc", "chinese-news", "reuters128", "kore50", "tweets"],
}


def given_accuracy(kb, labelled, rank):
    """The accuracy of a forced choice on the mentions in the knowledge base, and its CPU seconds."""
    started = time.process_time()
    spans = [[span for span, entity in example.entities.items() if entity >= 0] for example in labelled]
    batch = prepare(
        kb, [example.text for example in labelled], spans, common=kb.settings["mentions"] == "all"
    )
    gold = [entity for example in labelled for entity in example.entities.values() if entity >= 0]
    return np.mean(decide(batch, rank(batch), 0).entities == gold), time.process_time() - started


def cross_encoder_alone(batch):
    """Every mention with each of its commonest senses, as many as `blink` reranks."""
    owners = batch.candidates["spot"]
    rows = (answered(batch)[owners] & (ranks(prior(batch), owners) < dense.RERANKED)).nonzero()[0]
    pairs = contexts_of(batch, owners[rows]), pages_of(batch.kb, batch.entities[rows])
    return spread(batch, rows, np.exp(batch.kb.memo(models.cross_encoder).scores(*pairs)))


def speed(args, kb, read):
    labelled = examples(kb, read(f"linking/{args.split}/aida"))[::12]
    count = sum(entity >= 0 for example in labelled for entity in example.entities.values())
    accurate, rankers = method_named("accurate").rank, {"fast": method_named("fast").rank}
    rankers |= {"accurate, empty cache": accurate, "accurate, entities cached": accurate}
    rankers["Every mention through the cross-encoder"] = cross_encoder_alone
    print_header(f"{count} given spans of aida", "Accuracy", "Mentions a CPU second")
    with tempfile.TemporaryDirectory() as folder:
        kept, os.environ["ENTLINK_CACHE"] = os.environ.get("ENTLINK_CACHE", ""), folder
        for rank in accurate, cross_encoder_alone:  # load the models
            given_accuracy(kb, examples(kb, read("linking/dev/oke"))[:4], rank)
        for name, rank in rankers.items():
            accuracy, seconds = given_accuracy(kb, labelled, rank)
            print_row(name, percent(accuracy), f"{count / seconds:,.0f}")
        os.environ["ENTLINK_CACHE"] = kept


def linking(args, kb, read):
    print_header(
        args.split, "Given spans: fast", "accurate", "F1: fast", "accurate", "Calibration error: accurate"
    )
    for name in args.sets or SETS[args.split]:
        score = partial(evaluate, entlink.Linker(kb), read(f"linking/{args.split}/{name}"))
        fast, ours = score(method="fast"), score(method="accurate")
        print_row(
            name, *map(percent, (fast.accuracy, ours.accuracy, fast.f1, ours.f1, ours.calibration_error))
        )


def catalogues(args, _, read):
    print_header(f"{args.split}, given spans", *args.methods)
    for name in "skills", "diseases":
        kb = catalogue(args.data, args.work, name)
        labelled = examples(kb, read(f"catalogues/{name}-{args.split}"))
        print_row(
            name, *(percent(given_accuracy(kb, labelled, method_named(m).rank)[0]) for m in args.methods)
        )


def main():
    parts = {"speed": speed, "linking": linking, "catalogues": catalogues}
    parser = parser_for(__doc__)
    parser.add_argument("--split", choices=SETS, default="dev")
    parser.add_argument("--only", nargs="+", choices=parts, default=parts)
    parser.add_argument("--sets", nargs="+", help="of the linking sets")
    parser.add_argument(
        "--methods", nargs="+", default=["fast", "accurate", "blink"], help="for the catalogues"
    )
    parser.add_argument("--work", type=Path, default=Path("build/ranker"), help="for the catalogues")
    args = parser.parse_args()
    kb = entlink.open_kb(args.kb)
    for name, part in parts.items():
        if name in args.only:
            part(args, kb, lambda file: list(read_documents(args.data / f"{file}.jsonl.gz", spans=True)))
        if name == "speed":  # nothing is timed after it
            remember_everything()


if __name__ == "__main__":
    main()
