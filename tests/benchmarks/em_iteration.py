"""Times one EM iteration of the baum command beside hmmlearn's scaling mode, on one thread.

Both start from the same parameters, and must reach the same log-likelihood before any time counts.
docs/performance.md has the command and the current figures.
"""

import argparse
import csv
import json
import logging
import subprocess
import tempfile
import time
from dataclasses import dataclass
from pathlib import Path

import numpy as np
from hmmlearn import hmm
from threadpoolctl import threadpool_limits

ITERATIONS = 4


@dataclass(frozen=True)
class Shape:
    name: str
    states: int
    family: str
    width: int  # symbols or columns
    sequences: int
    steps: int
    ragged: bool = False


SHAPES = [
    Shape("many-4", 4, "categorical", 8, 10_000, 100),
    Shape("many-16", 16, "categorical", 64, 1_000, 200),
    Shape("tags-48", 48, "categorical", 10_000, 4_000, 25),
    Shape("gauss-16x13", 16, "gaussian", 13, 500, 200),
    Shape("ragged-5", 5, "categorical", 30, 3_000, 80, ragged=True),
    Shape("ragged-gauss-3x2", 3, "gaussian", 2, 300, 500, ragged=True),
    Shape("wide-100", 100, "categorical", 500, 100, 200),
    Shape("few-17", 17, "gaussian", 1, 5, 10_000, ragged=True),
    Shape("long-2", 2, "categorical", 4, 1, 2_000_000),
    Shape("long-8", 8, "categorical", 16, 1, 500_000),
]


def random_parameters(shape, rng):
    moves = rng.random((shape.states, shape.states)) * (1 - np.eye(shape.states))
    moves = 0.8 * np.eye(shape.states) + 0.2 * moves / moves.sum(1, keepdims=True)
    size = (shape.states, shape.width)
    if shape.family == "categorical":
        emission = {"probabilities": rng.dirichlet(np.ones(shape.width), shape.states)}
    else:
        emission = {"means": rng.normal(0, 2, size), "variances": rng.uniform(0.5, 2, size)}
    return np.full(shape.states, 1 / shape.states), moves, emission


def draw(table, rows, rng):
    """One draw from each of the given rows of a table of distributions."""
    totals = (table.cumsum(1) + np.arange(len(table))[:, None]).ravel()
    found = totals.searchsorted(rows + rng.random(len(rows)) * (1 - 1e-9))
    return np.clip(found - rows * table.shape[1], 0, table.shape[1] - 1)


def simulate(shape, moves, emission, rng):
    lengths = np.full(shape.sequences, shape.steps)
    if shape.ragged:
        lengths = rng.geometric(1 / shape.steps, shape.sequences) + 1
    chains = max(shape.sequences, 100)
    states = [rng.integers(shape.states, size=chains)]
    while len(states) * chains < lengths.sum():
        states.append(draw(moves, states[-1], rng))
    path = np.array(states).T.ravel()[: lengths.sum()]
    if shape.family == "categorical":
        return draw(emission["probabilities"], path, rng)[:, None], lengths
    return rng.normal(emission["means"][path], np.sqrt(emission["variances"][path])), lengths


def write_experiment(folder, shape, parameters, data):
    (start, moves, emission), (x, lengths) = parameters, data
    columns = [f"x{i}" for i in range(x.shape[1])]
    with (folder / "data.csv").open("w") as file:
        rows = zip(np.repeat(np.arange(len(lengths)), lengths).tolist(), *x.T.tolist(), strict=True)
        csv.writer(file).writerows([["sequence", *columns], *rows])
    config = {
        "data": {"train": "data.csv", "columns": columns},
        "model": {
            "states": shape.states,
            "start": start,
            "transition": {"probabilities": moves},
            "emission": {"type": shape.family, **emission},
        },
        "trainer": {"max_iterations": ITERATIONS, "tolerance": 0},
    }
    (folder / "config.yaml").write_text(json.dumps(config, default=np.ndarray.tolist))


def time_baum(program, folder):
    command = [program, "run", "config.yaml", "--out", "run", "--threads", "1", "--quiet"]
    subprocess.run(command, cwd=folder, check=True, stdout=subprocess.DEVNULL)
    history = np.genfromtxt(folder / "run/restarts.tsv", delimiter="\t", names=True)
    return np.diff(history["seconds"]).mean(), history["log_likelihood"][ITERATIONS - 1]


def time_hmmlearn(shape, parameters, data):
    start, moves, emission = parameters
    options = {"n_iter": ITERATIONS, "tol": -np.inf, "init_params": "", "implementation": "scaling"}
    if shape.family == "categorical":
        model = hmm.CategoricalHMM(shape.states, n_features=shape.width, **options)
        model.emissionprob_ = emission["probabilities"]
    else:
        model = hmm.GaussianHMM(shape.states, "diag", covars_prior=0, **options)
        model.means_, model.covars_ = emission["means"], emission["variances"]
    model.startprob_, model.transmat_ = start, moves
    before = time.perf_counter()
    model.fit(*data)
    return (time.perf_counter() - before) / ITERATIONS, model.monitor_.history[-1]


def measure(program, shape, rng, repeats):
    parameters = random_parameters(shape, rng)
    data = simulate(shape, *parameters[1:], rng)
    times = []
    with tempfile.TemporaryDirectory() as folder:
        write_experiment(Path(folder), shape, parameters, data)
        for _ in range(repeats):
            ours, our_answer = time_baum(program, Path(folder))
            theirs, their_answer = time_hmmlearn(shape, parameters, data)
            np.testing.assert_allclose(our_answer, their_answer, rtol=1e-9)
            times.append((ours, theirs))
    return np.min(times, 0) * 1e9 / len(data[0])


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("program", type=Path)
    parser.add_argument("shapes", nargs="*", help="default: all")
    parser.add_argument("--seed", type=int, default=0)
    parser.add_argument("--repeats", type=int, default=3)
    args = parser.parse_args()
    logging.getLogger("hmmlearn").setLevel(logging.ERROR)
    print("| workload | baum, ns per step | hmmlearn | ratio |\n|---|---|---|---|")
    with threadpool_limits(1):
        for shape in SHAPES:
            if args.shapes and shape.name not in args.shapes:
                continue
            rng = np.random.default_rng(args.seed)
            ours, theirs = measure(args.program.resolve(), shape, rng, args.repeats)
            print(f"| {shape.name} | {ours:.1f} | {theirs:.0f} | {theirs / ours:.1f} |", flush=True)


if __name__ == "__main__":
    main()
