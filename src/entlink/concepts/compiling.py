"""Tables to a network: every offline step of Wang et al. (2015), as sparse matrix products."""

import numpy as np
import pyarrow as pa
import pyarrow.compute as pc
from scipy import sparse

from entlink.concepts import english as en
from entlink.concepts.clusters import cluster_concepts, cooccurrence
from entlink.concepts.counts import Counts, count, head_words
from entlink.concepts.matrices import (
    Matrix,
    edges,
    matrix,
    row_numbers,
    scale_rows,
    shares,
    strongest,
    with_values,
)
from entlink.concepts.network import (
    CONCEPT,
    FAMILY_NAME,
    GIVEN_NAME,
    KIND,
    PLURAL,
    TERM,
    Graph,
    Network,
    as_strings,
    records,
)
from entlink.concepts.readings import all_readings, bonds, entity_senses, own_concepts
from entlink.concepts.tables import Tables, unqualified
from entlink.concepts.vectors import word_vectors
from entlink.models.kmedoids import row_maxima

MAX_CONCEPTS = 32  # of an instance
MAX_SELECTED = 16  # concepts of a verb, adjective or attribute
MAX_MEMBERS = 100  # instances of a concept
MAX_BAGS = 200_000  # of each kind, from which vectors are learnt
MAX_WORDS = 1_000_000  # with a vector
FAMILIAR = 100.0  # uses at which a concept's name counts as half familiar
TYPICAL_IDF = 7.0
KIND_MEMBERS = 4
COMMON_WORD = (
    10  # uses as a verb or adjective, or in lower case, from which a word does not pass for a surname
)


def _places(chosen: np.ndarray, size: int, first: int = 0) -> np.ndarray:
    """For each number below ``size``, its place in ``chosen`` counted from ``first``, or -1."""
    places = np.full(size, -1, np.int32)
    places[chosen] = first + np.arange(len(chosen))
    return places


def _onto(columns: np.ndarray, size: int, values: np.ndarray | float = 1.0) -> Matrix:
    """The matrix that sends each row to its column, or nowhere for -1."""
    return matrix(np.arange(len(columns)), columns, values, (len(columns), size))


def _top(values: np.ndarray, k: int) -> np.ndarray:
    """The places of the ``k`` greatest positive values, in order of place."""
    places = np.flatnonzero(values > 0)
    return places if len(places) <= k else np.sort(places[np.argsort(-values[places], kind="stable")[:k]])


def _peaked(counts: Matrix) -> Matrix:
    """Each row over its greatest value."""
    return scale_rows(counts, 1 / np.maximum(counts.max(axis=1).toarray(), 1e-9)) if counts.nnz else counts


def _members(counts: Counts, named: Matrix, concepts: Matrix) -> Matrix:
    """n(e, c) as term × concept, from the isA table and the entities' types. The famous count for more."""
    fame = np.sqrt(counts.popularity + 1)
    return ((counts.isa + named.T @ scale_rows(counts.types, fame)) @ concepts).tocsr()


def _entity_types(counts: Counts) -> Matrix:
    """A name's types keep their order. Those of a common noun also follow its counts in the isA table."""
    types, entities, ordered = counts.types, row_numbers(counts.types), counts.proper | counts.everyday
    seen = counts.isa[np.maximum(counts.names[entities], 0), types.indices] if types.nnz else 0
    return with_values(types, np.where(ordered[entities], types.data, np.sqrt(types.data * (seen + 1))))


def _levels(counts: Counts, concepts: np.ndarray, members: Matrix) -> tuple[np.ndarray, np.ndarray]:
    """How familiar each concept's name is, and how much to favour it: familiar, but not of everything.

    This stands in for P(e | c), which picks the smallest category where the counts are made-up weights.
    """
    uses = counts.roles[en.INSTANCE][concepts] + 3 * counts.types.sum(axis=0)[concepts] + 2
    uses[np.isin(concepts, counts.terms["vague"])] = 0.5
    familiarity = uses / (uses + FAMILIAR)
    return familiarity, familiarity**0.5 * (np.diff(members.indptr) + 100.0) ** -0.3 * 100**0.3


