"""Priors, variational Bayes and Gibbs sampling, against closed forms, enumeration and hmmlearn."""

import itertools
from pathlib import Path

import numpy as np
import pandas
import pytest
from hmmlearn import vhmm
from numpy.testing import assert_allclose, assert_array_equal
from scipy import special, stats

import baum

MOVES = np.array([[0.8, 0.2], [0.3, 0.7]])
CHAIN = {"start": [0.6, 0.4], "transition": {"probabilities": MOVES, "pseudocount": 0.7}}
NORMAL = {"means": 0.5, "weight": 0.3, "variances": 1.5, "degrees": 4}
FORMS = ["diagonal", "spherical", "full", "tied"]


def passes(name, count, **keys):
    return {"type": name, "max_iterations": count, "tolerance": 0, **keys}


def gaussian(form, width=2, **keys):
    spreads = {
        "diagonal": {"variances": np.ones((2, width))},
        "spherical": {"variances": [1, 1]},
        "full": {"covariances": [np.eye(width)] * 2},
        "tied": {"covariances": np.eye(width)},
    }
    means = np.outer([-1, 1.5], np.ones(width))
    return {"type": "gaussian", "covariance": form, "means": means, **spreads[form], **keys}


FAMILIES = {
    "categorical": {
        "type": "categorical",
        "probabilities": [[0.7, 0.2, 0.1], [0.1, 0.3, 0.6]],
        "pseudocount": 0.4,
    },
    "bernoulli": {
        "type": "bernoulli",
        "probabilities": [[0.2, 0.3], [0.9, 0.6]],
        "pseudocount": 0.4,
    },
    "poisson": {"type": "poisson", "rates": [[1, 2], [5, 4]], "prior": {"rates": 3, "shape": 0.8}},
    **{form: gaussian(form, prior=NORMAL) for form in FORMS},
}


def log_beta(counts):
    return np.sum(special.gammaln(counts)) - np.sum(special.gammaln(np.sum(counts, -1)))


def normal_evidence(groups):
    """log P(groups) where each has its own mean and all share a covariance; and its mean."""
    width, weight, degrees = groups[0].shape[1], NORMAL["weight"], NORMAL["degrees"]
    first = degrees * NORMAL["variances"] * np.eye(width)
    scale, count, total = first.copy(), sum(map(len, groups)), 0
    for gaps in (group - NORMAL["means"] for group in groups):
        scale += gaps.T @ gaps - np.outer(gaps.sum(0), gaps.sum(0)) / (weight + len(gaps))
        total += width / 2 * np.log(weight / (weight + len(gaps)))
    for sign, own, matrix in ((1, degrees + count, scale), (-1, degrees, first)):
        total += sign * (
            special.multigammaln(own / 2, width) - own / 2 * np.linalg.slogdet(matrix)[1]
        )
    return total - count * width / 2 * np.log(np.pi), scale / (degrees + count - width - 1)


def given_path(family, x, z):
    """log P(x | z) with the parameters integrated out, and their posterior means."""
    groups = [x[z == state] for state in range(2)]
    sizes, sums = np.array([[len(g)] for g in groups]), np.array([g.sum(0) for g in groups])
    if family == "categorical":
        counts = 0.4 + np.array([np.bincount(group[:, 0], minlength=3) for group in groups])
        means = {"probabilities": counts / counts.sum(1, keepdims=True)}
        return log_beta(counts) - log_beta(np.full((2, 3), 0.4)), means
    if family == "bernoulli":
        evidence = special.betaln(0.4 + sums, 0.4 + sizes - sums) - special.betaln(0.4, 0.4)
        return evidence.sum(), {"probabilities": (0.4 + sums) / (0.8 + sizes)}
    if family == "poisson":
        shape, rate = 0.8 + sums, 0.8 / 3 + sizes
        evidence = (
            special.gammaln(shape)
            - shape * np.log(rate)
            - special.gammaln(0.8)
            + 0.8 * np.log(0.8 / 3)
        )
        return evidence.sum() - special.gammaln(x + 1).sum(), {"rates": shape / rate}
    sharing = {
        "diagonal": [[group[:, [column]]] for group in groups for column in range(2)],
        "spherical": [[group[:, [0]], group[:, [1]]] for group in groups],
        "full": [[group] for group in groups],
        "tied": [groups],
    }
    evidence, spreads = zip(*map(normal_evidence, sharing[family]), strict=True)
    means = (sums + NORMAL["weight"] * NORMAL["means"]) / (sizes + NORMAL["weight"])
    spread = "covariances" if family in ("full", "tied") else "variances"
    return sum(evidence), {"means": means, spread: np.ravel(spreads)}


