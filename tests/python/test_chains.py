"""Second-order, semi-Markov and logistic chains, against enumeration of the user's own paths."""

import itertools
import logging
from pathlib import Path

import numpy as np
import pandas
import pytest
from numpy.testing import assert_allclose
from scipy import optimize, special, stats

import baum

MEANS = np.array([0.0, 3, 6])
EMISSION = {"type": "gaussian", "means": MEANS, "variances": [1, 1, 1]}
START = np.array([0.5, 0.3, 0.2])
BETWEEN = np.array([[0, 0.8, 0.2], [0.3, 0, 0.7], [0.5, 0.5, 0]])
STAYS = {
    "table": {"durations": [[0.2, 0, 0.8], [0.5, 0.5], [0.1, 0.2, 0.3, 0.4]]},
    "poisson": {"durations": "poisson", "means": [2, 5, 9]},
    "negative_binomial": {
        "durations": "negative_binomial",
        "means": [3, 6, 12],
        "dispersions": [4, 0.8, 3],
    },
}
INTERCEPTS = np.array([[0, -2, -3], [-1, 0, -2], [-2, -2.5, 0]])
SLOPES = np.array([[0, 1, -0.5], [0.8, 0, 0], [-1, 0.5, 0]])


def lengths_of(name, state):
    """P(1 step), P(2 steps)..."""
    keys, counts = STAYS[name], np.arange(2000)
    if name == "table":
        return np.pad(keys["durations"][state], (0, 20))
    mean = keys["means"][state] - 1
    if name == "poisson":
        return stats.poisson.pmf(counts, mean)
    return stats.nbinom.pmf(
        counts, keys["dispersions"][state], 1 / (1 + mean / keys["dispersions"][state])
    )


def chain_of(name, rng, end):
    """The transition's block, and the probability of a path given its start and the covariate."""
    going_on = 1 - (np.zeros(3) if end is None else end)
    stopping = np.ones(3) if end is None else end
    if name == "second_order":
        first, moves = rng.dirichlet([1] * 3, 3), rng.dirichlet([1] * 3, (3, 3))
        moves[0, 1] = [0, 0.4, 0.6]
        first, moves = first * going_on[:, None], moves * going_on[:, None]
        block = {"type": name, "first_moves": first, "probabilities": moves}
        return (
            block,
            lambda z, x: first[z[0], z[1]] * moves[z[:-2], z[1:-1], z[2:]].prod() * stopping[z[-1]],
        )
    if name == "logistic":
        block = {"type": name, "columns": ["x"], "intercepts": INTERCEPTS, "slopes": {"x": SLOPES}}

        def of_path(z, x):
            rows = special.softmax(INTERCEPTS[z[:-1]] + SLOPES[z[:-1]] * x[1:, None], 1)
            return (rows[range(len(rows)), z[1:]] * going_on[z[:-1]]).prod() * stopping[z[-1]]

        return block, of_path
    between, lengths = BETWEEN * going_on[:, None], [lengths_of(name, state) for state in range(3)]

    def of_stays(z, x):
        *stays, (last, length) = [(state, len(list(run))) for state, run in itertools.groupby(z)]
        order = [state for state, _ in stays] + [last]
        final = (
            lengths[last][length - 1 :].sum()
            if end is None
            else lengths[last][length - 1] * end[last]
        )
        return (
            np.prod([lengths[s][n - 1] for s, n in stays])
            * between[order[:-1], order[1:]].prod()
            * final
        )

    return {"type": "semi_markov", "probabilities": between, **STAYS[name]}, of_stays


CHAINS = ["second_order", "logistic", *STAYS]


def frame_of(name, y, x):
    return pandas.DataFrame({"y": y, **({"x": x} if name == "logistic" else {})})


