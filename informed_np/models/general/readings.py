"""One curve's readings, made ready for the shapes: their window, sites for intervals, and cases with slips.

A pilot does that work: the residual processes alone, around a straight line.
"""

from typing import NamedTuple, Self

import numpy as np
from jaxtyping import Bool, Float, Int
from scipy import special

from informed_np.core.gaussian import LOG_2PI
from informed_np.core.likelihoods import truncated
from informed_np.models.general.evidence import Regression
from informed_np.models.general.residuals import FLAT, RESOLUTION, Residuals

Values = Float[np.ndarray, " readings"]
Slack = Float[np.ndarray, "readings 2"]
MOST_READINGS = 96  # More are averaged in runs of neighbours.
_PILOT_READINGS = 192
SLIP_SHARE = 0.003
_FEWEST_SOUND, _MOST_CASES, _MARGIN = 4, 3, 5.0
_ROUNDS_OF_SITES, _SILENT = 12, 1e6  # The latter is the variance of a site that says nothing.


class Window(NamedTuple):
    """The map to the units in which the prior is stated."""

    first: float
    length: float
    middle: float
    span: float

    def x(self, values: np.ndarray) -> np.ndarray:
        return _rounded((values - self.first) / self.length)

    def y(self, values: np.ndarray) -> np.ndarray:
        return _rounded((values - self.middle) / self.span)

    def around(self, y: Values) -> Self:
        """If they are all equal, it keeps its span."""
        return self._replace(middle=(y.min() + y.max()) / 2, span=np.ptp(y) or self.span) if len(y) else self


def _rounded(values: np.ndarray) -> np.ndarray:
    """So that the rounding left by a change of units doesn't change which shapes are drawn."""
    return np.round(values * 2.0**22) / 2.0**22


class Sites(NamedTuple):
    """Readings sorted by x. Each is the mean of `counts`, and has a further variance if it stands for an interval."""

    x: Values
    y: Values
    counts: Values
    variances: Values

    def only(self, kept: Bool[np.ndarray, " readings"]) -> "Sites":
        return Sites(*(part[kept] for part in self))

    def averaged(self, most: int) -> "Sites":
        if len(self.x) <= most:
            return self
        run, weights = _runs(len(self.x), most), self.counts / (1 + self.variances / RESOLUTION)
        totals = np.bincount(run, weights)
        x, y = (np.bincount(run, weights * part) / totals for part in (self.x, self.y))
        variances = np.bincount(run, weights**2 * self.variances) / totals**2
        return Sites(x, y, totals**2 / np.bincount(run, weights**2 / self.counts), variances)


class Prepared(NamedTuple):
    """`dropped` marks, for each of the regression's residuals, the readings that it takes for slips."""

    window: Window
    regression: Regression
    dropped: Bool[np.ndarray, "kernels all"]


def prepared(x: Values, y: Values, slack: Slack, window: Window, guard: bool) -> Prepared:
    """`x` is sorted. `window` is that of x, with a span of y for readings that show none."""
    first = window.around(y)
    sites = Sites(first.x(x), first.y(y), np.ones(len(x)), np.zeros(len(x)))
    is_exact, pieces = (slack == 0).sum(axis=1) == 2, _pieces(len(x))
    cases, log_odds = np.zeros((1, len(x)), bool), np.zeros(1)
    is_sound = np.ones(len(x), bool)
    for rows in (piece & is_exact for piece in pieces):
        if guard and rows.any() and np.ptp(y[rows]):
            slipped, gains, log_odds = _slips(sites.only(rows))
            cases = np.zeros((len(slipped), len(x)), bool)
            cases[:, rows] = slipped
            is_sound &= ~cases[gains.argmax()]
    # Intervals are judged without the slips, which would make the noise seem large.
    window = window.around(y[is_sound])
    sites = sites._replace(y=window.y(y))
    for rows in (piece & is_sound for piece in pieces if not is_exact[piece].all()):
        own = _propagated(sites.only(rows), _rounded(slack[rows] / window.span))
        sites.y[rows], sites.variances[rows] = own.y, own.variances
    if len(x) > MOST_READINGS:  # An average can't hold a doubt, so the likeliest case is taken.
        sites, log_odds, cases = sites.only(is_sound).averaged(MOST_READINGS), np.zeros(1), ~is_sound[None]
        left_out, is_sound = np.zeros((1, len(sites.x)), bool), np.ones(len(sites.x), bool)
    else:
        left_out = cases
    residuals = Residuals.of(sites.x[is_sound], sites.y[is_sound])
    sigma = _pilot(sites.only(is_sound), residuals).sigma if sites.variances.any() else np.exp(residuals.log_size)
    each = [
        _regression(sites, residuals, sigma, out, odds + out.sum() * np.log(window.span / first.span))
        for out, odds in zip(left_out, log_odds, strict=True)
    ]
    kernels = np.tile(np.arange(len(sigma)), len(cases))
    parts = (np.concatenate(part) for part in zip(*each, strict=True))
    return Prepared(window, Regression(sites.x, sites.y, residuals.only(kernels), *parts), cases.repeat(len(sigma), 0))


