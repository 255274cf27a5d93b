"""online_em on data that is kept on disk, and on data that comes later."""

import json
import logging
import os
import resource
import subprocess
from pathlib import Path

import numpy as np
import pandas
import pytest
import yaml
from numpy.testing import assert_allclose

import baum

ON_DISK = "trainer={type: online_em, megabytes: 0.05}"


def table(rng, sequences, steps):
    z = np.cumsum(rng.random(sequences * steps) < 0.1) % 2
    names = [f"s{row // steps}" for row in range(len(z))]
    tags = np.where(rng.random(len(z)) < 0.02, np.array(["low", "high"])[z], "")
    return pandas.DataFrame({"sequence": names, "x": rng.normal(3 * z), "tag": tags})


def run(config, *overrides, out="run"):
    return baum.run(config, overrides, out=out, replace=True)


@pytest.mark.parametrize(("sequences", "steps"), [(1500, 40), (1, 60_000), (7, 9000)])
@pytest.mark.parametrize("emission", ["gaussian", {"type": "regression", "lags": 2}])
def test_data_on_disk_gives_the_fit_and_the_files_that_it_would_in_memory(
    rng, command, sequences, steps, emission
):
    frame = table(rng, sequences, steps)
    frame.loc[::17, "x"] = np.nan
    # Sorted, so that no part of the file is like the whole.
    frame["x"] += np.linspace(0, 1, len(frame))
    frame.to_csv("x.csv", index=False)
    config = {
        "data": {"train": "x.csv", "columns": ["x"], "labels": "tag"},
        "model": {"emission": emission},
    }
    whole, streamed = (
        run(config, "trainer.restarts=2", out="whole").metrics["train"],
        run(config, ON_DISK).metrics["train"],
    )
    assert streamed["log_likelihood"] == pytest.approx(whole["log_likelihood"], abs=1)
    assert streamed["accuracy"] == pytest.approx(whole["accuracy"], abs=0.005)
    assert (streamed["sequences"], streamed["observations"]) == (sequences, len(frame))
    assert_allclose(streamed["log_likelihood"], baum.load("run").score(Path("x.csv")), rtol=1e-12)
    assert Path("run/segments.tsv").read_text() == command(
        "decode", "run", "x.csv", "--format", "segments"
    )


def test_symbols_that_the_sample_lacks_are_learnt_from_any_of_several_files(rng):
    words = np.array([f"w{number}" for number in range(400)])
    z = np.cumsum(rng.random((3000, 30)) < 0.1, 1) % 2
    lines = [
        " ".join(row) for row in words[np.minimum(rng.geometric(0.05, z.shape), 199) + 200 * z]
    ]
    Path("a.txt").write_text("\n".join(lines[:20]))
    Path("b.txt").write_text("\n".join([*lines[20:], "zebra w1"]))
    config = {
        "data": {"train": ["a.txt", "b.txt"]},
        "model": {"states": 2, "emission": "categorical"},
    }
    whole, streamed = run(config, out="whole"), run(config, ON_DISK)
    assert list(streamed.model.symbols_) == list(whole.model.symbols_)
    assert (
        streamed.metrics["train"]["log_likelihood"] > whole.metrics["train"]["log_likelihood"] - 20
    )


