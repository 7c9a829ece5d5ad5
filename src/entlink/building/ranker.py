"""Fitting the default method's networks to labelled documents, one after another, each on its forerunners' output."""

from collections.abc import Callable, Iterable, Iterator, Mapping
from dataclasses import dataclass
from typing import Any, NamedTuple

import numpy as np

from entlink.kb import KnowledgeBase
from entlink.linking import fast
from entlink.linking.batch import Batch
from entlink.linking.local import local_features
from entlink.linking.pipeline import prepare, spot
from entlink.linking.review import review_features
from entlink.linking.weights import Weights
from entlink.models.bags import Bags, Vectors
from entlink.models.network import Groups, Network, softmax
from entlink.parallel import chunks
from entlink.progress import step

NOT_A_MENTION, UNKNOWN = -2, -1


class Example(NamedTuple):
    text: str
    entities: dict[tuple[int, int], int]  # each labelled span's entity, or UNKNOWN


def examples(kb: KnowledgeBase, documents: Iterable[Mapping[str, Any]]) -> list[Example]:
    """Documents with their labels resolved. An entity that the knowledge base lacks is unknown."""
    return [
        Example(
            document["text"],
            {
                (mention["start"], mention["end"]): kb.entities.number(str(mention.get("entity") or ""))
                for mention in document.get("mentions") or ()
                if mention["start"] < mention["end"]
            },
        )
        for document in documents
    ]


@dataclass
class Corpus:
    """Labelled texts for one knowledge base, and how much they count."""

    kb: KnowledgeBase
    examples: list[Example]
    common: bool  # whether terms that are not proper names are labelled too
    weight: float = 1  # of each span, in choosing entities
    spot_weight: float = 1  # of each span, in finding mentions; 0 unless every mention is labelled

    def batches(self) -> Iterator[list[Example]]:
        return chunks(self.examples, 200_000, lambda example: len(example.text))

    def prepare(self, part: list[Example], network: Network, given: bool) -> tuple[Batch, np.ndarray]:
        """A batch, and each spot's label."""
        spans = [list(example.entities) for example in part] if given else None
        batch = prepare(
            self.kb, [example.text for example in part], spans, common=self.common, network=network
        )
        return batch, labels_of(part, batch.spans())


def labels_of(part: list[Example], spans: np.ndarray) -> np.ndarray:
    """A span that differs from a labelled one only by its last character, a full stop, matches it."""
    labels = np.full(len(spans), NOT_A_MENTION)
    for row, (number, start, end) in enumerate(spans.tolist()):
        text, entities = part[number]
        dotted = end - 1 if text[end - 1] in ".!" else end + (text[end : end + 1] == ".")
        labels[row] = entities.get((start, end), entities.get((start, dotted), NOT_A_MENTION))
    return labels


def singles(features: np.ndarray, labels: np.ndarray, weight: float, bags: Bags | None = None) -> Groups:
    """Each spot as a choice between being a mention and not."""
    starts = np.arange(len(labels) + 1)
    return Groups(features, labels != NOT_A_MENTION, starts, np.full(len(labels), weight), bags)


def _spot_data(corpus: Corpus, done: dict[str, Any]) -> Iterator[Groups]:
    for part in corpus.batches() if corpus.spot_weight else ():
        batch = spot(corpus.kb, [example.text for example in part], None, None, corpus.common)
        yield singles(batch.spot_features, labels_of(part, batch.spans()), corpus.spot_weight)


def _choice_data(corpus: Corpus, done: dict[str, Any]) -> Iterator[Groups]:
    """With the spans given and, where all are labelled, also as found: both ways must be learned."""
    for part in corpus.batches() if corpus.weight else ():
        for given in (True, False) if corpus.spot_weight else (True,):
            batch, labels = corpus.prepare(part, done["spot"], given)
            if "local" in done:
                features, bags, _ = fast.collective_features(batch, done["local"], None)
            else:
                features, bags = local_features(batch), None
            right = batch.entities == labels[batch.candidates["spot"]]
            weights = np.full(len(labels), corpus.weight / (2 if corpus.spot_weight else 1))
            groups = Groups(features, right, batch.starts, weights, bags)
            yield groups.take(np.flatnonzero(labels != NOT_A_MENTION))


def _review_data(corpus: Corpus, done: dict[str, Any]) -> Iterator[Groups]:
    for part in corpus.batches() if corpus.spot_weight else ():
        batch, labels = corpus.prepare(part, done["spot"], False)
        features, bags, hints = fast.collective_features(batch, done["local"], done["collective_cues"])
        chances = softmax(done["collective"](features) + hints, batch.starts)
        spots, features, bags = review_features(batch, features, bags, chances)
        yield singles(features, labels[spots], corpus.spot_weight, bags)


_DATA = {"spot": _spot_data, "local": _choice_data, "collective": _choice_data, "review": _review_data}


def fit_weights(
    corpora: list[Corpus],
    train: Callable[[str, Groups], Network],
    train_cues: Callable[[str, Network, Groups], Vectors],
) -> Weights:
    """``train(name, data)`` gives the network of that name, and ``train_cues`` the vectors that go with it."""
    done: dict[str, Any] = {}
    for name, gather in _DATA.items():
        with step(f"Fitting the {name} network"):
            data = Groups.join([groups for corpus in corpora for groups in gather(corpus, done)])
            done[name] = train(name, data)
            if data.bags:
                done[f"{name}_cues"] = train_cues(f"{name}_cues", done[name], data)
    return Weights(**done)
