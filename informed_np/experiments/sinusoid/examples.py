"""Sampled curves and the uncertainty that each kind of information removes (INP paper, Figures 6 and A.1)."""

import dataclasses
import itertools
from collections.abc import Mapping

import jax
import numpy as np
import pandas as pd

from informed_np.core.episode import Episode, Points
from informed_np.core.predictor import Predictor
from informed_np.evaluation.sweep import restrict
from informed_np.experiments.common.example_curves import Example, predict_examples
from informed_np.experiments.common.figures import knowing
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
    key = setup.key("examples")
    curves = {name: predict_examples(model, episodes, _X, key, samples=12) for name, model in predictors.items()}
    truth = np.asarray(jax.jit(curve)(test.knowledge.values[shown], _X))

    def example(name: str, pattern: str, n: int) -> Example:
        return curves[name][cases.index((shown, pattern, n))]._replace(truth=truth)

    table = pd.concat([_uncertainty(name, curves[name][: len(tasks) * len(given)], list(given)) for name in curves])
    rows = {name: {g: example(name, *given[g]) for g in ("nothing", "one point", "knows b")} for name in curves}
    caption = (
        "After Figure 6. Sampled curves for the test task whose b is nearest 3, in a band of two standard "
        f"deviations. On the right, the drop in epistemic uncertainty, averaged over {len(tasks)} test tasks, "
        f"each with its point at x = {_FIRST_X:g}. It can be negative if a model counts its ignorance as noise."
    )
    figure = uncertainty_figure(rows, table[table.given != "nothing"])
    sections = [Section("uncertainty", "What does a point tell, and what does knowledge?", caption, figure)]
    for name in [name for name in curves if name != "exact"]:
        cells = {f"n = {n}": {knowing(pattern): example(name, pattern, n) for pattern in patterns} for n in _SIZES}
        caption = "After Figure A.1. The same task, by knowledge and by the number of context points."
        sections.append(Section(f"samples_{name}", f"Curves sampled from {name}", caption, example_grid(cells, name)))
    return sections, table


def _with_one_first_x(episodes: Episode) -> Episode:
    """Move each task's first point to one x, with its noise, so that averaging keeps the shape of its effect."""
    x, y = np.array(episodes.context.x), np.array(episodes.context.y)
    a, b, _ = np.asarray(episodes.knowledge.values).T
    y[:, 0, 0] += a * (_FIRST_X - x[:, 0, 0]) + np.sin(b * _FIRST_X) - np.sin(b * x[:, 0, 0])
    x[:, 0, 0] = _FIRST_X
    return dataclasses.replace(episodes, context=Points(x, y, episodes.context.mask))  # type: ignore[arg-type]


def _uncertainty(model: str, examples: list[Example], given: list[str]) -> pd.DataFrame:
    """Means over tasks. `examples` has each task under each kind of information in turn."""
    both = np.array([(example.epistemic, example.aleatoric) for example in examples]).swapaxes(0, 1)
    epistemic, aleatoric = both.reshape(2, -1, len(given), len(_X)).mean(axis=1)
    columns = {"epistemic": epistemic, "aleatoric": aleatoric, "reduction": epistemic[:1] - epistemic}
    index = pd.MultiIndex.from_product([[model], given, _X], names=["model", "given", "x"])
    return pd.DataFrame({name: values.ravel() for name, values in columns.items()}, index).reset_index()
