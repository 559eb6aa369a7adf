"""GPBoost on top of the mean curve, with a random intercept and a Matérn process for each task."""

import gpboost
import numpy as np
import pandas as pd

from curve_sets.parts import Column, by_reading, conditioned, field_table, mean_curve
from curve_sets.sets import Context, Curves, Predict, Quantiles

_TREES = {
    "learning_rate": 0.1,
    "num_leaves": 16,
    "min_data_in_leaf": 10,
    "verbose": -1,
    "line_search_step_length": True,
}
_MOST_ROUNDS, _COVARIANCE_READINGS = 200, 3000


def fit(training: Curves) -> Predict:
    mean, fields = mean_curve(training), field_table(training)
    readings, features = training.readings, by_reading(fields(training), training)
    left = readings.y.to_numpy() - mean(training)
    left, scale = left / left.std(), left.std()
    span, held = np.ptp(readings.x), (training.folds(4)[readings.task] == 0).to_numpy()

    def process(rows: np.ndarray) -> gpboost.GPModel:
        task = pd.factorize(readings.task[rows])[0]
        coordinates = readings.x[rows].to_numpy(float) / span
        return gpboost.GPModel(
            group_data=task, gp_coords=coordinates, cov_function="matern", cov_fct_shape=1.5, cluster_ids=task
        )

    def parameters(residuals: Column) -> np.ndarray:
        """The variances of the noise, the intercept and the process, and the process's range."""
        rows = np.arange(len(readings)) < _COVARIANCE_READINGS
        return np.ravel(process(rows).fit(residuals[rows]).get_cov_pars(format_pandas=False))

    def trees(rows: np.ndarray, rounds: int) -> gpboost.Booster:
        model = process(rows).set_optim_params({"init_cov_pars": start})
        data = gpboost.Dataset(features[rows], left[rows])
        return gpboost.train(_TREES, data, rounds, gp_model=model, train_gp_model_cov_pars=False)

    def effect(booster: gpboost.Booster, table: pd.DataFrame, rounds: int | None = None) -> Column:
        return booster.predict(table, num_iteration=rounds, ignore_gp_model=True)

    start = parameters(left)
    trial = trees(~held, _MOST_ROUNDS)
    errors = {n: np.mean((left[held] - effect(trial, features[held], n)) ** 2) for n in (1, 5, 10, 25, 50, 100, 200)}
    booster = trees(np.ones(len(held), bool), min(errors, key=lambda rounds: errors[rounds]))
    noise, intercept, variance, length = parameters(left - effect(booster, features))

    def covariance(x: Column) -> np.ndarray:
        distance = np.sqrt(3) * np.abs(x[:, None] - x[None]) / (span * length)
        return scale**2 * (intercept + variance * (1 + distance) * np.exp(-distance) + (noise + 1e-8) * np.eye(len(x)))

    def predict(test: Curves, context: Context, question: str) -> Quantiles:
        return conditioned(
            test, context, mean(test) + scale * effect(booster, by_reading(fields(test), test)), covariance
        )

    return predict
