"""A model's hold on its training data, which must never keep much memory alive."""

import os
import weakref
from collections.abc import Callable
from pathlib import Path
from typing import Any

_MOST_KEPT = 1_000_000


def _size(data: Any) -> int:
    if hasattr(data, "size"):
        return int(data.size)
    if isinstance(data, list | tuple):
        return len(data) * _size(data[0]) if data else 0
    return len(data) if isinstance(data, str) else 1


def recaller(X: Any, lengths: Any) -> Callable[[], Any] | None:
    """Gives back `X` and `lengths`. Large data is None once the caller has let go of it."""
    if isinstance(X, os.PathLike):
        path = Path(X).absolute()
        return lambda: (path if path.exists() else None, lengths)
    if _size(X) <= _MOST_KEPT:
        return lambda: (X, lengths)
    try:
        held = weakref.ref(X)
    except TypeError:  # a list
        return None
    return lambda: (held(), lengths)
