"""Sweeps, processes, and how often the bootstrap's intervals hold the truth."""

import json
import re
import subprocess
import tempfile
import time
from pathlib import Path

import numpy as np
from timing import figure, measure, print_header, print_row
from workloads import Shape, Workload

import baum

CONFIGS = Path(__file__).resolve().parents[2] / "configs"
MPIRUN = ["mpirun", "--allow-run-as-root", "--mca", "btl", "self,vader"]
MPIRUN += ["--mca", "oob_tcp_if_include", "lo"]


def _seconds(words, folder, repeats=3):
    best = np.inf
    for _ in range(repeats):
        if (folder / "run").exists():  # after deleting many files, ext4 is slow to make others
            (folder / "run").rename(tempfile.mkdtemp(dir=folder))
        best = min(best, measure([*words, "--out", "run", "--quiet"], folder)[0])
    return best


def _hmmlearn_sweep(seeds):
    from hmmlearn import hmm

    x = np.loadtxt(CONFIGS / "data/nile.csv", delimiter=",", skiprows=1)[:, -1:]
    began = time.perf_counter()
    for states in (1, 2):
        for seed in range(seeds):
            hmm.GaussianHMM(states, n_iter=1000, tol=1e-5, random_state=seed).fit(x).predict(x)
    return time.perf_counter() - began


def sweeps(program, folder):
    print_header(
        "Sweeps, in seconds.", "sweep", "one thread", "two threads", "two processes", "again"
    )
    tiny = [CONFIGS / "nile.yaml", "sweep.model.states=[1,2]", "repeats=500"]
    for name, words in (
        ("1,000 runs on 100 steps, one start each", [*tiny, "trainer.restarts=1"]),
        ("the same with 16 starts each", tiny),
        ("choose-states.yaml", [CONFIGS / "choose-states.yaml"]),
        ("compare-trainers.yaml", [CONFIGS / "compare-trainers.yaml"]),
    ):
        run = [program, "run", *words]
        shared = _seconds([*MPIRUN, "-n", "2", *run, "executor=mpi"], folder)
        threads = [_seconds([*run, "--threads", count], folder) for count in "12"]
        again = measure([*run, "--out", "run", "--quiet"], folder)[0]
        print_row(name, *map(figure, [*threads, shared, again]))
    print(f"\nThe first in hmmlearn, writing nothing: {figure(_hmmlearn_sweep(500))} s.")


def processes(program, folder, rng):
    title = "One fit as a whole command, in seconds, with one thread in each process."
    print_header(
        title,
        "model",
        "data",
        "iterations",
        "one process",
        "two",
        "gain",
        "seconds a pass",
        "bytes a sum",
    )
    for shape, trainer in (
        (Shape("", 16, "categorical", 64, 10_000, 1_000), {"restarts": 1, "max_iterations": 40}),
        (Shape("", 16, "gaussian", 13, 2_000, 500), {"restarts": 1, "max_iterations": 150}),
        (Shape("", 48, "categorical", 10_000, 40_000, 25), {"restarts": 1, "max_iterations": 40}),
    ):
        work = Workload(shape, rng)
        np.save(folder / "x.npy", work.x)
        config = {
            "data": {"train": "x.npy", "lengths": np.asarray(work.lengths).tolist()},
            "model": {"states": shape.states, "emission": shape.family},
            "trainer": trainer | {"tolerance": 0},
        }
        (folder / "fit.yaml").write_text(json.dumps(config))
        run = [program, "run", "fit.yaml", "--threads", "1"]
        shared = [*MPIRUN, "-n", "2", *run, "executor=mpi"]
        rounds = [[_seconds(words, folder, 1) for words in (shared, run)] for _ in range(3)]
        two, one = np.min(rounds, 0)
        history = np.loadtxt(folder / "run/history.tsv", skiprows=1)
        brief = [*shared, "trainer.max_iterations=1", "--verbose"]
        log = subprocess.run(brief, cwd=folder, capture_output=True, text=True, check=True).stderr
        size = max(map(int, re.findall(r"summing (\d+) bytes", log)))
        print_row(
            f"{shape.states} states, {shape.describe()[1]}",
            shape.describe()[2],
            str(len(history)),
            figure(one),
            figure(two),
            f"{one / two:.2f}×",
            figure(np.median(np.diff(history[:, 3]))),
            f"{size:,}",
        )


def coverage(folder, rng, data_sets=300):
    print_header(
        f"How many of {data_sets} bootstrap intervals of 400 fits hold the truth.",
        "model",
        "steps",
        "moves",
        "emission",
    )
    moves = np.array([[0.9, 0.1], [0.2, 0.8]])
    for family, tables, steps in (
        ("gaussian", {"means": [0, 3], "variances": [1, 2]}, 1000),
        ("gaussian", {"means": [0, 3], "variances": [1, 2]}, 200),
        ("poisson", {"rates": [3, 9]}, 500),
    ):
        model = baum.HMM(
            2,
            {"type": family, **tables},
            start=[2 / 3, 1 / 3],
            transition={"probabilities": moves},
            seed=int(rng.integers(1e9)),
        )
        truth = np.concatenate([moves.ravel(), *tables.values()])
        config = {
            "data": {"train": folder / "x.npy"},
            "model": {"states": 2, "emission": family},
            "diagnostics": {"bootstrap": 400},
        }
        held = []
        for index in range(data_sets):
            np.save(folder / "x.npy", model.sample(steps)[0])
            table = baum.run(config | {"seed": index}, out=folder / "covered", replace=True).table(
                "bootstrap"
            )[2:]
            held.append((table.lower_95 <= truth) & (truth <= table.upper_95))
        print_row(
            family, f"{steps:,}", *(f"{part.mean():.1%}" for part in np.hsplit(np.array(held), [4]))
        )
