"""An HMM's settings and parameters: scikit-learn's conventions, and hmmlearn's attributes."""

import contextlib
import copy
import operator
from collections.abc import Callable
from functools import cached_property
from typing import Any, TypeVar

import numpy as np
from numpy.typing import NDArray

from . import _core
from ._columns import is_scalar
from .emission import bridges, register_again, registered
from .posterior import Draws
from .results import Floats, Monitor, NotFittedError

_Self = TypeVar("_Self", bound="Estimator")

_MODEL_KEYS = ("states", "emission", "transition", "start", "end")
_OTHER_KEYS = ("inference", "decoder", "trainer", "executor", "seed", "plugins", "data")
KEYS = (*_MODEL_KEYS, "frozen", *_OTHER_KEYS, "threads")

# Any other table of the emission goes by its own name and an underscore.
_PLACES = {
    "startprob_": ("start",),
    "endprob_": ("end",),
    "transmat_": ("transition", "probabilities"),
    "emissionprob_": ("emission", "probabilities"),
}


def thread_count(threads: int | None) -> int:
    if threads is not None and operator.index(threads) < 1:
        raise _core.InputError(f"threads must be at least 1, or None for every core, not {threads}")
    return threads or 0


def _with(block: dict[str, Any], place: tuple[str, ...], value: Any) -> dict[str, Any]:
    if len(place) > 1:
        part = block.get(place[0])
        value = {**(part if isinstance(part, dict) else {"type": part}), place[1]: value}
    return {**block, place[0]: value}


def typed(names: list[str], is_text: bool = False) -> NDArray[Any]:
    """Numbers if the names are just that, so that results compare equal to what was passed in."""
    for kind in () if is_text else (int, float):
        with contextlib.suppress(ValueError):
            numbers = [kind(name) for name in names]
            if [str(number).removesuffix(".0") for number in numbers] == names:
                return np.array(numbers)
    return np.array(names)


def _lists_text(values: Any) -> bool:
    return not is_scalar(values) and any(isinstance(value, str) for value in values)


def _types(block: Any) -> list[Any]:
    """The emissions that a block names, with those inside it."""
    if isinstance(block, dict):
        return [block.get("type"), *_types(block.get("of")), *_types(block.get("parts"))]
    return [name for part in block for name in _types(part)] if isinstance(block, list) else [block]


def _read_only(array: NDArray[Any]) -> NDArray[Any]:
    array.flags.writeable = False  # a change to a copy would be silently lost
    return array


class _Compiled:
    """The core's model, and what has been read from it."""

    def __init__(self, engine: _core.Engine, text_states: bool, text_symbols: bool) -> None:
        self.engine, self._text_states, self._text_symbols = engine, text_states, text_symbols

    @cached_property
    def block(self) -> dict[str, Any]:
        return self.engine.block()

    @cached_property
    def states(self) -> NDArray[Any]:
        return _read_only(typed(self.engine.states(), self._text_states))

    @cached_property
    def states_are_indices(self) -> bool:
        return bool(np.array_equal(self.states, np.arange(len(self.states))))

    @cached_property
    def alphabets(self) -> list[list[str] | None]:
        return self.engine.alphabets()

    @cached_property
    def symbols(self) -> NDArray[Any] | None:
        names = self.alphabets[0] if len(self.alphabets) == 1 else None
        return None if names is None else _read_only(typed(names, self._text_symbols))

    def named(self, states: NDArray[np.int64]) -> NDArray[Any]:
        states = states.view(np.int64)  # it arrives as `long long`, which NumPy prints as foreign
        return states if self.states_are_indices else self.states[states]

    def table(self, place: tuple[str, ...]) -> Any:
        """A parameter as the model file has it, or None. A mixture's has an axis for components."""
        block = self.block if len(place) == 1 else self.block[place[0]]
        name, size = place[-1], len(self.states)
        if block.get("type") == "graph" and name == "probabilities":
            index = {state: number for number, state in enumerate(self.engine.states())}
            matrix = np.zeros((size, size))
            for source, target, probability in block["edges"]:
                matrix[index[source], index[target]] = probability
            return matrix
        if name not in block and all(name in part for part in block.get("of", [{}])):
            tables = [part[name] for part in block["of"]]
            return np.stack(
                tables,
                0 if block["of"][0].get("covariance") == "tied" and name == "covariances" else 1,
            )
        if block.get("type") == "second_order" and name == "probabilities":
            return np.reshape(block[name], (size, size, size))
        return block.get(name)


