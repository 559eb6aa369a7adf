"""What one range for the final value gains if it is true, and costs if it is wrong.

    python benchmarks/stated_ranges.py --data-dir=DIR [--fold=1]

A range is half as wide as the standard deviation of training's last readings. A true one holds the task's last reading,
uniformly, and comes with a forecast's readings. A wrong one is centred two deviations above or below it, and comes with
the first two thirds of a simulated growth curve. Choose settings on folds 1 and 2. Fold 0 is for the final figure.
"""

import warnings

import numpy as np
import pandas as pd
from benchmark import Benchmark
from curve_sets import made_up, own_units
from curve_sets.sets import LEVELS, SMOOTH_SETS, Context, Curves

import informed_np as inp


def last_readings(curves: Curves) -> pd.Series:
    return curves.readings.groupby("task").y.last()


def compare(training: Curves, test: Curves, context: Context, centres: pd.Series) -> tuple[pd.DataFrame, pd.Series]:
    """Each task's scores without the range about its centre and with it, and the range's trust."""
    model, half, targets = own_units.fit(training), last_readings(training).std() / 4, test.readings[~context]
    ranges = {task: f"final value between {at - half:.6g} and {at + half:.6g}" for task, at in centres.items()}
    scores = {}
    for case, expect in {"plain": (), "stated": ranges}.items():
        prediction = own_units.predict(model, test, context, expect=expect)
        quantiles = prediction.quantile(LEVELS).T
        scores["crps", case] = own_units.crps(quantiles, targets, "linear")
        scores["coverage90", case] = own_units.coverage90(quantiles, targets)
    return pd.DataFrame(scores), prediction.expectations.trust


def main() -> None:
    benchmark = Benchmark(__doc__, needs_data=True)
    benchmark.parser.add_argument("--fold", type=int, default=0)
    arguments = benchmark.parse()
    warnings.simplefilter("ignore", inp.InputWarning)
    rng, found = np.random.default_rng(arguments.fold), {}
    for name in SMOOTH_SETS:
        training, test = own_units.read(arguments.data_dir / "curves", name, arguments.fold)
        last = last_readings(test)
        centres = last + last_readings(training).std() * rng.uniform(-0.25, 0.25, len(last))
        found[name] = compare(training, test, test.context("forecast"), centres)
    ratios = [scores.crps.stated.mean() / scores.crps.plain.mean() for scores, _ in found.values()]
    benchmark.add("crps_ratio", np.exp(np.log(ratios).mean()), set="all")
    for case in ("plain", "stated"):
        benchmark.add(
            "coverage90",
            np.mean([scores.coverage90[case].mean() for scores, _ in found.values()]),
            set="all",
            case=case,
        )

    training, test = own_units.simulated(made_up.growth(200, rng, 12), 100)
    last = last_readings(test)
    centres = last + 2 * last_readings(training).std() * rng.choice([-1, 1], len(last))
    found["wrong"] = compare(training, test, (test.readings.x < 2 / 3 * made_up.END).to_numpy(), centres)
    for name, (scores, trust) in found.items():
        benchmark.add("crps_ratio", scores.crps.stated.mean() / scores.crps.plain.mean(), set=name)
        benchmark.add("trust", trust.median(), set=name)
        for case in ("plain", "stated"):
            benchmark.add("coverage90", scores.coverage90[case], set=name, case=case)
    benchmark.save()


if __name__ == "__main__":
    main()
