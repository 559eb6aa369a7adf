"""Figures that compare many models, or many trainings of one."""

from collections.abc import Mapping

import matplotlib
import numpy as np
import pandas as pd
from matplotlib.colors import to_hex
from matplotlib.figure import Figure

from informed_np.report.score_figures import NLL
from informed_np.report.style import colour, legend, line, panels
from informed_np.report.tables import select


def by_split(metrics: pd.DataFrame, label: str) -> Figure:
    """One metric against context size, with a panel for each split and a line for each model."""
    figure, (axes,) = panels(1, metrics.split.nunique(), (5.2, 4.2))
    for ax, (split, rows) in zip(axes, metrics.groupby("split", sort=False), strict=True):
        for model, own in rows.groupby("model", sort=False):
            name = str(model)
            style = "--" if name.endswith("_ar") else ":" if name.endswith("_independent") else "-"
            line(ax, own, name, colour(name.removesuffix("_independent")), style=style, dots=False)
        if rows.value.abs().max() > 10:
            ax.set_yscale("symlog", linthresh=1, linscale=2)
            ax.yaxis.set_major_formatter("{x:g}")
            ax.set_ylim(bottom=rows.value.min() - 0.1 * max(1, -rows.value.min()))  # Wide bands would reach far below.
            split = f"{split} (log scale past ±1)"
        ax.set(title=split, ylabel=f"{label} (nats a point)", xticks=[1, *range(5, rows.n_context.max() + 1, 5)])
    legend(figure)
    return figure


def by_arm(cells: Mapping[tuple[str, str], tuple[pd.DataFrame, pd.DataFrame]], column: str, label: str = NLL) -> Figure:
    """A panel for each (row, column) key, with a colour for each value of `column`. The second table is dashed."""
    rows, columns = (list(dict.fromkeys(names)) for names in zip(*cells, strict=True))
    figure, axes = panels(len(rows), len(columns), (10.5 / max(len(columns), 1.6), 3.3), sharey="row", sharex=True)
    for (row, title), (solid, dashed) in cells.items():
        ax, values = axes[rows.index(row), columns.index(title)], solid[column].unique()
        for value, shade in zip(values, matplotlib.colormaps["viridis"](np.linspace(0, 0.9, len(values))), strict=True):
            line(ax, select(solid, **{column: value}), str(value), to_hex(shade))
            own = select(dashed, **{column: value})
            ax.plot(own.n_context, own.value, "--", color=shade, lw=1)
        ax.set(title=", ".join(filter(None, (row, title))), ylabel=label)
        ax.label_outer()
    legend(figure, 7, title=column)
    return figure


def gains(table: pd.DataFrame, x: str, facet: str | None = None) -> Figure:
    """What knowledge gains over the uninformed twin, against the study's setting."""
    rows = select(table, metric="nll_gain_over_uninformed")
    groups = list(rows.groupby(facet, sort=False)) if facet else [("", rows)]
    figure, (axes,) = panels(1, len(groups), (10.5 / max(len(groups), 1.6), 3.3), sharey=True)
    for ax, (value, group) in zip(axes, groups, strict=True):
        ax.axhline(0, color="#222222", lw=0.8)
        for model, own in group.groupby("model", sort=False):
            line(ax, own, str(model), colour(str(model)), x=x)
        if group[x].min() > 0:
            ax.set_xscale("log")
            ax.minorticks_off()
        ax.set_xticks(group[x].unique(), map(str, group[x].unique()), fontsize="small")
        ax.set(title=f"{facet} = {value}" if facet else "", xlabel=x, ylabel="nll_gain_over_uninformed")
        ax.label_outer()
    legend(figure)
    return figure
