"""How related two entities are, from 0 to 1, by each of several similarities."""

import math
from collections.abc import Callable

import numpy as np

from entlink.errors import InputError
from entlink.kb import layout
from entlink.kb.base import KnowledgeBase
from entlink.kb.milne_witten import milne_witten
from entlink.kb.store import Rows
from entlink.kb.vectors import cosine, read_vectors
from entlink.kernels import kernel

Measure = Callable[[KnowledgeBase, np.ndarray, np.ndarray], np.ndarray]

#: The blend's weights: vectors, profile words, shared neighbours, and a link between the two.
WEIGHTS = np.array([0.28, 0.35, 0.27, 0.10], np.float32)
PROBES = 64  # how many of an entity's links, each way, are looked for among the other's


@kernel
def _cosines(
    starts: np.ndarray, values: np.ndarray, bits: int, a: np.ndarray, b: np.ndarray, out: np.ndarray
) -> None:
    """Of short unsorted rows. A value is a column above a weight of ``bits`` bits; with none, it weighs 1."""
    mask, plain = (1 << bits) - 1, int(bits == 0)
    for pair in range(len(out)):
        left, right = (
            values[starts[a[pair]] : starts[a[pair] + 1]],
            values[starts[b[pair]] : starts[b[pair] + 1]],
        )
        total = left_squares = right_squares = 0
        for value in right:
            right_squares += (value & mask | plain) ** 2
        for value in left:
            weight, column, seen = value & mask | plain, np.int32(value | mask), np.int32(0)
            left_squares += weight**2
            for at in range(len(right)):
                seen = np.int32(seen | (right[at] & mask | plain) * (np.int32(right[at] | mask) == column))
            total += weight * seen
        out[pair] = total / math.sqrt(left_squares * right_squares) if total else 0


def _row_cosines(rows: Rows, bits: int, a: np.ndarray, b: np.ndarray) -> np.ndarray:
    _cosines(rows.starts, rows.values.view(np.int32), bits, a, b, out := np.empty(len(a), np.float32))
    return out


@kernel
def _advance(values: np.ndarray, at: int, end: int, wanted: int) -> int:
    """The first place from ``at`` whose value is at least ``wanted``, or ``end``, by a galloping search."""
    step = 1
    while step:
        if at + step <= end and values[at + step - 1] < wanted:
            at, step = at + step, step * 2
        else:
            step >>= 2 if step > 2 else 1
    return at


@kernel
def _blend_parts(
    inlinks: Rows, outlinks: Rows, vectors: np.ndarray, a: np.ndarray, b: np.ndarray, out: np.ndarray
) -> None:
    """Columns 0, 2 and 3 of the blend. The links of the entity with fewer are sought among the other's."""
    both = (inlinks, outlinks)
    for pair in range(len(out)):
        small, large = max(a[pair], b[pair]), min(a[pair], b[pair])
        few = many = 0
        for starts, _ in both:
            few += starts[small + 1] - starts[small]
            many += starts[large + 1] - starts[large]
        if few > many:
            small, large = large, small
        shared = direct = 0.0
        for starts, values in both:
            end = starts[small + 1]
            stride = (end - starts[small]) // PROBES + 1
            at = _advance(values, starts[small], end, large)
            direct += at < end and values[at] == large
            into, out_of = inlinks.starts[large], outlinks.starts[large]
            last_into, last_out_of = inlinks.starts[large + 1], outlinks.starts[large + 1]
            for probe in range(starts[small] + stride // 2, end, stride):
                other = values[probe]
                into = _advance(inlinks.values, into, last_into, other)
                out_of = _advance(outlinks.values, out_of, last_out_of, other)
                if (into < last_into and inlinks.values[into] == other) or (
                    out_of < last_out_of and outlinks.values[out_of] == other
                ):
                    shared += stride * math.log(other + 2)  # the best-known entities say least
        overlap = shared / (math.log(len(vectors) + 1) * math.sqrt((few + 1) * (many + 1)))
        out[pair, 0] = max(cosine(vectors, small, vectors, large), 0)
        out[pair, 2], out[pair, 3] = math.sqrt(min(overlap, 1)), math.sqrt(direct / 2)


def _blend(kb: KnowledgeBase, a: np.ndarray, b: np.ndarray) -> np.ndarray:
    parts = np.empty((len(a), len(WEIGHTS)), np.float32)
    _blend_parts(kb.inlinks, kb.outlinks, kb.memo(read_vectors).entities, a, b, parts)
    parts[:, 1] = np.sqrt(_row_cosines(kb.profiles, layout.WEIGHT_BITS, a, b))
    return (parts * WEIGHTS).sum(1)


def _nmf(kb: KnowledgeBase, a: np.ndarray, b: np.ndarray) -> np.ndarray:
    return _row_cosines(kb.part("nmf").rows("w"), layout.WEIGHT_BITS, a, b)


def _categories(kb: KnowledgeBase, a: np.ndarray, b: np.ndarray) -> np.ndarray:
    categories = kb.entities.categories.rows
    return _row_cosines(categories if len(categories.values) else kb.entities.types.rows, 0, a, b)


_MEASURES: dict[str, tuple[Measure, str]] = {
    "blend": (_blend, "Vectors, shared words and shared links together (the default)"),
    "nmf": (_nmf, "The cosine of their rows of W, in the NMF of entities × pages (Xiao et al.)"),
    "categories": (_categories, "The overlap of their categories, or else of their types (Cucerzan 2007)"),
    "milne-witten": (milne_witten, "The overlap of the pages that link to them (Milne and Witten 2008)"),
}

#: Each similarity's name and what it measures.
SIMILARITIES = {name: description for name, (_, description) in _MEASURES.items()}
DEFAULT = "blend"


def similarity_named(name: str | None) -> str:
    """``name``, checked; None means the default."""
    if name is not None and name not in SIMILARITIES:
        raise InputError(f"There is no similarity {name!r}. Choose from {', '.join(SIMILARITIES)}.")
    return name or DEFAULT


def relatedness_many(
    kb: KnowledgeBase, a: np.ndarray, b: np.ndarray, similarity: str | None = None
) -> np.ndarray:
    """Of each pair of entity numbers ``a[i]``, ``b[i]``. It is symmetric, and 1 for equals."""
    measure, _ = _MEASURES[similarity_named(similarity)]
    a, b = np.array(a, np.int32), np.array(b, np.int32)
    return np.maximum(np.minimum(measure(kb, a, b), 1), a == b)


def relatedness(kb: KnowledgeBase, a: int, b: int, similarity: str | None = None) -> float:
    """The relatedness of two entity numbers."""
    return round(float(relatedness_many(kb, np.array([a]), np.array([b]), similarity)[0]), 4)
