"""The decoders beside viterbi, and beside dynamax's where it has one."""

import contenders
import numpy as np
from timing import figure, print_header, print_row, race
from workloads import Shape, Workload

import baum

SHAPES = [
    Shape("small", 3, "gaussian", 1, 1, 200),
    Shape("long", 5, "categorical", 12, 1, 400_000),
    Shape("many", 12, "gaussian", 3, 1_500, 120),
    Shape("wide", 64, "categorical", 300, 200, 80),
]
DECODERS = {
    "viterbi": "viterbi",
    "posterior": "posterior",
    "n_best": {"type": "n_best", "paths": 10},
    "sampled": "sampled",
    "fixed_lag": {"type": "fixed_lag", "lag": contenders.LAG},
}


def _ours(work, name):
    model = contenders.our_model(work, 1).set_params(decoder=DECODERS[name])
    decided = work.shape.steps - (contenders.LAG if name == "fixed_lag" else 0)

    def call():
        if name == "viterbi":
            return model.decode(work.x, contenders.lengths_of(work))[0]
        states = model.predict(work.x, contenders.lengths_of(work))
        return lambda: states.reshape(work.shape.sequences, -1)[:, :decided].sum()

    return call


def decoders(rng):
    title = "Decoders: ns per step, and times the speed of dynamax."
    print_header(title, "states", "emission", "sequences × steps", *DECODERS)
    for shape in SHAPES:
        work = Workload(shape, rng)
        peers, cells = contenders.dynamax(work), []
        peers["viterbi"] = peers["Viterbi"]
        for name in DECODERS:
            calls = {"baum": _ours(work, name)} | (
                {"dynamax": peers[name]} if name in peers else {}
            )
            # Draws cannot agree.
            best = race(calls, 1 if name == "sampled" else 1e-7)
            ratio = f" ({best['dynamax'] / best['baum']:.1f}×)" if "dynamax" in best else ""
            cells.append(figure(best["baum"] * 1e9 / len(work.x)) + ratio)
        print_row(*shape.describe(), *cells)


def _large_model(states, successors, rng):
    targets = np.array([rng.choice(states, successors, replace=False) for _ in range(states)])
    weights = rng.dirichlet(np.full(successors, 1 if successors < states else 0.02), states) + 1e-9
    weights /= weights.sum(1, keepdims=True)
    if successors == states:
        transition = {"probabilities": weights}
    else:
        edges = [
            [i, *edge]
            for i in range(states)
            for edge in zip(targets[i].tolist(), weights[i], strict=True)
        ]
        transition = {"type": "graph", "edges": edges}
    emission = {
        "type": "gaussian",
        "means": rng.normal(0, 1.2, (states, 4)),
        "variances": np.ones((states, 4)),
    }
    return baum.HMM(
        states, emission, start=np.eye(states, 1)[:, 0], transition=transition, threads=1
    )


def beams(rng):
    limits = [{"width": 256}, {"width": 256, "margin": 15}, {"width": 16}]
    names = (", ".join(f"{key} {value}" for key, value in own.items()) for own in limits)
    title = "Beams on 8 × 300 steps: µs per step, and the share of steps that agree with viterbi."
    print_header(title, "states", "edges a state", "viterbi", *names)
    for states, successors in ((2_000, 2_000), (2_000, 5), (50_000, 5)):
        model = _large_model(states, successors, rng)
        x = model.sample(300, 8, seed=rng.integers(1000))[0]
        exact, cells = np.array(model.predict(x)), []
        for decoder in ["viterbi", *({"type": "beam", **own} for own in limits)]:
            share = np.mean(model.set_params(decoder=decoder).predict(x) == exact)
            seconds = race({"baum": lambda model=model, x=x: len(model.predict(x))})["baum"]
            cells.append(
                figure(seconds * 1e6 / exact.size)
                + ("" if decoder == "viterbi" else f" ({share:.1%})")
            )
        print_row(f"{states:,}", f"{successors:,}", *cells)


def accuracy(rng):
    lags = (0, 2, 10)
    title = "Steps decoded rightly, of 200,000 from two unit-variance states that stay with 0.95."
    print_header(
        title, "means apart", "viterbi", "posterior", "sampled", *(f"lag {lag}" for lag in lags)
    )
    for gap in (1, 2):
        emission = {"type": "gaussian", "means": [0, gap], "variances": [1, 1]}
        moves = {"probabilities": [[0.95, 0.05], [0.05, 0.95]]}
        model = baum.HMM(2, emission, start=[0.5, 0.5], transition=moves)
        x, truth = model.sample(200_000, seed=rng.integers(1000))
        tried = [
            "viterbi",
            "posterior",
            "sampled",
            *({"type": "fixed_lag", "lag": lag} for lag in lags),
        ]
        print_row(
            str(gap),
            *(f"{np.mean(model.set_params(decoder=own).predict(x) == truth):.1%}" for own in tried),
        )
