"""What events do to a curve: each adds its amount times one response, on y's own scale.

    level(x) = baseline + Σ amount · response(x − when)

The response is one or two exponential decays, perhaps after a lag and a first-order delay, as after a tablet.
An event with a duration spreads its amount evenly over that time. Tasks differ in the logarithms of the parameters, and
the curve is made linear in those near each task's own values.
"""

from typing import NamedTuple

import numpy as np
from jaxtyping import Bool, Float

from informed_np.core.link import LOG, Link
from informed_np.core.pipeline import Events

Timing = Float[np.ndarray, "points 3"]  # Each point's x, its task's first event, and how many have begun by then.
PARAMETERS = 7
BASELINE, SIZES, RATES, LAG = 0, [1, 2], [3, 4, 5], 6  # The last rate is the delay's.
Deviations = Float[np.ndarray, "points 7"]
_STEP, _FARTHEST = 1e-5, 4.0
_PAIRS = 2_000_000  # Of a point and an event, at a time.


class Response(NamedTuple):
    """`logs` are the usual parameters. Only the `free` ones vary, and but for the baseline no others count.

    Effects have one `sign`, and the baseline is counted from `origin`. A reading counts as taken `lead` after its x: an
    instant if it follows an event at that very x, or a whole step if it sums up a period, as a day's sales do.
    """

    logs: Float[np.ndarray, "*outputs 7"]
    free: Bool[np.ndarray, "*outputs 7"]
    sign: Float[np.ndarray, "*outputs"]
    origin: Float[np.ndarray, "*outputs"]
    lead: Float[np.ndarray, "*outputs"]
    link: Link

    def in_words(self) -> str:
        """Of one output."""
        halves = np.log(2) / np.exp(self.logs[RATES])
        decays = " and ".join(f"{half:.3g}" for half in sorted(halves[:2][self.free[SIZES]]))
        steps = [f"begins after {np.exp(self.logs[LAG]):.3g}"] if self.free[LAG] else []
        steps += [f"sets in with a half-life of {halves[2]:.3g}"] if self.free[RATES[2]] else []
        steps.append(f"wears off with {'half-lives' if self.free[SIZES].all() else 'a half-life'} of {decays}")
        return f"{'raises' if self.sign > 0 else 'lowers'} it in proportion to its amount. That {', then '.join(steps)}"

    def linearised(
        self, timing: Timing, events: Events, deviations: Deviations
    ) -> tuple[Float[np.ndarray, " points"], Deviations]:
        """Near `deviations`, the standardised level is offset + slopes · (the parameters − `logs`)."""
        deviations = np.clip(deviations, -_FARTHEST, _FARTHEST) * self.free
        values, slopes = np.exp(self.logs + deviations), np.zeros_like(deviations)
        sums = self._sums(timing, events, values)
        faster = self._sums(timing, events, values * np.exp(_STEP * np.isin(np.arange(PARAMETERS), RATES)))
        level = self._level(values, sums)
        for index in np.flatnonzero(self.free):
            moved = values * np.exp(_STEP * (np.arange(PARAMETERS) == index))
            own = self._sums(timing, events, moved) if index == LAG else np.where(np.equal(RATES, index), faster, sums)
            slopes[:, index] = (self._level(moved, own) - level) / _STEP
        return level - (slopes * deviations).sum(axis=1), slopes

    def _sums(self, timing: Timing, events: Events, values: Deviations) -> Float[np.ndarray, "points 3"]:
        sums, used, lags = np.zeros((len(timing), len(RATES))), self.free[RATES], values[:, LAG] * self.free[LAG]
        sums[:, used] = decayed(timing, events, values[:, RATES][:, used], lags - self.lead)
        return sums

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
    timing: Timing, events: Events, rates: Float[np.ndarray, "_points rates"], lags: np.ndarray | float
) -> Float[np.ndarray, "points rates"]:
    """What is left of the amounts so far, if they act after `lags` and decay at these rates."""
    rates, counts = np.broadcast_to(rates, (len(timing), rates.shape[1])), timing[:, 2].astype(int)
    sums, x = np.zeros(rates.shape), timing[:, 0] - lags
    cuts = np.flatnonzero(np.diff(np.cumsum(counts) * rates.shape[1] // _PAIRS)) + 1
    for points in np.split(np.arange(len(timing)), cuts):
        points = points[counts[points] > 0]
        point, starts = points.repeat(counts[points]), np.cumsum(counts[points]) - counts[points]
        index = timing[point, 1].astype(int) + np.arange(len(point)) - starts.repeat(counts[points])
        when, amount, duration = events[index].T[..., None]
        since = np.maximum(x[point, None] - when, 0)
        running, rate = np.minimum(since, duration), rates[point]
        given = np.where(duration > 0, -np.expm1(-rate * running) / (rate * duration + 1e-300), since > 0)
        sums[points] = np.add.reduceat(amount * given * np.exp(-rate * (since - running)), starts) if len(point) else 0
    return sums
