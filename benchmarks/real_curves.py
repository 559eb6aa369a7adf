"""`fit` with its default settings against the `gaussian` baseline, on tasks that neither has seen.

    python benchmarks/real_curves.py --data-dir=DIR [--sets=Theoph ...]

The small sets are cross-validated in five folds.
"""

import numpy as np
import pandas as pd
from benchmark import Benchmark
from real_tables import DATA_SETS, DataSet

import informed_np as inp


def task_scores(data: DataSet, informed: bool, seed: int) -> pd.DataFrame:
    """Each test task's scores, by model and knowledge."""
    frames, knowledge = [], data.knowledge if informed else None
    for training, test in data.splits():
        model = inp.fit(training, knowledge=knowledge, seed=seed, **data.arguments)
        frames.append(model.evaluate(test, knowledge, seed=seed).tasks)
    return pd.concat(frames).set_index(["model", "knowledge", "task"]).sort_index()


def conjugate_scores(scores: pd.DataFrame) -> pd.DataFrame:
    """With the knowledge, whose label `given` sorts first, unless the fitted model uses none."""
    return scores.loc["conjugate"].groupby("task").first()


def main() -> None:
    benchmark = Benchmark(__doc__, needs_data=True)
    benchmark.parser.add_argument("--sets", nargs="+", choices=DATA_SETS, default=list(DATA_SETS))
    benchmark.parser.add_argument("--seed", type=int, default=0)
    arguments = benchmark.parse()

    for name in arguments.sets:
        data = DATA_SETS[name](arguments.data_dir, np.random.default_rng(arguments.seed))
        scores = task_scores(data, True, arguments.seed)
        conjugate, gaussian = conjugate_scores(scores), scores.loc["gaussian", "given"]
        benchmark.add("tasks", len(conjugate), data=name)
        benchmark.add("nll", conjugate.nll, data=name, model="conjugate")
        benchmark.add("nll", gaussian.nll, data=name, model="gaussian")
        benchmark.add("nll", scores.loc["conjugate", "none"].nll, data=name, model="conjugate_uninformed")
        benchmark.add("nll_difference", conjugate.nll - gaussian.nll, data=name)
        benchmark.add("coverage90", conjugate.coverage90, data=name)
    benchmark.save()


if __name__ == "__main__":
    main()
