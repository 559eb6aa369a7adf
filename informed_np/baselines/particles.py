"""Predictions from weighted samples of the sinusoid's parameters, shared by quadrature and MCMC."""

from typing import Any, NamedTuple

import chex
import jax
import jax.numpy as jnp
from jaxtyping import Array, ArrayLike, Float, PRNGKeyArray

from informed_np.core import gaussian
from informed_np.core.episode import Points
from informed_np.core.marginals import Marginals
from informed_np.core.predictor import Draw, Posterior, Predictor
from informed_np.tasks.sinusoid import curve


class Particles(NamedTuple):
    parameters: Float[Array, "particles 3"]
    log_weights: Float[Array, " particles"]
    noise: Float[ArrayLike, ""]


class ParticlePredictor(Predictor[Posterior]):
    """A predictor whose posterior has `particles`."""

    def marginals(self, posterior: Any, x: Float[Array, "targets 1"]) -> Marginals:
        chex.assert_shape(x, (None, 1))
        parameters, log_weights, noise = posterior.particles
        return Marginals.of(jax.vmap(curve, (0, None), -1)(parameters, x), noise**2, log_weights=log_weights)

    def sample(self, posterior: Any, x: Float[Array, "targets 1"], key: PRNGKeyArray) -> Draw:
        parameters, log_weights, noise = posterior.particles
        chosen = jax.random.choice(key, parameters, p=jax.nn.softmax(log_weights))
        return Draw(curve(chosen, x), jnp.full(x.shape, noise**2))


def log_likelihood(parameters: Float[Array, " 3"], points: Points, noise: Float[ArrayLike, ""]) -> Float[Array, ""]:
    return gaussian.log_pdf(points.y, curve(parameters, points.x), noise**2).sum(where=points.mask)
