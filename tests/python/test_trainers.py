"""Every trainer with every emission and transition; hard EM; and EM that leaps."""

import itertools
import os

import numpy as np
import pandas
import pytest
from numpy.testing import assert_allclose

import baum

TRAINERS = [
    "supervised",
    "baum_welch",
    "online_em",
    "viterbi_training",
    "squarem",
    "variational",
    "gibbs",
]
# Each one's block, and its columns.
EMISSIONS = {
    "categorical": ({}, ["symbol"]),
    "word": ({}, ["symbol"]),
    "bernoulli": ({}, ["flag"]),
    "poisson": ({}, ["count"]),
    "gaussian": ({}, ["real", "positive"]),
    "gaussian, full": ({"covariance": "full"}, ["real", "positive"]),
    "product, of those": (
        {
            "parts": [
                {"type": "poisson", "columns": ["count"]},
                {"type": "gaussian", "columns": ["real"]},
            ]
        },
        ["count", "real"],
    ),
    "product, of others": (
        {
            "parts": [
                {"type": "poisson", "columns": ["count"]},
                {"type": "gamma", "columns": ["positive"]},
            ]
        },
        ["count", "positive"],
    ),
    "multinomial": ({}, ["count", "other"]),
    "negative_binomial": ({}, ["count"]),
    "gamma": ({}, ["positive"]),
    "student_t": ({}, ["real"]),
    "von_mises": ({}, ["angle"]),
    "regression": ({"covariates": ["gate"], "lags": 1}, ["real"]),
    "mixture": ({"components": 2}, ["real"]),
    "precomputed": ({}, ["first", "second"]),
}
TRANSITIONS = {
    "dense": {},
    "graph": {"topology": "cyclic"},
    "second_order": {},
    "semi_markov": {},
    "logistic": {"columns": ["gate"]},
    "lexical": {},
}


def combinations(transition, emission):
    """Each emission with that transition, and each transition with that emission if it can."""
    return [
        *((own, transition) for own in EMISSIONS),
        *(("categorical" if own == "lexical" else emission, own) for own in TRANSITIONS),
    ]


def frame_for(rng, sequences, steps=40):
    z = np.cumsum(rng.random(sequences * steps) < 0.1) % 2
    real = rng.normal(4 * z)
    return pandas.DataFrame(
        {
            "sequence": np.arange(len(z)) // steps,
            "state": z,
            "gate": rng.normal(size=len(z)),
            "symbol": 2 * z + rng.binomial(2, 0.3, len(z)),
            "flag": rng.binomial(1, 0.05 + 0.9 * z),
            "count": rng.poisson(2 + 12 * z),
            "other": rng.poisson(14 - 12 * z),
            "real": real,
            "positive": rng.gamma(8, 1 + 4 * z),
            "angle": rng.vonmises(2.5 * z, 6),
            "first": -(real**2) / 2,
            "second": -((real - 4) ** 2) / 2,
        }
    )


def model_of(emission, transition, trainer):
    keys, columns = EMISSIONS[emission]
    return baum.HMM(
        2,
        {"type": emission.split(",")[0], **keys},
        transition={"type": transition, **TRANSITIONS[transition]},
        trainer=trainer,
        data={"columns": columns},
    )


def works(emission, transition, trainer, frame):
    """True if it finds the states, and False if it is refused with the reason."""
    limits = {} if trainer == "supervised" else {"max_iterations": 20, "restarts": 2}
    model = model_of(emission, transition, {"type": trainer, **limits})
    labels = frame.state if trainer == "supervised" else frame.state.where(frame.index % 10 == 0)
    try:
        model.fit(frame, labels=labels)
    except baum.InputError as error:
        reasons = f"{trainer} needs a conjugate prior, which", "the emission reads numbers"
        assert any(reason in str(error) for reason in reasons), error
        return False
    assert np.mean(model.predict(frame) == frame.state) > 0.85, (emission, transition, trainer)
    assert model.monitor_.stop_reason != "objective_fell", (emission, transition, trainer)
    return True


def test_every_combination_works_or_is_refused_as_the_manual_says(rng, source, command):
    listed = {
        kind: {
            line.split()[0]
            for line in command("plugins", kind).splitlines()
            if line.startswith("  ") and not line.startswith("   ")
        }
        for kind in ("trainer", "emission", "transition")
    }
    assert listed == {
        "trainer": {"none", *TRAINERS},
        "emission": {name.split(",")[0] for name in EMISSIONS},
        "transition": set(TRANSITIONS),
    }
    frame = frame_for(rng, 8)
    lines = [
        "| emission | " + " | ".join(f"`{name}`" for name in TRANSITIONS) + " |",
        "|---" * (1 + len(TRANSITIONS)) + "|",
    ]
    for emission in EMISSIONS:
        refusing = (
            [name for name in TRAINERS if not works(emission, transition, name, frame)]
            for transition in TRANSITIONS
        )
        cells = (
            {(): "all", ("variational", "gibbs"): "EM only", tuple(TRAINERS): "none"}[tuple(names)]
            for names in refusing
        )
        lines.append(f"| {emission} | {' | '.join(cells)} |")
    table, page = "\n".join(lines) + "\n", source / "docs/choosing.md"
    before, _, after = page.read_text().split("<!-- combinations -->\n")
    current = "<!-- combinations -->\n".join([before, f"\n{table}\n", after])
    if os.environ.get("BAUM_WRITE_DOCS"):
        page.write_text(current)
    assert page.read_text() == current, "run this test with BAUM_WRITE_DOCS=1"


