"""Time and peak memory of the `fit` and `predict` commands, and the time of a warm call, as the table grows.

    python benchmarks/table_sizes.py [--rows 200000 2000000]

The tables are the example's growth curves. Each size starts with an empty compilation cache, which the first
`predict` fills for the second.
"""

import os
import subprocess
import sys
import tempfile
import time
from pathlib import Path

import machine
from benchmark import Benchmark

import informed_np as inp

READINGS_A_TASK = 17.5
FIT = "fit readings.csv --task=culture --x=hour --y=density --log-y --knowledge=facts.csv"
PREDICT = "predict model --context=today.csv --know temperature=30 --know medium=lactose"


def command(arguments: str, folder: Path) -> tuple[float, float]:
    """Seconds and peak gigabytes."""
    started, environment = time.perf_counter(), os.environ | {"JAX_COMPILATION_CACHE_DIR": str(folder / "cache")}
    words = [sys.executable, "-m", "informed_np", *arguments.split()]
    _, status, usage = os.wait4(subprocess.Popen(words, cwd=folder, env=environment, stdout=subprocess.DEVNULL).pid, 0)
    if status:
        sys.exit(f"informed-np {arguments} failed.")
    return time.perf_counter() - started, usage.ru_maxrss / (1e9 if sys.platform == "darwin" else 1e6)


def measure(benchmark: Benchmark, size: int, folder: Path) -> None:
    tables = inp.example_tables(round(size / READINGS_A_TASK))
    for name, table in tables.items():
        table.to_csv(folder / f"{name}.csv", index=False)
    rows = len(tables["readings"])
    benchmark.add("tasks", tables["readings"].culture.nunique(), rows=rows)
    for step, arguments in {"fit": FIT, "first predict": PREDICT, "later predict": PREDICT}.items():
        seconds, gigabytes = command(arguments, folder)
        benchmark.add("seconds", seconds, rows=rows, step=step)
        benchmark.add("peak_gb", gigabytes, rows=rows, step=step)
    model, known = inp.load(folder / "model"), {"temperature": 30, "medium": "lactose"}
    warm = machine.seconds(lambda: model.predict(context=tables["today"], knowledge=known).mean, repeats=201)
    benchmark.add("ms", warm * 1e3, rows=rows, step="warm call")


def main() -> None:
    benchmark = Benchmark(__doc__)
    benchmark.parser.add_argument("--rows", type=int, nargs="+", default=[200_000, 2_000_000])
    for size in benchmark.parse().rows:
        with tempfile.TemporaryDirectory() as folder:
            measure(benchmark, size, Path(folder))
    benchmark.save()


if __name__ == "__main__":
    main()
