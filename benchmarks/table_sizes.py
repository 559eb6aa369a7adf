"""Time and peak memory of the `fit` and `predict` commands, and the time of a warm call, as the table grows.

    python benchmarks/table_sizes.py [--rows 200000 2000000]

The tables are the example's growth curves. Each size starts with an empty compilation cache, which the first
`predict` fills for the second.
"""

import argparse
import os
import subprocess
import sys
import tempfile
import time
from pathlib import Path

import machine
import pandas as pd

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


def measure(rows: int, folder: Path) -> dict[str, float]:
    tables = inp.example_tables(round(rows / READINGS_A_TASK))
    for name, table in tables.items():
        table.to_csv(folder / f"{name}.csv", index=False)
    costs = {"rows": len(tables["readings"]), "tasks": tables["readings"].culture.nunique()}
    costs |= dict(zip(("fit s", "fit GB"), command(FIT, folder), strict=True))
    costs |= {"first predict s": command(PREDICT, folder)[0], "next predict s": command(PREDICT, folder)[0]}
    model, known = inp.load(folder / "model"), {"temperature": 30, "medium": "lactose"}
    warm = machine.seconds(lambda: model.predict(context=tables["today"], knowledge=known).mean, repeats=201)
    return costs | {"warm call ms": warm * 1e3}


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawTextHelpFormatter)
    parser.add_argument("--rows", type=int, nargs="+", default=[200_000, 2_000_000])
    rows = []
    for size in parser.parse_args().rows:
        with tempfile.TemporaryDirectory() as folder:
            rows.append(measure(size, Path(folder)))
    print(machine.describe())
    print(pd.DataFrame(rows).round(2).to_string(index=False))


if __name__ == "__main__":
    main()
