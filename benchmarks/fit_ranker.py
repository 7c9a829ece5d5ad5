"""Make the shipped weights of the `fast` method again, from the train and dev sets.

Give --kb the knowledge base built from wikipedia-sample/ and catalogues/names-zh.jsonl.gz.
"""

from pathlib import Path

import numpy as np
from corpora import corpora, knowledge_bases
from measuring import parser_for

import entlink
from entlink.building.ranker import Corpus, examples, fit_weights
from entlink.linking.batch import CANDIDATE
from entlink.linking.columns import COLUMNS, SPOT_FEATURES, as_records
from entlink.linking.cues import beside, cue_bags
from entlink.linking.weights import SHIPPED
from entlink.models.bags import Bags, new_vectors
from entlink.models.network import Groups, fit, fit_vectors, new_network
from entlink.progress import reporting

#: Each network's hidden sizes, steps, batch size and weight decay, as chosen on the dev sets.
SETTINGS = {
    "spot": ((32, 16), 6000, 512, 0.3),
    "local": ((32, 16), 4000, 256, 0.4),
    "collective": ((48, 24), 9000, 256, 0.5),
    "review": ((32, 16), 5000, 512, 0.9),
}


def train(name, data):
    sizes, steps, batch, decay = SETTINGS[name]
    return fit(
        new_network(COLUMNS[name], data, sizes), data, steps=steps, rate=0.006, decay=decay, batch=batch
    )


def train_cues(network, data):
    return fit_vectors(new_vectors(1 << 14, 1 << 12), network, data, passes=1)


def train_types(kb, rivals=5):
    """Tell each link's entity from those of other links, by its kinds and the words beside the link alone."""
    cues, kinds = [], []
    for batch, labels in Corpus(kb, examples(kb, kb.examples()), False).batches(True, None):
        named = (batch.spots["given"] >= 0) & (as_records(batch.spot_features, SPOT_FEATURES)["lower"] == 0)
        batch.set_candidates(np.zeros(0, CANDIDATE))
        cues.append(beside(cue_bags(batch)).left[named])
        kinds.append(kb.part("profiles")["kinds"][labels[named]])
    cues, kinds = np.concatenate(cues), np.concatenate(kinds)
    drawn = np.random.default_rng(0).integers(0, len(cues), (len(cues), rivals + 1))
    drawn[:, 0] = np.arange(len(cues))
    starts, right = np.arange(len(cues) + 1) * (rivals + 1), np.arange(drawn.size) % (rivals + 1) == 0
    logits = np.full(drawn.size, 10, np.float32)  # so that "none" is no choice
    data = Groups(logits, right, starts, np.ones(len(cues)), Bags(cues, kinds[drawn.ravel()], starts))
    return fit_vectors(new_vectors(1 << 14, 1 << 12), np.copy, data, passes=4, decay=0.01, dropout=0.1)


def main():
    parser = parser_for(__doc__)
    parser.add_argument(
        "--work", type=Path, default=Path("build/ranker"), help="for the other knowledge bases"
    )
    parser.add_argument("--out", type=Path, default=SHIPPED)
    args = parser.parse_args()
    if not args.kb:
        parser.error("--kb must name the sample's knowledge base")
    with reporting(True):
        kbs = knowledge_bases(args.data, entlink.open_kb(args.kb), args.work)
        weights = fit_weights(
            [corpus for _, corpus in corpora(args.data, kbs)], train_types(kbs["sample"]), train, train_cues
        )
    np.savez_compressed(args.out, **weights.arrays())


if __name__ == "__main__":
    main()
