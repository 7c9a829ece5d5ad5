"""Linking to entities that training never saw: BM25 against BLINK's encoders.

    python benchmarks/zero_shot.py --kb DIR   # built from a Wikipedia

The mentions are the knowledge base's own links whose text is not the entity's title. A quarter of the
entities are held out: they are neither gold nor negatives in training. The test index has the gold entities,
their namesakes, and further held-out ones. Weights and vectors are cached, so a second run only scores.
"""

import zlib
from collections.abc import Callable
from functools import partial
from itertools import islice

import numpy as np
from measuring import cpu_seconds, parser_for, percent, print_header, print_row
from sklearn.feature_extraction.text import CountVectorizer

from entlink import open_kb, progress
from entlink.building.neural_examples import links_in, make_examples, namesakes, sample
from entlink.cache import cache_folder
from entlink.kb.base import KnowledgeBase
from entlink.neural import BI_ENCODER, CROSS_ENCODER
from entlink.neural.distilling import distil_static
from entlink.neural.encoders import BiEncoder, CrossEncoder
from entlink.neural.index import nearest
from entlink.neural.training import Examples, Schedule, mine, teach, train_bi_encoder, train_cross_encoder

K = 64
LENGTHS = 12, 32  # tokens on each side of a mention, and of a page


def split(kb: KnowledgeBase, train: int, test: int, entities: int) -> tuple[Examples, Examples]:
    def held_out(number: int) -> bool:
        return zlib.crc32(kb.entities.ids[number].encode()) % 4 == 0

    links = [
        (context, number)
        for context, number in links_in(kb, islice(kb.examples(), 0, None, 3))
        if kb.lead(number) and context.mention.casefold() != kb.entities.name(number).casefold()
    ]
    seen = sample((link for link in links if not held_out(link[1])), train)
    unseen = sample((link for link in links if held_out(link[1])), test)
    index = {number for _, number in unseen} | namesakes(kb, unseen, 16)
    spare = (int(number) for number in np.random.default_rng(0).permutation(len(kb)))
    spare = (number for number in spare if held_out(number) and kb.lead(number) and number not in index)
    index |= set(islice(spare, max(0, entities - len(index))))
    negatives = [number for number in namesakes(kb, seen, 3) if not held_out(number)]
    return make_examples(kb, seen, negatives), make_examples(kb, unseen, index)


def bm25(test: Examples, k1: float = 1.2, b: float = 0.75) -> np.ndarray:
    """The mention as a query over each page's title and first 32 words."""
    words = CountVectorizer(strip_accents="unicode", token_pattern=r"\w+")
    counts = words.fit_transform(
        " ".join([p.title, *p.description.split()[: LENGTHS[1]]]) for p in test.pages
    )
    counts = counts.tocoo().astype(float)
    lengths, frequency = np.bincount(counts.row, counts.data), np.bincount(counts.col)
    idf = np.log(1 + (len(lengths) - frequency + 0.5) / (frequency + 0.5))
    norm = k1 * (1 - b + b * lengths[counts.row] / lengths.mean())
    counts.data = idf[counts.col] * counts.data * (k1 + 1) / (counts.data + norm)
    scores = (words.transform(context.mention for context in test.contexts) @ counts.T).toarray()
    return np.argsort(-scores, kind="stable")[:, :K]


def rate(encode: Callable, items: list) -> float:
    encode(items[:8])
    return len(items) / cpu_seconds(encode, items)


def main() -> None:
    parser = parser_for(__doc__)
    parser.add_argument("--train", type=int, default=1600, help="mentions; the cross-encoder gets half")
    parser.add_argument("--test", type=int, default=500, help="mentions")
    parser.add_argument("--entities", type=int, default=3000, help="in the test index")
    parser.add_argument("--rerank", type=int, default=6, help="candidates that the cross-encoder reads")
    options = parser.parse_args()
    train, test = split(open_kb(options.kb), options.train, options.test, options.entities)
    print(f"{len(train.gold):,} training mentions, {len(test.gold):,} test, {len(test.pages):,} entities")
    print_header("Model", f"Recall@{K}", "Accuracy")

    def report(name: str, ranked: np.ndarray) -> np.ndarray:
        right = ranked == test.gold[:, None]
        print_row(name, percent(right.any(1).mean()), percent(right[:, 0].mean()))
        return ranked

    def retrieve() -> np.ndarray:
        return nearest(bi.contexts(test.contexts, True), bi.pages(test.pages, True), K)[0]

    schedule = partial(Schedule, checkpoints=cache_folder() / "zero-shot")
    bi, cross = BiEncoder.load(BI_ENCODER), CrossEncoder.load(CROSS_ENCODER)
    bi.set_lengths(*LENGTHS)
    cross.set_lengths(*LENGTHS)
    report("BM25", bm25(test))
    report("Bi-encoder, untrained", retrieve())
    train_bi_encoder(bi, train, mine(bi, train, 1, True), schedule())
    ranked = report("Bi-encoder, trained", retrieve())
    candidates = mine(bi, train, 3, True)[: options.train // 2]
    static = distil_static(bi, train, remember=True)
    report("Static", nearest(static.encode(test.contexts), static.encode(test.pages), K)[0])

    half = train.first(len(candidates))
    train_cross_encoder(cross, half, candidates, schedule(batch=16))
    top = ranked[:, : options.rerank]
    top[:] = np.take_along_axis(top, np.argsort(-teach(cross, test, top, True)), 1)
    report(f"Cross-encoder, over the trained bi-encoder's best {options.rerank}", ranked)
    train_bi_encoder(bi, half, candidates, schedule(rate=5e-5), teach(cross, half, candidates, True))
    report("Bi-encoder, distilled", retrieve())

    from sentence_transformers import SentenceTransformer

    peer = SentenceTransformer(BI_ENCODER, device="cpu")
    theirs = rate(peer.encode, ["".join(context) for context in test.contexts[:256]])
    ours = rate(static.encode, list(train.contexts))
    print(f"\nContexts a CPU second: static {ours:,.0f}, sentence-transformers {theirs:.0f}")


if __name__ == "__main__":
    with progress.reporting():
        main()
