"""Milne and Witten's (2008) relatedness. With A and B the pages that link to a and b, among W pages:

    rel(a, b) = max(0, 1 − (log max(|A|, |B|) − log |A ∩ B|) / (log W − log min(|A|, |B|)))

It is 0 where no page links to both.
"""

import math

import numpy as np
from numba import njit

from entlink.kb.base import KnowledgeBase
from entlink.kb.store import Rows


def milne_witten(kb: KnowledgeBase, a: np.ndarray, b: np.ndarray) -> np.ndarray:
    """The relatedness of each pair of entity numbers ``a[i]``, ``b[i]``."""
    starts = np.arange(len(a) + 1)
    return milne_witten_blocks(kb.inlinks, Rows(starts, a), Rows(starts, b))


def milne_witten_blocks(inlinks: Rows, left: Rows, right: Rows) -> np.ndarray:
    """For each row, the matrix of its ``left`` entities × its ``right`` ones; all flattened, end to end.

    A block costs its entities' links plus their overlaps, which is far less than its pairs cost one by one.
    """
    left, right = (Rows(side.starts.astype(np.int64), side.values.astype(np.int32)) for side in (left, right))
    sizes = np.append(0, np.cumsum(inlinks.starts[right.values + 1] - inlinks.starts[right.values]))
    chains = np.empty((np.diff(sizes[right.starts]).max(initial=0) + 1, 2), np.int32)
    heads = np.zeros(len(inlinks.starts) - 1, np.int32)
    out = np.zeros(np.diff(left.starts) @ np.diff(right.starts), np.float32)
    _blocks(*inlinks, *left, *right, heads, chains, out)
    return out


@njit(cache=True, nogil=True, error_model="numpy")
def _blocks(
    starts: np.ndarray,
    pages: np.ndarray,
    left_starts: np.ndarray,
    left: np.ndarray,
    right_starts: np.ndarray,
    right: np.ndarray,
    heads: np.ndarray,
    chains: np.ndarray,
    out: np.ndarray,
) -> None:
    """From ``heads[page]`` runs a chain of the right entities that the page links to, as (column, next)."""
    row = 0
    for block in range(len(left_starts) - 1):
        first, width, size = right_starts[block], right_starts[block + 1] - right_starts[block], 0
        for column in range(width):
            for at in range(starts[right[first + column]], starts[right[first + column] + 1]):
                size += 1
                chains[size, 0], chains[size, 1] = column, heads[pages[at]]
                heads[pages[at]] = size
        for i in range(left_starts[block], left_starts[block + 1]):
            for at in range(starts[left[i]], starts[left[i] + 1]):
                link = heads[pages[at]]
                while link:
                    out[row + chains[link, 0]] += 1
                    link = chains[link, 1]
            a = starts[left[i] + 1] - starts[left[i]]
            for column in range(width):
                if out[row + column]:
                    b = starts[right[first + column] + 1] - starts[right[first + column]]
                    most = a if a > b else b
                    far = math.log(most / out[row + column]) / (math.log(len(heads) / (a + b - most)) + 1e-9)
                    out[row + column] = 1 - far if far < 1 else 0
            row += width
        for column in range(width):
            for at in range(starts[right[first + column]], starts[right[first + column] + 1]):
                heads[pages[at]] = 0
