"""Finds the columns and the sequences in what the user passed. The core checks the values."""

import itertools
import os
import sys
from dataclasses import dataclass
from typing import Any, ClassVar

import numpy as np
from numpy.typing import NDArray

from ._columns import (
    Column,
    find,
    is_pandas,
    is_scalar,
    is_text,
    named,
    to_column,
    without,
)
from ._core import Collector, InputError

# Arrays this short, in a list, are as likely to be rows as sequences.
_WIDEST_LIKELY_ROW = 3
# On arrays this small, the questions below would take longer than the answer.
_SMALL_SIZE = 20_000
_PLAIN_TYPES = frozenset(map(np.dtype, ("f8", "f4", "i8", "i4", "u1")))


def _joined(parts: Any) -> Any:
    """The steps of several sequences as one."""
    if set(map(type, parts)) == {list}:  # a corpus has too many for the questions below
        return list(itertools.chain.from_iterable(parts))
    if all(is_pandas(part, "DataFrame") for part in parts):
        if any(set(part.columns) != set(parts[0].columns) for part in parts):
            raise InputError("the DataFrames differ in their columns")
        return sys.modules["pandas"].concat(parts)
    if all(isinstance(part, np.ndarray) and part.dtype.kind in "fiub" for part in parts):
        if len({part.shape[1:] for part in parts}) > 1:
            raise InputError("the sequences differ in their number of columns")
        return (np.ma if any(map(np.ma.isMaskedArray, parts)) else np).concatenate(parts)
    if any(is_scalar(part) or is_pandas(part, "DataFrame") for part in parts):
        raise InputError("the list mixes things of different kinds; give steps, or sequences")
    plain = (to_column(part) if is_pandas(part, "Series") else part for part in parts)
    return list(itertools.chain.from_iterable(plain))


def _numbered_columns(steps: Any) -> dict[str, Any]:
    if isinstance(steps, np.ndarray):
        columns = [steps] if steps.ndim == 1 else list(steps.T)
    elif is_pandas(steps, "Series") or not len(steps) or is_scalar(steps[0]):
        columns = [steps]
    elif any(is_scalar(row) or len(row) != len(steps[0]) for row in steps):
        raise InputError("the steps differ in their number of columns")
    else:
        columns = list(zip(*steps, strict=True))
    if not columns or (isinstance(steps, np.ndarray) and steps.ndim > 2):
        raise InputError("each step must be one value, or a row of values")
    return {str(index): column for index, column in enumerate(columns)}


def _whole_numbers(lengths: Any) -> NDArray[np.int64]:
    array = np.asarray(lengths)
    is_whole = array.dtype.kind in "iu" or (
        array.dtype.kind == "f" and np.all(array == np.floor(array))
    )
    if array.ndim != 1 or not is_whole:
        raise InputError("lengths must be a flat list of whole numbers")
    return np.ascontiguousarray(array, np.int64)


def _flat_labels(labels: Any) -> tuple[Column, list[int] | None]:
    """The labels, and if they came cut into sequences, the lengths of those."""
    if is_pandas(labels, "DataFrame") or (isinstance(labels, np.ndarray) and labels.ndim > 1):
        labels = np.asarray(labels).reshape(len(labels), -1)
        labels = labels[:, 0] if labels.shape[1] == 1 else list(labels)
    if isinstance(labels, list | tuple) and labels and not is_scalar(labels[0]):
        return to_column(_joined(labels), "labels"), [len(part) for part in labels]
    return to_column(labels, "labels"), None


