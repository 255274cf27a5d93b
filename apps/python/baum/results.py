"""What methods return besides plain arrays."""

from typing import Any, NamedTuple, TypeAlias

import numpy as np
from numpy.typing import NDArray

Floats: TypeAlias = NDArray[np.float64]


class NotFittedError(ValueError, AttributeError):
    """The model lacks parameters, or a record of training."""


class Html(str):
    """Markup that a notebook shows as it is."""

    def _repr_html_(self) -> str:
        return str(self)


class ForwardBackward(NamedTuple):
    """One sequence's recursions. Arrays have a row per step and a column per state."""

    log_forward: Floats
    """log P(observations up to t, state at t)."""
    log_backward: Floats
    """log P(the later observations | state at t)."""
    marginals: Floats
    """P(state at t | the whole sequence)."""
    pairs: Floats
    """[t, i, j] is P(state i at t, state j at t + 1 | the whole sequence)."""
    log_likelihood: float


class Forecast(NamedTuple):
    """Arrays with a row per step ahead, and a first axis for sequences if there are several."""

    states: Floats
    symbols: Floats | None
    """The probability of each of `symbols_`; in a product, of each symbolic column's in turn."""
    mean: Floats | None
    """A column per column of data: NaN for one whose mean the emission does not know."""
    sd: Floats | None


class Paths(NamedTuple):
    """All that the decoder gives for one sequence: best first, or in the order drawn."""

    log_probabilities: Floats
    """log P(path, observations) for each."""
    states: NDArray[Any]
    """Paths by steps."""


class Monitor(NamedTuple):
    """How training went, for the restart that gave the model."""

    history: list[float]
    """The log-likelihood at the start, and after each iteration."""
    iter: int
    stop_reason: str
    log_likelihood: float
    """Of the training data under the fitted model, as `score` gives it."""
    objectives: list[float]
    """Beside `history`, what the trainer raises: with the log prior, or the variational bound."""

    @property
    def converged(self) -> bool:
        """False if training merely ran out of iterations."""
        return self.stop_reason in ("converged", "counted", "continued", "sampled")
