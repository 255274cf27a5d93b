"""Times baum beside hmmlearn and dynamax, and prints tables in Markdown."""

import argparse
import json
import logging
import os
import subprocess
import tempfile
from importlib.metadata import version
from pathlib import Path

import applications
import audio
import contenders
import decoders
import experiments
import numpy as np
import trainers
import whole_commands
from families import families
from timing import figure, measure, on_cores, print_header, print_row, race
from workloads import AWKWARD, HEADLINE, Workload, fresh_shapes

TASKS = ("score", "Viterbi", "EM")
PARTS = (
    "threads",
    "headline",
    "awkward",
    "fresh",
    "growth",
    "tables",
    "genomes",
    "sparse",
    "families",
    "decoders",
    "trainers",
    "large-files",
    "experiments",
    "processes",
    "coverage",
    "tagging",
    "morphology",
    "digits",
)
# hmmlearn's logarithmic mode takes minutes on more than this, and is never the faster there.
MOST_STATES_IN_LOGS = 20
# A peer this many times slower than another at scoring is spared EM, which would take minutes.
HOPELESS = 3


def measured_peak(build, threads=1):
    """Floating-point operations per nanosecond, and the instruction set."""
    options = [
        f"--benchmark_filter=peak.*threads:{threads}",
        "--benchmark_format=json",
        "--benchmark_repetitions=5",
    ]
    report = json.loads(subprocess.check_output([build / "tests/baum_benchmarks", *options]))
    best = max(report["benchmarks"], key=lambda run: run["operations"])
    return best["operations"] / 1e9, best["label"]


def nanoseconds(work, task, seconds):
    return seconds * 1e9 / work.lengths.sum() / (contenders.ITERATIONS if task == "EM" else 1)


def beside_peers(title, shapes, program, folder, rng, peak):
    """Prints a table for the package and one for the command. Returns the package's ratios."""
    legend = "ns per step, times the speed of the faster peer (h or d), and share of the peak"
    print_header(
        f"{title}: {legend}.", "workload", "states", "emission", "sequences × steps", *TASKS
    )
    ratios, by_command = {}, []
    for shape in shapes:
        work = Workload(shape, rng)
        field = {
            "baum": contenders.package(work),
            "baum command": contenders.command(work, program, folder),
            "hmmlearn scaling": contenders.hmmlearn(work, "scaling"),
            "dynamax": contenders.dynamax(work),
        }
        if shape.states <= MOST_STATES_IN_LOGS:
            field["hmmlearn log"] = contenders.hmmlearn(work, "log")
            del field["hmmlearn log"]["Viterbi"]  # the same code in either mode
        cells, ratios[shape.name] = [], {}
        by_command.append([shape.name])
        for task in TASKS:
            best = race({name: calls[task] for name, calls in field.items() if task in calls})
            times = {name: nanoseconds(work, task, seconds) for name, seconds in best.items()}
            ours, command = times.pop("baum"), times.pop("baum command")
            peer = min(times, key=times.get)
            for name in times if task == "score" else ():
                if times[name] > HOPELESS * times[peer]:
                    del field[name]["EM"]
            ratio = ratios[shape.name][task] = times[peer] / ours
            share = work.operations(task) / ours / peak
            cells.append(f"{figure(ours)} ({ratio:.1f}× {peer[0]}, {share:.0%})")
            by_command[-1].append(f"{figure(command)} ({times[peer] / command:.1f}×)")
        print_row(shape.name, *shape.describe(), *cells)
    means = (np.exp(np.mean([np.log(row[task]) for row in ratios.values()])) for task in TASKS)
    print_row("**geometric mean**", "", "", "", *(f"**{mean:.1f}×**" for mean in means))

    print_header("The same as whole commands, against the peers' calls.", "workload", *TASKS)
    for row in by_command:
        print_row(*row)
    return ratios


def threads(build, rng):
    ceiling = measured_peak(build, 2)[0] / measured_peak(build)[0]
    title = f"Two threads: times the speed of one. Bare arithmetic gains {ceiling:.2f}×."
    print_header(title, "workload", *TASKS)
    for shape in HEADLINE:
        work = Workload(shape, rng)
        field = {f"baum {count}": contenders.package(work, count) for count in (1, 2)}
        times = (race({name: calls[task] for name, calls in field.items()}, 0) for task in TASKS)
        print_row(shape.name, *(f"{best['baum 1'] / best['baum 2']:.2f}×" for best in times))


