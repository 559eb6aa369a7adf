"""Whole runs of `fit` and of `informed-np experiment`, in a form that is small enough for tests."""

import contextlib
import dataclasses
import functools
import html
import io
import itertools
from unittest import mock

import numpy as np
import pandas as pd
from public_surface import experiment_kind, headers
from releases import RECORDS, column_breaks

import informed_np as inp
from informed_np.cli.main import main
from informed_np.curves.fitting import ensemble_training, network_fit, recipes
from informed_np.curves.scoring import assessment
from informed_np.experiments.common import setup
from informed_np.experiments.sinusoid.recipes import SIZES
from informed_np.report import page


@contextlib.contextmanager
def small_fits(members=2, most_steps=10_000, scored=96):
    """`fit` with a smaller ensemble, fewer steps and fewer held-out episodes. It is also a decorator."""

    def recipe(*arguments):
        full, held = recipes.recipe(*arguments)
        steps = min(full.training.steps, most_steps)
        training = dataclasses.replace(full.training, steps=steps, validate_every=-(-steps // 5))
        return dataclasses.replace(full, training=training, members=min(full.members, members)), held

    with (
        mock.patch.object(network_fit, "recipe", recipe),
        mock.patch.object(ensemble_training, "VALIDATION_EPISODES", 64 * members),
        mock.patch.object(assessment, "DETAILED_EPISODES", scored),
    ):
        yield


def _draft_png(figure):
    figure.set_layout_engine("none")
    figure.savefig(buffer := io.BytesIO(), format="png", dpi=20)
    return buffer.getvalue()


def draft_figures():
    """A report's figures are drawn, but not laid out, which is most of their cost."""
    return mock.patch.object(page, "to_png", _draft_png)


@contextlib.contextmanager
def few_sinusoids(tasks=3):
    """Fewer test tasks, and `exact` on a 25th of its grid, for a run that checks something else."""

    @functools.wraps(inp.Quadrature.__init__)
    def coarse(self, prior, **_):
        coarse.__wrapped__(self, prior, a_nodes=16, b_nodes=48, particles=32)

    sizes = dataclasses.replace(SIZES["smoke"], test_tasks=tasks, example_tasks=1)
    with mock.patch.object(inp.Quadrature, "__init__", coarse), mock.patch.dict(SIZES, smoke=sizes):
        yield


def without_training():
    """An experiment's models keep their first weights. The mock holds what `train_together` was given."""

    def skip(models, *_, **__):
        history = pd.DataFrame({"step": [1], "seconds": 1.0, "loss": 1.0, "validation": 1.0})
        return [inp.Trained(model, history, 0.0, 1) for model in models]

    return mock.patch.object(setup, "train_together", side_effect=skip)


def experiment(out, flags, figures=draft_figures):
    """Run at the smoke budget, hold every table to the released columns, and give the metrics and the report's text."""
    with figures():
        assert main(["experiment", *flags.split(), "--budget=smoke", f"--out={out}"]) == 0
    kind = experiment_kind(flags.split())
    # No test runs these two studies, which write their tables by the same code as their twins.
    twin = kind.replace("=eq", "=matern").replace("=mnist", "=gtsrb")
    for record, each in itertools.product(RECORDS.values(), {kind, twin}):
        recorded = record["experiment_columns"].get(each, {})
        # With nothing trained, `history.csv` has no rows, and fewer columns.
        filled = {file: columns for file, columns in recorded.items() if not pd.read_csv(out / file).empty}
        assert list(column_breaks(filled, headers(out))) == []
    metrics = pd.read_csv(out / "metrics.csv")
    assert np.isfinite(metrics.value).all() and np.isfinite(metrics.stderr[metrics.n_tasks > 1]).all()
    return metrics, html.unescape((out / "report.html").read_text(encoding="utf-8"))
