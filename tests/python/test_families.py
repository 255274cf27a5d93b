"""Each emission family against SciPy, and against the parameters that made its data."""

from pathlib import Path

import numpy as np
import pytest
from numpy.testing import assert_allclose
from scipy import optimize, special, stats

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
    "student_t": {
        "means": [[0, 1], [6, -2]],
        "scales": [[1, 0.5], [2, 1]],
        "degrees": [[2, 3], [1, 2.5]],
    },
    "negative_binomial": {"means": [[2, 5000], [240, 9000]], "dispersions": [[0.7, 5], [4, 400]]},
    "multinomial": {"probabilities": [[0.6, 0.1, 0.3], [0.2, 0.5, 0.3]]},
    "gaussian spherical": {"covariance": "spherical", "means": MEANS, "variances": [[0.5], [2]]},
    "gaussian full": {"covariance": "full", "means": MEANS, "covariances": MATRICES},
    "gaussian tied": {"covariance": "tied", "means": MEANS, "covariances": MATRICES[0]},
}
CHAIN = {"start": [0.5, 0.5], "transition": {"probabilities": [[0.95, 0.05], [0.1, 0.9]]}}


def block_of(name):
    return {"type": name.split()[0], **({"trials": 9} if name == "multinomial" else {})}


def model_of(name, **settings):
    return baum.HMM(2, {**block_of(name), **FAMILIES[name]}, **{**CHAIN, **settings})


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
    if name == "student_t":
        return stats.t.logpdf(x, own[2], own[0], own[1]).sum()
    if name == "negative_binomial":
        return stats.nbinom.logpmf(x, own[1], own[1] / (own[0] + own[1])).sum()
    if name == "multinomial":
        return stats.multinomial.logpmf([*x, 9 - x.sum()], 9, [*own[0], max(1 - own[0].sum(), 0)])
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
    model = baum.HMM(2, {**block_of(name), **form, **zeros}, trainer={"restarts": 4}).fit(x)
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
        ("negative_binomial", 0.5, "not a count"),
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


@pytest.mark.parametrize(("mean", "dispersion"), [(3, 0.5), (300, 20), (1e6, 2000)])
def test_one_update_reaches_the_best_dispersion(rng, mean, dispersion):
    x = rng.negative_binomial(dispersion, dispersion / (mean + dispersion), 2000)
    model = baum.HMM(1, "negative_binomial", trainer={"max_iterations": 1, "restarts": 1}).fit(x)

    def slope(r):
        return np.mean(special.digamma(x + r) - special.digamma(r)) - np.log1p(x.mean() / r)

    assert_allclose(model.means_, [[x.mean()]], rtol=1e-12)
    assert_allclose(model.dispersions_, [[optimize.brentq(slope, 0.01, 1e5)]], rtol=1e-6)


def test_counts_with_no_extra_spread_give_poissons_likelihood(rng):
    x = rng.binomial(40, 0.5, 500)
    assert_allclose(
        baum.HMM(1, "negative_binomial").fit(x).score(x),
        stats.poisson.logpmf(x, x.mean()).sum(),
        atol=1e-3,
    )


@pytest.mark.parametrize("degrees", [1, 4, 15])
def test_a_student_t_reaches_scipys_fit_in_few_iterations(rng, degrees):
    x = 1e9 + 2 * rng.standard_t(degrees, 5000)
    model = baum.HMM(1, "student_t", trainer={"restarts": 1}).fit(x)
    assert model.score(x) > stats.t.logpdf(x - 1e9, *stats.t.fit(x - 1e9)).sum() - 1e-3
    assert model.monitor_.iter < 150


def test_a_multinomial_takes_each_rows_own_total(rng):
    shares = np.array([0.5, 0.3, 0.2])
    x = rng.multinomial(rng.integers(0, 30, 4000), shares).astype(float)
    x[::2, 0] = np.nan
    chain = {"start": [1], "transition": {"probabilities": [[1]]}}
    model = baum.HMM(1, {"type": "multinomial", "probabilities": [shares]}, **chain)
    assert_allclose(
        model.score_sequences(x[:2], [1, 1]),
        [
            stats.multinomial.logpmf(x[0, 1:], x[0, 1:].sum(), [0.6, 0.4]),
            stats.multinomial.logpmf(x[1], x[1].sum(), shares),
        ],
        atol=1e-12,
    )
    assert_allclose(model.fit(x).emissionprob_[0], shares, atol=0.02)
    with pytest.raises(baum.InputError, match="trials"):
        model.sample(3)
    with pytest.raises(baum.InputError, match=r"step 1.*sum to 8, and trials is 9"):
        model_of("multinomial").score(np.array([[3, 3, 3], [3, 3, 2]]))


