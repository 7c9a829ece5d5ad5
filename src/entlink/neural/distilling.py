"""Distilling a bi-encoder into static token vectors."""

import numpy as np
import torch
from scipy.sparse import csr_array
from torch.nn.functional import cross_entropy, embedding_bag, normalize

from entlink import progress
from entlink.neural.encoders import BiEncoder
from entlink.neural.inputs import SCALE, Row
from entlink.neural.static import REST, StaticEncoder, bags, unit
from entlink.neural.training import Examples

SMOOTHING = 1e-3  # a token of this frequency starts with half the weight of a rare one
BATCH = 256


def _token_vectors(teacher: BiEncoder, frequency: np.ndarray, remember: bool) -> np.ndarray:
    """Each token's vector when it is read alone, less their mean, and shorter the commoner the token."""
    layout = teacher.layout
    rows = [Row([layout.first, token, layout.last], (1, 2)) for token in range(len(frequency))]
    starts = progress.track(range(0, len(rows), 2048), "Encoding the vocabulary", len(rows) / 2048)
    vectors = np.concatenate([teacher.vectors(rows[start : start + 2048], remember) for start in starts])
    return unit(vectors - vectors.mean(0)) * (SMOOTHING / (SMOOTHING + frequency[:, None]))


def distil_static(
    teacher: BiEncoder, examples: Examples, epochs: int = 8, remember: bool = False
) -> StaticEncoder:
    """Fit token vectors so that each context ranks the pages of a batch as it does under the teacher.

    Besides the vectors themselves, a linear map of them is learned, which carries over to unseen tokens.
    """
    contexts, pages = bags(teacher.tokenizer, examples.contexts), bags(teacher.tokenizer, examples.pages)
    counts = np.sum([bag.sum(0) for bag in (*contexts, *pages)], axis=0)
    table = torch.tensor(_token_vectors(teacher, counts / counts.sum(), remember), requires_grad=True)
    mapping = torch.eye(teacher.width, requires_grad=True)
    wanted = torch.tensor(teacher.contexts(examples.contexts, remember))
    offered = torch.tensor(teacher.pages(examples.pages, remember))

    def total(bag: csr_array) -> torch.Tensor:
        tokens, offsets = torch.tensor(bag.indices).long(), torch.tensor(bag.indptr[:-1]).long()
        return normalize(embedding_bag(tokens, table, offsets, mode="sum", sparse=True) @ mapping)

    def encode(items: tuple[csr_array, csr_array], chosen: np.ndarray) -> torch.Tensor:
        return normalize(total(items[0][chosen]) + REST * total(items[1][chosen]))

    optimisers = torch.optim.SparseAdam([table], 1e-3), torch.optim.Adam([mapping], 3e-4)
    random = np.random.default_rng(0)
    for _ in progress.track(range(epochs), "Distilling static vectors", epochs):
        for batch in np.split(random.permutation(len(wanted)), range(BATCH, len(wanted), BATCH)):
            shown = np.union1d(examples.gold[batch], random.integers(len(offered), size=2 * BATCH))
            targets = (SCALE * wanted[batch] @ offered[shown].T).softmax(1)
            cross_entropy(SCALE * encode(contexts, batch) @ encode(pages, shown).T, targets).backward()
            for optimiser in optimisers:
                optimiser.step()
                optimiser.zero_grad()
    return StaticEncoder(teacher.tokenizer, (table @ mapping).detach().numpy())
