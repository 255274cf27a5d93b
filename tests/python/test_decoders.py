"""n_best, sampled, beam and fixed_lag, against enumeration and against each other."""

import itertools
from pathlib import Path

import numpy as np
import pytest
from numpy.testing import assert_allclose, assert_array_equal
from scipy import stats
from test_chains import CHAINS, EMISSION, MEANS, START, chain_of, frame_of

import baum

ENDS = [None, np.array([0.1, 0, 0.3])]
# With no margin at all, a small model would be left to viterbi.
SEARCHING_BEAM = {"type": "beam", "width": 0, "margin": 1e300}
STUCK = {
    "start": [0.5, 0.5],
    "transition": {"probabilities": np.eye(2)},
    "emission": {"type": "gaussian", "means": [0, 5], "variances": [1, 1]},
}


class Case:
    """A chain of any kind on six steps, with the probability of every path."""

    def __init__(self, rng, name, end):
        if name == "dense":
            moves = np.triu(rng.dirichlet([1] * 3, 3), -1)
            moves *= (1 - (0 if end is None else end[:, None])) / moves.sum(1, keepdims=True)
            last = np.ones(3) if end is None else end
            block, of_path = (
                {"probabilities": moves},
                lambda z, _: moves[z[:-1], z[1:]].prod() * last[z[-1]],
            )
        else:
            block, of_path = chain_of(name, rng, end)
        self.model = baum.HMM(3, EMISSION, start=START, end=end, transition=block)
        y, x = rng.normal(3, 2, 6), rng.normal(size=6)
        self.data = frame_of(name, y, x)
        self.paths = np.array(list(itertools.product(range(3), repeat=6)))
        chain = np.array([START[z[0]] * of_path(z, x) for z in self.paths])
        self.joint = chain * stats.norm.pdf(y, MEANS[self.paths]).prod(1)

    def using(self, **decoder):
        return self.model.set_params(decoder=decoder)


@pytest.fixture(params=itertools.product(["dense", *CHAINS], ENDS), ids=str)
def case(rng, request):
    return Case(rng, *request.param)


def random_model(rng, states, stay=0.8, **settings):
    moves = stay * np.eye(states) + (1 - stay) * rng.dirichlet(np.ones(states), states)
    emission = {"type": "gaussian", "means": rng.normal(0, 1, states), "variances": [1] * states}
    start = np.full(states, 1 / states)
    return baum.HMM(states, emission, start=start, transition={"probabilities": moves}, **settings)


def log_densities(model, x):
    return stats.norm.logpdf(np.reshape(x, (-1, 1)), model.means_.T)


@pytest.mark.parametrize("count", [1, 7, 2000])
def test_n_best_lists_the_likeliest_paths_and_no_impossible_one(case, count):
    found = case.using(type="n_best", paths=count).decode_paths(case.data)
    expected = np.sort(case.joint[case.joint > 0])[::-1][:count]
    assert_allclose(found.log_probabilities, np.log(expected), rtol=1e-10)
    assert_allclose(case.joint[found.states @ 3 ** np.arange(6)[::-1]], expected, rtol=1e-9)
    assert len(np.unique(found.states, axis=0)) == len(expected)


@pytest.mark.parametrize(("states", "lengths"), [(2, [20_000]), (5, [300, 1, 77] * 4)])
def test_n_best_agrees_with_lists_kept_for_every_state(rng, states, lengths):
    model = random_model(rng, states, decoder={"type": "n_best", "paths": 30})
    sequences = [model.sample(length)[0] for length in lengths]
    logs = np.log(model.transmat_)
    for x, found in zip(sequences, model.decode_paths(sequences), strict=True):
        evidence = log_densities(model, x)
        best = (evidence[0] - np.log(states))[:, None]
        for row in evidence[1:]:
            entering = (best[None] + logs.T[:, :, None]).reshape(states, -1)
            best = np.sort(entering)[:, -30:] + row[:, None]
        expected = np.sort(best.ravel())[::-1][:30]
        assert_allclose(found.log_probabilities, expected, rtol=1e-11)
        z = found.states
        own = logs[z[:, :-1], z[:, 1:]].sum(1) + evidence[range(len(x)), z].sum(1) - np.log(states)
        assert_allclose(own, expected, rtol=1e-11)
        assert len(np.unique(z, axis=0)) == len(z)


