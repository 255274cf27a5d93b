"""Each library in its best form. A contender maps each task to a call that returns its answer.

The answers are the log-likelihood, the best path's log probability, and the log-likelihood after
all but the last of EM's iterations.
"""

import json
import subprocess

import numpy as np

import baum

ITERATIONS = 10
LAG = 10
TRAINER = {"max_iterations": ITERATIONS, "tolerance": 0}
FIT = [
    "run",
    "model.yaml",
    "data.train=x.npy",
    f"trainer={json.dumps(TRAINER)}",
    "--out",
    "run",
    "--replace",
]
COMMON = ["data.lengths=lengths.npy", "--threads", "1", "--quiet"]


def our_model(work, threads):
    form = {"covariance": "full"} if work.shape.full else {}
    return baum.HMM(
        work.shape.states,
        {"type": work.shape.family, **form, **work.emission},
        start=work.start,
        transition={"probabilities": work.moves},
        trainer=TRAINER,
        threads=threads,
    )


def lengths_of(work):
    return work.lengths if len(work.lengths) > 1 else None


def tasks(make, *data):
    model = make()
    return {
        "score": lambda: model.score(*data),
        "Viterbi": lambda: model.decode(*data)[0],
        "EM": lambda: make().fit(*data).monitor_.history[ITERATIONS - 1],
    }


def package(work, threads=1):
    return tasks(lambda: our_model(work, threads), work.x, lengths_of(work))


def cyclic_graph(states, x, lengths, rng):
    edges = [
        [i, (i + gap) % states, p] for i in range(states) for gap, p in enumerate((0.8, 0.15, 0.05))
    ]
    emission = {"type": "categorical", "probabilities": rng.dirichlet(np.full(4, 5), states)}
    settings = {"start": np.full(states, 1 / states), "trainer": TRAINER, "threads": 1}
    return tasks(
        lambda: baum.HMM(
            states, emission, transition={"type": "graph", "edges": edges}, **settings
        ),
        x,
        lengths,
    )


def command(work, program, folder):
    return commands(our_model(work, 1), work.x, work.lengths, program, folder)


def commands(model, x, lengths, program, folder):
    """Whole commands, from start-up to the last line of output, on a .npy file."""
    model.save(folder / "model.yaml")
    np.save(folder / "x.npy", x)
    np.save(folder / "lengths.npy", lengths)

    def call(*words):
        with open(folder / "out.tsv", "wb") as out:
            subprocess.run([program, *words, *COMMON], cwd=folder, check=True, stdout=out)

    def total(name, column, rows=slice(None)):
        # A function, so that reading the answer is not timed.
        lines = lambda: (folder / name).read_text().splitlines()[1:][rows]  # noqa: E731
        return lambda: sum(float(line.split("\t")[column]) for line in lines())

    def score():
        call("score", "model.yaml", "x.npy")
        return total("out.tsv", 2)

    def decode():
        call("decode", "model.yaml", "x.npy", "--format", "paths")
        return total("out.tsv", 2)

    def fit():
        call(*FIT)
        return total("run/history.tsv", 1, slice(ITERATIONS - 2, ITERATIONS - 1))

    return {"score": score, "Viterbi": decode, "EM": fit}


def hmmlearn(work, mode):
    from hmmlearn import hmm

    def make():
        options = {"n_iter": ITERATIONS, "tol": -np.inf, "init_params": "", "implementation": mode}
        if work.shape.family == "categorical":
            model = hmm.CategoricalHMM(work.shape.states, n_features=work.shape.width, **options)
            model.emissionprob_ = work.emission["probabilities"]
        else:
            form = "full" if work.shape.full else "diag"
            model = hmm.GaussianHMM(work.shape.states, form, covars_prior=0, **options)
            model.means_, model.covars_ = work.emission.values()
        model.startprob_, model.transmat_ = work.start, work.moves
        return model

    return tasks(make, work.x, lengths_of(work))


