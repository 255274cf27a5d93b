"""Commands on large files, from start-up to the last line of output."""

import gzip
import json
import sys

import numpy as np
from timing import figure, measure, print_header, print_row
from workloads import Shape, Workload

import baum

PANDAS_AND_HMMLEARN = """
import sys, numpy, pandas
from hmmlearn import hmm
given, table = numpy.load("model.npz"), pandas.read_csv("x.csv")
if "means" in given:
    model = hmm.GaussianHMM(len(given["start"]), "diag", implementation="scaling")
    model.means_, model.covars_ = given["means"], given["variances"]
else:
    model = hmm.CategoricalHMM(len(given["start"]), implementation="scaling")
    model.emissionprob_ = given["probabilities"]
model.startprob_, model.transmat_ = given["start"], given["moves"]
data = table.drop(columns="sequence").to_numpy(), table.groupby("sequence").size().to_numpy()
if sys.argv[1] == "score":
    print(model.score(*data))
else:
    states = table[["sequence"]].assign(state=model.predict(*data))
    states.to_csv(sys.stdout, sep="\\t", index=False)
"""

HMMLEARN_ON_A_GENOME = """
import gzip, json, sys, numpy
from hmmlearn import hmm
given = json.load(open("genome.yaml"))
letters = b"".join(gzip.open(given["data"]["train"]).read().split(b"\\n")[1:])
x = numpy.searchsorted(list(b"ACGT"), numpy.frombuffer(letters, "u1"))[:, None]
model = hmm.CategoricalHMM(2, n_iter=1000, tol=given["trainer"]["tolerance"], init_params="",
                           implementation="scaling")
model.startprob_ = given["model"]["start"]
model.transmat_ = given["model"]["transition"]["probabilities"]
model.emissionprob_ = given["model"]["emission"]["probabilities"]
model.fit(x).predict(x)
print(model.monitor_.history[-1])
"""


def best_of(count, words, folder):
    return min(measure(words, folder) for _ in range(count))


def tables(program, folder, rng):
    import pandas

    title = "Tables, on one thread: seconds, and megabytes read and written per second."
    print_header(title, "command", "data", "baum", "MB/s", "pandas and hmmlearn")
    for shape in (
        Shape("rolls", 4, "categorical", 20, 10_000, 1_000),
        Shape("readings", 4, "gaussian", 3, 2_000, 1_000),
    ):
        work = Workload(shape, rng)
        table = pandas.DataFrame(work.x.round(6)).add_prefix("x")
        columns = f"data.columns=[{','.join(table.columns)}]"
        table.insert(0, "sequence", np.repeat(np.arange(shape.sequences), work.lengths))
        table.to_csv(folder / "x.csv", index=False)
        np.savez(folder / "model.npz", start=work.start, moves=work.moves, **work.emission)
        emission = {"type": shape.family, **work.emission}
        baum.HMM(4, emission, start=work.start, transition={"probabilities": work.moves}).save(
            folder / "model.yaml"
        )
        size = (folder / "x.csv").stat().st_size
        for task in ("score", "decode"):
            ours = best_of(
                3, [program, task, "model.yaml", "x.csv", columns, "--threads", "1"], folder
            )[0]
            moved = size + (folder / "out.tsv").stat().st_size
            answer = pandas.read_csv(folder / "out.tsv", sep="\t").iloc[:, -1].sum()
            theirs = best_of(1, [sys.executable, "-c", PANDAS_AND_HMMLEARN, task], folder)[0]
            found = pandas.read_csv(
                folder / "out.tsv", sep="\t", header=0 if task == "decode" else None
            )
            np.testing.assert_allclose(answer, found.iloc[:, -1].sum(), rtol=1e-5)
            data = f"{len(table):,} rows of {shape.describe()[1]}, {size / 1e6:.0f} MB"
            print_row(task, data, figure(ours), figure(moved / ours / 1e6), figure(theirs))


def _run(program, folder, config, threads):
    (folder / "genome.yaml").write_text(json.dumps(config))
    words = [program, "run", "genome.yaml", "--out", "run", "--replace", "--quiet"]
    seconds, megabytes = measure([*words, "--threads", str(threads)], folder)
    metrics = json.loads((folder / "run/metrics.json").read_text())
    return figure(seconds), figure(megabytes), f"{metrics['train']['log_likelihood']:.1f}"


def _genome_config(path, moves, probabilities, trainer):
    model = {
        "states": len(moves),
        "start": [1 / len(moves)] * len(moves),
        "transition": {"probabilities": moves},
        "emission": {
            "type": "categorical",
            "symbols": list("ACGT"),
            "probabilities": probabilities,
        },
    }
    return {"data": {"train": str(path)}, "model": model, "trainer": trainer}


def genomes(program, folder, rng, ecoli):
    title = "Genomes: training, decoding and writing, on one thread."
    print_header(title, "data", "program", "seconds", "peak MB", "log-likelihood")
    if ecoli:
        moves = [[0.999, 0.001], [0.001, 0.999]]
        start = [[0.3, 0.2, 0.2, 0.3], [0.2, 0.3, 0.3, 0.2]]
        config = _genome_config(ecoli.resolve(), moves, start, {"tolerance": 1e-3})
        bases = sum(map(len, gzip.decompress(ecoli.read_bytes()).splitlines()[1:]))
        data = f"E. coli, {bases:,} bases, 2 states"
        print_row(data, "baum", *_run(program, folder, config, 1))
        cost = measure([sys.executable, "-c", HMMLEARN_ON_A_GENOME], folder)
        print_row(
            data, "hmmlearn", *map(figure, cost), f"{float((folder / 'out.tsv').read_text()):.1f}"
        )

    work = Workload(Shape("bases", 8, "categorical", 4, 1, 2_000_000), rng)
    letters = np.frombuffer(b"ACGT", "u1")[work.x].reshape(-1, 80)
    lines = np.hstack([letters, np.full((len(letters), 1), ord("\n"), "u1")]).tobytes()
    for copies in (5, 50):
        (folder / "bases.fa").write_bytes(b">simulated\n" + lines * copies)
        given = work.moves.tolist(), work.emission["probabilities"].tolist()
        config = _genome_config("bases.fa", *given, {"max_iterations": 3})
        data = f"{letters.size * copies:,} simulated bases, 8 states, 3 iterations"
        print_row(data, "baum", *_run(program, folder, config, 1))