@pytest.mark.parametrize("name", CHAINS)
@pytest.mark.parametrize("end", [None, np.array([0.1, 0, 0.3])])
@pytest.mark.parametrize("copies", [1, 20])
def test_scores_marginals_and_paths_agree_with_enumeration(rng, name, end, copies):
    block, of_path = chain_of(name, rng, end)
    model = baum.HMM(3, EMISSION, start=START, end=end, transition=block)
    y, x = rng.normal(3, 2, 6), rng.normal(size=6)
    paths = np.array(list(itertools.product(range(3), repeat=6)))
    joint = np.array(
        [START[z[0]] * of_path(z, x) * stats.norm.pdf(y, MEANS[z]).prod() for z in paths]
    )
    data = frame_of(name, np.tile(y, copies), np.tile(x, copies)), [6] * copies
    assert_allclose(model.score(*data), copies * np.log(joint.sum()), rtol=1e-10)
    marginals = np.einsum("p,pts->ts", joint / joint.sum(), np.eye(3)[paths])
    assert_allclose(model.predict_proba(*data)[-6:], marginals, atol=1e-10)
    log_probability, path = model.decode(*data)
    assert_allclose(log_probability, copies * np.log(joint.max()), rtol=1e-10)
    assert list(path[-6:]) == list(paths[joint.argmax()])


def simulate(name, rng, steps, sequences=1, end=None):
    truth = baum.HMM(3, EMISSION, start=START, end=end, transition=chain_of(name, rng, end)[0])
    x = rng.normal(size=steps)
    covariates = x if name == "logistic" else None
    ys, states = truth.sample(steps, sequences, seed=int(rng.integers(999)), covariates=covariates)
    return truth, [frame_of(name, y[:, 0], x[: len(y)]) for y in ys], states


@pytest.mark.parametrize("name", CHAINS)
@pytest.mark.parametrize("end", [None, np.array([0.05, 0.02, 0.1])])
def test_em_climbs_alike_in_either_inference(rng, name, end):
    truth, frames, _ = simulate(
        name, rng, 1500 if end is None else 60, 2 if end is None else 30, end
    )
    truth.set_params(trainer={"max_iterations": 4, "tolerance": 0})
    scaled = truth.fit(frames).monitor_.history
    assert np.diff(scaled).min() > 0
    assert_allclose(
        scaled, truth.set_params(inference="log_space").fit(frames).monitor_.history, rtol=1e-8
    )


@pytest.mark.parametrize("name", CHAINS)
def test_parameters_are_recovered_from_nothing_and_saved(rng, name):
    truth, frames, _ = simulate(name, rng, 500, 60)
    given = truth.parameters_["transition"]
    block = {key: given[key] for key in ("type", "columns") if key in given}
    block |= {"durations": name, "longest": 4 if name == "table" else None} if name in STAYS else {}
    model = baum.HMM(
        3, "gaussian", transition=block, trainer={"restarts": 2, "tolerance": 1e-2}
    ).fit(frames)
    assert model.score(frames) > truth.score(frames) - 1
    found = model.parameters_["transition"]
    if name == "logistic":
        assert_allclose(found["slopes"]["x"], SLOPES, atol=0.3)
    elif name != "second_order":
        assert_allclose(model.expected_stays(), truth.expected_stays(), rtol=0.1)
        assert_allclose(model.transmat_, BETWEEN, atol=0.07)
    model.save("model.yaml")
    assert baum.load("model.yaml").score(frames) == model.score(frames)


def test_labels_give_the_logistic_regression(rng):
    _, [frame], [z] = simulate("logistic", rng, 3000)
    x = frame.x.to_numpy().copy()
    frame["x"] = 2000 + 100 * x
    frame.loc[0, "x"] = np.nan
    block = {"type": "logistic", "columns": ["x"], "pseudocount": 0}
    found = baum.HMM(3, "gaussian", transition=block).fit(frame, labels=z).parameters_["transition"]
    left = np.flatnonzero(z[:-1] == 0) + 1

    def loss(free):
        logits = np.column_stack([0 * left, free[:2] + free[2:] * x[left, None]])
        return -special.log_softmax(logits, 1)[range(len(left)), z[left]].sum()

    best = optimize.minimize(loss, np.zeros(4), tol=1e-10).x
    assert_allclose(100 * np.array(found["slopes"]["x"][0][1:]), best[2:], atol=1e-4)
    frame.loc[5, "x"] = np.nan
    with pytest.raises(baum.InputError, match=r"'x' has no value.*step 5"):
        baum.HMM(3, "gaussian", transition=block).fit(frame)


