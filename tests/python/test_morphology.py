"""The decoder `lattice`, on a small made-up language without spaces."""

import itertools
import shutil
from pathlib import Path

import numpy as np
import pytest
from numpy.testing import assert_allclose
from test_tagging import apart, conllu

import baum

CONFIG = "configs/morphology.yaml"
KANJI = list("山川田中大小本日月火水木金土")


def sentences(rng, count):
    def phrase():
        if rng.random() < 0.5:
            noun = "".join(rng.choice(list("アイウエオカキクケコ"), rng.integers(3, 7)))
        else:
            noun = "".join(rng.choice(KANJI, 2))
        return [(noun, "NOUN"), (str(rng.choice(["は", "を", "から"])), "ADP")]

    return [
        [pair for _ in range(rng.integers(1, 4)) for pair in phrase()]
        + [(rng.choice(KANJI) + "る", "VERB")]
        for _ in range(count)
    ]


def joined(data):
    return ["".join(word for word, _ in own) for own in data]


def analyser(rng, count=200, **settings):
    words, tags = apart(sentences(rng, count))
    return baum.HMM(emission="word", **{"decoder": "lattice", "end": True, **settings}).fit(
        words, labels=tags
    )


def table(text):
    return [row.split("\t") for row in text.splitlines()]


@pytest.mark.parametrize("transition", ["dense", "second_order", "semi_markov"])
def test_unseen_words_are_found(rng, transition):
    held_out = sentences(rng, 100)
    model = analyser(rng, transition=transition, end=None)
    assert model.analyse(joined(held_out)) == held_out


@pytest.mark.parametrize("listed", [None, ["山川", "川は田", "は"]])
def test_the_best_analysis_is_that_of_enumeration(rng, command, listed):
    """A model that must be in one state, for one word, shows the density of a span."""
    model = analyser(rng, 5, decoder={"type": "lattice", "words": listed})
    model.save("model.yaml")
    text, size = "山川は田中アるx", len(model.states_)
    spans = sorted({text[a:b] for b in range(len(text) + 1) for a in range(b)})

    def best(lines, *overrides):
        arguments = ["decode", "model.yaml", "-", "--format", "paths", *overrides]
        return table(command(*arguments, given="\n".join(lines)))[1:]

    densities = np.transpose(
        [
            [
                float(row[2])
                for row in best(
                    spans,
                    f"model.start={np.eye(size)[state].tolist()}",
                    f"model.end={[1] * size}",
                    f"model.transition.probabilities={np.zeros((size, size)).tolist()}",
                )
            ]
            for state in range(size)
        ]
    )
    assert np.all(np.exp(densities).sum(0) < 1)
    candidates = []
    for cuts in itertools.product([False, True], repeat=len(text) - 1):
        bounds = [0, *np.flatnonzero(cuts) + 1, len(text)]
        words = [text[a:b] for a, b in itertools.pairwise(bounds)]
        paths = np.array(list(itertools.product(range(size), repeat=len(words))))
        scores = (
            np.log(model.startprob_[paths[:, 0]] * model.endprob_[paths[:, -1]])
            + np.log(model.transmat_[paths[:, :-1], paths[:, 1:]]).sum(1)
            + densities[[spans.index(word) for word in words], paths].sum(1)
        )
        candidates.append((scores.max(), " ".join(model.states_[paths[scores.argmax()]]), words))
    score, states, words = max(candidates)
    [row] = best([text])
    assert_allclose(float(row[2]), score, rtol=1e-12)
    assert row[3:] == [states, " ".join(words)]


def test_spaces_part_words_and_long_lines_are_no_different(rng):
    model, held_out = analyser(rng, end=None), sentences(rng, 500)
    assert [word for word, _ in model.analyse(" 山\u3000川\tは ")] == ["山", "川", "は"]
    assert model.analyse(["", " "]) == [[], []]
    assert model.analyse("".join(joined(held_out))) == [pair for own in held_out for pair in own]
    model.decoder = {"type": "lattice", "longest": 2}
    assert max(len(word) for word, _ in model.analyse("アイウエオカはアイウ")) == 2


