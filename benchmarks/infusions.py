"""`fit` with doses as events: on simulated infusions against NUTS on the true model, and on phenobarbital.

    python benchmarks/infusions.py --data-dir=DIR [--seed=1]

Choose settings on seeds 1 and 2. Seed 0 is for the final figure. NUTS's answers are kept in the cache folder.
"""

import warnings
from pathlib import Path

import numpy as np
import pandas as pd
import resumable
import two_compartments
from benchmark import Benchmark
from curve_sets import own_units
from curve_sets.sets import LEVELS, QUESTIONS, Context, Curves

import informed_np as inp

TRAINING, TEST = 60, 200
UNSEEN = {"between": 2.0, "longer": 8.0}  # Hours. No training patient had an infusion of these lengths.


def patients(seed: int, test: int = TEST) -> tuple[Curves, Curves, pd.DataFrame]:
    readings, events = two_compartments.simulate(TRAINING + test, np.random.default_rng(seed))
    return *own_units.simulated(readings, TRAINING), events


def events_of(curves: Curves, events: pd.DataFrame) -> pd.DataFrame:
    return events[events.task.isin(curves.facts.index)]


def medians(
    model: inp.Model, test: Curves, context: Context, events: pd.DataFrame, x: np.ndarray, *others: pd.DataFrame
) -> list[np.ndarray]:
    """Each patient's median at x, under each of the `others` in place of the events."""
    at = pd.MultiIndex.from_product([test.facts.index, x], names=["task", "x"]).to_frame(index=False)
    actual = own_units.predict(model, test, context, at, events=events)
    return [actual.what_if(events=other).quantile(0.5).reshape(-1, len(x)) for other in others]


def rises(model: inp.Model, test: Curves, context: Context, events: pd.DataFrame, hours: float) -> np.ndarray:
    """Whether each patient's median rises at every one of 64 steps of a single infusion that long."""
    single = events.groupby("task").head(1).assign(duration=hours)
    (curves,) = medians(model, test, context, events, np.linspace(0, hours, 65), single)
    return (np.diff(curves, axis=1) > 0).all(axis=1)


def area_ratios(model: inp.Model, test: Curves, context: Context, events: pd.DataFrame) -> np.ndarray:
    x = two_compartments.HOURS * np.linspace(0, 1, 128) ** 2
    once, twice = medians(model, test, context, events, x, events, events.assign(amount=2 * events.amount))
    return np.trapezoid(twice, x) / np.trapezoid(once, x)


def bayes(training: Curves, test: Curves, events: pd.DataFrame, seed: int) -> dict:
    def measure() -> dict:
        draws, r_hat = two_compartments.population(training.readings, events, seed)
        found = two_compartments.quantiles(draws, test.readings, events, contexts, LEVELS)
        return {"r_hat": r_hat} | {question: each.tolist() for question, each in found.items()}

    contexts = {question: test.context(question) for question in QUESTIONS}
    sizes = "-".join(str(np.flatnonzero(context).sum()) for context in contexts.values())
    return resumable.kept(f"infusions/{seed}-{TRAINING}-{TEST}-{sizes}", [Path(two_compartments.__file__)], measure)


def simulation(benchmark: Benchmark, seed: int) -> None:
    training, test, events = patients(seed)
    exact = bayes(training, test, events, seed)
    benchmark.add("r_hat", exact["r_hat"], set="simulated", question="all")
    model, events = own_units.fit(training, events=events_of(training, events)), events_of(test, events)
    ratios = {"linear": [], "log": []}
    for question in QUESTIONS:
        context, labels = test.context(question), {"set": "simulated", "question": question}
        ours = own_units.predict(model, test, context, events=events).quantile(LEVELS).T
        targets, theirs = test.readings[~context], np.array(exact[question])
        for scale, found in ratios.items():
            found.append(own_units.crps(ours, targets, scale).mean() / own_units.crps(theirs, targets, scale).mean())
            benchmark.add(f"crps_ratio_{scale}", found[-1], **labels)
        benchmark.add("coverage90", own_units.coverage90(ours, targets), **labels)
        benchmark.add("nuts_coverage90", own_units.coverage90(theirs, targets), **labels)
        for name, hours in UNSEEN.items():
            benchmark.add(f"rises_{name}", rises(model, test, context, events, hours).mean(), **labels)
        areas = area_ratios(model, test, context, events)
        for name, summary in {"median": np.median, "least": np.min, "greatest": np.max}.items():
            benchmark.add(f"area_{name}", summary(areas), **labels)
    for scale, found in ratios.items():
        benchmark.add(f"crps_ratio_{scale}", np.exp(np.log(found).mean()), set="simulated", question="all")


def phenobarbital(benchmark: Benchmark, folder: Path, seed: int) -> None:
    doses, scores = pd.read_csv(folder / "phenobarbital" / "doses.csv"), []
    for fold in range(3):
        training, test = own_units.read(folder, "phenobarbital", fold)
        ways = {
            "events": (own_units.fit(training, events=events_of(training, doses), seed=seed), events_of(test, doses)),
            "inputs": (own_units.fit(training, inputs=training.inputs, seed=seed), None),
        }
        for way, (model, events) in ways.items():
            for question in QUESTIONS:
                context = test.context(question, seed)
                quantiles = own_units.predict(model, test, context, events=events).quantile(LEVELS).T
                crps = own_units.crps(quantiles, test.readings[~context], "log")
                scores.append(pd.DataFrame({"way": way, "question": question, "crps": crps}))
    means = pd.concat(scores).pivot_table("crps", "question", "way")
    means.loc["all"] = np.exp(np.log(means).mean())
    for question, row in means.iterrows():
        for metric, value in {"events": row.events, "inputs": row.inputs, "ratio": row.events / row.inputs}.items():
            benchmark.add(f"crps_{metric}", value, set="phenobarbital", question=question)


def main() -> None:
    benchmark = Benchmark(__doc__, needs_data=True)
    benchmark.parser.add_argument("--seed", type=int, default=0)
    arguments = benchmark.parse()
    warnings.simplefilter("ignore", inp.InputWarning)
    simulation(benchmark, arguments.seed)
    phenobarbital(benchmark, arguments.data_dir / "curves", arguments.seed)
    benchmark.save()


if __name__ == "__main__":
    main()
