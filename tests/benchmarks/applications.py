"""Tagging beside CRFsuite, morphology beside MeCab, and spoken digits beside hmmlearn."""

import gzip
import json
import shutil
import tarfile
import warnings
from pathlib import Path

import audio
import numpy as np
from timing import figure, measure, print_header, print_row, timed

import baum

CONFIGS = Path(__file__).resolve().parents[2] / "configs"
IPADIC = ["decoder.lexicon=/usr/share/mecab/dic/ipadic", "decoder.encoding=euc-jp"]
ENGLISH = "ud-english-ewt/en_ewt-ud-{}.conllu.gz"
JAPANESE = "ud-japanese-gsd/ja_gsd-ud-{}.conllu.gz"
CHINESE = "ud-chinese-gsdsimp/zh_gsdsimp-ud-{}.conllu.gz"


def _sentences(file):
    """Each sentence's words, and each sentence's tags."""
    with gzip.open(file, "rt", encoding="utf-8") as text:
        blocks = text.read().strip().split("\n\n")
    rows = [[line.split("\t") for line in block.split("\n")] for block in blocks]
    return [[[row[field] for row in own if row[0].isdigit()] for own in rows] for field in (1, 3)]


def _best(*calls, rounds=5):
    """Each call's least time, over interleaved rounds."""
    return np.min([[timed(call)[0] for call in calls] for _ in range(rounds)], 0)


def _fastest_commands(folder, *commands, rounds=5):
    return np.min([[measure(words, folder)[0] for words in commands] for _ in range(rounds)], 0)


def _train(program, folder, config, train, test, *overrides):
    """A whole run's seconds, and its metrics."""
    shutil.rmtree(folder / "run", ignore_errors=True)
    words = [program, "run", CONFIGS / config, f"data.train={train}", f"data.test={test}"]
    seconds = measure([*words, *overrides, "--out", "run", "--threads", "1", "--quiet"], folder)[0]
    return seconds, json.loads((folder / "run/metrics.json").read_text())


def _features(words):
    """The usual ones: the word, its ends and its shape, and its neighbours."""
    lower = ["<s>", *(word.lower() for word in words), "</s>"]
    return [
        [
            "bias",
            f"word={own}",
            *(f"suffix={own[-size:]}" for size in (1, 2, 3, 4)),
            *(f"prefix={own[:size]}" for size in (1, 2, 3)),
            f"shape={word.istitle():d}{word.isupper():d}{word.isdigit():d}{'-' in word:d}",
            f"before={before}",
            f"after={after}",
        ]
        for word, before, own, after in zip(words, lower, lower[1:], lower[2:], strict=False)
    ]


def _crf(folder, words, tags):
    import pycrfsuite

    trainer = pycrfsuite.Trainer(
        params={"c1": 0.1, "c2": 0.01, "max_iterations": 100}, verbose=False
    )
    for own, labels in zip(words, tags, strict=True):
        trainer.append(_features(own), labels)
    trainer.train(str(folder / "crf"))
    tagger = pycrfsuite.Tagger()
    tagger.open(str(folder / "crf"))
    return tagger


def _tag_beside_crf(program, folder, train, test):
    seconds, metrics = _train(program, folder, "pos-tagging.yaml", train, test)
    crf_seconds, crf = timed(lambda: _crf(folder, *_sentences(train)))
    words, tags = _sentences(test)
    features = [_features(own) for own in words]
    right = np.concatenate([*map(crf.tag, features)]) == np.concatenate(tags)
    model = baum.load(folder / "run", threads=1)
    times = _best(
        lambda: model.predict(words),
        lambda: [model.predict(own) for own in words],
        lambda: [crf.tag(_features(own)) for own in words],
        lambda: [crf.tag(own) for own in features],
    )
    copies = 1_000_000 // len(right)
    (folder / "words.txt").write_text("".join(" ".join(own) + "\n" for own in words) * copies)
    [whole] = _fastest_commands(folder, [program, "decode", "run", "words.txt", "--threads", "1"])
    return [
        f"{metrics['test']['accuracy']:.2%}",
        f"{right.mean():.2%}",
        f"{figure(metrics['training_seconds'])} ({figure(seconds)})",
        figure(crf_seconds),
        *(figure(len(right) / own / 1e3) for own in (whole / copies, *times)),
    ]


def tagging(program, folder, data):
    print_header("Tagging on one core.", "", "English", "Japanese", "Chinese")
    columns = [
        _tag_beside_crf(
            program, folder, data / treebank.format(train), data / treebank.format("test")
        )
        for treebank, train in ((ENGLISH, "train"), (JAPANESE, "dev"), (CHINESE, "dev"))
    ]
    names = (
        "accuracy",
        "CRFsuite's",
        "seconds to train (and for the whole run)",
        "CRFsuite's",
        "thousand words a second: `baum decode` on a million",
        "`predict` on the test set",
        "`predict`, a call for each sentence",
        "CRFsuite from Python",
        "the same with its features made beforehand",
    )
    for row in zip(names, *columns, strict=True):
        print_row(*row)


