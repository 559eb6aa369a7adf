"""`fit` past the range of x that it was trained on, against the last reading carried forward.

    python benchmarks/extrapolation.py --data-dir=DIR [--fold=1]

Training sees the first 80% of x, measured by its range or by its quantile. A test task gives its readings there, and
is scored on its later ones. Choose settings on folds 1 and 2. Fold 0 is for the final figure.
"""

import dataclasses

import numpy as np
import pandas as pd
from benchmark import Benchmark
from curve_sets import ours
from curve_sets.sets import LEVELS, Curves, read_set, score

SETS = ("pigs", "infants", "cracks", "lcdb")
SHARE = 0.8


def scores_past(cut: float, training: Curves, test: Curves) -> dict[str, float | pd.Series]:
    """Of the test tasks that have readings on both sides of `cut`. The errors are by task."""
    early = training.readings[training.readings.x <= cut]
    training = dataclasses.replace(training, readings=early).of(pd.Index(early.task.unique(), name="task"))
    ends = test.readings.groupby("task").x.agg(["min", "max"])
    test = dataclasses.replace(test.of(ends.index[(ends["min"] <= cut) & (cut < ends["max"])]), early=cut)
    if test.readings.empty:  # One very long curve can stretch the range past all the others.
        return {"tasks": 0}
    context = test.context("forecast")
    quantiles = ours.fit(training, np.r_[LEVELS, 0.5])(test, context, "forecast")

    targets = test.readings[~context]
    last = test.readings[context].groupby("task").y.last()[targets.task].to_numpy()
    guesses = {"mae": quantiles[:, -1], "last_reading_mae": last}
    errors = {metric: (targets.y - guess).abs().groupby(targets.task).mean() for metric, guess in guesses.items()}
    gain = {"mae_gain": errors["last_reading_mae"] - errors["mae"]}
    return {"tasks": len(test.facts)} | score(lambda *_: quantiles[:, :-1], test, "forecast") | errors | gain


def main() -> None:
    benchmark = Benchmark(__doc__, needs_data=True)
    benchmark.parser.add_argument("--fold", type=int, choices=range(3), default=0)
    arguments = benchmark.parse()
    for name in SETS:
        training, test = read_set(arguments.data_dir / "curves", name, arguments.fold)
        x = training.readings.x
        for by, cut in {"range": x.min() + SHARE * np.ptp(x), "quantile": x.quantile(SHARE)}.items():
            for metric, value in scores_past(cut, training, test).items():
                benchmark.add(metric, value, set=name, by=by)
    benchmark.save()


if __name__ == "__main__":
    main()
