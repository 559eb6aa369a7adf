"""What events do to a curve: each adds its amount times one response, on y's own scale.

    level(x) = baseline + Σ amount · response(x − when)

The response is one or two exponential decays, perhaps after a first-order delay, as a drug's level is after a dose.
An event with a duration spreads its amount evenly over that time. Tasks differ in the logarithms of the parameters, and
the curve is made linear in those near each task's own values.
"""

import itertools
from typing import NamedTuple

import numpy as np
from jaxtyping import Bool, Float

from informed_np.core.link import LINEAR, LOG, Link
from informed_np.core.pipeline import Events

Moments = Float[np.ndarray, "points 3"]  # Each point's x, its task's first event, and how many have begun by then.
PARAMETERS = 6
BASELINE, SIZES, RATES = 0, [1, 2], [3, 4, 5]  # The last rate is the delay's.
Deviations = Float[np.ndarray, "points 6"]
_STEP, _FARTHEST = 1e-5, 4.0
_PAIRS = 2_000_000  # Of a point and an event, at a time.


class Response(NamedTuple):
    """`logs` are the usual parameters. Only the `free` ones count: a second decay and the delay are optional.

    Effects have one `sign`, and the baseline is counted from `origin`. `at_once` says whether a reading at the very x
    of an event comes after it.
    """

    logs: Float[np.ndarray, "*outputs 6"]
    free: Bool[np.ndarray, "*outputs 6"]
    sign: Float[np.ndarray, "*outputs"]
    origin: Float[np.ndarray, "*outputs"]
    at_once: Bool[np.ndarray, "*outputs"]
    link: Link

    def in_words(self) -> str:
        """Of one output."""
        halves = sorted(np.log(2) / np.exp(self.logs[RATES[:2]][self.free[SIZES]]))
        decays = (
            f"with a half-life of {halves[0]:.3g}"
            if len(halves) < 2
            else "with half-lives of {:.3g} and {:.3g}".format(*halves)
        )
        delay = (
            f", after a delay with one of {np.log(2) / np.exp(self.logs[RATES[2]]):.3g}" if self.free[RATES[2]] else ""
        )
        return (
            f"{'raises' if self.sign > 0 else 'lowers'} it in proportion to its amount, and wears off {decays}{delay}"
        )

    def linearised(
        self, moments: Moments, events: Events, deviations: Deviations
    ) -> tuple[Float[np.ndarray, " points"], Deviations]:
        """Near `deviations`, the standardised level is offset + slopes · (the parameters − `logs`)."""
        deviations = np.clip(deviations, -_FARTHEST, _FARTHEST) * self.free
        values, used = np.exp(self.logs + deviations), self.free[RATES]
        sums = np.zeros((2, len(moments), len(RATES)))
        rates = values[:, RATES][:, used]
        sums[:, :, used] = np.split(decayed(moments, events, np.c_[rates, rates * np.exp(_STEP)], self.at_once), 2, 1)
        level, slopes = self._level(values, sums[0]), np.zeros_like(deviations)
        for index in np.flatnonzero(self.free):
            moved = values * np.exp(_STEP * (np.arange(PARAMETERS) == index))
            slopes[:, index] = (self._level(moved, np.where(np.equal(RATES, index), sums[1], sums[0])) - level) / _STEP
        return level - (slopes * deviations).sum(axis=1), slopes

    def _level(self, values: Deviations, sums: Float[np.ndarray, "points 3"]) -> Float[np.ndarray, " points"]:
        decays = sums[:, :2]
        if self.free[RATES[2]]:
            gaps = 1 - values[:, RATES[:2]] / values[:, RATES[2:]]
            decays = (decays - sums[:, 2:]) / np.where(gaps == 0, 1, gaps)
        level = values[:, BASELINE] + self.sign * (decays * values[:, SIZES]) @ self.free[SIZES]
        return self.link(
            self.origin + (np.maximum(level, values[:, BASELINE] / 100) if self.link.form == LOG else level)
        )


