"""How well each shape explains the readings beside each residual. Its level and size are integrated out."""

from typing import NamedTuple

import numpy as np
from jaxtyping import Float, Int
from scipy import special

from informed_np.models.general.residuals import RESOLUTION, SIZE_SPREAD, Residuals
from informed_np.models.general.shapes import Terms

_WIDER = 1.25  # The proposal of log σ, over its approximate posterior.
_PLASTIC = 0.7548776662466927, 0.5698402909980532  # Their multiples fill a square evenly.


class Regression(NamedTuple):
    """The readings under each residual, whose covariance is σ² times the inverse of whitenersᵀ · whiteners.

    Their density is exp(`log_weight`) · σ^−`freedom` · exp(−|whiteners · errors|² / 2σ²), with the residual's share.
    """

    x: Float[np.ndarray, " readings"]
    y: Float[np.ndarray, " readings"]
    residuals: Residuals
    whiteners: Float[np.ndarray, "kernels readings readings"]
    freedom: Float[np.ndarray, " kernels"]
    log_weight: Float[np.ndarray, " kernels"]

    def only(self, kernels: Int[np.ndarray, " chosen"]) -> "Regression":
        return Regression(self.x, self.y, self.residuals.only(kernels), *(part[kernels] for part in self[3:]))


class Evidence(NamedTuple):
    """For one draw of σ to each pair. `logs` has that draw's importance weight, for a rising and a falling size."""

    logs: Float[np.ndarray, "2 kernels shapes"]
    sigma: Float[np.ndarray, "kernels shapes"]


def evidence(data: Regression, terms: Terms) -> Evidence:
    kernels, (count, shapes, points) = len(data.freedom), terms.shape
    white = (terms.reshape(count * shapes, points) @ data.whiteners.mT).reshape(kernels, count, shapes, points)
    y = data.whiteners @ data.y
    gram = np.empty((count + 1, count + 1, kernels, shapes))
    gram[:-1, :-1] = np.einsum("kasn,kbsn->abks", white, white)
    gram[-1, :-1] = gram[:-1, -1] = np.moveaxis((white @ y[:, None, :, None])[..., 0], 1, 0)
    freedom, usual = data.freedom[:, None], data.residuals.log_size[:, None]
    gram[-1, -1] = (y**2).sum(axis=1, keepdims=True) + freedom * RESOLUTION**2 / data.residuals.white[:, None]

    # A Gaussian proposal of log σ: its prior, joined with what the best weights leave.
    seen = 2 * np.maximum(freedom - count, freedom / 4)
    least = np.log(_eliminated(gram, np.exp(2 * usual - 4))[0] / np.maximum(seen / 2, 1e-9) + 1e-30) / 2
    precision = seen + SIZE_SPREAD**-2
    normal = special.ndtri(
        (0.5 + _PLASTIC[0] * np.arange(kernels)[:, None] + _PLASTIC[1] * np.arange(shapes)) % 1 * 0.998 + 0.001
    )
    log_sigma = (seen * least + usual / SIZE_SPREAD**2) / precision + _WIDER * normal / np.sqrt(precision)
    logs = (normal**2 - ((log_sigma - usual) / SIZE_SPREAD) ** 2 - np.log(precision * (SIZE_SPREAD / _WIDER) ** 2)) / 2

    sigma = np.exp(log_sigma)
    squares, log_det, score = _eliminated(gram, sigma**2)
    logs += data.log_weight[:, None] - (freedom - count) * log_sigma - (squares / sigma**2 + log_det) / 2
    rising = 1 + special.erf(score / (sigma * 2**0.5))  # Twice its chance, since the prior is cut in half.
    return Evidence(logs + np.log(np.stack([rising, 2 - rising]) + 1e-100), sigma)


def _eliminated(gram: Float[np.ndarray, "columns columns kernels shapes"], ridge: np.ndarray) -> tuple[np.ndarray, ...]:
    """By Gaussian elimination: the penalised squares, the log determinant, and the last weight's z-score times σ."""
    pivots, score = [], gram[0, 0]
    while len(gram) > 1:
        pivots.append(np.maximum(gram[0, 0], 0) + ridge)
        score, gram = gram[0, -1], gram[1:, 1:] - gram[1:, :1] * (gram[:1, 1:] / pivots[-1])
    return np.maximum(gram[0, 0], 0), np.log(np.prod(pivots, axis=0)), score / np.sqrt(pivots[-1])