def test_f1_counts_words_with_the_same_bounds(rng):
    Path("train.conllu").write_text(conllu(sentences(rng, 200)))
    given = [("アイ", "NOUN"), ("ウエ", "NOUN"), ("は", "NOUN"), ("山川", "NOUN"), ("を", "ADP")]
    Path("test.conllu").write_text(conllu([[*given, ("田る", "VERB")]]))
    run = baum.run(
        CONFIG, ["data.train=train.conllu", "data.test=test.conllu", "validation.folds=2"]
    )
    assert_allclose(run.metrics["test"]["segment_f1"], 2 * 4 / (6 + 5))
    assert_allclose(run.metrics["test"]["labelled_f1"], 2 * 3 / (6 + 5))
    assert run.metrics["validation"]["labelled_f1"] > 0.99 and "word F1 72.7" in str(run)
    sweep = ["sweep.decoder.longest=[2, 8]", "rank_by=test.segment_f1", "data.test=train.conllu"]
    assert list(
        baum.run(CONFIG, ["data.train=train.conllu", *sweep]).ranking["decoder.longest"]
    ) == [8, 2]


def test_every_format(rng, command):
    analyser(rng).save("model.yaml")

    def decoded(*words):
        return command("decode", "model.yaml", "-", *words, given="アイウは 山る\n")

    assert table(decoded()) == [
        ["sequence", "step", "state", "word"],
        *(["0", "0", "NOUN", "アイウ"], ["0", "1", "ADP", "は"], ["0", "2", "VERB", "山る"]),
    ]
    assert decoded("data.split=characters") == decoded()
    assert [row[1:3] for row in table(decoded("--format", "segments"))[1:]] == [
        *(["0", "3"], ["3", "4"], ["5", "7"])
    ]
    assert table(decoded("--format", "bed"))[-1] == ["0", "5", "7", "VERB"]
    rows = table(decoded("--format", "conllu"))
    assert rows[1] == ["# text = アイウは 山る"]
    assert [(row[1], row[3], row[9]) for row in rows[2:5]] == [
        *(("アイウ", "NOUN", "SpaceAfter=No"), ("は", "ADP", "_"), ("山る", "VERB", "_"))
    ]


@pytest.mark.parametrize(
    ("name", "line", "encoding"),
    [
        ("list.txt", "{}\r\n", "utf-8-sig"),
        ("list.txt", "{} 12 n\n\n", "utf-8"),
        ("list.csv", "{},1285,名詞\n", "euc-jp"),
        ("list.CSV", '"{}",1\n', "utf-8"),
    ],
)
def test_a_saved_model_carries_its_word_list(rng, command, name, line, encoding):
    data = sentences(rng, 200)
    Path("train.conllu").write_text(conllu(data))
    padding = ["".join(own) for own in itertools.product("abcdefgh", repeat=4)]
    words = {word for own in data for word, _ in own} | {"山は川", *padding}
    Path("lists").mkdir()
    Path("lists", name).write_bytes("".join(map(line.format, words)).encode(encoding))
    lexicon = ["decoder.lexicon=lists", f"decoder.encoding={encoding.removesuffix('-sig')}"]
    plain = baum.run(CONFIG, ["data.train=train.conllu"]).model
    baum.run(CONFIG, ["data.train=train.conllu", *lexicon], out="out")
    shutil.rmtree("lists")
    assert Path("out/model.yaml").stat().st_size < 200_000
    text = "山は川を田る"
    assert plain.analyse(text)[0][0] != "山は川"
    baum.load("out").save("again.yaml")
    for saved in ("out", "again.yaml", baum.run("out/config.yaml").folder):
        assert table(command("decode", saved, "-", given=text))[1][3] == "山は川"
        assert baum.load(saved).analyse(text)[0] == ("山は川", "NOUN")


def test_what_is_refused(rng, command):
    analyser(rng).save("model.yaml")
    Path("euc.txt").write_bytes("山川\n".encode("euc-jp"))
    Path("empty.txt").write_text("\n")
    for override, message in (
        ("decoder.lexicon=euc.txt", "decoder.encoding"),
        ("decoder.lexicon=empty.txt", "no words"),
        ("decoder.lexicon=absent.txt", "absent.txt"),
    ):
        assert message in command("decode", "model.yaml", "-", override, given="山", status=2)
    text = Path("model.yaml").read_text()
    Path("foreign.yaml").write_text(text.replace("lexicon: null", "lexicon: ../list.txt"))
    assert "beside" in command("decode", "foreign.yaml", "-", given="山", status=2)
    with pytest.raises(baum.InputError, match="lexical"):
        analyser(rng, transition="lexical")
    with pytest.raises(baum.InputError, match="categorical does not offer"):
        baum.HMM(2, "categorical", decoder="lattice").fit(list("abab"))
    with pytest.raises(baum.InputError, match="such as lattice"):
        analyser(rng, decoder="viterbi").analyse("山")
    with pytest.raises(baum.InputError, match="text 1: .* no way"):
        analyser(rng, trainer={"type": "supervised", "smoothing": 0}).analyse(["山川は田る", "山"])
