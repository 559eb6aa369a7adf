"""`informed_np.fit`, with its default settings, and with y in its own units."""

import warnings

import numpy as np
import pandas as pd

import informed_np as inp
from curve_sets.sets import LEVELS, SCALES, Context, Curves, Predict, Quantiles


def _in_own_units(curves: Curves) -> pd.DataFrame:
    """Rounded, so that a count is whole again."""
    inverse = {"linear": np.asarray, "log": np.exp, "log1p": np.expm1}[curves.scale]
    return curves.readings.assign(y=np.round(inverse(curves.readings.y), 8))


def fit(training: Curves, levels: np.ndarray = LEVELS) -> Predict:
    with warnings.catch_warnings(action="ignore", category=inp.InputWarning):
        facts = training.facts if training.facts.shape[1] else None
        kinds = dict.fromkeys(training.facts.select_dtypes(exclude="number"), "category")
        kinds |= dict.fromkeys(training.texts, "text")
        readings = _in_own_units(training).assign(group=training.groups[training.readings.task].to_numpy())
        roles = {"group": "group" if training.groups.nunique() > 1 else None, "inputs": training.inputs}
        model = inp.fit(readings, task="task", x="x", y="y", knowledge=facts, kinds=kinds, **roles)

    def predict(test: Curves, context: Context, question: str) -> Quantiles:
        at, given = (
            test.readings[~context][["task", "x", *test.inputs]],
            _in_own_units(test)[context] if context.any() else None,
        )
        with warnings.catch_warnings(action="ignore", category=inp.InputWarning):
            return SCALES[test.scale](
                model.predict(at, given, None if facts is None else test.facts).quantile(levels).T
            )

    return predict


def general(levels: np.ndarray = LEVELS) -> Predict:
    """With y on the scored scale, since no other curve can show it a better one. It sees one task at a time."""

    def alone(task: pd.DataFrame) -> Quantiles:
        given, at = task.dropna(), task.x[task.y.isna()].to_numpy()
        if not len(at) or not given.y.any():  # It refuses to scale a curve that has only been 0. Then that stands.
            return np.zeros((len(at), len(levels)))
        return inp.general(x="x", y="y").predict(at, given).quantile(levels).T

    def predict(test: Curves, context: Context, question: str) -> Quantiles:
        tasks = [task for _, task in test.readings.groupby("task", sort=False)]
        with warnings.catch_warnings(action="ignore", category=inp.InputWarning):
            return np.concatenate([alone(task[["x", "y"]]) for task in tasks])

    return predict
