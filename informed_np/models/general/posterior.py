"""One curve's posterior: a mixture of Gaussian processes, each around a drawn shape."""

import dataclasses
import functools
from collections.abc import Sequence
from typing import NamedTuple, Self

import numpy as np
from jaxtyping import Float
from scipy import special

from informed_np.core.gaussian_curves import GaussianCurves
from informed_np.core.likelihoods import truncated
from informed_np.models.general.evidence import Regression
from informed_np.models.general.readings import Window
from informed_np.models.general.residuals import FLAT
from informed_np.models.general.search import COMPONENTS, Components, searched
from informed_np.models.general.shapes import MOST_TERMS, Family, Terms, X, frequency_of

DIRECTIONS = 20
# Past the readings, a curve may depart from its shape: by a share of the shape's own change, by a bend in its last
# slope, and by a drift as a share of y's span. Each component multiplies these by a factor with this spread.
CHANGE, BEND, DRIFT, DEPARTURE_SPREAD = 0.12, 0.09, 0.035, 1.15
ROOM, ROOM_SPREAD = 3.0, 1.0  # In spans of y: how much a curve may gain by speeding up, before that fades.
_EDGES = np.array([0.0, 0.15, 0.85, 1.0])


class Moments(NamedTuple):
    """Of each component, in the units of the readings."""

    means: Float[np.ndarray, "components points"]
    function_var: Float[np.ndarray, "components points"]
    noise_var: Float[np.ndarray, "components points"]


