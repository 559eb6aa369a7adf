"""A spline mixed model: ridge on the fields times a smooth basis, random spline weights, and AR(1) residuals."""

from collections.abc import Callable

import numpy as np
import pandas as pd
import scipy.sparse
from sklearn.linear_model import Ridge

from curve_sets.parts import Column, conditioned, field_table, mean_curve, spline_basis
from curve_sets.sets import Context, Curves, Predict, Quantiles

_PENALTIES = (0.1, 1, 10, 100, 1000, 1e5)
_LENGTHS = (0.01, 0.05, 0.2, 1.0)  # Of the residuals' correlation, as shares of the range of x.
_COVARIANCE_TASKS, _EM_STEPS = 300, 25


def fit(training: Curves) -> Predict:
    mean, design = mean_curve(training), _design(training)
    features, left = design(training), training.readings.y.to_numpy() - mean(training)
    fold = training.folds(4)[training.readings.task].to_numpy()

    def out_of_fold(penalty: float) -> Column:
        residuals = left.copy()
        for number in np.unique(fold):
            held = fold == number
            residuals[held] -= Ridge(penalty).fit(features[~held], left[~held]).predict(features[held])
        return residuals

    # The covariance is that of held-out tasks, so it includes the error of the fixed effects.
    residuals = {penalty: out_of_fold(penalty) for penalty in _PENALTIES}
    penalty = min(residuals, key=lambda penalty: np.mean(residuals[penalty] ** 2))
    ridge, covariance = Ridge(penalty).fit(features, left), _covariance(training, residuals[penalty])

    def predict(test: Curves, context: Context, question: str) -> Quantiles:
        return conditioned(test, context, mean(test) + ridge.predict(design(test)), covariance)

    return predict


def _design(training: Curves) -> Callable[[Curves], scipy.sparse.csr_array]:
    """Each field and input, alone and times each spline."""
    fields, basis = field_table(training), spline_basis(training.readings.x.to_numpy(), 5)

    def columns(curves: Curves) -> pd.DataFrame:
        by_reading = fields(curves).loc[curves.readings.task].reset_index(drop=True)
        return by_reading.join(curves.readings[curves.inputs])

    numbers = columns(training).select_dtypes("number")
    centre, scale = numbers.mean(), numbers.std().replace(0, 1)

    def design(curves: Curves) -> scipy.sparse.csr_array:
        table = columns(curves)
        table[centre.index] = ((table[centre.index] - centre) / scale).fillna(0)
        plain = scipy.sparse.csr_array(pd.get_dummies(table.assign(none=0.0)).to_numpy(float))
        splines = basis(curves.readings.x.to_numpy()).T
        return scipy.sparse.hstack([plain, *(plain * spline[:, None] for spline in splines)], format="csr")

    return design


def _covariance(training: Curves, residuals: Column) -> Callable[[Column], np.ndarray]:
    """The random weights' covariance and the residuals' variance by EM, at the likeliest correlation length."""
    x = training.readings.x.to_numpy()
    basis = spline_basis(x, 4 if len(training.facts) < 50 else 6)
    tasks = list(training.readings.groupby("task").indices.values())[:_COVARIANCE_TASKS]

    def correlation(values: Column, length: float) -> np.ndarray:
        decay = np.exp(-np.abs(values[:, None] - values[None]) / (length * np.ptp(x)))
        return 0.95 * decay + 0.05 * np.eye(len(values))

    def fitted(length: float) -> tuple[float, float, np.ndarray, float]:
        # With the correlation divided out, a task enters only through the products of its splines and residuals.
        roots = [np.linalg.cholesky(correlation(x[rows], length)) for rows in tasks]
        white = [
            np.linalg.solve(r, np.c_[basis(x[rows]), residuals[rows]]) for r, rows in zip(roots, tasks, strict=True)
        ]
        products, count = np.stack([block.T @ block for block in white]), sum(map(len, tasks))
        gram, moment, square = products[:, :-1, :-1], products[:, :-1, -1], products[:, -1, -1].sum()
        prior = residuals.var() * (np.eye(gram.shape[1]) + 1) / 2
        weights, noise = prior, residuals.var() / 4
        for _ in range(_EM_STEPS):
            posterior = np.linalg.inv(np.linalg.inv(weights)[None] + gram / noise)
            means = np.einsum("tij,tj->ti", posterior, moment) / noise
            deviance = count * np.log(noise) + (square - (means * moment).sum()) / noise
            deviance += (np.linalg.slogdet(weights)[1] - np.linalg.slogdet(posterior)[1]).sum()
            second = posterior + means[:, :, None] * means[:, None]
            weights = (second.sum(axis=0) + 0.1 * prior) / (len(tasks) + 0.1)
            noise = (square - 2 * (means * moment).sum() + (gram * second).sum()) / count
        return deviance + 2 * sum(np.log(np.diag(root)).sum() for root in roots), length, weights, noise

    _, length, weights, noise = min(map(fitted, _LENGTHS), key=lambda result: result[0])
    return lambda values: basis(values) @ weights @ basis(values).T + noise * correlation(values, length)
