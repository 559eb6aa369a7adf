"""Between users' y and the standardised y that models see. On the host, in float64."""

import dataclasses
from typing import Self

import numpy as np
from jaxtyping import Float

from informed_np.core.marginals import Marginals

Values = Float[np.ndarray, "*batch outputs"]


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

    def moments(self, marginals: Marginals) -> tuple[Values, Values]:
        """The mean and standard deviation of y, for marginals with any batch axes."""
        parts = [np.asarray(part) for part in (marginals.means, marginals.function_var, marginals.noise_var)]
        log_weights = np.asarray(marginals.log_weights, float)
        moments = np.empty((2, *parts[0].shape[:-1]))
        for item in np.ndindex(log_weights.shape[:-1]):  # One at a time fits the processor's cache.
            means, function_var, noise_var = (part[item].astype(float) for part in parts)
            moments[:, *item] = self._mixture_moments(log_weights[item], means, function_var + noise_var)
        return moments[0], moments[1]

    def _mixture_moments(
        self,
        log_weights: Float[np.ndarray, " components"],
        means: Float[np.ndarray, "targets outputs components"],
        variances: Float[np.ndarray, "targets outputs components"],
    ) -> tuple[Values, Values]:
        log_weights, scale = log_weights - _log_sum_exp(log_weights), np.array(self.scale)
        if not self.log:
            weights = np.exp(log_weights)
            mean = means @ weights
            return mean * scale + self.centre, scale * np.sqrt((variances + (means - mean[..., None]) ** 2) @ weights)
        means, variances = means * scale[:, None], variances * scale[:, None] ** 2
        first = _log_sum_exp(log_weights + means + variances / 2)
        second = _log_sum_exp(log_weights + 2 * (means + variances))
        with np.errstate(over="ignore"):
            mean = np.exp(first + self.centre)
            return mean, mean * np.sqrt(np.expm1(second - 2 * first))


def _log_sum_exp(logs: Float[np.ndarray, "*batch components"]) -> Float[np.ndarray, "*batch"]:
    """SciPy's is slow to import, and `np.logaddexp` to run. So is `exp` where it underflows."""
    peak = logs.max(axis=-1, keepdims=True)
    return peak[..., 0] + np.log(np.exp(np.maximum(logs - peak, -100)).sum(axis=-1))
