"""The model class."""

import operator
import os
from collections.abc import Iterable, Sequence
from typing import Any, TypeAlias

import numpy as np
from numpy.typing import ArrayLike

from . import _core
from ._data import Constrained, Covariates, Source
from ._estimator import KEYS, Estimator, thread_count, typed
from ._recall import recaller
from .emission import bridges
from .posterior import Draws
from .results import Floats, Forecast, ForwardBackward, Html, Monitor, Paths

Block: TypeAlias = str | dict[str, Any]
Lengths: TypeAlias = ArrayLike | None


class HMM(Estimator):
    """A hidden Markov model. The arguments are a config's keys, and arrays serve as lists.

    Data `X` is one of:

    - an array of steps, or of steps by columns, which `lengths` may cut into sequences;
    - a list of numbers or of tokens: one sequence;
    - a list of arrays, token lists or DataFrames, or a 3-D array: an entry per sequence;
    - a DataFrame, of which `data` may name the "columns", the "sequence" and the "labels";
    - a `pathlib.Path`, read as the `baum` command would read it.

    NaN and None are missing values. Results with a row per step are arranged as `X` was.

    Fitted parameters are `startprob_`, `transmat_`, `endprob_`, `emissionprob_`, `covars_`, and
    each table of the emission under its own name, such as `means_`. Assigning one gives it.

    Args:
        states: A count or a list of names. It may be left out if `fit` gets labels.
        emission: A name such as "gaussian" or "categorical", or a dict with its "type" and keys.
        transition: The same for the transition; "dense" by default.
        start: The first state's distribution.
        end: Each state's probability of stopping, or True to learn them.
        frozen: What training leaves alone, such as ["start", "emission.means"].
        inference: "scaled" by default.
        decoder: "viterbi" by default.
        trainer: "baum_welch" by default, or "supervised" if every step has a label.
        executor: "threads" by default.
        seed: Fixes every random choice.
        threads: By default, every core.
        plugins: More plugin folders or libraries.
        data: The reader's options.
    """

    def __init__(
        self,
        states: int | Sequence[Any] | ArrayLike | None = None,
        emission: Block | None = None,
        *,
        transition: Block | None = None,
        start: ArrayLike | dict[Any, float] | None = None,
        end: ArrayLike | dict[Any, float] | bool | None = None,
        frozen: Sequence[str] | None = None,
        inference: Block | None = None,
        decoder: Block | None = None,
        trainer: Block | None = None,
        executor: Block | None = None,
        seed: int | None = None,
        threads: int | None = None,
        plugins: Sequence[str | os.PathLike[str]] | None = None,
        data: dict[str, Any] | None = None,
    ) -> None:
        arguments = locals()
        super().__init__({key: arguments[key] for key in KEYS})

    def fit(self, X: Any, lengths: Lengths = None, *, labels: Any = None) -> "HMM":
        """Learns the parameters, starting afresh from those that were given. Ctrl-C stops it.

        `labels` are known states, arranged as `X` is; None, NaN, "" and -1 are unknown. With a
        DataFrame, it may be a column's name.
        """
        options = self.data or {}
        source = Source(X, lengths, options, labels, self.states)
        self._train(self._config(self._starting_block(), options), source)
        self._recall = recaller(X, lengths)
        return self

    def partial_fit(self, X: Any, lengths: Lengths = None, *, labels: Any = None) -> "HMM":
        """Adds new sequences to all that the model has seen, in one pass of `online_em`.

        The first call is a whole fit, which fixes the states and any alphabet. A saved model keeps
        what it needs to go on.
        """
        if not self._is_online():
            raise _core.InputError("partial_fit needs the trainer online_em, or none named")
        if self._memory is None and self._fitted is not None:
            raise _core.InputError(
                "this model has no statistics of its earlier data, so it would forget that data; "
                "train it with online_em from the start, and assign no parameters in between"
            )
        options = self._data_options()
        config = self._config(self._fitted or self._starting_block(), options)
        config |= {"trainer": self._online_trainer(), "memory": self._memory}
        states = self.states if self._memory is None else self.states_
        source = Source(X, lengths, options, labels, states)
        if self._memory is None:
            return self._train(config, source)
        kept = self._learnt_data, self._saw_text, self._saw_text_labels
        self._train(config, source)
        self._learnt_data, self._saw_text, self._saw_text_labels = kept
        return self

    def score(self, X: Any, lengths: Lengths = None, *, labels: Any = None) -> float:
        """The total log-likelihood, of `labels` too; -inf if a sequence is impossible."""
        return self._compiled().engine.total_score(self._source(X, lengths, labels).argument())

    def score_sequences(self, X: Any, lengths: Lengths = None, *, labels: Any = None) -> Floats:
        """The log-likelihood of each sequence."""
        return self._compiled().engine.score(self._source(X, lengths, labels).argument())

    def score_samples(self, X: Any, lengths: Lengths = None) -> tuple[float, Any]:
        """`score` and `predict_proba` together, as in hmmlearn."""
        return self.score(X, lengths), self.predict_proba(X, lengths)

    def aic(self, X: Any, lengths: Lengths = None) -> float:
        """Akaike's criterion; lower is better. It counts free parameters only."""
        return self._criteria(X, lengths)[0]

    def bic(self, X: Any, lengths: Lengths = None) -> float:
        """The Bayesian criterion; lower is better. It counts free parameters only."""
        return self._criteria(X, lengths)[1]

    def decode(self, X: Any, lengths: Lengths = None, *, labels: Any = None) -> tuple[float, Any]:
        """The total log P(path, observations), and the path as `predict` gives it."""
        return self._decode(self._source(X, lengths, labels), True)

    def predict(self, X: Any, lengths: Lengths = None, *, labels: Any = None) -> Any:
        """The decoder's state for each step: its name if the states have names, else its number.

        Steps that have `labels`, given as for `fit`, are held to them.
        """
        return self._decode(self._source(X, lengths, labels), False)[1]

    def decode_paths(
        self, X: Any, lengths: Lengths = None, *, labels: Any = None
    ) -> Paths | list[Paths]:
        """Every path of a decoder such as "n_best" or "sampled". With several sequences, a list."""
        compiled, source = self._compiled(), self._source(X, lengths, labels)
        results = [
            Paths(scores, compiled.named(states).reshape(len(scores), -1))
            for scores, states in compiled.engine.all_paths(source.argument())
        ]
        return results[0] if source.is_single(len(results)) else results

    def analyse(self, text: str | Iterable[str]) -> Any:
        """The words of raw text with their states, as pairs. For several texts, a list for each.

        It needs a decoder that finds words, such as "lattice".
        """
        compiled = self._compiled()
        texts = [text] if isinstance(text, str) else list(text)
        results = compiled.engine.analyse(texts, compiled.states.tolist())
        return results[0] if isinstance(text, str) else results

    def predict_proba(self, X: Any, lengths: Lengths = None, *, labels: Any = None) -> Any:
        """P(state at t | the whole sequence), as steps by states."""
        source = self._source(X, lengths, labels)
        return source.per_step(self._compiled().engine.marginals(source.argument(), True))

    def filter(self, X: Any, lengths: Lengths = None, *, labels: Any = None) -> Any:
        """P(state at t | the observations up to t), as steps by states."""
        source = self._source(X, lengths, labels)
        return source.per_step(self._compiled().engine.marginals(source.argument(), False))

    def residuals(self, X: Any, lengths: Lengths = None) -> Any:
        """One-step-ahead pseudo-residuals by step and column: N(0, 1) under a true model."""
        source = self._source(X, lengths)
        return source.per_step(self._compiled().engine.residuals(source.argument()))

    def forward_backward(
        self, X: Any, lengths: Lengths = None
    ) -> ForwardBackward | list[ForwardBackward]:
        """The recursions and posteriors, for study. With several sequences, a list of them."""
        compiled, source = self._compiled(), self._source(X, lengths)
        states = len(compiled.states)
        results = [
            ForwardBackward(forward, backward, marginals, pairs.reshape(-1, states, states), score)
            for forward, backward, marginals, pairs, score in compiled.engine.forward_backward(
                source.argument()
            )
        ]
        return results[0] if source.is_single(len(results)) else results

    def forecast(
        self, X: Any, lengths: Lengths = None, *, steps: int = 1, covariates: Any = None
    ) -> Forecast:
        """The states and observations 1 to `steps` steps past the end of each sequence.

        `covariates` has a row for each of those steps: once for all sequences, or for each in turn.
        """
        compiled, source = self._compiled(), self._source(X, lengths)
        tables = compiled.engine.forecast(
            source.argument(), operator.index(steps), self._covariates(covariates)
        )
        count = len(tables[0]) // (steps * len(compiled.states))
        shape = (steps,) if source.is_single(count) else (count, steps)
        symbols, mean, sd = (
            None if np.isnan(table).all() else table.reshape(*shape, -1) for table in tables[1:]
        )
        return Forecast(tables[0].reshape(*shape, -1), symbols, mean, sd)

    def sample(
        self,
        n_samples: int = 1,
        sequences: int | None = None,
        *,
        seed: int | None = None,
        random_state: int | None = None,
        covariates: Any = None,
    ) -> tuple[Any, Any]:
        """Simulates observations (steps by columns) and states; with `sequences`, lists of them.

        `n_samples` is the length, or a cap if the model can end. A `seed` (or `random_state`) fixes
        the sample. Without one, successive calls give different samples, fixed by the model's seed.
        `covariates` has a row for each step: once for all sequences, or for each in turn.
        """
        seed = random_state if seed is None else seed
        if seed is not None and operator.index(seed) < 0:
            raise _core.InputError(f"seed must be at least 0, not {seed}")
        compiled = self._compiled()
        stream = (-1, self._samples_drawn) if seed is None else (int(seed), 0)
        count = 1 if sequences is None else operator.index(sequences)
        values, states, starts = compiled.engine.sample(
            operator.index(n_samples), count, *stream, self._covariates(covariates)
        )
        self._samples_drawn += seed is None
        x = values.reshape(len(states), -1)
        if compiled.symbols is not None:
            x = compiled.symbols[x.astype(np.intp)]
        elif any(compiled.alphabets):
            x = x.astype(object)
            for column, names in enumerate(compiled.alphabets):
                if names:
                    x[:, column] = typed(names)[x[:, column].astype(np.intp)]
        if sequences is None:
            return x, compiled.states[states]
        return np.split(x, starts[1:]), np.split(compiled.states[states], starts[1:])

    def get_stationary_distribution(self, covariates: Any = None) -> Floats:
        """Each state's long-run share of the steps, at one row of any `covariates`."""
        return self._compiled().engine.long_run(self._covariates(covariates))["shares"]

    def expected_stays(self, covariates: Any = None) -> Floats:
        """The mean number of steps that each state lasts, at one row of any `covariates`."""
        return self._compiled().engine.long_run(self._covariates(covariates))["stays"]

    def to_graphviz(self, covariates: Any = None) -> str:
        """The states and moves, in Graphviz's language."""
        return self._compiled().engine.graphviz(self._covariates(covariates))

    def report(self, X: Any = None, lengths: Lengths = None) -> Html:
        """The figures of a run's report, on `X` or else on the training data, as HTML."""
        if X is None and self._recall is not None:
            X, lengths = self._recall()
        source = None if X is None else self._source(X, lengths).argument()
        return Html(self._compiled().engine.figures(source, *self._restarts))

    def _repr_html_(self) -> str | None:
        return self.report() if self.__sklearn_is_fitted__() else None

    def save(self, path: str | os.PathLike[str]) -> None:
        """Writes a model file, for `baum.load` or the command. Large tables go beside it."""
        self._compiled().engine.save(path)

    def _train(self, config: dict[str, Any], source: Source) -> "HMM":
        result = _core.fit(config, source.argument(), thread_count(self.threads), bridges())
        self._fitted, self._memory, self._cache = result["model"], result["memory"], None
        self._learnt_data = {"columns": source.names} if source.names else result["data"] or {}
        self._saw_text, self._saw_text_labels = source.has_text, source.has_text_labels
        self._restarts, self._recall = result["restarts"], None
        self._free_parameters = result["free_parameters"]
        self._draws = Draws(*result["draws"]) if "draws" in result else None
        fields = ("history", "iterations", "stop_reason", "log_likelihood", "objectives")
        self._monitor = Monitor(*(result[field] for field in fields))
        return self

    def _source(self, X: Any, lengths: Lengths, labels: Any = None) -> Source:
        if labels is None or labels is False:
            return Source(X, lengths, self._data_options())
        given = None if labels is True else labels
        return Constrained(X, lengths, self._data_options(), given, self.states_)

    def _covariates(self, values: Any) -> Any:
        options = {"sequence": self._data_options().get("sequence")}
        return None if values is None else Covariates(values, None, options).argument()

    def _criteria(self, X: Any, lengths: Lengths) -> list[float]:
        return self._compiled().engine.criteria(self._source(X, lengths).argument())

    def _decode(self, source: Source, wants_probability: bool) -> tuple[float, Any]:
        compiled = self._compiled()
        total, states = compiled.engine.decode(source.argument(), wants_probability)
        return total, source.per_step(compiled.named(states))


def from_file(block: dict[str, Any], settings: dict[str, Any]) -> HMM:
    """The model of a file's `model:` block."""
    block = {**block, "emission": dict(block["emission"])}
    # A file does not say whether names such as 1 and 2 were numbers, so they are taken to be.
    for holder, key in ((block, "states"), (block["emission"], "symbols")):
        if isinstance(holder.get(key), list):
            holder[key] = typed(holder[key]).tolist()
    return HMM(**{**block, **settings})
