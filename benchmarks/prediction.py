"""The cost of one task's prediction: `conjugate` and `nuts` against NUTS in PyMC.

    python benchmarks/prediction.py [--tasks=32]

Every method gets the same 5 context points and no knowledge, and gives the density of the same 100 targets.
Compilation is counted apart. PyMC runs one chain at a time, so its time is divided by the number of cores, as if
tasks were spread over them perfectly.
"""

import argparse
import os
import time

import jax
import machine
import numpy as np
import pandas as pd
import pymc_nuts
from scipy import special, stats

import informed_np as inp
from informed_np.core.batching import map_in_chunks
from informed_np.experiments.settings import Experiment
from informed_np.experiments.sinusoid.bench import SinusoidBench

POINTS = 5


def time_ours(
    predictor: inp.Predictor, episodes: inp.Episode, chunk: int, copies: int = 1
) -> tuple[float, float, np.ndarray]:
    """Seconds of compilation, seconds a task, and each task's nll."""
    count = len(episodes.targets.x)
    batch = episodes[np.tile(np.arange(count), copies)]
    keys = jax.random.split(jax.random.key(0), count * copies)

    def all_tasks(model: inp.Predictor, batch: inp.Episode, keys: jax.Array) -> jax.Array:
        def nll(episode: inp.Episode, key: jax.Array) -> jax.Array:
            posterior = model.condition(episode.context, episode.knowledge, key)
            return -model.marginals(posterior, episode.targets.x).log_prob(episode.targets.y).mean()

        return map_in_chunks(nll, batch, keys, chunk=chunk)

    started = time.perf_counter()
    program = jax.jit(all_tasks).lower(predictor, batch, keys).compile()
    compiling = time.perf_counter() - started
    scores = np.asarray(program(predictor, batch, keys))[:count]
    return compiling, machine.seconds(lambda: program(predictor, batch, keys), 5) / len(keys), scores


def time_pymc(sampler: pymc_nuts.Sampler, episodes: inp.Episode, *plan: int) -> tuple[float, np.ndarray]:
    context, targets = episodes.context, episodes.targets
    arrays = [np.asarray(a[..., 0], float) for a in (context.x, context.y, targets.x, targets.y)]
    started, scores = time.perf_counter(), []
    for context_x, context_y, x, y in zip(*arrays, strict=True):
        each = stats.norm.logpdf(y, pymc_nuts.curves(sampler.draws(context_x, context_y, *plan), x), 0.2)
        scores.append(np.log(len(each)) - special.logsumexp(each, axis=0).mean())
    return (time.perf_counter() - started) / len(scores) / (os.cpu_count() or 1), np.array(scores)


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawTextHelpFormatter)
    parser.add_argument("--tasks", type=int, default=32)
    parser.add_argument("--seed", type=int, default=0)
    arguments = parser.parse_args()
    print(f"{machine.describe()}, PyMC {pymc_nuts.pm.__version__}")

    bench = SinusoidBench(Experiment(seed=arguments.seed))
    test, nuts = bench.test[: arguments.tasks], inp.NUTS(bench.family.test)
    episodes = inp.Episode(test.context[:, :POINTS], test.targets, test.knowledge.keep(False))
    results = {
        "exact": time_ours(inp.Quadrature(bench.family.test), episodes, 8),
        "conjugate": time_ours(bench.train("conjugate")[0].model, episodes, 128, copies=256),
        "nuts": time_ours(nuts, episodes, 32),
    }
    started = time.perf_counter()
    sampler = pymc_nuts.Sampler(POINTS, arguments.seed)
    compiling = time.perf_counter() - started
    plans = {
        "PyMC, the chains and starts of nuts": (nuts.chains, nuts.warmup, nuts.draws, nuts.max_tree_depth, True),
        "PyMC, 4 chains of 1,000 + 2,000, default starts": (4, 1000, 2000, 10, False),
    }
    results |= {name: (compiling, *time_pymc(sampler, episodes, *plan)) for name, plan in plans.items()}

    rows, rivals = [], [results[name][1] for name in plans]
    for name, (compiled, seconds, scores) in results.items():
        gap = scores - results["exact"][2]
        ratios = [f"{rival / seconds:,.1f}" for rival in rivals]
        rows.append(
            (name, f"{compiled:.1f}", f"{seconds * 1e3:,.3f}", f"{gap.mean():.3f} ± {stats.sem(gap):.3f}", *ratios)
        )
    columns = ["method", "compile s", "ms a task", "gap", "× first PyMC", "× second PyMC"]
    print(pd.DataFrame(rows, columns=columns).to_string(index=False))


if __name__ == "__main__":
    main()
