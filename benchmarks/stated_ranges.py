"""What one range for the final value gains if it is true, and costs if it is wrong, and what a stated shape does.

    python benchmarks/stated_ranges.py --data-dir=DIR [--fold=1]

A range is half as wide as the standard deviation of training's last readings. A true one holds the task's last reading,
uniformly, and comes with a forecast's readings. A wrong one is centred two deviations above or below it, and comes with
the first two thirds of a simulated growth curve. Choose settings on folds 1 and 2. Fold 0 is for the final figure.
"""

import dataclasses
import warnings

import numpy as np
import pandas as pd
from benchmark import Benchmark
from curve_sets import made_up, own_units
from curve_sets.sets import LEVELS, SMOOTH_SETS, Context, Curves, Quantiles
from scipy import special

import informed_np as inp

SHAPES = dict.fromkeys(("pigs", "infants", "bacteria", "cracks"), "never falls")
SHAPES |= {"battery": "never rises", "warfarin": "has one peak"}
CASES, EXACT_DRAWS = ("plain", "stated"), 400_000


def last_readings(curves: Curves) -> pd.Series:
    return curves.readings.groupby("task").y.last()


def ranges(centres: pd.Series, training: Curves) -> dict[str, str]:
    half = last_readings(training).std() / 4
    return {task: f"final value between {at - half:.6g} and {at + half:.6g}" for task, at in centres.items()}


def compare(
    training: Curves, test: Curves, context: Context, expect: str | dict[str, str]
) -> tuple[pd.DataFrame, pd.Series]:
    """Each task's scores without its statement and with it, and the statement's trust."""
    model, targets = own_units.fit(training), test.readings[~context]
    plain, stated = (own_units.predict(model, test, context, expect=each) for each in ((), expect))
    quantiles = {"plain": plain.quantile(LEVELS).T, "stated": stated.quantile(LEVELS).T}
    return scored(quantiles, targets), stated.expectations.trust


def scored(quantiles: dict[str, Quantiles], targets: pd.DataFrame) -> pd.DataFrame:
    crps = {("crps", case): own_units.crps(each, targets, "linear") for case, each in quantiles.items()}
    return pd.DataFrame(
        crps | {("coverage90", case): own_units.coverage90(each, targets) for case, each in quantiles.items()}
    )


def cultures() -> tuple[Curves, Curves]:
    tables = inp.example_tables(300)
    training, test = own_units.simulated(tables["readings"].set_axis(["task", "x", "y"], axis=1), 200)
    facts = tables["facts"].set_index("culture").rename_axis("task")
    return tuple(dataclasses.replace(part, facts=facts.loc[part.facts.index]) for part in (training, test))


def by_exact_bayes(
    test: Curves, context: Context, centres: pd.Series, half: float, rng: np.random.Generator
) -> tuple[pd.DataFrame, pd.Series]:
    """As `compare`, by weighting draws of the generator with the readings' likelihood and the statement's."""
    parameters, targets, quantiles, trust = made_up.growth_parameters(EXACT_DRAWS, rng), test.readings[~context], [], {}
    final = made_up.logistic(parameters, np.array([made_up.END]))[:, 0]
    for task, own in test.readings.assign(given=context).groupby("task"):
        logs = np.log(made_up.logistic(parameters, own.x.to_numpy()))
        plain = special.softmax(
            -((logs - np.log(own.y.to_numpy())) ** 2 @ own.given.to_numpy()) / (2 * made_up.GROWTH_NOISE**2)
        )
        inside = np.abs(final - centres[task]) < half
        right = 0.95 * plain * inside / max(inside.mean(), 1 / EXACT_DRAWS)
        trust[task], chosen = right.sum() / (right.sum() + 0.05), []
        for weights in (plain, right + 0.05 * plain):
            drawn = logs[rng.choice(EXACT_DRAWS, 4000, p=weights / weights.sum())][:, ~own.given.to_numpy()]
            chosen.append(np.quantile(rng.lognormal(drawn, made_up.GROWTH_NOISE), LEVELS, axis=0).T)
        quantiles.append(chosen)
    return scored(dict(zip(CASES, map(np.concatenate, zip(*quantiles, strict=True)), strict=True)), targets), pd.Series(
        trust
    )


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
        found[name] = compare(training, test, test.context("forecast"), ranges(centres, training))
    ratios = [scores.crps.stated.mean() / scores.crps.plain.mean() for scores, _ in found.values()]
    benchmark.add("crps_ratio", np.exp(np.log(ratios).mean()), set="all")
    for case in CASES:
        benchmark.add(
            "coverage90",
            np.mean([scores.coverage90[case].mean() for scores, _ in found.values()]),
            set="all",
            case=case,
        )

    for name, text in SHAPES.items():
        training, test = own_units.read(arguments.data_dir / "curves", name, arguments.fold)
        test = test.of(test.facts.index[:60])
        found[f"shape_{name}"] = compare(training, test, test.context("forecast"), text)

    growth = own_units.simulated(made_up.growth(300, rng, 12), 100)
    for name, (training, test) in {"wrong": growth, "wrong_cultures": cultures()}.items():
        last = last_readings(test)
        centres = last + 2 * last_readings(training).std() * rng.choice([-1, 1], len(last))
        context = (test.readings.x < 2 / 3 * made_up.END).to_numpy()
        found[name] = compare(training, test, context, ranges(centres, training))
        if name == "wrong":
            found["wrong_exact"] = by_exact_bayes(test, context, centres, last_readings(training).std() / 4, rng)
    for name, (scores, trust) in found.items():
        benchmark.add("crps_ratio", scores.crps.stated.mean() / scores.crps.plain.mean(), set=name)
        benchmark.add("trust", trust.median(), set=name)
        for case in CASES:
            benchmark.add("coverage90", scores.coverage90[case], set=name, case=case)
    benchmark.save()


if __name__ == "__main__":
    main()
