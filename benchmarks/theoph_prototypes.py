"""Do curves from a one-compartment model help `fit` with four real Theoph curves?

    python benchmarks/theoph_prototypes.py --data-dir=DIR [--seed=0] [--model=conjugate]

Each third of the twelve subjects is the training set once, and the other eight are scored.
"""

import numpy as np
import pandas as pd
from benchmark import Benchmark

import informed_np as inp
from informed_np.cli.runtime import use_compilation_cache


def one_compartment(hours: np.ndarray, rng: np.random.Generator) -> tuple[np.ndarray, dict[str, float]]:
    """An oral dose in mg/kg, with round textbook values for adults: 0.5 L/kg, and a half-life of 8 hours."""
    dose = rng.uniform(2.5, 6.5)
    absorption, elimination, volume = rng.lognormal(np.log([1.5, np.log(2) / 8, 0.5]), [0.7, 0.3, 0.2])
    course = np.exp(-elimination * hours) - np.exp(-absorption * hours)
    return dose / volume * absorption / (absorption - elimination) * course, {"Dose": dose}


def main() -> None:
    benchmark = Benchmark(__doc__, needs_data=True)
    benchmark.parser.add_argument("--seed", type=int, default=0)
    benchmark.parser.add_argument("--model", default="conjugate")
    arguments = benchmark.parse()
    use_compilation_cache()

    table, rows = pd.read_csv(arguments.data_dir / "growth/Theoph.csv"), []
    columns = {"task": "Subject", "x": "Time", "y": "conc", "fields": "Dose", "model": arguments.model}
    for subjects in np.split(np.random.default_rng(arguments.seed).permutation(table.Subject.unique()), 3):
        real = table.Subject.isin(subjects)
        for label, prototypes in {"without": None, "with": one_compartment}.items():
            model = inp.fit(table[real], **columns, prototypes=prototypes, seed=arguments.seed)
            tasks = model.evaluate(table[~real]).tasks.query("model == @arguments.model")
            # Where the model uses the dose, "given" sorts first.
            rows.append(tasks.sort_values("knowledge").drop_duplicates("task").assign(prototypes=label))
    means = pd.concat(rows).groupby(["prototypes", "task"]).mean(numeric_only=True)
    for label in ("without", "with"):
        for metric in ("nll", "coverage90"):
            benchmark.add(metric, means[metric][label], prototypes=label)
    benchmark.add("nll_gain", means.nll["without"] - means.nll["with"], prototypes="with")
    benchmark.save()


if __name__ == "__main__":
    main()
