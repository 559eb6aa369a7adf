"""Real or simulated curves with y in its own units, and `fit` and `predict` on them with any options."""

import dataclasses
from pathlib import Path
from typing import Any

import numpy as np
import pandas as pd
from jaxtyping import Float

import informed_np as inp
from curve_sets.sets import LEVELS, SCALES, Context, Curves, Quantiles, read_set

PerTarget = Float[np.ndarray, " targets"]


def read(folder: Path, name: str, fold: int) -> tuple[Curves, Curves]:
    """As `read_set`, with every column of the readings as the file has it, and without texts."""
    readings = pd.read_csv(folder / name / "readings.csv").sort_values(["task", "x"], kind="stable")
    training, test = (
        dataclasses.replace(part, readings=readings, facts=part.facts.drop(columns=part.texts), texts=[]).of(
            part.facts.index
        )
        for part in read_set(folder, name, fold)
    )
    return training, test


def simulated(readings: pd.DataFrame, training: int) -> tuple[Curves, Curves]:
    """The first `training` tasks and the others, with no fields."""
    tasks = pd.Index(readings.task.unique(), name="task")
    whole = Curves(readings, pd.DataFrame(index=tasks), tasks.to_series(), [], [], readings.x.quantile(0.3))
    return whole.of(tasks[:training]), whole.of(tasks[training:])


def with_readings(curves: Curves, readings: pd.DataFrame) -> Curves:
    return dataclasses.replace(curves, readings=readings).of(pd.Index(readings.task.unique(), name="task"))


def fit(training: Curves, **options: Any) -> inp.Model:
    readings = training.readings.assign(group=training.groups[training.readings.task].to_numpy())
    return inp.fit(readings, task="task", x="x", y="y", knowledge=_facts(training), group="group", **options)


def predict(
    model: inp.Model, test: Curves, context: Context, at: pd.DataFrame | None = None, **options: Any
) -> inp.Prediction:
    """By default at the readings outside the context."""
    at = test.readings[~context][["task", "x", *model.columns.query("role == 'input'").name]] if at is None else at
    return model.predict(at, test.readings[context] if context.any() else None, _facts(test), **options)


def by_task(values: PerTarget, targets: pd.DataFrame) -> pd.Series:
    return pd.Series(np.asarray(values, float)).groupby(targets.task.to_numpy()).agg(lambda own: own.to_numpy().mean())


def crps(quantiles: Quantiles, targets: pd.DataFrame, scale: str) -> pd.Series:
    """By task, from the quantiles at `LEVELS`. One that the scale can't take counts as a tiny number."""
    least = {"linear": -np.inf, "log": 1e-9, "log1p": 1e-9 - 1}[scale]
    errors = SCALES[scale](targets.y.to_numpy())[:, None] - SCALES[scale](np.maximum(quantiles, least))
    return by_task(2 * np.maximum(LEVELS[None] * errors, (LEVELS[None] - 1) * errors).mean(axis=1), targets)


def coverage90(quantiles: Quantiles, targets: pd.DataFrame) -> pd.Series:
    return by_task(targets.y.between(quantiles[:, 0], quantiles[:, -1]).to_numpy(), targets)


def _facts(curves: Curves) -> pd.DataFrame | None:
    return curves.facts if curves.facts.shape[1] else None
