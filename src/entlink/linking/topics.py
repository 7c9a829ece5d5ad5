"""The topic signal: how alike a candidate's topics are to those of the words around its mention."""

import numpy as np

from entlink.kb.topics import Topics
from entlink.linking.batch import Batch
from entlink.models.topic_table import cosines


def topic_cosines(batch: Batch, roots: bool = True) -> np.ndarray:
    """The cosine of each candidate's topic vector with its segment's; 0 with no topics or no known word.

    With ``roots`` it is the cosine of their square roots, in which the lesser topics count too.
    """
    rows = batch.candidates
    if not (len(rows) and batch.kb.has("topics")):
        return np.zeros(len(rows), np.float32)
    topics = batch.kb.memo(Topics)
    masses = topics.infer(batch.text.stems, batch.text.segments)
    return cosines(topics.entities, rows["entity"], masses, batch.spots["segment"][rows["spot"]], roots)
