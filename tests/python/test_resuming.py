"""Runs that are killed, that meet a full disk, or that want the same folder."""

import os
import resource
import signal
import subprocess
import time
from pathlib import Path

import pytest

FIT = [
    "configs/lambda-phage.yaml",
    "model.states=3",
    "trainer={restarts: 4, max_iterations: 40, tolerance: 0}",
]
RESULTS = ["model.yaml", "segments.tsv", "folds.tsv", "bootstrap.tsv"]


def start(*arguments, **keys):
    program = [os.environ["BAUM_PROGRAM"], "run", *arguments, "--out", "out", "--checkpoint", "0"]
    return subprocess.Popen(
        program, stdout=subprocess.DEVNULL, stderr=subprocess.PIPE, text=True, **keys
    )


def wait_for_a_new_checkpoint(process):
    began = time.time_ns()
    while process.poll() is None:
        try:
            if any(
                path.stat().st_mtime_ns > began
                for path in Path("out").glob("**/checkpoint-*/*stage*")
            ):
                return
        except FileNotFoundError:
            pass
        time.sleep(0.001)


def results(folder):
    return {
        path.relative_to(folder): path.read_bytes()
        for name in RESULTS
        for path in Path(folder).rglob(name)
    }


@pytest.mark.parametrize(
    "changes",
    [
        [],
        ["validation.folds=2", "diagnostics.bootstrap=12"],
        ["sweep.trainer.type=[squarem, gibbs]"],
    ],
)
def test_killed_at_any_moment(rng, command, changes):
    command("run", *FIT, *changes, "--out", "unbroken")
    errors = []
    while True:
        process = start(*FIT, *changes)
        wait_for_a_new_checkpoint(process)
        time.sleep(rng.uniform(0, 0.02 * len(errors)))
        process.send_signal(rng.choice([signal.SIGKILL, signal.SIGINT]))
        errors.append(process.communicate()[1])
        assert process.returncode <= 0, errors[-1]
        if process.returncode == 0:
            break
    assert "going on from a checkpoint" in "".join(errors) and "damaged" not in "".join(errors)
    assert results("out") == results("unbroken") != {}
    assert not [*Path("out").rglob("checkpoint-*"), *Path("out").rglob(".baum*")]


def test_a_second_process_is_refused_and_a_damaged_checkpoint_passed_over(command):
    command("run", *FIT, "--out", "unbroken")
    process = start(*FIT)
    wait_for_a_new_checkpoint(process)
    process.send_signal(signal.SIGSTOP)
    assert "another process" in command("run", *FIT, "--out", "out", status=2)
    process.kill()
    process.communicate()
    for path in Path("out").glob("checkpoint-*/stage*"):
        path.write_bytes(path.read_bytes()[:-3])
    command("run", *FIT, "--out", "out")
    assert results("out") == results("unbroken")


@pytest.mark.parametrize("room", [100, 1500, 20_000])
def test_a_full_disk_costs_nothing(command, room):
    def limit():
        signal.signal(signal.SIGXFSZ, signal.SIG_IGN)
        resource.setrlimit(resource.RLIMIT_FSIZE, (room, room))

    command("run", *FIT, "--out", "unbroken")
    process = start(*FIT, preexec_fn=limit)
    assert "cannot write" in process.communicate()[1] and process.returncode == 1
    assert results("out") == {}
    command("run", *FIT, "--out", "out")
    assert results("out") == results("unbroken")


def test_a_finished_run_is_not_done_again(command):
    first = command("run", "configs/nile.yaml", "--out", "out")
    stamp = Path("out/model.yaml").stat().st_mtime_ns
    assert command("run", "configs/nile.yaml", "--out", "out") == first
    assert Path("out/model.yaml").stat().st_mtime_ns == stamp
    Path("out/report.html").unlink()
    command("run", "configs/nile.yaml", "--out", "out")
    assert Path("out/report.html").exists()
