"""Regression on covariates and lags, against least squares and closed forms."""

import itertools
import os
import subprocess
from pathlib import Path

import numpy as np
import pandas
import pytest
from numpy.testing import assert_allclose
from scipy import stats

import baum

MOVES = np.array([[0.95, 0.05], [0.1, 0.9]])
FORM = {"type": "regression", "covariates": ["x"], "lags": 2}
TABLES = {
    "intercepts": np.array([[0.0], [4]]),
    "slopes": np.array([[2.0], [-1]]),
    "lag_slopes": np.array([[0.5, 0.2], [-0.4, 0.1]]),
    "variances": np.array([[1], [0.25]]),
}


def truth(**settings):
    chain = {"start": [0.5, 0.5], "transition": {"probabilities": MOVES}}
    return baum.HMM(2, FORM | TABLES, **(chain | settings))


def data_of(steps, rng):
    x = rng.normal(size=steps)
    y = truth().sample(steps, seed=int(rng.integers(999)), covariates=x)[0][:, 0]
    return pandas.DataFrame({"x": x, "y": y})


def test_a_step_counts_only_if_its_inputs_are_known(rng):
    frame = data_of(40, rng)
    frame.loc[9, "y"] = frame.loc[30, "x"] = np.nan
    stuck = truth(start=[0, 1], transition={"probabilities": np.eye(2)})
    expected = [
        np.nansum(
            stats.norm.logpdf(
                part.y, 4 - part.x - 0.4 * part.y.shift() + 0.1 * part.y.shift(2), 0.5
            )
        )
        for part in (frame[:20], frame[20:21], frame[21:])
    ]
    assert_allclose(stuck.score_sequences(frame, [20, 1, 19]), expected, atol=1e-10)


@pytest.mark.parametrize("shift", [0, 1e8])
def test_one_state_is_least_squares(rng, shift):
    y = rng.normal(size=(500, 2)).cumsum(0) @ [[1, 0.5], [0, 1]]
    design = np.column_stack([np.ones(498), y[1:-1], y[:-2]])
    best = np.linalg.lstsq(design, y[2:], rcond=None)[0]
    model = baum.HMM(1, {"type": "regression", "lags": 2, "covariance": "full"}).fit(y + shift)
    assert_allclose(model.lag_slopes_[0], best[1:].T.ravel(), atol=1e-6)
    assert_allclose(model.covariances_[0], np.cov((y[2:] - design @ best).T, bias=True), atol=1e-6)


def test_a_frozen_intercept_and_a_repeated_covariate(rng):
    x = rng.normal(3, size=300)
    y = 1 + 2 * x + rng.normal(size=300)
    emission = {"type": "regression", "covariates": [1, 2], "intercepts": [0]}
    model = baum.HMM(1, emission, frozen=["emission.intercepts"]).fit(np.column_stack([y, x, x]))
    assert_allclose(model.slopes_.sum(), x @ y / (x @ x), rtol=1e-8)


@pytest.mark.parametrize("missing", [0, 0.05])
def test_parameters_are_recovered_and_saved(rng, missing):
    frame = data_of(20_000, rng)
    frame = frame.mask(rng.random(frame.shape) < missing)
    model = baum.HMM(2, FORM).fit(frame)
    assert np.diff(model.monitor_.history).min() > -1e-6
    for name, table in TABLES.items():
        assert_allclose(getattr(model, f"{name}_"), table, atol=0.07)
    model.save("model.yaml")
    assert baum.load("model.yaml").score(frame[["y", "x"]]) == model.score(frame)


def test_responses_that_are_missing_by_turns(rng):
    x = rng.normal(size=20_000)
    y = np.outer(x, [1, -2]) + rng.normal(size=(20_000, 2)) @ [[1, 0.8], [0, 0.6]]
    y[rng.random(y.shape) < 0.3] = np.nan
    emission = {"type": "regression", "covariates": [2], "covariance": "full"}
    model = baum.HMM(1, emission).fit(np.column_stack([y, x]))
    assert_allclose(model.slopes_, [[1, -2]], atol=0.05)
    assert_allclose(model.covariances_[0], [[1, 0.8], [0.8, 1]], atol=0.06)


