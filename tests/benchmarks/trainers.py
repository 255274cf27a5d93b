"""The trainers beside baum_welch, and beside hmmlearn's variational Bayes."""

import json

import contenders
import numpy as np
from decoders import DECODERS, SHAPES
from timing import figure, measure, print_header, print_row, race, timed
from whole_commands import best_of
from workloads import Workload

import baum

TRAINERS = ["baum_welch", "squarem", "online_em", "viterbi_training", "variational", "gibbs"]
STARTS = 11
# Enough sweeps that the two variational iterations before them count for little.
SAMPLER = {"chains": 1, "max_iterations": 50, "tolerance": 1e18}


def _hmmlearns_variational(work):
    from hmmlearn import vhmm

    states = work.shape.states
    options = {"n_iter": contenders.ITERATIONS, "tol": -np.inf, "implementation": "scaling"}
    options |= {"startprob_prior": 1, "transmat_prior": 1}  # its own are sparse enough to underflow
    if work.shape.family == "categorical":
        model = vhmm.VariationalCategoricalHMM(
            states, n_features=work.shape.width, emissionprob_prior=1, **options
        )
    else:
        model = vhmm.VariationalGaussianHMM(states, "diag", **options)
    model._init(work.x, work.lengths)
    model._init = lambda *_: None  # so that its k-means is not timed
    return lambda: model.fit(work.x, work.lengths).monitor_.iter / contenders.ITERATIONS


def passes(rng):
    title = "Trainers: ns per step and iteration; for variational, times the speed of hmmlearn."
    print_header(title, "states", "emission", "sequences × steps", *TRAINERS)
    for shape in SHAPES:
        work = Workload(shape, rng)

        def ours(name, work=work):
            trainer = {"type": name, **(SAMPLER if name == "gibbs" else contenders.TRAINER)}
            model = contenders.our_model(work, 1).set_params(trainer=trainer)
            data = work.x, contenders.lengths_of(work)
            return lambda: model.fit(*data).monitor_.iter / trainer["max_iterations"]

        calls = {f"baum {name}": ours(name) for name in TRAINERS}
        best = race(calls | {"hmmlearn": _hmmlearns_variational(work)})
        best["baum gibbs"] *= contenders.ITERATIONS / SAMPLER["max_iterations"]
        cells = {
            name: figure(best[f"baum {name}"] * 1e9 / len(work.x) / contenders.ITERATIONS)
            for name in TRAINERS
        }
        cells["variational"] += f" ({best['hmmlearn'] / best['baum variational']:.1f}×)"
        print_row(*shape.describe(), *cells.values())


def _truth(rng, emission, stay):
    states = len(next(table for key, table in emission.items() if key != "type"))
    moves = rng.dirichlet(np.full(states, 3), states) * (1 - np.eye(states))
    moves = stay * np.eye(states) + (1 - stay) * moves / moves.sum(1, keepdims=True)
    start = np.full(states, 1 / states)
    return baum.HMM(
        states, emission, start=start, transition={"probabilities": moves}, seed=rng.integers(1000)
    )


def _normal(means):
    return {"type": "gaussian", "means": means, "variances": np.ones(np.shape(means))}


def _symbols(rng, states, symbols, evenness):
    return {
        "type": "categorical",
        "probabilities": rng.dirichlet(np.full(symbols, evenness), states),
    }


