"""Sweeps: what is run, what is skipped, what fails, and how it is ranked."""

import json
import os
import shutil
from pathlib import Path

import numpy as np
import pytest
import yaml
from numpy.testing import assert_allclose

import baum

NILE = "configs/nile.yaml"


def stamps(folder):
    return {
        path.parent.name: path.stat().st_mtime_ns for path in Path(folder).glob("*-*/metrics.json")
    }


def configs(sweep):
    return [
        yaml.safe_load((sweep.folder / run / "config.yaml").read_text())
        for run in sweep.summary.run
    ]


def test_each_run_is_the_run_that_its_overrides_give():
    lists = ["sweep.model.states=[1,3]", "sweep.trainer=[squarem, {type: online_em, decay: 0.7}]"]
    sweep = baum.run(NILE, [*lists, "repeats=2"])
    assert len(sweep.summary) == 8 and list(sweep.summary.seed[:2]) == [1, 2]
    for _, row in sweep.summary.iterrows():
        alone = baum.run(
            NILE, [f"{key}={row[key]}" for key in ("model.states", "trainer", "seed")], threads=1
        )
        assert (alone.folder / "model.yaml").read_text() == (
            sweep.folder / row.run / "model.yaml"
        ).read_text()
        assert row["train.bic"] == alone.metrics["train"]["bic"]

    by_variant = sweep.summary.groupby(["model.states", "trainer"])["train.bic"].agg(
        ["mean", "std"]
    )
    assert_allclose(
        sweep.ranking[["train.bic", "train.bic.sd"]], by_variant.sort_values("mean"), atol=1e-9
    )
    assert sweep.best.metrics["train"]["bic"] == sweep.summary["train.bic"].min()


def test_the_shipped_sweeps_find_what_was_simulated(command):
    sweep = baum.run("configs/choose-states.yaml")
    assert sweep.model.n_components == 3 and sweep.ranking["validation.accuracy"][0] > 0.95
    assert len(command("chain", sweep.folder).splitlines()) == 4
    ranking = baum.run("configs/compare-trainers.yaml", ["repeats=1"]).ranking
    assert ranking.trainer.iloc[-1] == "viterbi_training"
    assert np.ptp(ranking["train.log_likelihood"][:5]) < 0.5


def test_overrides_and_untyped_keys_reach_every_run():
    swept = ["sweep.trainer=[baum_welch, {type: squarem, prune: false}]"]
    for change in ("trainer.restarts=3", "sweep.trainer.restarts=[3]"):
        assert [
            own["trainer"]["restarts"] for own in configs(baum.run(NILE, [*swept, change]))
        ] == [3, 3]
    config = yaml.safe_load(Path(NILE).read_text()) | {
        "trainer": {"restarts": 2},
        "sweep": {"model": {"states": [1, 2]}},
    }
    config["data"]["train"] = "configs/data/nile.csv"
    found = configs(baum.run(config, [*swept, "model.states=3"]))
    assert [(own["model"]["states"], own["trainer"]["restarts"]) for own in found] == [(3, 2)] * 2


def test_runs_that_read_the_data_differently_do_not_share_it():
    Path("counts.txt").write_text("1 2 10 11 1 0 12 9\n2 1 1 13 10\n")
    emissions = [
        "poisson",
        "categorical",
        "{type: categorical, symbols: [1, 2], unknown: missing}",
        "{type: regression, lags: 1}",
        "gaussian",
    ]
    data = "data={train: counts.txt}"
    summary = baum.run(NILE, [data, f"sweep.model.emission=[{', '.join(emissions)}]"]).summary
    alone = [
        baum.run(NILE, [data, "data.warm_up=1", f"model.emission={own}"]).metrics["train"][
            "log_likelihood"
        ]
        for own in emissions
    ]
    assert list(summary["train.log_likelihood"]) == alone


def test_only_what_is_new_or_changed_is_run():
    shutil.copy("configs/data/nile.csv", "a.csv")
    shutil.copy("configs/data/nile.csv", "b.csv")
    sweep = baum.run(NILE, ["sweep.data.train=[a.csv, b.csv]"])
    first = stamps(sweep.folder)
    longer = ["sweep.data.train=[a.csv, b.csv]", "repeats=2"]
    assert "4 runs" in str(baum.run(NILE, longer)) and len(stamps(sweep.folder)) == 4
    assert first.items() <= stamps(sweep.folder).items()

    with open("b.csv", "a") as file:
        file.write("1971,800\n")
    again = baum.run(NILE, longer)
    assert "2 finished earlier" in str(again)
    assert list(again.summary["train.observations"]) == [100, 100, 101, 101]
    assert "4 finished earlier" in str(baum.run(again.folder / "config.yaml", out=again.folder))
    assert "earlier" not in str(baum.run(NILE, longer, replace=True))


