"""Emissions written in Python, held to the compiled family that they imitate."""

import pickle

import numpy as np
import pytest
from numpy.testing import assert_allclose, assert_array_equal
from sklearn.model_selection import cross_val_score

import baum


@baum.register_emission("normal")
class Normal(baum.Emission):
    parameters = {"means": "real", "variances": "positive"}

    def initial(self, mean, variance):
        return {"means": mean, "variances": variance}

    def log_densities(self, x):
        terms = (x[:, None] - self.means) ** 2 / self.variances + np.log(2 * np.pi * self.variances)
        return -0.5 * np.nansum(terms, 2)

    def statistics(self, x, weights):
        return [weights.T @ (~np.isnan(x) * np.nan_to_num(x) ** power) for power in range(3)]

    def update(self, statistics):
        count, first, second = statistics
        means = self.means if "means" in self.frozen else first / count
        return {"means": means, "variances": (second - 2 * means * first) / count + means**2}

    def sample(self, states, rng):
        return rng.normal(self.means[states], np.sqrt(self.variances[states]))


def model_of(family, **settings):
    emission = {"type": family, "means": [[0, 1], [2, 2], [-1, 4]], "variances": np.ones((3, 2))}
    moves = {"probabilities": 0.7 * np.eye(3) + 0.1}
    return baum.HMM(3, emission, start=[0.5, 0.3, 0.2], transition=moves, **settings)


@pytest.fixture
def data(rng):
    x, labels = model_of("gaussian").sample(6000, seed=int(rng.integers(999)))
    x[rng.random(x.shape) < 0.1] = np.nan
    return x, [30] * 100 + [3000], labels


@pytest.mark.parametrize("inference", ["scaled", "log_space"])
@pytest.mark.parametrize("decoder", ["viterbi", "posterior"])
def test_inference_and_decoders(data, inference, decoder):
    ours, compiled = (
        model_of(name, inference=inference, decoder=decoder) for name in ("normal", "gaussian")
    )
    assert_allclose(ours.score_sequences(*data[:2]), compiled.score_sequences(*data[:2]))
    assert_array_equal(ours.predict(*data[:2]), compiled.predict(*data[:2]))


@pytest.mark.parametrize("trainer", ["baum_welch", "online_em", "supervised"])
@pytest.mark.parametrize("frozen", [None, ["emission.means"]])
def test_trainers(data, trainer, frozen):
    x, lengths, labels = data
    block = {"type": trainer} | ({} if trainer == "supervised" else {"max_iterations": 3})
    ours, compiled = (
        model_of(name, trainer=block, frozen=frozen, threads=2).fit(
            x, lengths, labels=labels if trainer == "supervised" else None
        )
        for name in ("normal", "gaussian")
    )
    assert_allclose(ours.means_, compiled.means_, atol=1e-9)
    assert_allclose(ours.variances_, compiled.variances_)


def test_it_is_recovered_from_its_own_samples_with_no_start():
    x, _ = model_of("normal").sample(8000)
    assert_allclose(baum.HMM(3, "normal").fit(x).means_, [[-1, 4], [0, 1], [2, 2]], atol=0.15)


def test_it_saves_pickles_and_runs(data):
    model = model_of("normal")
    model.save("model.yaml")
    for twin in (baum.load("model.yaml"), pickle.loads(pickle.dumps(model))):
        assert twin.score(data[0]) == model.score(data[0])
    run = baum.run("configs/nile.yaml", ["model.emission=normal"])
    assert run.metrics["train"]["log_likelihood"] == pytest.approx(-629.8045)


def test_a_worker_process_gets_the_class(data):
    assert np.isfinite(
        cross_val_score(model_of("normal", trainer={"max_iterations": 1}), data[0], cv=2, n_jobs=2)
    ).all()


def test_a_positive_value_is_held_at_a_floor():
    model = baum.HMM(emission="normal").fit([2.0, 2, 4, 8], labels=[0, 0, 1, 1])
    assert 0 < model.variances_[0, 0] < 1e-9


def test_a_state_with_no_data_keeps_its_values():
    model = baum.HMM(2, {"type": "normal", "means": [0, 1000], "variances": [1, 1]})
    assert_allclose(model.fit([0, 0.1, -0.1, 0.2]).means_.ravel(), [0.05, 1000])


@pytest.mark.parametrize(
    ("body", "error", "cause"),
    [
        ({"update": lambda self, statistics: 1 / 0}, ZeroDivisionError, "division"),
        ({"log_densities": lambda self, x: np.zeros((3, len(x)))}, ValueError, "has the shape"),
        ({"log_densities": lambda self, x: np.full((len(x), 3), np.nan)}, ValueError, "NaN"),
        ({"update": lambda self, statistics: {"mean": 0}}, ValueError, "mean, which is not"),
        ({"statistics": lambda self, x, weights: weights}, ValueError, "same shape"),
        ({"support": (0, np.inf)}, baum.InputError, "is below 0"),
        ({"kind": "count"}, baum.InputError, "not a count"),
    ],
)
def test_mistakes_come_out_as_exceptions(data, body, error, cause):
    baum.register_emission("faulty")(type("Faulty", (Normal,), body))
    with pytest.raises(error, match=cause):
        model_of("faulty", threads=2).fit(*data[:2])
