"""Figures that compare many models, or many trainings of one."""

from collections.abc import Mapping, Sequence

import matplotlib
import numpy as np
import pandas as pd
from matplotlib.colors import to_hex
from matplotlib.figure import Figure

from informed_np.experiments.common.figures import NLL, colour
from informed_np.report.style import legend, line, panels
from informed_np.report.tables import select


def by_arm(cells: Mapping[tuple[str, str], tuple[pd.DataFrame, pd.DataFrame]], column: str, label: str = NLL) -> Figure:
    """A panel for each (row, column) key, with a colour for each value of `column`. The second table is dashed."""
    rows, columns = (list(dict.fromkeys(names)) for names in zip(*cells, strict=True))
    figure, axes = panels(len(rows), len(columns), (10.5 / max(len(columns), 1.6), 3.3), sharey="row", sharex=True)
    for (row, title), (solid, dashed) in cells.items():
        ax = axes[rows.index(row), columns.index(title)]
        values = solid[column].unique()
        for value, shade in zip(values, matplotlib.colormaps["viridis"](np.linspace(0, 0.9, len(values))), strict=True):
            line(ax, select(solid, **{column: value}), str(value), to_hex(shade))
            baseline = select(dashed, **{column: value})
            ax.plot(baseline.n_context, baseline.value, "--", color=shade, lw=1)
        ax.set(title=", ".join(filter(None, (row, title))), ylabel=label)
        ax.label_outer()
    legend(figure, 7, title=column)
    return figure


def gains(table: pd.DataFrame, x: str, facet: str | None = None) -> Figure:
    """What knowledge gains over the uninformed baseline, against the study's setting."""
    rows = select(table, metric="nll_gain_over_uninformed")
    groups = list(rows.groupby(facet, sort=False)) if facet else [("", rows)]
    figure, (axes,) = panels(1, len(groups), (10.5 / max(len(groups), 1.6), 3.3), sharey=True)
    for ax, (value, group) in zip(axes, groups, strict=True):
        ax.axhline(0, color="#222222", lw=0.8)
        for model, curve in group.groupby("model", sort=False):
            line(ax, curve, str(model), colour(str(model)), x=x)
        if group[x].min() > 0:
            ax.set_xscale("log")
            ax.minorticks_off()
        ax.set_xticks(group[x].unique(), map(str, group[x].unique()), fontsize="small")
        ax.set(title=f"{facet} = {value}" if facet else "", xlabel=x, ylabel="nll_gain_over_uninformed")
        ax.label_outer()
    legend(figure)
    return figure


def wrong_knowledge(metrics: pd.DataFrame, qualities: Sequence[str]) -> Figure:
    """`nll` for each quality of knowledge beside the uninformed `nll`, and then trust."""
    figure, axes = panels(2, len(qualities), (3.5, 2.9), sharey="row", sharex=True)
    for (top, bottom), quality in zip(axes.T, qualities, strict=True):
        for model, rows in metrics.groupby("model", sort=False):
            color = colour(str(model))
            line(top, select(rows, quality=quality, metric="nll"), str(model), color)
            if model != "conjugate_unguarded":
                line(top, select(rows, quality="none", metric="nll"), f"{model}, no knowledge", color, style=":")
            trust = select(rows, quality=quality, metric="trust")
            if len(trust):
                line(bottom, trust, str(model), color)
        top.set_yscale("symlog", linthresh=2, linscale=3)
        top.set(title=f"{quality} knowledge", ylabel="nll (log scale above 2)")
        top.set_yticks([t for t in (0, 0.5, 1, 1.5, 2, 5, 10, 20) if t < 2 * metrics.value.max()])
        top.yaxis.set_major_formatter("{x:g}")
        bottom.set(ylabel="trust", ylim=(0, 1.02), xlabel="context points")
        top.label_outer()
        bottom.label_outer()
    legend(figure)
    return figure
