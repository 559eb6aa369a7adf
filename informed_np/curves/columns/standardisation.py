"""Between users' y and the standardised y that models see. On the host, in float64."""

import dataclasses
from typing import Self

import numpy as np
from jaxtyping import Float

from informed_np.core.marginals import Marginals

Values = Float[np.ndarray, "*batch outputs"]
_CAP = 5.0


def quantise(standard: Float[np.ndarray, "..."]) -> Float[np.ndarray, "..."]:
    """To float32 on an even grid, so that the rounding left by a change of units seldom reaches a model."""
    return (np.round(standard * 2.0**16) / 2.0**16).astype(np.float32)


@dataclasses.dataclass(frozen=True)
class Standardiser:
    """standardised = (y − centre) / scale, of log y if `log`."""

    centre: tuple[float, ...]
    scale: tuple[float, ...]
    log: bool

    @classmethod
    def of(cls, y: Values, log: bool) -> Self:
        values = np.log(y) if log else y
        return cls(tuple(np.nanmean(values, axis=0).tolist()), tuple(np.nanstd(values, axis=0).tolist()), log)

    def standardise(self, y: Values) -> Values:
        with np.errstate(divide="ignore"):
            return ((np.log(np.maximum(y, 0)) if self.log else y) - self.centre) / self.scale

    def restore(self, standard: Values) -> Values:
        values = np.asarray(standard, float) * self.scale + self.centre
        with np.errstate(over="ignore"):
            return np.exp(values) if self.log else values

    def log_slope(self, standard: Values) -> Values:
        """The log-Jacobian, log dy / d standardised, which a log density loses on the way to the user's units."""
        return np.log(self.scale) + (np.asarray(standard, float) * self.scale + self.centre) * self.log

    def moments(self, marginals: Marginals, capped: bool = False) -> tuple[Values, Values]:
        """The mean and standard deviation of y, for marginals with any batch axes.

        If `capped`, log y counts as at most `_CAP` of its standard deviations above its mean. A heavy tail that no
        reading will ever come from would otherwise decide both.
        """
        parts = [np.asarray(part) for part in (marginals.means, marginals.function_var, marginals.noise_var)]
        log_weights = np.asarray(marginals.log_weights, float)
        moments = np.empty((2, *parts[0].shape[:-1]))
        for item in np.ndindex(log_weights.shape[:-1]):  # One at a time fits the processor's cache.
            means, function_var, noise_var = (part[item].astype(float) for part in parts)
            moments[:, *item] = self._mixture_moments(log_weights[item], means, function_var + noise_var, capped)
        return moments[0], moments[1]

    def _mixture_moments(
        self,
        log_weights: Float[np.ndarray, " components"],
        means: Float[np.ndarray, "targets outputs components"],
        variances: Float[np.ndarray, "targets outputs components"],
        capped: bool,
    ) -> tuple[Values, Values]:
        log_weights, scale = log_weights - _log_sum_exp(log_weights), np.array(self.scale)[:, None]
        means, variances = means * scale, variances * scale**2
        weights = np.exp(log_weights)
        mean = (weights * means).sum(axis=-1)
        deviation = np.sqrt((weights * (variances + (means - mean[..., None]) ** 2)).sum(axis=-1))
        if not self.log:
            return mean + self.centre, deviation
        cap = (mean + _CAP * deviation)[..., None] if capped else None
        first, second = (_log_sum_exp(log_weights + _log_moment(k, means, variances, cap)) for k in (1, 2))
        with np.errstate(over="ignore"):
            mean = np.exp(first + self.centre)
            return mean, mean * np.sqrt(np.expm1(second - 2 * first))


def _log_sum_exp(logs: Float[np.ndarray, "*batch components"]) -> Float[np.ndarray, "*batch"]:
    """SciPy's is slow to import, and `np.logaddexp` to run. So is `exp` where it underflows."""
    peak = logs.max(axis=-1, keepdims=True)
    return peak[..., 0] + np.log(np.exp(np.maximum(logs - peak, -100)).sum(axis=-1))


def _log_moment(order: int, means: np.ndarray, variances: np.ndarray, cap: np.ndarray | None) -> np.ndarray:
    """log E[exp(order · min(X, cap))], for a normal X."""
    whole = order * means + order**2 * variances / 2
    if cap is None:
        return whole
    from scipy.special import log_ndtr  # Slow to import, and only log y needs it.

    below = (cap - means) / np.sqrt(variances)
    return np.logaddexp(whole + log_ndtr(below - order * np.sqrt(variances)), order * cap + log_ndtr(-below))
