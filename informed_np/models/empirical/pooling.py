"""Several estimates of one population as a single mixture, so that a new task's readings choose among them."""

from collections.abc import Sequence

import numpy as np

from informed_np.models.empirical.mixture import Components, Estimates, Memberships, clusters

FEW_TASKS, _COMPONENTS_OF_FEW = 150, 24
_MOVED = 0.8  # How far an analogue goes from the mean towards its tasks.


def pooled(
    single: Components, mixtures: Sequence[Components], residuals: Estimates, rng: np.random.Generator
) -> Components:
    """`residuals` are the tasks' departures from `single`, which comes first. It counts for less with more tasks."""
    tasks = len(residuals.scores)
    single = _widened(single)
    noisy = single._replace(noises=6 * single.noises)  # Or a slip in an exact reading would move the whole curve.
    members = [(single, min(0.5, 150 / tasks)), (noisy, min(0.2, 20 / tasks))]
    members += [(_widened(mixture), 1.0) for mixture in mixtures]
    if tasks <= FEW_TASKS:
        count = _COMPONENTS_OF_FEW - sum(len(member.noises) for member, _ in members)
        members.append((_analogues(single, residuals, clusters(residuals.features(), count, rng)), 3.0))
    memberships = np.hstack([member.memberships * weight for member, weight in members])
    others = (np.concatenate(part) for part in zip(*(member[:-1] for member, _ in members), strict=True))
    return Components._make([*others, memberships / sum(weight for _, weight in members)])


def _widened(mixture: Components) -> Components:
    """For new tasks, which fit a component less well than the few that it was estimated from."""
    factors = 1 + 1 / (mixture.memberships.sum(axis=0) + 2)
    return mixture._replace(covariances=mixture.covariances * factors[:, None, None])


def _analogues(single: Components, residuals: Estimates, memberships: Memberships) -> Components:
    """A kernel density estimate: a narrower copy of `single` is moved towards each small cluster of tasks."""
    averages = (memberships / memberships.sum(axis=0)).T
    centres, scales = averages @ residuals.scores, np.exp(averages @ residuals.log_scales / 2)
    within = residuals.scores - memberships @ centres
    covariance = 0.8 * ((1 - _MOVED**2) * single.covariances + _MOVED**2 * within.T @ within / len(within))
    slopes, shares = (np.repeat(part, len(centres), axis=0) for part in (single.slopes, single.shares))
    slopes[:, 0] += _MOVED * centres
    return Components(slopes, covariance * scales[:, None, None], single.noises * scales, shares, memberships)
