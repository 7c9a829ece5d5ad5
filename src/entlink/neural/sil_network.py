"""The ranker of Sil et al. (2018), "Neural Cross-Lingual Entity Linking", over arrays of word vectors.

No layer holds a word's own weights, so a network trained in one language reads any that is put in its space.
The formulas for binning, LDC and MPCM are restored from the paper's prose.
"""

from collections.abc import Sequence
from typing import NamedTuple

import torch
from torch import Tensor, nn
from torch.nn.functional import normalize

#: The parts that can be left out. The lexical features and the classifier are always there.
PARTS = ("cnn", "lstm", "ldc", "mpcm")

WIDTH = 64  # of the sentence, paragraph and fine context vectors
STATE = 16  # of each LSTM
FILTERS = 16  # of LDC
PERSPECTIVES = 4
BINS = 6
HIDDEN = 64


class Pairs(NamedTuple):
    """M mentions and their N candidates. Texts are word vectors, padded with zeros."""

    sentences: Tensor  # M x words x size
    lefts: Tensor  # occurrences x 4 x size, ending at the mention
    rights: Tensor  # the same, read backward
    occurrence_of: Tensor  # each occurrence's mention
    paragraphs: Tensor  # N x words x size
    entities: Tensor  # N x size: the IDF-weighted mean of a page's words
    lexical: Tensor  # N x features
    mention_of: Tensor  # each candidate's mention


def _present(text: Tensor) -> Tensor:
    return text.abs().sum(-1, keepdim=True).sign()


def _mean(values: Tensor, present: Tensor) -> Tensor:
    return (values * present).sum(1) / present.sum(1).clamp(min=1)


def _cosine(a: Tensor, b: Tensor) -> Tensor:
    return (normalize(a, dim=-1, eps=1e-6) * normalize(b, dim=-1, eps=1e-6)).sum(-1)


class Convolution(nn.Module):
    """tanh of a filter over each two words, then the mean."""

    def __init__(self, size: int, width: int) -> None:
        super().__init__()
        self.filters = nn.Linear(size, 2 * width, bias=False)

    def forward(self, text: Tensor, present: Tensor) -> Tensor:
        this, following = self.filters(text).chunk(2, -1)
        return _mean(torch.tanh(this + nn.functional.pad(following[:, 1:], (0, 0, 0, 1))), present)


class FineContext(nn.Module):
    """An LSTM toward the mention from each side, and a tensor network over their means: tanh([l;r]ᵀ W_k [l;r]).

    A constant joins [l;r], which gives the network its linear terms.
    """

    def __init__(self, size: int) -> None:
        super().__init__()
        self.left, self.right = (nn.LSTM(size, STATE, batch_first=True) for _ in range(2))
        self.tensor = nn.Linear((2 * STATE + 1) ** 2, WIDTH, bias=False)

    def forward(self, pairs: Pairs) -> Tensor:
        states = torch.cat([self.left(pairs.lefts)[0].mean(1), self.right(pairs.rights)[0].mean(1)], 1)
        sums = states.new_zeros(len(pairs.sentences), 2 * STATE + 1)
        sums = sums.index_add(0, pairs.occurrence_of, nn.functional.pad(states, (0, 1), value=1))
        both = sums / sums[:, -1:].clamp(min=1)
        return torch.tanh(self.tensor((both[:, :, None] * both[:, None]).flatten(1)))


def decompose(text: Tensor, other: Tensor, similarities: Tensor) -> tuple[Tensor, Tensor]:
    """Each word as its parts parallel and orthogonal to its best match in the other text."""
    best = similarities.argmax(2, keepdim=True).expand(-1, -1, other.shape[2])
    match = normalize(other.gather(1, best), dim=-1)
    parallel = (text * match).sum(-1, keepdim=True) * match
    return parallel, text - parallel


class Decomposition(nn.Module):
    """LDC (Wang et al. 2016): both texts decomposed, and composed by one CNN with a channel for each part."""

    def __init__(self, size: int) -> None:
        super().__init__()
        self.compose = Convolution(2 * size, FILTERS)

    def forward(self, sentences: Tensor, paragraphs: Tensor) -> Tensor:
        similarities = normalize(sentences, dim=-1) @ normalize(paragraphs, dim=-1).mT
        sides = (sentences, paragraphs, similarities), (paragraphs, sentences, similarities.mT)
        a, b = (self.compose(torch.cat(decompose(*side), -1), _present(side[0])) for side in sides)
        return torch.cat([a * b, (a - b).abs()], 1)


