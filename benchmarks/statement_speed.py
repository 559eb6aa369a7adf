"""How long statements and questions take, how far the answers move with the grid, and how much is chance.

    python benchmarks/statement_speed.py [--picture=FILE]

The model is that of the example's cultures. A move is the largest in any mean or quantile, as a share of the 90%
interval. Under statements the grids are compared with many draws, and the usual number of draws is compared with those.
"""

import statistics
import time
from collections.abc import Callable
from pathlib import Path
from unittest import mock

import numpy as np
import pandas as pd
from benchmark import Benchmark

import informed_np as inp
from informed_np.core import limits
from informed_np.curves.quantities import grid
from informed_np.report.page import to_png
from informed_np.report.style import PALETTE, legend, panels

STATEMENTS = ["never falls", "levels off between 1.2 and 1.4", "time to 1 between 10 and 13"]
QUESTIONS = [
    "value at 12", "final value", "peak", "time of peak from 0 to 20", "trough", "time to 0.6", "time above 0.6",
    "area", "mean", "change from 3 to 9", "steepest slope", "time of steepest slope", "slope at 8",
]  # fmt: skip
SENTENCE, REPEATS = "never falls, and levels off between 1.2 and 1.4", 9


def seconds(call: Callable[[], object]) -> float:
    start = time.perf_counter()
    call()
    return time.perf_counter() - start


def draw(model: inp.Model, today: pd.DataFrame, path: Path) -> None:
    hours, (figure, axes) = np.linspace(0, 24, 97), panels(1, 2, (4.4, 3.2), sharey=True)
    for ax, expect in zip(axes.flat, ((), SENTENCE), strict=True):
        low, median, high = model.predict(hours, today, expect=expect).quantile([0.05, 0.5, 0.95])
        ax.fill_between(hours, low, high, color=PALETTE[0], alpha=0.18, lw=0, label="90% interval of a reading")
        ax.plot(hours, median, color=PALETTE[0], label="median")
        ax.plot(today.hour, today.density, "o", color="black", mec="white", label="readings")
        ax.set_title(f"and “{SENTENCE}”" if expect else "three readings", fontsize="medium")
        ax.set(xlabel="hour", ylabel="" if expect else "density", xticks=range(0, 25, 6))
    axes[0, 1].plot([24, 24], [1.2, 1.4], color=PALETTE[1], marker="_", ms=9, mew=1.6, label="the stated range")
    legend(figure)
    path.write_bytes(to_png(figure))


def main() -> None:
    benchmark, tables = Benchmark(__doc__), inp.example_tables()
    benchmark.parser.add_argument("--picture", type=Path, help="draw the band before and after one sentence")
    model = inp.fit(tables["readings"], task="culture", x="hour", y="density", knowledge=tables["facts"])

    def predict(expect: list[str], **options: int) -> inp.Prediction:
        return model.predict(None, tables["today"], {"temperature": 30, "medium": "lactose"}, expect=expect, **options)

    calls = {
        "three statements": lambda: predict(STATEMENTS).to_frame(),
        "one statement": lambda: predict(STATEMENTS[:1]).to_frame(),
        "three questions": lambda: predict([]).ask("time to 1", "area", "peak above 1.5"),
        "suggest for a question": lambda: model.suggest(context=tables["today"], question="time to 1"),
    }
    for name, call in calls.items():
        benchmark.add("seconds", seconds(call), case=name, run="first")
        benchmark.add("seconds", statistics.median(seconds(call) for _ in range(REPEATS)), case=name, run="warm")

    def answers(expect: list[str], **options: int) -> np.ndarray:
        return predict(expect, **options).ask(*QUESTIONS)[["mean", "q05", "q50", "q95"]].to_numpy()

    def largest_move(found: np.ndarray, other: np.ndarray) -> float:
        """A quantity with no interval, as the peak's time is on a rising curve, is left out."""
        widths = found[:, 3:] - found[:, 1:2]
        return np.max(np.abs(other - found) / np.where(widths > 0, widths, np.inf))

    many = {"draws": limits.DRAWS[1]}
    for case, (expect, options) in {"none": ([], {}), "three statements": (STATEMENTS, many)}.items():
        found = answers(expect, **options)
        with mock.patch.multiple(grid, LEAST_POINTS=2 * grid.LEAST_POINTS, POINTS_A_NODE=2 * grid.POINTS_A_NODE):
            benchmark.add("grid_move", largest_move(found, answers(expect, **options)), case=case)
        benchmark.add("draws_move", largest_move(answers(expect, **many), answers(expect)), case=case)
    if benchmark.parse().picture:
        draw(model, tables["today"], benchmark.parse().picture)
    benchmark.save()


if __name__ == "__main__":
    main()
