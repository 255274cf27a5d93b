"""One column of whatever the user passed, in a form that the core takes."""

import contextlib
import sys
from typing import Any, TypeAlias

import numpy as np
from numpy.typing import NDArray

from ._core import InputError

Column: TypeAlias = NDArray[Any] | list[Any]


def is_pandas(value: Any, kind: str) -> bool:
    return isinstance(value, getattr(sys.modules.get("pandas"), kind, ()))


def is_scalar(value: Any) -> bool:
    return isinstance(value, str | bytes) or not hasattr(value, "__len__")


def is_text(column: Column) -> bool:
    return isinstance(column, list) and any(isinstance(value, str) for value in column)


def _from_objects(values: Any) -> Column:
    if len(values) and isinstance(values[0], str):
        absent = getattr(sys.modules.get("pandas"), "NA", None)
        if absent is None and isinstance(values, list):
            return values
        return [None if value is absent else value for value in values]
    with contextlib.suppress(ValueError, TypeError):  # the core names a step that is not one value
        if (array := np.array(values)).ndim == 1 and array.dtype.kind in "fiub":
            return array
    absent = getattr(sys.modules.get("pandas"), "NA", None)
    plain = [None if value is absent else value for value in values]
    if all(
        value is None or (isinstance(value, int | float | np.number) and abs(float(value)) < 2**53)
        for value in plain
    ):
        return np.array(plain, float)
    return plain


def to_column(values: Any, name: str = "") -> Column:
    """A numeric array, without a copy where one will do, or else a list of objects."""
    if is_pandas(values, "Series") and not isinstance(values.dtype, np.dtype):
        if values.dtype.kind in "fiub":
            values = values.to_numpy(float, na_value=np.nan)
        else:
            values = values.to_numpy(object, na_value=None)
    elif np.ma.isMaskedArray(values):
        values = (
            np.ma.filled(values.astype(float), np.nan)
            if values.dtype.kind in "fiub"
            else values.tolist()
        )
    if isinstance(values, list | tuple):
        return _from_objects(values)
    array = np.asarray(values)
    if array.dtype.kind in "OUST":
        return _from_objects((np.char.decode(array) if array.dtype.kind == "S" else array).tolist())
    if array.dtype.kind not in "fiub":
        raise InputError(f"column {name!r} must hold numbers or strings, not {array.dtype}")
    if array.dtype.kind == "f" and array.itemsize not in (4, 8):
        return array.astype(np.float64)
    if array.dtype.isnative and array.flags.aligned:
        return array
    return array.astype(array.dtype.newbyteorder("="))


def without(column: Column, codes: Any) -> Column:
    """The column with these values missing."""
    texts = {str(code) for code in ([codes] if is_scalar(codes) else codes)}
    if isinstance(column, list):
        return [None if str(value) in texts else value for value in column]
    numbers = []
    for text in texts:
        with contextlib.suppress(ValueError):
            numbers.append(float(text))
    found = np.isin(column, numbers)
    return np.where(found, np.nan, column) if found.any() else column


def find(columns: dict[str, Any], name: Any) -> str | None:
    """The column of that name: exactly, or failing that in any letter case, as in a file."""
    if str(name) in columns:
        return str(name)
    alike = [key for key in columns if key.strip().casefold() == str(name).casefold()]
    return alike[0] if len(alike) == 1 else None


def named(columns: dict[str, Any], name: Any) -> Any:
    if (key := find(columns, name)) is None:
        raise InputError(f"there is no column {name!r}; the data has {', '.join(columns)}")
    return columns[key]