def test_labels_give_interpolated_trigrams():
    z = [0, 0, 1, 0, 0, 1, 1]
    block = {"type": "second_order", "smoothing": 2, "pseudocount": 0}
    moves = baum.HMM(2, "gaussian", transition=block).fit(np.arange(7.0), labels=z).transmat_
    # After 0, half the moves stay. The pair (0, 0) was twice followed by 1, and by nothing else.
    assert_allclose(moves[0, 0], np.array([0 + 2 * 0.5, 2 + 2 * 0.5]) / 4)
    assert_allclose(moves[1, 1], [0.5, 0.5])


def test_smoothed_em_converges(rng):
    _, frames, _ = simulate("second_order", rng, 200)
    model = baum.HMM(3, EMISSION, transition={"type": "second_order", "smoothing": 5}).fit(frames)
    assert model.monitor_.converged
    assert model.transmat_.min() > 0


def test_long_stays_get_more_ages_or_a_notice(rng, caplog):
    lengths = 1 + rng.poisson([90, 10], (40, 2)).ravel()
    y = rng.normal(np.repeat(np.arange(80) % 2 * 4, lengths))
    block = {"type": "semi_markov", "durations": "poisson"}
    model = baum.HMM(2, "gaussian", transition=block, trainer={"restarts": 2}).fit(y)
    assert_allclose(np.ravel(model.parameters_["transition"]["means"]), [91, 11], rtol=0.15)
    with caplog.at_level(logging.INFO, "baum"):
        cut = model.set_params(transition=block | {"longest": 20}).fit(y)
    assert "raise `longest`" in caplog.text
    assert np.isfinite(cut.score(np.zeros(5000)))


@pytest.mark.parametrize("name", list(STAYS))
def test_the_long_run_of_a_semi_markov_chain(rng, name):
    model = baum.HMM(3, EMISSION, start=START, transition=chain_of(name, rng, None)[0])
    stays = np.array(
        [np.arange(1, len(p := lengths_of(name, state)) + 1) @ p for state in range(3)]
    )
    shares = np.linalg.matrix_power(BETWEEN, 500)[0] * stays
    assert_allclose(model.expected_stays(), stays, rtol=1e-5)
    assert_allclose(model.get_stationary_distribution(), shares / shares.sum(), rtol=1e-5)


@pytest.mark.parametrize(
    ("moves", "end", "shares", "stays"),
    [
        ([[0, 1, 0], [0, 0, 1], [1, 0, 0]], None, [1 / 3] * 3, [1, 1, 1]),
        ([[0.6, 0.1, 0.3], [0, 1, 0], [0, 0, 1]], None, [0, 0.425, 0.575], [2.5, np.inf, np.inf]),
        ([[1, 1e-15, 0], [3e-15, 1, 0], [0, 1, 0]], None, [0.75, 0.25, 0], [1e15, 1e15 / 3, 1]),
        (
            [[0.5, 0.5, 0], [0, 0, 1], [0, 0, 0.75]],
            [0, 0, 0.25],
            np.array([1, 0.8, 4]) / 5.8,
            [2, 1, 4],
        ),
    ],
)
def test_the_long_run_of_awkward_chains(moves, end, shares, stays):
    model = baum.HMM(3, EMISSION, start=START, end=end, transition={"probabilities": moves})
    assert_allclose(model.get_stationary_distribution(), shares, rtol=1e-12)
    assert_allclose(model.expected_stays(), stays, rtol=1e-12)


def test_the_long_run_of_random_chains(rng):
    moves = rng.dirichlet(np.full(40, 0.1), 40)
    emission = {"type": "poisson", "rates": np.ones(40)}
    shares = baum.HMM(
        40, emission, start=np.eye(40)[0], transition={"probabilities": moves}
    ).get_stationary_distribution()
    assert_allclose(shares @ moves, shares, rtol=1e-12)
    assert_allclose(shares.sum(), 1)


