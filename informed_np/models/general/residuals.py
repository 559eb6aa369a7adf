"""What a shape leaves unexplained: white noise and a Gaussian process, in one of a few proportions."""

from typing import NamedTuple, Self

import numpy as np
from jaxtyping import Bool, Float, Int
from scipy import special

from informed_np.models.general.shapes import X

PerKernel = Float[np.ndarray, " kernels"]
FLAT = 1e5  # The variance of the level, as a multiple of σ². It stands for a flat prior.
SIZE_SPREAD = 1.2  # Of log σ.
RESOLUTION = 5e-4  # Of y's span. No reading is taken to be more exact.
_LEAST_SCATTER = 0.06
SMALL = 0.12  # Beside a shape, a residual process is seldom larger than this.

_NORMALS = special.ndtri((np.arange(32) + 0.5) / 32)

# The length, whether it is smooth, its size over the noise's, the median of σ and the share.
_KERNELS = np.array(
    [
        (1.0, 0, 0, 0.03, 4),
        (1.5, 0, 2, 0.06, 1.5),
        (1.5, 0, 8, 0.10, 2),
        (1.5, 0, 40, 0.10, 1),
        (0.12, 1, 1.5, 0.04, 1),
        (0.12, 1, 6, 0.04, 0.5),
        (0.4, 1, 2, 0.06, 1),
        (0.4, 1, 8, 0.09, 1.5),
        (0.4, 1, 40, 0.08, 0.5),
        (1.3, 1, 8, 0.15, 1),
        (1.3, 1, 40, 0.15, 1),
        (1.3, 1, 200, 0.15, 0.5),
    ]
)
_PROPORTIONAL, _PROPORTIONAL_SHARE = [0, 2, 7, 10], 0.3  # These also come with a scatter that grows with y.


class Residuals(NamedTuple):
    """Each has the variance σ², of which `white` is noise. One that is `proportional` is scaled by `scatter` at `x`."""

    length: PerKernel
    is_smooth: Bool[np.ndarray, " kernels"]
    white: PerKernel
    log_size: PerKernel
    log_share: PerKernel
    is_proportional: Bool[np.ndarray, " kernels"]
    x: Float[np.ndarray, " readings"]
    scatter: Float[np.ndarray, " readings"]

    @classmethod
    def of(cls, x: Float[np.ndarray, " readings"], y: Float[np.ndarray, " readings"]) -> Self:
        """The scatter is that of y above its lowest value, smoothed over neighbours. `x` is sorted."""
        rows = np.r_[np.arange(len(_KERNELS)), _PROPORTIONAL if len(x) > 4 else []].astype(int)
        length, is_smooth, ratio, size, share = _KERNELS[rows].T
        is_proportional = np.arange(len(rows)) >= len(_KERNELS)
        share = share * np.where(is_proportional, _PROPORTIONAL_SHARE, 1)
        scatter = np.ones(1)
        if len(x) > 4:
            near = np.exp(-0.5 * (np.subtract.outer(*[np.arange(len(x))] * 2) / max(len(x) / 15, 0.8)) ** 2)
            scatter = np.exp(near @ np.log(y - y.min() + _LEAST_SCATTER) / near.sum(axis=1))
        places, log_share = x if len(x) > 4 else np.zeros(1), np.log(share / share.sum())
        white, scatter = 1 / (1 + ratio**2), scatter / scatter.mean()
        return cls(length, is_smooth > 0, white, np.log(size), log_share, is_proportional, places, scatter)

    def only(self, kernels: Int[np.ndarray, " chosen"]) -> Self:
        parts = [*(part[kernels] for part in self[:-2]), self.x, self.scatter]
        return type(self)(*parts)

    def log_kept(
        self, sigma: Float[np.ndarray, "kernels shapes"], wanders: bool
    ) -> Float[np.ndarray, "kernels shapes"]:
        """The factor that keeps the prior to small processes, or if the curve `wanders` to large ones."""

        def factor(sigma: np.ndarray) -> np.ndarray:
            small = 1 / (1 + ((1 - self.white[:, None]) * (sigma / SMALL) ** 2) ** 2)
            return 1 - small + 1e-30 if wanders else small

        usual = factor(np.exp(self.log_size[:, None] + SIZE_SPREAD * _NORMALS)).mean(axis=1)
        return np.log(factor(sigma) / np.average(usual, weights=np.exp(self.log_share)))

    def scale(self, x: X) -> Float[np.ndarray, "kernels points"]:
        return np.where(self.is_proportional[:, None], np.interp(x, self.x, self.scatter), 1)

    def noise(self, x: X) -> Float[np.ndarray, "kernels points"]:
        return self.white[:, None] * self.scale(x) ** 2

    def variance(self, x: X) -> Float[np.ndarray, "kernels points"]:
        return (1 - self.white[:, None]) * self.scale(x) ** 2

    def covariance(self, a: Float[np.ndarray, " a"], b: Float[np.ndarray, " b"]) -> Float[np.ndarray, "kernels a b"]:
        """Matérn, of order 3/2 if smooth and otherwise 1/2."""
        is_smooth = self.is_smooth[:, None, None]
        distance = np.abs(a[:, None] - b) * (np.where(self.is_smooth, 3**0.5, 1) / self.length)[:, None, None]
        correlation = (1 + distance * is_smooth) * np.exp(-np.minimum(distance, 60))
        return (1 - self.white[:, None, None]) * correlation * self.scale(a)[:, :, None] * self.scale(b)[:, None]