@dataclass
class Source:
    """Data for one call. The core calls it with a collector; afterwards it can shape results."""

    needs_observations: ClassVar[bool] = True

    data: Any
    lengths: Any
    options: dict[str, Any]
    labels: Any = None
    states: Any = None

    is_nested: bool = False
    """Whether `data` has an entry per sequence, rather than per step."""
    names: list[str] | None = None
    """The observed columns of a DataFrame."""
    has_text: bool = False
    has_text_labels: bool = False
    _order: NDArray[np.intp] | None = None
    _cuts: Any = None

    def argument(self) -> Any:
        """What the core takes: a path, or this."""
        if type(self.data) is np.ndarray:
            return self
        if isinstance(self.data, str | bytes):
            raise InputError(
                "a string could be a file or a sequence: pass pathlib.Path(...) for a file, "
                "list(...) for characters, or ....split() for words"
            )
        if not isinstance(self.data, os.PathLike):
            return self
        if self.lengths is not None or self.labels is not None:
            raise InputError("a file brings its own lengths and labels; see the `data` argument")
        return self.data

    def _is_small_plain_array(self) -> bool:
        data = self.data
        return (
            type(data) is np.ndarray
            and self.lengths is None
            and self.labels is None
            and not self.options
            and data.dtype in _PLAIN_TYPES
            and data.ndim in (1, 2)
            and 0 < data.size < _SMALL_SIZE
            and data.flags.aligned
        )

    def __call__(self, collector: Collector) -> None:
        if self._is_small_plain_array() and collector.take_all(self.data):
            return
        by_name = self.labels is None or isinstance(self.labels, str)
        labels, label_lengths = (None, None) if by_name else _flat_labels(self.labels)
        steps, lengths = self._flatten(collector, labels)
        if is_pandas(steps, "DataFrame"):
            columns, lengths = self._frame_columns(steps, lengths, collector)
            offered = self.names or []
        else:
            columns = self._name_columns(steps, collector)
            offered = self._array_columns(columns, collector)
        if not len(steps):
            raise InputError("there is no data")

        wanted = collector.declare(offered)
        lengths = self.options.get("lengths") if lengths is None else lengths
        self._cuts = _whole_numbers([len(steps)] if lengths is None else lengths)
        collector.add_sequences(self._cuts, len(steps))
        for index, name in enumerate(wanted):
            column = to_column(named(columns, name), name)
            if self.options.get("missing") is not None:
                column = without(column, self.options["missing"])
            self.has_text |= index == 0 and is_text(column)
            collector.put(index, self._in_order(column))
        if collector.wants_labels():
            if by_name and self._label_name() is not None:
                labels = to_column(named(columns, self._label_name()), "labels")
            if labels is not None:
                self._put_labels(collector, labels, label_lengths)

    def _name_columns(self, steps: Any, collector: Collector) -> dict[str, Any]:
        return _numbered_columns(steps)

    def _label_name(self) -> Any:
        return self.labels if isinstance(self.labels, str) else self.options.get("labels")

    def _put_labels(self, collector: Collector, labels: Column, lengths: list[int] | None) -> None:
        steps = self._cuts.tolist()
        if len(labels) != sum(steps):
            raise InputError(f"there are {len(labels)} labels for {sum(steps)} steps")
        if lengths is not None and lengths != steps and (self.is_nested or len(steps) > 1):
            index = next(
                i for i, pair in enumerate(zip(lengths, steps, strict=False)) if pair[0] != pair[1]
            )
            raise InputError(
                f"sequence {index} has {lengths[index]} labels for {steps[index]} steps"
            )
        self.has_text_labels = is_text(labels)
        # -1 means unknown, as in scikit-learn, unless it has to be a state.
        if self.states is None:
            distinct = set(labels) if isinstance(labels, list) else np.unique(labels)
            is_state = len(distinct) <= 2
        else:
            is_state = not is_scalar(self.states) and "-1" in map(str, self.states)
        collector.put(
            collector.label_column(),
            self._in_order(without(labels, [""] if is_state else ["", -1])),
        )

    def _array_columns(self, columns: dict[str, Any], collector: Collector) -> list[str]:
        chosen = np.array(self.options.get("columns"), ndmin=1)
        if chosen.dtype.kind in "iu":  # names are for tables, and mean nothing here
            return [str(index) for index in chosen]
        covariates = collector.covariates()
        columns = {name: values for name, values in columns.items() if name not in covariates}
        if len(columns) > 1 and not collector.accepts(len(columns)) and collector.accepts(1):
            raise InputError(
                f"the emission takes 1 column, and the data has {len(columns)}. A 2-D array is "
                "steps by columns; if its rows are sequences, pass list(X)"
            )
        return list(columns)

    def per_step(self, values: NDArray[Any]) -> Any:
        """Results with a row per step, arranged as the data was."""
        if self._order is not None:
            values = values[np.argsort(self._order)]
        if not self.is_nested:
            return values
        if isinstance(self.data, np.ndarray) and self.data.ndim == 3:
            return values.reshape(*self.data.shape[:2], *values.shape[1:])
        ends = np.cumsum(self._cuts).tolist()
        return [values[start:end] for start, end in zip([0, *ends], ends, strict=False)]

    def is_single(self, count: int) -> bool:
        """Whether the data, which held `count` sequences, was given as just one."""
        return count == 1 and self.lengths is None and not self.is_nested

    def _flatten(self, collector: Collector, labels: Column | None) -> tuple[Any, Any]:
        data = self.data
        if is_pandas(data, "DataFrame") or is_pandas(data, "Series"):
            return data, self.lengths
        if hasattr(data, "__array__") and not isinstance(data, np.generic):
            data = data if np.ma.isMaskedArray(data) else np.asarray(data)
            if data.ndim == 3:
                return self._nested(data.reshape(-1, data.shape[2]), [data.shape[1]] * len(data))
            if data.ndim > 1 or (data.ndim == 1 and data.dtype.kind != "O"):
                return data, self.lengths
            data = data.tolist()
        if not isinstance(data, list | tuple | range):
            raise InputError(f"data must be an array, a list or a DataFrame, not {type(data)}")
        data = list(data)
        if not data or is_scalar(data[0]) or self._are_rows(data, collector, labels):
            return data, self.lengths
        return self._nested(_joined(data), [len(part) for part in data])

    def _nested(self, steps: Any, lengths: list[int]) -> tuple[Any, Any]:
        if self.lengths is not None and list(self.lengths) != lengths:
            raise InputError("the data is already cut into sequences; leave `lengths` out")
        self.is_nested = True
        return steps, lengths

    def _are_rows(self, data: Any, collector: Collector, labels: Column | None) -> bool:
        """Whether a list of lists is one table, rather than several sequences."""
        width = len(data[0])
        if is_pandas(data[0], "DataFrame") or np.ndim(data[0][:1]) > 1 or width == 0:
            return False
        if any(is_scalar(entry) or len(entry) != width for entry in data):
            return False
        if self.lengths is not None:
            return bool(np.sum(self.lengths) == len(data))
        if isinstance(next(iter(data[0])), str):
            return False
        if width == 1 or labels is not None:
            return labels is None or len(labels) == len(data)
        if not isinstance(data[0], list | tuple) and (
            width > _WIDEST_LIKELY_ROW or len(data) <= width
        ):
            return not collector.accepts(1)
        if collector.accepts(width) and collector.accepts(1):
            raise InputError(
                f"this could be {len(data)} steps of {width} columns or {len(data)} sequences of "
                f"{width} steps: pass np.array(X) for the first, "
                "or np.array(X)[..., None] for the second"
            )
        return collector.accepts(width)

    def _frame_columns(
        self, frame: Any, lengths: Any, collector: Collector
    ) -> tuple[dict[str, Any], Any]:
        columns = {str(name): values for name, values in frame.items()}
        if len(columns) < frame.shape[1]:
            raise InputError("the DataFrame has two columns of one name")
        sequence = self.options.get("sequence")
        key = "sequence" if sequence is None else str(sequence)
        others = {
            find(columns, name) for name in (key, self._label_name(), *collector.covariates())
        }
        others |= {name for name in columns if name.startswith("Unnamed: ")}
        chosen = self.options.get("columns")
        if chosen is None:
            chosen = [name for name in columns if name not in others]
        self.names = [str(name) for name in ([chosen] if is_scalar(chosen) else chosen)]
        if not self.names and self.needs_observations:
            raise InputError("the DataFrame has no column of observations")

        if key in frame.index.names:
            columns.setdefault(key, frame.index.get_level_values(key))
        observed = {find(columns, name) for name in self.names}
        # New data that is one sequence may leave the column out, if nothing else could be meant.
        is_needed = collector.wants_labels() or not (observed | others).issuperset(columns)
        if find(columns, key) not in (None, *observed) or (
            sequence and lengths is None and is_needed
        ):
            codes, _ = named(columns, key).factorize()
            if np.any(codes < 0):
                raise InputError(f"some rows have no value in the column {key!r}")
            counts = np.bincount(codes)
            if np.any(np.diff(codes) < 0):
                self._order = np.argsort(codes, kind="stable")
            if lengths is not None and (self._order is not None or list(lengths) != list(counts)):
                raise InputError(f"the column {key!r} cuts the data otherwise than the lengths do")
            lengths = counts
        return columns, lengths

    def _in_order(self, column: Column) -> Column:
        if self._order is None:
            return column
        return (
            [column[row] for row in self._order]
            if isinstance(column, list)
            else column[self._order]
        )