def test_the_sample_has_the_few_labels_a_rare_state_and_a_late_column(rng):
    z = np.cumsum(rng.random(150_000) < 0.1) % 2
    z[70_100:70_400] = 2
    frame = pandas.DataFrame(
        {"sequence": np.arange(len(z)) // 500, "x": rng.normal(np.array([0, 5, 30])[z])}
    )
    frame["late"] = np.where(frame.index > 149_900, rng.normal(size=len(z)), np.nan)
    frame["tag"] = np.where(frame.sequence == 1, np.array(["low", "mid", ""])[z], "")
    frame.to_csv("x.csv", index=False)
    config = {
        "data": {"train": "x.csv", "columns": ["x", "late"], "labels": "tag"},
        "model": {"states": ["mid", "rare", "low"], "emission": "gaussian"},
    }
    for seed in range(3):
        assert_allclose(
            run(config, ON_DISK, f"seed={seed}").model.means_[:, 0], [5, 30, 0], atol=0.3
        )


def test_a_prior_weighs_the_same_against_data_on_disk(rng):
    table(rng, 1000, 50).to_csv("x.csv", index=False)
    emission = {"type": "gaussian", "prior": {"variances": 4, "degrees": 3000}}
    config = {
        "data": {"train": "x.csv", "columns": ["x"]},
        "model": {"states": 2, "emission": emission},
    }
    assert_allclose(run(config, ON_DISK).model.means_, run(config).model.means_, atol=0.01)


@pytest.mark.parametrize("apart", [1, 20_000])
def test_interleaved_sequences_are_held_in_memory_with_a_notice(rng, caplog, apart):
    frame = table(rng, 1, 60_000)
    frame["sequence"] = frame.index // apart % 2
    frame.to_csv("x.csv", index=False)
    config = {
        "data": {"train": "x.csv", "columns": ["x"]},
        "model": {"states": 2, "emission": "gaussian"},
    }
    with caplog.at_level(logging.WARNING):
        assert run(config, ON_DISK, "trainer.restarts=1").metrics["train"]["sequences"] == 2
    assert "interleaved" in caplog.text


def test_a_bad_value_far_into_the_file_is_named(rng):
    Path("x.txt").write_text("1 2 3\n" * 30_000 + "4 five\n")
    with pytest.raises(baum.InputError, match="x.txt:30001"):
        run({"data": {"train": "x.txt"}, "model": {"states": 2, "emission": "poisson"}}, ON_DISK)


def test_a_file_larger_than_the_memory_allowed():
    limit = 40 << 20
    Path("x.txt").write_text(("0 1 " * 12 + "7 9 " * 13 + "\n") * (limit // 90))
    Path("c.yaml").write_text("{data: {train: x.txt}, model: {states: 2, emission: poisson}}")

    def limited(trainer):
        words = ["run", "c.yaml", "--out", "run", "--threads", "1", f"trainer={trainer}"]
        cap = lambda: resource.setrlimit(resource.RLIMIT_DATA, (limit, limit))  # noqa: E731
        return subprocess.run(
            [os.environ["BAUM_PROGRAM"], *words], preexec_fn=cap, capture_output=True
        )

    assert Path("x.txt").stat().st_size > limit and limited("baum_welch").returncode != 0
    assert (
        limited("{type: online_em, megabytes: 4, max_iterations: 2, restarts: 2}").returncode == 0
    )
    assert_allclose(baum.load("run").rates_.ravel(), [0.5, 8], rtol=0.01)


def test_new_data_counts_as_much_as_the_old(rng):
    old, new = rng.normal(0, 1, (3000, 1)), rng.normal(4, 2, (1000, 1))
    model = baum.HMM(1, "gaussian").partial_fit(old).partial_fit(new, [10] * 100)
    assert_allclose(
        [model.means_.item(), model.variances_.item()],
        [np.r_[old, new].mean(), np.r_[old, new].var()],
    )
    assert model.monitor_.stop_reason == "continued"
    means = model.means_
    assert model.set_params(trainer={"max_iterations": 0}).partial_fit(new).means_ == means


def test_what_the_first_data_lacks_is_not_ruled_out():
    model = baum.HMM(["x", "y"], {"type": "categorical", "symbols": ["a", "b", "c"]}, end=True)
    model.partial_fit(list("aabb"), labels=list("xxyy"))
    model.partial_fit(list("bbca"), labels=list("yyxx"))
    assert_allclose(model.emissionprob_, [[0.75, 0, 0.25], [0, 1, 0]], atol=1e-9)
    assert_allclose(model.transmat_, [[0.5, 0.25], [0.25, 0.5]], atol=1e-9)


def test_the_command_goes_on_from_a_run_as_python_does(rng, command):
    symbols = 6000  # enough for the statistics to go to a file of their own
    for name in ("old", "new"):
        np.save(f"{name}.npy", rng.integers(symbols, size=(30, 50, 1)))
    model = {"states": 2, "emission": {"type": "categorical", "symbols": list(range(symbols))}}
    Path("c.yaml").write_text(
        json.dumps({"data": {"train": "old.npy"}, "model": model, "trainer": "online_em"})
    )
    command("run", "c.yaml", "trainer.max_iterations=3", "--out", "first")
    command("run", "first", "data.train=new.npy", "--out", "second")
    command("run", "second/config.yaml", "--out", "again")
    expected = baum.load("first").partial_fit(Path("new.npy")).emissionprob_
    assert_allclose(baum.load("second").emissionprob_, expected, rtol=1e-12)
    assert_allclose(baum.load("again").emissionprob_, expected, rtol=1e-12)
    assert yaml.safe_load(Path("second/model.yaml").read_text())["memory"]["steps"] == 3000
    assert "memory=null" in command(
        "run", "first", "data.train=new.npy", "model.start=[0.3,0.7]", status=2
    )


def test_partial_fit_never_forgets_in_silence(rng):
    x = rng.normal(size=100)
    with pytest.raises(baum.InputError, match="online_em"):
        baum.HMM(2, "gaussian", trainer="gibbs").partial_fit(x)
    with pytest.raises(baum.InputError, match="would forget"):
        baum.HMM(2, "gaussian").fit(x).partial_fit(x)
    model = baum.HMM(2, "gaussian", trainer="online_em").fit(x).partial_fit(x)
    model.means_ = [0, 1]
    with pytest.raises(baum.InputError, match="would forget"):
        model.partial_fit(x)
