"""Means over tasks, with standard errors that allow for groups of near twins."""

from typing import NamedTuple

import numpy as np
import pandas as pd
from jaxtyping import Float, Int
from scipy import special

Groups = Int[np.ndarray, " tasks"]
ByTask = Float[np.ndarray, " tasks"]


class Estimate(NamedTuple):
    """`error` is a standard error, from so many independent `groups`. It is NaN if there is only one."""

    value: float
    error: float
    groups: int

    @property
    def margin(self) -> float:
        """Half of a 95% interval: two standard errors, or more with few groups."""
        return float(special.stdtrit(self.groups - 1, 0.975) * self.error)

    @property
    def is_clear(self) -> bool:
        return self.is_clear_among(1)

    def is_clear_among(self, tried: int) -> bool:
        """With Bonferroni's allowance for the chance that one of so many estimates stands out by luck."""
        return bool(abs(self.value) > special.stdtrit(self.groups - 1, 1 - 0.025 / tried) * self.error)


def by_task(rows: pd.DataFrame, metric: str, tasks: int) -> ByTask:
    """Each task's mean, or NaN if it has no row."""
    task = rows.task.to_numpy()
    counts = np.bincount(task, minlength=tasks)
    return np.bincount(task, rows[metric].to_numpy(), tasks) / np.where(counts, counts, np.nan)


def mean_of(values: ByTask, groups: Groups) -> Estimate:
    """Over the tasks that have a value, with the cluster-robust standard error."""
    seen = ~np.isnan(values)
    if not seen.any():
        return Estimate(np.nan, np.nan, 0)
    mean = values[seen].mean()
    totals = np.bincount(np.unique(groups[seen], return_inverse=True)[1], values[seen] - mean)
    count = len(totals)
    error = np.sqrt((totals**2).sum() * count / (count - 1)) / seen.sum() if count > 1 else np.nan
    return Estimate(float(mean), float(error), count)


def relative_error(rows: pd.DataFrame, reference: pd.DataFrame, groups: Groups) -> Estimate:
    """How far the `mae` of `rows` is above that of `reference`, as a share of it, on the tasks that both have.

    Outputs have different units, so each counts by its own share.
    """
    shares, deviations = [], np.full((len(groups), 0), np.nan)
    for output in np.unique(reference.output):
        own, other = (by_task(each[each.output == output], "mae", len(groups)) for each in (rows, reference))
        both = ~np.isnan(own - other)
        if both.any():
            # Where the reference is exact, as on curves that never change, no share exists.
            scale = other[both].mean() or own[both].mean() or 1.0
            shares.append((own - other)[both].mean() / scale)
            # The delta method, for a ratio of two means.
            deviations = np.c_[deviations, (own - other - shares[-1] * other) / scale]
    seen = (~np.isnan(deviations)).sum(axis=1)
    spread = mean_of(np.nansum(deviations, axis=1) / np.where(seen, seen, np.nan), groups)
    return spread._replace(value=float(np.mean(shares))) if shares else spread
