"""Model files."""

import os
from typing import Any

from . import _core
from .classifier import Classifier
from .emission import bridges
from .hmm import HMM, from_file


def load(path: str | os.PathLike[str], **settings: Any) -> Any:
    """Opens a model file, the folder of a run or a sweep, or any config with a whole `model:`.

    It gives an `HMM`, or a `Classifier` if the file has classes. `settings` are arguments of `HMM`.
    The file itself can load no plugin library: name those with `plugins=[...]`. An `HMM`'s later
    `fit` starts from the loaded values.
    """
    saved = _core.load(path, settings.get("plugins"), bridges())
    others = {key: saved.get(key) for key in ("inference", "decoder", "data", "seed", "trainer")}
    if "classes" in saved:
        return Classifier(HMM(**{**others, **settings}))._adopt(saved["classes"])
    model = from_file(saved["model"], {**others, **settings})
    if not settings.keys() & {*saved["model"], "frozen", "end"}:
        model._free_parameters = saved["free_parameters"]
        model._memory = saved.get("memory")
    return model