class Matching(nn.Module):
    """MPCM (Wang et al. 2016): cos(W_k ∘ u, W_k ∘ v) for each perspective k, averaged over the sentence's u.

    v is the whole paragraph (full matching), its closest word (max), or each of its words (mean).
    """

    def __init__(self, size: int) -> None:
        super().__init__()
        self.perspectives = nn.Parameter(1 + 0.3 * torch.randn(PERSPECTIVES, size))

    def forward(self, sentences: Tensor, paragraphs: Tensor) -> Tensor:
        squares = self.perspectives**2
        others = torch.cat([paragraphs.sum(1, keepdim=True), paragraphs], 1)
        u_scale, v_scale = ((text**2 @ squares.T + 1e-8).rsqrt().mT for text in (sentences, others))
        dots = (sentences[:, None] * squares[:, None]).flatten(1, 2) @ others.mT
        cosines = dots.unflatten(1, (PERSPECTIVES, -1)) * u_scale[..., None] * v_scale[:, :, None]
        words = _present(paragraphs).sum(1, keepdim=True).clamp(min=1)
        matches = cosines[..., 0], cosines[..., 1:].max(3).values, cosines[..., 1:].sum(3) / words
        return _mean(torch.cat(matches, 1).mT, sentences.norm(dim=-1, keepdim=True))


class Binning(nn.Module):
    """Each scalar x, and its responses exp(−((x − centre) / width)²) with learned centres and widths."""

    def __init__(self, count: int) -> None:
        super().__init__()
        self.centres = nn.Parameter(torch.linspace(-0.25, 1, BINS).repeat(count, 1))
        self.log_widths = nn.Parameter(torch.full((count, BINS), -1.3))

    def forward(self, scalars: Tensor) -> Tensor:
        distances = ((scalars[..., None] - self.centres) / self.log_widths.exp()) ** 2
        return torch.cat([scalars, torch.exp(-distances.clamp(max=20)).flatten(1)], 1)


class SilNetwork(nn.Module):
    """The logit that each candidate is its mention's entity."""

    def __init__(self, size: int, lexical: int, parts: Sequence[str] = PARTS) -> None:
        super().__init__()
        self.parts = tuple(parts)
        self.entity = nn.Linear(size, WIDTH, bias=False)
        self.sentence, self.paragraph = Convolution(size, WIDTH), Convolution(size, WIDTH)
        self.fine, self.ldc, self.mpcm = FineContext(size), Decomposition(size), Matching(size)
        with torch.no_grad():  # all three start as one rotation, so the cosines mean something at once
            nn.init.orthogonal_(self.entity.weight, gain=2)
            for convolution in (self.sentence, self.paragraph):
                convolution.filters.weight.mul_(0.1)[:WIDTH] = self.entity.weight
        scalars = lexical + 2 * ("cnn" in parts) + ("lstm" in parts) + 3 * PERSPECTIVES * ("mpcm" in parts)
        self.binning = Binning(scalars)
        self.classifier = nn.Sequential(
            nn.Linear(scalars * (1 + BINS) + 2 * FILTERS * ("ldc" in parts), HIDDEN),
            nn.ReLU(),
            nn.Linear(HIDDEN, 1),
        )

    def features(self, pairs: Pairs) -> dict[str, Tensor]:
        """What each part says of each candidate."""
        own, entities = pairs.mention_of, torch.tanh(self.entity(pairs.entities))
        found = {"lexical": pairs.lexical}
        if "cnn" in self.parts:
            sentences = self.sentence(pairs.sentences, _present(pairs.sentences))[own]
            paragraphs = self.paragraph(pairs.paragraphs, _present(pairs.paragraphs))
            found["cnn"] = torch.stack([_cosine(sentences, entities), _cosine(sentences, paragraphs)], 1)
        if "lstm" in self.parts:
            found["lstm"] = _cosine(self.fine(pairs)[own], entities)[:, None]
        if "ldc" in self.parts:
            found["ldc"] = self.ldc(pairs.sentences[own], pairs.paragraphs)
        if "mpcm" in self.parts:
            found["mpcm"] = self.mpcm(pairs.sentences[own], pairs.paragraphs)
        return found

    def forward(self, features: dict[str, Tensor]) -> Tensor:
        """LDC's composed vector is read as it is, and every similarity through the bins."""
        scalars = torch.cat([values for name, values in features.items() if name != "ldc"], 1)
        composed = [features["ldc"]] if "ldc" in features else []
        return self.classifier(torch.cat([self.binning(scalars), *composed], 1))[:, 0]