def test_a_changed_plugin_makes_another_run():
    built = Path(os.environ["BAUM_PROGRAM"]).parents[1] / "tests/fixtures/strangers/strangers.so"
    shutil.copy(built, "strangers.so")
    changes = ["plugins=[strangers.so]", "trainer={type: scripted, script: sinking}"]
    first = baum.run(NILE, changes)
    with open("strangers.so", "ab") as file:
        file.write(b"rebuilt")
    assert baum.run(NILE, changes).folder != first.folder


def test_a_failed_run_is_reported_and_the_rest_go_on(command):
    error = command("run", NILE, "sweep.trainer=[supervised, squarem]", "--out", "out", status=2)
    assert "the run trainer=supervised failed" in error and "needs labels" in error
    sweep = baum.run(NILE, ["sweep.trainer=[supervised, squarem]"], out="out")
    assert (
        list(sweep.summary.status) == ["failed", "ok"] and "needs labels" in sweep.summary.error[0]
    )
    assert list(sweep.ranking.trainer) == ["squarem", "supervised"]


@pytest.mark.parametrize(
    "changes, message",
    [
        (["sweep.model.states=[2, 0]"], "in the sweep's run model.states=0"),
        (["sweep.model.state=[2]"], "did you mean 'states'"),
        (["sweep.model.states=3"], "needs a list"),
        (["sweep=[1]"], "must be a map"),
        (["sweep.data.train=[configs/data/nile.csv, gone.csv]"], "cannot read gone.csv"),
        (["sweep.model.emission=[gaussian, bernoulli]"], "nile.csv:2"),
        (["sweep.trainer=[squarem, {type: squarem}]"], "are the same"),
        (["sweep.executor=[threads]"], "cannot be swept"),
        (["sweep.seed=[1, 2]", "repeats=2"], "not both"),
        (["sweep.model.states=[1, 2]", "repeats=9000000000000000000"], "limit is 100000"),
        (["repeats=2", "rank_by=test.accuracy"], "need data.test"),
        (["repeats=2", "rank_by=bic"], "rank_by must be one of"),
    ],
)
def test_mistakes_are_refused_before_anything_runs(changes, message):
    with pytest.raises(baum.InputError, match=message):
        baum.run(NILE, changes, out="out")
    assert not Path("out").exists()


def test_a_collapsed_fit_ranks_last_whatever_its_likelihood(rng):
    values = np.r_[rng.normal(size=100), np.full(30, 9.0)]
    Path("x.txt").write_text(" ".join(map(str, values)))
    sweep = baum.run(
        NILE, ["data={train: x.txt}", "sweep.model.states=[1, 2]", "trainer.restarts=1"]
    )
    assert list(sweep.ranking.collapsed) == [0, 1] and "collapsed" in str(sweep)
    assert sweep.ranking["train.bic"][1] < sweep.ranking["train.bic"][0]


def test_a_sweep_and_a_run_never_take_each_others_folders():
    baum.run(NILE, out="run")
    baum.run(NILE, ["repeats=1"], out="sweep")
    for changes, out in (([], "sweep"), (["repeats=1"], "run")):
        with pytest.raises(baum.InputError, match="holds something else"):
            baum.run(NILE, changes, out=out, replace=True)
    assert json.loads(Path("run/metrics.json").read_text())["restarts"] == 16


def test_a_sweeps_own_config_repeats_it_and_can_be_lengthened():
    first = baum.run(
        NILE, ["sweep.trainer=[{type: squarem, restarts: 2}, baum_welch]", "trainer.restarts=3"]
    )
    again = baum.run(first.folder / "config.yaml", ["repeats=2"], out=first.folder)
    assert list(again.summary.restarts) == [3] * 4 and "2 finished earlier" in str(again)


def test_a_sweep_with_no_best_run_says_so():
    sweep = baum.run(NILE, ["repeats=1", "trainer=supervised"])
    for name in ("best", "model"):
        with pytest.raises(baum.InputError, match="no best run"):
            getattr(sweep, name)
