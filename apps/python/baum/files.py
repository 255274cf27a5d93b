"""Model files."""

import os
from typing import Any

from . import _core
from ._estimator import typed
from .emission import bridges
from .hmm import HMM


def load(path: str | os.PathLike[str], **settings: Any) -> HMM:
    """Opens a model file, the folder of a run or a sweep, or any config with a whole `model:`.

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
