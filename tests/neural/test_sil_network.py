"""Each part of Sil's network, against its formula written out."""

import pytest

torch = pytest.importorskip("torch")

from torch.nn.functional import cosine_similarity, normalize  # noqa: E402

from entlink.neural.sil_network import PARTS, Pairs, SilNetwork  # noqa: E402

SIZE = 6


@pytest.fixture
def pairs():
    """Two mentions with three and two candidates. The texts end in padding, and the last is empty."""
    torch.manual_seed(0)
    sentences, paragraphs = torch.randn(2, 5, SIZE), torch.randn(5, 4, SIZE)
    sentences[0, 3:] = paragraphs[1, 2:] = paragraphs[4] = 0
    sides, owners = torch.randn(2, 3, 4, SIZE), torch.tensor([0, 0, 0, 1, 1])
    entities, lexical = torch.randn(5, SIZE), torch.rand(5, 3)
    return Pairs(sentences, *sides, torch.tensor([0, 0, 1]), paragraphs, entities, lexical, owners)


def texts(pairs, candidate):
    both = pairs.sentences[pairs.mention_of[candidate]], pairs.paragraphs[candidate]
    return [text[text.any(1)] for text in both]


def test_ldc_composes_the_parallel_and_orthogonal_parts(pairs):
    ldc = SilNetwork(SIZE, 3).ldc

    def composed(text, other):
        match = normalize(other[(normalize(text) @ normalize(other).T).argmax(1)])
        parallel = (text * match).sum(1, keepdim=True).relu() * match
        first, second = (ldc.parallel(parallel) + ldc.orthogonal(text - parallel)).chunk(2, 1)
        return torch.tanh(first + torch.cat([second[1:], 0 * second[:1]])).mean(0)

    for candidate in range(4):
        sentence, paragraph = texts(pairs, candidate)
        a, b = composed(sentence, paragraph), composed(paragraph, sentence)
        torch.testing.assert_close(ldc(pairs)[candidate], torch.cat([a * b, (a - b).abs()]))


def test_mpcm_matches_in_full_by_max_and_by_mean(pairs):
    mpcm = SilNetwork(SIZE, 3).mpcm
    for candidate in range(4):
        sentence, paragraph = texts(pairs, candidate)
        u, v = (mpcm.perspectives[:, None] * text for text in (sentence, paragraph))
        cosines = cosine_similarity(u[:, :, None], v[:, None], dim=3)
        full = cosine_similarity(u, v.sum(1, keepdim=True), dim=2)
        matches, weights = torch.cat([full, cosines.amax(2).relu(), cosines.mean(2)]), sentence.norm(dim=1)
        torch.testing.assert_close(mpcm(pairs)[candidate], matches @ weights / weights.sum())


def test_the_fine_context_is_a_tensor_network_over_the_mean_of_the_occurrences(pairs):
    fine = SilNetwork(SIZE, 3).fine
    states = fine.left(pairs.lefts[:2])[0], fine.right(pairs.rights[:2])[0]
    both = torch.cat([*(side.mean((0, 1)) for side in states), torch.ones(1)])
    slices = fine.tensor.weight.unflatten(1, (len(both), -1))
    torch.testing.assert_close(fine(pairs)[0], torch.tanh(torch.einsum("i,kij,j->k", both, slices, both)))


def test_every_weight_gets_a_finite_gradient_and_a_part_left_out_none(pairs):
    for parts in (PARTS, PARTS[:2]):
        network = SilNetwork(SIZE, 3, parts)
        network(network.features(pairs)).sum().backward()
        for name, weights in network.named_parameters():
            if name.split(".")[0] in set(PARTS) - set(parts):
                assert weights.grad is None
            else:
                assert weights.grad.isfinite().all() and weights.grad.any(), name
