"""Staged running prose, tokenised and with its links resolved, for the stages that learn from text."""

from pathlib import Path
from typing import NamedTuple

import numpy as np
import pyarrow.compute as pc
import pyarrow.parquet as pq

from entlink.kb.base import KnowledgeBase
from entlink.text.tokens import Tokens, tokenize


class Prose(NamedTuple):
    """Some pages and the links in their text."""

    entities: np.ndarray  # each page's own
    texts: list[str]
    tokens: Tokens
    link_pages: np.ndarray  # each link's page, in rising order
    link_entities: np.ndarray
    link_starts: np.ndarray  # code points into its page's text
    link_ends: np.ndarray


def read_prose(kb: KnowledgeBase, file: Path, tokens: bool = True) -> Prose:
    """One file of ``Build.files("prose")``. Links that lead to no entity are left out."""
    table = pq.ParquetFile(file).read(use_threads=False)
    entities = kb.entities.resolve(table["key"].to_numpy())
    table = table.filter(entities >= 0)
    texts = table["text"].to_pylist()
    targets, starts, ends = (
        pc.list_flatten(table[name]).to_numpy() for name in ("targets", "starts", "ends")
    )
    pages, linked = pc.list_parent_indices(table["targets"]).to_numpy(), kb.entities.resolve(targets)
    known = linked >= 0
    return Prose(
        entities[entities >= 0],
        texts,
        tokenize(texts if tokens else []),
        pages[known],
        linked[known],
        starts[known],
        ends[known],
    )
