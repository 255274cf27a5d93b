"""Agreement with hmmlearn from the same start, with its priors off."""

import numpy as np
import pytest
from hmmlearn import hmm
from hmmlearn.base import BaseHMM
from numpy.testing import assert_allclose, assert_array_equal

import baum

SHAPES = [
    ("categorical", 1, 3),
    ("categorical", 3, 5),
    ("categorical", 17, 40),
    ("gaussian", 2, 1),
    ("gaussian", 5, 3),
    ("spherical", 3, 4),
    ("full", 2, 1),
    ("full", 3, 6),
    ("tied", 4, 3),
    ("poisson", 3, 2),
    ("multinomial", 3, 4),
]
# For the discrete families: hmmlearn's letters and attributes, and our attributes.
TABLES = {
    "categorical": ("e", "emissionprob_", "emissionprob_"),
    "multinomial": ("e", "emissionprob_", "emissionprob_"),
    "poisson": ("l", "lambdas_", "rates_"),
}


def random_peer(rng, family, states, width, **options):
    options |= {"init_params": "", "tol": -np.inf, "random_state": int(rng.integers(999))}
    if family == "categorical":
        peer = hmm.CategoricalHMM(states, **options)
        peer.emissionprob_ = rng.dirichlet(np.ones(width), states)
    elif family == "multinomial":
        peer = hmm.MultinomialHMM(states, n_trials=7, **options)
        peer.emissionprob_, peer.n_features = rng.dirichlet(np.ones(width), states), width
    elif family == "poisson":
        peer = hmm.PoissonHMM(states, **options)
        peer.lambdas_ = rng.uniform(0.5, 20, (states, width))
    else:
        form = "diag" if family == "gaussian" else family
        peer = hmm.GaussianHMM(states, form, covars_prior=0, covars_weight=0, **options)
        peer.means_, peer.n_features = rng.normal(0, 2, (states, width)), width
        roots, variances = (
            rng.normal(size=(states, width, width)),
            rng.uniform(0.5, 2, (states, width)),
        )
        matrices = roots @ roots.transpose(0, 2, 1) / width + np.eye(width) / 2
        peer.covars_ = {
            "diag": variances,
            "spherical": variances[:, 0],
            "full": matrices,
            "tied": matrices[0],
        }[form]
    moves = rng.random((states, states)) * (rng.random((states, states)) > 0.3)
    moves += np.eye(states) + 0.3 * np.roll(np.eye(states), 1, 1)
    peer.startprob_, peer.transmat_ = rng.dirichlet(np.ones(states)), moves / moves.sum(1)[:, None]
    return peer


def data_from(peer, rng):
    lengths = [1, *rng.integers(2, 90, 44)]
    return peer.sample(sum(lengths))[0], lengths


@pytest.mark.parametrize("shape", SHAPES)
@pytest.mark.parametrize("inference", ["scaled", "log_space"])
def test_scores_posteriors_and_paths(rng, shape, inference):
    peer = random_peer(rng, *shape)
    model = baum.from_hmmlearn(peer, inference=inference)
    x, lengths = data_from(peer, rng)
    assert_allclose(model.score(x, lengths), peer.score(x, lengths), rtol=1e-12)
    assert_allclose(model.predict_proba(x, lengths), peer.predict_proba(x, lengths), atol=1e-10)
    (ours, our_path), (theirs, their_path) = model.decode(x, lengths), peer.decode(x, lengths)
    assert_allclose(ours, theirs, rtol=1e-12)
    # Symbols repeat, so two paths can tie, and then rounding chooses.
    assert np.mean(our_path == their_path) >= (0.9 if shape[0] in TABLES else 1)
    peer.algorithm = "map"
    assert_array_equal(baum.from_hmmlearn(peer).predict(x, lengths), peer.predict(x, lengths))


@pytest.mark.parametrize("shape", SHAPES)
@pytest.mark.parametrize("params", ["stmcel", "tm", "sel"])
def test_em_iterates(rng, shape, params):
    params = "".join(c for c in params if c in "st" + TABLES.get(shape[0], ["mc"])[0])
    peer = random_peer(rng, *shape, n_iter=6, params=params)
    x, lengths = data_from(peer, rng)
    model = baum.from_hmmlearn(peer, trainer={"max_iterations": 6, "tolerance": 0}).fit(x, lengths)
    peer.fit(x, lengths)
    assert_allclose(model.monitor_.history[:6], peer.monitor_.history, rtol=1e-10)
    for name in ["startprob_", "transmat_"] + ([] if shape[0] in TABLES else ["means_"]):
        assert_allclose(getattr(model, name), getattr(peer, name), rtol=1e-7, atol=1e-10)
    _, theirs, ours = TABLES.get(shape[0], ("c", "covars_", "covars_"))
    # Once fitted, hmmlearn repeats each spherical matrix for every column.
    expected = getattr(peer, theirs)[
        :: shape[2] if shape[0] == "spherical" and "c" in params else 1
    ]
    assert_allclose(getattr(model, ours), expected, rtol=1e-7, atol=1e-10)


@pytest.mark.parametrize(
    "family", ["categorical", "gaussian", "spherical", "full", "tied", "poisson"]
)
def test_criteria_where_no_entry_is_zero(rng, family):
    peer = random_peer(rng, family, 3, 4)
    peer.transmat_ = rng.dirichlet(np.ones(3), 3)
    x, lengths = data_from(peer, rng)
    model = baum.from_hmmlearn(peer)
    assert_allclose(
        [model.aic(x, lengths), model.bic(x, lengths)], [peer.aic(x, lengths), peer.bic(x, lengths)]
    )


def test_parameters_are_assigned_the_same_way(rng):
    peer, model = hmm.GaussianHMM(2), baum.HMM(2, "gaussian")
    for either in (peer, model):
        either.startprob_ = np.array([0.6, 0.4])
        either.transmat_ = np.array([[0.7, 0.3], [0.2, 0.8]])
        either.means_ = np.array([[0.0, 1], [3, -3]])
        either.covars_ = np.array([[1.0, 2], [0.5, 1]])
    x, states = model.sample(50)
    assert (x.shape, states.shape) == ((50, 2), (50,))
    assert_allclose(model.score(x), peer.score(x))
    assert (model.n_components, model.n_features) == (2, 2)


def test_families_that_we_lack_are_refused_by_name(rng):
    x = rng.normal(size=(60, 2))
    with pytest.raises(baum.InputError, match="BaseHMM"):
        baum.from_hmmlearn(BaseHMM(2))
    with pytest.raises(baum.NotFittedError):
        baum.from_hmmlearn(hmm.GaussianHMM(2))
    one_column = hmm.GaussianHMM(2, "full").fit(x[:, :1])
    assert_allclose(baum.from_hmmlearn(one_column).score(x[:, 0]), one_column.score(x[:, :1]))
