"""The npy reader, on files that NumPy wrote."""

import gzip
from pathlib import Path

import numpy as np
import pytest

import baum

X = np.array([[0, 1], [2, 3], [1, 1], [3, 0], [2, 2], [0, 3]])


@pytest.fixture
def model():
    emission = {"type": "gaussian", "means": [[0, 1], [2, 2]], "variances": np.ones((2, 2))}
    made = baum.HMM(
        2, emission, start=[0.5, 0.5], transition={"probabilities": [[0.9, 0.1], [0.2, 0.8]]}
    )
    made.save("model.yaml")
    return made


@pytest.mark.parametrize("dtype", ["<f8", ">f8", "f4", "i8", ">i2", "u1"])
@pytest.mark.parametrize("order", "CF")
def test_any_type_and_order(model, dtype, order):
    np.save("x.npy", np.asarray(X, dtype, order))
    assert model.score(Path("x.npy")) == model.score(X)


def test_other_forms(model):
    np.save("cube.npy", X.reshape(2, 3, 2))
    assert model.score(Path("cube.npy")) == model.score(X, [3, 3])
    with gzip.open("x.NPY.gz", "wb") as file:
        np.lib.format.write_array(file, X, version=(2, 0))
    assert model.score(Path("x.NPY.gz")) == model.score(X)


def test_lengths_are_pinned_in_the_run_and_left_out_of_the_model(model, command):
    for name, array in {"a": X * 1.0, "b": X[:5], "lengths": [2, 4]}.items():
        np.save(name, array)
    data = "data={train: a.npy, test: b.npy, lengths: {a.npy: lengths.npy, b.npy: [1, 4]}}"
    run = baum.run("model.yaml", [data, "trainer=none"])
    assert run.metrics["train"]["log_likelihood"] == model.score(X, [2, 4])
    assert run.metrics["test"]["log_likelihood"] == model.score(X[:5], [1, 4])
    Path("lengths.npy").unlink()
    assert baum.run(run.folder / "config.yaml").metrics["train"] == run.metrics["train"]
    assert run.model.score(Path("b.npy")) == model.score(X[:5])
    assert "sum to 3" in command("score", "model.yaml", "b.npy", "data.lengths=[1,2]", status=2)


def test_several_files_are_joined():
    Path("parts").mkdir()
    np.save("parts/a.npy", [1.0, 2])
    np.save("parts/b.npy", [3.0, 6])
    assert baum.HMM(1, "gaussian").fit(Path("parts")).means_ == 3


def test_bad_files_are_named(model, command):
    np.save("x.npy", X)
    whole = Path("x.npy").read_bytes()
    cases = {
        whole[:-8]: "88 bytes of data",
        whole + whole: "one array",
        whole.replace(b"(6, 2), }           ", b"(6000000000000, 2),}"): "shape",
        b"1,2\n": "not a .npy file",
        b"": "not a .npy file",
    }
    for content, cause in cases.items():
        Path("bad.npy").write_bytes(content)
        assert cause in command("score", "model.yaml", "bad.npy", status=2)
    for array, cause in [
        (np.array([{}]), "plain numbers"),
        (X.astype("f2"), "not supported"),
        (np.zeros((0, 2)), "no data"),
        (np.float64(1), "0 dimensions"),
    ]:
        np.save("bad.npy", array)
        message = command("score", "model.yaml", "bad.npy", status=2)
        assert "bad.npy: " in message and cause in message
