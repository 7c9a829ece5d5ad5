"""A scikit-learn transformer: what a knowledge base knows of each text, as sparse, named features."""

from collections.abc import Callable, Iterable, Sequence
from functools import cached_property
from os import PathLike
from typing import Any, NamedTuple, Self

import numpy as np
from scipy import sparse

import entlink
from entlink.concepts import Conceptualizer
from entlink.errors import InputError, require_extra
from entlink.expansion import checked_k, features
from entlink.linker import BATCH_SIZE, Linker
from entlink.options import checked_texts
from entlink.parallel import chunks

require_extra("sklearn", "sklearn", "The scikit-learn transformer")

from sklearn.base import BaseEstimator, TransformerMixin  # noqa: E402
from sklearn.preprocessing import normalize  # noqa: E402
from sklearn.utils.validation import check_is_fitted  # noqa: E402

#: Each kind of feature, and the length of its part of a row.
KINDS = {"entity": 0.3, "concept": 0.4, "related": 0.4, "subject": 1.0}


class _Block(NamedTuple):
    """One kind of feature for all the texts, with a way to name its columns."""

    rows: sparse.csr_array
    name: Callable[[int], str]


class EntlinkVectorizer(TransformerMixin, BaseEstimator):
    """Turn texts into sparse features named ``entity=…``, ``concept=…``, ``related=…`` and ``subject=…``.

    Put it beside a ``TfidfVectorizer`` in a ``FeatureUnion``. As there, the features are those seen in
    ``fit``. They are remembered by name, so a pickle outlives a rebuild of the knowledge base.

    Parameters
    ----------
    kb : the knowledge base's folder; by default, the starter
    kinds : the kinds of feature to make
    k : how many related entities a text gets
    mentions, lang : as for ``Linker.link``
    """

    def __init__(
        self,
        kb: str | PathLike[str] | None = None,
        *,
        kinds: Sequence[str] = tuple(KINDS),
        k: int = 20,
        mentions: str = "all",
        lang: str | None = None,
    ) -> None:
        self.kb, self.kinds, self.k, self.mentions, self.lang = kb, kinds, k, mentions, lang

    def fit(self, X: Iterable[str], y: Any = None) -> Self:
        self.fit_transform(X)
        return self

    def fit_transform(self, X: Iterable[str], y: Any = None) -> sparse.csr_matrix:
        if not 0 < len(self.kinds) == len(KINDS.keys() & set(self.kinds)):
            raise InputError(f"kinds must be a list of some of {', '.join(KINDS)}, not {self.kinds!r}.")
        for opened in ("_linker", "_centres"):
            self.__dict__.pop(opened, None)
        self.subjects_ = features.find_subjects(self._linker.kb) if "subject" in self.kinds else []
        blocks = self._blocks(X)
        names = (block.name(column) for block in blocks for column in np.unique(block.rows.indices).tolist())
        self.vocabulary_ = {name: column for column, name in enumerate(names)}
        return self._matrix(blocks)

    def transform(self, X: Iterable[str]) -> sparse.csr_matrix:
        check_is_fitted(self, "vocabulary_")
        return self._matrix(self._blocks(X))

    def get_feature_names_out(self, input_features: Any = None) -> np.ndarray:
        check_is_fitted(self, "vocabulary_")
        return np.array(list(self.vocabulary_), object)

    def __getstate__(self) -> dict[str, Any]:
        """Without the open knowledge base: the starter lies elsewhere on another machine."""
        return {
            key: value for key, value in super().__getstate__().items() if key not in ("_linker", "_centres")
        }

    def __sklearn_tags__(self) -> Any:
        tags = super().__sklearn_tags__()
        tags.input_tags.string, tags.input_tags.two_d_array = True, False
        return tags

    @cached_property
    def _linker(self) -> Linker:
        return entlink.load(self.kb, mentions=self.mentions, lang=self.lang)

    @cached_property
    def _centres(self) -> np.ndarray:
        return features.subject_centres(self._linker.kb, self.subjects_)

    def _rows(self, texts: list[str]) -> list[sparse.csr_array]:
        batch, _, links = self._linker.analyse(texts)
        makers = {
            "entity": lambda: features.entity_rows(batch, links),
            "concept": lambda: batch.kb.memo(Conceptualizer).vectors(texts),
            "related": lambda: features.related_rows(batch, links, checked_k(self.k)),
            "subject": lambda: features.subject_rows(batch, links, self._centres),
        }
        return [makers[kind]() for kind in self.kinds]

    def _namer(self, kind: str) -> Callable[[int], str]:
        kb = self._linker.kb
        names: Any = kb.entities.ids
        if kind == "concept":
            names = kb.memo(_concept_names)
        elif kind == "subject":
            names = [members[0] for members in self.subjects_]
        return lambda column: f"{kind}={names[column]}"

    def _blocks(self, X: Iterable[str]) -> list[_Block]:
        if getattr(X, "ndim", 1) != 1:
            raise InputError('Expected one column of texts but got a table. Select one, as in frame["text"].')
        parts = list(map(self._rows, chunks(checked_texts(X), BATCH_SIZE, len)))
        if not parts:
            raise InputError("There are no texts to transform.")
        stacked = (sparse.vstack(rows, "csr") for rows in zip(*parts, strict=True))
        return [
            _Block(KINDS[kind] * normalize(rows) if rows.nnz else rows, self._namer(kind))
            for kind, rows in zip(self.kinds, stacked, strict=True)
        ]

    def _matrix(self, blocks: list[_Block]) -> sparse.csr_matrix:
        """The blocks side by side, with the fitted columns only."""
        total = sparse.csr_matrix((blocks[0].rows.shape[0], len(self.vocabulary_)), dtype=np.float32)
        for rows, name in blocks:
            used, places = np.unique(rows.indices, return_inverse=True)
            columns = np.array([self.vocabulary_.get(name(each), -1) for each in used.tolist()], np.int32)[
                places
            ]
            kept = columns >= 0
            starts = np.append(0, kept.cumsum())[rows.indptr]
            total += sparse.csr_matrix((rows.data[kept], columns[kept], starts), total.shape, np.float32)
        total.sort_indices()
        return total


def _concept_names(kb: entlink.KnowledgeBase) -> list[str]:
    return kb.memo(Conceptualizer).cluster_names()
