"""The cost of one task's prediction: `conjugate` and `nuts` against NUTS in PyMC.

    python benchmarks/prediction.py [--tasks=32] [--without-pymc]

Every method gets the same 5 context points and no knowledge, and gives the density of the same 100 targets.
Compilation is counted apart. PyMC runs one chain at a time, so its time is divided by the number of cores, as if
tasks were spread over them perfectly. It runs on the CPU, so it is left out on an accelerator.
"""

import importlib.metadata
import os
import time

import jax
import machine
import numpy as np
from benchmark import Benchmark
from scipy import special, stats

import informed_np as inp
from informed_np.core.batching import vmap_in_chunks
from informed_np.experiments.settings import Experiment
from informed_np.experiments.sinusoid.setup import SinusoidSetup

POINTS = 5
Result = tuple[float, float, np.ndarray]  # Seconds of compilation, seconds a task, and each task's nll.


def time_ours(predictor: inp.Predictor, episodes: inp.Episode, chunk: int, copies: int = 1) -> Result:
    count = len(episodes.targets.x)
    batch = episodes[np.tile(np.arange(count), copies)]
    keys = jax.random.split(jax.random.key(0), count * copies)

    def all_tasks(model: inp.Predictor, batch: inp.Episode, keys: jax.Array) -> jax.Array:
        def nll(episode: inp.Episode, key: jax.Array) -> jax.Array:
            posterior = model.condition(episode.context, episode.knowledge, key)
            return -model.marginals(posterior, episode.targets.x).log_prob(episode.targets.y).mean()

        return vmap_in_chunks(nll, batch, keys, chunk=chunk)

    started = time.perf_counter()
    program = jax.jit(all_tasks).lower(predictor, batch, keys).compile()
    compiling = time.perf_counter() - started
    scores = np.asarray(program(predictor, batch, keys))[:count]
    return compiling, machine.seconds(lambda: program(predictor, batch, keys), 5) / len(keys), scores


def time_pymc(episodes: inp.Episode, nuts: inp.NUTS, seed: int) -> dict[str, Result]:
    import pymc_nuts

    context, targets = episodes.context, episodes.targets
    arrays = [np.asarray(a[..., 0], float) for a in (context.x, context.y, targets.x, targets.y)]
    started = time.perf_counter()
    sampler = pymc_nuts.Sampler(POINTS, seed)
    compiling = time.perf_counter() - started

    def run(*settings: int) -> Result:
        started, scores = time.perf_counter(), []
        for context_x, context_y, x, y in zip(*arrays, strict=True):
            each = stats.norm.logpdf(y, pymc_nuts.curves(sampler.draws(context_x, context_y, *settings), x), 0.2)
            scores.append(np.log(len(each)) - special.logsumexp(each, axis=0).mean())
        return compiling, (time.perf_counter() - started) / len(scores) / (os.cpu_count() or 1), np.array(scores)

    return {
        "pymc_short_chains": run(nuts.chains, nuts.warmup, nuts.draws, nuts.max_tree_depth, True),
        "pymc_long_chains": run(4, 1000, 2000, 10, False),
    }


def main() -> None:
    benchmark = Benchmark(__doc__)
    benchmark.parser.add_argument("--tasks", type=int, default=32)
    benchmark.parser.add_argument("--seed", type=int, default=0)
    benchmark.parser.add_argument("--without-pymc", action="store_true", help="time only this library's methods")
    arguments = benchmark.parse()

    setup = SinusoidSetup(Experiment(seed=arguments.seed))
    test, nuts = setup.test[: arguments.tasks], inp.NUTS(setup.family.test)
    episodes = inp.Episode(test.context[:, :POINTS], test.targets, test.knowledge.keep(False))
    results = {
        "exact": time_ours(inp.Quadrature(setup.family.test), episodes, 8),
        "conjugate": time_ours(setup.train("conjugate")[0].model, episodes, 128, copies=256),
        "nuts": time_ours(nuts, episodes, 32),
    }
    versions = []
    if jax.default_backend() == "cpu" and not arguments.without_pymc:
        results |= time_pymc(episodes, nuts, arguments.seed)
        versions.append(f"PyMC {importlib.metadata.version('pymc')}")

    for name, (compiling, seconds, scores) in results.items():
        benchmark.add("compile_seconds", compiling, model=name)
        benchmark.add("ms", seconds * 1e3, model=name)
        if name != "exact":
            benchmark.add("gap", scores - results["exact"][2], model=name)
    benchmark.save(*versions)


if __name__ == "__main__":
    main()
