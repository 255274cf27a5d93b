"""The picture in docs/performance.md."""

import matplotlib as mpl
import numpy as np
from matplotlib.figure import Figure


def plot(ratios, path):
    """`ratios` has, for each workload, how many times faster than its fastest peer each task is."""
    mpl.rcParams.update({"svg.fonttype": "none", "svg.hashsalt": "baum"})
    figure = Figure(figsize=(8, 3.6), layout="constrained")
    axes = figure.subplots()
    tasks = list(next(iter(ratios.values())))
    for place, (task, colour) in enumerate(
        zip(tasks, ("#0072b2", "#e69f00", "#009e73"), strict=True)
    ):
        heights = np.array([row[task] for row in ratios.values()])
        places = np.arange(len(ratios)) + 0.28 * (place - 1)
        bars = axes.bar(places, heights - 1, 0.26, bottom=1, label=task, color=colour)
        axes.bar_label(
            bars,
            [f"{height:.2g}" if height < 10 else f"{height:.0f}" for height in heights],
            fontsize=8,
        )
    axes.set_yscale("log")
    axes.set_yticks([1, 3, 10, 30, 100], ["1×", "3×", "10×", "30×", "100×"])
    axes.minorticks_off()
    axes.set_xticks(range(len(ratios)), ratios, fontsize=9)
    axes.set_ylabel("speed over the faster of\nhmmlearn and dynamax")
    axes.spines[["top", "right"]].set_visible(False)
    axes.legend(frameon=False, ncols=3, loc="upper left")
    figure.savefig(path, metadata={"Date": None, "Creator": None})
