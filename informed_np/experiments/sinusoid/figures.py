"""Figures of the main sinusoid experiment: scores against the context size, and sampled curves."""

from collections.abc import Mapping, Sequence

import numpy as np
import pandas as pd
from matplotlib.figure import Figure

from informed_np.experiments.common.example_curves import Example
from informed_np.experiments.common.figures import NLL, colour, draw_examples, knowing
from informed_np.report.style import PALETTE, legend, line, panels
from informed_np.report.tables import select


def value_of_knowledge(metrics: pd.DataFrame, summary: pd.DataFrame, models: Sequence[str]) -> Figure:
    """For each model, `nll` by pattern; then each pattern's relative ΔAUC and plain gain."""
    patterns = [pattern for pattern in metrics.knowledge.unique() if pattern != "none"]
    figure, _ = panels(1, 1, (10.5, 6.0))
    figure.clear()
    top, bottom = figure.subfigures(2, 1, squeeze=False)[:, 0]
    for ax, model in zip(top.subplots(1, len(models), sharey=True, squeeze=False)[0], models, strict=True):
        rows = select(metrics, model=model, metric="nll")
        for pattern, color in zip(["none", *patterns], ["#222222", *PALETTE], strict=False):
            line(ax, select(rows, knowledge=pattern), knowing(pattern), color)
        if "np" in metrics.model.values:
            line(ax, select(metrics, model="np", metric="nll"), "np", "#888888", style=":")
        ax.set(title=model, ylabel=NLL)
        ax.label_outer()
    top.legend(*ax.get_legend_handles_labels(), loc="outside lower center", ncols=8, frameon=False, fontsize="small")

    bars = [("rel_delta_auc", 100, "relative ΔAUC of nll_paper (%)"), ("nll_gain", -1, "change in mean nll")]
    for ax, (metric, scale, label) in zip(bottom.subplots(1, 2), bars, strict=True):
        for index, model in enumerate(models):
            rows = select(summary, model=model, metric=metric).set_index("knowledge").loc[patterns]
            x = np.arange(len(patterns)) + 0.8 * ((index + 0.5) / len(models) - 0.5)
            error = 2 * abs(scale) * rows.stderr
            width = 0.8 / len(models)
            ax.bar(x, scale * rows.value, width, yerr=error, color=colour(model), ecolor="#999", label=model)
        ax.set(xticks=range(len(patterns)), xticklabels=patterns, xlabel="revealed", ylabel=label)
    bottom.legend(*ax.get_legend_handles_labels(), loc="outside lower center", ncols=5, frameon=False)
    for ax in figure.axes:
        ax.spines[["top", "right"]].set_visible(False)
    return figure


def under_shift(metrics: pd.DataFrame, by_b: pd.DataFrame, training_b: np.ndarray) -> Figure:
    """`nll` on training and test tasks, and without context by the test task's b."""
    figure, ((left, right),) = panels(1, 2, (5.2, 3.8))
    for model, rows in select(metrics[metrics.model != "nuts"], metric="nll").groupby("model", sort=False):
        best = rows.knowledge.iloc[-1]
        label = f"{model}, {knowing(best)}"
        line(left, select(rows, knowledge=best, split="test"), label, colour(str(model)))
        line(left, select(rows, knowledge=best, split="train"), "_", colour(str(model)), style=":")
        line(right, select(by_b, model=model, knowledge=best), label, colour(str(model)), x="bin")
    left.set(ylabel=NLL, title="Test tasks (solid) and training tasks (dotted)")
    right.set(xlabel="b", ylabel=NLL, title="Test tasks with no context")
    histogram = right.twinx()
    histogram.hist(training_b, bins=30, color="#c9d1db", alpha=0.6, label="b in training")
    histogram.set_axis_off()
    right.set(zorder=1, facecolor="none")
    legend(figure)
    return figure


def example_grid(examples: Mapping[str, Mapping[str, Example]], model: str) -> Figure:
    """A row for each outer key, and a column for each inner key."""
    columns = len(next(iter(examples.values())))
    figure, axes = panels(len(examples), columns, (10.5 / max(columns, 3), 1.9), sharex=True, sharey=True)
    draw_examples(axes, examples, model)
    legend(figure)
    return figure


def uncertainty_figure(examples: Mapping[str, Mapping[str, Example]], reductions: pd.DataFrame) -> Figure:
    """A row for each model: curves under each kind of information, then the epistemic uncertainty that each removes."""
    columns = len(next(iter(examples.values()))) + 1
    figure, axes = panels(len(examples), columns, (2.7, 2.3), sharex=True)
    for ax in axes[:, :-1].flat:
        ax.sharey(axes[0, 0])
    draw_examples(axes[:, :-1], examples)
    for row, model in zip(axes, examples, strict=True):
        row[-1].sharey(axes[0, -1])
        informed = select(reductions, model=model).groupby("given", sort=False)
        for (given, rows), color in zip(informed, PALETTE[2:], strict=False):
            row[-1].plot(rows.x, rows.reduction, color=color, label=given)
        row[-1].set_ylabel("nats")
    axes[0, -1].set_title("epistemic uncertainty removed", fontsize="medium")
    for ax in axes[-1]:
        ax.set_xlabel("x")
    legend(figure, 6)
    return figure
