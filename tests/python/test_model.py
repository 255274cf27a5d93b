import copy
import errno
import itertools
import logging
import os
import pickle
import signal
import subprocess
import sys
import threading
from concurrent.futures import ThreadPoolExecutor
from pathlib import Path

import numpy as np
import pandas as pd
import pytest
import tomllib
from numpy.testing import assert_allclose, assert_array_equal
from sklearn.base import clone
from sklearn.model_selection import GridSearchCV

import baum

DAYS = ["game", "game", "sleep"]


@pytest.fixture
def x(rng):
    return rng.normal(np.tile(np.repeat([0.0, 4], 20), 8))


@pytest.fixture
def weather():
    return baum.load("configs/weather.yaml")


def test_forward_backward_agrees_with_enumeration(weather):
    seen = [weather.symbols_.tolist().index(day) for day in DAYS]
    joint = np.zeros((3, 3, 3))
    for path in itertools.product(range(3), repeat=3):
        moves = weather.transmat_[path[:-1], path[1:]].prod()
        joint[path] = weather.startprob_[path[0]] * moves * weather.emissionprob_[path, seen].prod()
    result, posterior = weather.forward_backward(DAYS), joint / joint.sum()
    assert_allclose(result.log_likelihood, np.log(joint.sum()))
    assert_allclose(result.pairs, [posterior.sum(2), posterior.sum(0)])
    assert_allclose(
        result.marginals, [posterior.sum((1, 2)), posterior.sum((0, 2)), posterior.sum((0, 1))]
    )
    assert_allclose(
        np.exp(result.log_forward + result.log_backward), result.marginals * joint.sum()
    )
    assert_allclose(weather.filter(DAYS)[-1], result.marginals[-1])
    assert [one.pairs.shape for one in weather.forward_backward([DAYS, ["eat"]])] == [
        (2, 3, 3),
        (0, 3, 3),
    ]


def test_forecast(weather, x):
    forecast = weather.forecast(DAYS, steps=2)
    assert_allclose(
        forecast.states[1], weather.filter(DAYS)[-1] @ weather.transmat_ @ weather.transmat_
    )
    assert_allclose(forecast.symbols, forecast.states @ weather.emissionprob_)
    model = baum.HMM(2, "gaussian").fit(x)
    forecast = model.forecast(x, [100, 220], steps=3)
    assert forecast.sd.shape == (2, 3, 1)
    assert_allclose(forecast.mean, forecast.states @ model.means_)


def test_samples_are_the_commands(weather, command):
    observed, states = weather.sample(5, 2, seed=4)
    rows = [
        line.split("\t")
        for line in command(
            "sample", "configs/weather.yaml", "--length", 5, "--sequences", 2, "seed=4"
        ).splitlines()[1:]
    ]
    assert [row[2:] for row in rows] == np.column_stack(
        [np.concatenate(states), np.concatenate(observed)]
    ).tolist()


def test_a_saved_model_serves_python_and_the_command(x, command):
    model = baum.HMM(["no", "010"], "gaussian", end=True, decoder="posterior").fit(x, [160, 160])
    model.save("model.yaml")
    np.save("x.npy", x)
    assert float(command("score", "model.yaml", "x.npy").split()[-1]) == model.score(x)
    loaded = baum.load("model.yaml")
    assert loaded.decode(x)[0] == model.decode(x)[0]
    assert_array_equal(loaded.endprob_, model.endprob_)
    assert loaded.states_.tolist() == ["no", "010"]


def test_large_tables_are_saved_as_npy(rng):
    table = rng.dirichlet(np.ones(6000), 2)
    model = baum.HMM(
        2,
        {"type": "categorical", "probabilities": table},
        start=[1, 0],
        transition={"probabilities": np.eye(2)},
    )
    model.save("big.yaml")
    assert_array_equal(np.load("big.yaml.emission.probabilities.npy"), table)
    assert_array_equal(baum.load("big.yaml").emissionprob_, table)
    table[1, 7] = np.nan
    with pytest.raises(baum.InputError, match="emission.probabilities.*finite"):
        clone(model).score([0])


