"""Pseudo-residuals and bootstrap intervals."""

import numpy as np
import pandas
import pytest
from numpy.testing import assert_allclose
from scipy import stats

import baum

START, MOVES = np.array([0.3, 0.7]), np.array([[0.9, 0.1], [0.2, 0.8]])
CHAIN = {"start": START, "transition": {"probabilities": MOVES}}


def normal(means, variances):
    return {"type": "gaussian", "means": means, "variances": variances}


# Each one's block, and both states' distribution functions.
CONTINUOUS = [
    (normal([0, 3], [1, 4]), stats.norm([0, 3], [1, 2]).cdf),
    (normal([1e9, 1e9 + 3], [1, 4]), stats.norm([1e9, 1e9 + 3], [1, 2]).cdf),
    (normal([0, 1e-3], [1e-18, 1e-8]), stats.norm([0, 1e-3], [1e-9, 1e-4]).cdf),
    (
        {"type": "student_t", "means": [0, 3], "scales": [1, 2], "degrees": [1.5, 30]},
        stats.t([1.5, 30], [0, 3], [1, 2]).cdf,
    ),
    (
        {"type": "gamma", "shapes": [0.3, 9], "scales": [2, 0.5]},
        stats.gamma([0.3, 9], scale=[2, 0.5]).cdf,
    ),
    (
        {"type": "von_mises", "means": [0, 0], "concentrations": [0.5, 20]},
        stats.vonmises([0.5, 20]).cdf,
    ),
    (
        {
            "type": "mixture",
            "weights": [[0.99, 0.01], [0.5, 0.5]],
            "of": [normal([0, 3], [1, 1]), normal([9, 5], [0.01, 1])],
        },
        lambda x: (
            stats.norm([0, 3]).cdf(x) * [0.99, 0.5]
            + stats.norm([9, 5], [0.1, 1]).cdf(x) * [0.01, 0.5]
        ),
    ),
]
OTHERS = [
    {"type": "poisson", "rates": [0.5, 40]},
    {"type": "poisson", "rates": [1e8, 1.0001e8]},
    {"type": "bernoulli", "probabilities": [0.1, 0.7]},
    {"type": "categorical", "probabilities": [[0.7, 0.3, 0], [0.1, 0.2, 0.7]]},
    {"type": "gamma", "shapes": [2, 9], "scales": [2, 0.5], "zeros": [0.4, 0.01]},
    {"type": "multinomial", "trials": 9, "probabilities": [[0.7, 0.2, 0.1], [0.1, 0.2, 0.7]]},
    {
        "type": "regression",
        "lags": 1,
        "intercepts": [0, 2],
        "lag_slopes": [0.8, -0.3],
        "variances": [1, 0.3],
    },
    {
        "type": "gaussian",
        "covariance": "full",
        "means": [[0, 0], [2, 1]],
        "covariances": [[[1, 0.8], [0.8, 1]], [[2, 0], [0, 1]]],
    },
]


def predicted(model, x):
    return np.vstack([START, model.filter(x)[:-1] @ MOVES])


def assert_standard_normal(residuals):
    for column in residuals.T:
        values = column[~np.isnan(column)]
        assert len(values) > 0.99 * len(column)
        assert stats.kstest(values, "norm").pvalue > 1e-5
        assert abs(np.corrcoef(values[1:], values[:-1])[0, 1]) < 4.5 / np.sqrt(len(values))


@pytest.mark.parametrize("emission, cdf", CONTINUOUS)
def test_residuals_are_the_quantiles_of_the_forecast(rng, emission, cdf):
    model = baum.HMM(2, emission, **CHAIN, seed=int(rng.integers(1e9)))
    x = model.sample(500)[0].reshape(-1, 1)
    expected = stats.norm.ppf((predicted(model, x) * cdf(x)).sum(1))
    assert_allclose(model.residuals(x)[:, 0], expected, atol=1e-5)


def test_a_count_falls_within_its_own_probability_and_an_outlier_far_out(rng):
    model = baum.HMM(2, {"type": "poisson", "rates": [2, 9]}, **CHAIN)
    x = rng.poisson(5, (300, 1))
    low, high = (
        (predicted(model, x) * stats.poisson([2, 9]).cdf(own)).sum(1) for own in (x - 1, x)
    )
    places = stats.norm.cdf(model.residuals(x)[:, 0])
    assert np.all((low - 1e-9 <= places) & (places <= high + 1e-9))
    far = baum.HMM(2, normal([0, 3], [1, 4]), **CHAIN).residuals([0, -1e6, np.nan, 1e6])[1:, 0]
    assert_allclose(far, [-7.034, np.nan, 7.034], atol=1e-3)


