"""What marks on censored readings are worth, and what it is worth to state that y is a count.

    python benchmarks/limits.py --data-dir=DIR [--seed=1]

The seed also picks the fold of the count sets. Choose settings on seeds 1 and 2. Seed 0 is for the final figure.
"""

import warnings
from pathlib import Path

import numpy as np
import pandas as pd
from benchmark import Benchmark
from curve_sets import made_up, own_units
from curve_sets.sets import QUESTIONS, Context, Curves

import informed_np as inp

CENSORED, TAIL = 0.3, 0.75 * made_up.END
COUNT_SETS, KINDS = ("blight", "measles", "retail_text", "deaths_text"), ("count", "positive", "real")
_DATA_SETS, _TRAINING, _TEST, _MOST_COUNT_TASKS = 8, 100, 400, 300
_LEAST_MASS = 1e-7  # Differences of `cdf` resolve nothing smaller. Every method has the same floor.


def treated(curves: Curves, way: str) -> Curves:
    """The censored readings with their `marks`, `dropped`, or `unmarked` and so read as their limits."""
    readings = curves.readings[curves.readings.y_censored == 0] if way == "dropped" else curves.readings
    return own_units.with_readings(curves, readings if way == "marks" else readings.drop(columns="y_censored"))


def predict_treated(model: inp.Model, test: Curves, context: Context, way: str, at: pd.DataFrame) -> inp.Prediction:
    given = test.readings[context & ((test.readings.y_censored == 0) | (way != "dropped"))]
    given = given if way == "marks" else given.drop(columns="y_censored")
    return model.predict(at[["task", "x"]], given if len(given) else None)


def tail_biases(rng: np.random.Generator, ways: tuple[str, ...], test_tasks: int = _TEST) -> pd.Series:
    """By way and question: the median of log(predicted median / true curve), which is 0 for Bayes' answer."""
    whole = made_up.decay(_TRAINING + test_tasks, rng).assign(y_censored=0)
    censored, found = made_up.censored(whole, CENSORED), {}
    for way in ways:
        training, test = own_units.simulated(whole if way == "uncensored" else censored, _TRAINING)
        model, tail = own_units.fit(treated(training, way)), test.readings[test.readings.x > TAIL]
        for question in ("cold", "forecast"):
            medians = predict_treated(model, test, test.context(question), way, tail).quantile(0.5)
            found[way, question] = np.median(np.log(np.maximum(medians, 1e-9) / tail.truth))
    return pd.Series(found)


def decays(benchmark: Benchmark, seed: int) -> None:
    rng, ways = np.random.default_rng(seed), ("marks", "dropped", "unmarked", "uncensored")
    biases = pd.DataFrame([tail_biases(rng, ways) for _ in range(_DATA_SETS)])
    for (way, question), values in biases.items():
        benchmark.add("bias", values, set="decay", way=way, question=question)
    # The ratio of sizes is the sterner one, since biases of opposite signs in two data sets can't cancel in it.
    for metric, sizes in {"bias_ratio": biases.mean().abs(), "size_ratio": biases.abs().mean()}.items():
        for (way, question), size in sizes.items():
            benchmark.add(metric, size / sizes["dropped", question], set="decay", way=way, question=question)


def log_score(prediction: inp.Prediction, targets: pd.DataFrame) -> np.ndarray:
    """A censored target is scored by its mass."""
    y, side = targets.y.to_numpy(), targets.y_censored.to_numpy()
    below = prediction.cdf(y)
    return np.where(side == 0, prediction.log_prob(y), np.log(np.where(side < 0, below, 1 - below).clip(_LEAST_MASS)))


def log_mass(prediction: inp.Prediction, y: np.ndarray) -> np.ndarray:
    return np.log((prediction.cdf(y + 0.5) - prediction.cdf(y - 0.5)).clip(_LEAST_MASS))


def add_scores(benchmark: Benchmark, name: str, scores: dict[tuple[str, str], pd.Series]) -> None:
    """`scores` are by way and question, and then by task. Gains are those of the first way."""
    table = pd.DataFrame(scores)
    ways = table.columns.unique(0)
    for way in ways:
        benchmark.add("log_score", table[way].mean(axis=1), set=name, way=way, question="all")
    for way in ways[1:]:
        gains = table[ways[0]] - table[way]
        for question, values in gains.assign(all=gains.mean(axis=1)).items():
            benchmark.add("gain", values, set=name, way=way, question=question)


def hiv_rebound(benchmark: Benchmark, folder: Path, seed: int) -> None:
    scores = {}
    for fold in range(3):
        training, test = own_units.read(folder, "hiv_rebound", fold)
        for way in ("marks", "unmarked", "dropped"):
            model = own_units.fit(treated(training, way), seed=seed)
            for question in QUESTIONS:
                context = test.context(question, seed)
                targets = test.readings[~context]
                logs = log_score(predict_treated(model, test, context, way, targets), targets)
                scores.setdefault((way, question), []).append(own_units.by_task(logs, targets))
    add_scores(benchmark, "hiv_rebound", {key: pd.concat(parts) for key, parts in scores.items()})


def counts(benchmark: Benchmark, folder: Path, name: str, seed: int) -> None:
    training, test = own_units.read(folder, name, seed % 3)
    training, scores = training.of(training.facts.index[:_MOST_COUNT_TASKS]), {}
    for kind in KINDS:
        model = own_units.fit(training, y_kind=kind, seed=seed)
        for question in QUESTIONS:
            context = test.context(question, seed)
            targets = test.readings[~context]
            logs = log_mass(own_units.predict(model, test, context), targets.y.to_numpy())
            scores[kind, question] = own_units.by_task(logs, targets)
    add_scores(benchmark, name, scores)


def main() -> None:
    benchmark = Benchmark(__doc__, needs_data=True)
    benchmark.parser.add_argument("--seed", type=int, default=0)
    arguments = benchmark.parse()
    warnings.simplefilter("ignore", inp.InputWarning)
    decays(benchmark, arguments.seed)
    hiv_rebound(benchmark, arguments.data_dir / "curves", arguments.seed)
    for name in COUNT_SETS:
        counts(benchmark, arguments.data_dir / "curves", name, arguments.seed)
    benchmark.save()


if __name__ == "__main__":
    main()
