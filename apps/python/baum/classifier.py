"""One model for each class of sequences."""

import os
from typing import Any

import numpy as np
from numpy.typing import NDArray

from . import _core
from ._data import Classified, Source
from ._estimator import thread_count, typed
from .emission import bridges
from .hmm import HMM, Lengths, from_file
from .results import Floats, NotFittedError

_SHARED_KEYS = ("inference", "decoder", "executor", "seed", "plugins", "threads")


class Classifier:
    """Fits a copy of `model` to each class's sequences, and finds the likeliest class of others.

    Data is as for `HMM`, and results have a row for each sequence. A class's prior is its share of
    the training sequences.
    """

    def __init__(self, model: HMM) -> None:
        self.model = model
        self._blocks: list[dict[str, Any]] = []
        self._learnt_data: dict[str, Any] = {}
        self._engine: _core.Classes | None = None

    def fit(self, X: Any, y: Any = None, lengths: Lengths = None) -> "Classifier":
        """`y` has each sequence's class. With a DataFrame it may be a column's name.

        With a path, the classes come from the files, as the model's `data={"classes": ...}` says:
        by default, from their names.
        """
        is_path = isinstance(X, os.PathLike)
        if is_path == (y is not None):
            raise _core.InputError(
                "files bring their own classes; see data.classes"
                if is_path
                else "give each sequence's class as y"
            )
        options = self.model.data or {}
        options = {"classes": "name", **options} if is_path else {**options, "classes": "label"}
        classes, source = None, Source(X, lengths, options, y, states=[-1])  # -1 is a class too
        if not is_path and not isinstance(y, str):
            classes, codes = np.unique(np.asarray(y), return_inverse=True)
            source = Classified(X, lengths, options, codes=codes)
        config = self.model._config(self.model._starting_block(), options)
        threads = thread_count(self.model.threads)
        blocks, data = _core.fit_classes(config, source.argument(), threads, bridges())
        self._learnt_data = {"columns": source.names} if source.names else data or {}
        if isinstance(y, str):
            self._learnt_data["labels"] = y
        if classes is not None:
            for block, name in zip(blocks, classes, strict=True):
                block["name"] = str(name)
        return self._adopt(blocks, classes)

    def predict(self, X: Any, lengths: Lengths = None) -> NDArray[Any]:
        """The likeliest class of each sequence."""
        best, _ = self._classify(X, lengths)
        return self.classes_[best]

    def predict_proba(self, X: Any, lengths: Lengths = None) -> Floats:
        """P(class | sequence), with a column for each of `classes_`."""
        return self._classify(X, lengths)[1]

    def score(self, X: Any, y: Any, lengths: Lengths = None) -> float:
        """The share of the sequences whose class in `y` is the one predicted."""
        predicted = self.predict(X, lengths)
        if np.shape(y) != predicted.shape:
            raise _core.InputError(f"y must have a class for each of {len(predicted)} sequences")
        return float(np.mean(predicted.astype(str) == np.asarray(y).astype(str)))

    def save(self, path: str | os.PathLike[str]) -> None:
        """Writes a model file, for `baum.load` or `baum classify`."""
        self._compiled().save(path)

    @property
    def models_(self) -> list[HMM]:
        """A copy of each class's model, in the order of `classes_`."""
        shared = {key: getattr(self.model, key) for key in _SHARED_KEYS}
        settings = {**shared, "data": self._data_options()}
        return [from_file(block["model"], settings) for block in self._fitted_blocks()]

    @property
    def priors_(self) -> Floats:
        """Each class's probability before its sequence is seen."""
        return np.array([block["prior"] for block in self._fitted_blocks()], float)

    def get_params(self, deep: bool = True) -> dict[str, Any]:
        """The constructor's argument; if `deep`, also its own, as `model__states` and so on."""
        inner = self.model.get_params() if deep else {}
        return {"model": self.model, **{f"model__{key}": value for key, value in inner.items()}}

    def set_params(self, **settings: Any) -> "Classifier":
        """Changes those, for the next fit."""
        self.model = settings.pop("model", self.model)
        self.model.set_params(
            **{name.removeprefix("model__"): value for name, value in settings.items()}
        )
        return self

    def __getstate__(self) -> dict[str, Any]:
        return {**vars(self), "_engine": None}

    def __sklearn_tags__(self) -> Any:
        from sklearn.utils import ClassifierTags, Tags, TargetTags

        return Tags("classifier", TargetTags(True), classifier_tags=ClassifierTags())

    def __repr__(self) -> str:
        return f"Classifier({self.model!r})"

    def _adopt(self, blocks: list[dict[str, Any]], classes: Any = None) -> "Classifier":
        self.classes_: NDArray[Any] = (
            typed([block["name"] for block in blocks]) if classes is None else classes
        )
        self._blocks, self._engine = blocks, None
        return self

    def _fitted_blocks(self) -> list[dict[str, Any]]:
        if not self._blocks:
            raise NotFittedError("the classifier has no classes yet; call fit first")
        return self._blocks

    def _data_options(self) -> dict[str, Any]:
        options = {**self._learnt_data, **(self.model.data or {})}
        return {key: value for key, value in options.items() if key != "classes"}

    def _compiled(self) -> _core.Classes:
        if self._engine is None:
            config = self.model._config({}, self._data_options())
            config |= {"model": None, "classes": self._fitted_blocks()}
            self._engine = _core.Classes(config, thread_count(self.model.threads), bridges())
        return self._engine

    def _classify(self, X: Any, lengths: Lengths) -> tuple[NDArray[np.int32], Floats]:
        source = Source(X, lengths, self._data_options())
        best, posteriors = self._compiled().classify(source.argument())
        if np.any(best < 0):
            raise _core.InputError(
                f"no class can produce sequence {np.argmin(best)}; a `pseudocount` on the emission "
                "lets a model allow what it has not seen"
            )
        return best, posteriors