def morphology(program, folder, data):
    print_header(
        "Morphology on one core. Speeds are millions of characters a second, on two million.",
        *("treebank", "word F1", "labelled F1", "command", "MeCab", "Python", "as one line"),
        "seconds for one sentence",
    )
    for name, treebank, lexicon in (
        ("Japanese", JAPANESE, []),
        ("with IPADIC", JAPANESE, IPADIC),
        ("Chinese", CHINESE, []),
    ):
        train, test = (data / treebank.format(split) for split in ("dev", "test"))
        scores = _train(program, folder, "morphology.yaml", train, test, *lexicon)[1]["test"]
        # Numbered, so that no line repeats another.
        texts = ["".join(words) for words in _sentences(test)[0]]
        texts = [f"{text}{copy}" for copy in range(100) for text in texts]
        for file, text in (
            ("lines", "\n".join(texts)),
            ("line", "".join(texts)),
            ("one", texts[0]),
        ):
            (folder / f"{file}.txt").write_text(text + "\n")
        ours = [
            [program, "decode", "run", f"{file}.txt", "--threads", "1"]
            for file in ("lines", "line", "one")
        ]
        lines, line, one, mecab = _fastest_commands(
            folder, *ours, ["mecab", "-Owakati", "lines.txt"]
        )
        model = baum.load(folder / "run", threads=1)
        [python] = _best(lambda model=model, texts=texts: model.analyse(texts), rounds=3)
        speeds = [figure(sum(map(len, texts)) / own / 1e6) for own in (lines, mecab, python, line)]
        if treebank != JAPANESE:
            speeds[1] = ""
        print_row(
            name,
            *(f"{100 * scores[key]:.2f}" for key in ("segment_f1", "labelled_f1")),
            *speeds,
            figure(one),
        )


def _hmmlearn_digit(recordings, model):
    """The same model, started from equal parts of each recording."""
    from hmmlearn.hmm import GMMHMM
    from sklearn.mixture import GaussianMixture

    warnings.simplefilter("ignore")  # the starts need not converge, and NaN is counted below
    states, components = model.weights_.shape
    peer = GMMHMM(
        states, components, covariance_type="diag", n_iter=20, tol=-np.inf, init_params=""
    )
    parts = zip(*(np.array_split(own, states) for own in recordings), strict=True)
    starts = [
        GaussianMixture(components, covariance_type="diag", max_iter=10, random_state=0).fit(
            np.concatenate(own)
        )
        for own in parts
    ]
    for theirs, name in (
        ("weights_", "weights_"),
        ("means_", "means_"),
        ("covars_", "covariances_"),
    ):
        setattr(peer, theirs, np.array([getattr(own, name) for own in starts]))
    moves = np.eye(states) * 0.9 + np.eye(states, k=1) * 0.1
    peer.startprob_, peer.transmat_ = np.eye(states)[0], moves / moves.sum(1, keepdims=True)
    seconds = timed(lambda: peer.fit(np.concatenate(recordings), [*map(len, recordings)]))[0]
    return seconds, peer


def digits(program, folder, data):
    with tarfile.open(data / "fsdd/recordings.tar.gz") as archive:
        for member in filter(tarfile.TarInfo.isfile, archive):
            name = Path(member.name)
            for part in ("all", "test" if int(name.stem.split("_")[2]) < 5 else "train"):
                (folder / part).mkdir(exist_ok=True)
                (folder / part / name.name).write_bytes(archive.extractfile(member).read())
    print_header(
        "Spoken digits on one core.", "program", "accuracy", "seconds to train", "the whole run"
    )
    runs = [
        _train(program, folder, "spoken-digits.yaml", "train", "test", f"seed={seed}")
        for seed in range(10)
    ]
    accuracies = [metrics["test"]["accuracy"] for _, metrics in runs]
    print_row(
        "baum, at 10 seeds",
        f"{accuracies[0]:.1%} at seed 0; {min(accuracies):.1%} to {max(accuracies):.1%}",
        figure(np.median([metrics["training_seconds"] for _, metrics in runs])),
        figure(np.median([seconds for seconds, _ in runs])),
    )
    model = baum.load(folder / "run").models_[0]
    fits = [
        _hmmlearn_digit([*map(audio.baum_features, sorted(folder.glob(f"train/{digit}_*")))], model)
        for digit in range(10)
    ]
    sound = {
        digit: peer for digit, (_, peer) in enumerate(fits) if np.isfinite(peer.startprob_).all()
    }
    right = []
    for file in folder.glob("test/*"):
        x = audio.baum_features(file)
        right.append(
            max((peer.score(x), digit) for digit, peer in sound.items())[1] == int(file.name[0])
        )
    print_row(
        "hmmlearn",
        f"{np.mean(right):.1%}; {10 - len(sound)} of its models are NaN",
        figure(sum(seconds for seconds, _ in fits)),
        "",
    )