def _bags(counts: Counts, keywords: Matrix, lemmas: Matrix, concepts: Matrix) -> tuple[Matrix, np.ndarray]:
    """Bags over terms and then concepts, and the importance of each."""
    entities = _top((counts.popularity + 1) * (np.diff(keywords.indptr) > 1), MAX_BAGS)
    types = (counts.types[entities] @ concepts).sign()
    implied = _peaked(counts.isa[np.maximum(counts.names[entities], 0)] @ concepts)
    kinds = types + scale_rows(implied, 0.5 * (np.diff(types.indptr) == 0))

    size = len(counts.terms)
    used = Matrix((size, size))
    for words in counts.words.values():
        used += with_values(words, np.log1p(words.data)).T
    nouns = _top(used.sum(axis=1), MAX_BAGS)
    selves = _onto(nouns, size, 2.0)

    instances = _top(counts.isa.sum(axis=1), MAX_BAGS)
    above = _peaked(strongest(counts.isa[instances], MAX_CONCEPTS))
    blocks = [
        [keywords[entities], kinds],
        [(_peaked(used.tocsr()[nouns]) + selves) @ lemmas, selves @ concepts],
        [(0.5 * above + _onto(instances, size)) @ lemmas, above @ concepts],
    ]
    importance = [
        np.sqrt(np.log(2 + counts.popularity[entities])),
        np.ones(len(nouns)),
        np.full(len(instances), 0.5),
    ]
    return sparse.vstack([sparse.hstack(row, "csr") for row in blocks], "csr", np.float32), np.concatenate(
        importance
    )


