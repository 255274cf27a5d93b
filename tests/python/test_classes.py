"""One model for each class of sequences."""

import pickle
import wave
from pathlib import Path

import numpy as np
import pandas
import pytest
from numpy.testing import assert_allclose, assert_array_equal
from scipy.special import logsumexp, softmax

import baum

QUICK = {"restarts": 2, "max_iterations": 30}


def sequences(rng, counts=(12, 6, 9)):
    """The classes have the same values, and differ in how long they stay."""
    data, classes = [], []
    for name, stay, count in zip(("slow", "no", "-1"), (0.97, 0.6, 0.05), counts, strict=True):
        for _ in range(count):
            states = np.cumsum(rng.random(rng.integers(80, 120)) > stay) % 2
            data.append(rng.poisson(1 + 12 * states))
            classes.append(name)
    order = rng.permutation(len(data))
    return [data[index] for index in order], np.array(classes)[order]


def frame(data, classes):
    lengths = list(map(len, data))
    numbers = np.repeat(np.arange(len(data)), lengths)
    return pandas.DataFrame(
        {"sequence": numbers, "x": np.concatenate(data), "kind": np.repeat(classes, lengths)}
    )


def config(**data):
    return {"data": data, "model": {"states": 2, "emission": "poisson"}, "trainer": QUICK}


@pytest.mark.parametrize(
    "emission",
    ["poisson", "gaussian", {"type": "categorical", "pseudocount": 0.1, "unknown": "missing"}],
)
def test_it_is_bayes_rule_over_separate_fits(rng, emission):
    (data, classes), (new, truth) = sequences(rng), sequences(rng)
    classifier = baum.Classifier(baum.HMM(2, emission, trainer=QUICK)).fit(data, classes)
    assert list(classifier.classes_) == ["-1", "no", "slow"]
    assert_allclose(classifier.priors_, np.array([9, 6, 12]) / 27)
    joint = np.log(classifier.priors_) + np.transpose(
        [own.score_sequences(new) for own in classifier.models_]
    )
    assert_allclose(classifier.predict_proba(new), softmax(joint, 1), atol=1e-12)
    assert_array_equal(classifier.predict(new), truth)
    assert classifier.score(new, truth) == 1
    if emission == "poisson":
        own = [x for x, name in zip(data, classes, strict=True) if name == "no"]
        assert_allclose(
            classifier.models_[1].rates_, baum.HMM(2, emission, trainer=QUICK).fit(own).rates_
        )


def test_every_way_to_give_the_classes_gives_the_same(rng, command):
    (data, classes), (new, truth) = sequences(rng), sequences(rng, (3, 3, 3))
    for part, xs, names in (("train", data, classes), ("test", new, truth)):
        frame(xs, names).to_csv(f"{part}.csv", index=False)
        for index, (x, name) in enumerate(zip(xs, names, strict=True)):
            for path in (
                Path(part, f"{name}_{index:02}.txt"),
                Path("by", part, name, f"{index:02}.txt"),
            ):
                path.parent.mkdir(parents=True, exist_ok=True)
                path.write_text(" ".join(map(str, x)))
    template = baum.HMM(2, "poisson", trainer=QUICK)
    expected = baum.Classifier(template).fit(data, classes).predict_proba(new)
    runs = [
        baum.run(config(train="train.csv", test="test.csv", labels="kind", classes="label")),
        baum.run(config(train="train", test="test", classes="name")),
        baum.run(config(train="by/train", test="by/test", classes="folder")),
    ]
    for fitted in (
        *(run.model for run in runs),
        baum.Classifier(template).fit(np.concatenate(data), classes, list(map(len, data))),
        baum.Classifier(template).fit(frame(data, classes), "kind"),
        baum.Classifier(template).fit(Path("train")),
    ):
        assert_allclose(pickle.loads(pickle.dumps(fitted)).predict_proba(new), expected, atol=1e-12)
    for run in runs:
        assert run.metrics["test"]["accuracy"] == 1 and run.metrics["free_parameters"] == 3 * 5 + 2
        assert (
            run.table("confusion")[["-1", "no", "slow"]].to_numpy().tolist()
            == (3 * np.eye(3)).tolist()
        )
        assert run.table("segments").eval("end - start").sum() == sum(map(len, new))
        assert "Class slow" in (run.folder / "report.html").read_text()
    assert (
        command("classify", runs[0].folder, "test.csv")
        == (runs[0].folder / "classes.tsv").read_text()
    )
    assert "\tslow\t" in command("classify", runs[2].folder, "by/test")


