"""A range of a knowledge base's entities as the rows of a sparse matrix."""

import numpy as np
from scipy import sparse

from entlink.kb import KnowledgeBase, layout
from entlink.kb.store import Rows

CHUNK = 1 << 14


def _range(rows: Rows, first: int, end: int) -> tuple[np.ndarray, np.ndarray]:
    starts = rows.starts[first : end + 1]
    return rows.values[starts[0] : starts[-1]], (starts - starts[0]).astype(np.int32)


def profile_rows(kb: KnowledgeBase, first: int, end: int) -> sparse.csr_array:
    """Entities × words. A full profile has about length 1, and a thin one less."""
    packed, starts = _range(kb.profiles, first, end)
    weights = (packed & (2**layout.WEIGHT_BITS - 1)).astype(np.float32)
    words = (packed >> layout.WEIGHT_BITS).astype(np.int32)
    x = sparse.csr_array((weights, words, starts), (end - first, len(kb.words)))
    owners = np.repeat(np.arange(end - first), np.diff(starts))
    x.data /= (np.sqrt(np.bincount(owners, weights**2)) + 60).astype(np.float32)[owners]
    return x


def link_rows(kb: KnowledgeBase, first: int, end: int, pages: int) -> sparse.csr_array:
    """Entities × the first ``pages`` pages: its own, and those linked with it. Hubs count for less."""
    x = sparse.eye_array(end - first, pages, k=first, dtype=np.float32, format="csr") if first < pages else 0
    degrees = np.full(pages, 10, np.float32)
    for links in (kb.inlinks, kb.outlinks):
        others, starts = _range(links, first, end)
        ones = np.ones(len(others), np.float32)
        x = x + sparse.csr_array((ones, others, starts), (end - first, len(kb)))[:, :pages]
        degrees = degrees + np.diff(links.starts[: pages + 1]).astype(np.float32)
    return sparse.csr_array(x * degrees**-0.5)