def chain_counts(z, stickiness=0):
    moves = 0.7 + stickiness * np.eye(2)
    np.add.at(moves, (z[:-1], z[1:]), 1)
    return 0.7 + np.eye(2)[z[0]], moves


def log_joint(family, x, z, stickiness=0):
    start, moves = chain_counts(z, stickiness)
    prior = log_beta([0.7, 0.7]) + log_beta(0.7 + stickiness * np.eye(2))
    return given_path(family, x, z)[0] + log_beta(start) + log_beta(moves) - prior


@pytest.mark.parametrize("family", FAMILIES)
def test_with_every_state_known_the_bound_is_the_evidence(rng, family):
    chain = CHAIN | {"transition": CHAIN["transition"] | {"stickiness": 3}}
    model = baum.HMM(2, FAMILIES[family], **chain, trainer="variational")
    x, z = model.sample(40, seed=rng.integers(99))
    bound = model.fit(x, labels=z).monitor_.objectives[-1]
    assert_allclose(bound, log_joint(family, x, z, 3), rtol=1e-11)
    moves = chain_counts(z, 3)[1]
    assert_allclose(model.transmat_, moves / moves.sum(1, keepdims=True))


@pytest.mark.parametrize("kind", ["dense", "graph", "second_order"])
def test_so_it_is_with_ends_and_a_forbidden_move(kind):
    z = np.array([0, 0, 1, 1, 1, 0, 1, 1])
    moves = np.array([[0.5, 0.4], [0, 0.8]])
    tables = {
        "dense": {"probabilities": moves},
        "graph": {"edges": [[0, 0, 0.5], [0, 1, 0.4], [1, 1, 0.8]]},
        "second_order": {"first_moves": moves, "probabilities": [moves, moves]},
    }
    model = baum.HMM(
        2,
        {"type": "categorical", "probabilities": np.eye(2)},
        start=[1, 0],
        end=[0.1, 0.2],
        transition={"type": kind, **tables[kind], "pseudocount": 0.7},
        trainer="variational",
    )
    # For each state: moving or ending, and then the choice among its moves.
    rows = {
        "second_order": [
            ([3, 0], [4.2, 0.7]),
            ([3, 2], [2.1, 0.7]),
            ([1, 1], [0.7] * 2),
            ([0, 1], [0.7] * 2),
        ],
    }.get(kind, [([1, 2, 0], [0.7] * 3), ([3, 2], [0.7] * 2)])
    expected = sum(log_beta(np.add(*row)) - log_beta(row[1]) for row in rows)
    assert_allclose(model.fit(z, [5, 3]).monitor_.objectives[-1], expected, rtol=1e-11)


@pytest.mark.parametrize("family", FAMILIES)
def test_gibbs_matches_the_enumerated_posterior(rng, family):
    trainer = {"type": "gibbs", "max_iterations": 12_000, "burn_in": 100}
    model = baum.HMM(2, FAMILIES[family], **CHAIN, trainer=trainer, seed=rng.integers(99))
    x = model.sample(7)[0]
    # Two labels tell the states apart, so that their posteriors differ.
    paths = [np.array([0, *middle, 1]) for middle in itertools.product(range(2), repeat=5)]
    shares = special.softmax([log_joint(family, x, z) for z in paths])
    expected = {}
    for share, z in zip(shares, paths, strict=True):
        start, moves = chain_counts(z)
        own = {f"emission.{key}": mean for key, mean in given_path(family, x, z)[1].items()}
        own |= {
            "start": start / start.sum(),
            "transition.probabilities": moves / moves.sum(1, keepdims=True),
        }
        for name, mean in own.items():
            expected[name] = expected.get(name, 0) + share * np.ravel(mean)
    summary = model.fit(x, labels=[0, *[None] * 5, 1]).draws_.summary()
    exact = np.concatenate(
        [np.resize(expected[name], model.draws_[name][0, 0].size) for name in model.draws_]
    )
    errors = summary["sd"] / np.sqrt(summary["effective_draws"])
    assert np.all(np.abs(summary["mean"] - exact) < 5 * errors) and np.all(
        errors < 0.03 * summary["sd"]
    )
    assert_allclose(model.transmat_, model.draws_["transition.probabilities"].mean((0, 1)))


