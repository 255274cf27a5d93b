"""The wav reader, on signals made here."""

import ctypes
import ctypes.util
import gzip
import os
import struct
import subprocess
from pathlib import Path

import numpy as np
import pytest
from scipy import fft, signal
from scipy.io import wavfile

import baum

PROGRAM = os.environ["BAUM_PROGRAM"]
pytestmark = pytest.mark.skipif(
    not (Path(PROGRAM).parents[1] / "lib/baum/plugins/reader_wav.so").exists(),
    reason="built without audio",
)
FORMATS = {"wav": 0x10000, "big-endian": 0x20010000, "extensible": 0x130000, "rf64": 0x220000}
FORMATS["flac"] = 0x170000
SAMPLES = {"int16": 2, "int24": 3, "int32": 4, "uint8": 5, "float32": 6, "float64": 7}


@baum.register_emission("wav_witness")
class Witness(baum.Emission):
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


def read(file="x.wav", **options):
    width = options.get("coefficients", 13) * (1 + options.get("deltas", 1))
    emission = {"type": "wav_witness", "unused": np.zeros((1, width))}
    chain = {"start": [1], "transition": {"probabilities": [[1]]}}
    Witness.seen.clear()
    baum.HMM(1, emission, **chain, data=options, inference="log_space", threads=1).score(Path(file))
    return np.concatenate(Witness.seen)


def refusal(content, **options):
    Path("bad.wav").write_bytes(content)
    with pytest.raises(baum.InputError, match="bad.wav: ") as caught:
        read("bad.wav", **options)
    return str(caught.value)


def write(x, rate=8000, file="x.wav", form="wav", samples="float64"):
    """Through libsndfile, since SciPy writes few of the forms. Returns the file's bytes."""
    library = ctypes.CDLL(ctypes.util.find_library("sndfile"))
    library.sf_open.restype = ctypes.c_void_p
    channels = 1 if x.ndim == 1 else x.shape[1]
    info = struct.pack("q6i", 0, rate, channels, FORMATS[form] | SAMPLES[samples], 0, 0, 0)
    sound = ctypes.c_void_p(library.sf_open(file.encode(), 0x20, ctypes.create_string_buffer(info)))
    if "int" in samples:
        library.sf_writef_int(sound, (x * 2**31).astype("i4").tobytes(), ctypes.c_int64(len(x)))
    else:
        library.sf_writef_double(sound, x.tobytes(), ctypes.c_int64(len(x)))
    assert library.sf_close(sound) == 0
    return Path(file).read_bytes()


def voice(rate=8000, seconds=0.5):
    """A chirp and a tone that swell and fade, all below 3,400 Hz."""
    time = np.arange(round(rate * seconds)) / rate
    sound = signal.chirp(time, 200, seconds, 3400) + 0.3 * np.sin(2 * np.pi * 440 * time)
    return 0.5 * sound * np.sin(np.pi * time / seconds) ** 2


def rounded(x):
    """To values that every type of sample holds exactly."""
    return np.round(x * 128) / 128


