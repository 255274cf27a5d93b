"""The forms that data may take."""

import subprocess
import sys
from pathlib import Path

import numpy as np
import pandas as pd
import pytest
from numpy.testing import assert_allclose, assert_array_equal

import baum

CHAIN = {"start": [0.6, 0.4], "transition": {"probabilities": [[0.9, 0.1], [0.3, 0.7]]}}


def gaussians(width=1, **settings):
    means = np.outer([0, 3], np.arange(1, width + 1))
    emission = {"type": "gaussian", "means": means, "variances": np.ones_like(means)}
    return baum.HMM(2, emission, **CHAIN, **settings)


def symbols(names=None):
    table = [[0.7, 0.2, 0.1], [0.1, 0.3, 0.6]]
    return baum.HMM(2, {"type": "categorical", "symbols": names, "probabilities": table}, **CHAIN)


def test_every_form_of_one_column_gives_one_score():
    x = np.array([0.0, 2, 1, 1, 0, 2])
    for model in (gaussians(), symbols()):
        expected = model.score(x, [2, 4])
        forms = [
            x[:, None],
            x.tolist(),
            tuple(x),
            [[v] for v in x],
            np.repeat(x, 2)[::2],
            x[::-1].copy()[::-1],
        ]
        forms += [x.astype(t) for t in ("f2", "f4", ">f8", "i1", "u2", ">i4", "i8", "u8", object)]
        forms += [
            pd.Series(x),
            pd.Series(x, dtype="Int64"),
            pd.Series(x).astype("category"),
            pd.DataFrame({"x": x}),
        ]
        for form in forms:
            assert model.score(form, np.array([2.0, 4])) == expected
        for form in (
            [x[:2], x[2:]],
            [x[:2, None], x[2:, None]],
            [x[:2].tolist(), x[2:].tolist()],
            [pd.Series(x[:2]), pd.Series(x[2:])],
        ):
            assert model.score(form) == expected


def test_every_form_of_several_columns_gives_one_score(rng):
    x, model = rng.normal(size=(6, 2)), gaussians(2)
    expected = model.score(x, [3, 3])
    for form in (np.asfortranarray(x), x.tolist(), list(x), pd.DataFrame(x)):
        assert model.score(form, [3, 3]) == expected
    for form in (
        x.reshape(2, 3, 2),
        [x[:3], x[3:]],
        x.reshape(2, 3, 2).tolist(),
        [pd.DataFrame(x[:3]), pd.DataFrame(x[3:])],
    ):
        assert model.score(form) == expected
    assert model.score(x.tolist()) == model.score(list(x)) == model.score(x)


def test_results_are_arranged_as_the_data_was(rng):
    x, model = rng.normal(size=(6, 2)), gaussians(2)
    flat = model.predict_proba(x, [3, 3])
    assert_array_equal(model.predict_proba(x.reshape(2, 3, 2)), flat.reshape(2, 3, 2))
    assert [part.tolist() for part in model.predict_proba([x[:3], x[3:]])] == [
        flat[:3].tolist(),
        flat[3:].tolist(),
    ]
    shuffled = [0, 3, 1, 4, 5, 2]
    frame = pd.DataFrame({"sequence": list("aaabbb"), "x": x[:, 0], "y": x[:, 1]}).iloc[shuffled]
    assert_array_equal(model.predict_proba(frame), flat[shuffled])


def test_missing_values_keep_their_step():
    for model in (gaussians(), symbols()):
        expected = model.score(np.array([0, np.nan, 2]))
        assert expected != model.score([0, 2])
        masked = np.ma.array([0, 1, 2], mask=[0, 1, 0])
        for form in (
            [0, None, 2],
            masked,
            masked[:, None],
            [masked],
            pd.Series([0, pd.NA, 2], dtype="Int64"),
        ):
            assert model.score(form) == expected


def test_tokens_and_labels():
    sentences, tags = [["the", "café"], ["a", "cat", "sat"]], [["D", "N"], ["D", "N", "V"]]
    model = baum.HMM(emission="categorical").fit(sentences, labels=tags)
    assert model.monitor_.stop_reason == "counted"
    assert [path.tolist() for path in model.predict(sentences)] == tags
    assert model.predict(["the", "cafe\u0301"]).tolist() == ["D", "N"]
    assert model.score(np.array(["the", "cat"])) == model.score(pd.Series(["the", "cat"]))
    with pytest.raises(baum.InputError, match=r"'dog' \(sequence 1, step 1\).*unknown: missing"):
        model.score([["a"], ["a", "dog"]])


def test_some_labels_may_be_unknown(rng):
    truth = np.tile(np.repeat([7, 3], 25), 6)
    x, labels = rng.normal(truth * 2.0), np.where(np.arange(300) % 40 == 0, truth, -1)
    for form in (labels, [None if label < 0 else int(label) for label in labels]):
        assert np.mean(baum.HMM(emission="gaussian").fit(x, labels=form).predict(x) == truth) > 0.99
    with pytest.raises(baum.InputError, match="299 labels for 300 steps"):
        baum.HMM(2, "gaussian").fit(x, labels=labels[1:])


def test_labels_must_match_each_sequence():
    with pytest.raises(baum.InputError, match="sequence 0 has 2 labels for 3 steps"):
        baum.HMM(emission="categorical").fit(
            [list("abc"), list("ab")], labels=[list("XY"), list("XYZ")]
        )
    with pytest.raises(baum.InputError, match="sequence 0 has 2 labels for 3 steps"):
        baum.HMM(emission="gaussian").fit(np.ones((2, 3, 1)), labels=np.zeros((3, 2)))


