"""Predictions from weighted values of the sinusoid's parameters, however they were found."""

from typing import NamedTuple

import chex
import jax
import jax.numpy as jnp
from jaxtyping import Array, ArrayLike, Float, PRNGKeyArray

from informed_np.core import gaussian
from informed_np.core.episode import Points
from informed_np.core.marginals import Marginals
from informed_np.core.predictor import Draw
from informed_np.tasks.sinusoid import curve


class Particles(NamedTuple):
    parameters: Float[Array, "particles 3"]
    log_weights: Float[Array, " particles"]
    noise: Float[ArrayLike, ""]

    def marginals(self, x: Float[Array, "targets 1"]) -> Marginals:
        chex.assert_shape(x, (None, 1))
        means = jax.vmap(curve, (0, None), -1)(self.parameters, x)
        return Marginals.of(means, self.noise**2, log_weights=self.log_weights)

    def sample(self, x: Float[Array, "targets 1"], key: PRNGKeyArray) -> Draw:
        chosen = jax.random.choice(key, self.parameters, p=jax.nn.softmax(self.log_weights))
        return Draw(curve(chosen, x), jnp.full(x.shape, self.noise**2))


def log_likelihood(parameters: Float[Array, " 3"], points: Points, noise: Float[ArrayLike, ""]) -> Float[Array, ""]:
    return gaussian.log_pdf(points.y, curve(parameters, points.x), noise**2).sum(where=points.mask)
