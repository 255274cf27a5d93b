"""Mixtures, against hmmlearn and against the textbook's update."""

import pickle

import numpy as np
import pytest
from hmmlearn import hmm
from numpy.testing import assert_allclose
from scipy import stats

import baum

CHAIN = {"start": [0.5, 0.5], "transition": {"probabilities": [[0.95, 0.05], [0.1, 0.9]]}}
WEIGHTS = np.array([[0.3, 0.7], [0.6, 0.4]])
MEANS = np.array([[-6.0, 0], [-2, 7]])


def gaussians(**settings):
    of = [{"means": means, "variances": [1, 0.5]} for means in MEANS.T]
    return baum.HMM(2, {"type": "mixture", "weights": WEIGHTS, "of": of}, **CHAIN, **settings)


@pytest.mark.parametrize("form", ["diag", "spherical", "full", "tied"])
def test_scores_and_posteriors_agree_with_hmmlearn(rng, form):
    x = rng.normal(size=(300, 3)) + rng.integers(4, size=(300, 1))
    peer = hmm.GMMHMM(2, 3, covariance_type=form, n_iter=2, random_state=0).fit(x)
    model = baum.from_hmmlearn(peer)
    assert_allclose(model.score(x), peer.score(x), rtol=1e-11)
    assert_allclose(model.predict_proba(x), peer.predict_proba(x), atol=1e-9)
    assert_allclose(model.means_, peer.means_)
    assert model.covars_.shape == (2, 3, 3, 3)


def test_an_iteration_is_the_textbooks(rng):
    model = gaussians(trainer={"max_iterations": 1})
    x = model.sample(500, seed=int(rng.integers(999)))[0][..., None]
    terms = WEIGHTS * stats.norm.pdf(x, MEANS, np.sqrt([[1], [0.5]]))
    shares = model.predict_proba(x[:, 0])[..., None] * terms / terms.sum(2, keepdims=True)
    means = (shares * x).sum(0) / shares.sum(0)
    model.fit(x[:, 0])
    assert_allclose(model.weights_, shares.sum(0) / shares.sum((0, 2))[:, None], rtol=1e-9)
    assert_allclose(model.means_[..., 0], means, rtol=1e-9)
    assert_allclose(
        model.variances_[..., 0], (shares * (x - means) ** 2).sum(0) / shares.sum(0), rtol=1e-9
    )


@pytest.mark.parametrize("is_labelled", [False, True])
def test_components_are_found_from_nothing(rng, is_labelled):
    x, states = gaussians().sample(8000, seed=int(rng.integers(999)))
    model = baum.HMM(2, {"type": "mixture", "components": 2}).fit(
        x, labels=states if is_labelled else None
    )
    found = np.sort(model.means_[..., 0]) if is_labelled else model.means_[..., 0]
    assert_allclose(found, MEANS, atol=0.2)
    assert model.score(x) > gaussians().score(x) - 3


def test_a_mixture_inside_a_product_is_told_apart(rng):
    import pandas

    rates = np.array([[1, 12], [30, 70]])
    states = np.arange(6000) // 100 % 2
    frame = pandas.DataFrame(
        {"x": rng.normal(5 * states), "n": rng.poisson(rates[states, rng.integers(2, size=6000)])}
    )
    parts = [
        {"type": "gaussian", "columns": ["x"]},
        {"type": "mixture", "columns": ["n"], "components": 2, "of": "poisson"},
    ]
    found = baum.HMM(2, {"type": "product", "parts": parts}).fit(frame).parameters_
    assert_allclose(
        np.hstack([part["rates"] for part in found["emission"]["parts"][1]["of"]]), rates, rtol=0.15
    )


def test_a_family_written_in_python_can_be_mixed(rng):
    baum.register_emission("waits")(Waits)
    x = rng.exponential(np.where(rng.random(5000) < 0.5, 1, 30))
    model = baum.HMM(
        1, {"type": "mixture", "components": 2, "of": "waits"}, trainer={"restarts": 2}
    ).fit(x)
    assert_allclose(model.scales_.ravel(), [1, 30], rtol=0.15)
    assert pickle.loads(pickle.dumps(model)).score(x) == model.score(x)


class Waits(baum.Emission):
    parameters = {"scales": "positive"}
    columns = 1

    def initial(self, mean, variance):
        return {"scales": mean}

    def log_densities(self, x):
        return -x / self.scales.T - np.log(self.scales.T)

    def statistics(self, x, weights):
        return [weights.sum(0), x[:, 0] @ weights]

    def update(self, statistics):
        return {"scales": statistics[1] / statistics[0]}


@pytest.mark.parametrize(
    ("keys", "cause"),
    [
        ({}, "needs `components`"),
        ({"components": 2, "of": {"means": [0, 1]}}, "would stay alike"),
        ({"components": 3, "of": ["gaussian", "student_t"]}, "lists 2 emissions"),
        ({"of": ["gaussian", "poisson"]}, "same kind"),
        ({"components": 3, "weights": WEIGHTS}, "needs 3"),
    ],
)
def test_bad_mixtures_are_refused(keys, cause):
    with pytest.raises(baum.InputError, match=cause):
        baum.HMM(2, {"type": "mixture", **keys}).fit([1, 2, 3, 4])


def test_many_components_are_found_from_labels(rng):
    centres = 6 * rng.permutation(np.mgrid[:4, :3].reshape(2, -1).T).reshape(2, 6, 2)
    states = np.arange(2000) // 50 % 2
    x = rng.normal(centres[states, rng.integers(6, size=2000)], 0.7)
    model = baum.HMM(2, {"type": "mixture", "components": 6}).fit(x, labels=states)
    gaps = np.linalg.norm(model.means_[:, :, None] - centres[:, None], axis=3)
    assert gaps.min(1).max() < 0.5


def test_components_without_values_part_beside_one_that_has_them(rng):
    of = [{"means": [0]}, "gaussian", "gaussian"]
    x = rng.normal(8 * rng.integers(3, size=900))
    model = baum.HMM(1, {"type": "mixture", "of": of}).fit(x)
    assert_allclose(np.sort(model.means_.ravel()), [0, 8, 16], atol=0.4)
    with pytest.raises(AttributeError, match="parts"):
        model.means_ = [[0]]


def test_states_whose_modes_are_interleaved_are_found(rng):
    states = np.cumsum(rng.random(3000) < 0.02) % 2
    centres = np.array([[0, 30, 40], [10, 20, 50]])
    x = rng.normal(centres[states, rng.integers(3, size=3000)])
    model = baum.HMM(2, {"type": "mixture", "components": 3}).fit(x)
    assert_allclose(model.means_[..., 0], centres, atol=0.3)