def test_precomputed_densities_stand_in_for_the_family(rng, command, tmp_path):
    x = data_of("poisson", 50, rng, 0)
    logs = stats.poisson.logpmf(x[:, None], FAMILIES["poisson"]["rates"]).sum(2)
    x[7] = logs[7] = np.nan
    model = baum.HMM(["a", "b"], "precomputed", **CHAIN)
    assert_allclose(model.score(logs), model_of("poisson").score(x), rtol=1e-11)
    model.save("model.yaml")
    (tmp_path / "logs.csv").write_text("b,a\n-inf,-1\n-2,-Inf\n")
    assert_allclose(
        float(command("score", "model.yaml", "logs.csv").split()[-1]), np.log(0.5 * 0.05) - 3
    )
    (tmp_path / "logs.csv").write_text("b,a\n-1,-1\n-2,NA\n")
    assert "logs.csv:3: this row" in command("score", "model.yaml", "logs.csv", status=2)
    assert_allclose(
        model.fit(logs).transmat_,
        model_of("poisson", frozen=["emission"]).fit(x).transmat_,
        atol=1e-9,
    )


def test_a_product_forecasts_and_samples_each_part(command):
    parts = [
        {
            "type": "categorical",
            "columns": ["sky"],
            "symbols": ["dry", "wet"],
            "probabilities": [[1, 0], [0.2, 0.8]],
        },
        {"type": "von_mises", "columns": ["wind"], **FAMILIES["von_mises"]},
        {"type": "poisson", "columns": ["calls"], "rates": [1, 5]},
    ]
    moves = {"probabilities": [[0.75, 0.25], [0.75, 0.25]]}
    model = baum.HMM(2, {"type": "product", "parts": parts}, start=[1, 0], transition=moves)
    assert model.sample(3)[0][0, 0] == "dry"
    model.save("model.yaml")
    Path("x.tsv").write_text(command("sample", "model.yaml", "--length", 9))
    header, row = (
        line.split()
        for line in command("forecast", "model.yaml", "x.tsv", "--steps", 1).splitlines()
    )
    assert header[4:] == ["p(sky=dry)", "p(sky=wet)", "mean(calls)", "sd(calls)"]
    assert_allclose(np.array(row[4:], float), [0.8, 0.2, 2, np.sqrt(2 + 3)])
    assert_allclose(model.forecast(Path("x.tsv")).mean, [[np.nan, np.nan, 2]])


def stays(rng, steps, states=2):
    return np.cumsum(rng.random(steps) < 0.05) % states


def test_precomputed_columns_keep_their_states(rng):
    import pandas

    y = rng.normal(10 * stays(rng, 500))
    x = np.column_stack([-((y - 10) ** 2) / 2, -(y**2) / 2, y])
    parts = [{"type": "precomputed", "columns": [0, 1]}, {"type": "gaussian", "columns": [2]}]
    model = baum.HMM(2, {"type": "product", "parts": parts}).fit(x)
    assert_allclose(model.score(x), model.monitor_.log_likelihood)
    named = baum.HMM(["off", "on"], "precomputed", **CHAIN)
    assert list(named.predict(pandas.DataFrame({"On": [0.0], " OFF": [-9.0]}))) == ["on"]
    with pytest.raises(baum.InputError, match="rename or reorder"):
        named.predict(pandas.DataFrame({"on": [0.0], "of": [-9.0]}))


@pytest.mark.parametrize("outliers", [[999_999], [1e6, -1e6]])
def test_outliers_do_not_hide_the_states(rng, outliers):
    y = 5 * stays(rng, 1000) + rng.standard_t(4, 1000)
    y[100 : 100 + len(outliers)] = outliers
    assert_allclose(baum.HMM(2, "student_t").fit(y).means_, [[0], [5]], atol=0.4)


def test_huge_counts_keep_their_digits(rng):
    x = rng.negative_binomial(20, 20 / (20 + 1e9 * (1 + stays(rng, 1000))))
    model = baum.HMM(2, "negative_binomial").fit(x)
    assert model.monitor_.converged
    model.startprob_ = [1, 0]
    mean, dispersion = model.means_[0, 0], model.dispersions_[0, 0]
    expected = np.log(stats.nbinom.pmf(x[:9], dispersion, dispersion / (mean + dispersion)))
    assert_allclose(model.score_sequences(x[:9], [1] * 9), expected, atol=1e-6)