class Estimator:
    _samples_drawn: int
    states: Any
    emission: Any
    frozen: Any
    trainer: Any
    threads: int | None
    data: dict[str, Any] | None

    def __init__(self, settings: dict[str, Any]) -> None:
        vars(self).update(settings, _cache=None, _samples_drawn=0)
        self._assigned: dict[tuple[str, ...], Any] = {}
        self._forget()

    def _forget(self) -> None:
        self._fitted: dict[str, Any] | None = None
        self._learnt_data: dict[str, Any] = {}
        self._monitor: Monitor | None = None
        self._restarts: tuple[bytes, int] = (b"", 0)
        self._recall: Callable[[], Any] | None = None  # the training data, for the pictures
        self._draws: Draws | None = None
        self._memory: dict[str, Any] | None = None
        self._saw_text = self._saw_text_labels = False
        self._free_parameters: int | None = None

    def _starting_block(self) -> dict[str, Any]:
        block = {key: getattr(self, key) for key in _MODEL_KEYS}
        for place, value in self._assigned.items():
            block = _with(block, place, value)
        return block

    def _data_options(self) -> dict[str, Any]:
        return {**self._learnt_data, **(self.data or {})}

    def _config(self, block: dict[str, Any], data: dict[str, Any]) -> dict[str, Any]:
        config = {key: getattr(self, key) for key in _OTHER_KEYS}
        return {**config, "data": data, "model": {**block, "frozen": self.frozen}}

    def _is_online(self) -> bool:
        return _types(self.trainer)[0] in (None, "online_em")

    def _online_trainer(self) -> dict[str, Any]:
        return {**(self.trainer if isinstance(self.trainer, dict) else {}), "type": "online_em"}

    def _compiled(self) -> _Compiled:
        if self._cache is None:
            config = self._config(self._fitted or self._starting_block(), self._data_options())
            config["free_parameters"] = self._free_parameters
            if self._memory is not None and self._is_online():
                config |= {"memory": self._memory, "trainer": self._online_trainer()}
            try:
                engine = _core.Engine(config, thread_count(self.threads), bridges())
            except _core.IncompleteModel as error:
                raise NotFittedError(f"{error}, with fit") from None
            symbols = self.emission.get("symbols") if isinstance(self.emission, dict) else None
            text_states = self._saw_text_labels if self.states is None else _lists_text(self.states)
            text_symbols = self._saw_text if symbols is None else _lists_text(symbols)
            self._cache: _Compiled | None = _Compiled(engine, text_states, text_symbols)
        return self._cache

    def __setattr__(self, name: str, value: Any) -> None:
        if name.startswith("_"):
            vars(self)[name] = value
            return
        if name in KEYS:
            vars(self)[name] = value
            if name in _MODEL_KEYS:
                self._assigned = {
                    at: table for at, table in self._assigned.items() if at[0] != name
                }
                self._forget()
            if name == "frozen":
                self._free_parameters = None
        elif name == "covars_" and self._is_correlated():
            self.covariances_ = value
        elif name == "covars_":
            self.variances_ = _diagonals(np.asarray(value, float))
        elif name.endswith("_") and not hasattr(type(self), name):
            place, table = _PLACES.get(name, ("emission", name[:-1])), np.array(value, float)
            if (
                _types(self.emission)[0] in ("mixture", "product")
                and place[0] == "emission"
                and name != "weights_"
            ):
                raise AttributeError(
                    f"{name} belongs to the emission's parts; give it in `emission`"
                )
            self._assigned = {**self._assigned, place: table}
            self._fitted = self._fitted and _with(self._fitted, place, table)
            self._free_parameters = self._memory = self._draws = None
        elif not type(self).__module__.startswith("baum.") and not name.endswith("_"):
            vars(self)[name] = value  # a subclass's own
        else:
            raise AttributeError(f"cannot set {name}; the settings are {', '.join(KEYS)}")
        self._cache = None

    def __getattr__(self, name: str) -> Any:
        if isinstance(found := getattr(type(self), name, None), property):
            return found.__get__(self)  # so that its own error comes out
        if name.startswith("_") or not name.endswith("_"):
            raise AttributeError(f"{type(self).__name__!r} object has no attribute {name!r}")
        place = _PLACES.get(name, ("emission", name[:-1]))
        try:
            table = self._compiled().table(place)
        except NotFittedError:
            if place not in self._assigned:
                raise
            return _read_only(self._assigned[place].copy())
        if not isinstance(table, list | np.ndarray):
            raise AttributeError(f"this model has no parameter {name}")
        return _read_only(np.array(table, float))

    @property
    def covars_(self) -> Floats:
        """A Gaussian's covariance matrix for each state and component, set as in hmmlearn."""
        means = self.means_
        width = means.shape[-1]
        if hasattr(self, "covariances_"):
            return _read_only(np.broadcast_to(self.covariances_, (*means.shape, width)).copy())
        return _read_only(self.variances_[..., None] * np.eye(width))

    def _is_correlated(self) -> bool:
        block = self._fitted["emission"] if self._fitted else self.emission
        return isinstance(block, dict) and block.get("covariance") in ("full", "tied")

    @property
    def parameters_(self) -> dict[str, Any]:
        """Every parameter, as the `model:` block of a saved file has it."""
        return copy.deepcopy(self._compiled().block)

    @property
    def states_(self) -> NDArray[Any]:
        """The states, in the order of every table's rows and columns."""
        return self._compiled().states

    @property
    def symbols_(self) -> NDArray[Any]:
        """The alphabet, in the order of the columns of `emissionprob_`."""
        if (symbols := self._compiled().symbols) is None:
            raise AttributeError("this model's observations are not symbols")
        return symbols

    @property
    def n_components(self) -> int:
        """The number of states."""
        states = (self._fitted or vars(self))["states"]
        return (
            len(self.states_) if states is None else len(states) if np.ndim(states) else int(states)
        )

    @property
    def n_features(self) -> int:
        """The number of symbols, or else of columns."""
        compiled = self._compiled()
        return len(compiled.alphabets) if compiled.symbols is None else len(compiled.symbols)

    @property
    def monitor_(self) -> Monitor:
        """How the last fit went."""
        if self._monitor is None:
            raise NotFittedError("there is no record of training; call fit first")
        return self._monitor

    @property
    def draws_(self) -> Draws:
        """The posterior's draws and credible intervals, after a fit that made any."""
        if self._draws is None:
            raise NotFittedError(
                "there are no draws: they come from a fit with gibbs, or variational with `draws`. "
                "A saved model has none, and a run keeps them in draws.tsv"
            )
        return self._draws

    def get_params(self, deep: bool = True) -> dict[str, Any]:
        """The constructor's arguments."""
        return {key: getattr(self, key) for key in KEYS}

    def set_params(self: _Self, **settings: Any) -> _Self:
        """Changes settings; `trainer__restarts=4` reaches into a block.

        New states, start, end, transition or emission drop a fit. The others keep it.
        """
        for name, value in settings.items():
            key, _, inner = name.partition("__")
            if key not in KEYS:
                raise _core.InputError(f"there is no setting {key!r}; they are {', '.join(KEYS)}")
            kept = {
                at: table for at, table in self._assigned.items() if inner and at != (key, inner)
            }
            setattr(self, key, _with(vars(self), (key, inner), value)[key] if inner else value)
            self._assigned = {**kept, **self._assigned}
        return self

    def __getstate__(self) -> dict[str, Any]:
        # A class written in Python goes along, so that a worker process can use it.
        return {
            **vars(self),
            "_cache": None,
            "_recall": None,
            "_families": list(map(registered, _types(self.emission))),
        }

    def __setstate__(self, state: dict[str, Any]) -> None:
        for family in state.pop("_families"):
            register_again(family)
        vars(self).update(state)

    def __sklearn_clone__(self: _Self) -> _Self:
        twin = type(self)(**copy.deepcopy(self.get_params()))
        twin._assigned = dict(self._assigned)  # starting values, like the constructor's
        return twin

    def __sklearn_is_fitted__(self) -> bool:
        return hasattr(self, "states_")

    def __sklearn_tags__(self) -> Any:
        from sklearn.utils import InputTags, Tags, TargetTags

        return Tags("density_estimator", TargetTags(False), input_tags=InputTags(allow_nan=True))

    def __repr__(self) -> str:
        shown = {key: value for key, value in self.get_params().items() if value is not None}
        brief = (f"{key}={_brief(value)}" for key, value in shown.items())
        return f"{type(self).__name__}({', '.join(brief)})"


def _brief(value: Any) -> str:
    text = " ".join(repr(value).split())
    return text if len(text) <= 70 else f"{text[:66]}...{text[-1]}"


def _diagonals(covariances: Floats) -> Floats:
    if covariances.ndim < 3:
        return covariances
    diagonals = np.diagonal(covariances, axis1=1, axis2=2)
    if np.count_nonzero(covariances) > np.count_nonzero(diagonals):
        raise _core.InputError(
            "covars_ must be diagonal, unless the emission's covariance is full or tied"
        )
    return diagonals