def fits(rng):
    problems = {
        "3 Gaussian states 4 apart, 200 × 200 steps": (
            _truth(rng, _normal([0, 4, 8]), 0.9),
            200,
            200,
        ),
        "the same 1.2 apart": (_truth(rng, _normal([0, 1.2, 2.4]), 0.8), 200, 200),
        "6 states of 30 symbols, 4,000 × 50": (
            _truth(rng, _symbols(rng, 6, 30, 1), 0.6),
            4_000,
            50,
        ),
        "4 states of 20 symbols, 6 × 50": (_truth(rng, _symbols(rng, 4, 20, 0.5), 0.85), 6, 50),
    }
    title = "Default fits: seconds, and what 1,000 held-out steps lose against the truth."
    print_header(title, "problem", *TRAINERS)
    for name, (truth, sequences, steps) in problems.items():
        x, held_out, cells = (
            truth.sample(steps, sequences)[0],
            truth.sample(steps, 100_000 // steps)[0],
            [],
        )
        emission = {"type": truth.emission["type"]}
        if emission["type"] == "categorical":
            emission["symbols"] = range(truth.n_features)
        for trainer in TRAINERS:
            model = baum.HMM(truth.states, emission, trainer=trainer, threads=1)
            seconds = timed(lambda model=model, x=x: model.fit(x))[0]
            cells.append(
                f"{figure(seconds)} s, {(truth.score(held_out) - model.score(held_out)) / 100:.1f}"
            )
        print_row(name, *cells)


def leaps(rng):
    problems = {
        "2 Gaussian states 0.9 apart": (_truth(rng, _normal([0, 0.9]), 0.75), 2),
        "4 Gaussian states 1.4 apart": (_truth(rng, _normal([0, 1.4, 2.8, 4.2]), 0.7), 4),
        "3 Gaussian states, fitted with 5": (_truth(rng, _normal([0, 2, 4]), 0.9), 5),
        "4 states of 8 symbols": (_truth(rng, _symbols(rng, 4, 8, 1.5), 0.65), 4),
        "3 Poisson states": (_truth(rng, {"type": "poisson", "rates": [2, 4, 7]}, 0.75), 3),
        "2 Gaussian states 4 apart": (_truth(rng, _normal([0, 4]), 0.9), 2),
    }
    title = f"Passes over 4,000 steps, as medians over {STARTS} starts."
    print_header(
        title,
        "problem",
        "baum_welch",
        "squarem, to come within 0.001 of that",
        "share",
        "starts that end lower",
    )
    for name, (truth, states) in problems.items():
        x, counts = truth.sample(4_000)[0], []
        for seed in range(STARTS):
            plain, leaping = (
                baum.HMM(
                    states,
                    truth.emission["type"],
                    seed=seed,
                    trainer={"type": trainer, "restarts": 1, "max_iterations": 10_000},
                )
                .fit(x)
                .monitor_.history
                for trainer in ("baum_welch", "squarem")
            )
            reached = np.flatnonzero(np.array(leaping) >= plain[-1] - 1e-3)
            counts.append((len(plain), reached[0] + 1 if len(reached) else np.inf))
        plain, leaping = np.transpose(counts)
        cells = (
            f"{np.median(plain):,.0f}",
            f"{np.median(leaping):,.0f}",
            f"{np.median(leaping / plain):.2f}",
        )
        print_row(name, *cells, str(np.isinf(leaping).sum()))


def commands(program, folder, rng):
    title = "Whole commands, in ms: `decode` to segments, and `run` for up to 10 iterations."
    print_header(title, "steps", *DECODERS, "fixed_lag on a stream", *TRAINERS)
    for shape in SHAPES[:2]:
        work = Workload(shape, rng)
        contenders.our_model(work, 1).save(folder / "model.yaml")
        np.savetxt(folder / "x.txt", work.x.T, "%.6g")
        start = f"{program} {{}} --threads 1 --quiet".format
        decode = "decode model.yaml {} --format segments 'decoder={}'".format
        fit = "run model.yaml data.train=x.txt --out run --replace trainer={}"
        lines = [
            *(decode("x.txt", json.dumps(decoder)) for decoder in DECODERS.values()),
            decode("- < x.txt", "fixed_lag"),
            *(fit.format(name) + " trainer.max_iterations=10" for name in TRAINERS),
        ]
        seconds = (best_of(3, ["sh", "-c", start(line)], folder)[0] for line in lines)
        print_row(f"{shape.steps:,}", *(figure(1e3 * own) for own in seconds))


def large_files(program, folder, rng):
    title = "`baum run` on 30 million steps of 3 Gaussian states in a table, with default settings."
    print_header(title, "sequences", "file, MB", "trainer", "seconds", "peak MB", "log-likelihood")
    _truth(rng, _normal([0, 2, 4]), 0.9).save(folder / "truth.yaml")
    (folder / "fit.yaml").write_text(
        "{data: {train: x.tsv}, model: {states: 3, emission: gaussian}}"
    )
    for sequences in (300_000, 1):
        sizes = ["--sequences", str(sequences), "--length", str(30_000_000 // sequences)]
        measure([program, "sample", "truth.yaml", *sizes], folder)
        size = (folder / "out.tsv").rename(folder / "x.tsv").stat().st_size / 1e6
        for trainer in ("online_em", "baum_welch")[: 2 if sequences > 1 else 1]:
            words = [
                "run",
                "fit.yaml",
                f"trainer={trainer}",
                "--out",
                "run",
                "--replace",
                "--threads",
                "1",
            ]
            seconds, peak = measure([program, *words], folder)
            reached = json.loads((folder / "run/metrics.json").read_text())["train"][
                "log_likelihood"
            ]
            print_row(
                f"{sequences:,}",
                figure(size),
                trainer,
                figure(seconds),
                figure(peak),
                f"{reached:,.1f}",
            )
    (folder / "x.tsv").unlink()
