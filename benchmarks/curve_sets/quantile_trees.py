"""Quantile LightGBM for each question, on what the mean curve and the context's interpolated residuals leave."""

import lightgbm
import numpy as np
import pandas as pd

from curve_sets.parts import Column, by_reading, field_table, mean_curve
from curve_sets.sets import LEVELS, QUESTIONS, Context, Curves, Predict, Quantiles

_TREES = {"objective": "quantile", "learning_rate": 0.1, "num_leaves": 15, "min_data_per_group": 10, "verbose": -1}
_MOST_ROUNDS, _FILL_ROWS = 300, 10_000
_SUMMARIES = ["count", "between", "level", "last", "last_y", "slope", "since_last", "nearest"]


def fit(training: Curves) -> Predict:
    mean, fields = mean_curve(training), field_table(training)
    scale = np.std(training.readings.y - mean(training))

    def examples(curves: Curves, context: Context) -> tuple[pd.DataFrame, Column]:
        """The targets' features, and the guess that the trees correct."""
        usual = mean(curves)
        table = by_reading(fields(curves), curves).join(_summaries(curves, context, usual)).assign(usual=usual)
        return table[~context], (usual + table.between.to_numpy())[~context]

    def boosters(question: str) -> list[lightgbm.Booster]:
        draws = int(np.clip(_FILL_ROWS // len(training.readings), 1, 10)) if question == "fill" else 1
        contexts = [training.context(question, seed) for seed in range(1, draws + 1)]
        tables, guesses = zip(*(examples(training, context) for context in contexts), strict=True)
        targets = pd.concat([training.readings[~context] for context in contexts])
        table, left = pd.concat(tables), (targets.y.to_numpy() - np.concatenate(guesses)) / scale
        held = (training.folds(4)[targets.task] == 0).to_numpy()
        settings = _TREES | {"min_data_in_leaf": int(np.clip(len(table) // 50, 3, 20))}
        found = []
        for level in LEVELS:
            options, stop = settings | {"alpha": level}, [lightgbm.early_stopping(20, verbose=False)]
            train, validate = (lightgbm.Dataset(table[rows], left[rows]) for rows in (~held, held))
            rounds = lightgbm.train(options, train, _MOST_ROUNDS, [validate], callbacks=stop).best_iteration
            found.append(lightgbm.train(options, lightgbm.Dataset(table, left), rounds))
        return found

    models = {question: boosters(question) for question in QUESTIONS}

    def predict(test: Curves, context: Context, question: str) -> Quantiles:
        table, guess = examples(test, context)
        return guess[:, None] + scale * np.sort([booster.predict(table) for booster in models[question]], axis=0).T

    return predict


def _summaries(curves: Curves, context: Context, usual: Column) -> pd.DataFrame:
    """For each reading, what its task's context shows. All are 0 without one."""
    x, y = curves.readings.x.to_numpy(float), curves.readings.y.to_numpy()
    table = np.zeros((len(x), len(_SUMMARIES)))
    for rows in curves.readings.groupby("task").indices.values():
        given = rows[context[rows]]
        if len(given):
            at, residuals = x[given], (y - usual)[given]
            slope = (residuals[-1] - residuals[0]) / (np.ptp(at) or 1)
            between, nearest = np.interp(x[rows], at, residuals), np.abs(x[rows, None] - at[None]).min(axis=1)
            found = len(given), between, residuals.mean(), residuals[-1], y[given[-1]], slope, x[rows] - at[-1], nearest
            table[rows] = np.column_stack(np.broadcast_arrays(*found))
    return pd.DataFrame(table, columns=_SUMMARIES)