def test_n_best_lists_ties_once_each():
    even = {"probabilities": np.full((2, 2), 0.5)}
    model = baum.HMM(2, {"type": "categorical", **even}, start=[0.5, 0.5], transition=even)
    found = model.set_params(decoder={"type": "n_best", "paths": 50}).decode_paths([0] * 8)
    assert len(np.unique(found.states, axis=0)) == 50 and not found.states[0].any()


def test_sampled_paths_follow_the_posterior(case):
    found = case.using(type="sampled", paths=20_000).decode_paths(case.data)
    drawn = found.states @ 3 ** np.arange(6)[::-1]
    assert_allclose(found.log_probabilities, np.log(case.joint[drawn]), rtol=1e-10)
    due = 20_000 * case.joint / case.joint.sum()
    assert np.all(np.abs(np.bincount(drawn, minlength=len(due)) - due) < 5 * np.sqrt(due) + 4)


def test_sampled_paths_follow_the_seed_and_not_the_threads(rng):
    model = random_model(rng, 3, decoder={"type": "sampled", "paths": 60})
    x = model.sample(30_000)[0]
    paths = model.set_params(threads=1).decode_paths(x).states
    assert_array_equal(paths, model.set_params(threads=2).decode_paths(x).states)
    assert np.any(paths != model.set_params(seed=1).decode_paths(x).states)
    assert_allclose(np.eye(3)[paths].mean((0, 1)), model.predict_proba(x).mean(0), atol=0.005)


def test_beam_without_a_limit_is_viterbi(case):
    log_probability, path = case.using(**SEARCHING_BEAM).decode(case.data)
    assert_allclose(log_probability, np.log(case.joint.max()), rtol=1e-10)
    assert_array_equal(path, case.paths[case.joint.argmax()])


@pytest.mark.parametrize(("width", "margin"), [(1, None), (4, None), (0, 3), (6, 2.5)])
def test_beam_keeps_just_what_its_limits_say(rng, width, margin):
    model = random_model(rng, 40, 0.3, decoder={"type": "beam", "width": width, "margin": margin})
    x = model.sample(200)[0]
    scores, logs = np.log(model.startprob_), np.log(model.transmat_)
    for row in log_densities(model, x):
        kept = scores + row
        least = max(np.sort(kept)[-width], kept.max() - (margin or np.inf))
        scores = (np.where(kept >= least, kept, -np.inf)[:, None] + logs).max(0)
    assert_allclose(model.decode(x)[0], kept.max(), rtol=1e-12)


@pytest.mark.parametrize("family", ["categorical", "poisson", "student_t"])
def test_beam_agrees_with_viterbi_on_a_long_sequence_over_a_large_graph(rng, family):
    states = 150
    edges = [[i, (i + k) % states, p] for i in range(states) for k, p in enumerate((0.6, 0.3, 0.1))]
    levels = rng.uniform(1, 40, states)
    tables = {
        "categorical": {"probabilities": rng.dirichlet([0.3] * 20, states)},
        "poisson": {"rates": levels},
        "student_t": {"means": levels, "scales": [3] * states, "degrees": [4] * states},
    }
    model = baum.HMM(
        states,
        {"type": family, **tables[family]},
        start=np.eye(states)[0],
        transition={"type": "graph", "edges": edges},
    )
    x = model.sample(12_000)[0]
    best = model.decode(x)
    for width in (0, 100):
        found = model.set_params(decoder={"type": "beam", "width": width, "margin": 1e300}).decode(
            x
        )
        assert_allclose(found[0], best[0], rtol=1e-12)
        assert_array_equal(found[1], best[1])


