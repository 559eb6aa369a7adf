"""Three readings chosen by `suggest` against three random ones, on sinusoids given to `fit` as a table.

    python benchmarks/suggestions.py [--tasks=200]

Both sides choose among the same x, and are scored on the same targets. `batch` takes the three readings that one
call ranks. `sequential` calls `suggest` again after each reading.
"""

import numpy as np
import pandas as pd
from benchmark import Benchmark

import informed_np as inp

CANDIDATES = np.linspace(-1.95, 1.95, 32)


def draw_task(rng: np.random.Generator) -> np.ndarray:
    return rng.uniform([-1, 0, -1], [1, 6, 1])


def read(task: np.ndarray, x: np.ndarray, rng: np.random.Generator) -> pd.DataFrame:
    a, b, c = task
    return pd.DataFrame({"x": x, "y": a * x + np.sin(b * x) + c + 0.2 * rng.normal(size=len(x))})


def compare(model: inp.Model, rng: np.random.Generator) -> dict[str, float]:
    task = draw_task(rng)
    readings, targets = (
        read(task, CANDIDATES, rng).set_index("x", drop=False),
        read(task, rng.uniform(-1.95, 1.95, 64), rng),
    )

    def nll(x: list[float]) -> float:
        return -model.predict(targets.x, readings.loc[x]).log_prob(targets.y).mean()

    sequential: list[float] = []
    for _ in range(3):
        sequential.append(model.suggest(CANDIDATES, readings.loc[sequential], count=1).x[0])
    return {
        "random": np.mean([nll(list(rng.choice(CANDIDATES, 3, replace=False))) for _ in range(8)]),
        "batch": nll(list(model.suggest(CANDIDATES, seed=int(rng.integers(2**31))).x)),
        "sequential": nll(sequential),
    }


def main() -> None:
    benchmark = Benchmark(__doc__)
    benchmark.parser.add_argument("--tasks", type=int, default=200)
    benchmark.parser.add_argument("--seed", type=int, default=0)
    arguments = benchmark.parse()

    rng = np.random.default_rng(arguments.seed)
    tables = [read(draw_task(rng), rng.uniform(-2, 2, 40), rng).assign(task=number) for number in range(1000)]
    model = inp.fit(pd.concat(tables), task="task", x="x", y="y", seed=arguments.seed)
    scores = pd.DataFrame([compare(model, rng) for _ in range(arguments.tasks)])
    benchmark.add("nll", scores.random, choice="random")
    for choice in ("batch", "sequential"):
        benchmark.add("nll_gain", scores.random - scores[choice], choice=choice)
    benchmark.save()


if __name__ == "__main__":
    main()