def test_run_is_the_commands(command):
    run = baum.run("configs/nile.yaml", ["model.states=3"])
    command("run", "configs/nile.yaml", "model.states=3", "--out", "theirs")
    assert (run.folder / "model.yaml").read_text() == Path("theirs/model.yaml").read_text()
    assert run.model.score(Path("configs/data/nile.csv")) == run.metrics["train"]["log_likelihood"]
    assert "3 states" in str(run)
    config = {
        "data": {"train": "configs/data/nile.csv", "columns": ["volume"]},
        "model": {"states": 2, "emission": "gaussian"},
    }
    assert baum.run(config, out="mine").metrics["train"]["log_likelihood"] == pytest.approx(
        -629.8045
    )


def test_pickle_and_copies(x):
    model = baum.HMM(2, "gaussian", seed=3).fit(x)
    for twin in (pickle.loads(pickle.dumps(model)), copy.deepcopy(model), copy.copy(model)):
        assert (twin.score(x), twin.bic(x), twin.monitor_) == (
            model.score(x),
            model.bic(x),
            model.monitor_,
        )
        twin.means_ = [[7], [8]]
        assert twin.score(x) < model.score(x)
    assert pickle.loads(pickle.dumps(baum.HMM(2, "gaussian"))).fit(x).monitor_.converged


def test_scikit_learn(x):
    model = baum.HMM(2, "gaussian", trainer={"restarts": 2}).fit(x)
    twin = clone(model)
    assert twin.get_params() == model.get_params()
    assert not hasattr(twin, "means_")
    assert twin.set_params(trainer__max_iterations=1).fit(x).monitor_.iter == 1
    assert model.trainer == {"restarts": 2}
    assert GridSearchCV(model, {"states": [1, 2]}, cv=2).fit(x).best_params_ == {"states": 2}


def test_settings_keep_or_drop_a_fit(x):
    model = baum.HMM(2, "gaussian").fit(x)
    means = model.means_
    assert_array_equal(model.set_params(decoder="posterior", threads=1).means_, means)
    assert_array_equal(model.fit(x).means_, means)
    model.states = 3
    with pytest.raises(baum.NotFittedError, match="fit"):
        model.score(x)


def test_changes_are_never_silently_lost(x):
    model = baum.HMM(2, "gaussian").fit(x)
    with pytest.raises(ValueError, match="read-only"):
        model.transmat_[0, 0] = 1
    with pytest.raises(AttributeError, match="n_iter"):
        model.n_iter = 5
    model.mean_ = [[0], [1]]
    with pytest.raises(baum.InputError, match="did you mean 'means'"):
        model.score(x)


def test_a_zero_that_was_learnt_still_counts_as_free():
    x = [0, 1] * 20
    model = baum.HMM(
        emission={"type": "categorical"}, trainer={"type": "supervised", "smoothing": 0}
    ).fit(x, labels=x)
    model.save("model.yaml")
    assert model.aic(x) == baum.load("model.yaml").aic(x) == 2 * (1 + 2 + 2)


def test_assigned_values_outlast_other_settings(x):
    model = baum.HMM(2, "gaussian")
    model.means_, model.transmat_ = [4, 0], [[1, 0], [0.5, 0.5]]
    model.set_params(start=[0, 1], emission__variances=[1, 1]).fit(x)
    assert model.transmat_[0, 1] == 0


def test_labelled_pandas_parameters_go_by_name():
    moves = pd.DataFrame([[0.9, 0.1], [0.4, 0.6]], index=["b", "a"], columns=["b", "a"])
    emission = {
        "type": "gaussian",
        "means": pd.DataFrame({"x": {"b": 5, "a": 0}}),
        "variances": [1, 1],
    }
    model = baum.HMM(
        ["a", "b"],
        emission,
        start=pd.Series({"b": 0.9, "a": 0.1}),
        transition={"probabilities": moves},
    )
    assert_array_equal(
        np.c_[model.startprob_, model.transmat_, model.means_],
        [[0.1, 0.6, 0.4, 0], [0.9, 0.1, 0.9, 5]],
    )


