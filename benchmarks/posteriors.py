"""`predict` against Bayes' rule on the fitted model's own prior: with counts, censored readings, slips and none.

    python benchmarks/posteriors.py [--seed=1]

Intervals are judged by importance sampling, and the first tasks by NUTS too. Slips are judged by trying every set of
them. Choose settings on seeds 1 and 2. Seed 0 is for the final figure.
"""

import warnings
from collections.abc import Iterator
from typing import NamedTuple

import dense_bayes
import numpy as np
import pandas as pd
from benchmark import Benchmark
from curve_sets import made_up

import informed_np as inp

# The sizes of context. `rare_slips` has clean training curves, so that its prior expects hardly any.
CASES = {"exact": (6, 20), "counts": (6, 20), "censored": (6, 20), "slips": (3, 8), "rare_slips": (3, 8)}
TRAINING, TASKS, TARGETS = 100, 60, 4
_NUTS_TASKS, _DRAWS = 8, 1000


class Task(NamedTuple):
    """`ours` are the targets' log scores from `predict`, in standardised units."""

    prior: dense_bayes.Mixture
    context: dense_bayes.Ends
    targets: dense_bayes.Ends
    ours: dense_bayes.LogScores
    given: pd.DataFrame


def fitted(case: str, rng: np.random.Generator) -> tuple[inp.Model, pd.DataFrame]:
    """With its training readings. The kind real has no bounds, near which a reading would become an interval."""
    readings = (made_up.counts if case == "counts" else made_up.decay)(TRAINING, rng)
    readings = made_up.censored(readings, 0.4) if case == "censored" else readings
    readings = made_up.slipped(readings, rng) if case == "slips" else readings
    return inp.fit(readings, task="task", x="x", y="y", y_kind="count" if case == "counts" else "real"), readings


def new_readings(case: str, training: pd.DataFrame, size: int, count: int, rng: np.random.Generator) -> pd.DataFrame:
    """Each task's context, drawn at random, and then its targets."""
    readings = (made_up.counts if case == "counts" else made_up.decay)(20 * count, rng, size + TARGETS)
    readings = readings.sample(frac=1, random_state=rng).sort_values("task", kind="stable", ignore_index=True)
    readings = readings.assign(given=readings.groupby("task").cumcount() < size, y_censored=0)
    is_kept = readings.x.between(training.x.min(), training.x.max()).groupby(readings.task).all()
    if case == "censored":
        limit = training.y.min()
        readings = readings.assign(y=readings.y.clip(limit), y_censored=-(readings.y < limit).astype(int))
        is_kept &= (readings.y_censored < 0)[readings.given].groupby(readings.task).mean().between(0.3, 0.5)
    elif case == "counts":
        is_kept &= (readings.y == 0)[readings.given].groupby(readings.task).any()
    elif case != "exact":
        readings = readings.assign(y=made_up.slipped(readings, rng).y.where(readings.given, readings.y))
    return readings[readings.task.isin(is_kept.index[is_kept][:count])].reset_index(drop=True)


def tasks(case: str, model: inp.Model, readings: pd.DataFrame) -> Iterator[Task]:
    y, given, half = readings.y.to_numpy(), readings.given.to_numpy(), 0.5 * (case == "counts")
    is_open = (readings.y_censored.to_numpy() < 0) | (y == 0)
    low, high = (dense_bayes.standardised(model, end) for end in (y - half, y + half))
    ends = np.c_[np.where(is_open, -np.inf, low), high]
    prediction = model.predict(readings[~given][["task", "x"]], readings[given], slip_guard="slips" in case)
    ours, held = np.zeros(len(y)), y[~given]
    ours[~given] = prediction.log_prob(held)
    if case != "counts":
        ours[~given] -= np.log(dense_bayes.slope(model, held))
        ours[~given & is_open] = np.log(prediction.cdf(held)[is_open[~given]])
    for rows in readings.groupby("task").indices.values():
        context, targets = rows[given[rows]], rows[~given[rows]]
        prior = dense_bayes.Mixture.of(model, readings.x.to_numpy()[rows])
        yield Task(prior, ends[context], ends[targets], ours[targets], readings.iloc[context])


def truth(case: str, model: inp.Model, task: Task, rng: np.random.Generator) -> dense_bayes.LogScores:
    if case in ("counts", "censored"):
        return dense_bayes.by_importance(*task[:3], _DRAWS, rng)
    if case == "exact":
        return dense_bayes.closed_form(*task[:3])
    as_slips = dense_bayes.log_slips(model, task.given.x.to_numpy(), task.given.y.to_numpy())
    return dense_bayes.by_enumeration(*task[:3], as_slips, float(model._fitted.learner.slip_share))


def main() -> None:
    benchmark = Benchmark(__doc__)
    benchmark.parser.add_argument("--seed", type=int, default=0)
    seed = benchmark.parse().seed
    warnings.simplefilter("ignore", inp.InputWarning)

    def add(differences: np.ndarray, **labels: object) -> None:
        benchmark.add("difference", differences.mean(axis=1), **labels)
        benchmark.add("absolute_difference", np.abs(differences).mean(axis=1), **labels)

    for case, sizes in CASES.items():
        rng = np.random.default_rng(seed)
        model, training = fitted(case, rng)
        for size in sizes:
            found = list(tasks(case, model, new_readings(case, training, size, TASKS, rng)))
            ours, true = np.array([task.ours for task in found]), np.array([truth(case, model, t, rng) for t in found])
            add(ours - true, case=case, context=size, pair="predict-truth")
            if case in ("counts", "censored"):
                nuts = np.array([dense_bayes.by_nuts(*task[:3], seed) for task in found[:_NUTS_TASKS]])
                add(ours[:_NUTS_TASKS] - nuts, case=case, context=size, pair="predict-nuts")
                add(true[:_NUTS_TASKS] - nuts, case=case, context=size, pair="truth-nuts")
    benchmark.save()


if __name__ == "__main__":
    main()