def test_covariates_drive_the_forecast_and_the_long_run(rng, command):
    truth, [frame], _ = simulate("logistic", rng, 20)
    moves = [special.softmax(INTERCEPTS + SLOPES * x, 1) for x in (2, -1)]
    expected = truth.filter(frame)[-1] @ moves[0] @ moves[1]
    assert_allclose(truth.forecast(frame, steps=2, covariates=[2, -1]).states[1], expected)
    assert_allclose(truth.expected_stays([2]), 1 / (1 - np.diag(moves[0])))
    truth.save("model.yaml")
    frame.to_csv("data.csv", index=False)
    Path("future.csv").write_text("x\n2\n-1\n")
    printed = command(
        "forecast", "model.yaml", "data.csv", "--steps", 2, "--covariates", "future.csv"
    )
    assert_allclose(np.loadtxt(printed.splitlines()[1:])[1, 2:5], expected)


@pytest.mark.parametrize(
    ("block", "cause"),
    [
        ({"type": "semi_markov", "probabilities": np.eye(3)}, "its own state"),
        ({"type": "semi_markov", "durations": "table"}, "`longest`"),
        ({"type": "semi_markov", "durations": "poison"}, "did you mean 'poisson'"),
        ({"type": "semi_markov", "means": [0.5, 2, 2]}, "at least 1 step"),
        (
            {"type": "semi_markov", "durations": "poisson", "dispersions": [1, 1, 1]},
            "no dispersions",
        ),
        ({"type": "second_order", "probabilities": np.eye(3)}, "after state '0'"),
        ({"type": "logistic"}, "needs its covariates"),
        ({"type": "logistic", "columns": ["x"], "slopes": {"w": SLOPES}}, "no matrix for 'x'"),
    ],
)
def test_bad_chains_are_refused(block, cause):
    with pytest.raises(baum.InputError, match=cause):
        baum.HMM(3, "gaussian", transition=block).fit([1.0, 2, 3])


@pytest.mark.parametrize("far", [1e4, 1e9])
@pytest.mark.parametrize("is_labelled", [False, True])
@pytest.mark.parametrize("draw", range(4))
def test_a_far_covariate_that_agrees_moves_nothing(rng, far, is_labelled, draw):
    rng = rng.spawn(4)[draw]
    x, z = rng.normal(size=2000), [0]
    x[1000] = far
    for value in x[1:]:
        z.append(z[-1] ^ (rng.random() < special.expit(-2 + (1 - 2 * z[-1]) * value)))
    frame = pandas.DataFrame({"y": rng.normal(5 * np.array(z)), "x": x})
    model = baum.HMM(2, "gaussian", transition={"type": "logistic", "columns": ["x"]})
    found = model.fit(frame, labels=z if is_labelled else None).parameters_["transition"]
    assert_allclose(found["slopes"]["x"], [[0, 1], [-1, 0]], atol=0.4)
    assert np.diff(model.monitor_.history, prepend=-np.inf).min() > -1e-6


@pytest.mark.parametrize("name", CHAINS)
def test_a_frozen_transition_keeps_its_end(rng, name):
    end = np.array([0.05, 0.02, 0.1])
    truth, frames, _ = simulate(name, rng, 60, 10, end)
    assert_allclose(truth.set_params(frozen=["transition"]).fit(frames).endprob_, end)


@pytest.mark.parametrize("durations", ["poisson", "negative_binomial"])
def test_durations_find_the_niles_one_change(durations):
    flow = pandas.read_csv("configs/data/nile.csv")["volume"]
    model = baum.HMM(2, "gaussian", transition={"type": "semi_markov", "durations": durations})
    assert list(np.flatnonzero(np.diff(model.fit(flow).predict(flow)))) == [27]
    assert model.parameters_["transition"]["longest"] <= 101


@pytest.mark.parametrize(("mean", "longest"), [(100, 50), (2e5, None), (3, 1), (3, 40)])
def test_a_geometric_tail_keeps_the_mean(mean, longest):
    block = {
        "type": "semi_markov",
        "probabilities": BETWEEN,
        "durations": "poisson",
        "means": [mean, 1, 9],
        "longest": longest,
    }
    assert_allclose(
        baum.HMM(3, EMISSION, start=START, transition=block).expected_stays(),
        [mean, 1, 9],
        rtol=1e-9,
    )
