"""Several processes on this machine, over shared memory."""

import json
import os
import signal
import subprocess
import time
from pathlib import Path

import numpy as np
import pandas
import pytest
import yaml
from numpy.testing import assert_allclose

import baum

PROGRAM = os.environ["BAUM_PROGRAM"]
MPIRUN = ["mpirun", "--oversubscribe", "--allow-run-as-root"]
MPIRUN += ["--mca", "btl", "self,vader", "--mca", "oob_tcp_if_include", "lo"]
pytestmark = pytest.mark.skipif(
    not (Path(PROGRAM).parents[1] / "lib/baum/plugins/executor_mpi.so").exists(),
    reason="built without MPI",
)
ACTIVITY = [
    "configs/choose-states.yaml",
    "sweep=null",
    "validation=null",
    "model.states=3",
    "trainer={max_iterations: 6, tolerance: 0}",
]


def arguments(processes, *words):
    return [*MPIRUN, "-n", str(processes), PROGRAM, "run", *words, "executor=mpi", "--out", "out"]


def mpi(processes, *words, status=0):
    done = subprocess.run(arguments(processes, *words), capture_output=True, text=True, timeout=120)
    assert done.returncode == status, done.stderr
    return done


def assert_same_run(config, *changes):
    alone = baum.run(config, changes)
    shared = json.loads(Path("out/metrics.json").read_text())
    for part in {"train", "test", "validation"} & alone.metrics.keys():
        assert shared[part] == pytest.approx(alone.metrics[part], rel=1e-9)
    assert Path("out/segments.tsv").read_text() == (alone.folder / "segments.tsv").read_text()


@pytest.mark.parametrize(
    "words",
    [
        [*ACTIVITY, "validation.folds=2"],
        [
            *ACTIVITY,
            "trainer.type=squarem",
            "model.transition=semi_markov",
            "model.emission={type: mixture, components: 2}",
        ],
        [*ACTIVITY, "trainer={type: gibbs, max_iterations: 20}"],
        ["configs/casino.yaml", "validation.folds=3"],
        # One sequence leaves two processes with nothing.
        [
            "configs/nile.yaml",
            "trainer={type: viterbi_training, restarts: 2}",
            "validation.folds=2",
        ],
        ["configs/nile.yaml", "trainer={type: gibbs, max_iterations: 20, restarts: 2}"],
        ["configs/nile.yaml", "trainer={type: online_em, restarts: 2}"],
    ],
)
def test_processes_give_the_fit_of_one(words):
    assert mpi(3, *words).stdout.count("log-likelihood") == 1
    assert_same_run(*words)


def test_batches_residuals_and_the_bootstrap():
    changes = [
        "trainer={type: online_em, batch_size: 1, restarts: 2}",
        "diagnostics={residuals: true, bootstrap: 30}",
    ]
    mpi(3, *ACTIVITY, *changes)
    alone = baum.run(ACTIVITY[0], [*ACTIVITY[1:], *changes])
    residuals, intervals = (
        pandas.read_csv(f"out/{name}.tsv", sep="\t") for name in ("residuals", "bootstrap")
    )
    expected = alone.table("residuals").astype({"sequence": int})
    assert residuals[["sequence", "step"]].equals(expected[["sequence", "step"]])
    assert_allclose(residuals.speed, alone.table("residuals").speed, atol=0.2)
    assert_allclose(intervals.sd[-6:], alone.table("bootstrap").sd[-6:], rtol=0.7)


@pytest.mark.parametrize("is_text", [False, True])
def test_large_data_is_shared_out(rng, is_text):
    x = rng.poisson(np.repeat(rng.integers(0, 2, 2200) * 9 + 1, 2000)).astype(float)
    np.save("x.npy", x)
    model = {
        "states": 2,
        "start": [0.5, 0.5],
        "transition": {"probabilities": [[0.9, 0.1], [0.1, 0.9]]},
        "emission": {"type": "gaussian", "means": [1, 7], "variances": [2, 2]},
    }
    config = {
        "data": {"train": "x.npy", "lengths": [44_000] * 100},
        "model": model,
        "trainer": {"max_iterations": 3},
    }
    if is_text:
        lines = (" ".join(map(str, row)) for row in x.astype(int).reshape(100, -1).tolist())
        Path("x.txt").write_text("\n".join(lines))
        config["data"] = {"train": "x.txt"}
    Path("x.yaml").write_text(yaml.safe_dump(config))
    assert mpi(2, "x.yaml", "--verbose").stderr.count("keeps 2200000 of 4400000 steps") == 2
    assert_same_run("x.yaml")


def test_processes_share_out_a_sweep():
    done = mpi(3, "configs/nile.yaml", "sweep.trainer=[supervised, squarem]", "repeats=6", status=2)
    assert done.stderr.count("failed: ") == 6 and done.stderr.count("6 runs failed") == 1
    alone = baum.run(
        "configs/nile.yaml", ["sweep.trainer=[supervised, squarem]", "repeats=6"]
    ).summary
    columns = ["run", "status", "train.log_likelihood"]
    assert pandas.read_csv("out/summary.tsv", sep="\t")[columns].equals(alone[columns])


def test_an_error_in_one_process_ends_them_all():
    Path("x.txt").write_text("a a a a\na a a a\na a a b\n")
    emission = (
        "model.emission={type: categorical, symbols: [a, b], probabilities: [[1, 0], [1, 0]]}"
    )
    for trainer in ("squarem", "viterbi_training"):
        done = mpi(
            3,
            "configs/lambda-phage.yaml",
            "data.train=x.txt",
            emission,
            f"trainer={trainer}",
            status=2,
        )
        assert done.stderr.count("x.txt:3: sequence '2' is impossible") == 1
    Path("out").mkdir()
    Path("out/thesis").touch()
    assert mpi(2, "configs/nile.yaml", status=2).stderr.count("holds something else") == 1


def test_a_killed_job_goes_on():
    words = [
        *ACTIVITY,
        "trainer={type: online_em, batch_size: 3, restarts: 2, max_iterations: 200, tolerance: 0}",
        "--checkpoint",
        "0",
    ]
    mpi(2, *words)
    Path("out").rename("unbroken")
    job = subprocess.Popen(
        arguments(2, *words), stdout=subprocess.DEVNULL, stderr=subprocess.DEVNULL
    )
    while job.poll() is None and not list(Path("out").glob("checkpoint-*/stage*restart-1")):
        time.sleep(0.001)
    for child in Path(f"/proc/{job.pid}/task/{job.pid}/children").read_text().split():
        os.kill(int(child), signal.SIGKILL)
    job.wait()
    assert "going on from a checkpoint" in mpi(2, *words).stderr
    assert Path("out/model.yaml").read_text() == Path("unbroken/model.yaml").read_text()
