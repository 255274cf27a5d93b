"""The run folders of format 1 go on giving the results that are stored in them."""

import io
import json
import re
import shutil
from pathlib import Path

import pandas as pd
import pytest
import yaml
from conftest import SOURCE
from numpy.testing import assert_allclose

import baum

FOLDER = SOURCE / "tests/fixtures/format-1"
RUNS = sorted(path.parent.name for path in FOLDER.glob("*/config.yaml"))


def table(text):
    return pd.read_csv(io.StringIO(text), sep="\t")


@pytest.mark.parametrize("name", RUNS)
def test_a_stored_run_gives_its_results_and_runs_again(command, name):
    stored = shutil.copytree(FOLDER, FOLDER.relative_to(SOURCE)) / name
    for link in stored.glob("*.link"):
        link.with_suffix("").symlink_to(link.read_text())
    run = stored / "best" if (stored / "best").exists() else stored
    config = yaml.safe_load((run / "config.yaml").read_text())
    baum.load(stored).save("again.yaml")
    command("run", stored / "config.yaml", "--out", "again")
    for model in (stored, "again.yaml"):
        if config["data"].get("classes"):
            found = [command("classify", model, run / file) for file in config["data"]["train"]]
            expected = table((run / "classes.tsv").read_text())
            found = pd.concat(map(table, found))
            assert found["class"].tolist() == expected["class"].tolist()
            assert_allclose(found.log_likelihood, expected.log_likelihood, rtol=1e-9)
            continue
        part = "test" if config["data"].get("test") else "train"
        data = run / config["data"][part]
        expected = json.loads((run / "metrics.json").read_text())[part]["log_likelihood"]
        found = table(command("score", model, data)).log_likelihood.sum()
        assert found == pytest.approx(expected, rel=1e-9)
        if config["decoder"]["type"] not in ("lattice", "sampled"):
            segments = command("decode", model, data, "--format", "segments")
            assert segments == (run / "segments.tsv").read_text()


def test_the_stored_word_list_is_whole():
    baum.load(FOLDER / "morphology").save("again.yaml")
    kept = Path("again.yaml.decoder.words.lines").read_text()
    assert kept.split() == (FOLDER / "data/lexicon.txt").read_text().split()


def test_every_component_has_a_stored_run(command):
    configs = "".join(path.read_text() for path in FOLDER.rglob("config.yaml"))
    for kind in ("emission", "transition", "inference", "decoder", "trainer"):
        names = re.findall(r"^  (\w+)", command("plugins", kind), re.M)
        assert (
            names and [name for name in names if not re.search(rf"type: {name}\b", configs)] == []
        )