def test_a_saved_classifier_from_the_command(rng, command):
    data, classes = sequences(rng)
    classifier = baum.Classifier(baum.HMM(2, "poisson", trainer=QUICK)).fit(data, classes)
    classifier.save("model.yaml")
    assert_array_equal(baum.load("model.yaml").predict_proba(data), classifier.predict_proba(data))
    given = "1 0 2 14 12 13\n"
    scores = [
        float(command("score", "model.yaml", "-", f"class={name}", given=given).split()[-1])
        for name in classifier.classes_
    ]
    header, row = (
        line.split("\t")
        for line in command("classify", "model.yaml", "-", given=given).splitlines()
    )
    assert header == ["sequence", "class", "log_likelihood", "p(-1)", "p(no)", "p(slow)"]
    joint = np.log(classifier.priors_) + scores
    assert_allclose(np.array(row[2:], float), [logsumexp(joint), *softmax(joint)])
    assert "class=NAME" in command("score", "model.yaml", "-", given=given, status=2)
    assert "slow" in command("score", "model.yaml", "-", "class=slo", given=given, status=2)
    assert "data.classes" in command("classify", "configs/weather.yaml", "-", given=given, status=2)


def test_validation_sweeps_and_threads(rng):
    frame(*sequences(rng)).to_csv("train.csv", index=False)
    settings = config(train="train.csv", labels="kind", classes="label")
    changes = ["sweep.model.states=[1,2]", "validation.folds=3", "rank_by=validation.accuracy"]
    sweep = baum.run(settings, changes)
    assert list(sweep.ranking["model.states"]) == [2, 1]
    assert sweep.best.metrics["validation"]["accuracy"] == 1
    alone = baum.run(settings, threads=1)
    assert (alone.folder / "model.yaml").read_text() == (
        sweep.best.folder / "model.yaml"
    ).read_text()
    fitted = alone.model
    data = pandas.read_csv("train.csv")
    total = sum(
        own.score(data[data.kind == name])
        for own, name in zip(fitted.models_, fitted.classes_, strict=True)
    )
    assert_allclose(alone.table("history").log_likelihood.iloc[-1], total)


def test_scikit_learn_can_search_over_it(rng):
    from sklearn.model_selection import GridSearchCV

    classifier = baum.Classifier(baum.HMM(1, "poisson", trainer=QUICK))
    search = GridSearchCV(classifier, {"model__states": [1, 2]}, cv=3).fit(*sequences(rng))
    assert search.best_params_ == {"model__states": 2} and search.best_score_ == 1


def test_what_is_refused(rng, command):
    data, classes = sequences(rng)
    classifier = baum.Classifier(baum.HMM(1, "categorical"))
    with pytest.raises(baum.NotFittedError):
        classifier.predict(data)
    for y, message in (
        (classes[1:], "26 classes for 27"),
        (["a"] * 27, "every sequence"),
        (None, "as y"),
    ):
        with pytest.raises(baum.InputError, match=message):
            classifier.fit(data, y)
    mixed = frame(data, classes)
    mixed.loc[3, "kind"] = "other"
    with pytest.raises(baum.InputError, match="one class only"):
        classifier.fit(mixed, "kind")
    classifier.fit([list("aa"), list("bb")], [1, 2]).save("model.yaml")
    assert list(classifier.predict([list("bbb"), list("a")])) == [2, 1]
    with pytest.raises(baum.InputError, match="no class can produce sequence 1"):
        classifier.predict([list("a"), list("ab")])
    assert command("classify", "model.yaml", "-", given="a b").endswith("0\t\t-inf\t0\t0\n")
    Path("other.yaml").write_text(Path("model.yaml").read_text().replace("[a, b]", "[b, a]", 1))
    assert "same columns" in command("classify", "other.yaml", "-", given="a", status=2)


def test_spoken_words_are_told_by_the_order_of_their_sounds(rng):
    for part, count in (("train", 8), ("test", 3)):
        Path(part).mkdir()
        for name, pitches in (("up", (400, 900, 1800)), ("down", (1800, 900, 400))):
            for index in range(count):
                pitch = np.repeat(pitches, rng.integers(800, 1600, 3)) * rng.uniform(0.95, 1.05)
                sound = np.sin(2 * np.pi * np.cumsum(pitch) / 8000) + rng.normal(
                    0, 0.05, len(pitch)
                )
                with wave.open(f"{part}/{name}_{index}.wav", "wb") as file:
                    file.setparams((1, 2, 8000, 0, "NONE", ""))
                    file.writeframes((sound * 8000).astype("<i2").tobytes())
    run = baum.run("configs/spoken-digits.yaml", ["data.train=train", "data.test=test"])
    assert run.metrics["test"]["accuracy"] == 1 and run.metrics["test"]["sequences"] == 6
    assert list(run.model.predict(Path("test"))) == ["down"] * 3 + ["up"] * 3
