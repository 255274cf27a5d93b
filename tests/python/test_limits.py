"""Input past a limit is refused under caps on memory and time, and a model stays in its folder."""

import gzip
import os
import resource
import subprocess
from pathlib import Path

import numpy as np
import pytest
import yaml

import baum

MEGABYTE = 1 << 20
NILE = "configs/nile.yaml"
ONE_STATE = {"states": 1, "start": [1], "transition": {"probabilities": [[1]]}}
GAUSSIAN = ONE_STATE | {"emission": {"type": "gaussian", "means": [0], "variances": [1]}}


def refusal(*words):
    def cap():
        resource.setrlimit(resource.RLIMIT_DATA, (400 * MEGABYTE,) * 2)
        resource.setrlimit(resource.RLIMIT_CPU, (20, 20))

    done = subprocess.run(
        [os.environ["BAUM_PROGRAM"], *words, "--threads", "1"],
        preexec_fn=cap,
        capture_output=True,
        text=True,
    )
    assert done.returncode == 2, done.stderr
    return done.stderr


def write_bomb(name, start, filling):
    piece = gzip.compress(filling * (MEGABYTE // len(filling)))
    Path(name).write_bytes(gzip.compress(start) + piece * 3000)


def write_model(path, **keys):
    Path(path).parent.mkdir(exist_ok=True)
    Path(path).write_text(yaml.safe_dump({"model": GAUSSIAN} | keys))


@pytest.mark.parametrize(
    ("override", "cause"),
    [
        ("model.states=1000001", "1000000"),
        ("model.states=20001", "20000"),
        ("model.states=9000", "GB of memory"),
        ("model.emission={type: mixture, of: gaussian, components: 10001}", "10000"),
        ("model.emission={type: regression, lags: 1001}", "1000"),
        ("trainer.restarts=10001", "10000"),
        ("repeats=100001", "100000"),
        ("sweep={" + ", ".join(f"k{key}: {list(range(10))}" for key in range(30)) + "}", "100000"),
        ("validation.folds=10001", "10000"),
        ("seed=" + "[" * 50_000, "nesting"),
        (
            "seed=[&a0 [1, 1]" + "".join(f", &a{n + 1} [*a{n}, *a{n}]" for n in range(40)) + "]",
            "aliases",
        ),
    ],
    ids=lambda value: value[:24],
)
def test_a_config_past_a_limit(override, cause):
    assert cause in refusal("run", NILE, override)


@pytest.mark.parametrize(
    ("name", "start", "filling"),
    [
        ("x.npy.gz", b"\x93NUMPY", b"\0"),
        ("x.wav.gz", b"RIFF\xff\xff\xff\xffWAVE", b"\0"),
        *((f"x.{kind}.gz", b"", b"1") for kind in ("txt", "csv", "fa", "conllu")),
    ],
)
def test_data_that_unzips_to_gigabytes(name, start, filling):
    write_bomb(name, start, filling)
    model = {"states": 2, "emission": "gaussian" if "wav" in name else "categorical"}
    write_model("config.yaml", model=model, data={"train": name})
    message = refusal("run", "config.yaml")
    assert name in message and "GB of memory" in message


@pytest.mark.parametrize("name", ["model.yaml", "means.npy", "model.yaml.decoder.words.lines"])
def test_a_model_that_unzips_to_gigabytes(name):
    write_model("model.yaml", decoder={"means" if "npy" in name else "words": name})
    write_bomb(name, b"", b"- 1\n")
    assert "GB of memory" in refusal("chain", "model.yaml")


def test_an_array_that_claims_more_than_it_has():
    write_model("model.yaml")
    with open("x.npy", "wb") as file:
        header = {"descr": "<f8", "fortran_order": False, "shape": (10**12,)}
        np.lib.format.write_array_header_1_0(file, header)
    assert "header gives the shape" in refusal("score", "model.yaml", "x.npy")


@pytest.mark.parametrize("name", ["../lengths.npy", "link.npy", "pipe.npy", ".."])
def test_a_model_reads_only_plain_files_beside_it(command, name):
    np.save("x.npy", np.zeros(4))
    np.save("lengths.npy", [1, 3])
    write_model("theirs/model.yaml", data={"lengths": name})
    Path("theirs/link.npy").symlink_to("../lengths.npy")
    os.mkfifo("theirs/pipe.npy")
    for words in (
        ["score", "theirs/model.yaml", "x.npy"],
        ["run", "theirs", "data.train=x.npy"],
    ):
        assert "must lie beside" in command(*words, status=2)
    assert "1\t3" in command("score", "theirs", "x.npy", "data.lengths=lengths.npy")


def test_training_a_saved_model_further_loads_no_library_of_its_choosing(command):
    np.save("x.npy", np.arange(4.0))
    write_model("theirs/model.yaml", plugins=["absent.so"])
    write_model("saved.yaml", format=1, plugins=["absent.so"])
    for model in ("theirs", "saved.yaml"):
        command("run", model, "data.train=x.npy", "--out", "out", "--replace")
        assert "absent" not in Path("out/config.yaml").read_text()
    write_model("saved.yaml", format=1, sweep={"plugins": ["absent.so"]})
    assert "no sweep" in command("run", "saved.yaml", "data.train=x.npy", status=2)
    write_model("config.yaml", plugins=["absent.so"])
    assert "no plugin folder" in command("run", "config.yaml", "data.train=x.npy", status=2)


def test_names_that_look_like_files_stay_names(command):
    Path("x.csv").write_text("sequence,n.lines\n" + "a.npy,1\na.npy,2\nb.lines,8\nb.lines,9\n")
    parts = [{"type": "poisson", "columns": "n.lines"}]
    config = {
        "data": {"train": "x.csv", "classes": "name"},
        "model": {"states": 1, "emission": {"type": "product", "parts": parts}},
    }
    baum.run(config, out="out")
    assert "a.npy\ta.npy" in command("classify", "out", "x.csv")


def test_a_title_that_looks_like_the_header_of_a_sample(command):
    Path("x.csv").write_text('sequence\tstep\tstate\t"\nvalue\n1\n2\n')
    Path("y.csv").write_text("sequence\tstep\tstate\tx\nid,value\na,1\nb,2\n")
    write_model("model.yaml")
    assert "x.csv" in command("score", "model.yaml", "x.csv", status=2)
    rows = command("score", "model.yaml", "y.csv", "data.columns=value").splitlines()
    assert [row.split("\t")[:2] for row in rows[1:]] == [["0", "2"]]
