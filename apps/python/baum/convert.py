"""Models from other libraries."""

from typing import Any

import numpy as np

from ._core import InputError
from .hmm import HMM
from .results import NotFittedError

_FORMS = {"diag": "diagonal", "spherical": "spherical", "full": "full", "tied": "tied"}


def _emission_of(model: Any) -> tuple[dict[str, Any], dict[str, tuple[str, Any]]]:
    """The emission's block, and its tables with their names, by hmmlearn's letter for each."""
    classes = [base.__name__ for base in type(model).__mro__]
    if "CategoricalHMM" in classes:
        return {"type": "categorical"}, {"e": ("probabilities", model.emissionprob_)}
    if "PoissonHMM" in classes:
        return {"type": "poisson"}, {"l": ("rates", model.lambdas_)}
    if "GaussianHMM" not in classes:
        raise InputError(
            f"baum has no family for {classes[0]}; "
            "it takes CategoricalHMM, GaussianHMM and PoissonHMM"
        )
    # hmmlearn's own `covars_` fails on a model that was set by hand and never used.
    form, spread = _FORMS[model.covariance_type], np.array(model._covars_)
    if form == "spherical":
        spread = spread.reshape(len(spread), -1)[:, 0]
    name = "covariances" if form in ("full", "tied") else "variances"
    return {"type": "gaussian", "covariance": form}, {
        "m": ("means", model.means_),
        "c": (name, spread),
    }


def from_hmmlearn(model: Any, **settings: Any) -> HMM:
    """The same model as a fitted CategoricalHMM, GaussianHMM or PoissonHMM.

    Its decoder, and what `params` holds fixed, carry over. `settings` are arguments of `HMM`.
    """
    try:
        emission, tables = _emission_of(model)
        start, moves = np.array(model.startprob_), np.array(model.transmat_)
    except AttributeError as error:
        raise NotFittedError(f"the hmmlearn model is not fitted: {error}") from None
    # hmmlearn's `params` lists what training may change, a letter each.
    names = {"s": "start", "t": "transition"} | {
        letter: f"emission.{name}" for letter, (name, _) in tables.items()
    }
    converted = {
        "states": len(start),
        "start": start,
        "transition": {"type": "dense", "probabilities": moves},
        "emission": emission | {name: np.array(table) for name, table in tables.values()},
        "frozen": [name for letter, name in names.items() if letter not in model.params] or None,
        "decoder": "posterior" if model.algorithm == "map" else None,
    }
    return HMM(**{**converted, **settings})