class Constrained(Source):
    """New data whose labels hold its steps to their states."""

    def argument(self) -> Any:
        data = super().argument()
        if data is self and self.labels is None and self._label_name() is None:
            raise InputError(
                'there are no labels to use; name their column in data={"labels": ...}'
            )
        return (data,)


@dataclass
class Classified(Source):
    """Training data with the number of each sequence's class, which becomes its steps' label."""

    codes: Any = None

    def __call__(self, collector: Collector) -> None:
        super().__call__(collector)
        if self.codes.shape != self._cuts.shape:
            raise InputError(f"there are {len(self.codes)} classes for {len(self._cuts)} sequences")
        collector.put(collector.label_column(), np.repeat(self.codes, self._cuts))

    def _put_labels(self, collector: Collector, labels: Column, lengths: list[int] | None) -> None:
        """The classes stand in for a column of labels."""


class Covariates(Source):
    """Covariates alone. An array has the emission's first, and then the transition's."""

    needs_observations = False

    def _name_columns(self, steps: Any, collector: Collector) -> dict[str, Any]:
        names, columns = collector.covariates(), list(_numbered_columns(steps).values())
        if len(columns) != len(names):
            raise InputError(f"the covariates need a column for each of {', '.join(names)}")
        return dict(zip(names, columns, strict=True))

    def _are_rows(self, data: Any, collector: Collector, labels: Column | None) -> bool:
        return not is_pandas(data[0], "DataFrame") and np.shape(data[0]) == (
            len(collector.covariates()),
        )
