"""Held-out scores and confusion tables, against fits that are cut by hand."""

import itertools
from pathlib import Path

import numpy as np
import pandas
import pytest
from numpy.testing import assert_allclose
from scipy import stats

import baum

START = {"start": [0.5, 0.5], "transition": {"probabilities": [[0.8, 0.2], [0.3, 0.7]]}}
GIVEN = {
    "states": 2,
    "emission": {"type": "gaussian", "means": [0, 2], "variances": [1, 1]},
    **START,
}


def simulate(rng, lengths):
    z = np.cumsum(rng.random(sum(lengths)) < 0.15) % 2
    frame = pandas.DataFrame(
        {
            "sequence": np.repeat(range(len(lengths)), lengths),
            "x": rng.normal(3 * z),
            "z": np.array(["low", "high"])[z],
        }
    )
    frame.to_csv("x.csv", index=False)
    return frame


def run(model, validation=None, **data):
    return baum.run(
        {
            "data": {"train": "x.csv", "columns": ["x"], **data},
            "model": model,
            "validation": validation,
        }
    )


def test_leaving_out_each_sequence(rng):
    lengths = [30, 41, 25, 52]
    parts = np.split(simulate(rng, lengths).x.to_numpy(), np.cumsum(lengths)[:-1])
    done = run(GIVEN, {"folds": 4})
    by_hand = [
        baum.HMM(**GIVEN).fit(parts[:held] + parts[held + 1 :]).score(parts[held])
        for held in range(4)
    ]
    assert_allclose(sorted(done.table("folds").log_likelihood), sorted(by_hand))
    assert done.metrics["validation"] == {
        "log_likelihood": pytest.approx(sum(by_hand)),
        "observations": 148,
        "folds": 4,
    }
    assert done.metrics["train"] == run(GIVEN).metrics["train"]


@pytest.mark.parametrize("lengths", [[120], [50, 20, 50]])
@pytest.mark.parametrize(
    "block, bounds", [({"folds": 3}, [0, 40, 80, 120]), ({"holdout": 0.25}, [90, 120])]
)
def test_a_block_is_scored_given_the_rest(rng, lengths, block, bounds):
    x = simulate(rng, lengths).x.to_numpy()
    by_hand = []
    for first, end in itertools.pairwise(bounds):
        rest = x.copy()
        rest[first:end] = np.nan
        kept = [
            part for part in np.split(rest, np.cumsum(lengths)[:-1]) if not np.isnan(part).all()
        ]
        fitted = baum.HMM(**GIVEN).fit(kept)
        by_hand.append(fitted.score(x, lengths) - fitted.score(kept))
    assert_allclose(run(GIVEN, block | {"by": "block"}).table("folds").log_likelihood, by_hand)


def test_with_lags_a_block_counts_its_own_steps_alone(rng):
    x = simulate(rng, [90]).x.to_numpy()
    inputs, y, rows = np.c_[np.ones(88), x[1:-1], x[:-2]], x[2:], np.arange(2, 90)
    by_hand = []
    for first in (0, 30, 60):
        held = (rows >= first) & (rows < first + 30)
        seen = ~((rows >= first) & (rows < first + 32))
        errors = y - inputs @ np.linalg.lstsq(inputs[seen], y[seen], rcond=None)[0]
        by_hand.append(stats.norm.logpdf(errors[held], 0, errors[seen].std()).sum())
    done = run({"states": 1, "emission": {"type": "regression", "lags": 2}}, {"folds": 3})
    assert_allclose(done.table("folds").log_likelihood, by_hand)


@pytest.mark.parametrize("validation", ["null", "{folds: 4}"])
def test_the_choice_among_lags_does_not_depend_on_the_units(rng, validation):
    x, gaps = rng.normal(size=300), []
    for unit in (1e-4, 1e4):
        np.save("x.npy", x * unit)
        config = {"data": {"train": "x.npy"}, "model": {"states": 1, "emission": "regression"}}
        summary = baum.run(
            config, ["sweep.model.emission.lags=[1,3,10]", f"validation={validation}"]
        ).summary
        gaps.append(summary.filter(like="log_likelihood").diff()[1:])
    assert_allclose(*gaps, atol=1e-6)