@pytest.mark.parametrize(
    "trainer", [{"type": "gibbs", "max_iterations": 5000}, {"type": "variational", "draws": 8000}]
)
def test_intervals_are_those_of_the_closed_form(rng, trainer):
    x = rng.normal(3, 2, (12, 1))
    model = baum.HMM(1, {"type": "gaussian", "prior": NORMAL}, trainer=trainer).fit(x)
    degrees, weight = NORMAL["degrees"] + 12, NORMAL["weight"] + 12
    scale = normal_evidence([x])[1].item() * (degrees - 2)
    centre = (x.sum() + NORMAL["weight"] * NORMAL["means"]) / weight
    exact = {
        "emission.means": stats.t(degrees, centre, np.sqrt(scale / degrees / weight)),
        "emission.variances": stats.invgamma(degrees / 2, scale=scale / 2),
    }
    for name, posterior in exact.items():
        assert_allclose(
            posterior.cdf(np.ravel(model.draws_.interval(name, 0.8))), [0.1, 0.9], atol=0.015
        )


@pytest.mark.parametrize("family", ["categorical", "diagonal", "full", "tied"])
def test_the_bound_agrees_with_hmmlearn_at_every_iteration(rng, family):
    width = 1 if family == "diagonal" else 2  # hmmlearn's bound treats a diagonal as a full matrix
    emission = (
        FAMILIES[family] if family == "categorical" else gaussian(family, width, prior=NORMAL)
    )
    ours = baum.HMM(2, emission, **CHAIN, trainer=passes("variational", 15))
    x, lengths = ours.sample(300, seed=rng.integers(99))[0], [100, 200]

    # hmmlearn starts from a posterior: the prior, and the expectations under our starting values.
    found = ours.forward_backward(x, lengths)
    weights = np.vstack([own.marginals for own in found])
    sums = {"start": weights[[0, 100]].sum(0), "trans": sum(own.pairs.sum(0) for own in found)}
    settings = {"n_iter": 15, "tol": -np.inf, "init_params": ""}
    if family == "categorical":
        peer, constant = vhmm.VariationalCategoricalHMM(2, n_features=3, **settings), 0
        peer.emissionprob_prior_ = np.full((2, 3), 0.4)
        sums["obs"] = weights.T @ np.eye(3)[x[:, 0]]
    else:
        peer = vhmm.VariationalGaussianHMM(2, family.replace("diagonal", "diag"), **settings)
        constant = x.size / 2 * np.log(2 * np.pi)  # which hmmlearn leaves out
        peer.means_prior_, peer.beta_prior_ = np.full((2, width), 0.5), np.full(2, 0.3)
        peer.dof_prior_ = 4.0 if family == "tied" else np.full(2, 4.0)
        peer.scale_prior_ = (
            6
            * {"diagonal": np.ones((2, 1)), "full": np.array([np.eye(2)] * 2), "tied": np.eye(2)}[
                family
            ]
        )
        sums |= {"post": weights.sum(0), "obs": weights.T @ x, "obs**2": weights.T @ x**2}
        sums["obs*obs.T"] = np.einsum("tk,ti,tj->kij", weights, x, x)
    peer.startprob_prior_, peer.transmat_prior_ = np.full(2, 0.7), np.full((2, 2), 0.7)
    peer._do_mstep(sums)
    peer.fit(x, lengths)
    assert_allclose(
        np.add(ours.fit(x, lengths).monitor_.objectives[1:], constant),
        peer.monitor_.history,
        rtol=1e-10,
    )


@pytest.mark.parametrize("family", FAMILIES)
@pytest.mark.parametrize("trainer", ["baum_welch", "squarem", "viterbi_training", "variational"])
@pytest.mark.parametrize("frozen", [None, 0, -1])
def test_the_objective_never_falls_under_a_prior(rng, family, trainer, frozen):
    chain = {
        "start": [0.5, 0.5],
        "end": [0.1, 0.1],
        "transition": {"probabilities": 0.9 * MOVES, "pseudocount": 2, "stickiness": 5},
    }
    tables = [
        key for key in FAMILIES[family] if key not in ("type", "covariance", "prior", "pseudocount")
    ]
    held = [] if frozen is None else [f"emission.{tables[frozen]}"]
    model = baum.HMM(2, FAMILIES[family], **chain, frozen=held, trainer=passes(trainer, 25))
    sequences = [x.astype(float) for x in model.sample(30, 6, seed=rng.integers(99))[0]]
    for x in sequences:
        x[rng.random(x.shape) < 0.15] = np.nan
    monitor = model.fit(np.vstack(sequences), list(map(len, sequences))).monitor_
    assert (
        np.diff(monitor.objectives).min() > -1e-9 and monitor.objectives[-1] > monitor.objectives[0]
    )
    assert monitor.objectives[-1] != monitor.history[-1]
    assert_allclose(
        monitor.history[-1], model.score(np.vstack(sequences), list(map(len, sequences)))
    )


