"""Training against a PyTorch INP: the time of a step, and the time to a given score.

    python benchmarks/training.py [--steps=16000] [--picture=docs/gap_against_time.png]

Every model has the same 1,000 training tasks and validation episodes. Validation time is not counted, and no
compilation cache is used.
"""

import dataclasses
import statistics
from pathlib import Path

import jax
import numpy as np
import pandas as pd
import torch
import torch_device
import torch_inp
from benchmark import Benchmark

import informed_np as inp
from informed_np.experiments.common.figures import learning_curves
from informed_np.experiments.settings import Experiment
from informed_np.experiments.sinusoid.recipes import recipe
from informed_np.experiments.sinusoid.setup import SinusoidSetup
from informed_np.models.registry import MODELS
from informed_np.report.page import to_png
from informed_np.training.recipe import Recipe

VALIDATE_EVERY = 250


def rescheduled(base: Recipe, **changes: int) -> Recipe:
    return dataclasses.replace(base, training=dataclasses.replace(base.training, **changes))


def compare_steps(benchmark: Benchmark, setup: SinusoidSetup, tasks: torch.Tensor) -> None:
    settings = rescheduled(recipe("inp", Experiment(budget="paper")), steps=200, validate_every=50)
    settings = dataclasses.replace(settings, targets=100)  # The paper's, as on the PyTorch side.
    baseline, ours, theirs = torch_inp.Training(tasks), [], []
    for _ in range(2):  # In turns, so that a busy machine slows both sides.
        ours += setup.train("inp", settings)[0].history.seconds.diff().dropna().tolist()
        theirs += [baseline.run(50) for _ in range(4)][1:]
    jax_ms, torch_ms = (statistics.median(times) / 50 * 1e3 for times in (ours, theirs))
    benchmark.add("ms", jax_ms, model="inp")
    benchmark.add("ms", torch_ms, model="torch_inp")
    benchmark.add("ratio", torch_ms / jax_ms)


def train_in_torch(setup: SinusoidSetup, tasks: torch.Tensor, steps: int) -> pd.DataFrame:
    context, targets, knowledge = setup.validation.context, setup.validation.targets, setup.validation.knowledge
    arrays = [a[..., 0] for a in (context.x, context.y, context.mask, targets.x, targets.y)]
    episodes = [torch.tensor(np.asarray(a)) for a in (*arrays, knowledge.values, knowledge.present)]
    baseline = torch_inp.Training(tasks)
    rows = [(baseline.run(VALIDATE_EVERY), baseline.model.nll(episodes)) for _ in range(steps // VALIDATE_EVERY)]
    history = pd.DataFrame(rows, columns=["seconds", "validation"])
    return history.assign(seconds=history.seconds.cumsum())


def compare_times_to_score(
    benchmark: Benchmark, setup: SinusoidSetup, baseline: pd.DataFrame
) -> dict[str, pd.DataFrame]:
    """The score is the best in the PyTorch INP's history, `baseline`. Gives the histories of both models."""
    best = baseline.validation.min()
    benchmark.add("nll", best, model="torch_inp")
    benchmark.add("seconds", baseline.seconds[baseline.validation <= best + 0.01].iloc[0], model="torch_inp")
    (conjugate,) = setup.train("conjugate", rescheduled(recipe("conjugate", setup.experiment), validate_every=20))
    benchmark.add("seconds", conjugate.history.seconds[conjugate.history.validation <= best].min(), model="conjugate")
    benchmark.add("compile_seconds", conjugate.compile_seconds, model="conjugate")
    return {"conjugate": conjugate.history, "PyTorch INP": baseline}


def draw(setup: SinusoidSetup, histories: dict[str, pd.DataFrame], path: Path) -> None:
    """Train the models that `histories` lacks, and plot the gap of each against its training time."""
    curves = dict(histories)
    for name in MODELS:
        if name not in curves:
            settings = rescheduled(recipe(name, setup.experiment), validate_every=VALIDATE_EVERY)
            curves[name] = setup.train(name, settings)[0].history
    exact = float(jax.jit(inp.mean_nll)(setup.validation, setup.key("exact"), inp.Quadrature(setup.family.train)))
    table = pd.concat(
        [curve.assign(model=name, seed=0, gap=curve.validation - exact) for name, curve in curves.items()]
    )
    figure = learning_curves(table, "gap", "gap to exact Bayes (nats a point)")
    figure.axes[0].set(yscale="log", title="Sinusoids: distance from the true posterior while training")
    figure.axes[0].yaxis.set_major_formatter("{x:g}")
    path.write_bytes(to_png(figure))


def main() -> None:
    benchmark = Benchmark(__doc__)
    benchmark.parser.add_argument("--steps", type=int, default=16_000, help="PyTorch's steps; 0 only times a step")
    benchmark.parser.add_argument("--seed", type=int, default=0)
    benchmark.parser.add_argument("--picture", type=Path, help="where to draw gap against training time")
    arguments = benchmark.parse()
    torch.manual_seed(arguments.seed)

    setup = SinusoidSetup(Experiment(seed=arguments.seed))
    tasks = torch.tensor(np.asarray(setup.training_tasks))
    compare_steps(benchmark, setup, tasks)
    if arguments.steps >= VALIDATE_EVERY:
        histories = compare_times_to_score(benchmark, setup, train_in_torch(setup, tasks, arguments.steps))
        if arguments.picture:
            draw(setup, histories, arguments.picture)
    benchmark.save(torch_device.describe())


if __name__ == "__main__":
    main()
