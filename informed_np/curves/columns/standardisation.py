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
        log_weights = np.asarray(marginals.log_weights, float)[..., None, None, :]
        log_weights = log_weights - np.logaddexp.reduce(log_weights, axis=-1, keepdims=True)
        scale = np.array(self.scale)[:, None]
        means = np.asarray(marginals.means, float) * scale
        variances = (np.asarray(marginals.function_var, float) + np.asarray(marginals.noise_var)) * scale**2
        if not self.log:
            weights = np.exp(log_weights)
            mean = (weights * means).sum(axis=-1)
            return mean + self.centre, np.sqrt((weights * (variances + (means - mean[..., None]) ** 2)).sum(axis=-1))
        first = np.logaddexp.reduce(log_weights + means + variances / 2, axis=-1)
        second = np.logaddexp.reduce(log_weights + 2 * means + 2 * variances, axis=-1)
        with np.errstate(over="ignore"):
            mean = np.exp(first + self.centre)
            return mean, mean * np.sqrt(np.expm1(second - 2 * first))
