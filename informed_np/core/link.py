"""The smooth, rising map from y to the standardised scale on which curves are Gaussian. On the host, in float64."""

from typing import NamedTuple, Self

import numpy as np
from jaxtyping import Float, Int

LINEAR, BENT, LOG = range(3)
Values = Float[np.ndarray, "*#batch"]
PerOutput = Float[np.ndarray, "*outputs"]


class Link(NamedTuple):
    """standardised = (t − centre) / scale, where t is y itself, log y, or by `form` a bent y:

        t = [asinh((y − first) / width) + asinh((y − second) / width)] / 2

    With both points at 0 that is a logarithm which turns straight near 0, and with them at 0 and 1 such a logit. Unlike
    those it takes every number. Each array has an entry for each output, or none for a single output.
    """

    form: Int[np.ndarray, "*outputs"]
    first: PerOutput
    second: PerOutput
    width: PerOutput
    centre: PerOutput
    scale: PerOutput

    def of_output(self, output: int | np.ndarray) -> Self:
        return type(self)(*(np.asarray(part[output]) for part in self))

    def __call__(self, y: Values) -> Values:
        t = y
        with np.errstate(divide="ignore"):
            if (self.form == BENT).any():
                bent = np.arcsinh((y - self.first) / self.width) + np.arcsinh((y - self.second) / self.width)
                t = np.where(self.form == BENT, bent / 2, t)
            if (self.form == LOG).any():
                t = np.where(self.form == LOG, np.log(np.maximum(y, 0)), t)
        return (t - self.centre) / self.scale

    def inverse(self, standard: Values) -> Values:
        y = t = np.asarray(standard, float) * self.scale + self.centre
        with np.errstate(over="ignore"):
            if (self.form == BENT).any():
                safe = np.clip(t, -300, 300)
                half_gap = np.arcsinh((self.second - self.first) / (2 * self.width * np.cosh(safe)))
                y = np.where(self.form == BENT, self.first + self.width * np.sinh(safe + half_gap), y)
            if (self.form == LOG).any():
                y = np.where(self.form == LOG, np.exp(t), y)
        return y

    def log_slope(self, standard: Values) -> Values:
        """The log-Jacobian, log dy / d standardised, which a log density loses on the way to the user's units."""
        logs = (np.asarray(standard, float) * self.scale + self.centre) * (self.form == LOG)
        if (self.form == BENT).any():
            y = np.where(self.form == BENT, self.inverse(standard), 0)
            rates = 1 / np.hypot(self.width, y - self.first) + 1 / np.hypot(self.width, y - self.second)
            logs = np.where(self.form == BENT, -np.log(rates / 2), logs)
        return logs + np.log(self.scale)
