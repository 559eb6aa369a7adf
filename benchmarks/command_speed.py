"""Wall times of the `fit` and `predict` commands, side by side with those of another installation.

    python benchmarks/command_speed.py --data-dir=DIR --other=PATH_TO_ITS_informed-np

The seven sets are spread around the median size of all 26. None has text, whose time is mostly its pretrained
encoder's. `fit` starts from an empty cache, and again from one that has seen only the six other sets. `predict` is of
one task. The other program's times are kept in the user's cache folder, since it may be slow.
"""

import argparse
import os
import shutil
import subprocess
import sys
import tempfile
from collections.abc import Sequence
from pathlib import Path

import machine
import numpy as np
import pandas as pd
from benchmark import Benchmark
from curve_sets.sets import read_index, read_set
from resumable import kept

SETS, LATER_CALLS = 7, 3
TASKS, READINGS = 200, 20
SHAPES = {"plain": (1, 3), "wide": (8, 100)}  # x columns and fields.
_FIT = ("fit", "readings.csv", "--task=task", "--y=y", "--out=model")


class Program:
    """A command with a cache of its own. Python's bytecode is compiled first, as an installer would."""

    def __init__(self, command: Sequence[str], scratch: Path) -> None:
        self._command, self._scratch, self._cache = command, scratch, scratch / "cache"
        # With PYTHONPATH, both programs could import the same source.
        ignored = ("JAX_COMPILATION_CACHE_DIR", "PYTHONDONTWRITEBYTECODE", "PYTHONPATH")
        self._environment = {name: value for name, value in os.environ.items() if name not in ignored}
        self._environment |= {"INFORMED_NP_CACHE": str(self._cache), "PYTHONPYCACHEPREFIX": str(scratch / "bytecode")}
        self.fit(write_synthetic(scratch / "first", 12, *SHAPES["plain"]))
        self.seconds(scratch / "first", "predict", "model")

    def seconds(self, folder: Path, *arguments: str) -> float:
        def run() -> None:
            command = [*self._command, *arguments]
            done = subprocess.run(command, cwd=folder, env=self._environment, capture_output=True, text=True)
            if done.returncode:
                sys.exit(f"{' '.join(command)} failed on {folder.name}:\n{done.stderr}")

        return machine.seconds(run)

    def fit(self, folder: Path, seen: Sequence[Path] = ()) -> float:
        """From a cache of what the cold fits in the folders `seen` compiled."""
        shutil.rmtree(self._cache, ignore_errors=True)
        shutil.rmtree(folder / "model", ignore_errors=True)
        for other in seen:
            shutil.copytree(self._scratch / "seen" / other.name, self._cache, dirs_exist_ok=True)
        x = ",".join(pd.read_csv(folder / "readings.csv", nrows=0).columns.drop(["task", "y"]))
        seconds = self.seconds(folder, *_FIT, f"--x={x}", *_knowledge(folder, "facts.csv"))
        if not seen:
            shutil.copytree(self._cache, self._scratch / "seen" / folder.name)
        return seconds

    def predict(self, folder: Path) -> float:
        return self.seconds(folder, "predict", "model", "--context=context.csv", *_knowledge(folder, "known.csv"))


def _knowledge(folder: Path, name: str) -> list[str]:
    return [f"--knowledge={name}"] if (folder / name).exists() else []


def around_the_median(data: Path) -> list[str]:
    """Every second set by its count of readings."""
    index = read_index(data)
    sizes = pd.Series({name: len(pd.read_csv(data / name / "readings.csv")) for name in index.index})
    plain = sizes[index.text != "yes"].sort_values(kind="stable")
    middle = int(plain.searchsorted(sizes.median()))
    return list(plain.index[middle - SETS + 1 : middle + SETS : 2])