@pytest.mark.parametrize(
    "trainer",
    ["supervised", "baum_welch", "online_em", "viterbi_training", "squarem", "variational"],
)
def test_every_em_trainer_adds_the_priors_to_its_counts(rng, trainer):
    chain = CHAIN | {"transition": CHAIN["transition"] | {"stickiness": 3}}
    model = baum.HMM(2, FAMILIES["full"], **chain, trainer=trainer)
    x, z = model.sample(30, seed=rng.integers(99))
    model.fit(x, labels=z)
    moves, expected = chain_counts(z, 3)[1], given_path("full", x, z)[1]
    assert_allclose(model.transmat_, moves / moves.sum(1, keepdims=True))
    assert_allclose(model.means_, expected["means"])
    degrees = NORMAL["degrees"] + np.bincount(z, minlength=2)[:, None, None]
    assert_allclose(
        model.covariances_, expected["covariances"].reshape(2, 2, 2) * (degrees - 3) / degrees
    )


@pytest.mark.parametrize("trainer", ["variational", {"type": "gibbs", "max_iterations": 200}])
@pytest.mark.parametrize("form", FORMS)
def test_the_default_prior_follows_the_datas_units_and_spares_narrow_states(rng, trainer, form):
    z = np.arange(2000) // 7 % 2
    x = rng.normal(1e4 * z[:, None], 1, (2000, 2))
    for scale, shift in ((1, 0), (1e-6, 0), (1, 1e9)):
        model = baum.HMM(2, {"type": "gaussian", "covariance": form}, trainer=trainer).fit(
            x * scale + shift
        )
        assert_allclose((model.means_ - shift) / scale, [[0, 0], [1e4, 1e4]], atol=0.15)
        assert_allclose(model.covars_ / scale**2, [np.eye(2)] * 2, atol=0.2)


@pytest.mark.parametrize("form", ["diagonal", "full"])
@pytest.mark.parametrize(
    ("steps", "mean", "sd", "digits"), [(50, 10, 0.05, 9), (400, 10, 0.2, 1), (12, 100, 1, 9)]
)
def test_the_default_prior_spares_a_state_that_is_narrow_rare_or_rounded(
    rng, form, steps, mean, sd, digits
):
    own = rng.normal(mean, sd, steps).round(digits)
    x = np.insert(rng.normal(0, 2, 1000).round(digits), 500, own)
    model = baum.HMM(2, {"type": "gaussian", "covariance": form}, trainer="variational").fit(x)
    assert np.diff(model.monitor_.objectives).min() > -1e-8
    draws = model.set_params(trainer="gibbs").fit(x).draws_
    lower, upper = draws.interval(list(draws)[-1], 0.9)
    assert lower[1].item() < own.var() < upper[1].item()


def test_the_default_prior_spares_a_burst_of_counts(rng):
    burst = rng.poisson(30, 10)
    model = baum.HMM(2, "poisson", trainer="variational").fit(
        np.insert(rng.poisson(0.05, 2000), 500, burst)
    )
    assert_allclose(model.rates_[1], burst.mean(), rtol=0.01)


@pytest.mark.parametrize("form", FORMS)
def test_the_bound_never_falls_while_it_lowers_the_default_prior(rng, form):
    for states in (2, 3, 5):
        z = np.cumsum(rng.random(200) < 0.1) % 3
        x = rng.normal(rng.normal(0, 9, (3, 2))[z], np.array([[0.01], [1], [3]])[z])
        model = baum.HMM(
            states,
            {"type": "gaussian", "covariance": form},
            trainer=passes("variational", 60, restarts=1),
        )
        assert np.diff(model.fit(x).monitor_.objectives).min() > -1e-8


def test_the_bound_chooses_the_true_number_of_states():
    x = baum.HMM(2, FAMILIES["poisson"], **CHAIN).sample(1500)[0]
    bounds = [
        baum.HMM(states, "poisson", trainer="variational").fit(x).monitor_.objectives[-1]
        for states in (1, 2, 3, 4)
    ]
    assert np.argmax(bounds) == 1


def test_a_prior_by_state_keeps_the_states_in_its_order(rng):
    x = rng.normal(np.repeat([0, 9, 0, 9], 30))
    for family, prior in (("gaussian", {"means": [8, 1]}), ("poisson", {"rates": [8, 1]})):
        model = baum.HMM(2, {"type": family, "prior": prior}).fit(np.abs(x).round())
        assert list(model.predict([0, 0, 9, 9])) == [1, 1, 0, 0]


