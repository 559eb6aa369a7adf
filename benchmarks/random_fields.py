"""What useless knowledge costs: the CRPS of `fit` with five columns of random numbers added, over that without them.

    python benchmarks/random_fields.py --data-dir=DIR [--fold=1 --quick]

The sets and questions are those of against_rivals.py, whose plain fits it shares. An interrupted run goes on where it
stopped.
"""

import dataclasses
import functools
from pathlib import Path

import numpy as np
import pandas as pd
from against_rivals import QUICK, geometric_mean, measured
from benchmark import Benchmark
from curve_sets import ours, sets
from curve_sets.sets import QUESTIONS, Curves, read_index, read_set, score
from resumable import kept, library_files

FIELDS = 5


def with_random_fields(curves: Curves, rng: np.random.Generator) -> Curves:
    noise = {f"random {field}": rng.normal(size=len(curves.facts)) for field in range(FIELDS)}
    return dataclasses.replace(curves, facts=curves.facts.assign(**noise))


def scores_with_random_fields(folder: Path, name: str, fold: int) -> dict:
    rng = np.random.default_rng(fold)
    training, test = (with_random_fields(curves, rng) for curves in read_set(folder, name, fold))
    predict = ours.fit(training)
    return {question: score(predict, test, question) for question in QUESTIONS}


def main() -> None:
    benchmark = Benchmark(__doc__, needs_data=True)
    benchmark.parser.add_argument("--fold", type=int, choices=range(3), default=0)
    benchmark.parser.add_argument("--quick", action="store_true", help=f"Only {', '.join(QUICK)}.")
    arguments = benchmark.parse()
    folder, fold, by_set = arguments.data_dir / "curves", arguments.fold, {}
    code = [*map(Path, (__file__, ours.__file__, sets.__file__)), *library_files()]
    for name in QUICK if arguments.quick else read_index(folder).index:
        measure = functools.partial(scores_with_random_fields, folder, name, fold)
        noisy = kept(f"random_fields/{name}-{fold}", [*code, *sorted((folder / name).glob("*.csv"))], measure)
        plain = measured("fit", folder, name, fold)
        by_set[name] = pd.Series({each: noisy[each]["crps"] / plain[each]["crps"] for each in QUESTIONS})
        print(f"{name}: {geometric_mean(by_set[name]):.3f}", flush=True)
    ratios = pd.DataFrame(by_set)
    benchmark.add("crps_ratio", geometric_mean(ratios.stack()), set="all", question="all")
    for question in QUESTIONS:
        benchmark.add("crps_ratio", geometric_mean(ratios.loc[question]), set="all", question=question)
    for name in ratios:
        benchmark.add("crps_ratio", geometric_mean(ratios[name]), set=name, question="all")
    benchmark.save()


if __name__ == "__main__":
    main()
