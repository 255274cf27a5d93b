"""Each emission family against SciPy, and against the parameters that made its data."""

import numpy as np
import pytest
from numpy.testing import assert_allclose
from scipy import stats

import baum

MATRICES = [
    [[2, 0.8, -0.5], [0.8, 1, 0.1], [-0.5, 0.1, 3]],
    [[1, -0.6, 0], [-0.6, 2, 1], [0, 1, 1]],
]
MEANS = [[0, 1, -1], [4, -2, 2]]
FAMILIES = {
    "poisson": {"rates": [[0.4, 2000], [7, 2100]]},
    "bernoulli": {"probabilities": [[0.1, 0.8, 0.3], [0.9, 0.3, 0.5]]},
    "gamma": {"scales": [[0.5], [3]], "shapes": [[0.7], [4]]},
    "gamma with zeros": {"scales": [[0.5], [3]], "shapes": [[2], [4]], "zeros": [[0.3], [0.1]]},
    "von_mises": {"means": [[-0.5], [3]], "concentrations": [[900], [2]]},
    "gaussian spherical": {"covariance": "spherical", "means": MEANS, "variances": [[0.5], [2]]},
    "gaussian full": {"covariance": "full", "means": MEANS, "covariances": MATRICES},
    "gaussian tied": {"covariance": "tied", "means": MEANS, "covariances": MATRICES[0]},
}
CHAIN = {"start": [0.5, 0.5], "transition": {"probabilities": [[0.95, 0.05], [0.1, 0.9]]}}


def model_of(name, **settings):
    return baum.HMM(2, {"type": name.split()[0], **FAMILIES[name]}, **{**CHAIN, **settings})


def log_density(name, row):
    """In state 1, of the columns that are present."""
    given, kept = FAMILIES[name], ~np.isnan(row)
    if not kept.any():
        return 0
    if name.startswith("gaussian"):
        matrix = {"spherical": 2 * np.eye(3), "full": MATRICES[1], "tied": MATRICES[0]}
        matrix = np.array(matrix[given["covariance"]])[np.ix_(kept, kept)]
        return stats.multivariate_normal(np.array(MEANS[1])[kept], matrix).logpdf(row[kept])
    x, own = row[kept], [np.array(table[1])[kept] for table in given.values()]
    if name.startswith("gamma"):
        zero = own[2] if len(own) > 2 else 0
        return np.log(zero if x == 0 else (1 - zero) * stats.gamma.pdf(x, own[1], 0, own[0])).sum()
    if name == "von_mises":
        return stats.vonmises.logpdf(x, own[1], own[0]).sum()
    return getattr(stats, name).logpmf(x, own[0]).sum()


def data_of(name, steps, rng, missing):
    x = (
        model_of(name)
        .sample(steps, seed=int(rng.integers(999)))[0]
        .reshape(steps, -1)
        .astype(float)
    )
    return np.where(rng.random(x.shape) < missing, np.nan, x)


@pytest.mark.parametrize("name", FAMILIES)
def test_densities_agree_with_scipy(rng, name):
    x = data_of(name, 100, rng, 0.25)
    found = model_of(name, start=[0, 1]).score_sequences(x, [1] * len(x))
    assert_allclose(found, [log_density(name, row) for row in x], rtol=1e-10, atol=1e-10)


@pytest.mark.parametrize("name", FAMILIES)
@pytest.mark.parametrize("missing", [0, 0.2])
def test_parameters_are_recovered_from_nothing_and_saved(rng, tmp_path, name, missing):
    x, given = data_of(name, 30_000, rng, missing), FAMILIES[name]
    form = {key: value for key, value in given.items() if isinstance(value, str)}
    zeros = {"zero_mass": True} if "zeros" in given else {}
    model = baum.HMM(2, {"type": name.split()[0], **form, **zeros}, trainer={"restarts": 4}).fit(x)
    assert model.monitor_.converged
    assert np.diff(model.monitor_.history).min() > -1e-6
    assert model.score(x) > model_of(name).score(x)
    for key in given.keys() - form.keys():
        assert_allclose(getattr(model, f"{key}_"), given[key], rtol=0.1, atol=0.1)
    model.save(tmp_path / "model.yaml")
    assert baum.load(tmp_path / "model.yaml").score(x) == model.score(x)