def test_blocks_of_labelled_left_to_right_sequences():
    pandas.DataFrame({"x": np.arange(40) % 7, "z": np.repeat(["a", "b"], 20)}).to_csv("x.csv")
    model = {"emission": "gaussian", "transition": {"type": "graph", "topology": "left_to_right"}}
    with pytest.raises(baum.InputError, match="trainer=baum_welch"):
        run(model, {"folds": 4}, labels="z")
    config = {"data": {"train": "x.csv", "columns": ["x"], "labels": "z"}, "model": model}
    assert (
        baum.run(config, ["validation.folds=4", "trainer=baum_welch"]).metrics["validation"][
            "log_likelihood"
        ]
        < 0
    )


def test_counting_never_sees_the_labels_of_a_block(rng):
    frame = simulate(rng, [150])
    right = 0
    for first, end in itertools.pairwise([0, 50, 100, 150]):
        rest = frame.assign(sequence=frame.index >= end).drop(index=range(first, end))
        fitted = baum.HMM(emission="gaussian").fit(rest, labels="z")
        right += (fitted.predict(frame[["x"]]) == frame.z)[first:end].sum()
    assert (
        run({"emission": "gaussian"}, {"folds": 3}, labels="z").metrics["validation"]["accuracy"]
        == right / 150
    )


@pytest.mark.parametrize("states", [None, 3, ["high", "low"]])
def test_hidden_labels_are_matched_to_the_states(rng, states):
    frame = simulate(rng, [200, 100])
    done = run({"states": states, "emission": "gaussian"}, labels="z", hide_labels=True)
    unlabelled = run({"states": states or 2, "emission": "gaussian"})
    assert done.model.parameters_ == unlabelled.model.parameters_

    decoded = done.model.predict(frame[["sequence", "x"]])
    counts = pandas.crosstab(frame.z, decoded).reindex(columns=done.model.states_, fill_value=0)
    assert done.table("confusion").iloc[:, 2:].to_numpy().tolist() == counts.to_numpy().tolist()
    most = max(
        counts.iloc[0, a] + counts.iloc[1, b]
        for a, b in itertools.permutations(range(counts.shape[1]), 2)
    )
    assert done.metrics["train"]["accuracy"] == most / 300


def test_the_matching_comes_from_the_training_data(rng):
    frame = simulate(rng, [300])
    frame.assign(z=frame.z.map({"low": "high", "high": "low"})).to_csv("swapped.csv", index=False)
    metrics = run(
        {"emission": "gaussian"}, labels="z", hide_labels=True, test="swapped.csv"
    ).metrics
    assert metrics["train"]["accuracy"] > 0.85
    assert metrics["test"]["accuracy"] == pytest.approx(1 - metrics["train"]["accuracy"])


def test_a_symbol_that_only_one_fold_has(caplog):
    Path("x.txt").write_text("a b a\nb a a\na b c\n")
    config = {
        "data": {"train": "x.txt"},
        "model": {"states": 1, "emission": "categorical"},
        "validation": {"folds": 3},
    }
    assert baum.run(config).metrics["validation"]["log_likelihood"] is None
    assert "pseudocount" in caplog.text
    smoothed = baum.run(config, ["model.emission.pseudocount=1"]).table("folds").log_likelihood
    assert_allclose(smoothed.min(), np.log(5 * 3 * 1 / 9**3))


@pytest.mark.parametrize(
    "changes, message",
    [
        (["validation={folds: 3, by: sequence}"], "1 sequence, too few"),
        (["validation.folds=101"], "100 steps, too few"),
        (["validation={folds: 3, holdout: 0.1}"], "not both"),
        (["validation.fold=3"], "did you mean 'folds'"),
    ],
)
def test_mistakes(changes, message):
    with pytest.raises(baum.InputError, match=message):
        baum.run("configs/nile.yaml", changes)
