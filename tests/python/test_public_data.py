"""The configs for public data that the project does not ship."""

import os
from pathlib import Path

import numpy as np
import pandas
import pytest
from numpy.testing import assert_allclose

import baum


def run(config, file, *overrides):
    if "BAUM_DATA" not in os.environ:
        pytest.skip("BAUM_DATA is not set")
    path = Path(os.environ["BAUM_DATA"], file)
    return baum.run(f"configs/{config}.yaml", [f"data.train={path}", *overrides])


@pytest.mark.parametrize(("states", "published"), [(2, -341.8787), (3, -328.5275)])
def test_earthquakes(states, published):
    found = run("earthquakes", "earthquakes/earthquakes.csv", f"model.states={states}")
    assert_allclose(found.metrics["train"]["log_likelihood"], published, atol=1e-3)


def test_the_geyser_does_not_collapse():
    assert run("geyser", "old-faithful/geyser.csv").model.variances_.min() > 1e-3


def test_elk_steps_have_the_means_in_movehmms_guide():
    steps = run("elk", "elk/elk.csv").model.parameters_["emission"]["parts"][0]
    assert_allclose(np.ravel(steps["shapes"]) * np.ravel(steps["scales"]), [0.355, 3.36], rtol=0.05)


def test_a_track_gives_steps_and_turns(tmp_path):
    (tmp_path / "track.csv").write_text(
        "id,x,y\na,0,0\na,30,0\na,30,40\na,30,40\na,0,0\nb,1,1\nb,1,21\nb,11,21\n"
    )
    steps = pandas.DataFrame(
        {
            "step_length": [3, 4, 0, 5, None, 2, 1, None],
            "angle": np.pi * np.array([None, 0.5, *[None] * 4, -0.5, None], float),
        }
    )
    model = baum.HMM(
        1,
        {"type": "gaussian", "means": [[1, 1]], "variances": [[1, 2]]},
        start=[1],
        transition={"probabilities": [[1]]},
    )
    expected = model.score_sequences(steps, [5, 3])
    model.set_params(data={"type": "track", "sequence": "id", "unit": 10, "extensions": [".csv"]})
    assert_allclose(model.score_sequences(tmp_path / "track.csv"), expected)


def held_out(config, treebank, train):
    test = Path(os.environ.get("BAUM_DATA", ""), treebank.format("test"))
    return run(config, treebank.format(train), f"data.test={test}").metrics["test"]


def test_english_tagging_is_level_with_a_crf():
    assert (
        held_out("pos-tagging", "ud-english-ewt/en_ewt-ud-{}.conllu.gz", "train")["accuracy"]
        >= 0.947
    )


def test_japanese_and_chinese_words_are_found():
    japanese = held_out("morphology", "ud-japanese-gsd/ja_gsd-ud-{}.conllu.gz", "dev")
    assert japanese["segment_f1"] >= 0.932 and japanese["labelled_f1"] >= 0.845
    chinese = held_out("morphology", "ud-chinese-gsdsimp/zh_gsdsimp-ud-{}.conllu.gz", "dev")
    assert chinese["segment_f1"] >= 0.875
