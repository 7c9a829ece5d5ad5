"""The time of a training pass and the held-out perplexity of eLDA, scikit-learn's LDA and gensim's.

All three run batch variational EM on one core, on the same words, from α = 0.05 and β = 0.01, each with
its default test of when a document has settled. A pass is the CPU time of the whole fit, start included,
over the passes made. Perplexity is by document completion: each model infers a held-out article's
mixture from a random half of its words, and one function scores the other half.
"""

import time
from collections.abc import Iterator
from itertools import islice, pairwise
from pathlib import Path

import numpy as np
import scipy.sparse as sp
from gensim.models import LdaModel
from measuring import parser_for, print_header, print_row
from sklearn.decomposition import LatentDirichletAllocation
from sklearn.feature_extraction.text import CountVectorizer
from threadpoolctl import threadpool_limits

from entlink.models.elda import ELDA
from entlink.parallel import workers
from entlink.sources import plan


def full_articles(data: Path, characters: int = 3000) -> Iterator[dict]:
    """The sample's records that have a full text."""
    for shard in plan([data / "wikipedia-sample"]).shards:
        for name, table in shard.read():
            if name == "records":
                long = [len(text or "") >= characters for text in table["text"].to_pylist()]
                yield from table.filter(long).to_pylist()


def entlink(train, seen, topics, passes):
    start = time.process_time()
    model = ELDA(topics).fit(train, passes=passes, tolerance=-1)
    return (time.process_time() - start) / passes, model.transform(seen), model.words.distributions()


def scikit_learn(train, seen, topics, passes):
    model = LatentDirichletAllocation(
        topics, doc_topic_prior=0.05, topic_word_prior=0.01, max_iter=passes, random_state=0
    )
    start = time.process_time()
    model.fit(train)
    seconds = (time.process_time() - start) / (passes + 1)  # its fit ends with one more E-step
    return seconds, model.transform(seen), model.components_.T / model.components_.sum(axis=1)


def gensim(train, seen, topics, passes):
    def bags(x):
        spans = pairwise(x.indptr)
        return [list(zip(x.indices[a:b].tolist(), x.data[a:b].tolist(), strict=True)) for a, b in spans]

    corpus, words = bags(train), {i: str(i) for i in range(train.shape[1])}
    start = time.process_time()
    model = LdaModel(
        corpus,
        topics,
        words,
        passes=passes,
        update_every=0,
        alpha=0.05,
        eta=0.01,
        eval_every=None,
        random_state=0,
    )
    seconds = (time.process_time() - start) / passes
    gamma = model.inference(bags(seen))[0]
    return seconds, gamma / gamma.sum(axis=1, keepdims=True), model.get_topics().T


def perplexity(theta: np.ndarray, phi: np.ndarray, hidden: sp.csr_array) -> float:
    cells = hidden.tocoo()
    chances = np.einsum("ij,ij->i", theta[cells.row], phi[cells.col])
    return float(np.exp(-(cells.data @ np.log(chances)) / cells.data.sum()))


def wall_seconds(train, topics, passes, jobs):
    with workers(jobs, threads=True) as pool:
        start = time.perf_counter()
        ELDA(topics).fit(train, passes=passes, tolerance=-1, workers=pool)
        return (time.perf_counter() - start) / passes


def main() -> None:
    parser = parser_for(__doc__)
    parser.add_argument("--articles", type=int, default=1500)
    parser.add_argument("--passes", type=int, default=8)
    parser.add_argument("--topics", type=int, nargs="+", default=[20, 128])
    parser.add_argument("--second-core", action="store_true", help="time one thread against two instead")
    args = parser.parse_args()

    texts = [record["text"] for record in islice(full_articles(args.data), args.articles)]
    rng = np.random.default_rng(0)
    x = sp.csr_array(CountVectorizer(stop_words="english", min_df=5, max_df=0.5).fit_transform(texts))
    x = x[rng.permutation(len(texts))]
    test, train = x[: len(texts) // 10], x[len(texts) // 10 :]
    seen = sp.csr_array((rng.binomial(test.data, 0.5), test.indices, test.indptr), test.shape, copy=True)
    seen.eliminate_zeros()
    print(f"{train.shape[0]:,} articles, {train.sum():,} words, {train.shape[1]:,} distinct")
    ELDA(2).fit(np.eye(2))  # compile

    if args.second_core:
        for topics in args.topics:
            one, two = (
                min(wall_seconds(train, topics, args.passes, jobs) for _ in range(2)) for jobs in (1, 2)
            )
            print(f"K = {topics}: {one:.2f} s a pass on one thread, {two:.2f} s on two: × {one / two:.2f}")
        return
    print_header("K", "Model", "CPU seconds a pass", "Times eLDA's", "Perplexity")
    for topics in args.topics:
        for model in entlink, scikit_learn, gensim:
            seconds, theta, phi = model(train, seen, topics, args.passes)
            if model is entlink:
                ours = seconds
            score = perplexity(theta, phi, test - seen)
            print_row(topics, model.__name__, f"{seconds:.3f}", f"{seconds / ours:.1f}", f"{score:,.0f}")


if __name__ == "__main__":
    with threadpool_limits(1):
        main()
