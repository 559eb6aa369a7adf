"""How often the 90% intervals of `ask` hold the peak, the area and the time to a level.

    python benchmarks/answers.py --data-dir=DIR [--seed=1]

A simulated task is given its first three readings or three at random, and is held to its true curve. A real one is
scored as `evaluate --question` does, on each fold in turn. The level is the median of training's readings in the later
half of x. A tie, as when neither the truth nor a drawn curve gets there, counts at random.
"""

import warnings

import numpy as np
import pandas as pd
from benchmark import Benchmark
from curve_sets import made_up, own_units
from curve_sets.sets import SMOOTH_SETS, Curves

import informed_np as inp

FAMILIES = {"growth": made_up.growth, "decay": made_up.decay, "pulse": made_up.pulse}
QUESTIONS = ("peak", "area", "time to {level}")
TRAINING, TEST, DENSE = 100, 150, 480


def level_of(training: Curves) -> float:
    readings = training.readings
    return float(f"{readings.y[readings.x >= readings.x.median()].median():.4g}")


def truths(curve: pd.DataFrame, start: float, end: float, level: float) -> pd.Series:
    x = np.linspace(start, end, 2000)
    y = np.interp(x, curve.x, curve.truth)
    crossed = np.flatnonzero((y > level) != (y[0] > level))
    return pd.Series([y.max(), np.trapezoid(y, x), x[crossed[0]] if len(crossed) else np.inf], QUESTIONS)


def simulated_coverage(name: str, rng: np.random.Generator) -> dict[str, pd.DataFrame]:
    dense = FAMILIES[name](TRAINING + TEST, rng, DENSE)
    training, test = own_units.simulated(made_up.thinned(dense, rng), TRAINING)
    model, level, (start, end) = own_units.fit(training), level_of(training), (0.0, made_up.END)
    true = dense.groupby("task").apply(truths, start, end, level).loc[test.facts.index].to_numpy()
    at, found = (
        pd.MultiIndex.from_product([test.facts.index, [start, end]], names=["task", "x"]).to_frame(index=False),
        {},
    )
    for given, question in {"first": "forecast", "random": "fill"}.items():
        answers = own_units.predict(model, test, test.context(question), at).ask(
            *(q.format(level=level) for q in QUESTIONS)
        )
        low, high, chance = (answers[column].to_numpy().reshape(true.shape) for column in ("q05", "q95", "probability"))
        rank = rng.uniform(np.nan_to_num(chance), 1)
        inside = np.where(np.isinf(true), (rank >= 0.05) & (rank <= 0.95), (low <= true) & (true <= high))
        found[given] = pd.DataFrame(inside, columns=QUESTIONS)
    return found


def real_coverage(training: Curves, test: Curves) -> pd.DataFrame:
    model, questions = own_units.fit(training), [each.format(level=level_of(training)) for each in QUESTIONS]
    facts = test.facts if test.facts.shape[1] else None
    scores = {
        given: model.evaluate(test.readings, facts, given=given, question=questions).questions
        for given in ("first", "random")
    }
    return pd.concat(scores, names=["given"]).reset_index("given").query("metric == 'coverage90'")


def main() -> None:
    benchmark = Benchmark(__doc__, needs_data=True)
    benchmark.parser.add_argument("--seed", type=int, default=0)
    arguments = benchmark.parse()
    warnings.simplefilter("ignore", inp.InputWarning)
    for name in FAMILIES:
        runs = [pd.concat(simulated_coverage(name, np.random.default_rng([arguments.seed, run]))) for run in range(3)]
        for (given, question), inside in pd.concat(runs).groupby(level=0).mean().stack().items():
            benchmark.add("coverage90", inside, set=name, given=given, question=question.split()[0])
        benchmark.add("tasks", len(runs) * TEST, set=name)
    for name in SMOOTH_SETS:
        scores = pd.concat(
            real_coverage(*own_units.read(arguments.data_dir / "curves", name, fold)) for fold in range(3)
        )
        for (given, question), rows in scores.groupby(["given", scores.question.str.split().str[0].to_numpy()]):
            benchmark.add(
                "coverage90", np.average(rows.value, weights=rows.n_tasks), set=name, given=given, question=question
            )
        benchmark.add("tasks", rows.n_tasks.sum(), set=name)
    benchmark.save()


if __name__ == "__main__":
    main()
