"""Draws of a model's parameters."""

import math
from collections.abc import Iterator, Mapping
from typing import Any

import numpy as np

from . import _core
from .results import Floats

_COLUMNS = ("mean", "sd", "lower", "median", "upper", "effective_draws", "r_hat")


class Draws(Mapping[str, Floats]):
    """Each parameter's draws from the posterior, as chains by draws by the parameter's own shape.

    The keys are the names that `frozen` takes, such as "emission.means". A name that a product's
    parts share gets "#2", "#3"... after the first.
    """

    def __init__(
        self,
        values: Floats,
        chains: int,
        tables: list[tuple[str, list[int]]],
        cells: list[tuple[str, int]],
    ) -> None:
        self._values, self._chains, self._cells = values, chains, cells
        self._places: dict[str, tuple[range, list[int]]] = {}
        first = 0
        for index, (name, shape) in enumerate(tables):
            repeats = sum(earlier == name for earlier, _ in tables[:index])
            places = range(first, first := first + math.prod(shape))
            if name == "emission.covariances":
                shape = [shape[0], *[math.isqrt(shape[1])] * 2]
            self._places[f"{name}#{repeats + 1}" if repeats else name] = places, shape

    def __getitem__(self, name: str) -> Floats:
        places, shape = self._place(name)
        return self._values[:, places.start : places.stop].copy().reshape(self._chains, -1, *shape)

    def __iter__(self) -> Iterator[str]:
        return iter(self._places)

    def __len__(self) -> int:
        return len(self._places)

    def __repr__(self) -> str:
        each = len(self._values) // self._chains
        return f"<{self._chains} by {each} draws of {', '.join(self)}>"

    def interval(self, name: str, level: float = 0.95) -> tuple[Floats, Floats]:
        """A parameter's lower and upper credible bounds, which leave equal tails."""
        places, shape = self._place(name)
        columns = self._summarise(list(places), level)
        return columns["lower"].reshape(shape), columns["upper"].reshape(shape)

    def summary(self, level: float = 0.95) -> dict[str, Any]:
        """The columns of a run's intervals.tsv, ready for `pandas.DataFrame`."""
        names = [name for name, _ in self._cells]
        return {"parameter": names, **self._summarise([cell for _, cell in self._cells], level)}

    def _place(self, name: str) -> tuple[range, list[int]]:
        if name not in self._places:
            raise KeyError(f"there are no draws of {name!r}; they are of {', '.join(self)}")
        return self._places[name]

    def _summarise(self, cells: list[int], level: float) -> dict[str, Floats]:
        if not 0 < level < 1:
            raise _core.InputError(f"level must lie between 0 and 1, not {level}")
        table = _core.intervals(self._values, self._chains, cells, level)
        return dict(zip(_COLUMNS, np.transpose(table), strict=True))
