"""The method ``sil``: a ranker trained in the knowledge base's language, and applied to any with vectors."""

from typing import TYPE_CHECKING

import numpy as np

from entlink.errors import KnowledgeBaseError, require_extra
from entlink.kb import KnowledgeBase
from entlink.kb.word_vectors import PART
from entlink.linking.batch import Batch, Method
from entlink.models.network import softmax
from entlink.neural.sil_inputs import LEXICAL, Space, read_inputs, shortlist

if TYPE_CHECKING:
    from entlink.neural.sil_ranker import Ranker

RANKER = "sil"  # the part


def basis(kb: KnowledgeBase) -> list[str]:
    """What a stored ranker was trained over, and is wrong without."""
    return [kb.part(PART).file, *LEXICAL]


def _read_ranker(kb: KnowledgeBase) -> "Ranker":
    require_extra("neural", "torch", "The method sil")
    from entlink.neural.sil_ranker import Ranker

    if not kb.has(RANKER) or kb.part(RANKER).settings["basis"] != basis(kb):
        state = "was trained with other word vectors or features" if kb.has(RANKER) else "is not trained yet"
        labels = "" if kb.has("passages") else " labelled.jsonl"
        raise KnowledgeBaseError(f"The method sil {state}. Run: entlink train sil{labels} --kb {kb.path}")
    return Ranker.read(Space(kb), kb.part(RANKER))


def rank(ranker: "Ranker", batch: Batch) -> np.ndarray:
    """Each candidate's probability. Those that are not on the shortlist are dropped from the batch."""
    ranker.space.check(batch)
    rows = shortlist(batch)
    if not len(rows):
        return np.zeros(len(batch.candidates), np.float32)
    logits, batch.shares = ranker.logits(read_inputs(ranker.space, batch, rows), batch.explain)
    batch.set_candidates(batch.candidates[rows])
    return softmax(logits, batch.starts)


SIL = Method(lambda batch: rank(batch.kb.memo(_read_ranker), batch), threshold=0.35)
