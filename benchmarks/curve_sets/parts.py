"""What the rivals share: features of the knowledge, a spline basis, and conditioning a Gaussian on a context."""

from collections.abc import Callable

import numpy as np
import pandas as pd
from jaxtyping import Float
from scipy.stats import norm
from sklearn.decomposition import TruncatedSVD
from sklearn.feature_extraction.text import TfidfVectorizer
from sklearn.linear_model import Ridge
from sklearn.pipeline import make_pipeline
from sklearn.preprocessing import SplineTransformer

from curve_sets.sets import LEVELS, Context, Curves, Quantiles

_TEXT_FEATURES = 32
Column = Float[np.ndarray, " readings"]


def field_table(training: Curves) -> Callable[[Curves], pd.DataFrame]:
    """A row for each task: numbers, training's categories, and for a text the leading directions of its TF-IDF."""
    encoders = {
        name: make_pipeline(TfidfVectorizer(ngram_range=(1, 2), min_df=2), TruncatedSVD(_TEXT_FEATURES, random_state=0))
        for name in training.texts
    }
    for name, encoder in encoders.items():
        encoder.fit(training.facts[name].fillna(""))
    labels = training.facts.drop(columns=training.texts).select_dtypes(exclude="number").astype("category")

    def table(curves: Curves) -> pd.DataFrame:
        facts = curves.facts.drop(columns=training.texts)
        for name, column in labels.items():
            facts[name] = facts[name].where(facts[name].isin(column.cat.categories)).astype(column.dtype)
        texts = [
            pd.DataFrame(encoder.transform(curves.facts[name].fillna("")), facts.index).add_prefix(f"{name}_")
            for name, encoder in encoders.items()
        ]
        return pd.concat([facts, *texts], axis=1)

    return table


def by_reading(fields: pd.DataFrame, curves: Curves) -> pd.DataFrame:
    """x, the inputs and the fields, for a tree."""
    return curves.readings[["x", *curves.inputs]].join(fields.loc[curves.readings.task].reset_index(drop=True))


def spline_basis(x: Column, most_knots: int) -> Callable[[Column], Float[np.ndarray, "readings basis"]]:
    """Cubic, with knots at quantiles of x."""
    count = int(np.clip(len(np.unique(x)) - 2, 2, most_knots))
    knots = np.unique(np.quantile(x, np.linspace(0, 1, count)))
    splines = SplineTransformer(knots=knots[:, None]).fit(x[:, None])
    return lambda values: splines.transform(values[:, None])


def mean_curve(training: Curves) -> Callable[[Curves], Column]:
    x = training.readings.x.to_numpy()
    basis = spline_basis(x, int(np.clip(len(x) // 20, 3, 20)))
    ridge = Ridge(1e-2).fit(basis(x), training.readings.y)
    return lambda curves: ridge.predict(basis(curves.readings.x.to_numpy()))


def conditioned(
    curves: Curves, context: Context, mean: Column, covariance: Callable[[Column], np.ndarray]
) -> Quantiles:
    """Of the targets, if each task's readings are Gaussian with that mean and covariance."""
    x, residuals = curves.readings.x.to_numpy(), curves.readings.y.to_numpy() - mean
    centre, spread = mean.copy(), np.zeros(len(x))
    for rows in curves.readings.groupby("task").indices.values():
        joint, given = covariance(x[rows]), context[rows]
        gain = np.linalg.solve(joint[np.ix_(given, given)], joint[given]).T
        centre[rows] += gain @ residuals[rows[given]]
        spread[rows] = np.sqrt(np.maximum(np.diag(joint - gain @ joint[given]), 0))
    return (centre[:, None] + spread[:, None] * norm.ppf(LEVELS)[None])[~context]
