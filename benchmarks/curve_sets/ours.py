"""`informed_np.fit`, with its default settings."""

import warnings

import numpy as np

import informed_np as inp
from curve_sets.sets import LEVELS, Context, Curves, Predict, Quantiles


def fit(training: Curves, levels: np.ndarray = LEVELS) -> Predict:
    with warnings.catch_warnings(action="ignore", category=inp.InputWarning):
        facts = training.facts if training.facts.shape[1] else None
        kinds = dict.fromkeys(training.texts, "text")
        readings = training.readings.assign(group=training.groups[training.readings.task].to_numpy())
        model = inp.fit(readings, task="task", x="x", y="y", knowledge=facts, kinds=kinds, group="group")

    def predict(test: Curves, context: Context, question: str) -> Quantiles:
        at, given = test.readings[~context][["task", "x"]], test.readings[context] if context.any() else None
        with warnings.catch_warnings(action="ignore", category=inp.InputWarning):
            return model.predict(at, given, None if facts is None else test.facts).quantile(levels).T

    return predict
