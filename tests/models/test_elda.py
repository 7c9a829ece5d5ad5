import numpy as np
import pytest
import scipy.sparse as sp
from hypothesis import given, settings
from hypothesis import strategies as st
from scipy.optimize import linear_sum_assignment, minimize
from scipy.special import gammaln, logsumexp, psi

from entlink.errors import InputError
from entlink.models import elda
from entlink.models.dirichlet import newton
from entlink.models.elda import ELDA
from entlink.parallel import workers


def planted(documents=400, topics=6, seed=0):
    rng = np.random.default_rng(seed)
    theta = rng.dirichlet(np.full(topics, 0.1), documents)
    phis = [rng.dirichlet(np.full(size, 0.05), topics) for size in (300, 120)]
    bags = [sp.csr_array(rng.multinomial(n, theta @ phi)) for n, phi in zip((80, 12), phis, strict=True)]
    return bags, phis, theta


def expected_logs(p):
    return psi(p) - psi(p.sum(axis=-1, keepdims=True))


def minus_divergence(prior, p):
    prior = np.broadcast_to(prior, p.shape)
    normalisers = gammaln(prior.sum(-1)).sum() - gammaln(prior).sum() - gammaln(p.sum(-1)).sum()
    return normalisers + gammaln(p).sum() + ((prior - p) * expected_logs(p)).sum()


def reference(model, words, entities):
    """The E-step and the bound as the formulas give them, dense and in float64."""
    bags = model.words, model.entities
    lambdas = [bag.counts.toarray().T.astype(float) + bag.floor for bag in bags]
    logs = np.hstack([expected_logs(p) for p in lambdas])
    bound = sum(minus_divergence(bag.prior, p) for bag, p in zip(bags, lambdas, strict=True))
    counts, gammas = np.zeros_like(logs), []
    for x in np.hstack([words.toarray(), entities.toarray()]):
        gamma = model.alpha + x.sum() / (2 * model.topics)
        for _ in range(100):
            joint = expected_logs(gamma)[:, None] + logs
            gamma = model.alpha + np.exp(joint - logsumexp(joint, axis=0)) @ x
        joint = expected_logs(gamma)[:, None] + logs
        counts += np.exp(joint - logsumexp(joint, axis=0)) * x
        bound += logsumexp(joint, axis=0) @ x + minus_divergence(model.alpha, gamma)
        gammas.append(gamma)
    return np.array(gammas), counts.T, bound


@pytest.mark.parametrize(("topics", "stochastic"), [(1, False), (7, False), (9, True)])
def test_kernel_equals_numpy(topics, stochastic):
    (words, entities), _, _ = planted(60)
    model = ELDA(topics, settle=0)
    model.partial_fit(words, entities, documents=60) if stochastic else model.fit(words, entities, passes=3)
    words, entities = words[:8], entities[:8]
    gamma, counts, bound = reference(model, words, entities)
    step = model._expect(elda._shards(model._join(words, entities)), elda.SERIAL)
    np.testing.assert_allclose(step.gammas[0], gamma, atol=2e-3)
    np.testing.assert_allclose(step.counts().toarray(), counts, atol=1e-3)
    assert model.bound(words, entities) == pytest.approx(bound, rel=1e-6)


@settings(derandomize=True, deadline=None, max_examples=25)
@given(
    st.integers(0, 999), st.integers(1, 40), st.integers(1, 20), st.booleans(), st.sampled_from([1e-3, 0.05])
)
def test_bound_never_falls(seed, documents, topics, learn, alpha):
    bags, _, _ = planted(documents, seed=seed)
    model = ELDA(topics, alpha=alpha, learn_priors=learn, seed=seed).fit(*bags, passes=15, tolerance=-1)
    assert len(model.bounds) == 15
    assert np.diff(model.bounds).min() >= 1e-6 * model.bounds[-1]  # float32 rounding
    assert model.bounds[-1] > model.bounds[0]


