"""Fast, exact hidden Markov models.

>>> import baum
>>> model = baum.HMM(states=2, emission="gaussian").fit([0.1, -0.2, 0.0, 5.1, 4.8, 5.3])
>>> model.predict([0.0, 5.0]).tolist()
[0, 1]
"""

from pathlib import Path

from ._core import InputError
from ._core import version as __version__
from .classifier import Classifier
from .convert import from_hmmlearn
from .emission import Emission, register_emission
from .files import load
from .hmm import HMM
from .posterior import Draws
from .results import Forecast, ForwardBackward, Monitor, NotFittedError, Paths
from .runs import Run, Sweep, run

PREFIX = Path(__file__).parent
"""The install inside this package, for CMake to build plugins with. Examples are in share/baum."""

__all__ = [
    "HMM",
    "PREFIX",
    "Classifier",
    "Draws",
    "Emission",
    "Forecast",
    "ForwardBackward",
    "InputError",
    "Monitor",
    "NotFittedError",
    "Paths",
    "Run",
    "Sweep",
    "__version__",
    "from_hmmlearn",
    "load",
    "register_emission",
    "run",
]
