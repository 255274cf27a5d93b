"""Every emission and transition, small and large, through Python and the command."""

import contenders
import numpy as np
from timing import figure, print_header, print_row, race

import baum

TASKS = ("score", "Viterbi", "EM")
STATES = 4
SIZES = {"small": (1, 2_000), "large": (400, 500)}
MOVES = 0.75 * np.eye(STATES) + 0.25 / STATES
DENSE = {"type": "dense", "probabilities": MOVES}


def emissions(rng):
    """Each with hmmlearn's class and its attributes, where it has the family."""

    def table(width, low, high):
        return rng.uniform(low, high, (STATES, width))

    means, variances, rates = table(4, -3, 3), table(4, 0.5, 2), table(2, 1, 30)
    roots = np.eye(4) + rng.normal(0, 0.2, (STATES, 4, 4))
    matrices, shares = roots @ roots.transpose(0, 2, 1), rng.dirichlet(np.full(6, 2), STATES)
    forms = {
        "spherical": ("variances", variances[:, 0]),
        "full": ("covariances", matrices),
        "tied": ("covariances", matrices[0]),
    }
    for form, (key, spread) in forms.items():
        block = {"type": "gaussian", "covariance": form, "means": means, key: spread}
        options = {"covariance_type": form, "covars_prior": 0, "covars_weight": 0}
        yield (
            f"gaussian {form}, 4",
            block,
            ("GaussianHMM", options, {"means_": means, "covars_": spread}),
        )
    yield "poisson, 2", {"type": "poisson", "rates": rates}, ("PoissonHMM", {}, {"lambdas_": rates})
    block = {"type": "multinomial", "trials": 20, "probabilities": shares}
    yield "multinomial, 6", block, ("MultinomialHMM", {"n_trials": 20}, {"emissionprob_": shares})
    centres, weights = rng.uniform(-3, 3, (STATES, 3, 4)), rng.dirichlet([5] * 3, STATES)
    of = [{"means": centres[:, index], "variances": variances} for index in range(3)]
    tables = {"means_": centres, "weights_": weights, "covars_": np.stack([variances] * 3, 1)}
    yield (
        "mixture of 3 gaussian, 4",
        {"type": "mixture", "weights": weights, "of": of},
        ("GMMHMM", {"n_mix": 3}, tables),
    )

    angles = {"type": "von_mises", "means": table(1, -3, 3), "concentrations": table(1, 1, 5)}
    lengths = {"type": "gamma", "shapes": table(1, 1, 5), "scales": table(1, 0.2, 5)}
    others = {
        "bernoulli, 8": {"probabilities": table(8, 0.1, 0.9)},
        "negative_binomial, 2": {"means": rates, "dispersions": table(2, 1, 9)},
        "negative_binomial in thousands, 2": {"means": 300 * rates, "dispersions": table(2, 1, 9)},
        "gamma, 1": lengths,
        "von_mises, 1": angles,
        "student_t, 1": {
            "means": means[:, 0],
            "scales": variances[:, 0],
            "degrees": table(1, 2, 9),
        },
        "regression on 3 lags, 1": {
            "lags": 3,
            "intercepts": means[:, 0],
            "lag_slopes": table(3, -0.3, 0.3),
            "variances": variances[:, 0],
        },
        "product of gamma and von_mises, 2": {
            "parts": [lengths | {"columns": [0]}, angles | {"columns": [1]}]
        },
    }
    for name, block in others.items():
        yield name, {"type": name.split()[0].strip(","), **block}, None


def transitions(rng):
    between = (1 - np.eye(STATES)) / (STATES - 1)
    stays = {"type": "semi_markov", "probabilities": between}
    second = 0.7 * MOVES + 0.3 * rng.dirichlet(np.ones(STATES), (STATES, STATES))
    return {
        "dense": DENSE,
        "second_order": {"type": "second_order", "first_moves": MOVES, "probabilities": second},
        "semi_markov, a table of 10": stays | {"durations": rng.dirichlet([2] * 10, STATES)},
        "semi_markov, poisson": stays | {"durations": "poisson", "means": [4, 6, 9, 12]},
        "logistic on 1 column": {
            "type": "logistic",
            "columns": [1],
            "intercepts": -9 * between,
            "slopes": [between * rng.normal(size=between.shape)],
        },
    }


def hmmlearn(peer, x, lengths):
    from hmmlearn import hmm

    name, options, tables = peer

    def make():
        model = getattr(hmm, name)(
            STATES,
            n_iter=contenders.ITERATIONS,
            tol=-np.inf,
            init_params="",
            implementation="scaling",
            **options,
        )
        model.startprob_, model.transmat_ = np.full(STATES, 1 / STATES), MOVES
        for attribute, values in tables.items():
            setattr(model, attribute, values.copy())
        return model

    return contenders.tasks(make, x, lengths)


def time_row(name, emission, transition, peer, program, folder, rng):
    def make():
        start = np.full(STATES, 1 / STATES)
        return baum.HMM(
            STATES,
            emission,
            transition=transition,
            start=start,
            trainer=contenders.TRAINER,
            threads=1,
        )

    cells = []
    for size, (sequences, steps) in SIZES.items():
        inputs = rng.normal(size=(steps, 1)) if "columns" in transition else None
        drawn = make().sample(steps, sequences, seed=int(rng.integers(999)), covariates=inputs)[0]
        x = np.vstack([part if inputs is None else np.hstack([part, inputs]) for part in drawn])
        x, lengths = (x.astype(int) if np.all(x == x.round()) else x), [steps] * sequences
        field = {"baum": contenders.tasks(make, x, lengths)}
        if size == "large":
            field["baum command"] = contenders.commands(make(), x, lengths, program, folder)
        if peer:
            field["hmmlearn"] = hmmlearn(peer, x, lengths)
        by_command = []
        for task in TASKS:
            # hmmlearn's mixture takes its variances about the former means, so its iterates differ.
            tolerance = 1e-3 if task == "EM" and emission["type"] == "mixture" else 1e-7
            best = race({key: calls[task] for key, calls in field.items()}, tolerance)
            unit = 1e9 / len(x) / (contenders.ITERATIONS if task == "EM" else 1)
            for key, into in (("baum", cells), ("baum command", by_command)):
                if key in best:
                    ratio = f" ({best['hmmlearn'] / best[key]:.1f}×)" if "hmmlearn" in best else ""
                    into.append(figure(best[key] * unit) + ratio)
        cells += by_command
    print_row(name, *(" / ".join(cells[first : first + 3]) for first in (0, 3, 6)))


def families(program, folder, rng):
    title = f"{STATES} states: ns per step to score / decode / iterate, and times hmmlearn's speed."
    headings = ("1 × 2,000 steps", "400 × 500 steps", "the same, as commands")
    print_header(title, "emission, columns", *headings)
    for name, emission, peer in emissions(rng):
        time_row(name, emission, DENSE, peer, program, folder, rng)
    print_header("With one Gaussian column.", "transition", *headings)
    emission = {"type": "gaussian", "means": 2 * np.arange(STATES), "variances": np.ones(STATES)}
    for name, transition in transitions(rng).items():
        time_row(name, emission, transition, None, program, folder, rng)
