"""The models behind ``kb.relatedness``: vectors, and the NMF of Xiao et al."""

from typing import Any

import numpy as np
from scipy import sparse

from entlink.building.context import Build
from entlink.building.matrices import CHUNK, link_rows
from entlink.building.vectors import fit_vectors
from entlink.errors import InputError
from entlink.kb import KnowledgeBase, layout
from entlink.kb.writing import write_part
from entlink.models.nmf import factorize, fold_in
from entlink.models.sparse import top_of_rows
from entlink.models.subspace import unit_rows

COMPONENTS = 12  # of an entity's row of W, the largest that are stored
MAX_RANK = 1024
RANKS = (2, 4, 8, 16, 32, 64, 128)


def fitted_count(kb: KnowledgeBase) -> int:
    """How many of the best-known entities are factorised."""
    return min(len(kb), max(5_000, min(len(kb) // 20, 100_000)))


def occurrences(kb: KnowledgeBase, first: int, end: int) -> sparse.csr_array:
    """Rows of the NMF's matrix, entities × pages. Its pages are the best-known entities' own."""
    x = link_rows(kb, first, end, fitted_count(kb))
    x.data /= np.repeat(np.sqrt(x.power(2).sum(1)), np.diff(x.indptr))
    return x


def train_nmf(
    kb: KnowledgeBase, rank: int | None = None, sparse_w: float | None = None, sparse_h: float | None = None
) -> dict[str, Any]:
    """Write the part ``nmf``, and return its settings.

    The entities whose pages are the columns are factorised, and the rest are folded in with H fixed.
    """
    if rank is not None and not 1 <= rank <= MAX_RANK:
        raise InputError(f"The rank must be from 1 to {MAX_RANK}, not {rank}.")
    fitted = fitted_count(kb)
    x = occurrences(kb, 0, fitted)
    factors = factorize(
        x, rank, sparse_w=sparse_w, sparse_h=sparse_h, ranks=RANKS, tolerance=2e-3, prunings=1
    )
    with write_part(kb.path, "nmf") as out:
        out.settings = {"rank": factors.rank, "sparse_w": sparse_w, "sparse_h": sparse_h}
        out.settings["held_out"] = {str(tried): round(error, 4) for tried, error in factors.held_out.items()}
        sizes = [np.zeros(1, np.int64)]
        for first in (0, *range(fitted, len(kb), CHUNK)):
            w = (
                fold_in(occurrences(kb, first, min(first + CHUNK, len(kb))), factors.h)
                if first
                else factors.w
            )
            levels = (unit_rows(w) * (2**layout.WEIGHT_BITS - 1) + 0.5).astype(np.uint8)
            best = top_of_rows(sparse.csr_array(levels), COMPONENTS)
            out.add(
                "w.values", best.indices.astype(np.uint32) << layout.WEIGHT_BITS | best.data.astype(np.uint32)
            )
            sizes.append(np.diff(best.indptr))
        out.add("w.starts", np.cumsum(np.concatenate(sizes)))
    return out.settings


def build_similarity(build: Build) -> None:
    fit_vectors(kb := build.kb())
    train_nmf(kb)