@pytest.mark.parametrize(
    ("emission", "transition"),
    sorted({*combinations("dense", "gaussian"), ("word", "lexical")}),
)
def test_a_saved_model_goes_on_as_if_it_had_all_the_data(rng, emission, transition):
    frame = frame_for(rng, 120)
    frame["gate"] += frame.sequence / 30  # so that each part has its own centre
    frame["state"] = frame.state.where(frame.index % 10 == 0)
    model = model_of(emission, transition, {"restarts": 2})
    for part in range(4):
        model.partial_fit(frame[frame.sequence // 30 == part], labels="state").save("model.yaml")
        model = baum.load("model.yaml") if part % 2 == 0 else model
    whole = model_of(emission, transition, {"restarts": 2}).fit(frame, labels="state")
    assert model.score(frame) > whole.score(frame) - 0.003 * len(frame)


def test_hard_em_counts_the_likeliest_path(rng):
    emission = {"type": "gaussian", "means": [0, 2], "variances": [1, 1]}
    model = baum.HMM(
        2, emission, start=[0.5, 0.5], transition={"probabilities": [[0.8, 0.2], [0.2, 0.8]]}
    )
    x = model.sample(40_000, seed=rng.integers(99))[0][:, 0]
    z = model.predict(x)
    model.set_params(trainer={"type": "viterbi_training", "max_iterations": 1}).fit(x)
    counts = np.bincount(2 * z[:-1] + z[1:]).reshape(2, 2)
    assert_allclose(model.transmat_, counts / counts.sum(1, keepdims=True))
    assert_allclose(model.means_[:, 0], [x[z == state].mean() for state in range(2)])
    assert_allclose(model.variances_[:, 0], [x[z == state].var() for state in range(2)])
    assert_allclose(model.monitor_.objectives[-1], model.decode(x)[0])


def test_squarem_needs_a_third_of_the_passes_where_em_is_slow(rng):
    moves = [[0.7, 0.2, 0.1], [0.15, 0.7, 0.15], [0.1, 0.2, 0.7]]
    emission = {"type": "gaussian", "means": [0, 1.5, 3], "variances": [1, 1, 1]}
    x = baum.HMM(3, emission, start=[1, 0, 0], transition={"probabilities": moves}).sample(3000)[0]
    shares = []
    for seed in rng.integers(999, size=9):
        plain, leaping = (
            baum.HMM(
                3,
                "gaussian",
                seed=seed,
                trainer={"type": name, "restarts": 1, "max_iterations": 5000},
            )
            .fit(x)
            .monitor_.history
            for name in ("baum_welch", "squarem")
        )
        assert np.diff(leaping).min() > -1e-9
        reached = np.flatnonzero(np.array(leaping) >= plain[-1] - 1e-3)
        shares.append(reached[0] / len(plain) if len(reached) else np.inf)
    assert np.median(shares) <= 1 / 3


@pytest.mark.parametrize(("emission", "transition"), combinations("graph", "gaussian, full"))
def test_squarem_never_falls_and_ends_with_a_valid_model(rng, emission, transition):
    frame = frame_for(rng, 6)
    model = model_of(emission, transition, {"type": "squarem", "restarts": 1, "max_iterations": 60})
    model.set_params(states=2 if emission == "precomputed" else 3, end=True).fit(frame)
    if emission != "word" and transition != "lexical":  # no objective accounts for their smoothing
        assert np.diff(model.monitor_.objectives).min(initial=0) > -1e-7
    assert_allclose(model.score(frame), model.monitor_.history[-1], rtol=1e-11)


@pytest.mark.parametrize("trainer", ["baum_welch", {"type": "online_em", "batch_size": 50}])
def test_one_update_from_some_labels_matches_enumeration(rng, trainer):
    tables = {
        "start": rng.dirichlet([3] * 2),
        "moves": rng.dirichlet([3] * 2, 2),
        "emits": rng.dirichlet([3] * 3, 2),
    }
    x, labels = np.array([0, 2, 1, 1, 0, 2]), [None, 1, None, None, 0, None]
    moves, emits = np.zeros((2, 2)), np.zeros((2, 3))
    for z in map(np.array, itertools.product(range(2), repeat=6)):
        weight = (
            tables["start"][z[0]]
            * tables["moves"][z[:-1], z[1:]].prod()
            * tables["emits"][z, x].prod()
        )
        np.add.at(moves, (z[:-1], z[1:]), weight * (z[1] == 1 and z[4] == 0))
        np.add.at(emits, (z, x), weight * (z[1] == 1 and z[4] == 0))
    model = baum.HMM(
        2,
        {"type": "categorical", "probabilities": tables["emits"]},
        start=tables["start"],
        transition={"probabilities": tables["moves"]},
        trainer=trainer,
    )
    model.set_params(trainer__max_iterations=1).fit(x, labels=labels)
    assert_allclose(model.transmat_, moves / moves.sum(1, keepdims=True))
    assert_allclose(model.emissionprob_, emits / emits.sum(1, keepdims=True))
