"""Timing side by side, and printing what comes of it."""

import math
import os
import subprocess
import sys
import time
from contextlib import contextmanager

ROUNDS = 5
ROUND_SECONDS = 0.1
# A call that takes longer evens out the machine's slow spells by itself, and is run three times.
LONG_SECONDS = 0.5


def timed(call):
    """The seconds that a call takes, and its answer."""
    start = time.perf_counter()
    answer = call()
    return time.perf_counter() - start, answer


def race(calls, tolerance=1e-7):
    """Each call's best time. They must first all give the answer that the first one gives.

    A peer that fails or differs is named and left out. Runs are interleaved, so that a slow spell
    of the machine falls on all alike.
    """
    best, expected = {}, None
    for name, call in calls.items():
        try:
            seconds, answer = timed(call)
        except ValueError as error:
            if name.startswith("baum"):
                raise
            print(f"{name} is left out: {error}", file=sys.stderr)
            continue
        answer = answer() if callable(answer) else answer
        expected = answer if expected is None else expected
        if math.isclose(answer, expected, rel_tol=tolerance):
            best[name] = seconds
        elif name.startswith("baum") or name == "hmmlearn log":
            raise AssertionError(f"{name} gives {answer}, and not {expected}")
        else:
            print(f"{name} is left out: it gives {answer}, and not {expected}", file=sys.stderr)

    for index in range(ROUNDS):
        peers = [seconds for name, seconds in best.items() if not name.startswith("baum")]
        for name, seconds in best.items():
            # dynamax compiles in its first run, so only its second says how far behind it is.
            is_known = index > 0 or name != "dynamax"
            if is_known and not name.startswith("baum") and seconds > 2 * min(peers):
                continue
            if index >= 2 and seconds > LONG_SECONDS:
                continue
            stop = time.perf_counter() + ROUND_SECONDS
            while time.perf_counter() < stop:
                best[name] = min(best[name], timed(calls[name])[0])
    return best


@contextmanager
def on_cores(count):
    """Holds this thread, and all that it starts, to so many cores."""
    allowed = os.sched_getaffinity(0)
    os.sched_setaffinity(0, sorted(allowed)[-count:])
    try:
        yield
    finally:
        os.sched_setaffinity(0, allowed)


def measure(words, folder):
    """A command's seconds and peak megabytes. Its output goes to out.tsv."""
    # A child's peak starts from its parent's, so a small parent stands between.
    parent = (
        "import resource, subprocess, sys, time\n"
        "start = time.perf_counter()\n"
        "subprocess.run(sys.argv[1:], stdout=open('out.tsv', 'wb'), check=True)\n"
        "print(time.perf_counter() - start, resource.getrusage(resource.RUSAGE_CHILDREN).ru_maxrss)"
    )
    (folder / "out.tsv").unlink(missing_ok=True)
    report = subprocess.check_output([sys.executable, "-S", "-c", parent, *words], cwd=folder)
    seconds, kilobytes = map(float, report.split())
    return seconds, kilobytes * 1024 / 1e6


def figure(value):
    """Three significant digits, or all of a whole number's."""
    return f"{value:,.0f}" if value >= 99.5 else f"{value:#.3g}"


def print_row(*cells):
    print("| " + " | ".join(cells) + " |", flush=True)


def print_header(title, *names):
    print(f"\n{title}\n")
    print_row(*names)
    print("|---" * len(names) + "|")
