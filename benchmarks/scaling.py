"""Time and peak memory of `conjugate` as tasks, context points and targets each grow tenfold.

    python benchmarks/scaling.py

Each case runs in a process of its own, and gives the mean and standard deviation at every target. `peak MB` is that
process's, with JAX itself. `program MB` is the compiled program's arguments, results and scratch space. The cost
does not depend on the weights, so the model is untrained.
"""

import multiprocessing
import resource
import sys

import jax
import machine
import pandas as pd

import informed_np as inp
from informed_np.core.batching import map_in_chunks

BASE = {"tasks": 1, "context": 10, "targets": 100}
GROWTH = {
    "tasks": (1_000, 10_000, 100_000),
    "context": (1_000, 10_000, 100_000),
    "targets": (10_000, 100_000, 1_000_000),
}


def measure(rough: bool, tasks: int, context: int, targets: int) -> dict[str, float]:
    family, key = inp.sinusoids(), jax.random.key(0)
    model = inp.build("conjugate", family.layout, key, rough=rough)
    episodes = family.test.episodes(family.test.draw(key, tasks), key, context, targets)

    def predict(model: inp.Predictor, episodes: inp.Episode) -> tuple[jax.Array, jax.Array]:
        def one(episode: inp.Episode) -> tuple[jax.Array, jax.Array]:
            posterior = model.condition(episode.context, episode.knowledge, key)
            return inp.summarise(model, posterior, episode.targets.x, lambda m: (m.mean(), m.std()))

        return map_in_chunks(one, episodes, chunk=125)

    program = jax.jit(predict).lower(model, episodes).compile()
    jax.block_until_ready(program(model, episodes))
    seconds = machine.seconds(lambda: program(model, episodes), repeats=7)
    memory = program.memory_analysis()
    return {
        "ms": seconds * 1e3,
        "program MB": (memory.argument_size_in_bytes + memory.output_size_in_bytes + memory.temp_size_in_bytes) / 1e6,
        "peak MB": resource.getrusage(resource.RUSAGE_SELF).ru_maxrss / (1e6 if sys.platform == "darwin" else 1e3),
    }


def main() -> None:
    rows = []
    with multiprocessing.get_context("spawn").Pool(1, maxtasksperchild=1) as pool:
        print(pool.apply(machine.describe))
        for rough in (False, True):
            for grows, sizes in GROWTH.items():
                for size in sizes:
                    costs = pool.apply(measure, (rough,), BASE | {grows: size})
                    rows.append({"rough": rough, "grows": grows, "size": size} | costs)
    table = pd.DataFrame(rows)
    costs = ["ms", "program MB", "peak MB"]
    ratios = table[costs] / table.groupby(["rough", "grows"])[costs].shift()
    print(table.join(ratios.add_prefix("× ")).round(1).to_string(index=False, na_rep=""))


if __name__ == "__main__":
    main()
