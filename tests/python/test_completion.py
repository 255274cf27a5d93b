"""What Tab offers, through the script that bash loads."""

import os
import subprocess

import pytest


@pytest.mark.parametrize(
    ("line", "offered"),
    [
        ("baum s", ["sample", "score", "smooth"]),
        ("baum decode m --f", ["--format"]),
        ("baum run c.yaml model.st", ["model.start=", "model.states="]),
        ("baum run c.yaml model.emission=ga", ["gamma", "gaussian"]),
        ("baum score m - data.type=fa", ["fasta"]),
        ("baum plugins tr", ["trainer", "transition"]),
        ("baum plugins inference ", ["log_space", "scaled"]),
        ("baum score m ", []),
        ("baum run c.yaml --out ", []),
        ("baum run c.yaml data.train=", []),
        ("baum unknown $(touch x) ", []),
    ],
)
def test_offers(source, line, offered):
    script = 'source "$1"; COMP_LINE=$3 COMP_POINT=${#3}; _baum "$2"; echo "${COMPREPLY[@]}"'
    given = [source / "apps/cli/completion.bash", os.environ["BAUM_PROGRAM"], line]
    done = subprocess.run(["bash", "-c", script, "bash", *given], capture_output=True, text=True)
    assert (done.returncode, sorted(done.stdout.split())) == (0, offered)
