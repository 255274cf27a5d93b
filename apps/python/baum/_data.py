"""Finds the columns and the sequences in what the user passed. The core checks the values."""

import contextlib
import itertools
import os
import sys
from dataclasses import dataclass
from typing import Any, TypeAlias

import numpy as np
from numpy.typing import NDArray

from ._core import Collector, InputError

Column: TypeAlias = NDArray[Any] | list[Any]


def _is_pandas(value: Any, kind: str) -> bool:
    return isinstance(value, getattr(sys.modules.get("pandas"), kind, ()))


def _is_scalar(value: Any) -> bool:
    return isinstance(value, str | bytes) or not hasattr(value, "__len__")


def _column(values: Any) -> Column:
    """A numeric array, without a copy where one will do, or else a list of objects."""
    if _is_pandas(values, "Series"):
        if not isinstance(values.dtype, np.dtype) or values.dtype.kind == "O":
            values = values.to_numpy(dtype=object, na_value=None).tolist()
    elif np.ma.isMaskedArray(values):
        return _column(values.tolist())
    if isinstance(values, list | tuple):
        if values and isinstance(values[0], str):
            return list(values)
        with contextlib.suppress(ValueError):  # the core names a step that is not one value
            if (array := np.array(values)).ndim == 1 and array.dtype.kind in "fiub":
                return array
        return list(values)
    array = np.asarray(values)
    if array.dtype.kind in "OU":
        return list(array.tolist())
    if array.dtype.kind == "S":
        return list(np.char.decode(array).tolist())
    if array.dtype.kind not in "fiub":
        raise InputError(f"data must be numbers or strings, not {array.dtype}")
    if array.dtype.kind == "f" and array.itemsize not in (4, 8):
        return array.astype(np.float64)
    return np.require(array, array.dtype.newbyteorder("="), "A")


def _joined(parts: Any) -> Any:
    """The steps of several sequences as one."""
    if all(_is_pandas(part, "DataFrame") for part in parts):
        if any(set(part.columns) != set(parts[0].columns) for part in parts):
            raise InputError("the DataFrames differ in their columns")
        return sys.modules["pandas"].concat(parts)
    if all(isinstance(part, np.ndarray) and part.dtype.kind in "fiub" for part in parts):
        if len({part.shape[1:] for part in parts}) > 1:
            raise InputError("the sequences differ in their number of columns")
        return (np.ma if any(map(np.ma.isMaskedArray, parts)) else np).concatenate(parts)
    if any(_is_scalar(part) or _is_pandas(part, "DataFrame") for part in parts):
        raise InputError("the list mixes things of different kinds; give steps, or sequences")
    plain = (_column(part) if _is_pandas(part, "Series") else part for part in parts)
    return list(itertools.chain.from_iterable(plain))


def _numbered_columns(steps: Any) -> dict[str, Any]:
    if isinstance(steps, np.ndarray):
        columns = [steps] if steps.ndim == 1 else list(steps.T)
    elif _is_pandas(steps, "Series") or not len(steps) or _is_scalar(steps[0]):
        columns = [steps]
    elif any(_is_scalar(row) or len(row) != len(steps[0]) for row in steps):
        raise InputError("the steps differ in their number of columns")
    else:
        columns = list(zip(*steps, strict=True))
    if not columns or (isinstance(steps, np.ndarray) and steps.ndim > 2):
        raise InputError("each step must be one value, or a row of values")
    return {str(index): column for index, column in enumerate(columns)}


def _whole_numbers(lengths: Any) -> NDArray[np.int64]:
    array = np.asarray(lengths)
    if array.ndim != 1 or array.dtype.kind not in "iuf" or np.any(array != np.floor(array)):
        raise InputError("lengths must be a flat list of whole numbers")
    return np.ascontiguousarray(array, np.int64)