def test_successive_samples_differ_unless_seeded(weather):
    first, second = (weather.sample(n_samples=30)[1].tolist() for _ in range(2))
    assert first != second
    assert first == baum.load("configs/weather.yaml").sample(30)[1].tolist()
    assert_array_equal(weather.sample(30, seed=1)[0], weather.sample(30, random_state=1)[0])


@pytest.mark.parametrize("work", ["model.fit(x)", "[model.score(x) for _ in range(10**9)]"])
def test_python_may_exit_while_a_daemon_thread_works(work):
    script = f"""
import threading, time, numpy as np, baum
x = np.random.default_rng(0).normal(size=3000)
model = baum.HMM(3, "gaussian", trainer=dict(max_iterations=1)).fit(x)
model.trainer = dict(tolerance=0, max_iterations=10**9)
threading.Thread(target=lambda: {work}, daemon=True).start()
time.sleep(0.05)
"""
    for _ in range(5):  # where the thread is at that moment varies
        subprocess.run([sys.executable, "-c", script], check=True, timeout=60)


def test_errors_are_ordinary_exceptions(x, weather):
    for settings, cause in [
        ({"emission": "gausian"}, "emission: unknown emission 'gausian'; did you mean 'gaussian'"),
        ({"start": [0.5, 0.4]}, "start sums to 0.9"),
        ({"trainer": {"max_iteration": 2}}, "trainer.max_iteration: .*'max_iterations'"),
        ({"emission": {"type": "gaussian", "means": [np.nan, 0]}}, "emission.means: .*finite"),
        ({"states": object()}, "not object"),
        ({"data": {"colums": ["x"]}}, "'columns'"),
        ({"threads": 0}, "at least 1"),
    ]:
        with pytest.raises(ValueError, match=cause):
            baum.HMM(**{"states": 2, "emission": "gaussian", **settings}).fit(x)
    with pytest.raises(baum.InputError, match="absent.yaml: cannot open"):
        baum.load("absent.yaml")
    with pytest.raises(OSError, match="cannot write") as caught:
        weather.save("no/such/folder.yaml")
    assert caught.value.errno == errno.ENOENT


def test_notices_go_to_logging(caplog):
    with caplog.at_level(logging.WARNING, "baum"):
        baum.HMM(2, "gaussian").fit([3.0] * 20)
    assert "floor" in caplog.text


def test_a_model_file_loads_no_library(weather):
    weather.save("model.yaml")
    Path("model.yaml").write_text(Path("model.yaml").read_text() + "plugins: [absent]\n")
    assert baum.load("model.yaml").plugins is None
    with pytest.raises(baum.InputError, match="no plugin folder"):
        baum.load("model.yaml", plugins=["absent"])


@pytest.mark.parametrize("threads", [1, 2])
def test_ctrl_c_stops_an_endless_fit_and_keeps_the_old_one(x, threads):
    model = baum.HMM(2, "gaussian", threads=threads).fit(x)
    before = model.score(x)
    model.trainer = {"max_iterations": 10**12, "tolerance": 0, "prune": False}
    # The timer is a Python thread, so it fires only because the fit has released the GIL.
    threading.Timer(0.2, os.kill, [os.getpid(), signal.SIGINT]).start()
    with pytest.raises(KeyboardInterrupt):
        model.fit(x)
    assert model.score(x) == before


def test_one_model_serves_many_threads(x):
    model = baum.HMM(2, "gaussian").fit(x)
    with ThreadPoolExecutor(4) as pool:
        scores = set(pool.map(lambda _: model.score(x, [8] * 40), range(200)))
    assert scores == {model.score(x, [8] * 40)}


def test_the_package_has_one_version(source):
    assert (
        tomllib.loads((source / "pyproject.toml").read_text())["project"]["version"]
        == baum.__version__
    )