def _typical(counts: Counts, named: Matrix, members: Matrix, concepts: Matrix) -> tuple[Matrix, pa.Array]:
    """P(e | c) for each concept's typical instances, and their names.

    A proper name is spelled as its best known entity is: "Apple" among companies, but "apple" among fruit.
    """
    typical = strongest(shares(members), MAX_MEMBERS)
    rows, terms = row_numbers(typical), typical.indices.astype(np.int64)
    bearers = scale_rows(named, counts.proper * (counts.popularity + 1)).T.tocsr()
    as_name = (bearers @ counts.types @ concepts)[terms, rows] > 0 if len(rows) else rows > 0
    as_name |= counts.roles[en.INSTANCE][terms] < 3
    listed, columns = np.unique(2 * terms + as_name, return_inverse=True)
    entity = np.where(listed % 2, row_maxima(bearers[listed // 2])[1], -1)
    titles = unqualified(counts.titles.take(pa.array(entity, mask=entity < 0))).cast(pa.large_string())
    names = pc.coalesce(titles, counts.terms.spelling(listed // 2))
    names = pc.if_else(listed % 2 == 1, names, pc.utf8_lower(names))
    return matrix(rows, columns, typical.data, (members.shape[0], len(listed))), names


def _senses(
    counts: Counts, own: Matrix, instances: Matrix, to_concepts: Matrix
) -> tuple[Matrix, dict[int, np.ndarray]]:
    """P(c | sense), and for each part each term's sense. The entities are the first senses."""
    size = len(counts.terms)
    selected = {en.INSTANCE: shares(strongest(own @ to_concepts, MAX_CONCEPTS))}
    # A word's target is a concept itself ("watch movie"), or an instance that leads to its concepts.
    members = to_concepts @ np.bincount(instances.indices, minlength=instances.shape[1])
    itself = 0.9 * members / (members + 3)
    leads = scale_rows(to_concepts, itself) + scale_rows(shares(strongest(instances, 4)), 1 - itself)
    for part in (en.ATTRIBUTE, en.ADJECTIVE, en.VERB):
        targets = shares(counts.words.get(part, Matrix((size, size))), 5)
        selected[part] = strongest(targets @ leads, MAX_SELECTED)
    kinds, senses = [shares(_entity_types(counts) @ to_concepts)], {}
    for part, rows in selected.items():
        filled = np.flatnonzero(np.diff(rows.indptr))
        senses[part] = _places(filled, size, sum(block.shape[0] for block in kinds))
        kinds.append(rows[filled])
    return sparse.vstack(kinds, "csr"), senses


def _marks(counts: Counts, lemma: np.ndarray) -> np.ndarray:
    marks = np.zeros(len(lemma), np.int32)
    if en.INSTANCE in counts.forms:
        marks[(counts.forms[en.INSTANCE].sum(axis=1) > 0) & (lemma != np.arange(len(lemma)))] = PLURAL
    lower = counts.aliases.sum(axis=1) - counts.capitals.sum(axis=1)
    uses = (lower + counts.roles[en.ADJECTIVE] + counts.roles[en.VERB])[lemma]
    marks[counts.terms["given"]] |= GIVEN_NAME
    marks[counts.terms["family"]] |= FAMILY_NAME
    marks[(uses >= COMMON_WORD) | (counts.function >= 0)] &= ~FAMILY_NAME
    marks[counts.function >= 0] = 0
    return marks


def _neighbours(counts: Counts, lemmas: Matrix, types: Matrix, instances: Matrix) -> Matrix:
    """P(C2 | C1), from entities beside their keywords and from nouns that occur together.

    ``types`` is entity × cluster and ``instances`` is term × cluster.
    """
    together = counts.words.get(en.INSTANCE, Matrix(lemmas.shape))
    bags = sparse.vstack([counts.keywords @ lemmas, together], "csr")
    return cooccurrence(sparse.vstack([types, instances], "csr"), bags, instances)


def compile_network(
    tables: Tables, *, english: bool = True, everyday: bool = True, favoured: int = 0
) -> Network:
    """The network of some tables, in time and memory about linear in their rows. See ``count``."""
    counts = count(tables, english, everyday, favoured)
    size, named = len(counts.terms), _onto(counts.names, len(counts.terms))

    concepts = np.flatnonzero(counts.isa.sum(axis=0) + counts.types.sum(axis=0))
    concept_of, names = _places(concepts, size), counts.terms.spelling(concepts)
    to_concepts = _onto(concept_of, len(concepts))
    instances = _members(counts, named, to_concepts)
    members = instances.T.tocsr()
    familiarity, level = _levels(counts, concepts, members)
    heads = head_words(names).dictionary_encode().indices.to_numpy()
    cluster, labels = cluster_concepts(members, heads, familiarity)
    to_clusters = _onto(cluster, len(labels))
    typical, instance_names = _typical(counts, named, members, to_concepts)
    del members

    uses, capital = entity_senses(counts)
    own = own_concepts(counts, uses, capital)
    kinds, senses = _senses(counts, own, instances, to_concepts)
    starts, readings, lemma = all_readings(counts, uses, capital, own, senses)
    lemmas = _onto(np.where(counts.function < 0, lemma, -1), size)
    neighbours = _neighbours(
        counts, lemmas, counts.types @ to_concepts @ to_clusters, instances @ to_clusters
    )
    del own, instances

    keywords = ((counts.keywords + counts.types.sign()) @ lemmas).minimum(1).maximum(1.5 * named @ lemmas)
    bags, importance = _bags(counts, keywords, lemmas, to_concepts)
    columns = _top(np.bincount(bags.indices, minlength=bags.shape[1]), MAX_WORDS)
    word_of = _places(columns, bags.shape[1])
    vectors, idf = word_vectors(bags[:, columns], importance)
    word = np.where(counts.function < 0, word_of[lemma], -1)
    weight = np.append(np.minimum(idf / TYPICAL_IDF, 1.5), 0)[word]
    sense_words = scale_rows(keywords, np.diff(counts.types.indptr) > 0) @ _onto(word_of[:size], len(columns))
    sense_words.resize((kinds.shape[0], len(columns)))

    marks = _marks(counts, lemma)
    named_concept = np.where((concept_of < 0) & (marks & PLURAL > 0), concept_of[lemma], concept_of)
    lower = np.add.reduceat(np.append(readings["mass"] * (0.3 - readings["capital"]), 0), starts[:-1]) > 0
    marks[lower & (np.append(np.diff(typical.indptr), 0)[named_concept] >= KIND_MEMBERS)] |= KIND
    graph = Graph(
        records(TERM, word, named_concept, weight, bonds(counts, starts, readings), marks),
        starts,
        readings,
        *edges(kinds),
        *edges(sense_words),
        records(CONCEPT, cluster, word_of[size:], word[concepts], level),
        vectors,
        *edges(neighbours),
        labels.astype(np.int32),
        *edges(typical),
    )
    return Network(counts.terms.index, graph, as_strings(names), as_strings(instance_names))
