"""Where the search for a response starts: for each form, the rates on a grid that best fit all readings together."""

import itertools
from typing import NamedTuple

import numpy as np
from jaxtyping import Float

from informed_np.core.likelihoods import UNBOUNDED
from informed_np.core.link import BENT, LINEAR, Link
from informed_np.core.pipeline import Events
from informed_np.models.empirical.responses import Response, Timing, decayed

PerPoint = Float[np.ndarray, " points"]
Slack = Float[np.ndarray, "points 2"]
_RATES, _MOST_POINTS = 12, 1500
# The share of the loss that a baseline, and a lag, may leave at most. A baseline is a floor that washout never passes.
_WORTH_A_BASELINE, _WORTH_A_LAG = 0.9, 0.97


class _Guess(NamedTuple):
    loss: float
    response: Response


def first_guesses(timing: Timing, events: Events, standard: PerPoint, slack: Slack, link: Link) -> list[Response]:
    timing, standard, slack = (part[:: 1 + len(standard) // _MOST_POINTS] for part in (timing, standard, slack))
    begun = timing[timing[:, 2] > 0]
    when, _, durations = events[(begun[:, 1] + begun[:, 2] - 1).astype(int)].T
    since = begun[:, 0] - when
    span = np.ptp(np.r_[timing[:, 0], begun[:, 0] - since]) or 1.0
    shortest = np.quantile(since[since > 0], 0.03) if (since > 0).any() else span / 10
    grid, found = np.geomspace(0.1 / span, 2 / shortest, _RATES), []
    leads = [0.0, *np.unique(np.where(durations[since == 0] > 0, shortest, 1e-6 * shortest))]

    def best(decays: int, is_delayed: bool, lead: float = 0.0, lag: float = 0.0) -> _Guess:
        sums = decayed(timing, events, grid[None], lag - lead)
        return _on_the_grid(sums, grid, standard, slack, link, decays, is_delayed, lead, lag)

    for decays in (1, 2):
        found += [best(decays, False, lead) for lead in leads]
        found.append(best(decays, True))
        lagged = min((best(decays, True, lag=share * shortest) for share in (0.5, 0.9, 1.5, 3)), key=lambda g: g.loss)
        found += [lagged] if lagged.loss < _WORTH_A_LAG * found[-1].loss else []
    return [guess.response for guess in found]


def _on_the_grid(
    sums: Float[np.ndarray, "points rates"],
    grid: Float[np.ndarray, " rates"],
    standard: PerPoint,
    slack: Slack,
    link: Link,
    decays: int,
    is_delayed: bool,
    lead: float,
    lag: float,
) -> _Guess:
    """Sizes are by least squares on y's own scale, and the loss is the absolute error on the link's."""
    y, slopes = link.inverse(standard), np.exp(link.log_slope(standard))
    origin = y.min() - np.ptp(y) if link.form == LINEAR else min(float(link.first) * (link.form == BENT), y.min())
    least = 1e-4 * np.min(y - origin, initial=np.ptp(y), where=y > origin)
    chosen = np.array(list(itertools.combinations(range(len(grid)), decays + is_delayed)))
    shapes = np.moveaxis(sums[:, chosen[:, :decays]], 0, 1)
    if is_delayed:
        shapes = (shapes - sums.T[chosen[:, -1], :, None]) / (1 - grid[chosen[:, :decays]] / grid[chosen[:, -1:]])[
            :, None
        ]
    # Errors count as on the link's scale, but a very small reading, or a limit, must not decide everything.
    weights = np.where(slack.max(axis=1) < UNBOUNDED, 1, 0.05) / (slopes + np.quantile(slopes, 0.15))
    guesses = []
    for has_baseline in (False, True):
        design = np.dstack([np.full(shapes.shape[:2], float(has_baseline)), shapes]) * weights[:, None]
        baselines, sizes = np.split(_least_squares(design, (y - origin) * weights), [1], axis=1)
        largest = np.take_along_axis(sizes, np.abs(sizes).argmax(axis=1)[:, None], axis=1)
        signs, baselines = np.where(largest < 0, -1.0, 1.0), np.maximum(baselines, least)
        sizes = np.maximum(signs * sizes, 0.02 * np.abs(largest) + 1e-200)
        levels = origin + baselines + signs * (shapes @ sizes[..., None])[..., 0]
        errors = link(levels) - standard
        losses = np.clip(np.maximum(-errors - slack[:, 0], errors - slack[:, 1]), 0, 3).mean(axis=1)
        at = losses.argmin()
        logs = np.log([*baselines[at], *sizes[at, [0, -1]], *grid[chosen[at, [0, decays - 1, -1]]], lag or 1])
        free = np.array([has_baseline, True, decays > 1, True, decays > 1, is_delayed, lag > 0])
        guesses.append(
            _Guess(
                losses[at],
                Response(logs, free, np.asarray(signs[at, 0]), np.asarray(origin), np.asarray(lead), link),
            )
        )
    return guesses[int(guesses[1].loss < _WORTH_A_BASELINE * guesses[0].loss)]


def _least_squares(design: Float[np.ndarray, "fits points terms"], y: PerPoint) -> Float[np.ndarray, "fits terms"]:
    sizes = np.abs(design).max(axis=1, keepdims=True) + 1e-200
    design = design / sizes
    return (
        np.linalg.solve(design.mT @ design + 1e-9 * np.eye(design.shape[2]), design.mT @ y[:, None])[..., 0]
        / sizes[:, 0]
    )