def growth(program, folder, rng):
    title = "Ten times the data: times the time, and the peak megabytes of `baum run`."
    print_header(title, "workload", *TASKS, "memory")
    for shape in HEADLINE:
        times, memory = [], []
        for work in (Workload(shape, rng), Workload(shape.times(10), rng)):
            calls = contenders.package(work)
            times.append(np.array([race({"baum": calls[task]})["baum"] for task in TASKS]))
            contenders.command(work, program, folder)
            memory.append(measure([program, *contenders.FIT, *contenders.COMMON], folder)[1])
        factors = (f"{factor:.1f}×" for factor in times[1] / times[0])
        print_row(shape.name, *factors, f"{memory[0]:.0f} to {memory[1]:.0f}")


def sparse(rng):
    print_header(
        "A `graph` with 3 edges a state, on 32 × 200 steps: ns per step and edge.", "states", *TASKS
    )
    for states in (100, 1_000, 10_000):
        calls = contenders.cyclic_graph(states, rng.integers(4, size=6_400), [200] * 32, rng)
        seconds = {task: race({"baum": calls[task]})["baum"] for task in TASKS}
        seconds["EM"] /= contenders.ITERATIONS
        print_row(
            f"{states:,}", *(figure(seconds[task] * 1e9 / 6_400 / (3 * states)) for task in TASKS)
        )


def main():
    parser = argparse.ArgumentParser(description=__doc__)
    parser.add_argument("build", type=Path, help="the build folder")
    parser.add_argument("--seed", type=int, default=1, help="of the models, data and fresh shapes")
    parser.add_argument("--only", nargs="+", choices=PARTS, default=PARTS)
    parser.add_argument("--plot", type=Path, help="draw the headline table into this file")
    parser.add_argument("--ecoli", type=Path, help="NC_008253.fna.gz, from NCBI RefSeq")
    parser.add_argument(
        "--data", type=Path, help="the corpora of the applications; see docs/performance.md"
    )
    given = parser.parse_args()
    logging.disable(logging.WARNING)
    program = (given.build / "bin/baum").resolve()

    def rng(part):
        return np.random.default_rng([given.seed, PARTS.index(part)])

    # First, because JAX keeps the number of cores that it starts with.
    if "threads" in given.only and len(os.sched_getaffinity(0)) > 1:
        with on_cores(2):
            threads(given.build, rng("threads"))
    with tempfile.TemporaryDirectory() as name:
        if "experiments" in given.only:
            experiments.sweeps(program, Path(name))
        if "processes" in given.only:
            experiments.processes(program, Path(name), rng("processes"))
        if "coverage" in given.only:
            experiments.coverage(Path(name), rng("coverage"))
    with tempfile.TemporaryDirectory() as name, on_cores(1):
        folder, (peak, target) = Path(name), measured_peak(given.build)
        peers = ", ".join(f"{peer} {version(peer)}" for peer in ("hmmlearn", "dynamax", "jax"))
        print(f"\n{target}, with a peak of {peak:.0f} GFLOP/s; {peers}.")
        fresh = list(fresh_shapes(8, rng("fresh")))
        for part, shapes in (("headline", HEADLINE), ("awkward", AWKWARD), ("fresh", fresh)):
            if part not in given.only:
                continue
            ratios = beside_peers(f"The {part} shapes", shapes, program, folder, rng(part), peak)
            if part == "headline" and given.plot:
                from plot import plot

                plot(ratios, given.plot)
        if "growth" in given.only:
            growth(program, folder, rng("growth"))
        if "sparse" in given.only:
            sparse(rng("sparse"))
        if "families" in given.only:
            families(program, folder, rng("families"))
        for table in (decoders.decoders, decoders.beams, decoders.accuracy):
            if "decoders" in given.only:
                table(rng("decoders"))
        for table in (trainers.passes, trainers.fits, trainers.leaps):
            if "trainers" in given.only:
                table(rng("trainers"))
        if "trainers" in given.only:
            trainers.commands(program, folder, rng("trainers"))
        if "large-files" in given.only:
            trainers.large_files(program, folder, rng("large-files"))
        if "tables" in given.only:
            whole_commands.tables(program, folder, rng("tables"))
        if "genomes" in given.only:
            whole_commands.genomes(program, folder, rng("genomes"), given.ecoli)
        for table in (applications.tagging, applications.morphology, applications.digits):
            if given.data and table.__name__ in given.only:
                table(program, folder, given.data.resolve())
        if given.data and "digits" in given.only:
            audio.features(program, folder, folder / "all")


if __name__ == "__main__":
    main()
