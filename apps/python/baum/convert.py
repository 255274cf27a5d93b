"""Models from other libraries."""

from typing import Any

import numpy as np

from ._core import InputError
from .hmm import HMM
from .results import NotFittedError

_FORMS = {"diag": "diagonal", "spherical": "spherical", "full": "full", "tied": "tied"}


def _gaussian(form: str, means: Any, spread: Any) -> dict[str, Any]:
    if form == "spherical":
        spread = spread.reshape(len(spread), -1)[:, 0]
    name = "covariances" if form in ("full", "tied") else "variances"
    return {"type": "gaussian", "covariance": form, "means": np.array(means), name: spread}


def _mixture(model: Any) -> dict[str, Any]:
    # hmmlearn ties a matrix within each state, which here each component then has a copy of.
    form, spread = _FORMS[model.covariance_type], np.array(model.covars_)
    components = [
        _gaussian("full", means, spread)
        if form == "tied"
        else _gaussian(form, means, spread[:, index])
        for index, means in enumerate(np.swapaxes(model.means_, 0, 1))
    ]
    return {"type": "mixture", "weights": np.array(model.weights_), "of": components}


def _emission_of(model: Any) -> tuple[dict[str, Any], dict[str, str]]:
    """The emission's block, and the names of its tables by hmmlearn's letter for each."""
    classes = [base.__name__ for base in type(model).__mro__]
    if "CategoricalHMM" in classes or "MultinomialHMM" in classes:
        block: dict[str, Any] = {
            "type": "categorical",
            "probabilities": np.array(model.emissionprob_),
        }
        if "MultinomialHMM" in classes:
            block |= {
                "type": "multinomial",
                "trials": model.n_trials if np.isscalar(model.n_trials) else None,
            }
        return block, {"e": "probabilities"}
    if "PoissonHMM" in classes:
        return {"type": "poisson", "rates": np.array(model.lambdas_)}, {"l": "rates"}
    if "GaussianHMM" not in classes and "GMMHMM" not in classes:
        raise InputError(f"baum has no family for {classes[0]}")
    form = _FORMS[model.covariance_type]
    names = {"m": "means", "c": "covariances" if form in ("full", "tied") else "variances"}
    if "GMMHMM" in classes:
        return _mixture(model), names | {"w": "weights"}
    # hmmlearn's own `covars_` fails on a model that was set by hand and never used.
    return _gaussian(form, model.means_, np.array(model._covars_)), names


def from_hmmlearn(model: Any, **settings: Any) -> HMM:
    """The same model as a CategoricalHMM, GaussianHMM, GMMHMM, MultinomialHMM or PoissonHMM.

    Its decoder, and what `params` holds fixed, carry over. `settings` are arguments of `HMM`.
    """
    try:
        emission, tables = _emission_of(model)
        start, moves = np.array(model.startprob_), np.array(model.transmat_)
    except AttributeError as error:
        raise NotFittedError(f"the hmmlearn model is not fitted: {error}") from None
    # hmmlearn's `params` lists what training may change, a letter each.
    names = {"s": "start", "t": "transition"} | {
        letter: f"emission.{name}" for letter, name in tables.items()
    }
    converted = {
        "states": len(start),
        "start": start,
        "transition": {"type": "dense", "probabilities": moves},
        "emission": emission,
        "frozen": [name for letter, name in names.items() if letter not in model.params] or None,
        "decoder": "posterior" if model.algorithm == "map" else None,
    }
    return HMM(**{**converted, **settings})
