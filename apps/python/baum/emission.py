"""Emission families written in Python. They work with every compiled algorithm."""

import math
import sys
from abc import ABC, abstractmethod
from collections.abc import Callable, Mapping
from functools import cached_property
from types import CodeType
from typing import Any, ClassVar, Literal, TypeVar

import numpy as np
from numpy.typing import ArrayLike, NDArray

from ._core import InputError
from .results import Floats

# In the order of the core's Domain.
_DOMAINS = ["real", "positive", "probability", "distribution"]


class Emission(ABC):
    """Subclass this, and decorate the class with `register_emission`.

    baum makes the instances. Each parameter is a read-only attribute, with a row per state.
    Observations `x` have a row per step and a column per column of data. Rows that are wholly
    missing never reach the methods; a row that is partly missing has NaN.
    """

    parameters: ClassVar[Mapping[str, str]] = {}
    """Each name's domain: real, positive, probability, or distribution (rows that sum to 1)."""
    kind: ClassVar[Literal["real", "count"]] = "real"
    columns: ClassVar[int | None] = None
    """How many columns of data it takes. None: any, and each parameter has as many."""
    support: ClassVar[tuple[float, float]] = (-math.inf, math.inf)
    """Values outside this range are refused when the data is read."""

    frozen: frozenset[str] = frozenset()
    """During `update`, the parameters that will keep their values whatever it returns."""

    @abstractmethod
    def initial(self, mean: Floats, variance: Floats) -> Mapping[str, ArrayLike]:
        """Any valid row of each parameter, given the moments of the data's columns."""

    @abstractmethod
    def log_densities(self, x: Floats) -> ArrayLike:
        """An array of steps by states."""

    @abstractmethod
    def statistics(self, x: Floats, weights: Floats) -> ArrayLike:
        """Weighted sums over the steps, in any fixed shape. `weights` is steps by states.

        They are added across blocks and, by online EM, across updates.
        """

    @abstractmethod
    def update(self, statistics: Floats) -> Mapping[str, ArrayLike]:
        """New parameters. A state that gets NaN or infinity, as from 0 / 0, keeps its old ones."""

    def sample(self, states: NDArray[np.int32], rng: np.random.Generator) -> ArrayLike:
        """An observation for each of `states`. Only sampling and the bootstrap need it."""
        raise NotImplementedError(f"{type(self).__name__} has no sample method")


def _essence(value: Any) -> Any:
    """What a class's members do, without addresses, so that a changed class makes another run."""
    if isinstance(value, Mapping):
        return [(key, _essence(own)) for key, own in value.items() if key != "__firstlineno__"]
    code = getattr(value, "__code__", value)
    if isinstance(code, CodeType):
        return code.co_code, code.co_names, [_essence(own) for own in code.co_consts]
    return value if isinstance(value, str | int | float | tuple) else None


class _Bridge:
    """A registered class, as the core sees it."""

    def __init__(self, name: str, family: type[Emission]) -> None:
        for parameter, domain in family.parameters.items():
            if domain not in _DOMAINS:
                raise InputError(f"the domain of {parameter} must be one of {', '.join(_DOMAINS)}")
        if family.kind not in ("real", "count"):
            raise InputError(f"kind must be real or count, not {family.kind!r}")
        family()  # names any abstract method that is left
        self.name, self.family, self.kind = name, family, family.kind
        self.width = family.columns or 0
        self.code = repr(
            [_essence(vars(own)) for own in family.__mro__ if own not in Emission.__mro__]
        )
        self.tables = [(key, _DOMAINS.index(domain)) for key, domain in family.parameters.items()]
        self.least = max(float(family.support[0]), -sys.float_info.max)
        self.most = min(float(family.support[1]), sys.float_info.max)

    def initial(self, moments: Floats) -> list[list[float]]:
        rows = self.family().initial(moments[0], moments[1])
        width = 1 if self.width else moments.shape[1]
        flat = [np.asarray(rows[name], float).ravel() for name in self.family.parameters]
        return [(np.repeat(row, width) if row.size == 1 else row).tolist() for row in flat]

    def bind(self, values: list[Floats], states: int, width: int) -> "_Instance":
        emission = self.family()
        for name, table in zip(self.family.parameters, values, strict=True):
            table.flags.writeable = False
            setattr(emission, name, table)
        return _Instance(emission, states, max(width, 1))


