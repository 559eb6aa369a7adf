"""Figures of a model's held-out scores and calibration. Every name in them is the user's text."""

import pandas as pd
from matplotlib.figure import Figure

from informed_np.report.style import colour, legend, line, panels, plain
from informed_np.report.tables import select

_KNOWLEDGE = {"given": ("with knowledge", "-"), "none": ("without knowledge", ":")}


def held_out_figure(metrics: pd.DataFrame) -> Figure:
    """`nll`, `rmse` and `coverage90` against the number of readings, with a row for each output."""
    groups = list(metrics.groupby("output", sort=False)) if "output" in metrics else [("", metrics)]
    figure, axes = panels(len(groups), 3, (3.5, 3.0))
    labels = {"nll": "nll (nats a point)", "rmse": "root mean square error", "coverage90": "inside the 90% interval"}
    for row, (output, table) in zip(axes, groups, strict=True):
        for ax, (metric, label) in zip(row, labels.items(), strict=True):
            for (model, knowledge), rows in select(table, metric=metric).groupby(["model", "knowledge"], sort=False):
                words, style = _KNOWLEDGE[str(knowledge)]
                line(ax, rows, f"{model} {words}", colour(str(model)), style=style)
            ax.set(ylabel=label, xlabel="readings given", title=plain(output))
        row[2].axhline(0.9, color="black", lw=0.8)
    legend(figure, 4)
    return figure


def calibration_figure(calibration: pd.DataFrame) -> Figure:
    """The intervals' observed coverage against their nominal coverage."""
    figure, ((ax,),) = panels(1, 1, (4.6, 3.8))
    ax.plot([0, 1], [0, 1], color="black", lw=0.8, label="perfect")
    for model, rows in calibration.groupby("model", sort=False):
        line(ax, rows, str(model), colour(str(model)), x="level")
    ax.set(xlabel="the interval's stated probability", ylabel="share of readings inside it")
    legend(figure)
    return figure
