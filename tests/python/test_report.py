"""report.html, as a browser sees it, and the same figures in a notebook."""

import pickle
import re
import subprocess
import weakref
from pathlib import Path
from xml.etree import ElementTree

import numpy as np
import pytest
from scipy import stats
from test_trainers import EMISSIONS, TRANSITIONS, combinations, frame_for

import baum

SECTIONS = ["Training and states", "Data", "Emissions and stays", "Residuals"]

# Runs in a page that has the report in it, and says what is wrong.
INSPECTOR = """<script>
const faults = [];
if (document.scripts.length > 1) faults.push("a script");
if (document.querySelector("b, i, img")) faults.push("a name became markup");
if (performance.getEntriesByType("resource").length) faults.push("it fetched something");
if (document.documentElement.scrollWidth > innerWidth) faults.push("it is too wide");
const figures = document.querySelectorAll("figure > svg");
for (const svg of figures) {
  const frame = svg.getBoundingClientRect();
  if (frame.height < 10 || !svg.querySelector("svg path, svg text")) faults.push("an empty figure");
  for (const text of svg.querySelectorAll("text")) {
    const box = text.getBoundingClientRect();
    if (box.left < frame.left - 2 || box.right > frame.right + 2 || box.top < frame.top - 2 ||
        box.bottom > frame.bottom + 2) faults.push("cut off: " + text.textContent);
  }
}
document.title = figures.length + " figures " + JSON.stringify(faults);
</script>"""


def sections_of(page):
    assert "could not be drawn" not in page
    for svg in re.findall(r"<svg xmlns.*?</svg></svg>", page):
        assert not re.search(r'"[^"]*\b(nan|inf)\b[^"]*"', svg)
        ElementTree.fromstring(svg)
    return re.findall("<h2>(.*?)</h2>", page)


def page_of(done):
    return (done.folder / "report.html").read_text()


@pytest.mark.parametrize(
    "config, changes, figures",
    [
        ("lambda-phage", [], 9),
        (
            "nile",
            [
                'model.states=["<b>a</b> & 長い名前", "</svg><img src=x>\\"\'"]',
                "validation.folds=2",
            ],
            9,
        ),
        ("casino", ["data.hide_labels=true", "model.states=12", "trainer={max_iterations: 9}"], 12),
        ("compare-trainers", ["repeats=2", "trainer.max_iterations=20"], 5),
    ],
)
def test_in_a_browser(config, changes, figures):
    done = baum.run(f"configs/{config}.yaml", changes)
    Path("page.html").write_text(page_of(done) + INSPECTOR)
    flags = ["--headless", "--no-sandbox", "--disable-gpu", "--disable-background-networking"]
    flags += ["--user-data-dir=profile", "--window-size=1000,800", "--dump-dom"]
    shown = subprocess.run(
        [
            "chromium",
            *flags,
            "--host-resolver-rules=MAP * ~NOTFOUND",
            Path("page.html").absolute().as_uri(),
        ],
        capture_output=True,
        text=True,
        timeout=120,
    ).stdout
    assert re.search("<title>(.*?)</title>", shown)[1] == f"{figures} figures []"


@pytest.mark.parametrize("emission, transition", combinations("dense", "gaussian"))
def test_every_family_gets_its_figures(rng, emission, transition):
    frame_for(rng, 10).to_csv("x.csv", index=False)
    keys, columns = EMISSIONS[emission]
    model = {
        "states": 2,
        "emission": {"type": emission.split(",")[0], **keys},
        "transition": {"type": transition, **TRANSITIONS[transition]},
    }
    done = baum.run(
        {"data": {"train": "x.csv", "columns": columns}, "model": model, "trainer": {"restarts": 2}}
    )
    has_residuals = emission not in ("precomputed", "word")
    assert sections_of(page_of(done)) == [*SECTIONS[: 3 + has_residuals], "Config"]
    sections_of(done.model.report())


def test_so_does_a_family_with_nothing_but_densities(rng):
    @baum.register_emission("waits")
    class Waits(baum.Emission):
        parameters, support = {"rates": "positive"}, (0, np.inf)

        def initial(self, mean, variance):
            return {"rates": 1 / mean}

        def log_densities(self, x):
            return np.log(self.rates.T) - x * self.rates.T

        def statistics(self, x, weights):
            return np.stack([weights.sum(0), x[:, 0] @ weights])

        def update(self, statistics):
            return {"rates": statistics[0] / statistics[1]}

    x = rng.exponential(np.repeat([1, 20, 1, 20], 50))
    page = baum.HMM(2, "waits").fit(x)._repr_html_()
    assert sections_of(page) == SECTIONS and "distribution times its share" in page
    single = baum.HMM(1, "waits").fit(x)
    np.testing.assert_allclose(
        single.residuals(x)[:, 0], stats.norm.ppf(stats.expon(0, x.mean()).cdf(x)), atol=1e-5
    )


def test_a_notebook_shows_the_figures_of_a_run():
    done = baum.run("configs/nile.yaml")
    model = baum.HMM(2, "gaussian", seed=1, data={"columns": ["volume"]})
    assert model._repr_html_() is None
    shown = model.fit(Path("configs/data/nile.csv"))._repr_html_()
    figures = re.findall("<figure.*", shown)
    assert len(figures) == 7 and figures[1:] == re.findall("<figure.*", page_of(done))[1:]
    assert "&lt;svg" in done._repr_html_()
    assert sections_of(pickle.loads(pickle.dumps(model)).report()) == [
        "Training and states",
        "Emissions and stays",
    ]


def test_a_long_sequence_makes_a_small_page_and_is_not_kept_alive(rng):
    x = rng.integers(0, 4, 2_000_000)
    model = baum.HMM(8, "categorical", trainer={"restarts": 1, "max_iterations": 2}).fit(x)
    page = model.report()
    assert "Data" in sections_of(page) and len(page) < 500_000
    watcher = weakref.ref(x)
    del x
    assert watcher() is None and "Data" not in sections_of(model.report())


@pytest.mark.parametrize(
    "x",
    [
        [5.0] * 30,
        [1.0, 2.0],
        [1e-300, 3e-300] * 20,
        [np.nan] * 40 + [1, 2, 4],
        [1e9, 1e9 + 1e-6] * 20,
    ],
)
def test_odd_data(x):
    assert "Data" in sections_of(baum.HMM(2, "gaussian").fit(x).report())
