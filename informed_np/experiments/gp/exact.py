"""`exact` for Gaussian-process tasks: the true posterior, with an unknown length scale integrated out."""

import dataclasses
from typing import NamedTuple

import jax
import jax.numpy as jnp
from jaxtyping import Array, Float, PRNGKeyArray

from informed_np.core import gaussian, limits
from informed_np.core.episode import Points
from informed_np.core.knowledge import Knowledge
from informed_np.core.linalg import cholesky, full_precision, solve_lower
from informed_np.core.marginals import Marginals
from informed_np.core.predictor import Draw, Predictor
from informed_np.experiments.gp.processes import GaussianProcess

_JITTER = 1e-4


class _Fit(NamedTuple):
    """The context under one length scale."""

    length: Float[Array, "*lengths"]
    root: Float[Array, "*lengths points points"]
    whitened: Float[Array, "*lengths points 1"]
    log_evidence: Float[Array, "*lengths"]


class GPPosterior(NamedTuple):
    fits: _Fit
    context: Points


@jax.tree_util.register_static
@dataclasses.dataclass(frozen=True)
class ExactGP(Predictor[GPPosterior]):
    """A length scale that varies and is not given is summed over `nodes` of its quantiles."""

    process: GaussianProcess
    nodes: int = 24

    def condition(self, context: Points, knowledge: Knowledge, key: PRNGKeyArray) -> GPPosterior:
        context = context.checked(1, 1)
        varies = bool(self.process.layout.schema.fields)
        count = self.nodes if varies else 1
        lengths = self.process.length((jnp.arange(count) + 0.5) / count)
        if varies:
            lengths = jnp.where(knowledge.present, knowledge.visible(), lengths)
        return GPPosterior(jax.vmap(self._fit, (None, 0))(context, lengths), context)

    def marginals(self, posterior: GPPosterior, x: Float[Array, "targets 1"]) -> Marginals:
        means, explained = jax.vmap(self._project, (0, None, None), -1)(posterior.fits, posterior.context, x)
        function_var = jnp.maximum(1 - (explained**2).sum(axis=0), 0.0)[:, None]
        return Marginals.of(means, self.process.noise_var, function_var, posterior.fits.log_evidence)

    def sample(self, posterior: GPPosterior, x: Float[Array, "targets 1"], key: PRNGKeyArray) -> Draw:
        limits.check("points of one task together for a Gaussian process", len(x), limits.DENSE_POINTS)
        length_key, curve_key = jax.random.split(key)
        fit = jax.tree.map(lambda a: a[jax.random.categorical(length_key, posterior.fits.log_evidence)], posterior.fits)
        mean, explained = self._project(fit, posterior.context, x)
        with full_precision():
            covariance = self.process.covariance(x, x, fit.length) - explained.T @ explained
            deviation = cholesky(covariance + _JITTER * jnp.eye(len(x))) @ jax.random.normal(curve_key, x.shape)
        return Draw(mean + deviation, jnp.full(x.shape, self.process.noise_var))

    def log_joint(self, posterior: GPPosterior, targets: Points, key: PRNGKeyArray) -> Float[Array, ""]:
        both = posterior.context.join(targets.checked(1, 1))
        fits = jax.vmap(self._fit, (None, 0))(both, posterior.fits.length)
        return self.log_evidence(GPPosterior(fits, both)) - self.log_evidence(posterior)

    def log_evidence(self, posterior: GPPosterior) -> Float[Array, ""]:
        return jax.nn.logsumexp(posterior.fits.log_evidence) - jnp.log(len(posterior.fits.length))

    def _fit(self, points: Points, length: Float[Array, ""]) -> _Fit:
        limits.check("points of one task together for a Gaussian process", len(points.x), limits.DENSE_POINTS)
        eye = jnp.eye(len(points.x))
        covariance = self.process.covariance(points.x, points.x, length) + self.process.noise_var * eye
        root = cholesky(jnp.where(points.mask & points.mask.T, covariance, eye))
        whitened = solve_lower(root, points.y)
        log_density = gaussian.log_pdf(whitened, 0.0, 1.0).sum(where=points.mask) - jnp.log(jnp.diag(root)).sum()
        return _Fit(length, root, whitened, log_density)

    def _project(
        self, fit: _Fit, context: Points, x: Float[Array, "targets 1"]
    ) -> tuple[Float[Array, "targets 1"], Float[Array, "points targets"]]:
        """The mean, and the factor of the covariance that the context removes."""
        explained = solve_lower(fit.root, context.mask * self.process.covariance(context.x, x, fit.length))
        return (explained * fit.whitened).sum(axis=0)[:, None], explained
