"""The encoders' opinion of the likeliest candidates of each mention that ``fast`` is unsure of."""

from functools import cache
from typing import NamedTuple

import numpy as np

from entlink.kb import layout
from entlink.linking.batch import NEAR, RETRIEVED, Batch
from entlink.linking.columns import SPOT_FEATURES, as_records
from entlink.linking.decision import best_candidates
from entlink.neural import models
from entlink.neural.inputs import Context, Page
from entlink.neural.pages import pages_of
from entlink.neural.retrieval import Embedder, Retriever
from entlink.neural.shortlists import add_retrieved, answered, contexts_of, foreign, leads, ranks
from entlink.neural.static import unit
from entlink.neural.tagger import TYPES

# A mention whose best candidate has this chance is left as it is. Beside the tagger, the encoders are cheap.
SURE_GIVEN, SURE_FOUND = 0.8, 0.95
KEPT, MIN_CHANCE = 5, 0.005  # of the candidates that ``fast`` ranked
OPENING = 200  # characters
FETCHED = 8  # from the index, for a given span

#: Pages that stand for each of the tagger's types.
_TYPICAL = (
    ("John Miller: an American politician", "Maria Costa: a former professional player", "Li Wei: an actor"),
    ("Acme Inc.: a company", "United F.C.: a professional sports team", "National Union: an organization"),
    ("Newport: a city and capital", "Arland: a country", "West County: a region and state"),
    ("World Cup: an annual competition", "Arlish: a language and people", "The Return: a film"),
)

_LIKE = [f"like_{name}" for name in TYPES]

#: The columns, under the signal that ``--explain`` credits them to.
SIGNALS = {
    "": (
        "chance",
        "log_chance",
        "log_unknown",
        "chance_lead",
        "unranked",
        "misspelt",
        "searched",
        "foreign",
        "common",
        "described",
        "longer",
        *_LIKE,
    ),
    "bi-encoder": ("name", "name_lead", "in_context", "in_context_lead", "theme", "theme_lead"),
    "cross-encoder": ("cross", "cross_lead"),
    "tagger": (*TYPES, "type_fit", "type_fit_lead", "person_fit", "not_person"),
}
COLUMNS = tuple(name for names in SIGNALS.values() for name in names)


class Shortlist(NamedTuple):
    """Rows of the batch's candidates, in rising order, and a row of ``COLUMNS`` for each."""

    rows: np.ndarray
    features: np.ndarray


@cache
def _type_vectors(encoder: Embedder) -> np.ndarray:
    pages = [Page(*text.split(": ")) for texts in _TYPICAL for text in texts]
    vectors = encoder.pages(pages, True).reshape(len(_TYPICAL), -1, encoder.width).mean(1)
    return unit(vectors - vectors.mean(0))


def _themes(batch: Batch, spots: np.ndarray, encoder: Embedder) -> np.ndarray:
    """For each spot, the vector of its segment's opening."""
    text = batch.text
    segments, places = np.unique(batch.spots["segment"][spots], return_inverse=True)
    documents = text.documents[segments]
    starts = text.tokens.rows["start"][text.segments[segments]] - text.tokens.origins[documents]
    openings = [
        batch.texts[number][start : start + OPENING] for number, start in zip(documents, starts, strict=True)
    ]
    return encoder.pages([Page("", opening) for opening in openings])[places]


def _describe(
    batch: Batch, chances: np.ndarray, types: np.ndarray, spots: np.ndarray, retriever: Retriever
) -> tuple[np.ndarray, np.ndarray, dict[str, np.ndarray]]:
    """For spots that share an encoder: the new chances, the rows of their shortlists, and their features."""
    kb, encoder, contexts = batch.kb, retriever.encoder, contexts_of(batch, spots)
    bare = [Context("", context.mention, "") for context in contexts]
    names, surroundings = encoder.contexts(bare), encoder.contexts(contexts)
    fetched = retriever.search(unit(2 * names + surroundings), FETCHED) if batch.spans_given else names[:, :0]
    chances = add_retrieved(batch, spots, fetched, chances)
    owners, retrieved = batch.candidates["spot"], batch.candidates["routes"] & RETRIEVED > 0
    likely = (ranks(chances, owners) < KEPT) & (chances >= MIN_CHANCE)
    rows = (np.isin(owners, spots) & (retrieved | likely)).nonzero()[0]
    own, entities, chance = spots.searchsorted(owners[rows]), batch.entities[rows], chances[rows]
    pages, vectors = pages_of(kb, entities), retriever.vectors(entities)
    cross = np.zeros(len(rows), np.float32)
    if fetched.size:
        cross = kb.memo(models.cross_encoder).scores([bare[i] for i in own], pages)
    person, expected = kb.entities.traits[entities, layout.PERSON], types[owners[rows]]
    likeness = 10 * vectors @ _type_vectors(encoder).T
    features = {
        "chance": chance,
        "log_chance": np.log(chance + 1e-3),
        "log_unknown": np.log(np.maximum(1 - np.bincount(owners, chances)[owners[rows]], 0) + 1e-3),
        "unranked": chance == 0,
        "misspelt": batch.candidates["routes"][rows] & ~RETRIEVED == NEAR,
        "searched": np.full(len(rows), fetched.size > 0),
        "name": 10 * (names[own] * vectors).sum(1),
        "in_context": 10 * (surroundings[own] * vectors).sum(1),
        "theme": 10 * (_themes(batch, owners[rows], encoder) * vectors).sum(1),
        "described": np.array([bool(page.description) for page in pages]),
        "longer": np.log(
            [(len(p.title) + 5) / (len(bare[i].mention) + 5) for p, i in zip(pages, own, strict=True)]
        ),
        "cross": cross / 3,
        **dict(zip(TYPES, expected.T, strict=True)),
        **dict(zip(_LIKE, likeness.T, strict=True)),
        "type_fit": (expected * likeness).sum(1),
        "person_fit": expected[:, 0] * (2 * person - 1),
        "not_person": expected[:, 1:].sum(1) * person,
    }
    for name in "name", "in_context", "theme", "cross", "type_fit":
        features[f"{name}_lead"] = leads(features[name], own)
    features["chance_lead"] = leads(features["log_chance"], own)
    return chances, rows, features


def shortlist(
    batch: Batch, chances: np.ndarray, types: np.ndarray, abroad: bool
) -> tuple[np.ndarray, Shortlist]:
    """Describe the unsure mentions in English text, or with ``abroad`` the rest. Gives new chances too."""
    best = np.append(chances, 0)[best_candidates(batch, chances)]
    sure = SURE_GIVEN if batch.spans_given else SURE_FOUND
    spots = (answered(batch) & (best < sure) & (foreign(batch) == abroad)).nonzero()[0]
    if not len(spots):
        return chances, Shortlist(spots, np.zeros((0, len(COLUMNS)), np.float32))
    multilingual = abroad and batch.kb.settings["language"] == "en"
    retriever = batch.kb.memo(models.multilingual_retriever if multilingual else models.retriever)
    chances, rows, features = _describe(batch, chances, types, spots, retriever)
    features["foreign"] = np.full(len(rows), abroad)
    features["common"] = as_records(batch.spot_features, SPOT_FEATURES)["common"][
        batch.candidates["spot"][rows]
    ]
    return chances, Shortlist(rows, np.column_stack([features[name] for name in COLUMNS]).astype(np.float32))
