"""What slipped decimals cost in a context, in training and in both, and what the guard costs on clean data.

    python benchmarks/slips.py --data-dir=DIR [--seed=1]

Each reading slips with a chance of one in seven, to ten times its value or a tenth. Targets are always clean, and real
sets are pooled over their three folds. In the case `removed`, an oracle takes the slips out of the context.
Choose settings on seeds 1 and 2. Seed 0 is for the final figure.
"""

import contextlib
import re
import warnings
from collections.abc import Iterator

import numpy as np
import pandas as pd
from benchmark import Benchmark
from curve_sets import made_up, own_units
from curve_sets.sets import LEVELS, Curves, read_index

import informed_np as inp

QUESTIONS = ("forecast", "fill")
SIMULATED = {"growth": (made_up.growth, "linear"), "decay": (made_up.decay, "log")}
REAL = ("warfarin", "mavoglurant", "pigs", "infants", "bacteria")


def slipped(curves: Curves, rng: np.random.Generator) -> Curves:
    return own_units.with_readings(curves, made_up.slipped(curves.readings, rng))


@contextlib.contextmanager
def named_slips() -> Iterator[list[int]]:
    """Afterwards the list has the number of readings that each warning called slips."""
    counts = []
    with warnings.catch_warnings(record=True, action="always", category=inp.InputWarning) as caught:
        yield counts
    for text in (str(each.message) for each in caught if "nothing explains" in str(each.message)):
        more = re.search(r"and ([\d,]+) more", text)
        counts.append(text.count(" at x ") + (int(more[1].replace(",", "")) if more else 0))


def measure(training: Curves, test: Curves, scale: str, seed: int | list[int]) -> tuple[pd.DataFrame, pd.Series]:
    """The CRPS of each case by question and task, and counts of the clean readings and of those called slips."""
    rng = np.random.default_rng(seed)
    with named_slips() as named:
        clean = own_units.fit(training)
    counts = {"training": len(training.readings), "training_named": sum(named), "context": 0, "context_named": 0}
    spoilt, spoilt_test = own_units.fit(slipped(training, rng)), slipped(test, rng)
    cases = {
        "clean": (clean, test),
        "context": (clean, spoilt_test),
        "training": (spoilt, test),
        "both": (spoilt, spoilt_test),
        "unguarded": (own_units.fit(training, slip_guard=False), test),
    }
    scores = {}
    for question in QUESTIONS:
        context, found = test.context(question, rng.integers(2**31)), {}
        for case, (model, given) in cases.items():
            with named_slips() as named:
                quantiles = own_units.predict(model, given, context, slip_guard=case != "unguarded").quantile(LEVELS).T
            found[case] = own_units.crps(quantiles, test.readings[~context], scale)
            counts["context_named"] += sum(named) * (case == "clean")
        sound = context & (spoilt_test.readings.y == test.readings.y).to_numpy()
        quantiles = own_units.predict(clean, test, sound, test.readings[~context][["task", "x"]]).quantile(LEVELS).T
        found["removed"] = own_units.crps(quantiles, test.readings[~context], scale)
        counts["context"] += context.sum()
        scores[question] = pd.DataFrame(found)
    return pd.concat(scores), pd.Series(counts)


def ratios(scores: pd.DataFrame) -> pd.DataFrame:
    """By question: each case with slips over the clean one, and that over the same without the guard."""
    means = scores.groupby(level=0, sort=False).mean()
    return (
        means.drop(columns=["clean", "unguarded"]).div(means.clean, axis=0).assign(guard=means.clean / means.unguarded)
    )


def main() -> None:
    benchmark = Benchmark(__doc__, needs_data=True)
    benchmark.parser.add_argument("--seed", type=int, default=0)
    arguments = benchmark.parse()
    warnings.simplefilter("ignore", inp.InputWarning)
    folder, rng, sets = arguments.data_dir / "curves", np.random.default_rng(arguments.seed), {}
    for name, (draw, scale) in SIMULATED.items():
        sets[name] = [own_units.simulated(draw(360, rng), 60) for _ in range(2)], scale
    for name in REAL:
        sets[name] = [own_units.read(folder, name, fold) for fold in range(3)], read_index(folder).scale[name]

    cells, totals = {}, []
    for name, (splits, scale) in sets.items():
        found = [measure(*split, scale, [arguments.seed, index]) for index, split in enumerate(splits)]
        cells[name] = ratios(pd.concat(scores for scores, _ in found))
        totals.append(sum(counts for _, counts in found))
    cells["all"] = np.exp(np.log(pd.concat(cells)).groupby(level=1, sort=False).mean())
    for (name, table), counts in zip(cells.items(), [*totals, sum(totals)], strict=True):
        table.loc["all"] = np.exp(np.log(table).mean())
        for (question, case), ratio in table.stack().items():
            benchmark.add("crps_ratio", ratio, set=name, question=question, case=case)
        for case in ("training", "context"):
            benchmark.add("false_in_1000", 1000 * counts[f"{case}_named"] / counts[case], set=name, case=case)
    benchmark.save()


if __name__ == "__main__":
    main()
