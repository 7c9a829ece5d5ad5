"""A small network laid over a large one in memory, so that a small build compiles only its own rows."""

import numpy as np
import pyarrow as pa

from entlink.concepts import english as en
from entlink.concepts.matrices import Matrix, edges, matrix, shares
from entlink.concepts.network import (
    CONCEPT,
    EDGE,
    OWN_USES,
    TERM,
    Graph,
    Network,
    as_strings,
    by_term,
    records,
)
from entlink.text.phrases import find_keys, make_index, phrase_keys


def _through(numbers: np.ndarray, places: np.ndarray) -> np.ndarray:
    """``numbers[places]``, where -1 stays -1."""
    return np.append(numbers, -1)[places]


def _renumbered(own: np.ndarray, base: np.ndarray, size: int, first: int) -> np.ndarray:
    """New numbers for ``size`` items: that of the ``base`` item paired with each, or fresh from ``first``."""
    numbers = np.full(size, -1)
    paired = (own >= 0) & (base >= 0)
    numbers[own[paired]] = base[paired]
    numbers[numbers < 0] = first + np.arange(np.sum(numbers < 0))
    return numbers


def _owners(starts: np.ndarray) -> np.ndarray:
    return np.repeat(np.arange(len(starts) - 1), np.diff(starts))


def _appended(base: Graph, own: Graph, name: str, numbers: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    below, above = getattr(base, name), getattr(own, name)
    starts = [getattr(base, f"{name}_at"), getattr(own, f"{name}_at")[1:] + len(below)]
    return np.concatenate(starts), np.concatenate(
        [below, records(EDGE, numbers[above["to"]], above["weight"])]
    )


def _table(graph: Graph, name: str, rows: np.ndarray, columns: np.ndarray, shape: tuple[int, int]) -> Matrix:
    items = getattr(graph, name)
    return matrix(rows[_owners(getattr(graph, f"{name}_at"))], columns[items["to"]], items["weight"], shape)


def _borrowed_words(base: Network, names: list[str]) -> np.ndarray:
    """The vector of each new concept: that of its last word as a concept, or else as a word."""
    found = find_keys(base.index, phrase_keys([name.rpartition(" ")[2] for name in names]))
    as_concept = _through(base.graph.concepts["word"], _through(base.graph.terms["concept"], found))
    return np.where(as_concept >= 0, as_concept, _through(base.graph.terms["word"], found))


def lay_over(base: Network, own: Network) -> Network:
    """One network with the readings of both. Vectors are the base's, and a word that it lacks has none."""
    below, above = base.graph, own.graph
    twin = find_keys(base.index, own.index.keys)
    keys = np.sort(np.concatenate([base.index.keys, own.index.keys[twin < 0]]), kind="stable")
    base_terms, own_terms = keys.searchsorted(base.index.keys), keys.searchsorted(own.index.keys)

    def shared(field: str, size: int, first: int) -> np.ndarray:
        return _renumbered(above.terms[field], _through(below.terms[field], twin), size, first)

    word = shared("word", len(above.vectors), len(below.vectors))
    concept = shared("concept", len(above.concepts), len(below.concepts))
    new = np.flatnonzero(concept >= len(below.concepts))
    names = own.concept_names.arrow().take(new)
    clusters = np.concatenate([below.concepts["cluster"], len(below.labels) + np.arange(len(new))])
    vectors, nouns = _borrowed_words(base, names.to_pylist()), _through(word, above.concepts["noun"][new])
    concepts = np.concatenate([below.concepts, records(CONCEPT, clusters[concept[new]], vectors, nouns, 1.0)])
    labels = np.concatenate([below.labels, concept[new].astype(np.int32)])

    terms = records(TERM, np.full(len(keys), -1), -1, 1.0, -np.inf, 0)
    terms[base_terms] = below.terms
    for field, numbers in (("word", word), ("concept", concept)):
        known = terms[field][own_terms]
        terms[field][own_terms] = np.where(known >= 0, known, _through(numbers, above.terms[field]))
    readings, owners = above.readings.copy(), own_terms[_owners(above.readings_at)]
    readings["mass"][(readings["part"] == en.INSTANCE) & (readings["sense"] >= 0)] *= OWN_USES
    beneath, bearers = below.readings.copy(), base_terms[_owners(below.readings_at)]
    renamed = np.isin(bearers, owners[(readings["part"] == en.INSTANCE) & (readings["sense"] >= 0)])
    beneath["mass"][renamed & (beneath["part"] == en.INSTANCE)] /= OWN_USES
    readings["sense"][readings["sense"] >= 0] += len(below.kinds_at) - 1
    content = readings["part"] <= en.PARTICIPLE
    terms["bond"][own_terms] = np.maximum(
        terms["bond"][own_terms], above.terms["bond"] + np.log(OWN_USES) / 2
    )
    found = [(bearers, beneath), (owners[content], readings[content])]

    square, same = (len(labels), len(labels)), np.arange(len(base.instance_names) + len(concepts))
    cluster = clusters[concept[above.labels]]
    neighbours = _table(below, "neighbours", same, same, square) + _table(
        above, "neighbours", cluster, cluster, square
    )
    instances = pa.concat_arrays([base.instance_names.arrow(), own.instance_names.arrow()])
    shape, kept = (len(concepts), len(instances)), np.where(np.isin(same, concept), -1, same)
    members = _table(below, "members", kept, same, shape)  # a concept that both have lists the source's own
    members += _table(above, "members", concept, np.arange(len(base.instance_names), len(instances)), shape)
    graph = Graph(
        terms,
        *by_term(found, len(keys)),
        *_appended(below, above, "kinds", concept),
        *_appended(below, above, "keywords", word),
        concepts,
        below.vectors,
        *edges(shares(neighbours)),
        labels,
        *edges(members),
    )
    index = make_index(keys, _both_marks(base.index.marks, own.index.marks))
    return Network(
        index, graph, as_strings(pa.concat_arrays([base.concept_names.arrow(), names])), as_strings(instances)
    )


def _both_marks(base: np.ndarray, own: np.ndarray) -> np.ndarray:
    """A filter as long as the base's that passes whatever either passes. Both are laid out in key order."""
    places = np.arange(len(base))
    first, last = places * len(own) // len(base), ((places + 1) * len(own) - 1) // len(base)
    if len(own) > len(base):
        return np.full(len(base), ~np.uint64(0))
    return base | own[first] | own[last]
