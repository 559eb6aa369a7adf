"""One curve alone: the general model against Chronos-2, on the second half of real curves.

    python benchmarks/lone_curves.py --data-dir=DIR [--picture=FILE] [--fold=1]

Of a fold's tasks with 8 readings or more, the first 40 by id are each cut in half. Chronos-2 takes evenly spaced
readings, so it gets them interpolated to their median step. The prior was chosen on folds 1 and 2.
"""

from importlib.metadata import version
from pathlib import Path

import numpy as np
import pandas as pd
from against_rivals import geometric_mean
from benchmark import Benchmark
from curve_sets import ours
from curve_sets.sets import LEVELS, Curves, Predict, Quantiles, read_set, score

from informed_np.report.style import PALETTE, legend, panels

FEWEST_READINGS, MOST_TASKS = 8, 40
_MOST_STEPS = 256  # Ahead. A longer horizon gets a longer step, which serves Chronos-2 better.


def lone_tasks(folder: Path, name: str, fold: int) -> Curves:
    test = read_set(folder, name, fold, most=None)[1]
    sizes = test.readings.task.value_counts()
    return test.of(pd.Index(sorted(sizes.index[sizes >= FEWEST_READINGS], key=str)[:MOST_TASKS], name="task"))


def chronos() -> Predict:
    from chronos import Chronos2Pipeline

    pipeline = Chronos2Pipeline.from_pretrained("amazon/chronos-2", device_map="cpu")

    def one(task: pd.DataFrame) -> Quantiles:
        given, ahead = task.dropna(subset="y"), task.x[task.y.isna()].to_numpy()
        last, gaps = given.x.max(), np.diff(given.x.unique())
        step = max(np.median(gaps), (ahead.max() - last) / _MOST_STEPS)
        past = last - step * np.arange(int((last - given.x.min()) / step + 1e-6) + 1)[::-1]
        future = last + step * np.arange(1, np.ceil((ahead.max() - last) / step) + 1)
        series = np.interp(past, given.x, given.y).astype(np.float32)
        (found,), _ = pipeline.predict_quantiles([series], len(future), quantile_levels=list(LEVELS.round(2)))
        return np.transpose([np.interp(ahead, future, level) for level in found[0].numpy().T])

    return lambda test, *_: np.concatenate([one(task) for _, task in test.readings.groupby("task", sort=False)])


def draw(examples: dict[str, Curves], methods: dict[str, Predict], path: Path) -> None:
    """Each set's first task."""
    figure, axes = panels(2, len(examples) // 2, (2.4, 2.1))
    for ax, (name, test) in zip(axes.flat, examples.items(), strict=True):
        task = test.of(test.facts.index[:1])
        readings, context = task.readings, task.context("half")
        for (label, predict), colour in zip(methods.items(), PALETTE, strict=False):
            found = predict(task.hidden(context), context, "half")
            ax.fill_between(readings.x[~context], found[:, 0], found[:, -1], color=colour, alpha=0.2, lw=0, label=label)
        ax.plot(readings.x[context], readings.y[context], "o", color="black", ms=3, label="given")
        ax.plot(readings.x[~context], readings.y[~context], "o", mec="black", mfc="none", ms=3, label="to predict")
        ax.set_title(name, fontsize="medium")
    legend(figure)
    figure.savefig(path, dpi=130)


def main() -> None:
    benchmark = Benchmark(__doc__, needs_data=True)
    benchmark.parser.add_argument("--fold", type=int, choices=range(3), default=0)
    benchmark.parser.add_argument("--picture", type=Path)
    arguments = benchmark.parse()
    folder, rows = arguments.data_dir / "curves", []
    published = pd.read_csv(folder / "scores_alone.csv", index_col="set").chronos_2
    methods = {"general": ours.general(), "Chronos-2": chronos()}
    tests = {name: lone_tasks(folder, name, arguments.fold) for name in published.index}
    for name, test in tests.items():
        for method, predict in methods.items():
            rows.append({"set": name, "method": method} | score(predict, test, "half"))
    cells = pd.DataFrame(rows)
    rival = cells[cells.method == "Chronos-2"].set_index("set").crps
    cells["ratio"] = cells.crps / cells.set.map(rival)
    # The sterner measure: in each set, the better of our run of Chronos-2 and the score that comes with the data.
    cells["best_ratio"] = cells.crps / cells.set.map(np.minimum(rival, published) if arguments.fold == 0 else rival)
    for method, own in cells.groupby("method", sort=False):
        for ratio in ("ratio", "best_ratio"):
            benchmark.add(ratio, geometric_mean(own[ratio]), method=method, set="all")
        benchmark.add("coverage90", own.coverage90.mean(), method=method, set="all")
    for cell in cells.itertuples():
        for metric in ("crps", "ratio", "coverage90"):
            benchmark.add(metric, getattr(cell, metric), method=cell.method, set=cell.set)
    if arguments.picture:
        draw(tests, methods, arguments.picture)
    benchmark.save(f"chronos-forecasting {version('chronos-forecasting')}")


if __name__ == "__main__":
    main()
