"""The emission `word`, the transition `lexical`, and CoNLL-U, on a small made-up language."""

import gzip
import itertools
import pickle
import unicodedata
from pathlib import Path

import numpy as np
import pytest
from numpy.testing import assert_allclose
from scipy.special import logsumexp

import baum

CONFIG = "configs/pos-tagging.yaml"
ENDINGS = {"NOUN": "ion", "VERB": "ized", "ADJ": "ful"}
TAGS = ["ADJ", "DET", "NOUN", "PART", "VERB"]


def sentences(rng, count):
    """Open classes show in their endings, and `fish` is told only by the word before it."""

    def word(tag):
        return "".join(rng.choice(list("bdklmprs"), 4)) + ENDINGS[tag], tag

    def phrase():
        if rng.random() < 0.3:
            return [[("to", "PART"), ("fish", "VERB")], [("of", "PART"), ("fish", "NOUN")]][
                rng.integers(2)
            ]
        return [("the", "DET")] * rng.integers(2) + [word(rng.choice(list(ENDINGS)))]

    return [[pair for _ in range(rng.integers(1, 5)) for pair in phrase()] for _ in range(count)]


def apart(data):
    return [[w for w, _ in own] for own in data], [[t for _, t in own] for own in data]


def conllu(data):
    return "".join(
        f"# sent_id = s{index}\n"
        + "".join(f"{n}\t{w}\t_\t{t}\tx{t}\t_\t0\tdep\t_\t_\n" for n, (w, t) in enumerate(own, 1))
        + "\n"
        for index, own in enumerate(data)
    )


def tagger(rng, transition="lexical", count=300, **settings):
    words, tags = apart(sentences(rng, count))
    return baum.HMM(emission="word", transition=transition, end=True, **settings).fit(
        words, labels=tags
    )


def accuracy(model, data):
    words, tags = apart(data)
    return np.mean(np.concatenate(model.predict(words)) == np.concatenate(tags))


@pytest.fixture
def trained(rng):
    Path("train.conllu").write_text(conllu(sentences(rng, 300)))
    Path("test.conllu").write_text(conllu(sentences(rng, 50)))
    return baum.run(CONFIG, ["data.train=train.conllu", "data.test=test.conllu"], out="out")


def test_endings_tell_unseen_words_and_the_last_word_tells_the_rest(rng):
    held_out = sentences(rng, 200)
    assert accuracy(tagger(rng), held_out) == 1
    assert 0.85 < accuracy(tagger(rng, "dense"), held_out) < 0.95


def test_a_word_borrows_from_its_other_casings(rng):
    assert list(tagger(rng).predict(["Of", "fish", "THE", "bdklion"])) == [
        "PART",
        "NOUN",
        "DET",
        "NOUN",
    ]


@pytest.mark.parametrize("transition", ["dense", "lexical", "second_order"])
def test_every_algorithm_agrees_with_enumeration(rng, transition):
    model = tagger(rng, transition, 20)
    words = ["the", "Zzyful", None, "fish"]
    paths = list(itertools.product(model.states_, repeat=len(words)))
    joint = model.score_sequences([words] * len(paths), labels=[list(path) for path in paths])
    posterior = np.exp(joint - logsumexp(joint))
    marginals = [
        [posterior[[path[t] == s for path in paths]].sum() for s in model.states_] for t in range(4)
    ]
    for inference in ("scaled", "log_space"):
        model.inference = inference
        assert_allclose(model.score(words), logsumexp(joint), rtol=1e-12)
        assert_allclose(model.predict_proba([words] * 9)[-1], marginals, atol=1e-10)
    for decoder in ("viterbi", "n_best", "beam", "posterior", {"type": "fixed_lag", "lag": 5}):
        model.decoder = decoder
        score, path = model.decode(words)
        assert_allclose(score, joint[paths.index(tuple(path))], rtol=1e-12)
        if decoder in ("viterbi", "n_best"):
            assert_allclose(score, joint.max(), rtol=1e-12)


def test_the_known_words_and_the_share_of_unseen_ones_sum_to_one(rng):
    words, tags = apart(sentences(rng, 200))
    model = baum.HMM(emission="word").fit(words, labels=tags)
    known, counts = np.unique(np.concatenate(words), return_counts=True)
    for index, tag in enumerate(model.states_):
        scores = model.score_sequences([[w] for w in known], labels=[[tag]] * len(known))
        total = np.exp(scores).sum() / model.startprob_[index]
        singles = np.isin(np.concatenate(words), known[counts == 1]) & (np.concatenate(tags) == tag)
        seen = np.sum(np.concatenate(tags) == tag)
        assert_allclose(total, 1 - singles.sum() / (seen + 1.6 * singles.sum()), atol=0.06)


