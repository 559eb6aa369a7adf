"""Simulated curves, each read at its own x. The column `truth` is the curve without noise."""

import numpy as np
import pandas as pd

END, GROWTH_NOISE = 24.0, 0.05


def growth(tasks: int, rng: np.random.Generator, readings: int = 10) -> pd.DataFrame:
    """Logistic, with 5% noise."""
    x = _times(tasks, readings, rng)
    return _table(x, logistic(growth_parameters(tasks, rng), x), GROWTH_NOISE, rng)


def growth_parameters(tasks: int, rng: np.random.Generator) -> np.ndarray:
    return rng.lognormal(np.log([10, 0.4, 9]), [0.2, 0.2, 0.15], (tasks, 3))


def logistic(parameters: np.ndarray, x: np.ndarray) -> np.ndarray:
    top, rate, middle = parameters.T[..., None]
    return top / (1 + np.exp(-rate * (x - middle)))


def decay(tasks: int, rng: np.random.Generator, readings: int = 10) -> pd.DataFrame:
    """Exponential, with 15% noise."""
    x = _times(tasks, readings, rng)
    start, rate = rng.lognormal(np.log([100, 0.15]), [0.3, 0.25], (tasks, 1, 2)).T
    return _table(x, start.T * np.exp(-rate.T * x), 0.15, rng)


def pulse(tasks: int, rng: np.random.Generator, readings: int = 10) -> pd.DataFrame:
    """A drug's level after one oral dose, above a small baseline, with 10% noise."""
    x = _times(tasks, readings, rng)
    size, uptake, loss = rng.lognormal(np.log([10, 0.5, 0.12]), [0.25, 0.25, 0.25], (tasks, 1, 3)).T
    return _table(x, 0.3 + size.T * (np.exp(-loss.T * x) - np.exp(-(loss + uptake).T * x)), 0.1, rng)


def thinned(dense: pd.DataFrame, rng: np.random.Generator, readings: int = 10) -> pd.DataFrame:
    """One reading from each of so many equal stretches, which leaves the others as the truth between them."""
    return dense.groupby(["task", dense.x * readings // END]).sample(random_state=rng).sort_index()


def counts(tasks: int, rng: np.random.Generator, readings: int = 10) -> pd.DataFrame:
    """Poisson, about a mean that falls from 5 or so. About 40% are zeros."""
    x = _times(tasks, readings, rng)
    start, rate = rng.lognormal(np.log([5, 0.14]), [0.6, 0.3], (tasks, 1, 2)).T
    table = _table(x, start.T * np.exp(-rate.T * x), 0, rng)
    return table.assign(y=rng.poisson(table.truth).astype(float))


def censored(readings: pd.DataFrame, share: float) -> pd.DataFrame:
    """With a limit that this share of the readings lie below."""
    limit = readings.y.quantile(share)
    return readings.assign(y=readings.y.clip(limit), y_censored=-(readings.y < limit).astype(int))


def slipped(readings: pd.DataFrame, rng: np.random.Generator, share: float = 1 / 7) -> pd.DataFrame:
    return readings.assign(y=readings.y * rng.choice([1, 10, 0.1], len(readings), p=[1 - share, share / 2, share / 2]))


def _times(tasks: int, readings: int, rng: np.random.Generator) -> np.ndarray:
    return END * (np.arange(readings)[None] + rng.random((tasks, readings))) / readings


def _table(x: np.ndarray, truth: np.ndarray, noise: float, rng: np.random.Generator) -> pd.DataFrame:
    task = np.repeat([f"t{index:04}" for index in range(len(x))], x.shape[1])
    y = truth * rng.lognormal(0, noise, x.shape)
    return pd.DataFrame({"task": task, "x": x.ravel(), "y": y.ravel(), "truth": truth.ravel()})