@pytest.mark.parametrize(("truth", "repeats"), [([0.05, 0.3, 2.0, 7.0], 1), ([0.02], 500), ([3.0], 4)])
def test_newton_agrees_with_an_optimiser(truth, repeats):
    rng = np.random.default_rng(0)
    drawn = np.repeat(truth, repeats) + rng.poisson(0.3, (50, len(truth) * repeats))
    logs = expected_logs(drawn).mean(axis=0)

    def loss(log_alpha):
        alpha = np.repeat(np.exp(log_alpha), repeats)
        return gammaln(alpha).sum() - gammaln(alpha.sum()) - alpha @ logs

    best = np.exp(minimize(loss, np.log(truth), method="Powell", tol=1e-12).x)
    for start in 0.01, 20.0:
        found = newton(np.full(len(truth), start), logs.reshape(-1, repeats).mean(axis=1), repeats)
        np.testing.assert_allclose(found, best, rtol=1e-3)


def test_learned_priors_maximise_the_bound():
    model = ELDA(6).fit(*planted()[0], passes=3)
    for bag in model.words, model.entities:
        best = bag.best_prior()
        bounds = [elda.Bag(bag.counts, best * scale, bag.floor).bound() for scale in (0.99, 1, 1.01)]
        assert np.argmax(bounds) == 1


@pytest.mark.parametrize("stochastic", [False, True])
def test_planted_topics_are_recovered(stochastic):
    (words, entities), phis, theta = planted()
    model = ELDA(6)
    if stochastic:
        batches = ((words[i : i + 100], entities[i : i + 100]) for i in [*range(0, 400, 100)] * 8)
        model.fit_stream(batches, documents=400)
    else:
        model.fit(words, entities, passes=30)
    order = linear_sum_assignment(phis[0] @ model.words.distributions(), maximize=True)[1]
    for phi, bag in zip(phis, (model.words, model.entities), strict=True):
        assert np.abs(phi - bag.distributions().T[order]).sum(axis=1).max() / 2 < 0.12
        assert all(bag.top(1)[k][0] in np.argsort(-phi[i])[:3] for i, k in enumerate(order))
    assert np.abs(model.transform(words)[:, order] - theta).sum(axis=1).mean() / 2 < 0.08


@pytest.mark.parametrize("threads", [True, False])
def test_workers_give_the_same_model(monkeypatch, threads):
    bags, _, _ = planted(100)
    whole = ELDA(4).fit(*bags, passes=3)
    monkeypatch.setattr(elda, "SHARD_SIZE", 1000)
    alone = ELDA(4).fit(*bags, passes=3)
    with workers(2, threads=threads) as pool:
        together = ELDA(4).fit(*bags, passes=3, workers=pool)
    assert together.bounds == alone.bounds == pytest.approx(whole.bounds, rel=1e-5)
    assert (together.entities.counts != alone.entities.counts).nnz == 0


def test_seven_million_entities_are_held_sparsely():
    (words, entities), _, _ = planted(30)
    entities.resize((30, 7_000_000))
    model = ELDA(128).fit(words, entities, passes=2)
    assert 0 < model.entities.counts.nnz < 20_000
    assert model.entities.vectors([0, 6_999_999]).sum(axis=1) == pytest.approx(1)


def test_empty_documents_get_the_prior():
    model = ELDA(3).fit(np.array([[2, 0], [0, 0], [0, 3]]))
    np.testing.assert_allclose(
        model.transform(np.zeros((1, 2)))[0], model.alpha / model.alpha.sum(), rtol=1e-5
    )
    assert model.transform(np.zeros((0, 2))).shape == (0, 3)
    assert np.isfinite(ELDA(2).fit(np.zeros((2, 0)), np.eye(2)).bounds).all()


@pytest.mark.parametrize(
    "mistake",
    [
        lambda: ELDA(0),
        lambda: ELDA(alpha=0),
        lambda: ELDA().transform(np.eye(2)),
        lambda: ELDA().fit(np.zeros((2, 2))),
        lambda: ELDA().fit(-np.eye(2)),
        lambda: ELDA().fit(np.eye(2), np.eye(3)),
        lambda: ELDA().fit(np.eye(2)).transform(np.eye(3)),
    ],
)
def test_mistakes(mistake):
    with pytest.raises(InputError):
        mistake()
