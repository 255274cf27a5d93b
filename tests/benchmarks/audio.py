"""The wav reader beside librosa: how far their features differ, and how long each takes."""

from importlib.metadata import version
from pathlib import Path

import numpy as np
from scipy.io import wavfile
from timing import figure, measure, print_header, print_row, timed

import baum

CHAIN = {"start": [1], "transition": {"probabilities": [[1]]}}


@baum.register_emission("audio_witness")
class _Witness(baum.Emission):
    """Keeps the observations that it is shown."""

    parameters = {"unused": "real"}
    seen = []

    def initial(self, mean, variance):
        return {"unused": mean}

    def log_densities(self, x):
        self.seen.append(x.copy())
        return np.zeros((len(x), 1))

    def statistics(self, x, weights):
        return [0]

    def update(self, statistics):
        return {}


def baum_features(file):
    emission = {"type": "audio_witness", "unused": np.zeros((1, 26))}
    _Witness.seen.clear()
    baum.HMM(1, emission, **CHAIN, inference="log_space", threads=1).score(file)
    return np.concatenate(_Witness.seen)


def _librosa_features(file):
    import librosa

    samples, rate = librosa.load(file, sr=8000)
    mfcc = librosa.feature.mfcc(
        y=samples, sr=rate, n_mfcc=13, n_mels=26, n_fft=256, win_length=200, hop_length=80
    )
    return np.vstack([mfcc, librosa.feature.delta(mfcc, width=9, mode="nearest")]).T


def _copy_in_stereo(files, rate, folder):
    import librosa

    folder.mkdir()
    for file in files:
        samples = librosa.load(file, sr=rate)[0]
        wavfile.write(folder / file.name, rate, (np.outer(samples, [2e4, 1e4])).astype("i2"))
    return folder


def features(program, folder, recordings):
    """`recordings` is a folder of WAV files at 8,000 Hz, such as the Free Spoken Digit Dataset."""
    print_header(
        f"Features of recordings, beside librosa {version('librosa')}. baum's time is that of a "
        "whole `baum score`; librosa's leaves out its start-up.",
        "recordings",
        "frames",
        "largest difference",
        "baum, s",
        "librosa, s",
        "gain",
    )
    recordings = Path(recordings).resolve()
    emission = {"type": "gaussian", "means": np.zeros((1, 26)), "variances": np.ones((1, 26))}
    baum.HMM(1, emission, **CHAIN).save(folder / "audio.yaml")
    copies = _copy_in_stereo(sorted(recordings.glob("*.wav")), 44100, folder / "stereo")
    for name, source in (("8,000 Hz", recordings), ("44,100 Hz, in stereo", copies)):
        files = sorted(source.glob("*.wav"))
        score = [program, "score", "audio.yaml", source, "--threads", "1"]
        ours = theirs = np.inf
        for _ in range(3):
            ours = min(ours, measure(score, folder)[0])
            seconds, expected = timed(lambda files=files: [*map(_librosa_features, files)])
            theirs = min(theirs, seconds)
        expected = np.concatenate(expected)
        difference = abs(np.concatenate([*map(baum_features, files)]) - expected).max()
        print_row(
            f"{len(files):,} at {name}",
            f"{len(expected):,}",
            f"{difference:.1e}",
            figure(ours),
            figure(theirs),
            f"{theirs / ours:.1f}×",
        )