def decayed(
    moments: Moments, events: Events, rates: Float[np.ndarray, "_points rates"], at_once: Bool[np.ndarray, ""]
) -> Float[np.ndarray, "points rates"]:
    """What is left of the amounts so far, if they decay at these rates."""
    rates, counts = np.broadcast_to(rates, (len(moments), rates.shape[1])), moments[:, 2].astype(int)
    sums = np.zeros(rates.shape)
    cuts = np.flatnonzero(np.diff(np.cumsum(counts) * rates.shape[1] // _PAIRS)) + 1
    for points in np.split(np.arange(len(moments)), cuts):
        points = points[counts[points] > 0]
        point, starts = points.repeat(counts[points]), np.cumsum(counts[points]) - counts[points]
        index = moments[point, 1].astype(int) + np.arange(len(point)) - starts.repeat(counts[points])
        when, amount, duration = events[index].T[..., None]
        lag = np.maximum(moments[point, :1] - when, 0)
        running, rate = np.minimum(lag, duration), rates[point]
        given = np.where(duration > 0, -np.expm1(-rate * running) / (rate * duration + 1e-300), (lag > 0) | at_once)
        sums[points] = np.add.reduceat(amount * given * np.exp(-rate * (lag - running)), starts) if len(point) else 0
    return sums


def first_guesses(
    moments: Moments, events: Events, standard: Float[np.ndarray, " points"], link: Link
) -> list[Response]:
    """For each form of response, the rates on a grid that best fit all tasks' readings together."""
    y, begun = link.inverse(standard), moments[:, 2] > 0
    lags = moments[begun, 0] - events[(moments[begun, 1] + moments[begun, 2] - 1).astype(int), 0]
    span = np.ptp(np.r_[moments[:, 0], moments[begun, 0] - lags])
    shortest = np.quantile(lags[lags > 0], 0.05) if (lags > 0).any() else span / 10
    grid = np.geomspace(0.1 / span, 2 / shortest, 12)
    origin = y.min() - np.ptp(y) if link.form == LINEAR else min(float(link.first * (link.form != LOG)), y.min())
    least = 1e-3 * (y - origin)[y > origin].min()
    # Errors count as on the link's scale, but a very small reading must not decide everything.
    slopes = np.exp(link.log_slope(standard))
    weights = 1 / (slopes + np.quantile(slopes, 0.15))
    guesses = []
    for at_once in map(np.asarray, (False, True) if (lags == 0).any() else (False,)):
        sums = decayed(moments, events, grid[None], at_once)
        for decays, is_delayed in itertools.product((1, 2), (False, True)):
            found = []
            for chosen in map(list, itertools.combinations(range(len(grid)), decays + is_delayed)):
                shapes = sums[:, chosen[:decays]]
                if is_delayed:
                    shapes = (shapes - sums[:, chosen[-1:]]) / (1 - grid[chosen[:decays]] / grid[chosen[-1]])
                design = np.c_[np.ones(len(y)), shapes] * weights[:, None]
                baseline, *sizes = _least_squares(design, (y - origin) * weights)
                if baseline < least:
                    baseline, sizes = least, list(_least_squares(design[:, 1:], (y - origin) * weights))
                sign = np.sign(sizes[np.abs(sizes).argmax()]) or 1.0
                sizes = np.maximum(sign * np.array(sizes), 0.02 * np.abs(sizes).max() + 1e-200)
                loss = np.minimum(np.abs(link(origin + baseline + sign * shapes @ sizes) - standard), 3).mean()
                found.append(
                    (loss, sign, np.log([baseline, *sizes[[0, -1]], *grid[np.take(chosen, [0, decays - 1, -1])]]))
                )
            _, sign, logs = min(found, key=lambda one: one[0])
            free = np.array([True, True, decays > 1, True, decays > 1, is_delayed])
            guesses.append(Response(logs, free, np.asarray(sign), np.asarray(origin), at_once, link))
    return guesses


def _least_squares(design: Float[np.ndarray, "points terms"], y: Float[np.ndarray, " points"]) -> np.ndarray:
    sizes = np.abs(design).max(axis=0) + 1e-200
    design = design / sizes
    return np.linalg.solve(design.T @ design + 1e-9 * np.eye(len(sizes)), design.T @ y) / sizes
