"""What useless knowledge costs: `fit` with columns of random numbers as its fields, against `fit` with no knowledge.

python benchmarks/random_fields.py --data-dir=DIR [--sets=Theoph ...] [--fields=5]
"""

import dataclasses

import numpy as np
from benchmark import Benchmark
from real_curves import conjugate_scores, task_scores
from real_tables import DATA_SETS


def main() -> None:
    benchmark = Benchmark(__doc__, needs_data=True)
    benchmark.parser.add_argument("--sets", nargs="+", choices=DATA_SETS, default=list(DATA_SETS))
    benchmark.parser.add_argument("--fields", type=int, default=5)
    benchmark.parser.add_argument("--seed", type=int, default=0)
    arguments = benchmark.parse()

    for name in arguments.sets:
        rng = np.random.default_rng(arguments.seed)
        data = DATA_SETS[name](arguments.data_dir, rng)
        ids = data.knowledge[[data.arguments["task"]]]
        noise = {f"random {field}": rng.normal(size=len(ids)) for field in range(arguments.fields)}
        data = dataclasses.replace(data, knowledge=ids.assign(**noise))
        informed = conjugate_scores(task_scores(data, True, arguments.seed))
        uninformed = task_scores(data, False, arguments.seed).loc["conjugate", "none"]
        benchmark.add("nll_cost", informed.nll - uninformed.nll, data=name)
    benchmark.save()


if __name__ == "__main__":
    main()
