"""The ranker of Sil et al. (2018), "Neural Cross-Lingual Entity Linking", over arrays of word vectors.

No layer holds a word's own weights, so a network trained in one language reads any that is put in its space.
The formulas for binning, LDC and MPCM are restored from the paper's prose.
"""

from collections.abc import Sequence
from typing import NamedTuple

import torch
from torch import Tensor, nn
from torch.nn.functional import max_pool2d, normalize, pad

from entlink.neural.sil_inputs import LOG_SCALE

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
    return text.norm(dim=-1, keepdim=True).sign()


def _mean(values: Tensor, present: Tensor) -> Tensor:
    return (values * present).sum(1) / present.sum(1).clamp(min=1)


def _cosine(a: Tensor, b: Tensor) -> Tensor:
    return (normalize(a, dim=-1, eps=1e-6) * normalize(b, dim=-1, eps=1e-6)).sum(-1)


def _pooled(responses: Tensor, present: Tensor) -> Tensor:
    """A CNN over each two words, with mean pooling, from each word's responses as first and second."""
    first, second = responses.chunk(2, -1)
    return _mean(torch.tanh(first + pad(second[:, 1:], (0, 0, 0, 1))), present)


def _dots(of_candidates: Tensor, of_mentions: Tensor, own: Tensor) -> Tensor:
    """N x a x b: each candidate's a vectors with its mention's b, which are not copied for it."""
    groups = of_candidates.split(own.bincount().tolist())
    return torch.cat([group @ vectors.T for group, vectors in zip(groups, of_mentions, strict=True)])


class FineContext(nn.Module):
    """An LSTM from each side, and a tensor network on their means: tanh([l;r]ᵀ W_k [l;r]).

    A constant joins [l;r], which gives the network its linear terms.
    """

    def __init__(self, size: int) -> None:
        super().__init__()
        self.left, self.right = (nn.LSTM(size, STATE, batch_first=True) for _ in range(2))
        self.tensor = nn.Linear((2 * STATE + 1) ** 2, WIDTH, bias=False)

    def forward(self, pairs: Pairs) -> Tensor:
        states = torch.cat([self.left(pairs.lefts)[0].mean(1), self.right(pairs.rights)[0].mean(1)], 1)
        sums = states.new_zeros(len(pairs.sentences), 2 * STATE + 1)
        sums = sums.index_add(0, pairs.occurrence_of, pad(states, (0, 1), value=1))
        both = sums / sums[:, -1:].clamp(min=1)
        return torch.tanh(self.tensor((both[:, :, None] * both[:, None]).flatten(1)))


class Decomposition(nn.Module):
    """LDC (Wang et al. 2016): each word u is split into p, parallel to its best match in the other text, and
    the orthogonal u − p. One CNN, with a channel for each, composes both texts. A match must have a
    positive cosine.

    The filters are linear, so A p + B (u − p) is found as B u + (A − B) p, with no copy of the split vectors.
    """

    def __init__(self, size: int) -> None:
        super().__init__()
        self.parallel, self.orthogonal = (nn.Linear(size, 2 * FILTERS, bias=False) for _ in range(2))

    def forward(self, pairs: Pairs) -> Tensor:
        own, texts = pairs.mention_of, (pairs.paragraphs, pairs.sentences)
        rows = torch.arange(len(own), device=own.device), own
        lengths = [text.norm(dim=-1, keepdim=True) for text in texts]
        inverses = [length.sign() / length.clamp(min=1e-6) for length in lengths]
        difference, dots, composed = self.parallel.weight - self.orthogonal.weight, _dots(*texts, own), []
        for this, other, products in (0, 1, dots), (1, 0, dots.mT):
            extents, best = (products * inverses[other][rows[other]].mT).max(2)
            directions = texts[other] @ difference.T * inverses[other]
            places = rows[other][:, None] * directions.shape[1] + best
            matched = directions.flatten(0, 1).index_select(0, places.ravel()).unflatten(0, best.shape)
            responses = (
                self.orthogonal(texts[this]).index_select(0, rows[this]) + extents.relu()[..., None] * matched
            )
            composed.append(_pooled(responses, lengths[this].sign()[rows[this]]))
        return torch.cat([composed[0] * composed[1], (composed[0] - composed[1]).abs()], 1)


class Matching(nn.Module):
    """MPCM (Wang et al. 2016): cos(W_k ∘ u, W_k ∘ v) for each perspective k, averaged over the sentence's u.

    v is the whole paragraph (full matching), its closest word (max), or each of its words (mean).
    """

    def __init__(self, size: int) -> None:
        super().__init__()
        self.perspectives = nn.Parameter(1 + 0.3 * torch.randn(PERSPECTIVES, size))

    def forward(self, pairs: Pairs) -> Tensor:
        squares, own, paragraphs = self.perspectives**2, pairs.mention_of, pairs.paragraphs
        u, v = pairs.sentences, torch.cat([paragraphs.sum(1, keepdim=True), paragraphs], 1)
        u_scale, v_scale = ((text * text @ squares.T + 1e-8).rsqrt()[..., None] for text in (u, v))
        seen = (u[:, :, None] * squares * u_scale).transpose(1, 2).flatten(1, 2)
        cosines = _dots(v, seen, own).unflatten(2, (PERSPECTIVES, -1)) * v_scale
        full, words = cosines.split([1, paragraphs.shape[1]], 1)
        count = _present(paragraphs).sum(1, keepdim=True).clamp(min=1)
        closest = max_pool2d(words.permute(0, 2, 3, 1), (1, words.shape[1]))  # much faster than max
        matches = full[:, 0], closest[..., 0].relu(), words.sum(1) / count
        return _mean(torch.cat(matches, 1).mT, u.norm(dim=-1, keepdim=True)[own])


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
        self.sentence, self.paragraph = (nn.Linear(size, 2 * WIDTH, bias=False) for _ in range(2))
        self.fine, self.ldc, self.mpcm = FineContext(size), Decomposition(size), Matching(size)
        with torch.no_grad():  # all three start as one rotation, so the cosines mean something at once
            nn.init.orthogonal_(self.entity.weight, gain=2)
            for convolution in (self.sentence, self.paragraph):
                convolution.weight.mul_(0.1)[:WIDTH] = self.entity.weight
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
            sentences = _pooled(self.sentence(pairs.sentences), _present(pairs.sentences))[own]
            paragraphs = _pooled(self.paragraph(pairs.paragraphs), _present(pairs.paragraphs))
            found["cnn"] = torch.stack([_cosine(sentences, entities), _cosine(sentences, paragraphs)], 1)
        if "lstm" in self.parts:
            found["lstm"] = _cosine(self.fine(pairs)[own], entities)[:, None]
        if "ldc" in self.parts:
            found["ldc"] = self.ldc(pairs)
        if "mpcm" in self.parts:
            found["mpcm"] = self.mpcm(pairs)
        return found

    def forward(self, features: dict[str, Tensor]) -> Tensor:
        """LDC's composed vector is read as it is, and every similarity through the bins.

        The first lexical feature is a scaled log prior. It is added to the result, so that a network
        with little training gives the commonest sense.
        """
        scalars = torch.cat([values for name, values in features.items() if name != "ldc"], 1)
        composed = [features["ldc"]] if "ldc" in features else []
        learned = self.classifier(torch.cat([self.binning(scalars), *composed], 1))[:, 0]
        return learned + LOG_SCALE * (scalars[:, 0] - 0.8)