def write_set(data: Path, name: str, folder: Path) -> Path:
    """The training tasks of fold 0, and the first two readings of a test task."""
    folder.mkdir()
    training, test = read_set(data, name, 0)
    one = test.of(test.facts.index[:1])
    training.readings[["task", "x", "y"]].to_csv(folder / "readings.csv", index=False)
    one.readings[["task", "x", "y"]][:2].to_csv(folder / "context.csv", index=False)
    if training.facts.shape[1]:
        training.facts.to_csv(folder / "facts.csv")
        one.facts.to_csv(folder / "known.csv")
    return folder


def write_synthetic(folder: Path, tasks: int, inputs: int, fields: int) -> Path:
    """Two fields and two x columns bear on y, if there are that many."""
    folder.mkdir(parents=True)
    rng, task = np.random.default_rng(0), np.arange(tasks).repeat(READINGS)
    facts, x = rng.normal(size=(tasks, fields)), rng.random((len(task), inputs))
    y = np.sin(3 * x[:, 0] + facts[task, 0]) + facts[task, 1] * x[:, -1] + 0.3 * rng.normal(size=tasks)[task]
    readings = pd.DataFrame(x).add_prefix("x").assign(task=task, y=y + 0.1 * rng.normal(size=len(y)))
    readings.to_csv(folder / "readings.csv", index=False)
    pd.DataFrame(facts).add_prefix("field").to_csv(folder / "facts.csv", index_label="task")
    return folder


def times(program: Program, folders: Sequence[Path]) -> dict[str, dict[str, float]]:
    """By set, and then by case."""
    found = {}
    for folder in folders:
        found[folder.name] = {"fit_cold": program.fit(folder), "predict_first": program.predict(folder)}
        found[folder.name]["predict_later"] = float(np.median([program.predict(folder) for _ in range(LATER_CALLS)]))
    for folder in folders:
        found[folder.name]["fit_shared"] = program.fit(folder, [other for other in folders if other != folder])
        print(folder.name, {case: round(seconds, 2) for case, seconds in found[folder.name].items()}, flush=True)
    return found


def _executable(text: str) -> Path:
    if not (path := shutil.which(text)):
        raise argparse.ArgumentTypeError(f"{text} is not a program")
    return Path(path).absolute()


def main() -> None:
    benchmark = Benchmark(__doc__, needs_data=True)
    benchmark.parser.add_argument("--other", type=_executable, required=True)
    benchmark.parser.add_argument("--sets", nargs="+", help="These instead of the seven.")
    arguments = benchmark.parse()
    data, other = arguments.data_dir / "curves", arguments.other
    version = subprocess.run([other, "--version"], capture_output=True, text=True, check=True).stdout.strip()
    with tempfile.TemporaryDirectory() as temporary:
        scratch = Path(temporary)
        folders = [write_set(data, name, scratch / name) for name in arguments.sets or around_the_median(data)]
        (scratch / "conditions").write_text(f"{version}, {machine.describe()}, {machine.usable_cores()}")
        tables = [path for folder in folders for path in sorted(folder.glob("*.csv"))]
        sources = [Path(__file__), other, scratch / "conditions", *tables]
        theirs = kept("command_speed/other", sources, lambda: times(Program([str(other)], scratch / "other"), folders))
        program = Program([sys.executable, "-m", "informed_np"], scratch / "this")
        seconds = {"this": pd.DataFrame(times(program, folders)), "other": pd.DataFrame(theirs)}
        by_shape = {name: program.fit(write_synthetic(scratch / name, TASKS, *shape)) for name, shape in SHAPES.items()}

    for case, ratios in (seconds["other"] / seconds["this"]).iterrows():
        benchmark.add("ratio", ratios.median(), case=case, set="median")
        for name, table in seconds.items():
            for label, value in {"median": table.loc[case].median(), **table.loc[case]}.items():
                benchmark.add("seconds", value, case=case, set=label, program=name)
    for name, value in by_shape.items():
        benchmark.add("seconds", value, case=f"fit_{name}", program="this")
    benchmark.add("ratio", by_shape["wide"] / by_shape["plain"], case="fit_wide")
    benchmark.save(f"against informed-np {version}")


if __name__ == "__main__":
    main()