def test_a_beam_that_dies_out_is_widened():
    moves = {"probabilities": [[1, 0], [0, 0.5]]}
    model = baum.HMM(2, **STUCK | {"transition": moves}, end=[0, 0.5])
    model.set_params(decoder={"type": "beam", "width": 1, "margin": 0})
    assert list(model.predict([0, 0, 0])) == [1, 1, 1]


@pytest.mark.parametrize("name", ["dense", *CHAINS])
@pytest.mark.parametrize("lag", [0, 1, 3, 5, 50])
def test_fixed_lag_smooths_over_its_lag_alone(rng, name, lag):
    case = Case(rng, name, None)
    expected = [case.model.predict_proba(case.data[: t + lag + 1])[t].argmax() for t in range(6)]
    assert list(case.using(type="fixed_lag", lag=lag).predict(case.data)) == expected


def test_fixed_lag_knows_of_the_end_only_where_its_lag_reaches_past_it():
    moves = {"probabilities": [[1, 0], [0, 0.5]]}
    model = baum.HMM(2, **STUCK | {"transition": moves}, end=[0, 0.5])
    for lag in range(6):
        model.set_params(decoder={"type": "fixed_lag", "lag": lag})
        assert list(model.predict([0.0] * 4)) == [int(step + lag > 3) for step in range(4)]


@pytest.mark.parametrize(("states", "lag"), [(2, 1), (3, 17), (3, 150), (9, 600)])
def test_fixed_lag_agrees_with_the_backward_recursion(rng, states, lag):
    model = random_model(rng, states, 0.999, decoder={"type": "fixed_lag", "lag": lag})
    model.means_ = model.means_ / 10  # so that distant steps still matter
    x = model.sample(40_000 if lag < 200 else 2500)[0]
    evidence = np.vstack([np.exp(log_densities(model, x)), np.ones((lag, states))])
    backward = np.ones((len(x), states))
    for ahead in range(lag, 0, -1):
        backward = (backward * evidence[ahead : ahead + len(x)]) @ model.transmat_.T
        backward /= backward.sum(1, keepdims=True)
    assert_array_equal(model.predict(x), (model.filter(x) * backward).argmax(1))


@pytest.mark.parametrize("lag", [0, 30, 180, 1000])
def test_a_state_whose_weight_underflows_comes_back(lag):
    x = np.repeat([0.0, 5], [100, 201]) + 0.001
    lead = np.cumsum(stats.norm.logpdf(x, 5) - stats.norm.logpdf(x))
    model = baum.HMM(2, **STUCK, decoder={"type": "fixed_lag", "lag": lag})
    assert_array_equal(model.predict(x), lead[np.minimum(np.arange(301) + lag, 300)] > 0)
    for decoder in ("sampled", "n_best", SEARCHING_BEAM):
        assert model.set_params(decoder=decoder).predict(x).all()


def test_it_comes_back_with_its_own_weight_beside_several_leaders(command):
    rows = np.array([[0, 0, -600], *[[0, 0, 0]] * 30, [-600, -600, 0]], float)
    model = baum.HMM(
        3, "precomputed", start=[0.5, 0.3, 0.2], transition={"probabilities": np.eye(3)}, seed=7
    )
    assert not model.set_params(decoder={"type": "fixed_lag", "lag": 31}).predict(rows).any()
    drawn = model.set_params(decoder={"type": "sampled", "paths": 4000}).decode_paths(rows).states
    assert_allclose(np.bincount(drawn[:, 0]) / 4000, [0.5, 0.3, 0.2], atol=0.03)
    model.save("model.yaml")
    assert_array_equal(baum.load("model.yaml").decode_paths(rows).states, drawn)
    text = "a,b,c\n" + "".join(",".join(map(str, row)) + "\n" for row in rows)
    last = command(
        "filter", "model.yaml", "-", "data.type=table", "data.columns=[a,b,c]", given=text
    ).split()[-3:]
    assert_allclose(np.array(last, float), [0.5, 0.3, 0.2])


