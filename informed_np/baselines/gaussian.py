"""`gaussian`: a mean curve regressed on the knowledge, and one covariance for all tasks, conditioned exactly."""

import dataclasses
from typing import NamedTuple

import jax
import jax.numpy as jnp
from jaxtyping import Array, Float, Int, PRNGKeyArray

from informed_np.core import limits
from informed_np.core.episode import Points
from informed_np.core.gaussian import LOG_2PI
from informed_np.core.knowledge import Knowledge
from informed_np.core.linalg import cholesky, full_precision, solve_lower
from informed_np.core.marginals import Marginals
from informed_np.core.predictor import Draw, Predictor


class Form(NamedTuple):
    """A Gaussian process for one output. `curves` and `table` are given at nodes, and interpolated between them.

    Its mean is curves · [1, knowledge], and its covariance is the table, plus a Matérn 3/2 kernel, plus noise.
    """

    curves: Float[Array, "*batch nodes regressors"]
    table: Float[Array, "*batch nodes nodes"]
    matern_var: Float[Array, "*batch"]
    lengths: Float[Array, "*batch inputs"]
    noise_var: Float[Array, "*batch"]


class GaussianPosterior(NamedTuple):
    context: Points
    knowledge: Knowledge
    root: Float[Array, "outputs points points"]
    whitened: Float[Array, "outputs points"]


@jax.tree_util.register_dataclass
@dataclasses.dataclass(frozen=True)
class Gaussian(Predictor[GaussianPosterior]):
    """Made by `fit_gaussian`. Outputs are independent. `forms` has shape [outputs, 2]: without knowledge, and with.

    Where only some fields are absent, each of them counts as an independent draw from its training distribution.
    """

    nodes: Float[Array, "inputs nodes"]
    centre: Float[Array, " width"]
    spread: Float[Array, " width"]
    forms: Form

    def condition(self, context: Points, knowledge: Knowledge, key: PRNGKeyArray) -> GaussianPosterior:
        context = context.checked(len(self.nodes), len(self.forms.noise_var))
        knowledge = knowledge.plain()
        mask = context.mask.T
        mean, _, noise = self._prior(knowledge, context.x)
        covariance = self._covariance(knowledge, context.x, context.x) * (mask[:, None] & mask[..., None])
        root = _cholesky(covariance, jnp.where(mask, noise, 1.0))
        whitened = jax.vmap(solve_lower)(root, ((context.y.T - mean) * mask)[..., None])[..., 0]
        return GaussianPosterior(context, knowledge, root, whitened)

    def marginals(self, posterior: GaussianPosterior, x: Float[Array, "targets inputs"]) -> Marginals:
        mean, var, noise, _ = self._predict(posterior, x)
        return Marginals.of(mean.T[..., None], noise.T[..., None], var.T[..., None])

    def sample(self, posterior: GaussianPosterior, x: Float[Array, "targets inputs"], key: PRNGKeyArray) -> Draw:
        mean, _, noise, solved = self._predict(posterior, x)
        with full_precision():
            covariance = self._covariance(posterior.knowledge, x, x) - solved.mT @ solved
            jitter = 1e-5 * (1 + self._prior(posterior.knowledge, x)[1])
            deviation = _cholesky(covariance, jitter) @ jax.random.normal(key, (*mean.shape, 1))
        return Draw((mean + deviation[..., 0]).T, jnp.broadcast_to(noise, mean.shape).T)

    def log_joint(self, posterior: GaussianPosterior, targets: Points, key: PRNGKeyArray) -> Float[Array, ""]:
        joined = self.condition(posterior.context.join(targets), posterior.knowledge, key)
        return self.log_evidence(joined) - self.log_evidence(posterior)

    def log_evidence(self, posterior: GaussianPosterior) -> Float[Array, ""]:
        log_det = 2 * jnp.log(jnp.diagonal(posterior.root, axis1=1, axis2=2)).sum()
        return -0.5 * ((posterior.whitened**2).sum() + log_det + posterior.context.mask.sum() * LOG_2PI)

    def _predict(self, posterior: GaussianPosterior, x: Array) -> tuple[Array, Array, Array, Array]:
        mean, var, noise = self._prior(posterior.knowledge, x)
        cross = self._covariance(posterior.knowledge, posterior.context.x, x) * posterior.context.mask.T[..., None]
        solved = jax.vmap(solve_lower)(posterior.root, cross)
        mean = mean + (solved * posterior.whitened[..., None]).sum(axis=1)
        return mean, jnp.maximum(var - (solved**2).sum(axis=1), 0.0), noise, solved

    def _prior(self, knowledge: Knowledge, x: Array) -> tuple[Array, Array, Array]:
        """The mean, the function's variance and the noise's, each with a row for each output."""
        standard = (knowledge.visible() - self.centre) / self.spread * knowledge.present[knowledge.schema.owners]
        mean = (self._curves(knowledge, x) * jnp.append(1.0, standard)[None, None]).sum(axis=-1)
        var = jax.vmap(lambda one: self._covariance(knowledge, one[None], one[None])[:, 0, 0], out_axes=1)(x)
        return mean, var, self.forms.noise_var[:, _form_index(knowledge), None]

    def _covariance(self, knowledge: Knowledge, a: Array, b: Array) -> Float[Array, "outputs a b"]:
        form = _form_index(knowledge)
        (rows, row_weights), (columns, column_weights) = self._locate(a), self._locate(b)
        corners = self.forms.table[:, form, rows[:, None, :, None], columns[None, :, None, :]]
        tabled = (corners * (row_weights[:, None, :, None] * column_weights[None, :, None, :])[None]).sum(axis=(3, 4))
        offsets = (a[:, None] - b[None])[None] / self.forms.lengths[:, form, None, None]
        distance = jnp.sqrt(3 * (offsets**2).sum(axis=-1))
        absent = jnp.append(False, ~knowledge.present[knowledge.schema.owners])[None, None]
        with full_precision():
            unknown = (self._curves(knowledge, a) * absent) @ self._curves(knowledge, b).mT
        return tabled + unknown + self.forms.matern_var[:, form, None, None] * (1 + distance) * jnp.exp(-distance)

    def _curves(self, knowledge: Knowledge, x: Array) -> Float[Array, "outputs points regressors"]:
        indices, weights = self._locate(x)
        return (self.forms.curves[:, _form_index(knowledge), indices] * weights[None, ..., None]).sum(axis=2)

    def _locate(self, x: Array) -> tuple[Int[Array, "points corners"], Float[Array, "points corners"]]:
        """For each x column, the two nodes around each point and their weights."""
        inputs, count = self.nodes.shape
        position = jax.vmap(jnp.interp, (1, 0, None), 1)(x, self.nodes, jnp.arange(count, dtype=x.dtype))
        left = jnp.minimum(position.astype(int), count - 2)
        first = left + count * jnp.arange(inputs)[None]
        return jnp.c_[first, first + 1], jnp.c_[1 + left - position, position - left]


def _form_index(knowledge: Knowledge) -> Int[Array, ""]:
    return knowledge.present.any().astype(int)


def _cholesky(covariance: Float[Array, "outputs n n"], diagonal: Float[Array, "outputs n"]) -> Array:
    limits.check("points of one task together for the gaussian model", covariance.shape[1], limits.DENSE_POINTS)
    return jax.vmap(cholesky)(covariance + diagonal[..., None] * jnp.eye(covariance.shape[1])[None])
