"""Runs and sweeps."""

import html
import json
import os
from collections.abc import Sequence
from functools import cached_property
from pathlib import Path
from typing import Any

from . import _core
from ._estimator import thread_count
from .emission import bridges
from .files import load


class _Folder:
    def __init__(self, folder: Path, text: str, plugins: Any) -> None:
        self.folder, self._text, self._plugins = folder.absolute(), text, plugins

    @cached_property
    def model(self) -> Any:
        """The fitted `HMM` or `Classifier`; of a sweep, the best."""
        return load(self.folder, plugins=self._plugins)

    def table(self, name: str) -> Any:
        """One of the folder's tables, such as "history", as a pandas DataFrame."""
        import pandas

        return pandas.read_csv(
            self.folder / f"{name.removesuffix('.tsv')}.tsv",
            sep="\t",
            converters=dict.fromkeys(("sequence", "label", "state", "matched_state", "class"), str),
            keep_default_na=False,  # a state or a swept value may be called null
            na_values=["NA"] if name.startswith("residuals") else [""],
        )

    def __str__(self) -> str:
        return self._text

    def __repr__(self) -> str:
        return f"{type(self).__name__}({str(self.folder)!r})"

    def _repr_html_(self) -> str:
        page = html.escape((self.folder / "report.html").read_text(encoding="utf-8"))
        return f'<iframe srcdoc="{page}" sandbox style="width:100%;height:80vh;border:0"></iframe>'


class Run(_Folder):
    """A finished run. Printing it gives the command's summary, and a notebook shows its report."""

    @cached_property
    def metrics(self) -> dict[str, Any]:
        """The contents of metrics.json."""
        metrics: dict[str, Any] = json.loads((self.folder / "metrics.json").read_bytes())
        return metrics


class Sweep(_Folder):
    """A finished sweep. Printing it gives the ranked table, and a notebook shows its report."""

    @cached_property
    def summary(self) -> Any:
        """A DataFrame with a row for each run. Those that failed have their `error`."""
        return self.table("summary")

    @cached_property
    def ranking(self) -> Any:
        """A DataFrame with a row for each variant, best first: means and deviations over seeds."""
        return self.table("ranking")

    @cached_property
    def best(self) -> Run:
        """The best run of the best variant."""
        folder = (self.folder / "best").resolve()
        if not folder.exists():
            raise _core.InputError("this sweep has no best run; see its summary")
        return Run(folder, (folder / "summary.txt").read_text(encoding="utf-8"), self._plugins)


def run(
    config: str | os.PathLike[str] | dict[str, Any],
    overrides: Sequence[str] = (),
    *,
    out: str | os.PathLike[str] | None = None,
    replace: bool = False,
    threads: int | None = None,
) -> Run | Sweep:
    """Does what `baum run` does, with a config file or a dict.

    Ctrl-C stops it, and the same call then goes on. A sweep's failed runs raise nothing.

    Args:
        overrides: Such as ["model.states=3"].
        out: The folder; by default runs/<config name>-<hash>.
        replace: Whether finished work is done again, and another run in that folder overwritten.
    """
    listed = [overrides] if isinstance(overrides, str) else list(overrides)
    folder, text, is_sweep, plugins = _core.run(
        config, listed, out or "", replace, thread_count(threads), bridges()
    )
    return (Sweep if is_sweep else Run)(folder, text, plugins)
