"""The shapes that are timed, and models and data drawn for them."""

from dataclasses import dataclass, replace

import numpy as np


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
    full: bool = False  # covariance

    def describe(self):
        unit = (
            "symbols"
            if self.family == "categorical"
            else "Gaussian, full"
            if self.full
            else "Gaussian"
        )
        states = f"{self.states}{' in order' if self.in_order else ''}"
        size = f"{self.sequences:,} × {'about ' if self.ragged else ''}{self.steps:,}"
        return [states, f"{self.width:,} {unit}", size]

    def times(self, factor):
        """More of the same data: more sequences, or a longer one."""
        if self.sequences == 1:
            return replace(self, steps=self.steps * factor)
        return replace(self, sequences=self.sequences * factor)


HEADLINE = [
    Shape("long-2", 2, "categorical", 4, 1, 2_000_000),
    Shape("long-8", 8, "categorical", 16, 1, 500_000),
    Shape("many-4", 4, "categorical", 8, 10_000, 100),
    Shape("many-16", 16, "categorical", 64, 1_000, 200),
    Shape("tags-48", 48, "categorical", 10_000, 4_000, 25),
    Shape("wide-256", 256, "categorical", 1_000, 50, 200),
    Shape("gauss-4x1", 4, "gaussian", 1, 1, 1_000_000),
    Shape("gauss-16x13", 16, "gaussian", 13, 500, 200),
]

AWKWARD = [
    Shape("ragged-5", 5, "categorical", 30, 3_000, 80, ragged=True),
    Shape("ragged-3", 3, "gaussian", 2, 300, 500, ragged=True),
    Shape("few-17", 17, "gaussian", 1, 5, 10_000, ragged=True),
    Shape("pair-5", 5, "categorical", 6, 2, 600),
    Shape("seven-100", 100, "categorical", 50, 7, 300),
    Shape("one-100", 100, "categorical", 20, 1, 800),
    Shape("huge-1000", 1_000, "categorical", 200, 8, 40),
    Shape("one-short-3", 3, "gaussian", 1, 1, 100),
    Shape("full-8x10", 8, "gaussian", 10, 200, 300, full=True),
    Shape("words-8", 8, "gaussian", 13, 400, 60, in_order=True),
    Shape("stages-6", 6, "gaussian", 4, 1, 200_000, in_order=True),
    Shape("stages-3", 3, "categorical", 4, 1, 500_000, in_order=True),
]


def fresh_shapes(count, rng):
    """Shapes that nothing was tuned to, each about as much work as a headline one."""

    def spread(least, most):
        return round(np.exp(rng.uniform(np.log(least), np.log(most))))

    for index in range(count):
        states, is_symbolic = spread(2, 150), index % 2 == 0
        width = spread(2, 3_000) if is_symbolic else spread(1, 20)
        total = 20_000_000 // (states * (states + 8 * (1 if is_symbolic else width)))
        sequences = spread(1, total / 20)
        family = "categorical" if is_symbolic else "gaussian"
        ragged = sequences > 1 and rng.random() < 0.4
        yield Shape(f"fresh-{index}", states, family, width, sequences, total // sequences, ragged)


def draw(table, rows, rng):
    """One draw from each of the given rows of a table of distributions."""
    totals = (table.cumsum(1) + np.arange(len(table))[:, None]).ravel()
    found = totals.searchsorted(rows + rng.random(len(rows)) * (1 - 1e-9))
    return np.clip(found - rows * table.shape[1], 0, table.shape[1] - 1)


class Workload:
    """A random model of some shape, and data from it."""

    def __init__(self, shape, rng):
        self.shape, states = shape, shape.states
        self.start = np.full(states, 1 / states)
        moves = rng.random((states, states)) * (1 - np.eye(states))
        self.moves = 0.8 * np.eye(states) + 0.2 * moves / moves.sum(1, keepdims=True)
        if shape.in_order:
            moves = np.eye(states) + states / shape.steps * np.eye(states, k=1)
            self.start, self.moves = np.eye(states)[0], moves / moves.sum(1, keepdims=True)
        self.lengths = np.full(shape.sequences, shape.steps)
        if shape.ragged:
            self.lengths = rng.geometric(1 / shape.steps, shape.sequences) + 1

        path, size = self._path(rng), (states, shape.width)
        if shape.family == "categorical":
            self.emission = {"probabilities": rng.dirichlet(np.ones(shape.width), states)}
            self.x = draw(self.emission["probabilities"], path, rng)[:, None]
        else:
            means, variances = rng.normal(0, 2, size), rng.uniform(0.5, 2, size)
            self.emission = {"means": means, "variances": variances}
            self.x = rng.normal(means[path], np.sqrt(variances[path]))
        if shape.full:
            roots = np.eye(shape.width) + rng.normal(0, 0.2, (*size, shape.width))
            self.emission = {"means": means, "covariances": roots @ roots.transpose(0, 2, 1)}
            self.x = means[path] + (roots[path] @ rng.normal(size=(*self.x.shape, 1)))[..., 0]

    def _path(self, rng):
        count, total = self.shape.states, self.lengths.sum()
        if self.shape.in_order:
            return np.concatenate([np.arange(length) * count // length for length in self.lengths])
        # Chains of some hundred steps are drawn side by side, and then joined.
        chains = max(self.shape.sequences, total // 2_000)
        states = [rng.integers(count, size=chains)]
        while len(states) * chains < total:
            states.append(draw(self.moves, states[-1], rng))
        return np.array(states).T.ravel()[:total]

    def operations(self, task):
        """The additions and multiplications that the transition needs for one step."""
        return np.count_nonzero(self.moves) * (6 if task == "EM" else 2)
