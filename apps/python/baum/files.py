"""Model files and runs."""

import json
import os
from collections.abc import Sequence
from dataclasses import dataclass, field
from functools import cached_property
from pathlib import Path
from typing import Any

from . import _core
from ._estimator import thread_count, typed
from .emission import bridges
from .hmm import HMM


def load(path: str | os.PathLike[str], **settings: Any) -> HMM:
    """Opens a model file, a run's folder, or any config with a complete `model:`.

    `settings` are arguments of `HMM`. The file itself can load no plugin library: name those with
    `plugins=[...]`. A later `fit` starts from the loaded values.
    """
    saved = _core.load(path, settings.get("plugins"), bridges())
    others = {key: saved[key] for key in ("inference", "decoder", "data", "seed")}
    others["trainer"] = saved.get("trainer")
    block = saved["model"]
    # A file does not say whether names such as 1 and 2 were numbers, so they are taken to be.
    for holder, key in ((block, "states"), (block["emission"], "symbols")):
        if isinstance(holder.get(key), list):
            holder[key] = typed(holder[key]).tolist()
    model = HMM(**{**block, **others, **settings})
    if not settings.keys() & {*block, "frozen", "end"}:
        model._free_parameters = saved["free_parameters"]
        model._memory = saved.get("memory")
    return model


@dataclass
class Run:
    """A finished run. Printing it gives the command's summary."""

    folder: Path
    metrics: dict[str, Any]
    """The contents of metrics.json."""
    summary: str = field(repr=False)
    _plugins: Any = field(repr=False)

    @cached_property
    def model(self) -> HMM:
        """The fitted model."""
        return load(self.folder, plugins=self._plugins)

    def __str__(self) -> str:
        return self.summary


def run(
    config: str | os.PathLike[str] | dict[str, Any],
    overrides: Sequence[str] = (),
    *,
    out: str | os.PathLike[str] | None = None,
    replace: bool = False,
    threads: int | None = None,
) -> Run:
    """Does what `baum run` does, with a config file or a dict. Ctrl-C stops it.

    Args:
        overrides: Such as ["model.states=3"].
        out: The run's folder; by default runs/<config name>-<hash>.
        replace: Whether another run in that folder may be overwritten.
    """
    listed = [overrides] if isinstance(overrides, str) else list(overrides)
    folder, summary, plugins = _core.run(
        config, listed, out or "", replace, thread_count(threads), bridges()
    )
    return Run(
        folder.absolute(), json.loads((folder / "metrics.json").read_text()), summary, plugins
    )