@dataclasses.dataclass(frozen=True, eq=False)
class ShapePosterior:
    window: Window
    data: Regression
    families: Sequence[Family]
    components: Components
    leeway: Float[np.ndarray, "families 2"]  # A factor on the departures.

    @classmethod
    def of(
        cls, window: Window, data: Regression, families: Sequence[Family], log_shares: np.ndarray, leeway: np.ndarray
    ) -> Self:
        return cls(window, data, families, searched(data, families, log_shares), leeway)

    @property
    def weights(self) -> Float[np.ndarray, " components"]:
        return special.softmax(self.components.log_weights)

    @property
    def frequency(self) -> float:
        """In the units of x, of the fastest cycle that is at all likely, or 0."""
        each, periods = self.components, np.array([family.period for family in self.families])[self.components.family]
        has_waves = np.array([family.waves is not None for family in self.families])[each.family]
        found = np.where(periods > 0, 1 / np.maximum(periods, 1e-12), frequency_of(each.draws.T[..., None])[:, 0])
        return (
            float(np.quantile(found * has_waves, 0.9, weights=self.weights, method="inverted_cdf")) / self.window.length
        )

    def moments(self, x: X) -> Moments:
        at, (span, sigma, kernel) = self.window.x(x), self._sizes
        means, factors, cross, left = self._conditional(at)
        residual = self.data.residuals.variance(at) + left - (cross**2).sum(axis=2)
        function_var = (factors**2).sum(axis=1) + sigma**2 * np.maximum(residual, 0)[kernel]
        noise_var = sigma**2 * self.data.residuals.noise(at)[kernel]
        return Moments(self.window.middle + span * means, span**2 * function_var, span**2 * noise_var)

    def curves(self, x: X, directions: int = DIRECTIONS) -> GaussianCurves:
        """In the directions that hold most of the components' variance. What is left is rough, and counts as noise."""
        at, (span, sigma, kernel) = self.window.x(x), self._sizes
        means, factors, cross, left = self._conditional(at)
        residual = self.data.residuals.covariance(at, at) + left[..., None] - cross @ cross.mT
        weights = self.weights
        variances = (factors**2).sum(axis=1) + sigma**2 * np.maximum(np.diagonal(residual, 0, 1, 2), 0)[kernel]
        noises = sigma**2 * self.data.residuals.noise(at)[kernel]
        # Each point is measured by its usual spread, or the far future would take every direction.
        usual = np.exp(weights @ np.log(variances + noises) / weights.sum() / 2)
        weights = weights / ((variances + noises) / usual**2).mean(axis=1)
        flat = (factors / usual * np.sqrt(weights)[:, None, None]).reshape(-1, len(at))
        by_kernel = np.bincount(kernel, weights * sigma[:, 0] ** 2, len(residual))
        average = flat.T @ flat + np.tensordot(by_kernel, residual, 1) / np.outer(usual, usual)
        axes = np.linalg.eigh(average)[1][:, ::-1][:, :directions]
        axes = np.pad(axes * np.sign(axes.sum(axis=0) + 1e-9), ((0, 0), (0, directions - axes.shape[1])))
        onto, loadings = axes / usual[:, None], axes * usual[:, None]
        projected = factors @ onto
        covariances = projected.mT @ projected + sigma[..., None] ** 2 * (onto.T @ residual @ onto)[kernel]
        jitter = 1e-7 * np.trace(covariances, axis1=1, axis2=2)[:, None, None] + 1e-7
        roots = np.linalg.cholesky(covariances + jitter * np.eye(directions))
        noises += np.maximum(variances - ((loadings @ roots) ** 2).sum(axis=2), 0)
        profile = np.exp(weights @ np.log(noises) / weights.sum())
        sizes = np.exp(np.log(noises / profile).mean(axis=1) / 2)
        means, loadings = (self.window.middle + span * means)[..., None], span * loadings[:, None]
        parts = (
            self.components.log_weights,
            means,
            roots,
            sizes,
            loadings,
            loadings[..., :0],
            span**2 * profile[:, None],
        )
        return GaussianCurves(*parts)  # type: ignore[arg-type]

    @property
    def _sizes(self) -> tuple[float, Float[np.ndarray, "components 1"], np.ndarray]:
        return self.window.span, self.components.sigma[:, None], self.components.kernel

    def _terms(self, x: X) -> Float[np.ndarray, "components terms points"]:
        terms: Terms = np.zeros((MOST_TERMS, COMPONENTS, len(x)))
        for index in np.unique(self.components.family):
            family, is_own = self.families[index], self.components.family == index
            own = family.terms(self.components.draws[is_own, : family.parameters + 1], x)
            terms[-len(own) :, is_own] = own
        return np.moveaxis(terms, 0, 1)

    @functools.cached_property
    def _of_terms(self) -> tuple[np.ndarray, np.ndarray, np.ndarray]:
        """The mean and a root of the terms' weights, and the whitened terms. The last weight keeps to its sign."""
        sigma, kernel = self._sizes[1:]
        white = np.empty((COMPONENTS, MOST_TERMS, len(self.data.x)))
        terms = self._terms(self.data.x)
        for index in np.unique(kernel):
            white[kernel == index] = terms[kernel == index] @ self.data.whiteners[index].T
        scaled, y = white / sigma[..., None], (self.data.whiteners @ self.data.y)[kernel] / sigma
        roots = np.linalg.inv(np.linalg.cholesky(scaled @ scaled.mT + np.eye(MOST_TERMS))).mT
        scores = (roots.mT @ (scaled @ y[..., None]))[..., 0]
        is_rising = self.components.sign == 0
        cut = truncated(-scores[:, -1], np.where(is_rising, 0, 1e9), np.where(is_rising, 1e9, 0))
        scores[:, -1] += cut.mean
        mean = (roots @ scores[..., None])[..., 0]
        roots[:, :, -1] *= np.sqrt(cut.variance)[:, None]
        return mean, roots, white

    def _conditional(self, x: X) -> tuple[np.ndarray, np.ndarray, np.ndarray, np.ndarray]:
        """Each component's mean, and the factors of its covariance but for the residual's.

        For each residual: its whitened covariance with the readings, and the variance that the flat level adds.
        """
        data, kernel, (mean, roots, white) = self.data, self.components.kernel, self._of_terms
        level = FLAT if len(data.x) else 0.0
        cross = (data.residuals.covariance(x, data.x) + level) @ data.whiteners.mT
        terms = self._terms(np.r_[x, _EDGES])
        if len(data.x):
            terms[:, -1] = self._slowed(np.r_[x, _EDGES], terms[:, -1], mean[:, -1:])
        shapes, terms = (mean[:, None] @ terms)[:, 0], terms[..., : len(x)].copy()
        for index in np.unique(kernel):
            terms[kernel == index] -= white[kernel == index] @ cross[index].T
        means = (mean[:, None] @ terms)[:, 0] + (cross @ (data.whiteners @ data.y)[..., None])[kernel, :, 0]
        others = self._departures(x, shapes) if len(data.x) else np.ones((COMPONENTS, 1, len(x)))
        return means, np.concatenate([roots.mT @ terms, others], axis=1), cross, np.full((len(cross), len(x)), level)

    def _slowed(self, x: X, shapes: Float[np.ndarray, "components points"], sizes: np.ndarray) -> np.ndarray:
        """Nothing speeds up for ever: past the readings, what a shape gains on its last slope fades to a logarithm."""
        last, slope = shapes[:, -1:], (shapes[:, -1:] - shapes[:, -2:-1]) / _EDGES[1]
        gain = shapes - last - slope * (x - 1)
        room = ROOM * np.exp(ROOM_SPREAD * np.random.default_rng(1).standard_normal((COMPONENTS, 1)))
        room /= self.leeway[self.components.family, self.components.sign, None] ** 2 * (np.abs(sizes) + 1e-9)
        return shapes + ((x > 1) & (gain * slope > 0)) * (room * np.arcsinh(gain / room) - gain)

    def _departures(self, x: X, shapes: Float[np.ndarray, "components points_and_edges"]) -> np.ndarray:
        """Factors that are zero within the window."""
        first, second, last_but_one, last = shapes[:, len(x) :].T[..., None]
        is_after, far = x > 1, np.maximum(np.maximum(x - 1, -x), 0)
        change = (shapes[:, : len(x)] - np.where(is_after, last, first)) * (far > 0)
        slope = np.where(is_after, last - last_but_one, second - first) / _EDGES[1]
        has_waves = np.array([family.waves is not None for family in self.families])[self.components.family, None]
        scatter = self.data.residuals.scale(x)[self.components.kernel]
        factors = [
            CHANGE * change * np.where(has_waves, far / (3 + far), 1),
            BEND * slope * ~has_waves * far**2 / (1 + far / 2) ** 1.5,
            DRIFT * scatter * far / np.sqrt(far + 0.2),
            DRIFT * scatter * np.maximum(far - 0.5, 0) ** 2 / (far + 0.2) ** 1.5,
        ]
        normals = np.random.default_rng(0).standard_normal((COMPONENTS, 1, 1))
        leeway = self.leeway[self.components.family, self.components.sign, None, None]
        return np.stack(factors, axis=1) * leeway * np.exp(DEPARTURE_SPREAD * normals)
