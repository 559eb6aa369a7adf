"""Do readings that `suggest` plans for a question settle it better than its general advice?

    python benchmarks/planned_readings.py [--seed=1]

Each simulated task has its first two readings, and takes those that are advised. The question is the time to a level.
"""

import warnings

import numpy as np
import pandas as pd
from benchmark import Benchmark
from curve_sets import made_up, own_units

import informed_np as inp

FAMILIES = {"growth": (made_up.growth, 6.0), "decay": (made_up.decay, 20.0)}
TRAINING, TEST, DENSE, COUNTS = 100, 40, 480, (1, 2)


def after_advice(model: inp.Model, curve: pd.DataFrame, context: pd.DataFrame, level: float) -> dict[tuple, float]:
    """The width of the 90% interval and the error of the median, by the advice and the number of readings."""
    question, found = f"time to {level}", {}
    truth = curve.x.to_numpy()[((curve.truth > level) != (curve.truth.iloc[0] > level)).to_numpy()].min(
        initial=made_up.END
    )
    for advice, asked in {"general": (), "question": question}.items():
        planned = model.suggest(context=context, question=asked, count=max(COUNTS)).x.to_numpy()
        readings = curve.iloc[np.abs(curve.x.to_numpy() - planned[:, None]).argmin(axis=1)][["x", "y"]]
        for count in COUNTS:
            answer = model.predict(context=pd.concat([context, readings[:count]])).ask(question)
            low, median, high = answer[["q05", "q50", "q95"]].iloc[0].clip(upper=made_up.END)
            found["width", advice, count], found["error", advice, count] = high - low, abs(median - truth)
    return found


def main() -> None:
    benchmark = Benchmark(__doc__)
    benchmark.parser.add_argument("--seed", type=int, default=0)
    rng = np.random.default_rng(benchmark.parse().seed)
    warnings.simplefilter("ignore", inp.InputWarning)
    for name, (draw, level) in FAMILIES.items():
        dense = draw(TRAINING + TEST, rng, DENSE)
        training, test = own_units.simulated(made_up.thinned(dense, rng), TRAINING)
        model, tasks = own_units.fit(training), test.readings.groupby("task")
        scores = pd.DataFrame(
            after_advice(model, dense[dense.task == task], own[["x", "y"]][:2], level) for task, own in tasks
        )
        for metric, advice, count in scores:
            benchmark.add(metric, scores[metric, advice, count], set=name, advice=advice, readings=count)
    benchmark.save()


if __name__ == "__main__":
    main()
