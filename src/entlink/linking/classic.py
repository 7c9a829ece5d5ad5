"""Published linkers as rules over the shared signals.

benchmarks/classic_weights.py fits their constants.
"""

import json
from collections.abc import Callable
from functools import partial
from pathlib import Path
from typing import NamedTuple

import numpy as np
import scipy.sparse as sp
from scipy.special import expit

from entlink.kb.topics import Topics
from entlink.linking.batch import Batch, Method
from entlink.linking.columns import SPOT_FEATURES, as_records
from entlink.linking.decision import best_candidates
from entlink.linking.prior import prior
from entlink.linking.topics import topic_cosines
from entlink.linking.voting import Measure, Voters, linked_from, links_to, relatedness, relations, voters_of

SHIPPED = Path(__file__).with_suffix(".json")
RARE_SENSE = 0.02  # the prior below which TagMe drops a sense, and below which none votes


class Scores(NamedTuple):
    """The candidate with the greatest sum of ``parts`` wins. Its ``evidence`` tells how sure that is."""

    parts: dict[str, np.ndarray]
    evidence: list[np.ndarray]

    @property
    def total(self) -> np.ndarray:
        return np.asarray(np.sum(list(self.parts.values()), axis=0, dtype=np.float32))


def winners(batch: Batch, scores: np.ndarray) -> np.ndarray:
    best = best_candidates(batch, scores.astype(np.float32))
    return np.asarray(best[best >= 0])


def _greatest(batch: Batch, values: np.ndarray) -> np.ndarray:
    """For each candidate, the greatest value among its spot's."""
    return np.asarray(values[best_candidates(batch, values.astype(np.float32))[batch.candidates["spot"]]])


def _mean_relatedness(batch: Batch, voters: Voters) -> np.ndarray:
    """To the other names' voters. A lone name has 0."""
    votes = np.concatenate([each @ voters.weights for each in relations(batch, voters, relatedness)])
    segments = batch.spots["segment"]
    totals = np.bincount(segments[voters.spots], voters.weights, len(voters.starts))
    return np.asarray(votes / np.maximum(totals[segments] - 1, 1)[batch.candidates["spot"]])


def _cosines(batch: Batch, roots: bool) -> np.ndarray:
    batch.kb.memo(Topics)  # which refuses a knowledge base that has none
    return topic_cosines(batch, roots)


def _shares(batch: Batch, logs: np.ndarray) -> np.ndarray:
    """Each candidate's share of its spot's exp(logs)."""
    spots, odds = batch.candidates["spot"], np.exp(logs - _greatest(batch, logs))
    return np.asarray(odds / np.bincount(spots, odds)[spots])


def elda_cosine(batch: Batch, weight: float) -> Scores:
    """The highest cosine of topic vectors. A lone candidate is taken whatever its cosine."""
    cosines, lone = _cosines(batch, roots=False), np.diff(batch.starts) == 1
    lone = lone[batch.candidates["spot"]]
    return Scores({"topics": cosines}, [lone, cosines * ~lone])


def elda(batch: Batch, weight: float) -> Scores:
    """log prior + weight × log cosine, the cosine being that of the vectors' square roots."""
    priors, cosines = prior(batch), _cosines(batch, roots=True)
    parts = {"prior": np.log(priors + 1e-6), "topics": weight * np.log(cosines + 0.05)}
    return Scores(parts, [priors, cosines, _shares(batch, parts["prior"] + parts["topics"])])


def linden(batch: Batch, weight: float) -> Scores:
    """The prior + weight × the mean relatedness to the other names' commonest senses (Shen et al. 2012)."""
    priors = prior(batch)
    association = _mean_relatedness(batch, voters_of(batch, winners(batch, priors), priors))
    return Scores({"prior": priors, "relatedness": weight * association}, [priors, np.sqrt(association)])


def _degree(measure: Measure, batch: Batch, weight: float) -> Scores:
    """How many other names have a likely sense joined to the candidate; then the prior (Guo et al. 2011)."""
    priors = prior(batch)
    voters = voters_of(batch, np.flatnonzero(priors >= RARE_SENSE), priors)
    size = len(voters.spots)
    names = sp.csr_array((np.ones(size), voters.spots, np.arange(size + 1)), (size, len(batch.spots)))
    degrees = np.concatenate([(each @ names > 0).sum(axis=1) for each in relations(batch, voters, measure)])
    return Scores(
        {"links": degrees, "prior": priors / 2}, [priors, np.log1p(degrees), _shares(batch, degrees)]
    )


def tagme(batch: Batch, weight: float) -> Scores:
    """The commonest sense whose vote is within ε = ``weight`` of the best (Ferragina and Scaiella 2010).

    Its evidence is the prior and ρ = (link probability + mean relatedness to the other winners) / 2.
    """
    priors = prior(batch)
    likely = priors >= np.minimum(RARE_SENSE, _greatest(batch, priors))
    voters = voters_of(batch, np.flatnonzero(likely), priors)
    votes = likely * np.concatenate([each @ voters.weights for each in relations(batch, voters, relatedness)])
    near = likely & (votes >= (1 - weight) * _greatest(batch, votes))
    coherence = _mean_relatedness(
        batch, voters_of(batch, winners(batch, near + priors), np.ones_like(priors))
    )
    links = as_records(batch.spot_features, SPOT_FEATURES)["link_rate"][batch.candidates["spot"]] ** 2
    return Scores(
        {"relatedness": near.astype(np.float32), "prior": priors}, [priors, (links + coherence) / 2]
    )


Rule = Callable[[Batch, float], Scores]
RULES: dict[str, Rule] = {
    "elda": elda,
    "elda-cosine": elda_cosine,
    "linden": linden,
    "in-degree": partial(_degree, linked_from),
    "out-degree": partial(_degree, links_to),
    "tagme": tagme,
}


class Constants(NamedTuple):
    weight: float  # the rule's one parameter
    calibration: list[float]  # a logistic regression over the evidence, then its intercept
    threshold: float


def _rank(rule: Rule, constants: Constants, batch: Batch) -> np.ndarray:
    """The winner has the chance that its evidence gives. The others share what is left, and stay below it."""
    scores, spots = rule(batch, constants.weight), batch.candidates["spot"]
    batch.shares = scores.parts
    logits = (np.column_stack([*scores.evidence, np.ones(len(spots))]) * constants.calibration).sum(axis=1)
    best = best_candidates(batch, scores.total)[spots]
    wins, chance = best == np.arange(len(best)), expit(logits[best])
    odds = np.exp(logits) * ~wins
    others = (1 - chance) * odds / (1 + np.bincount(spots, odds)[spots])
    return np.where(wins, chance, np.minimum(others, 0.99 * chance)).astype(np.float32)


def _method(name: str) -> Method:
    constants = Constants(**json.loads(SHIPPED.read_bytes())[name])
    return Method(partial(_rank, RULES[name], constants), constants.threshold)


ELDA, ELDA_COSINE, LINDEN, IN_DEGREE, OUT_DEGREE, TAGME = map(_method, RULES)
