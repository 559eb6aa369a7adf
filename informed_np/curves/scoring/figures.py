"""Figures of a model's held-out scores and calibration. Every name in them is the user's text."""

import pandas as pd
from matplotlib.figure import Figure

from informed_np.curves.columns.columns import Columns
from informed_np.curves.scoring.error_tables import ALL_HORIZONS, horizon_label, output_label, typical_size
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


def forecast_figure(forecasts: pd.DataFrame, columns: Columns) -> Figure:
    """The error against the number of first readings, and then error and coverage against the horizon."""
    figure, axes = panels(len(columns.outputs), 3, (3.5, 3.0))
    n, ahead = typical_size(forecasts.n_context), plain(f"horizon in {horizon_label(columns.axes[0])}")
    for output, (by_size, by_horizon, covered) in enumerate(axes):
        table = select(forecasts, output=columns.outputs[output]) if "output" in forecasts else forecasts
        ranges = select(table[table.horizon != ALL_HORIZONS], n_context=n)
        ranges = ranges.assign(middle=(ranges.horizon_min + ranges.horizon_max) / 2)
        for model in table.model.unique():
            line(by_size, select(table, model=model, metric="mae", horizon=ALL_HORIZONS), model, colour(model))
            for ax, metric in ((by_horizon, "mae"), (covered, "coverage90")):
                line(ax, select(ranges, model=model, metric=metric), model, colour(model), x="middle")
        error = f"error in {plain(output_label(columns, output), 28)}"
        by_size.set(xlabel="first readings given", ylabel=error, ylim=(0, None))
        by_horizon.set(xlabel=ahead, ylabel=error, ylim=(0, None))
        covered.set(xlabel=ahead, ylabel="inside the 90% interval")
        covered.axhline(0.9, color="black", lw=0.8)
        for ax in (by_horizon, covered):
            ax.set_title(f"from the first {n}", fontsize="medium")
    legend(figure)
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