@pytest.mark.parametrize("pair", [(-1, 1), ("1", "2"), (0.5, 2.0), (True, False)])
def test_states_come_back_as_the_labels_were(rng, pair):
    side = np.repeat([0, 1, 0, 1], 20)
    x, labels = rng.normal(9 * side), np.array(pair)[side]
    assert_array_equal(baum.HMM(emission="gaussian").fit(x, labels=labels).predict(x), labels)
    frame = pd.DataFrame({"x": x, "tag": labels})
    assert_array_equal(
        baum.HMM(emission="gaussian").fit(frame, labels="tag").predict(frame), labels
    )


def test_data_options_apply_in_memory_too():
    x = np.array([[0.0, 9], [-999, 9], [2, 9], [1, 9]])
    model = gaussians(data={"columns": [0], "missing": [-999], "lengths": [1, 3]})
    assert model.score(x) == gaussians().score([0, pd.NA, 2, 1], [1, 3])
    frame = pd.DataFrame({"Unnamed: 0": range(4), "Sequence": [5, 6, 6, 6], "x": [0, None, 2, 1]})
    assert (
        gaussians().score(frame)
        == gaussians().score(frame.rename(columns=str.lower).set_index("sequence")[["x"]])
        == model.score(x)
    )
    for options in ({"sequence": "typo"}, {"labels": "typo"}):
        with pytest.raises(baum.InputError, match="no column 'typo'"):
            baum.HMM(2, "gaussian", data=options).fit(frame)


def test_codes_that_never_occur_keep_their_column():
    model = baum.HMM(1, "categorical").fit([0, 3, 3, 1])
    assert_allclose(model.emissionprob_, [[0.25, 0.25, 0, 0.5]])
    assert model.fit([0, 3, None, 1]).symbols_.tolist() == [0, 1, 2, 3]
    assert baum.HMM(1, "categorical").fit([6, 1, 10]).symbols_.tolist() == [1, 6, 10]


def test_a_frames_columns_are_remembered_by_name(rng):
    frame = pd.DataFrame({"x": rng.normal(size=50), "y": rng.normal(9, size=50)})
    model = baum.HMM(2, "gaussian").fit(frame)
    assert model.score(frame[["y", "x"]].assign(note="")) == model.score(frame.to_numpy())
    with pytest.raises(baum.InputError, match="no column 'y'"):
        model.score(frame[["x"]])


def test_a_frame_and_its_file_give_one_fit():
    path, options = Path("configs/data/casino-train.tsv"), {"columns": ["roll"], "labels": "state"}
    from_frame = baum.HMM(emission="categorical", data=options).fit(pd.read_csv(path, sep="\t"))
    from_file = baum.HMM(emission="categorical", data=options).fit(path)
    assert_array_equal(from_frame.transmat_, from_file.transmat_)
    assert from_frame.score(path) == from_file.monitor_.log_likelihood


@pytest.mark.parametrize(
    ("model", "data", "lengths", "cause"),
    [
        (
            baum.HMM(2, "gaussian"),
            [[1.0, 2], [3, 4], [5, 6]],
            None,
            "could be 3 steps of 2 columns",
        ),
        (baum.HMM(2, "gaussian"), list(np.ones((9, 2))), None, "could be 9 steps of 2 columns"),
        (symbols(), np.zeros((3, 4), int), None, r"list\(X\)"),
        (symbols(), "abc", None, "pathlib.Path"),
        (symbols(), [0, 1, 2], [1, 1], "sum to 2"),
        (symbols(), [0, 1, 2], [3, 0], "at least 1"),
        (symbols(), [0, 1, 2], [1.5, 1.5], "whole numbers"),
        (symbols(), [0, -1], None, "'-1'"),
        (symbols(), [0, 1.5], None, "'1.5'"),
        (symbols(), [[0, 1], [2]], [1, 2], "already cut"),
        (symbols(), [[0, 1], []], None, "at least 1"),
        (symbols(), [0, [1, 2]], None, "not list"),
        (symbols(), [[0, 1], 2], None, "mixes"),
        (symbols(), [], None, "no data"),
        (symbols(), {0, 1}, None, "must be an array"),
        (gaussians(), [0, np.inf], None, "step 1.*finite"),
        (gaussians(), np.array([1j]), None, "complex"),
        (gaussians(), np.zeros((1, 1, 1, 1)), None, "each step"),
        (gaussians(2), np.zeros(4), None, "takes 2 columns"),
        (gaussians(2), [np.zeros((2, 2)), np.zeros((2, 3))], None, "differ"),
    ],
)
def test_doubtful_data_is_refused(model, data, lengths, cause):
    with pytest.raises(baum.InputError, match=cause):
        model.fit(data, lengths)


def test_a_column_of_doubles_is_not_copied():
    script = """
import resource, numpy as np, baum
peak = lambda: resource.getrusage(resource.RUSAGE_SELF).ru_maxrss
model = baum.HMM(1, "gaussian").fit([0.0, 1.0])
x = np.ones(10_000_000)
before = peak()
model.score(x, [100] * 100_000)
print((peak() - before) * 1024 / x.nbytes)
"""
    assert float(subprocess.check_output([sys.executable, "-c", script])) < 0.5
