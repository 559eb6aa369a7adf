"""Forecasts on the real sets from no training task, one, and a few, by CRPS over the general model's.

    python benchmarks/few_tasks.py --data-dir=DIR --other=FILE [--fold=1 --quick]

--other is the pyproject.toml of a checkout of release 0.1, which is fitted to the same three tasks.
"""

import json
import os
import subprocess
import sys
from pathlib import Path

import pandas as pd
from against_rivals import QUICK, geometric_mean
from benchmark import Benchmark
from curve_sets import ours
from curve_sets.sets import read_index, read_set, score
from resumable import kept, library_files

from informed_np import InputError

COUNTS, RELEASES_COUNT = (1, 2, 3, 6, 12), 3
HERE = Path(__file__).parent


def measured(folder: Path, name: str, fold: int, count: int) -> dict:
    """With no task, the general model. That also stands in if so few tasks make the fit refuse the others."""

    def measure() -> dict:
        training, test = read_set(folder, name, fold)
        try:
            return score(ours.fit(training.few(count)) if count else ours.general(), test, "forecast")
        except InputError as error:
            print(f"{name}, {count} task(s): {error}")
            return measured(folder, name, fold, 0) | {"refused": 1}

    sources = [*library_files(), *sorted((HERE / "curve_sets").glob("*.py")), *sorted((folder / name).glob("*.csv"))]
    return kept(f"few_tasks/{name}-{fold}-{count}", sources, measure)


def released(folder: Path, name: str, fold: int, checkout: Path) -> dict:
    def measure() -> dict:
        command = [sys.executable, "-m", "curve_sets.released", folder.resolve(), name, str(fold), str(RELEASES_COUNT)]
        environment = os.environ | {"PYTHONPATH": str(checkout.resolve())}
        return json.loads(subprocess.run(command, cwd=HERE, env=environment, stdout=subprocess.PIPE, check=True).stdout)

    sources = [HERE / "curve_sets" / "released.py", *sorted((folder / name).glob("*.csv"))]
    return kept(f"few_tasks/{name}-{fold}-released", sources, measure)


def main() -> None:
    benchmark = Benchmark(__doc__, needs_data=True)
    benchmark.parser.add_argument("--other", type=Path)
    benchmark.parser.add_argument("--fold", type=int, choices=range(3), default=0)
    benchmark.parser.add_argument("--quick", action="store_true", help=f"Only {', '.join(QUICK)}.")
    arguments = benchmark.parse()
    folder, fold, rows = arguments.data_dir / "curves", arguments.fold, []
    for name in QUICK if arguments.quick else read_index(folder).index:
        scores = {("fit" if count else "general", count): measured(folder, name, fold, count) for count in (0, *COUNTS)}
        if arguments.other:
            scores["release 0.1", RELEASES_COUNT] = released(folder, name, fold, arguments.other.parent)
        for (method, count), own in scores.items():
            ratio = own["crps"] / scores["general", 0]["crps"]
            rows.append({"set": name, "method": method, "tasks": count, "ratio": ratio, "refused": 0} | own)
        print(name, *(f"{row['ratio']:.2f}" for row in rows[-len(scores) :]), flush=True)
    cells = pd.DataFrame(rows)
    for (method, count), own in cells.groupby(["method", "tasks"], sort=False):
        benchmark.add("ratio", geometric_mean(own.ratio), method=method, tasks=count, set="all")
        benchmark.add("coverage90", own.coverage90.mean(), method=method, tasks=count, set="all")
        benchmark.add("refused", own.refused.sum(), method=method, tasks=count, set="all")
        benchmark.add("better", (own.ratio < 1).sum(), method=method, tasks=count, set="all")
    for cell in cells[cells.tasks == RELEASES_COUNT].itertuples():
        benchmark.add("ratio", cell.ratio, method=cell.method, tasks=cell.tasks, set=cell.set)
    benchmark.save()


if __name__ == "__main__":
    main()
