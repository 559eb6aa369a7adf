"""`fit` and its predictions on an accelerator and on the same machine's CPU, on four real sets of curves.

    python benchmarks/fit_by_device.py --data-dir=DIR

Each device has a new process, and no compilation cache. The predictions are those of against_rivals.py's three
questions. They are made twice, and only the first time compiles.
"""

import multiprocessing
import time
from concurrent.futures import ProcessPoolExecutor
from pathlib import Path

import jax
import numpy as np
from benchmark import Benchmark
from curve_sets import ours
from curve_sets.sets import QUESTIONS, read_set, score

SETS = ("warfarin", "bacteria", "measles", "taskset")


def measure(folder: Path, only_cpu: bool) -> list[dict]:
    jax.config.update("jax_enable_compilation_cache", False)
    if only_cpu:
        jax.config.update("jax_platforms", "cpu")
    device, rows = jax.default_backend(), []
    if device == "cpu" and not only_cpu:
        raise SystemExit("JAX finds no accelerator.")
    for name in SETS:
        training, test = read_set(folder, name, 0)
        started = time.perf_counter()
        predict = ours.fit(training)
        seconds = {"fit": time.perf_counter() - started}
        for step in ("first predict", "later predict"):
            started = time.perf_counter()
            crps = [score(predict, test, question)["crps"] for question in QUESTIONS]
            seconds[step] = time.perf_counter() - started
        print(f"{name}, {device}: {sum(seconds.values()):.1f} s", flush=True)
        labels = {"set": name, "device": device}
        rows += [labels | {"step": step, "metric": "seconds", "value": value} for step, value in seconds.items()]
        rows.append(labels | {"metric": "crps", "value": np.mean(crps)})
    return rows


def main() -> None:
    benchmark = Benchmark(__doc__, needs_data=True)
    folder = benchmark.parse().data_dir / "curves"
    for only_cpu in (False, True):
        with ProcessPoolExecutor(1, multiprocessing.get_context("spawn")) as process:
            for row in process.submit(measure, folder, only_cpu).result():
                benchmark.add(**row)
    benchmark.save()


if __name__ == "__main__":
    main()