def test_lexical_moves_are_witten_bell_estimates():
    words = [["a", "x"]] * 3 + [["A", "y"]] + [["b", "y"]] * 4
    tags = [["S", "S"]] * 3 + [["S", "T"]] * 5
    model = baum.HMM(
        emission={
            "type": "categorical",
            "symbols": list("aAbxy"),
            "probabilities": [[0.2] * 5] * 2,
        },
        transition={"type": "lexical", "smoothing": 2, "pseudocount": 0},
        frozen=["emission"],
    ).fit(words, labels=tags)
    for first, expected in (("a", (3 + 4 * 3 / 8) / 8), ("b", (2 * 3 / 8) / 6), ("y", 3 / 8)):
        assert_allclose(model.predict_proba([first, "x"])[1, 0], expected)


def test_lexical_follows_a_stream_and_refuses_what_it_cannot_do(rng, command):
    words, tags = apart(sentences(rng, 50))
    model = baum.HMM(emission="categorical", transition="lexical").fit(words, labels=tags)
    model.save("model.yaml")
    Path("new.txt").write_text("to fish of fish\nfish the fish\n")
    streamed, whole = (
        np.loadtxt(command("filter", "model.yaml", data, given=given).splitlines()[1:])
        for data, given in (("-", Path("new.txt").read_text()), ("new.txt", None))
    )
    assert_allclose(streamed, whole, atol=1e-12)
    assert "past its data" in command("sample", "model.yaml", "--length", 3, status=2)
    with pytest.raises(baum.InputError, match="reads numbers"):
        baum.HMM(2, "gaussian", transition="lexical").fit(rng.normal(size=20))


@pytest.mark.parametrize("inference", ["scaled", "log_space"])
def test_em_on_labelled_data_counts_as_supervised_does(rng, inference):
    words, tags = apart(sentences(rng, 40))
    trainers = {"type": "supervised", "smoothing": 0}, {"restarts": 1, "type": "baum_welch"}
    counted, learnt = (
        baum.HMM(emission="word", transition="lexical", trainer=trainer, inference=inference).fit(
            words, labels=tags
        )
        for trainer in trainers
    )
    assert counted.counts_.sum() == sum(map(len, words))
    assert_allclose(learnt.counts_, counted.counts_, atol=1e-9)
    assert_allclose(learnt.pair_counts_, counted.pair_counts_, atol=1e-9)
    assert_allclose(
        *(own.parameters_["transition"]["counts"] for own in (learnt, counted)), atol=1e-9
    )


@pytest.mark.parametrize("count", [2, 2000])
def test_any_string_survives_a_save(rng, count):
    odd = ["a\nb", "\\n", "\r", "", " ", "no", "1e3", "x.npy", "y.lines", '"', "猫", "😀", "\\"]
    words, tags = apart([*sentences(rng, count), [(word, "ODD") for word in odd] * 3])
    model = baum.HMM(emission="word", transition="lexical").fit(words, labels=tags)
    model.save("model.yaml")
    assert Path("model.yaml.emission.words.lines").exists() == (count > 2)
    for twin in (baum.load("model.yaml"), pickle.loads(pickle.dumps(model))):
        assert twin.score([*odd, "new"]) == model.score([*odd, "new"])
        assert set(twin.predict(odd)) == {"ODD"}
    assert "ODD" in model.report() and "ODD" in baum.load("model.yaml").report(odd)


def test_a_run_and_its_saved_model_agree(trained, command):
    assert trained.metrics["test"]["accuracy"] == 1
    assert command("decode", "out", "test.conllu", "--format", "conllu") == (
        Path("test.conllu").read_text()
    )
    scores = command("score", "out", "test.conllu").splitlines()[1:]
    assert scores[0].startswith("s0\t")
    expected = trained.metrics["test"]["log_likelihood"]
    assert_allclose(sum(float(row.split("\t")[2]) for row in scores), expected, rtol=1e-12)
    assert_allclose(trained.model.score(Path("test.conllu")), expected, rtol=1e-12)
    assert command("score", "out", "test.conllu", "--threads", 1).splitlines()[1:] == scores


def test_validation_treats_held_out_words_as_unseen(trained):
    held = baum.run(CONFIG, ["data.train=train.conllu", "validation.folds=3"]).metrics
    assert held["validation"]["accuracy"] > 0.99
    assert held["validation"]["log_likelihood"] < 1.2 * held["train"]["log_likelihood"]


ODD = """# newdoc id = d1
# sent_id = first one
# text = tofish the # 10 000
1-2\ttofish\t_\t_\t_\t_\t_\t_\t_\t_
1\tto\tto\t{}\tTO\t_\t2\tmark\t_\t_
2\tfish\tfish\t{}\tVB\tVerbForm=Inf\t0\troot\t_\tSpaceAfter=No
2.1\tgone\t_\tAUX\t_\t_\t_\t_\t2:aux\t_
3\tthe\tthe\t{}\tDT\t_\t2\tdet\t_\t_

# no id
1\t# cafe\u0301 10 000ion\t_\t{}\t_\t_\t0\troot\t_\t_
# a last remark

"""
BLANK, TAGGED = ODD.format(*"____"), ODD.format("PART", "VERB", "DET", "NOUN")


