"""Figures of the weather experiment."""

import textwrap
from collections.abc import Mapping, Sequence

import pandas as pd
from matplotlib.axes import Axes
from matplotlib.figure import Figure

from informed_np.experiments.common.example_curves import Example
from informed_np.experiments.common.figures import NLL, colour, draw_example, knowing
from informed_np.report.style import legend, line, panels, plain
from informed_np.report.tables import select


def scores_figure(metrics: pd.DataFrame) -> Figure:
    """`nll` against context size, with a panel for each kind of knowledge."""
    nll = select(metrics, metric="nll")
    figure, (axes,) = panels(1, nll.knowledge.nunique(), (3.5, 3.1), sharey=True)
    for ax, kind in zip(axes, nll.knowledge.unique(), strict=True):
        for model, rows in nll[(nll.knowledge == kind) | (nll.model == "np")].groupby("model", sort=False):
            line(ax, rows, str(model), colour(str(model)))
        ax.set_title(knowing(kind))
    axes[0].set_ylabel(NLL)
    legend(figure)
    return figure


def day_grid(examples: Mapping[tuple[str, str], Sequence[Example]]) -> Figure:
    """A column for each model and knowledge, and a row for each day."""
    days = len(next(iter(examples.values())))
    figure, axes = panels(days, len(examples), (10.5 / max(len(examples), 3), 1.8), sharex=True, sharey="row")
    for column, ((model, kind), each) in zip(axes.T, examples.items(), strict=True):
        _draw_days(column, each, model, f"{model}, {knowing(kind)}")
    legend(figure)
    return figure


def forecast_grid(forecasts: Sequence[str], examples: Mapping[str, Sequence[Example]]) -> Figure:
    """A row for each day: its forecast, and then what each model made of it."""
    figure, axes = panels(len(forecasts), 1 + len(examples), (3.5, 1.9), sharex=True, sharey="row")
    for ax, forecast in zip(axes[:, 0], forecasts, strict=True):
        ax.text(0, 0.5, textwrap.fill(plain(forecast, 450), 52), fontsize="small", va="center", transform=ax.transAxes)
        ax.set_axis_off()
    for column, (model, each) in zip(axes.T[1:], examples.items(), strict=True):
        _draw_days(column, each, model, model)
        for ax in column:
            ax.set_ylabel("°C")
            ax.tick_params(labelleft=True)
    legend(figure)
    return figure


def pairs_figure(pairs: pd.DataFrame) -> Figure:
    """Each pair is a point, and right if it lies in the shaded quadrant."""
    figure, (axes,) = panels(1, pairs.model.nunique(), (3.5, 3.3), sharex=True, sharey=True)
    reach = 1.1 * pairs[["warming_change", "cooling_change"]].abs().to_numpy().max() + 0.1
    for ax, (model, rows) in zip(axes, pairs.groupby("model", sort=False), strict=True):
        ax.fill_between([0, reach], -reach, 0, color="#009e73", alpha=0.1, lw=0, label="both right")
        ax.axline((0, 0), slope=1, color="black", lw=0.8, label="words ignored")
        ax.plot(rows.warming_change, rows.cooling_change, "o", ms=5, color=colour(str(model)), mec="white", mew=0.5)
        ax.set(title=f"{model}: {rows.right.mean():.0%}", xlabel="change when warming (°C)")
        ax.set(xlim=(-reach, reach), ylim=(-reach, reach))
    axes[0].set_ylabel("change when cooling (°C)")
    legend(figure)
    return figure


def _draw_days(column: Sequence[Axes], examples: Sequence[Example], model: str, title: str) -> None:
    column[0].set_title(title, fontsize="medium")
    for ax, example in zip(column, examples, strict=True):
        draw_example(ax, example, colour(model))
        ax.set(xticks=range(0, 25, 6), xlabel="hour", ylabel="°C")
        ax.label_outer()