@pytest.mark.parametrize("emission", OTHERS)
def test_the_residuals_of_a_true_model_are_standard_normal(rng, emission):
    model = baum.HMM(2, emission, **CHAIN, seed=int(rng.integers(1e9)))
    assert_standard_normal(model.residuals(model.sample(4000)[0]))


@pytest.mark.parametrize(
    "transition",
    [
        {
            "type": "semi_markov",
            "probabilities": [[0, 1], [1, 0]],
            "durations": [[0, 0.1, 0.9], [0.5, 0.5]],
        },
        {
            "type": "logistic",
            "columns": ["gate"],
            "intercepts": [[0, -1], [-1, 0]],
            "slopes": {"gate": [[0, 3], [-3, 0]]},
        },
    ],
)
def test_also_with_inner_states_and_covariates_and_not_under_a_wrong_model(rng, transition):
    emission = normal([0, 4], [1, 1])
    model = baum.HMM(2, emission, start=START, transition=transition, seed=int(rng.integers(1e9)))
    gates = pandas.DataFrame(
        {"gate": rng.normal(size=4000)} if "columns" in transition else {}, index=range(4000)
    )
    x = model.sample(4000, covariates=gates if "columns" in transition else None)[0].ravel()
    assert_standard_normal(model.residuals(gates.assign(x=x)))
    with pytest.raises(AssertionError):
        assert_standard_normal(baum.HMM(2, emission, **CHAIN).residuals(x))


def test_a_run_writes_them():
    done = baum.run("configs/nile.yaml", ["diagnostics.residuals=true"])
    volumes = pandas.read_csv("configs/data/nile.csv").volume
    assert_allclose(done.table("residuals").volume, done.model.residuals(volumes)[:, 0])


def bootstrap(frame, model, count, **keys):
    frame.to_csv("x.csv", index=False)
    config = {
        "data": {"train": "x.csv", "columns": ["x"]},
        "model": model,
        "diagnostics": {"bootstrap": count},
    }
    return (
        baum.run(config, [f"{key}={value}" for key, value in keys.items()])
        .table("bootstrap")
        .set_index("parameter")
    )


def test_intervals_cover_the_truth_at_about_their_rate(rng):
    truth = {
        "emission.means[0,x]": 0,
        "emission.means[1,x]": 3,
        "emission.variances[1,x]": 2,
        "transition.probabilities[0,1]": 0.1,
        "transition.probabilities[1,0]": 0.2,
    }
    model = baum.HMM(2, normal([0, 3], [1, 2]), **CHAIN, seed=int(rng.integers(1e9)))
    covered = []
    for _ in range(40):
        frame = pandas.DataFrame({"x": model.sample(600)[0].ravel()})
        table = bootstrap(
            frame, {"states": 2, "emission": "gaussian"}, 100, **{"trainer.restarts": 3}
        )
        covered += [
            table.lower_95[name] <= value <= table.upper_95[name] for name, value in truth.items()
        ]
    assert 0.84 <= np.mean(covered) < 0.995


def test_the_spread_of_a_mean_counts_only_the_values_that_are_present(rng):
    x = rng.normal(size=400)
    x[rng.permutation(400)[:300]] = np.nan
    table = bootstrap(
        pandas.DataFrame({"x": x, "other": 0}), {"states": 1, "emission": "gaussian"}, 1000
    )
    assert_allclose(table.sd["emission.means[0,x]"], np.nanstd(x) / 10, rtol=0.1)


def test_states_that_trade_places_are_matched_back(rng):
    # Their means are the same, so an order by means would mix the variances.
    model = baum.HMM(2, normal([0, 0], [1, 50]), **CHAIN, seed=int(rng.integers(1e9)))
    table = bootstrap(
        pandas.DataFrame({"x": model.sample(1000)[0].ravel()}),
        {"states": 2, "emission": "gaussian"},
        100,
    )
    variances = table.filter(like="variances", axis=0).sort_values("estimate")
    assert variances.upper_95.iloc[0] < 2 and variances.lower_95.iloc[1] > 25


def test_the_interval_of_an_angle_may_span_the_seam(rng):
    x = rng.vonmises(np.pi, 8, 200)
    table = bootstrap(pandas.DataFrame({"x": x}), {"states": 1, "emission": "von_mises"}, 300)
    assert_allclose(table.sd["emission.means[0,x]"], np.sqrt(1 / (200 * 7.5)), rtol=0.3)


def test_one_wild_count_leaves_the_other_residuals_as_they_are():
    model = baum.HMM(
        1, {"type": "poisson", "rates": [5]}, start=[1], transition={"probabilities": [[1]]}
    )
    assert_allclose(model.residuals([5, 12, 1e9]), model.residuals([5, 12, 90]), atol=1e-9)