@pytest.mark.parametrize(
    "saved",
    [
        BLANK.encode(),
        BLANK.replace("\n", "\r\n").encode("utf-8-sig"),
        BLANK.replace("\n", "\r").encode(),
        BLANK.rstrip().encode(),
        BLANK.replace("\n\n", "\n \n\n").encode(),
        BLANK.replace("\n\n", "\n").encode(),
        gzip.compress(BLANK.encode()),
    ],
)
def test_writing_keeps_all_but_the_tags(rng, command, saved):
    tagger(rng).save("model.yaml")
    Path("in.CONLLU").write_bytes(saved)
    assert command("decode", "model.yaml", "in.CONLLU", "--format", "conllu") == TAGGED
    rows = [row.split("\t")[:2] for row in command("score", "model.yaml", "in.CONLLU").splitlines()]
    assert rows[1:] == [["first one", "3"], ["1", "1"]]


def test_other_fields_other_sources_and_accents(trained, command):
    piped = ["decode", "out", "-", "--format", "conllu"]
    assert command(*piped, "data.type=conllu", given=BLANK) == TAGGED
    assert command(*piped, given="of fish\n") == (
        "# sent_id = 0\n# text = of fish\n"
        "1\tof\t_\tPART\t_\t_\t_\t_\t_\t_\n2\tfish\t_\tNOUN\t_\t_\t_\t_\t_\t_\n\n"
    )
    baum.run(CONFIG, ["data.train=train.conllu", "data.labels=xpos"], out="xpos")
    written = command("decode", "xpos", "-", "--format", "conllu", "data.type=conllu", given=BLANK)
    assert "1\tto\tto\t_\txPART\t_\t2\tmark" in written
    forms = [unicodedata.normalize(form, BLANK) for form in ("NFC", "NFD")]
    assert len({command("score", "out", "-", "data.type=conllu", given=own) for own in forms}) == 1
    assert "conllu" in command("decode", "out", "-", "--format", "conlu", given="", status=2)


@pytest.mark.parametrize(
    ("old", "new", "message"),
    [
        ("\tto\tto\t", " to to ", "bad.conllu:5: this line has 7 fields"),
        ("\n3\t", "\n4\t", "bad.conllu:8: this is word 4, where word 3"),
        ("\n3\t", "\nx\t", "bad.conllu:8: .x. is no word's number"),
        ("mark\t", "mark\t_\t", "bad.conllu:5: this line has 11 fields"),
    ],
)
def test_bad_lines_are_named(old, new, message):
    Path("bad.conllu").write_text(TAGGED.replace(old, new))
    with pytest.raises(baum.InputError, match=message):
        baum.run(CONFIG, ["data.train=bad.conllu"])


def test_the_quick_look_at_accents_agrees_with_unicode():
    letters = [chr(code) for code in range(0xA1, 0x10000) if not 0xD800 <= code < 0xE000]
    words = [f"{before}{letter}" for letter in letters for before in "eか가"]
    composed = sorted({unicodedata.normalize("NFC", word) for word in words})
    model = baum.HMM(1, {"type": "categorical", "symbols": composed}, trainer={"restarts": 1})
    assert np.isfinite(model.fit(words).monitor_.log_likelihood)


def test_a_tag_that_training_never_saw_counts_as_wrong(trained):
    Path("new.conllu").write_text(conllu([[("to", "PART"), ("fish", "INTJ")]]))
    data = ["data.train=train.conllu", "data.test=new.conllu"]
    run = baum.run(CONFIG, data)
    for own in (run, baum.run(run.folder / "config.yaml")):
        assert own.metrics["test"]["accuracy"] == 0.5
    assert "INTJ" in list(run.table("confusion").label)


def test_a_state_called_na_is_no_missing_label_in_test_data():
    Path("x.csv").write_text("x,state\na,NA\nb,EU\na,NA\nb,NA\nb,EU\nb,EU\n")
    config = {
        "data": {"train": "x.csv", "test": "x.csv", "labels": "state"},
        "model": {"states": ["NA", "EU"], "emission": "categorical"},
    }
    metrics = baum.run(config).metrics
    assert metrics["test"]["accuracy"] == metrics["train"]["accuracy"] < 1


def test_going_on_with_new_words_is_refused(rng):
    model = baum.HMM(emission="word", trainer={"restarts": 1})
    words, tags = apart(sentences(rng, 10))
    model.partial_fit(words, labels=tags).partial_fit(words[:3], labels=tags[:3])
    with pytest.raises(baum.InputError, match="afresh"):
        model.partial_fit([["the", "new"]], labels=[["DET", "NOUN"]])
