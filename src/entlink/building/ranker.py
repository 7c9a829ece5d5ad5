"""Fitting the default method's networks to labelled documents, one after another, each on its forerunners' output."""

from collections.abc import Callable, Iterable, Iterator, Mapping
from dataclasses import dataclass
from typing import Any, NamedTuple

import numpy as np

from entlink.kb import KnowledgeBase
from entlink.linking import fast
from entlink.linking.batch import Batch
from entlink.linking.columns import SPOT_FEATURES, as_records
from entlink.linking.cues import cue_bags
from entlink.linking.learned import Learned
from entlink.linking.pipeline import apart, narrow, spot
from entlink.linking.review import review_features
from entlink.linking.weights import Weights
from entlink.models.bags import Vectors
from entlink.models.network import Groups, Network, sigmoid, softmax
from entlink.parallel import chunks
from entlink.progress import step

# Labels besides an entity's number. An UNSURE span is a mention, but teaches nothing about its entity.
UNSURE, NOT_A_MENTION, UNKNOWN = -3, -2, -1


class Example(NamedTuple):
    text: str
    entities: dict[tuple[int, int], int]  # each labelled span's entity, or UNKNOWN


def examples(kb: KnowledgeBase, documents: Iterable[Mapping[str, Any]]) -> list[Example]:
    """Documents with their labels resolved. An entity that the knowledge base lacks is unknown."""
    return [
        Example(
            document["text"],
            {
                (mention["start"], mention["end"]): kb.entities.number(str(mention["entity"]))
                if mention.get("entity") is not None
                else UNKNOWN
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
    complete: bool = True  # or else what looks like a name may be one although it has no label
    learned: Learned | None = None

    def batches(self, spans: bool, network: Network | None) -> Iterator[tuple[Batch, np.ndarray]]:
        """Batches with each spot's label: of all spots, or of those that ``network`` keeps, with candidates."""
        for part in chunks(self.examples, 200_000, lambda example: len(example.text)):
            given = [list(example.entities) for example in part] if spans else None
            batch = spot(self.kb, [example.text for example in part], given, None, self.common, self.learned)
            if network:
                narrow(batch, sigmoid(network(batch.spot_features)), self.learned)
            yield batch, labels_of(part, batch.spans())

    def spot_weights(self, batch: Batch, labels: np.ndarray) -> np.ndarray:
        """How much each spot counts in finding mentions."""
        f, weights = as_records(batch.spot_features, SPOT_FEATURES), np.full(len(labels), self.spot_weight)
        if not self.complete:
            marked = (f["lower"] + f["opens_sentence"] + f["sentence_capitals"] < 0.4) & (
                f["first_weight"] > 0
            )
            likely = (f["first_capital"] > 0.8) | marked | (f["link_rate"] > 0.15) & self.common
            free = apart(batch, labels != NOT_A_MENTION)
            weights[likely & free & (f["first_calendar"] == 0)] = 0
        return weights


def labels_of(part: list[Example], spans: np.ndarray) -> np.ndarray:
    """A span that differs from a labelled one only by its last character, a full stop, matches it."""
    labels = np.full(len(spans), NOT_A_MENTION)
    for row, (number, start, end) in enumerate(spans.tolist()):
        text, entities = part[number]
        dotted = end - 1 if text[end - 1] in ".!" else end + (text[end : end + 1] == ".")
        labels[row] = entities.get((start, end), entities.get((start, dotted), NOT_A_MENTION))
    return labels


def singles(features: np.ndarray, labels: np.ndarray, weights: float | np.ndarray) -> Groups:
    """Each spot as a choice between being a mention and not."""
    return Groups(
        features, labels != NOT_A_MENTION, np.arange(len(labels) + 1), np.full(len(labels), weights)
    )


def _spot_data(corpus: Corpus, done: dict[str, Any]) -> Iterator[Groups]:
    for batch, labels in corpus.batches(False, None) if corpus.spot_weight else ():
        yield singles(batch.spot_features, labels, corpus.spot_weights(batch, labels))


def _choice_data(corpus: Corpus, done: dict[str, Any]) -> Iterator[Groups]:
    """With the spans given and, where all are labelled, also as found: both ways must be learned."""
    ways = (True, False) if corpus.spot_weight else (True,)
    for given in ways if corpus.weight else ():
        for batch, labels in corpus.batches(given, done["spot"]):
            if "local" in done:
                features, bags = (
                    fast.collective_features(batch, done["local"], done["types"], None)[0],
                    cue_bags(batch),
                )
            else:
                features, bags = fast.first_features(batch, done["types"])[0], None
            right = batch.entities == labels[batch.candidates["spot"]]
            groups = Groups(
                features, right, batch.starts, np.full(len(labels), corpus.weight / len(ways)), bags
            )
            yield groups.take(np.flatnonzero(labels >= UNKNOWN))


def _review_data(corpus: Corpus, done: dict[str, Any]) -> Iterator[Groups]:
    for batch, labels in corpus.batches(False, done["spot"]) if corpus.spot_weight else ():
        features, hints = fast.collective_features(batch, done["local"], done["types"], done["cues"])
        spots, features = review_features(
            batch, features, softmax(done["collective"](features) + hints, batch.starts)
        )
        yield singles(features, labels[spots], corpus.spot_weights(batch, labels)[spots])


_DATA = {"spot": _spot_data, "local": _choice_data, "collective": _choice_data, "review": _review_data}


def fit_weights(
    corpora: list[Corpus],
    types: Vectors,
    train: Callable[[str, Groups], Network],
    train_cues: Callable[[Network, Groups], Vectors],
) -> Weights:
    """``train(name, data)`` gives the network of that name, and ``train_cues`` the collective one's vectors."""
    done: dict[str, Any] = {"types": types}
    for name, gather in _DATA.items():
        with step(f"Fitting the {name} network"):
            data = Groups.join([groups for corpus in corpora for groups in gather(corpus, done)])
            done[name] = train(name, data)
            if data.bags:
                done["cues"] = train_cues(done[name], data)
    return Weights(**done)
