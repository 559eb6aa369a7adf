"""Time and peak memory of `conjugate` as tasks, context points and targets each grow tenfold.

    python benchmarks/scaling.py

Each case gives the mean and standard deviation at every target. `peak_mb` is that of a separate process, with JAX
itself. `program_mb` is the compiled program's arguments, results and scratch space. The cost does not depend on the
weights, so the model is untrained.
"""

import functools
import itertools
import multiprocessing
import resource
import sys

import jax
import machine
import numpy as np
import pandas as pd
from benchmark import Benchmark

import informed_np as inp
from informed_np.core.batching import vmap_in_chunks

BASE = {"tasks": 1, "context": 10, "targets": 100}
GROWTH = {
    "tasks": (1_000, 10_000, 100_000),
    "context": (1_000, 10_000, 100_000),
    "targets": (10_000, 100_000, 1_000_000),
}


def prepare(residual: bool, tasks: int, context: int, targets: int) -> functools.partial:
    family, key = inp.sinusoids(), jax.random.key(0)
    model = inp.build("conjugate", family.layout, key, rough=residual)
    episodes = family.test.episodes(family.test.draw(key, tasks), key, context, targets)

    def predict(model: inp.Predictor, episodes: inp.Episode) -> tuple[jax.Array, jax.Array]:
        def one(episode: inp.Episode) -> tuple[jax.Array, jax.Array]:
            posterior = model.condition(episode.context, episode.knowledge, key)
            return inp.summarise(model, posterior, episode.targets.x, lambda m: (m.mean(), m.std()))

        return vmap_in_chunks(one, episodes, chunk=125)

    program = jax.jit(predict).lower(model, episodes).compile()
    jax.block_until_ready(program(model, episodes))
    return functools.partial(program, model, episodes)


def milliseconds(cases: list[dict[str, int]]) -> np.ndarray:
    """The sizes take turns, so that a drift in the machine's speed does not pass for growth."""
    programs = [prepare(**case) for case in cases]
    return 1e3 * np.median([[machine.seconds(program) for program in programs] for _ in range(9)], axis=0)


def megabytes(case: dict[str, int]) -> dict[str, float]:
    memory = prepare(**case).func.memory_analysis()
    return {
        "program_mb": (memory.argument_size_in_bytes + memory.output_size_in_bytes + memory.temp_size_in_bytes) / 1e6,
        "peak_mb": resource.getrusage(resource.RUSAGE_SELF).ru_maxrss / (1e6 if sys.platform == "darwin" else 1e3),
    }


def main() -> None:
    benchmark = Benchmark(__doc__)
    benchmark.parse()
    ratios: dict[str, list[float]] = {"ms": [], "program_mb": []}
    with multiprocessing.get_context("spawn").Pool(1, maxtasksperchild=1) as pool:
        for residual, (grows, sizes) in itertools.product((False, True), GROWTH.items()):
            cases = [BASE | {"residual": residual, grows: size} for size in sizes]
            costs = pd.DataFrame([pool.apply(megabytes, (case,)) for case in cases], index=sizes)
            costs["ms"] = pool.apply(milliseconds, (cases,))
            for (size, metric), value in costs.stack().items():
                benchmark.add(metric, value, residual=residual, grows=grows, size=size)
            for metric in ratios:
                ratios[metric].append((costs[metric] / costs[metric].shift()).max())
    for metric, values in ratios.items():
        benchmark.add("ratio", max(values), largest_growth_of=metric)
    benchmark.save()


if __name__ == "__main__":
    main()