@pytest.mark.parametrize("lag", [3, 40, 300])
def test_fixed_lag_is_exact_where_outliers_revive_states(rng, lag):
    edges = [[i, (i + k) % 6, p] for i in range(6) for k, p in enumerate((0.9, 0.1))]
    emission = {"type": "gaussian", "means": 3 * np.arange(6), "variances": [1] * 6}
    model = baum.HMM(6, emission, start=np.eye(6)[0], transition={"type": "graph", "edges": edges})
    x = model.sample(700)[0]
    x[5::20], x[6::20] = 150, -200
    expected = [model.predict_proba(x[: t + lag + 1])[t].argmax() for t in range(len(x))]
    assert_array_equal(
        model.set_params(decoder={"type": "fixed_lag", "lag": lag}).predict(x), expected
    )


@pytest.mark.parametrize(
    "decoder", ["viterbi", "posterior", "n_best", "sampled", SEARCHING_BEAM, "fixed_lag"]
)
def test_labels_constrain_a_decoder_only_when_asked(rng, command, decoder):
    model = random_model(rng, 40, decoder=decoder)
    x = model.sample(30)[0][:, 0]
    labels = [int(rng.integers(40)) if step % 3 == 0 else None for step in range(30)]
    held = model.predict(x, labels=labels)
    assert list(held[::3]) == labels[::3] != list(model.predict(x)[::3])

    model.save("model.yaml")
    rows = (f"{value},{'' if tag is None else tag}\n" for value, tag in zip(x, labels, strict=True))
    Path("x.csv").write_text("x,tag\n" + "".join(rows))
    words = ["decode", "model.yaml", "x.csv", "data.columns=[x]"]
    states = lambda *more: [int(cell) for cell in command(*words, *more).split()[5::3]]  # noqa: E731
    assert states("data.labels=tag", "--use-labels") == list(held)
    assert states("data.labels=tag") == list(model.predict(x))
    assert "data.labels" in command(*words, "--use-labels", status=2)


def test_the_best_path_under_labels_agrees_with_enumeration(case):
    allowed = case.joint * (case.paths[:, 2] == 2)
    log_probability, path = case.model.decode(case.data, labels=[None, None, 2, None, None, None])
    assert_allclose(log_probability, np.log(allowed.max()), rtol=1e-10)
    assert_array_equal(path, case.paths[allowed.argmax()])


@pytest.mark.parametrize("decoder", ["n_best", "sampled", SEARCHING_BEAM, "fixed_lag"])
def test_an_impossible_sequence_is_named_with_its_step(decoder):
    emission = {"type": "categorical", "probabilities": np.eye(2)}
    moves = {"probabilities": [[0.5, 0.5], [0, 0.5]]}
    model = baum.HMM(2, emission, start=[1, 0], end=[0, 0.5], transition=moves, decoder=decoder)
    with pytest.raises(baum.InputError, match="sequence '1' .* step 2 is the first"):
        model.predict([[0, 1], [0, 1, 0, 1]])
    with pytest.raises(baum.InputError, match=r"its last step \(2\) can end"):
        model.predict([0, 0, 0])


def test_a_stream_is_decoded_as_its_file_is(case, command):
    model = case.using(type="fixed_lag", lag=3)
    model.save("model.yaml")
    frame = case.data.iloc[list(range(6)) * 900].assign(sequence=np.repeat(["a", "b"], 2700))
    frame.to_csv("x.csv", index=False)
    for form in ("steps", "segments"):
        words = ["data.type=table", "data.columns=[y]", "--format", form]
        whole = command("decode", "model.yaml", "x.csv", *words)
        streamed = command("decode", "model.yaml", "-", *words, given=Path("x.csv").read_text())
        # A name may return, so its last states wait for the end of the input.
        assert sorted(streamed.splitlines()) == sorted(whole.splitlines())
    assert {line[0] for line in whole.splitlines()[1:]} == {"a", "b"}
