"""Time and peak memory of the `read` command: on a plate, on growing tables, and on a gzip file that is too large.

    python benchmarks/reading.py

Each time is the median of several runs, and includes starting Python. The long tables' y has every digit, so that
hardly two cells are alike.
"""

import gzip
import subprocess
import sys
import tempfile
from pathlib import Path

import numpy as np
import pandas as pd
from benchmark import Benchmark

SIZES = (20_000, 200_000, 2_000_000)
TIMES = 200
# A process counts its parent's memory in its peak, so a small one starts the command and reports on it.
LAUNCHER = """
import os, subprocess, sys, time
started = time.perf_counter()
_, status, usage = os.wait4(subprocess.Popen(sys.argv[1:], stdout=subprocess.DEVNULL, stderr=subprocess.DEVNULL).pid, 0)
print(os.waitstatus_to_exitcode(status), time.perf_counter() - started, usage.ru_maxrss)
"""


def command(path: Path, expected_code: int, runs: int) -> tuple[float, float]:
    """Seconds and peak megabytes."""
    words = [sys.executable, "-c", LAUNCHER, sys.executable, "-m", "informed_np", "read", path]
    codes, seconds, peaks = np.array([subprocess.check_output(words).split() for _ in range(runs)], float).T
    if (codes != expected_code).any():
        sys.exit(f"informed-np read {path.name} did not exit with {expected_code}.")
    return np.median(seconds), peaks.max() / (1e6 if sys.platform == "darwin" else 1e3)


def curves(names: list[str]) -> pd.DataFrame:
    """Logistic curves with noise, a column for each."""
    rng, hours = np.random.default_rng(0), np.arange(TIMES) / 4
    y = 1 / (1 + np.exp(rng.uniform(10, 30, len(names)) - hours[:, None])) + rng.normal(0.1, 0.01, (TIMES, len(names)))
    return pd.DataFrame(y, pd.Index(hours, name="hour"), pd.Index(names, name="task"))


def write(case: str, size: int, path: Path) -> None:
    if case == "plate":
        plate = curves([f"{row}{column}" for row in "ABCDEFGHIJKLMNOP" for column in range(1, 25)]).round(3)
        plate.index = pd.Index([f"{int(hour)}:{int(hour % 1 * 60):02}:00" for hour in plate.index], name="Time")
        plate.insert(0, "T° 600", 37.0)
        path.write_text("Reader\tone\nPlate\t1\n\n600\n\n" + plate.to_csv(sep="\t"), encoding="utf-8")
    elif case == "too large":
        path.write_bytes(gzip.compress(b"0" * 10_000_000) * 300)
    else:
        table = curves([f"s{number}" for number in range(size // TIMES)])
        (table if case == "columns" else table.unstack().rename("y")).to_csv(path)


def main() -> None:
    benchmark = Benchmark(__doc__)
    benchmark.parse()
    cases = [
        ("plate", 384 * TIMES),
        *((case, size) for case in ("long", "columns") for size in SIZES),
        ("too large", 0),
    ]
    with tempfile.TemporaryDirectory() as folder:
        for case, size in cases:
            path = Path(folder) / "table.txt"
            write(case, size, path)
            seconds, megabytes = command(path, 2 if case == "too large" else 0, 3 if size > 1e6 else 7)
            benchmark.add("seconds", seconds, case=case, readings=size)
            benchmark.add("peak_mb", megabytes, case=case, readings=size)
    benchmark.save(f"pandas {pd.__version__}")


if __name__ == "__main__":
    main()
