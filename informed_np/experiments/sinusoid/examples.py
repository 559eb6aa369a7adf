"""Sampled curves and the uncertainty that each kind of information removes (INP paper, Figures 6 and A.1)."""

import dataclasses
import itertools
from collections.abc import Mapping

import jax
import jax.numpy as jnp
import numpy as np
import pandas as pd

from informed_np.core.episode import Episode, Points
from informed_np.core.predictor import Predictor
from informed_np.evaluation.sweep import restrict
from informed_np.experiments.common.example_curves import Curves, predict_curves
from informed_np.experiments.common.figures import Example, knowing
from informed_np.experiments.sinusoid.figures import example_grid, uncertainty_figure
from informed_np.experiments.sinusoid.setup import SinusoidSetup
from informed_np.report.page import Section
from informed_np.tasks.sinusoid import X_RANGE, curve

_X = np.linspace(*X_RANGE, 61, dtype=np.float32)
_SIZES = (0, 1, 3)
_FIRST_X = 1.0
Case = tuple[int, str, int]  # A test task, a knowledge pattern and a context size.


def example_sections(setup: SinusoidSetup, predictors: Mapping[str, Predictor]) -> tuple[list[Section], pd.DataFrame]:
    """The two kinds of figure, and the table of uncertainty behind the first."""
    patterns = setup.family.patterns
    given = {"nothing": ("none", 0), "one point": ("none", 1)}
    given |= {knowing(pattern): (pattern, 0) for pattern, fields in patterns.items() if len(fields) == 1}
    tasks = range(setup.sizes.example_tasks)
    shown = int(np.argmin(np.abs(np.asarray(setup.test_tasks)[:, 1] - 3)))  # A typical task, whatever the scores.
    cases: list[Case] = [(task, *cell) for task in tasks for cell in given.values()]
    cases += itertools.product([shown], patterns, _SIZES)
    test = _with_one_first_x(setup.test)
    episodes = restrict(test[np.array([case[0] for case in cases])], [(patterns[p], n) for _, p, n in cases])
    curves = {name: predict_curves(model, episodes, _X, setup.key("examples")) for name, model in predictors.items()}
    truth = np.asarray(jax.jit(curve)(test.knowledge.values[shown], _X))
    context_x, context_y = (np.asarray(a)[shown, :, 0] for a in (test.context.x, test.context.y))

    def example(name: str, pattern: str, n: int) -> Example:
        mean, std, samples = (a[cases.index((shown, pattern, n))] for a in curves[name][:3])
        return Example(_X, truth, mean, std, samples, context_x[:n], context_y[:n])

    table = pd.concat([_uncertainty(name, curves[name], list(given), len(tasks)) for name in curves])
    rows = {name: {g: example(name, *given[g]) for g in ("nothing", "one point", "knows b")} for name in curves}
    sections = [
        Section(
            "uncertainty",
            "What does a point tell, and what does knowledge?",
            "After Figure 6. Sampled curves for the test task whose b is nearest 3, in a band of two standard "
            f"deviations. On the right, the drop in epistemic uncertainty, averaged over {len(tasks)} test tasks, "
            f"each with its point at x = {_FIRST_X:g}. It can be negative if a model counts its ignorance as noise.",
            uncertainty_figure(rows, table[table.given != "nothing"]),
        )
    ]
    for name in (name for name in curves if name != "exact"):
        cells = {f"n = {n}": {knowing(pattern): example(name, pattern, n) for pattern in patterns} for n in _SIZES}
        caption = "After Figure A.1. The same task, by knowledge and by the number of context points."
        sections.append(Section(f"samples_{name}", f"Curves sampled from {name}", caption, example_grid(cells, name)))
    return sections, table


def _with_one_first_x(episodes: Episode) -> Episode:
    """Move each task's first point to one place, with its noise, so that averaging keeps the shape of its effect."""
    x, y, mask = np.array(episodes.context.x), np.array(episodes.context.y), episodes.context.mask
    (a, b, _), old = np.asarray(episodes.knowledge.values).T, x[:, 0, 0]
    y[:, 0, 0] += a * (_FIRST_X - old) + np.sin(b * _FIRST_X) - np.sin(b * old)
    x[:, 0, 0] = _FIRST_X
    return jax.device_get(dataclasses.replace(episodes, context=Points(jnp.asarray(x), jnp.asarray(y), mask)))


def _uncertainty(model: str, curves: Curves, given: list[str], tasks: int) -> pd.DataFrame:
    epistemic, aleatoric = (
        a[: tasks * len(given)].reshape(tasks, len(given), -1).mean(axis=0)
        for a in (curves.epistemic, curves.aleatoric)
    )
    columns = {"epistemic": epistemic, "aleatoric": aleatoric, "reduction": epistemic[:1] - epistemic}
    index = pd.MultiIndex.from_product([[model], given, _X], names=["model", "given", "x"])
    return pd.DataFrame({name: values.ravel() for name, values in columns.items()}, index).reset_index()