def dynamax(work):
    """Its inference functions under jit and vmap, on data that is already in JAX's memory."""
    if work.shape.ragged:
        return {}  # it takes sequences of one length only
    import jax
    import jax.numpy as jnp
    from dynamax.hidden_markov_model import (
        hmm_filter,
        hmm_fixed_lag_smoother,
        hmm_posterior_mode,
        hmm_posterior_sample,
        hmm_smoother,
    )

    jax.config.update("jax_enable_x64", True)
    shape, is_symbolic = work.shape, work.shape.family == "categorical"
    x = jnp.asarray(work.x.reshape(shape.sequences, shape.steps, -1))
    given = jax.tree.map(jnp.asarray, (work.start, work.moves, *work.emission.values()))

    def log_densities(emission, x):
        if is_symbolic:
            return jnp.log(emission[0]).T[x[..., 0]]
        if shape.full:
            means, roots = emission[0], jnp.linalg.cholesky(emission[1])
            white = jnp.einsum("kij,...kj->...ki", jnp.linalg.inv(roots), x[..., None, :] - means)
            constants = jnp.log(2 * jnp.pi * jnp.diagonal(roots, axis1=1, axis2=2) ** 2).sum(-1)
            return -0.5 * ((white**2).sum(-1) + constants)
        means, variances = emission
        squares = ((x[..., None, :] - means) ** 2 / variances).sum(-1)
        return -0.5 * (squares + jnp.log(2 * jnp.pi * variances).sum(-1))

    def infer(function, parameters, x):
        start, moves, *emission = parameters
        return jax.vmap(function, (None, None, 0))(start, moves, log_densities(emission, x))

    def normalised(counts):
        return counts / counts.sum(-1, keepdims=True)

    @jax.jit
    def iterate(parameters, x):
        found = infer(hmm_smoother, parameters, x)
        weights = found.smoothed_probs.reshape(-1, shape.states)
        x = x.reshape(len(weights), -1)
        if is_symbolic:
            emission = [normalised(jax.ops.segment_sum(weights, x[:, 0], shape.width).T)]
        elif shape.full:
            shares = weights / weights.sum(0)
            means, products = shares.T @ x, jnp.einsum("nk,ni,nj->kij", shares, x, x)
            emission = [means, products - means[:, :, None] * means[:, None, :]]
        else:
            means, squares = (weights.T @ value / weights.sum(0)[:, None] for value in (x, x * x))
            emission = [means, squares - means**2]
        chain = [normalised(counts.sum(0)) for counts in (found.initial_probs, found.trans_probs)]
        return (*chain, *emission), found.marginal_loglik.sum()

    score = jax.jit(lambda parameters, x: infer(hmm_filter, parameters, x).marginal_loglik.sum())
    best_paths = jax.jit(lambda parameters, x: infer(hmm_posterior_mode, parameters, x))

    def decode():
        paths = best_paths(given, x).block_until_ready()

        def log_probability():
            emitted = jnp.take_along_axis(log_densities(given[2:], x), paths[..., None], 2)
            moved = jnp.log(given[1])[paths[:, :-1], paths[:, 1:]]
            return float(jnp.log(given[0])[paths[:, 0]].sum() + moved.sum() + emitted.sum())

        return log_probability

    def fit():
        parameters = given
        for _ in range(ITERATIONS):
            parameters, log_likelihood = iterate(parameters, x)
        jax.block_until_ready(parameters)
        return float(log_likelihood)

    def states_by(function):
        compiled = jax.jit(lambda parameters, x: infer(function, parameters, x))

        def call():
            states = compiled(given, x).block_until_ready()
            return lambda: int(states.sum())

        return call

    def lagged(*model):
        return hmm_fixed_lag_smoother(*model, LAG + 1).smoothed_probs[LAG:, 0].argmax(-1)

    return {
        "score": lambda: float(score(given, x)),
        "Viterbi": decode,
        "EM": fit,
        "posterior": states_by(lambda *model: hmm_smoother(*model).smoothed_probs.argmax(-1)),
        "sampled": states_by(lambda *model: hmm_posterior_sample(jax.random.key(0), *model)[1]),
        "fixed_lag": states_by(lagged),
    }
