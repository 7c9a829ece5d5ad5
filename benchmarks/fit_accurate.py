"""Make the shipped weights of the `accurate` method again, on top of those of `fast`, from the dev sets.

The tagger was trained on AIDA's train part and `fast` on all of train, so neither is fitted on here.
Every model output is cached, so that a second run takes seconds.
"""

import argparse
from pathlib import Path

import numpy as np
import orjson
from corpora import built, untokenised

import entlink
from entlink.building.ranker import NOT_A_MENTION, Corpus, examples, labels_of, singles
from entlink.formats import read_documents
from entlink.linking.fast import FAST
from entlink.linking.pipeline import prepare
from entlink.models.network import Groups, fit, new_network, sigmoid
from entlink.neural import boundaries, signals
from entlink.neural.accurate import SHIPPED, Weights, group_starts
from entlink.neural.transformer import Transformer
from entlink.parallel import chunks

FAMOUS = 2500  # entities in a small catalogue of names, which lacks most of those that the news mentions


def remember_everything():
    """Cache the models' outputs for the texts too, not only those for the entities."""
    run = Transformer.run
    Transformer.run = lambda self, rows, remember=False: run(self, rows, True)


def catalogue(data, work, name):
    work.mkdir(parents=True, exist_ok=True)
    return built(work / name, [*(data / "catalogues").glob(f"{name}.*")])


def _famous(sample, work):
    entities = map(sample.entities.entity, range(FAMOUS))
    rows = [{"name": e.id, "aliases": e.aliases[:3], "description": e.description} for e in entities]
    (source := work / "famous.jsonl").write_bytes(b"\n".join(map(orjson.dumps, rows)))
    return built(work / "famous", [source])


def corpora(data, sample, work):
    def labelled(kb, name):
        return examples(kb, read_documents(data / f"{name}.jsonl.gz", spans=True))

    news = [untokenised(e) if n % 2 else e for n, e in enumerate(labelled(sample, "linking/dev/aida"))]
    yield Corpus(sample, news, False, 1, 1)
    yield Corpus(sample, labelled(sample, "linking/dev/tweets"), False, 1, 1.5)
    yield Corpus(sample, labelled(sample, "linking/dev/oke"), True, 1, 0)
    yield Corpus(sample, labelled(sample, "linking/dev/queries"), True, 1, 0)
    yield Corpus(sample, labelled(sample, "linking/dev/chinese-news"), False, 1, 0)
    for name, weight in ("skills", 3), ("diseases", 1.5):
        kb = catalogue(data, work, name)
        yield Corpus(kb, labelled(kb, f"catalogues/{name}-dev"), True, weight, 0)
    kb = _famous(sample, work)
    yield Corpus(kb, labelled(kb, "linking/dev/aida")[::14], True, 1, 0)


def _batches(corpus, given):
    """Each batch after `fast` and the tagger, with its spots' labels."""
    for part in chunks(corpus.examples, 100_000, lambda example: len(example.text)):
        spans = [list(example.entities) for example in part] if given else None
        batch = prepare(corpus.kb, [example.text for example in part], spans, common=corpus.common)
        chances, opinions = boundaries.consult(batch, FAST.rank(batch))
        yield batch, chances, opinions, labels_of(part, batch.spans())


def mention_data(corpus):
    for _, _, opinions, labels in _batches(corpus, False) if corpus.spot_weight else ():
        yield singles(opinions.features, labels[opinions.spots], corpus.spot_weight)


def choice_data(corpus, mention):
    for given in (True, False) if corpus.spot_weight else (True,):
        for batch, chances, opinions, labels in _batches(corpus, given):
            batch.mention[opinions.spots] = sigmoid(mention(opinions.features))
            batch.mention[labels == NOT_A_MENTION] = 0
            for abroad in False, True:
                chances, listed = signals.shortlist(batch, chances, opinions.types(len(labels)), abroad)
                rows, starts = batch.candidates[listed.rows], group_starts(batch, listed.rows)
                weights = np.full(len(starts) - 1, corpus.weight / (2 if corpus.spot_weight else 1))
                yield Groups(listed.features, rows["entity"] == labels[rows["spot"]], starts, weights)


def train(columns, data, steps=700, decay=2.0):
    return fit(new_network(columns, data, (48, 16)), data, steps=steps, rate=0.01, decay=decay)


def fit_weights(corpora):
    mention = train(boundaries.COLUMNS, Groups.join([g for c in corpora for g in mention_data(c)]))
    choices = Groups.join([groups for corpus in corpora for groups in choice_data(corpus, mention)])
    return Weights(mention, train(signals.COLUMNS, choices))


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("--kb", type=Path, required=True, help="built from wikipedia-sample and names-zh")
    parser.add_argument("--data", type=Path, default=Path("../shared/data"))
    parser.add_argument("--work", type=Path, default=Path("build/ranker"), help="for the catalogues")
    parser.add_argument("--out", type=Path, default=SHIPPED)
    args = parser.parse_args()
    remember_everything()
    weights = fit_weights(list(corpora(args.data, entlink.open_kb(args.kb), args.work)))
    np.savez_compressed(args.out, **weights.mention.arrays("mention"), **weights.choice.arrays("choice"))


if __name__ == "__main__":
    main()
