"""Models from other libraries."""

from typing import Any

import numpy as np

from ._core import InputError
from .hmm import HMM
from .results import NotFittedError

# hmmlearn's `params` lists what training may change, a letter each.
_LETTERS = {
    "s": "start",
    "t": "transition",
    "e": "emission.probabilities",
    "m": "emission.means",
    "c": "emission.variances",
}


def _emission_of(model: Any) -> tuple[dict[str, Any], str]:
    """The emission's block, and hmmlearn's letters for its tables."""
    classes = [base.__name__ for base in type(model).__mro__]
    if "CategoricalHMM" in classes:
        return {"type": "categorical", "probabilities": np.array(model.emissionprob_)}, "e"
    if "GaussianHMM" not in classes:
        raise InputError(
            f"baum has no family for {classes[0]}; it takes CategoricalHMM and GaussianHMM"
        )
    means, form = np.array(model.means_), model.covariance_type
    if form == "tied" or (form != "diag" and means.shape[1] > 1):
        raise InputError(f"baum's gaussian is diagonal, and this model's covariance is {form}")
    # hmmlearn's own `covars_` fails on a model that was set by hand and never used.
    variances = np.array(model._covars_).reshape(means.shape)
    return {"type": "gaussian", "means": means, "variances": variances}, "mc"


def from_hmmlearn(model: Any, **settings: Any) -> HMM:
    """The same model as a fitted CategoricalHMM or diagonal GaussianHMM.

    Its decoder, and what `params` holds fixed, carry over. `settings` are arguments of `HMM`.
    """
    try:
        emission, letters = _emission_of(model)
        start, moves = np.array(model.startprob_), np.array(model.transmat_)
    except AttributeError as error:
        raise NotFittedError(f"the hmmlearn model is not fitted: {error}") from None
    converted = {
        "states": len(start),
        "start": start,
        "transition": {"type": "dense", "probabilities": moves},
        "emission": emission,
        "frozen": [_LETTERS[letter] for letter in "st" + letters if letter not in model.params]
        or None,
        "decoder": "posterior" if model.algorithm == "map" else None,
    }
    return HMM(**{**converted, **settings})