def _runs(count: int, most: int) -> Int[np.ndarray, " readings"]:
    return np.arange(count) * most // count


def _pieces(count: int) -> list[Bool[np.ndarray, " readings"]]:
    """Of a long curve the pilot takes a stretch at a time."""
    run = _runs(count, -(-count // _PILOT_READINGS)) if count else np.zeros(0, int)
    return [run == index for index in np.unique(run)]


def _covariances(sites: Sites, residuals: Residuals, sigma: np.ndarray) -> tuple[np.ndarray, np.ndarray, np.ndarray]:
    """Over σ², with each site's share of a degree of freedom, and its own variance."""
    noise, own = residuals.noise(sites.x) / sites.counts, sites.variances / sigma[:, None] ** 2
    covariances = residuals.covariance(sites.x, sites.x) + FLAT + (noise + own)[:, None] * np.eye(len(sites.x))
    return covariances, noise / (noise + own), own


def _regression(
    sites: Sites, residuals: Residuals, sigma: np.ndarray, left_out: Bool[np.ndarray, " readings"], log_odds: float
) -> tuple[np.ndarray, np.ndarray, np.ndarray]:
    covariances, shares, _ = _covariances(sites.only(~left_out), residuals, sigma)
    roots, whiteners = np.linalg.cholesky(covariances), np.zeros((len(sigma), len(sites.x), len(sites.x)))
    whiteners[:, : roots.shape[1], ~left_out] = np.linalg.inv(roots)
    # The flat level takes one degree of freedom. A site's own variance does not grow with σ.
    logs = residuals.log_share + log_odds - np.log(np.diagonal(roots, 0, 1, 2)).sum(axis=1)
    logs -= (1 - shares).sum(axis=1) * np.log(sigma) + roots.shape[1] * LOG_2PI / 2
    return whiteners, np.maximum(shares.sum(axis=1) - 1, 0), logs


class _Pilot(NamedTuple):
    """By residual: the log evidence, and that without each reading. The others give a reading a `mean` and variance."""

    sigma: Float[np.ndarray, " kernels"]
    log_evidence: Float[np.ndarray, " kernels"]
    log_without: Float[np.ndarray, "kernels readings"]
    mean: Float[np.ndarray, "kernels readings"]
    variance: Float[np.ndarray, "kernels readings"]


def _pilot(sites: Sites, residuals: Residuals) -> _Pilot:
    """σ has a vague inverse gamma prior, so that the result hardly depends on the window."""
    sigma, floor = 2 * np.exp(residuals.log_size), np.ptp(np.quantile(sites.y, [0.25, 0.75])) / 100 + 1e-9
    for _ in range(4 if sites.variances.any() else 1):
        covariances, shares, own = _covariances(sites, residuals, sigma)
        covariances += FLAT / 100 * np.outer(*[sites.x - sites.x.mean()] * 2) / max(np.ptp(sites.x), 1e-3) ** 2
        precisions, assumed = np.linalg.inv(covariances), sigma
        solved, diagonal = precisions @ sites.y, np.diagonal(precisions, 0, 1, 2)
        freedom = np.maximum(shares.sum(axis=1) - 2, 0) + 0.5
        squares = solved @ sites.y + floor**2 / residuals.white**0.5
        sigma = np.sqrt((squares + (sigma**2 if sites.variances.any() else 0)) / (freedom + sites.variances.any()))
    logs = residuals.log_share - np.linalg.slogdet(covariances)[1] / 2 - (1 - shares).sum(axis=1) * np.log(assumed)

    def integral(squares: np.ndarray, freedom: np.ndarray) -> np.ndarray:
        return special.gammaln(freedom / 2) - freedom / 2 * np.log(np.pi * np.maximum(squares, floor**2))

    without = integral(squares[:, None] - solved**2 / diagonal, np.maximum(freedom[:, None] - 1, 0.5))
    return _Pilot(
        sigma,
        logs + integral(squares, freedom),
        logs[:, None] + without - np.log(diagonal) / 2,
        sites.y - solved / diagonal,
        sigma[:, None] ** 2 * np.maximum(1 / diagonal - own, residuals.noise(sites.x)),
    )


def _propagated(readings: Sites, slack: Slack) -> Sites:
    """By expectation propagation, an interval becomes the Gaussian site that moves the pilot as far."""
    is_interval, residuals = slack.any(axis=1), Residuals.of(readings.x, readings.y)
    width = slack.sum(axis=1)
    sites = readings._replace(variances=np.where(is_interval, np.minimum(width**2 / 12, 0.01), 0))
    for _ in range(_ROUNDS_OF_SITES):
        pilot = _pilot(sites, residuals)
        weights = special.softmax(pilot.log_evidence)
        mean = weights @ pilot.mean
        deviation = np.sqrt(np.minimum(weights @ (pilot.variance + (pilot.mean - mean) ** 2), 1))
        tilted = truncated((readings.y - mean) / deviation, *(slack.T / deviation))
        shown = np.clip(1 - tilted.variance, 1 / _SILENT, 1 - 1e-9)
        precision, old = shown / (1 - shown) / deviation**2, 1 / np.where(is_interval, sites.variances, 1)
        y = (precision * (mean + deviation * tilted.mean / shown) + old * sites.y) / (precision + old)
        sites = sites._replace(y=np.where(is_interval, y, sites.y), variances=is_interval * 2 / (precision + old))
    return sites


def _slips(sites: Sites) -> tuple[np.ndarray, np.ndarray, np.ndarray]:
    """Cases worth trying, with the pilot's log odds of each, and what its slips add to the log evidence.

    The oddest reading is left out, then the next, and so on, since one slip may hide another.
    """
    out, cases, gains = np.zeros(len(sites.x), bool), [], [0.0]
    for _ in range(min(len(sites.x) - _FEWEST_SOUND, max(len(sites.x) // 8, 2))):
        kept = sites.only(~out)
        pilot = _pilot(kept, Residuals.of(kept.x, kept.y).only(np.arange(12)))
        each = np.logaddexp.reduce(pilot.log_without) - np.logaddexp.reduce(pilot.log_evidence)
        chosen = each.argmax()
        cases.append(out.copy())
        out[np.flatnonzero(~out)[chosen]] = True
        gains.append(gains[-1] + each[chosen])
        if len(gains) > 3 and gains[-1] - gains[-3] < 4:
            break
    stack = np.array([*cases, out])
    log_odds = np.array([_log_slip(sites.y[one], sites.y[~one]) for one in stack])
    totals = np.array(gains) + log_odds
    # Several in a row, at either end, show a change in the curve. So would any that leave it nothing to show.
    totals[stack[:, :2].all(axis=1) | stack[:, -2:].all(axis=1)] = -np.inf
    near = np.argsort(-totals)[:_MOST_CASES]
    near = np.union1d(near[totals[near] > totals.max() - _MARGIN], 0)
    return stack[near], totals[near], log_odds[near]


def _log_slip(slipped: Values, sound: Float[np.ndarray, " others"]) -> float:
    """With their prior odds. A slip may be anything: it has a wide Cauchy distribution, about the sound readings."""
    width, distance = 2 * max(np.ptp(sound), 0.02), slipped - np.median(sound)
    return float(np.log(SLIP_SHARE * width / (np.pi * (width**2 + distance**2))).sum())