def formulas(
    x, sample_rate=8000, window=0.025, hop=0.01, bands=26, coefficients=13, deltas=1, delta_width=9
):
    window, hop = round(window * sample_rate), round(hop * sample_rate)
    size = 1 << (window - 1).bit_length()
    padded = np.pad(x, ((window + 1) // 2, window // 2))
    frames = np.lib.stride_tricks.sliding_window_view(padded, window)[::hop]
    power = abs(fft.rfft(frames * signal.get_window("hann", window), size)) ** 2
    mels = np.linspace(0, 15 + 27 * np.log(sample_rate / 2000) / np.log(6.4), bands + 2)
    corners = np.where(mels < 15, mels * 200 / 3, 1000 * 6.4 ** ((mels - 15) / 27))
    filters = [
        np.interp(fft.rfftfreq(size, 1 / sample_rate), three, [0, 2 / np.ptp(three), 0])
        for three in np.lib.stride_tricks.sliding_window_view(corners, 3)
    ]
    decibels = 10 * np.log10(np.maximum(power @ np.transpose(filters), 1e-10))
    mfcc = fft.dct(np.maximum(decibels, decibels.max() - 80), norm="ortho")[:, :coefficients]
    derivatives = [
        signal.savgol_filter(mfcc, delta_width, order, order, axis=0, mode="nearest")
        for order in range(1, deltas + 1)
    ]
    return np.hstack([mfcc, *derivatives])


def assert_close(found, expected, tolerance=1e-8):
    np.testing.assert_allclose(found, expected, rtol=0, atol=tolerance)


@pytest.mark.parametrize(
    "options",
    [
        {},
        {"deltas": 0, "coefficients": 26},
        {"deltas": 2, "delta_width": 3, "window": 0.032, "hop": 0.05},
        {"sample_rate": 22050, "bands": 40, "coefficients": 20, "deltas": 2},
    ],
)
def test_follows_the_formulas(options):
    rate = options.get("sample_rate", 8000)
    write(voice(rate), rate)
    assert_close(read(**options), formulas(voice(rate), **options))


# From librosa 0.11.0, called as in docs/audio.md: mfcc0, mfcc12, delta1 and acceleration2.
LIBROSA = {
    8000: [
        [-358.3793, -3.7536, 6.2365, 0.1487],
        [-240.0056, 2.7261, -4.1659, 0.8099],
        [-363.0834, -0.0706, -0.3154, 1.8141],
    ],
    44100: [
        [-358.3793, -3.7535, 6.2365, 0.1487],
        [-240.0056, 2.7261, -4.1659, 0.8099],
        [-363.0853, -0.0709, -0.3154, 1.8142],
    ],
}


@pytest.mark.parametrize("rate", LIBROSA)
def test_agrees_with_librosa(rate):
    write(voice(rate), rate)
    assert_close(read(deltas=2)[[0, 20, 50]][:, [0, 12, 14, 28]], LIBROSA[rate], 1e-3)


@pytest.mark.parametrize("length", [1, 79, 80, 199, 500, 4096, 4097])
def test_any_length(rng, length):
    x = rng.uniform(-1, 1, length)
    write(x)
    assert_close(read(deltas=2), formulas(x, deltas=2))
    write(x, 48000)
    assert len(read()) == 1 + -(-length // 6) // 80


def test_silence():
    write(np.zeros(800))
    assert_close(read(), [[-100 * 26**0.5] + [0] * 25] * 11)
    x = np.concatenate([np.zeros(800), voice()])
    write(x)
    assert_close(read(), formulas(x))


@pytest.mark.parametrize(
    ("form", "samples"),
    [("wav", samples) for samples in SAMPLES] + [(form, "int24") for form in FORMATS],
)
def test_any_form_whole_and_cut_short(form, samples):
    x = rounded(voice())[1:]
    whole = write(x, form=form, samples=samples)
    assert_close(read(), formulas(x))
    assert "cut short" in refusal(whole[:-100])


@pytest.mark.parametrize("channels", [2, 7])
def test_channels_are_averaged(rng, channels):
    x = rng.uniform(-1, 1, (5000, channels))
    wavfile.write("x.wav", 8000, x)
    assert_close(read(), formulas(x.mean(1)))


@pytest.mark.parametrize("rate", [11025, 16000, 44100])
def test_a_higher_rate_gives_the_same_features(rate):
    out_of_range = (
        0.2 * np.sin(2 * np.pi * 5000 * np.arange(rate * 2) / rate) * np.hanning(rate * 2)
    )
    write(voice(rate, 2) + out_of_range, rate)
    assert_close(read(), formulas(voice(8000, 2)), 0.1)


def test_rates_out_of_range():
    message = refusal(write(voice()), sample_rate=16000)
    assert "8000 Hz" in message and "data.sample_rate (16000)" in message
    assert "2000000 Hz" in refusal(write(voice(), 2_000_000))


def with_size(whole, size):
    at = whole.index(b"data") + 4
    return whole[:at] + struct.pack("<I", size) + whole[at + 4 :]


def test_metadata_and_unknown_lengths_change_nothing():
    x = rounded(voice())[1:]
    whole, note = write(x, samples="uint8"), b"note\3\0\0\0abc"
    padless = with_size(whole[:-1], len(x))
    for content in (
        whole + note,
        padless + note + b"\0" + note,
        whole + b"TAG".ljust(128),
        with_size(padless, 0xFFFFFFFF),
        with_size(padless, 0x7FFFF000),
    ):
        Path("x.wav").write_bytes(content)
        assert_close(read(), formulas(x))


def test_bad_files_are_named():
    whole = write(voice(), samples="int16")
    flac = write(voice(), form="flac", samples="int16")
    for content, cause in [
        (b"", "is empty"),
        (b"time,level\n0,0.5\n", "not a WAV or FLAC file"),
        (whole[:30], "before its samples begin"),
        (whole[:20] + b"\x77\x77" + whole[22:], "cannot decode"),
        (with_size(whole, 10**9), "1000000000 bytes of samples, and 8000 follow"),
        (with_size(whole, 4000), "4000 bytes of samples, and 8000 follow"),
        (with_size(whole, 0), "unfinished"),
        (whole + whole, "damaged"),
        (gzip.compress(whole)[:-20], "gzip data is damaged"),
        (write(np.zeros(0)), "no samples"),
        (flac[:22] + struct.pack(">I", 1000) + flac[26:], "1000 samples, and 4000 follow"),
        (flac[:22] + struct.pack(">I", 10**9) + flac[26:], "1000000000 samples, and 4000 follow"),
        (flac[:-500] + bytes(10) + flac[-490:], "damaged"),
    ]:
        assert cause in refusal(content)


@pytest.mark.parametrize(
    ("value", "shown"), [(np.nan, "NaN"), (-np.inf, "-inf"), (1e200, "1e+200")]
)
def test_samples_that_are_no_sound(value, shown):
    x = voice(seconds=1)
    x[6000] = value
    assert f"at 0.75 s is {shown}" in refusal(write(x))


@pytest.mark.parametrize(
    ("options", "cause"),
    [
        ({"coefficients": 27}, "cannot exceed data.bands"),
        ({"bands": 200}, "lower data.bands or raise data.window"),
        ({"window": 0.0002}, "data.window must span"),
        ({"sample_rate": 1000, "hop": 0.0001}, "data.hop must span"),
        ({"delta_width": 4}, "must be odd"),
        ({"window": 25}, "window"),
    ],
)
def test_bad_options(options, cause):
    write(voice())
    with pytest.raises(baum.InputError, match=cause):
        read(**options)


def test_columns():
    write(voice())
    model = baum.HMM(1, "gaussian", data={"columns": ["delta2", "mfcc1"]}).fit(Path("x.wav"))
    assert_close(model.means_[0], formulas(voice()).mean(0)[[15, 1]])
    with pytest.raises(baum.InputError, match="no column .mfcc13"):
        baum.HMM(1, "gaussian", data={"columns": ["mfcc13"]}).fit(Path("x.wav"))
    with pytest.raises(baum.InputError, match="real numbers"):
        baum.HMM(2, "categorical", data={"columns": ["mfcc0"]}).fit(Path("x.wav"))


def test_names_gzip_standard_input_and_a_saved_model(command):
    Path("all").mkdir()
    whole = write(rounded(voice()), file="all/a.1.WAV")
    Path("all/b.wav.gz").write_bytes(gzip.compress(whole))
    write(rounded(voice()), file="all/c.flac", form="flac", samples="int16")
    model = baum.HMM(1, "gaussian", data={"hop": 0.02}).fit(Path("all"))
    assert_close(model.means_[0], formulas(rounded(voice()), hop=0.02).mean(0))
    model.save("model.yaml")

    rows = [line.split("\t") for line in command("score", "model.yaml", "all").splitlines()[1:]]
    assert [row[0] for row in rows] == ["a.1", "b", "c"]
    words = [PROGRAM, "score", "model.yaml", "-", "data.type=wav"]
    piped = subprocess.check_output(words, input=whole).decode().splitlines()[1].split("\t")
    assert all(row[1:] == piped[1:] for row in rows)
    assert float(piped[-1]) == pytest.approx(model.score(Path("all/c.flac")))
