"""Wall times of the general model's commands on a curve of ten readings, with an empty cache and again after it.

python benchmarks/first_prediction.py
"""

import compileall
import functools
import os
import subprocess
import sys
import sysconfig
import tempfile
from pathlib import Path

import machine
from benchmark import Benchmark

import informed_np as inp
from informed_np.tables.csv_output import to_csv

CALLS = {
    "predict": ["predict"],
    "ask": ["ask", "time to 1"],
    "predict with a statement": ["predict", "--expect=never falls"],
}


def main() -> None:
    benchmark = Benchmark(__doc__)
    benchmark.parse()
    test = inp.example_tables()["test"]
    curve = test[test.culture == test.culture.iloc[0]][["hour", "density"]][:10]
    ignored = ("JAX_COMPILATION_CACHE_DIR", "PYTHONDONTWRITEBYTECODE")
    environment = {name: value for name, value in os.environ.items() if name not in ignored}
    for folder in (sysconfig.get_path("purelib"), Path(inp.__file__).parent):  # As pip does when it installs.
        compileall.compile_dir(folder, quiet=2, workers=0)
    for call, words in CALLS.items():
        with tempfile.TemporaryDirectory() as scratch:
            Path(scratch, "today.csv").write_text(to_csv(curve), encoding="utf-8")
            command = [sys.executable, "-m", "informed_np", *words, "--context=today.csv"]
            env = environment | {"INFORMED_NP_CACHE": f"{scratch}/cache"}
            run = functools.partial(subprocess.run, command, cwd=scratch, env=env, capture_output=True, check=True)
            for cache in ("empty", "warm"):
                benchmark.add("seconds", machine.seconds(run), call=call, cache=cache)
    benchmark.save()


if __name__ == "__main__":
    main()
