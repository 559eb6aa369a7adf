"""`fit` with its default settings against the `gaussian` baseline, on tasks that neither has seen.

    python benchmarks/real_curves.py --data-dir=DIR [--sets=Theoph ...] [--random-fields=5]

The small sets are cross-validated in five folds. With --random-fields the knowledge is that many columns of random
numbers, and the rival is the same model fitted with no knowledge.
"""

import argparse
import dataclasses
import time
from pathlib import Path

import machine
import numpy as np
import pandas as pd
from real_tables import DATA_SETS, DataSet

import informed_np as inp


def task_scores(data: DataSet, informed: bool, seed: int) -> tuple[pd.DataFrame, float]:
    """Each test task's scores by model and knowledge, and the seconds that the first fit took."""
    frames, seconds, knowledge = [], [], data.knowledge if informed else None
    for training, test in data.splits():
        started = time.perf_counter()
        model = inp.fit(training, knowledge=knowledge, seed=seed, **data.arguments)
        seconds.append(time.perf_counter() - started)
        frames.append(model.evaluate(test, knowledge, seed=seed).tasks)
    return pd.concat(frames).set_index(["model", "knowledge", "task"]).sort_index(), seconds[0]


def with_error(values: pd.Series) -> str:
    return f"{values.mean():z.3f} ± {values.sem():.3f}"


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawTextHelpFormatter)
    parser.add_argument("--data-dir", type=Path, required=True)
    parser.add_argument("--sets", nargs="+", choices=DATA_SETS, default=list(DATA_SETS))
    parser.add_argument("--random-fields", type=int, default=0)
    parser.add_argument("--seed", type=int, default=0)
    arguments = parser.parse_args()
    print(machine.describe())

    rows = []
    for name in arguments.sets:
        rng = np.random.default_rng(arguments.seed)
        data = DATA_SETS[name](arguments.data_dir, rng)
        if arguments.random_fields:
            ids = data.knowledge[[data.arguments["task"]]]
            noise = {f"random {field}": rng.normal(size=len(ids)) for field in range(arguments.random_fields)}
            data = dataclasses.replace(data, knowledge=ids.assign(**noise))
        scores, seconds = task_scores(data, True, arguments.seed)
        own = scores.loc["conjugate"].groupby("task").first()  # With the knowledge, unless the model uses none.
        if arguments.random_fields:
            rival, label = task_scores(data, False, arguments.seed)[0].loc["conjugate", "none"], "no knowledge"
        else:
            rival, label = scores.loc["gaussian", "given"], "gaussian"
        row = {"data": name, "test tasks": len(own), "conjugate": own.nll.mean(), label: rival.nll.mean()}
        row |= {"difference": with_error(own.nll - rival.nll), "coverage90": own.coverage90.mean()}
        rows.append(row | {"uninformed": scores.loc["conjugate", "none"].nll.mean(), "fit s": round(seconds)})
    print(pd.DataFrame(rows).round(3).to_string(index=False))


if __name__ == "__main__":
    main()
