"""Training against a PyTorch INP: the time of a step, and the time to a given score.

    python benchmarks/training.py [--steps=16000] [--picture=docs/gap_against_time.png]

Every model has the same 1,000 training tasks and validation episodes. Validation time is not counted, and no
compilation cache is used.
"""

import argparse
import dataclasses
import statistics
from pathlib import Path

import jax
import machine
import numpy as np
import pandas as pd
import torch
import torch_device
import torch_inp

import informed_np as inp
from informed_np.experiments.common.figures import learning_curves
from informed_np.experiments.settings import Experiment
from informed_np.experiments.sinusoid.recipes import recipe
from informed_np.experiments.sinusoid.setup import SinusoidSetup
from informed_np.models.registry import MODELS
from informed_np.report.page import to_png
from informed_np.training.recipe import Recipe

VALIDATE_EVERY = 250


def rescheduled(plan: Recipe, **changes: int) -> Recipe:
    return dataclasses.replace(plan, training=dataclasses.replace(plan.training, **changes))


def compare_steps(setup: SinusoidSetup, tasks: torch.Tensor) -> None:
    plan = rescheduled(recipe("inp", Experiment(budget="paper")), steps=200, validate_every=50)
    plan = dataclasses.replace(plan, targets=100)  # The paper's, as on the PyTorch side.
    rival, ours, theirs = torch_inp.Training(tasks), [], []
    for _ in range(2):  # In turns, so that a busy machine slows both sides.
        ours += setup.train("inp", plan)[0].history.seconds.diff().dropna().tolist()
        theirs += [rival.run(50) for _ in range(4)][1:]
    jax_ms, torch_ms = (statistics.median(times) / 50 * 1e3 for times in (ours, theirs))
    print(f"One INP step: PyTorch {torch_ms:.1f} ms, inp {jax_ms:.1f} ms, {torch_ms / jax_ms:.2f} times as fast.")


def train_rival(setup: SinusoidSetup, tasks: torch.Tensor, steps: int) -> pd.DataFrame:
    context, targets, knowledge = setup.validation.context, setup.validation.targets, setup.validation.knowledge
    arrays = [a[..., 0] for a in (context.x, context.y, context.mask, targets.x, targets.y)]
    episodes = [torch.tensor(np.asarray(a)) for a in (*arrays, knowledge.values, knowledge.present)]
    rival = torch_inp.Training(tasks)
    rows = [(rival.run(VALIDATE_EVERY), rival.model.nll(episodes)) for _ in range(steps // VALIDATE_EVERY)]
    history = pd.DataFrame(rows, columns=["seconds", "validation"])
    return history.assign(seconds=history.seconds.cumsum())


def main() -> None:
    parser = argparse.ArgumentParser(description=__doc__, formatter_class=argparse.RawTextHelpFormatter)
    parser.add_argument("--steps", type=int, default=16_000, help="PyTorch's steps; 0 only times a step")
    parser.add_argument("--seed", type=int, default=0)
    parser.add_argument("--picture", type=Path, help="where to draw gap against training time")
    arguments = parser.parse_args()
    torch.manual_seed(arguments.seed)
    print(f"{machine.describe()}, {torch_device.describe()}")

    experiment = Experiment(seed=arguments.seed)
    setup = SinusoidSetup(experiment)
    tasks = torch.tensor(np.asarray(setup.training_tasks))
    compare_steps(setup, tasks)
    if arguments.steps < VALIDATE_EVERY:
        return

    rival = train_rival(setup, tasks, arguments.steps)
    best = rival.validation.min()
    rival_seconds = rival.seconds[rival.validation <= best + 0.01].iloc[0]
    print(f"PyTorch INP: best validation nll {best:.3f}, first within 0.01 of it after {rival_seconds:.1f} s.")
    (conjugate,) = setup.train("conjugate", rescheduled(recipe("conjugate", experiment), validate_every=20))
    reached = conjugate.history.seconds[conjugate.history.validation <= best].min()
    compiling = conjugate.compile_seconds
    print(
        f"conjugate: reaches {best:.3f} after {reached:.2f} s, {rival_seconds / reached:.0f} times sooner. "
        f"With its {compiling:.1f} s of compilation, {rival_seconds / (reached + compiling):.0f} times."
    )

    curves = {"conjugate": conjugate.history, "PyTorch INP": rival}
    for name in (name for name in MODELS if name not in curves):
        plan = rescheduled(recipe(name, experiment), validate_every=VALIDATE_EVERY)
        curves[name] = setup.train(name, plan)[0].history
    exact = float(jax.jit(inp.mean_nll)(setup.validation, setup.key("exact"), inp.Quadrature(setup.family.train)))
    table = pd.concat(
        [curve.assign(model=name, seed=0, gap=curve.validation - exact) for name, curve in curves.items()]
    )
    print(table.groupby("model").agg(best_gap=("gap", "min"), seconds=("seconds", "max")).round(3))
    if arguments.picture:
        figure = learning_curves(table, "gap", "gap to exact Bayes (nats a point)")
        figure.axes[0].set(yscale="log", title="Sinusoids: distance from the true posterior while training")
        figure.axes[0].yaxis.set_major_formatter("{x:g}")
        arguments.picture.write_bytes(to_png(figure))


if __name__ == "__main__":
    main()