class _Instance:
    """An emission with one set of values. The core's tables are the transposes of the class's."""

    def __init__(self, emission: Emission, states: int, width: int) -> None:
        self.emission, self.states, self.width = emission, states, width

    def log_densities(self, columns: Floats) -> Floats:
        x, present = _present(columns)
        table = np.zeros((self.states, columns.shape[1]))
        if len(x):
            found = self._shaped(
                self.emission.log_densities(x), (len(x), self.states), "log_densities"
            )
            if not np.all(found < np.inf):
                raise ValueError(f"{self._name}.log_densities gave NaN or +inf")
            table[:, present] = found.T
        return table

    def statistics(self, columns: Floats, weights: Floats) -> Floats:
        x, present = _present(columns)
        sums = np.ascontiguousarray(self.emission.statistics(x, weights[present]), float)
        if sums.shape != self._statistics_shape:
            raise ValueError(f"{self._name}.statistics must give the same shape for any block")
        return sums

    def statistics_size(self) -> int:
        return math.prod(self._statistics_shape)

    def update(
        self, statistics: Floats, frozen: list[str]
    ) -> tuple[list[Floats], list[int], list[int]]:
        self.emission.frozen = frozenset(frozen)
        with np.errstate(divide="ignore", invalid="ignore"):
            proposed = self.emission.update(statistics.reshape(self._statistics_shape))
        old = {name: getattr(self.emission, name) for name in self.emission.parameters}
        if unknown := proposed.keys() - old.keys():
            raise ValueError(f"update returned {', '.join(unknown)}, which is not in `parameters`")
        new = {
            name: table
            if name in frozen
            else self._shaped(proposed.get(name, table), table.shape, name)
            for name, table in old.items()
        }
        is_empty, is_floored = np.zeros((2, self.states), bool)
        for name, table in new.items():
            is_empty |= ~np.isfinite(table).all(1)
            if self.emission.parameters[name] == "positive":
                is_floored |= (table <= 0).any(1)
                floor = np.minimum(old[name], 1e-12 * old[name].max(0))
                new[name] = np.where(table <= 0, floor, table)
        kept = is_empty[:, None]
        tables = [np.ascontiguousarray(np.where(kept, old[name], new[name])) for name in old]
        return tables, np.flatnonzero(is_empty).tolist(), np.flatnonzero(is_floored).tolist()

    def sample(self, states: NDArray[np.int32], seed: int) -> Floats:
        draws = self.emission.sample(states, np.random.default_rng(seed))
        return np.ascontiguousarray(self._shaped(draws, (len(states), self.width), "sample").T)

    @cached_property
    def _statistics_shape(self) -> tuple[int, ...]:
        nothing = self.emission.statistics(np.empty((0, self.width)), np.empty((0, self.states)))
        return np.shape(nothing)

    @property
    def _name(self) -> str:
        return type(self.emission).__name__

    def _shaped(self, values: ArrayLike, shape: tuple[int, ...], what: str) -> Floats:
        array = np.asarray(values, float)
        if array.shape != shape and (*array.shape, 1) != shape:
            raise ValueError(f"{self._name}: {what} has the shape {array.shape}, not {shape}")
        return array.reshape(shape)


def _present(columns: Floats) -> tuple[Floats, Any]:
    is_missing = np.isnan(columns).all(0)
    present = ~is_missing if is_missing.any() else slice(None)
    return columns.T[present], present


_bridges: dict[str, _Bridge] = {}
_Family = TypeVar("_Family", bound=type[Emission])


def register_emission(name: str) -> Callable[[_Family], _Family]:
    """A class decorator, after which `emission=name` selects the class in this process."""
    if not isinstance(name, str):
        raise TypeError('give the name to register: @baum.register_emission("name")')

    def register(family: _Family) -> _Family:
        _bridges[name] = _Bridge(name, family)
        return family

    return register


def bridges() -> list[Any]:
    return list(_bridges.values())


def registered(name: Any) -> _Bridge | None:
    return _bridges.get(str(name))


def register_again(bridge: _Bridge | None) -> None:
    if bridge is not None:
        _bridges.setdefault(bridge.name, bridge)
