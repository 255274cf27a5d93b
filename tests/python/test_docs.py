"""The manual's Python examples run, and the editors' schema agrees with the configs."""

import doctest
import json
import re

import jsonschema
import pytest
import yaml
from conftest import SOURCE

import baum


@pytest.mark.parametrize(
    "page",
    [
        page.relative_to(SOURCE).as_posix()
        for page in [SOURCE / "README.md", *sorted(SOURCE.glob("docs/*.md"))]
        if "```pycon" in page.read_text()
    ],
)
def test_examples(source, page):
    names, runner = (
        {"__name__": "example"},
        doctest.DocTestRunner(optionflags=doctest.ELLIPSIS | doctest.NORMALIZE_WHITESPACE),
    )
    for language, code in re.findall(
        r"```(python|pycon)\n(.*?)```", (source / page).read_text(), re.S
    ):
        if language == "python":
            exec(code, names)
            continue
        transcript = doctest.DocTestParser().get_doctest(code, names, page, page, 0)
        runner.run(transcript, clear_globs=False)
        names = transcript.globs
    assert runner.tries > 0 and runner.failures == 0


def test_the_packages_own_example():
    assert tuple(doctest.testmod(baum)) == (0, 3)


def test_the_schema_takes_good_configs_and_refuses_mistakes(source):
    validator = jsonschema.Draft7Validator(
        json.loads((source / "docs/config.schema.json").read_text())
    )
    folder = baum.run("configs/casino.yaml").folder
    for path in [*source.glob("configs/**/*.yaml"), folder / "config.yaml", folder / "model.yaml"]:
        validator.validate(yaml.safe_load(path.read_text()))
    for mistake in [
        "trainer: baum_welsh",
        "trainer: {max_iteration: 3}",
        "trainer: {type: online_em, decay: 2}",
        "model: {emission: {means: [0]}}",
        "data: {split: lines}",
    ]:
        assert not validator.is_valid(yaml.safe_load(mistake)), mistake