def _flat_labels(labels: Any) -> Column:
    if isinstance(labels, list | tuple) and labels and not _is_scalar(labels[0]):
        labels = _joined(labels)
    column = _column(labels.ravel() if isinstance(labels, np.ndarray) else labels)
    if isinstance(column, list):
        return [None if label in ("", -1) else label for label in column]
    return np.where(column == -1, np.nan, column) if np.any(column == -1) else column


@dataclass
class Source:
    """Data for one call. The core calls it with a collector; afterwards it can shape results."""

    data: Any
    lengths: Any
    options: dict[str, Any]
    labels: Any = None

    is_nested: bool = False
    """Whether `data` has an entry per sequence, rather than per step."""
    names: list[str] | None = None
    """The observed columns of a DataFrame."""
    _order: NDArray[np.intp] | None = None
    _cuts: Any = None

    def argument(self) -> Any:
        """What the core takes: a path, or this."""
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

    def __call__(self, collector: Collector) -> None:
        labels = None if self.labels is None else _flat_labels(self.labels)
        steps, lengths = self._flatten(collector, labels)
        if _is_pandas(steps, "DataFrame"):
            columns, lengths = self._frame_columns(steps, lengths, collector)
            offered = self.names or []
            if labels is None and self.options.get("labels") and collector.wants_labels():
                labels = _flat_labels(self._named(columns, self.options["labels"]))
        else:
            columns = _numbered_columns(steps)
            offered = list(columns)
            if len(offered) > 1 and not collector.accepts(len(offered)) and collector.accepts(1):
                raise InputError(
                    f"the emission takes 1 column, and the data has {len(offered)}. A 2-D array is "
                    "steps by columns; if its rows are sequences, pass list(X)"
                )
        if not len(steps):
            raise InputError("there is no data")

        wanted = collector.declare(offered)
        lengths = _whole_numbers([len(steps)] if lengths is None else lengths)
        collector.add_sequences(lengths, len(steps))
        self._cuts = lengths
        for index, name in enumerate(wanted):
            collector.put(index, self._in_order(_column(self._named(columns, name))))
        if labels is not None and collector.wants_labels():
            if len(labels) != len(steps):
                raise InputError(f"there are {len(labels)} labels for {len(steps)} steps")
            collector.put(collector.label_column(), self._in_order(labels))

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
        if _is_pandas(data, "DataFrame") or _is_pandas(data, "Series"):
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
        if not data or _is_scalar(data[0]) or self._are_rows(data, collector, labels):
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
        if _is_pandas(data[0], "DataFrame") or np.ndim(data[0][:1]) > 1 or width == 0:
            return False
        if any(_is_scalar(entry) or len(entry) != width for entry in data):
            return False
        if self.lengths is not None:
            return bool(np.sum(self.lengths) == len(data))
        if not isinstance(data[0], list | tuple) or isinstance(data[0][0], str):
            return False
        if width == 1 or labels is not None:
            return labels is None or len(labels) == len(data)
        if collector.accepts(width) and collector.accepts(1):
            raise InputError(
                f"this could be {len(data)} steps of {width} columns or {len(data)} sequences of "
                f"{width} steps: pass np.array(X) for the first, or a list of arrays for the second"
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
        others = {key, str(self.options.get("labels")), *collector.covariates()}
        chosen = self.options.get("columns")
        if chosen is None:
            chosen = [name for name in columns if name not in others]
        self.names = [str(name) for name in ([chosen] if _is_scalar(chosen) else chosen)]
        if not self.names:
            raise InputError("the DataFrame has no column of observations")

        has_others = not {*self.names, *others}.issuperset(columns)
        if (key in columns and key not in self.names) or (
            sequence and lengths is None and has_others
        ):
            codes, _ = self._named(columns, key).factorize()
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

    @staticmethod
    def _named(columns: dict[str, Any], name: Any) -> Any:
        if str(name) not in columns:
            raise InputError(f"there is no column {name!r}; the data has {', '.join(columns)}")
        return columns[str(name)]
