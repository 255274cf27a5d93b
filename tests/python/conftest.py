import os
import subprocess
from pathlib import Path

import numpy as np
import pytest

SOURCE = Path(__file__).resolve().parents[2]


@pytest.fixture(autouse=True)
def in_scratch_folder(tmp_path, monkeypatch):
    (tmp_path / "configs").symlink_to(SOURCE / "configs")
    monkeypatch.chdir(tmp_path)


@pytest.fixture
def source():
    return SOURCE


@pytest.fixture
def rng():
    return np.random.default_rng(int(os.environ.get("BAUM_TEST_SEED", 0)))


@pytest.fixture
def command():
    """Runs the baum command, and returns its output, or its error if `status` is not 0."""

    def run(*arguments, status=0, given=None):
        done = subprocess.run(
            [os.environ["BAUM_PROGRAM"], *map(str, arguments)],
            capture_output=True,
            text=True,
            input=given,
        )
        assert done.returncode == status, done.stderr
        return done.stderr if status else done.stdout

    return run
