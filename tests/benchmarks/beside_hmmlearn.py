"""Times baum beside hmmlearn's scaling mode, on one thread, from the same parameters.

The answers are compared before any time counts. docs/performance.md has the command and figures.
"""

import argparse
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

import baum

ITERATIONS = 10


@dataclass(frozen=True)
class Shape:
    name: str
    states: int
    family: str
    width: int  # symbols or columns
    sequences: int
    steps: int
    ragged: bool = False
    in_order: bool = False


SHAPES = [
    Shape("long-2", 2, "categorical", 4, 1, 2_000_000),
    Shape("long-8", 8, "categorical", 16, 1, 500_000),
    Shape("many-4", 4, "categorical", 8, 10_000, 100),
    Shape("many-16", 16, "categorical", 64, 1_000, 200),
    Shape("tags-48", 48, "categorical", 10_000, 4_000, 25),
    Shape("wide-256", 256, "categorical", 1_000, 50, 200),
    Shape("gauss-4x1", 4, "gaussian", 1, 1, 1_000_000),
    Shape("gauss-16x13", 16, "gaussian", 13, 500, 200),
    Shape("ragged-5", 5, "categorical", 30, 3_000, 80, ragged=True),
    Shape("ragged-gauss-3x2", 3, "gaussian", 2, 300, 500, ragged=True),
    Shape("few-17", 17, "gaussian", 1, 5, 10_000, ragged=True),
    Shape("one-short-3", 3, "gaussian", 1, 1, 100),
    Shape("left-to-right-6", 6, "gaussian", 4, 1, 200_000, in_order=True),
]


def random_parameters(shape, rng):
    moves = rng.random((shape.states, shape.states)) * (1 - np.eye(shape.states))
    moves = 0.8 * np.eye(shape.states) + 0.2 * moves / moves.sum(1, keepdims=True)
    if shape.in_order:
        moves = np.eye(shape.states) + shape.states / shape.steps * np.eye(shape.states, k=1)
        moves /= moves.sum(1, keepdims=True)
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
    if shape.in_order:
        path = np.arange(len(path)) * shape.states // len(path)
    if shape.family == "categorical":
        return draw(emission["probabilities"], path, rng)[:, None], lengths
    return rng.normal(emission["means"][path], np.sqrt(emission["variances"][path])), lengths


def our_model(shape, parameters):
    start, moves, emission = parameters
    return baum.HMM(
        shape.states,
        {"type": shape.family, **emission},
        start=start,
        transition={"probabilities": moves},
        trainer={"max_iterations": ITERATIONS, "tolerance": 0},
        threads=1,
    )


def their_model(shape, parameters):
    start, moves, emission = parameters
    options = {"n_iter": ITERATIONS, "tol": -np.inf, "init_params": "", "implementation": "scaling"}
    if shape.family == "categorical":
        model = hmm.CategoricalHMM(shape.states, n_features=shape.width, **options)
        model.emissionprob_ = emission["probabilities"]
    else:
        model = hmm.GaussianHMM(shape.states, "diag", covars_prior=0, **options)
        model.means_, model.covars_ = emission["means"], emission["variances"]
    model.startprob_, model.transmat_ = start, moves
    return model


TASKS = {
    "score": lambda model, data: model.score(*data),
    "Viterbi": lambda model, data: model.decode(*data)[0],
    "EM": lambda model, data: model.fit(*data).monitor_.history[ITERATIONS - 1],
}


def timed(task, model, data):
    """The answer, and the seconds per call, or for EM per iteration of the whole fit."""
    if task != "EM":
        TASKS[task](model, data)  # neither side pays for its first call
    before = time.perf_counter()
    answer = TASKS[task](model, data)
    return answer, (time.perf_counter() - before) / (ITERATIONS if task == "EM" else 1)


def timed_command(program, model, data):
    """The same for EM through the command, from the times that the run records."""
    with tempfile.TemporaryDirectory() as name:
        folder = Path(name)
        model.save(folder / "start.yaml")
        np.save(folder / "x.npy", data[0])
        np.save(folder / "lengths.npy", data[1])
        overrides = [
            "data={train: x.npy, lengths: lengths.npy}",
            f"trainer={json.dumps(model.trainer)}",
        ]
        command = [program, "run", "start.yaml", *overrides, "--out", "run", "--threads", "1", "-q"]
        subprocess.run(command, cwd=folder, check=True, stdout=subprocess.DEVNULL)
        history = np.genfromtxt(folder / "run/restarts.tsv", delimiter="\t", names=True)
    return history["log_likelihood"][ITERATIONS - 1], np.diff(history["seconds"]).mean()


def measure(program, shape, rng, repeats):
    """Nanoseconds per step, ours and theirs, for each task and then for EM by the command."""
    parameters = random_parameters(shape, rng)
    data = simulate(shape, *parameters[1:], rng)
    rounds = []
    for _ in range(repeats):
        cells = [
            [timed(task, make(shape, parameters), data) for make in (our_model, their_model)]
            for task in TASKS
        ]
        cells.append([timed_command(program, our_model(shape, parameters), data), cells[-1][1]])
        answers, seconds = np.moveaxis(cells, 2, 0)
        np.testing.assert_allclose(answers[:, 0], answers[:, 1], rtol=1e-9)
        rounds.append(seconds)
    return np.min(rounds, 0) * 1e9 / len(data[0])


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("program", type=Path)
    parser.add_argument("shapes", nargs="*", help="default: all")
    parser.add_argument("--seed", type=int, default=0)
    parser.add_argument("--repeats", type=int, default=3)
    args = parser.parse_args()
    for library in ("hmmlearn", "baum"):
        logging.getLogger(library).setLevel(logging.ERROR)
    print("| workload | score | Viterbi | EM | EM, by the command |\n|---|---|---|---|---|")
    with threadpool_limits(1):
        for shape in SHAPES:
            if args.shapes and shape.name not in args.shapes:
                continue
            rng = np.random.default_rng(args.seed)
            times = measure(args.program.resolve(), shape, rng, args.repeats)
            cells = [f"{ours:,.1f} ({theirs / ours:.1f}×)" for ours, theirs in times]
            print("| " + " | ".join([shape.name, *cells]) + " |", flush=True)


if __name__ == "__main__":
    main()
