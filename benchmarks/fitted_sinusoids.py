"""The paper's sinusoids as a user's tables: how far `fit` is from exact Bayes.

    python benchmarks/fitted_sinusoids.py

`gap` is the mean over the paper's patterns of knowledge and context sizes. In the last case, each training task has
only one or two of its three fields.
"""

import itertools
import warnings

import jax
import numpy as np
import pandas as pd
from benchmark import Benchmark

import informed_np as inp

CASES = ((500, "all"), (5000, "all"), (5000, "some"))
READINGS, TEST_TASKS, TARGETS = 30, 200, 20
SIZES = (0, 1, 3, 5, 10, 15)


def long_table(points: inp.Points) -> pd.DataFrame:
    tasks, readings, _ = points.x.shape
    return pd.DataFrame({"task": np.arange(tasks).repeat(readings), "x": np.ravel(points.x), "y": np.ravel(points.y)})


def facts(episodes: inp.Episode) -> pd.DataFrame:
    return pd.DataFrame(np.asarray(episodes.knowledge.values), columns=list("abc")).rename_axis("task")


def main() -> None:
    benchmark = Benchmark(__doc__)
    benchmark.parser.add_argument("--seed", type=int, default=0)
    seed = benchmark.parse().seed
    warnings.simplefilter("ignore", inp.InputWarning)
    family, keys = inp.sinusoids(), jax.random.split(jax.random.key(seed), 4)
    test = family.test.episodes(family.test.draw(keys[0], TEST_TASKS), keys[1], max(SIZES), TARGETS)
    exact = inp.sweep(inp.Quadrature(family.test), test, family.patterns, keys[1], sizes=SIZES, joint=False)
    targets = long_table(test.targets)

    for tasks, known in CASES:
        training = family.train.episodes(family.train.draw(keys[2], tasks), keys[3], 0, READINGS)
        rng = np.random.default_rng(seed)
        shown = rng.random((tasks, 3)).argsort(axis=1) < (3 if known == "all" else rng.integers(1, 3, (tasks, 1)))
        knowledge = facts(training).where(shown).reset_index()
        model = inp.fit(long_table(training.targets), task="task", x="x", y="y", knowledge=knowledge, seed=seed)
        nll = []
        for names, n in itertools.product(family.patterns.values(), SIZES):
            context = long_table(test.context[:, :n]) if n else None
            given = facts(test)[list(names)].reset_index() if names else None
            nll.append(-model.predict(targets[["task", "x"]], context, given).log_prob(targets.y))
        by_task = np.reshape(nll, (-1, TEST_TASKS, TARGETS)).mean(axis=(0, 2))
        benchmark.add("gap", by_task - exact.groupby("task").nll.mean(), tasks=tasks, fields=known)
    benchmark.save()


if __name__ == "__main__":
    main()
