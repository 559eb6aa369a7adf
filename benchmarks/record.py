"""Run an experiment that the docs quote, and keep its figures in benchmarks/results.

    python benchmarks/record.py NAME [--data-dir=DIR]
    python benchmarks/record.py NAME --finished=FOLDER --commit=SHA

The second form reads a run that this machine has already finished, with the same settings.
"""

import argparse
import dataclasses
import json
import os
import subprocess
import sys
import tempfile
from collections.abc import Callable
from pathlib import Path

import machine
import pandas as pd
import result_files
import run_figures

from informed_np.experiments.settings import Experiment

Reader = Callable[[Path], pd.DataFrame]

_AUTHORS_SINUSOIDS = "--budget=paper --models=np,inp --train-targets=100"
_AUTHORS_WEATHER = (
    "--budget=paper --text-encoder=quantities --aggregator=sum --train-targets=288 --learning-rate=0.0001 "
    "--kl-weight=25.0"
)
_SHORT_WEATHER = "--task=weather --models=np,inp --knowledge=text --generated=0 --steps=260"
# For each result file, the flags of run.py and what to keep of the run.
EXPERIMENTS: dict[str, tuple[str, Reader]] = {
    "sinusoid": ("--task=sinusoid", run_figures.sinusoid),
    "ood_b": ("--task=sinusoid --shift=ood_b", run_figures.timed_sinusoid),
    "sinusoid_family": ("--models=cnp,anp,convcnp,maml", run_figures.sinusoid),
    "paper_budget_inp": ("--budget=paper --models=np,inp", run_figures.sinusoid_by_size),
    "paper_budget_authors": (_AUTHORS_SINUSOIDS, run_figures.sinusoid_by_size),
    "ood_b_authors": (f"{_AUTHORS_SINUSOIDS} --shift=ood_b", run_figures.sinusoid),
    "paper_budget_conjugate": ("--budget=paper --models=conjugate --fresh-tasks", run_figures.sinusoid),
    "task_count": ("--study=task_count", run_figures.gains),
    "complexity": ("--study=complexity", run_figures.gains),
    "correlation": ("--study=correlation", run_figures.correlation),
    "aggregators": ("--study=aggregators", run_figures.aggregators),
    "wrong_knowledge": ("--study=wrong_knowledge", run_figures.wrong_knowledge),
    "simulator_kinetics": ("--task=simulator --simulator=kinetics", run_figures.simulator),
    "simulator_colonies": ("--task=simulator --simulator=colonies --models=conjugate", run_figures.simulator),
    "simulator_epidemic": (
        "--task=simulator --simulator=epidemic --models=conjugate --nuts-tasks=16",
        run_figures.simulator,
    ),
    "gp_eq": ("--task=gp --study=eq", run_figures.gp),
    "gp_matern": ("--task=gp --study=matern", run_figures.gp),
    "gp_informed": ("--task=gp --study=informed", run_figures.gp),
    "gp_sawtooth": ("--task=gp --study=sawtooth", run_figures.gp),
    "weather": ("--task=weather --data-dir=DIR", run_figures.weather),
    "weather_real_days": ("--task=weather --generated=0 --models=conjugate --data-dir=DIR", run_figures.weather),
    "weather_authors": (f"--task=weather --models=np,inp {_AUTHORS_WEATHER} --data-dir=DIR", run_figures.weather),
    "weather_tuned": (f"{_SHORT_WEATHER} --text-encoder=tuned --data-dir=DIR", run_figures.timed_weather),
    "weather_frozen": (f"{_SHORT_WEATHER} --data-dir=DIR", run_figures.timed_weather),
    "birds": ("--task=birds --data-dir=DIR", run_figures.birds),
    "pretrain_mnist": ("--task=pretrain --study=mnist --data-dir=DIR", run_figures.pretrain),
    "pretrain_mnist_large": (
        "--task=pretrain --study=mnist --sizes=5000,50000 --seeds=3 --data-dir=DIR",
        run_figures.pretrain,
    ),
    "pretrain_gtsrb": ("--task=pretrain --study=gtsrb --data-dir=DIR", run_figures.pretrain_with_speed),
    "pretrain_gtsrb_authors": (
        "--task=pretrain --study=gtsrb --warp-only --optimiser=sgd --data-dir=DIR",
        run_figures.pretrain_with_speed,
    ),
    "pretrain_imagenet": ("--task=pretrain --study=imagenet --data-dir=DIR", run_figures.pretrain),
    "pretrain_augmentation": ("--task=pretrain --study=augmentation --data-dir=DIR", run_figures.augmentation),
    "pretrain_layers": ("--task=pretrain --study=layers --data-dir=DIR", run_figures.layers),
    "pretrain_layers_authors": (
        "--task=pretrain --study=layers --budget=paper --models=prototypes_augmented --warp-only --optimiser=sgd "
        "--data-dir=DIR",
        run_figures.layers,
    ),
    "pretrain_co2": ("--task=pretrain --study=co2 --data-dir=DIR", run_figures.co2),
}


def record(name: str, folder: Path, commit: str) -> Path:
    flags, read = EXPERIMENTS[name]
    if not (folder / "timings.json").exists():
        sys.exit(f"{folder} holds no finished run.")
    differing = differing_settings(flags, json.loads((folder / "config.json").read_text())["settings"])
    if differing:
        sys.exit(f"{folder} is not a run of `{flags}`. It differs in: {', '.join(differing)}.")
    provenance = result_files.Provenance(f"python run.py {flags}", commit, machine.describe())
    return result_files.write(machine.result_name(name), read(folder), provenance)


def differing_settings(flags: str, settings: dict[str, object]) -> list[str]:
    """The names of a run's settings that are not what `flags` gives. Its paths may be any."""
    expected = dataclasses.asdict(Experiment())
    for flag in flags.split():
        name, _, value = flag.removeprefix("--").partition("=")
        expected[name.replace("-", "_")] = value or True
    del expected["data_dir"], expected["out"]
    return [name for name, value in expected.items() if str(settings.get(name)) != str(value)]


def run(flags: str, data_dir: Path | None, scratch: Path) -> Path:
    """From an empty compilation cache, so that any time recorded is that of a user's first run."""
    words = [word.replace("=DIR", f"={data_dir}") for word in flags.split()]
    command = [sys.executable, str(result_files.ROOT / "run.py"), *words, f"--out={scratch / 'run'}"]
    subprocess.run(command, check=True, env=os.environ | {"JAX_COMPILATION_CACHE_DIR": str(scratch / "compiled")})
    return scratch / "run"


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawTextHelpFormatter)
    parser.add_argument("name", choices=EXPERIMENTS, metavar="NAME", help=", ".join(EXPERIMENTS))
    parser.add_argument("--data-dir", type=Path)
    parser.add_argument("--finished", type=Path, help="the folder of a finished run")
    parser.add_argument("--commit", help="the commit that made that run")
    arguments = parser.parse_args()
    flags, _ = EXPERIMENTS[arguments.name]
    if bool(arguments.finished) != bool(arguments.commit):
        parser.error("--finished and --commit go together.")
    if arguments.finished:
        path = record(arguments.name, arguments.finished, arguments.commit)
    elif "--data-dir" in flags and arguments.data_dir is None:
        parser.error(f"{arguments.name} needs --data-dir.")
    else:
        commit = result_files.current_commit()
        with tempfile.TemporaryDirectory() as scratch:
            path = record(arguments.name, run(flags, arguments.data_dir, Path(scratch)), commit)
    print(f"Saved {path}. Now run: python benchmarks/update_docs.py")


if __name__ == "__main__":
    main()