def test_draws_are_renumbered_when_a_chain_exchanges_its_states(rng):
    x = rng.normal([-3, -3, -3, 3, 3, 3], 0.3)
    emission = {
        "type": "gaussian",
        "prior": {"means": 0, "weight": 0.5, "variances": 3, "degrees": 8},
    }
    trainer = {"type": "gibbs", "max_iterations": 6000}
    aligned = baum.HMM(2, emission, trainer=trainer).fit(x)
    mixed = baum.HMM(2, emission, trainer=trainer | {"align": False}).fit(x)
    assert np.ptp(aligned.means_) > 3 and np.ptp(mixed.means_) < 1.5
    assert_allclose(aligned.draws_["emission.means"].mean((0, 1)), aligned.means_)


def test_so_are_the_states_that_no_label_names(rng):
    x = rng.normal(np.repeat([-20, 0, 4], 8), 0.5)
    emission = {"type": "gaussian", "prior": {"variances": 2}}
    model = baum.HMM(3, emission, trainer={"type": "gibbs", "max_iterations": 20_000})
    means = model.fit(x, labels=[0, *[None] * 23]).means_[:, 0]
    assert means[0] < -19 and np.ptp(means[1:]) > 2.5


def test_a_run_saves_its_draws_and_their_intervals(command):
    words = ["run", "configs/nile.yaml", "--out", "run", "--replace"]
    command(
        *words, "trainer={type: gibbs, max_iterations: 500, thin: 2, chains: 3}", "--threads", 1
    )
    draws = pandas.read_table("run/draws.tsv")
    intervals = pandas.read_table("run/intervals.tsv", index_col=0)
    assert draws.shape == (600, 12) and list(draws.iteration[:2]) == [101, 103]
    low = draws["emission.means[0,volume]"]
    expected = [low.mean(), low.std(), *low.quantile([0.025, 0.5, 0.975])]
    assert_allclose(intervals.loc[low.name][:5], expected)
    assert 800 < expected[2] < 851 < expected[4] < 900 and intervals.r_hat.max() < 1.05
    command(
        *words, "trainer={type: gibbs, max_iterations: 500, thin: 2, chains: 3}", "--threads", 2
    )
    assert_array_equal(pandas.read_table("run/draws.tsv"), draws)
    command(*words)
    assert not Path("run/draws.tsv").exists() and not Path("run/intervals.tsv").exists()


@pytest.mark.parametrize(("memory", "steps"), [(0, 1000), (0.8, 1000), (0.95, 20_000)])
def test_effective_draws_are_those_of_an_autoregression(rng, memory, steps):
    noise = rng.normal(size=(steps, 8))
    series = np.array(list(itertools.accumulate(noise, lambda last, new: memory * last + new))).T
    summary = baum.Draws(series.reshape(-1, 1), 8, [("x", [1])], [("x", 0)]).summary()
    assert_allclose(
        summary["effective_draws"], series.size * (1 - memory) / (1 + memory), rtol=0.25
    )
    apart = series + 3 * series.std() * (np.arange(8)[:, None] == 0)
    assert (
        summary["r_hat"]
        < 1.03
        < 1.3
        < baum.Draws(apart.reshape(-1, 1), 8, [("x", [1])], [("x", 0)]).summary()["r_hat"]
    )


@pytest.mark.parametrize(
    ("settings", "cause"),
    [
        ({"transition": {"pseudocount": 0}}, "gibbs needs a pseudocount above 0"),
        ({"transition": {"type": "second_order", "smoothing": 1}}, "which `smoothing` is not"),
        ({"trainer": {"type": "gibbs", "burn_in": 1000}}, "less than max_iterations"),
        ({"trainer": {"type": "gibbs", "max_iterations": 10**13, "thin": 1}}, "memory"),
        ({"emission": {"type": "gaussian", "prior": {"mean": 0}}}, "did you mean 'means'"),
        ({"emission": {"type": "gaussian", "prior": {"means": [0, 1]}}}, r"is written \[\["),
        (
            {"emission": {"type": "gaussian", "prior": {"variances": [1, 2, 3]}}},
            "one for each column",
        ),
        ({"emission": {"type": "gaussian", "prior": {"variances": 0}}}, "above 0"),
        ({"emission": gaussian("full", prior={"degrees": 1})}, "degrees must be above 1"),
        ({"emission": gaussian("full")}, "lack only some of their values"),
    ],
)
def test_refusals(rng, settings, cause):
    x = rng.normal(size=(50, 2))
    x[3, 0] = np.nan
    with pytest.raises(baum.InputError, match=cause):
        baum.HMM(2, **{"emission": "gaussian", "trainer": "gibbs"} | settings).fit(x)