def test_the_forecast_is_that_of_every_path(rng):
    frame, future = data_of(30, rng), rng.normal(size=4)
    now = truth().filter(frame)[-1]
    moments = np.zeros((2, 4))
    for first, *path in itertools.product(range(2), repeat=5):
        weight = now[first] * MOVES[[first, *path[:-1]], path].prod()
        # Each value, as a constant and a multiple of each step's standard noise.
        values = [np.eye(5)[0] * y for y in frame.y[-2:]]
        for step, state in enumerate(path):
            own = {name: table[state] for name, table in TABLES.items()}
            value = own["lag_slopes"] @ values[:-3:-1]
            value[0] += own["intercepts"][0] + own["slopes"][0] * future[step]
            value[1 + step] = np.sqrt(own["variances"][0])
            values.append(value)
            moments[:, step] += weight * np.array([value[0], value @ value])
    found = truth().forecast(frame, steps=4, covariates=future)
    assert_allclose(found.mean[:, 0], moments[0])
    assert_allclose(found.sd[:, 0], np.sqrt(moments[1] - moments[0] ** 2))


def test_the_command_samples_forecasts_and_streams(command):
    truth().save("model.yaml")
    Path("x.csv").write_text("x\n" + "".join(f"{n % 7}\n" for n in range(3000)))
    assert "--covariates" in command("sample", "model.yaml", "--length", 5, status=2)
    covariates = ("--covariates", "x.csv")
    assert "3000 rows" in command("sample", "model.yaml", "--length", 3001, *covariates, status=2)
    drawn = command("sample", "model.yaml", "--length", 3000, "--sequences", 2, *covariates)
    assert drawn.startswith("sequence\tstep\tstate\tvalue\tx\n")
    Path("drawn.tsv").write_text(drawn)
    rows = command("forecast", "model.yaml", "drawn.tsv", "--steps", 2, *covariates).splitlines()
    assert (len(rows), rows[0].split()[-2:]) == (5, ["mean(value)", "sd(value)"])

    words = [os.environ["BAUM_PROGRAM"], "filter", "model.yaml", "-", "data.type=table"]
    streamed = subprocess.run(words, input=drawn, capture_output=True, text=True, check=True).stdout
    whole = command("filter", "model.yaml", "drawn.tsv")
    assert_allclose(*(np.loadtxt(text.splitlines()[1:]) for text in (streamed, whole)), atol=1e-10)


def test_a_sample_starts_at_its_level():
    emission = {
        "type": "regression",
        "lags": 1,
        "intercepts": [100],
        "lag_slopes": [0.9],
        "variances": [1],
    }
    model = baum.HMM(1, emission, start=[1], transition={"probabilities": [[1]]})
    assert abs(model.sample(1)[0].item() - 1000) < 6


def test_a_walk_whose_drift_switches(rng):
    drifts = 3 * (np.cumsum(rng.random(1500) < 0.05) % 2) - 1
    model = baum.HMM(2, {"type": "regression", "lags": 1}).fit(rng.normal(drifts, 0.5).cumsum())
    assert_allclose(model.intercepts_, [[-1], [2]], atol=0.3)


def test_a_far_forecast_after_a_gap_keeps_its_spread():
    emission = {
        "type": "regression",
        "covariates": [1],
        "intercepts": [1e9],
        "slopes": [1],
        "variances": [4],
    }
    model = baum.HMM(1, emission, start=[1], transition={"probabilities": [[1]]})
    assert_allclose(model.forecast(np.array([[1e9, 0], [np.nan, 0]]), covariates=[3]).sd, [[2]])