@pytest.mark.parametrize(
    ("family", "value", "cause"),
    [
        ("poisson", 1.5, "not a count"),
        ("poisson", -1, "not a count"),
        ("bernoulli", 2, "above 1"),
        ("gamma", 0, "not above 0"),
        ("von_mises", 90, "above 6.3"),
    ],
)
def test_values_outside_the_support_are_refused(family, value, cause):
    with pytest.raises(baum.InputError, match=f"step 2.*{cause}"):
        baum.HMM(2, family).fit([1, 1, value, 1])


@pytest.mark.parametrize(
    ("matrices", "cause"),
    [
        ([[[1, 2], [2, 1]]], "not positive definite"),
        ([[[1, 0.5], [0.1, 1]]], "not symmetric"),
        ([[1, 0], [0, 1]], "covariance: tied"),
        ([[[1]]], "means have 2 columns"),
    ],
)
def test_bad_covariances_are_refused(matrices, cause):
    emission = {
        "type": "gaussian",
        "covariance": "full",
        "means": [[0, 0]],
        "covariances": matrices,
    }
    with pytest.raises(baum.InputError, match=cause):
        baum.HMM(1, emission).fit(np.eye(2))


def test_a_full_covariance_survives_far_and_collinear_data(rng):
    noise = rng.normal(size=(2000, 2)) @ [[1, 0.5], [0, 1]]
    emission = {"type": "gaussian", "covariance": "full"}
    far = baum.HMM(1, {**emission, "means": [[0, 0]]}).fit(noise + 1e9)
    assert_allclose(far.covars_[0], np.cov(noise.T, bias=True), rtol=1e-5)
    flat = np.column_stack([noise, noise.sum(1), np.full(2000, 7.0)])
    model = baum.HMM(2, emission, trainer={"restarts": 2, "max_iterations": 30}).fit(flat)
    assert np.isfinite(model.score(flat))


def test_labelled_data_with_gaps_reaches_the_closed_form(rng):
    """With only the second column ever missing, it is that of a regression on the first."""
    x = rng.normal(size=(400, 2)) @ [[1, 0.9], [0, 0.5]] + 3
    x[x[:, 0] > 3.5, 1] = np.nan
    model = baum.HMM(1, {"type": "gaussian", "covariance": "full"}).fit(x, labels=[0] * 400)
    slope, intercept = np.polyfit(*x[~np.isnan(x[:, 1])].T, 1)
    assert_allclose(model.means_[0, 1], intercept + slope * x[:, 0].mean(), rtol=1e-6)
    assert_allclose(model.covars_[0, 0, 1], slope * x[:, 0].var(), rtol=1e-6)


def test_a_product_multiplies_its_parts(rng, tmp_path):
    import pandas

    names = {"step": "gamma with zeros", "angle": "von_mises"}
    frame = pandas.DataFrame(
        {key: data_of(name, 60, rng, 0.1)[:, 0] for key, name in names.items()}
    )
    parts = [
        {"type": name.split()[0], "columns": [key], **FAMILIES[name]} for key, name in names.items()
    ]
    model = baum.HMM(2, {"type": "product", "parts": parts}, **{**CHAIN, "start": [0, 1]})
    expected = sum(
        np.array([log_density(name, np.array([x])) for x in frame[key]])
        for key, name in names.items()
    )
    assert_allclose(model.score_sequences(frame[["angle", "step"]], [1] * 60), expected, atol=1e-10)
    model.fit(frame).save(tmp_path / "model.yaml")
    assert baum.load(tmp_path / "model.yaml").score(frame) == model.score(frame)
