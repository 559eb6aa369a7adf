"""`fit` against a mixed model, GPBoost and LightGBM on real sets of curves, by CRPS over the best rival's.

    python benchmarks/against_rivals.py --data-dir=DIR [--picture=FILE] [--fold=1 --quick]

Choose settings on folds 1 and 2. Fold 0 is for the final figure. Each method's scores on each set are kept in the
user's cache folder until its code or the data changes, so an interrupted run goes on where it stopped.
"""

import importlib
import time
from importlib.metadata import version
from pathlib import Path

import numpy as np
import pandas as pd
from benchmark import Benchmark
from curve_sets.sets import QUESTIONS, read_index, read_set, score
from matplotlib.ticker import NullLocator
from resumable import kept, library_files

from informed_np.report.style import PALETTE, legend, panels

MODULES = {"fit": "ours", "mixed": "mixed", "gpboost": "boosted_process", "lightgbm": "quantile_trees"}
QUICK = ("warfarin", "pigs", "bacteria", "grass_co2", "cracks", "coating", "measles", "taskset")


def measured(method: str, folder: Path, name: str, fold: int) -> dict:
    """The seconds that a fit takes, and its scores on each question."""
    module = importlib.import_module(f"curve_sets.{MODULES[method]}")
    here = Path(__file__).parent / "curve_sets"
    code = [here / f"{part}.py" for part in (MODULES[method], "sets", "parts")]
    code += library_files() if method == "fit" else []

    def measure() -> dict:
        training, test = read_set(folder, name, fold)
        started = time.perf_counter()
        predict = module.fit(training)
        seconds = time.perf_counter() - started
        return {"seconds": seconds} | {question: score(predict, test, question) for question in QUESTIONS}

    return kept(f"against_rivals/{name}-{fold}-{method}", [*code, *sorted((folder / name).glob("*.csv"))], measure)


def with_published(cells: pd.DataFrame, folder: Path) -> pd.DataFrame:
    """`published` is the ratio to the best of the rivals' scores that come with the data, which are of fold 0."""
    best = pd.read_csv(folder / "scores.csv", index_col=["set", "question"])[list(MODULES)[1:]].min(axis=1)
    return cells.assign(published=cells.crps / best[pd.MultiIndex.from_frame(cells[["set", "question"]])].to_numpy())


def with_ratios(cells: pd.DataFrame) -> pd.DataFrame:
    best = cells[cells.method != "fit"].groupby(["set", "question"]).crps.min().rename("best")
    return cells.join(best, on=["set", "question"]).eval("ratio = crps / best")


def geometric_mean(values: pd.Series) -> float:
    return float(np.exp(np.log(values).mean(skipna=False)))


def draw(cells: pd.DataFrame, path: Path) -> None:
    order = cells[cells.method == "fit"].groupby("set").ratio.agg(geometric_mean).sort_values(ascending=False).index
    figure, axes = panels(1, len(QUESTIONS), (3.4, 1 + 0.22 * len(order)), sharey=True, sharex=True)
    for ax, question in zip(axes.flat, QUESTIONS, strict=True):
        ax.axvline(1, color="black", lw=0.8)
        for method, colour in reversed(list(zip(MODULES, PALETTE, strict=False))):
            ratios = cells[(cells.method == method) & (cells.question == question)].set_index("set").ratio[order]
            style = {"marker": "o", "ms": 6} if method == "fit" else {"marker": "|", "ms": 7, "mew": 1.5}
            ax.plot(ratios.clip(0.25, 4), order, ls="", color=colour, label=method, clip_on=False, **style)
        ax.set(xscale="log", xlim=(0.25, 4), title=question, xlabel="CRPS over the best rival's")
        ax.set_xticks([0.25, 0.5, 1, 2, 4], ["≤ ¼", "½", "1", "2", "≥ 4"])
        ax.xaxis.set_minor_locator(NullLocator())
    legend(figure)
    figure.savefig(path, dpi=130)


def main() -> None:
    benchmark = Benchmark(__doc__, needs_data=True)
    benchmark.parser.add_argument("--fold", type=int, choices=range(3), default=0)
    benchmark.parser.add_argument("--quick", action="store_true", help=f"Only {', '.join(QUICK)}.")
    benchmark.parser.add_argument("--picture", type=Path)
    arguments = benchmark.parse()
    folder, rows = arguments.data_dir / "curves", []
    for name in QUICK if arguments.quick else read_index(folder).index:
        for method in MODULES:
            result = measured(method, folder, name, arguments.fold)
            print(f"{name}, {method}: {result['seconds']:.1f} s", flush=True)
            shared = {"set": name, "method": method, "seconds": result["seconds"]}
            rows += [shared | {"question": question} | result[question] for question in QUESTIONS]
    cells = with_published(with_ratios(pd.DataFrame(rows)), folder)
    ratios = ("ratio", "published") if arguments.fold == 0 else ("ratio",)
    for method, own in cells.groupby("method", sort=False):
        for question, part in [("all", own), *own.groupby("question", sort=False)]:
            for ratio in ratios:
                benchmark.add(ratio, geometric_mean(part[ratio]), method=method, set="all", question=question)
        benchmark.add("coverage90", own.coverage90.mean(), method=method, set="all", question="all")
        benchmark.add("seconds", own.seconds.median(), method=method, set="all", question="all")
    for cell in cells.itertuples():
        for metric in ("crps", *ratios, "coverage90") if cell.method == "fit" else ("crps",):
            benchmark.add(metric, getattr(cell, metric), method=cell.method, set=cell.set, question=cell.question)
    if arguments.picture:
        draw(cells, arguments.picture)
    benchmark.save(f"GPBoost {version('gpboost')}", f"LightGBM {version('lightgbm')}")


if __name__ == "__main__":
    main()
