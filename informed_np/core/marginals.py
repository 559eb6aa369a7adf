"""A prediction: at each target, a weighted mixture of Gaussians."""

import dataclasses
from typing import NamedTuple, Self

import chex
import jax
import jax.numpy as jnp
import numpy as np
from jaxtyping import Array, ArrayLike, Bool, Float, Int, PRNGKeyArray

from informed_np.core import gaussian
from informed_np.core.linalg import full_precision

_MOST_STEPS = 60


@jax.tree_util.register_dataclass
@dataclasses.dataclass(frozen=True)
class Marginals:
    """The predictive distribution at each target: p(y) = Σ_m w_m N(y; mean_m, function_var_m + noise_var_m).

    Latent draws, MCMC draws, quadrature nodes and exact mixtures all take this form. The component axis is last,
    because every score reduces over it.

    Attributes:
        log_weights: log w, normalised.
        means: Each component's mean.
        function_var: Its variance of the noise-free function.
        noise_var: Its variance of the observation noise.

    Examples:
        >>> import jax
        >>> import informed_np as inp
        >>> means = jax.numpy.array([[[-3.0, 3.0]]])  # One target, one output and two components.
        >>> marginals = inp.Marginals.of(means, noise_var=16.0)
        >>> round(marginals.std().item(), 3)
        5.0
    """

    log_weights: Float[Array, "*batch components"]
    means: Float[Array, "*batch targets outputs components"]
    function_var: Float[Array, "*batch targets outputs components"]
    noise_var: Float[Array, "*batch targets outputs components"]

    @classmethod
    def of(
        cls,
        means: Float[Array, "targets outputs components"],
        noise_var: Float[ArrayLike, "..."],
        function_var: Float[ArrayLike, "..."] = 0.0,
        log_weights: Float[ArrayLike, "..."] = 0.0,
    ) -> Self:
        """Broadcast the variances and normalise the weights, which are equal by default."""
        chex.assert_rank(means, 3)
        log_weights = jax.nn.log_softmax(jnp.broadcast_to(log_weights, means.shape[-1:]))
        return cls(log_weights, means, *(jnp.broadcast_to(v, means.shape) for v in (function_var, noise_var)))

    @property
    def variances(self) -> Float[Array, "targets outputs components"]:
        return self.function_var + self.noise_var

    def average(self, values: Float[Array, "targets outputs components"]) -> Float[Array, "targets outputs"]:
        """The weighted mean over components."""
        return (values * jnp.exp(self.log_weights)[None, None]).sum(axis=-1)

    def mean(self) -> Float[Array, "targets outputs"]:
        return self.average(self.means)

    def std(self) -> Float[Array, "targets outputs"]:
        return jnp.sqrt(self.average(self.variances + (self.means - self.mean()[..., None]) ** 2))

    def log_prob(self, y: Float[Array, "targets outputs"]) -> Float[Array, "targets outputs"]:
        chex.assert_shape(y, self.means.shape[:2])
        # One logarithm a target instead of one a component.
        precision = jax.lax.rsqrt(self.variances)
        exponent = self.log_weights[None, None] - 0.5 * ((y[..., None] - self.means) * precision) ** 2
        peak = jax.lax.stop_gradient(exponent.max(axis=-1))
        return peak + jnp.log((jnp.exp(exponent - peak[..., None]) * precision).sum(axis=-1)) - gaussian.LOG_2PI / 2

    def cdf(self, y: Float[Array, "targets outputs"]) -> Float[Array, "targets outputs"]:
        chex.assert_shape(y, self.means.shape[:2])
        return self.average(gaussian.cdf(y[..., None], self.means, self.variances))

    def quantile(self, level: Float[ArrayLike, ""]) -> Float[Array, "targets outputs"]:
        """By Newton's method, inside the bracket that Cantelli's inequality gives."""
        mean, std = self.mean(), self.std()
        centres, rates = (self.means - mean[..., None]) / std[..., None], std[..., None] / jnp.sqrt(2 * self.variances)
        return mean + std * _standard_quantile(*jax.lax.stop_gradient((self.log_weights, centres, rates, level)))

    def draw(self, key: PRNGKeyArray) -> tuple[Float[Array, "targets outputs"], Float[Array, "targets outputs"]]:
        """The function's value and the noise's variance, drawn independently at each target."""
        component_key, value_key = jax.random.split(key)
        component = jax.random.categorical(component_key, self.log_weights, shape=self.means.shape[:2])[..., None]
        mean, function_var, noise_var = (
            jnp.take_along_axis(a, component, axis=-1)[..., 0] for a in (self.means, self.function_var, self.noise_var)
        )
        return mean + jnp.sqrt(function_var) * jax.random.normal(value_key, mean.shape), noise_var

    def merged(self, log_weights: Float[Array, " batch"]) -> Self:
        """One mixture from a batch of predictions of the same targets, weighted as given."""
        weighted = dataclasses.replace(self, log_weights=self.log_weights + log_weights[:, None])
        return jax.tree.map(lambda a: jnp.concatenate(list(a), axis=-1), weighted)

    def crps(self, y: Float[Array, "targets outputs"], key: PRNGKeyArray) -> Float[Array, "targets outputs"]:
        """The continuous ranked probability score, E|Y − y| − ½ E|Y − Y′|.

        Exact up to 32 components. Past that, the second term is an unbiased estimate from random pairs.
        """
        means, variances = self.means, self.variances
        to_observed = self.average(gaussian.mean_abs(means - y[..., None], variances))
        left, right, weights = _pairs(jnp.exp(self.log_weights), key)
        # The barrier keeps the gathers out of the loop below, which then vectorises.
        differences = jax.lax.optimization_barrier(
            (means[..., left] - means[..., right], variances[..., left] + variances[..., right])
        )
        return to_observed - 0.5 * (gaussian.mean_abs(*differences) * weights[None, None]).sum(axis=-1)


class _Search(NamedTuple):
    z: Float[Array, "targets outputs"]
    low: Float[Array, "targets outputs"]
    high: Float[Array, "targets outputs"]
    stride: Float[Array, "targets outputs"]
    done: Bool[Array, "targets outputs"]
    steps: Int[Array, ""]


def _standard_quantile(
    log_weights: Float[Array, " components"],
    centres: Float[Array, "targets outputs components"],
    rates: Float[Array, "targets outputs components"],
    level: Float[ArrayLike, ""],
) -> Float[Array, "targets outputs"]:
    """Of mixtures with mean 0 and variance 1. A step that leaves the bracket, or gains little, halves it instead."""
    weights, odds = jnp.exp(log_weights), jnp.sqrt(level / (1 - level))
    tolerance = 1e-4 * jnp.minimum(level, 1 - level) + 2e-7  # Before a last step, which squares the error.

    def improve(search: _Search) -> _Search:
        z, distances = search.z, (search.z[..., None] - centres) * rates
        with full_precision():  # As products, these take a third of the time of sums.
            excess = 0.5 + 0.5 * jax.lax.erf(distances) @ weights - level
            density = (rates * jnp.exp(-jnp.minimum(distances**2, 50))) @ weights / np.sqrt(np.pi)
        low, high = jnp.where(excess < 0, z, search.low), jnp.where(excess < 0, search.high, z)
        newton, close = z - excess / density, jnp.abs(excess) <= tolerance
        is_safe = (low <= newton) & (newton <= high) & (jnp.abs(newton - z) <= jnp.where(close, 0.01, search.stride))
        moved = jnp.where(is_safe, newton, jnp.where(close, z, (low + high) / 2))
        done = search.done | close | ~(jnp.abs(moved - z) > 1e-7)
        stride = jnp.where(is_safe, 0.9 * jnp.abs(moved - z), high - low)
        return _Search(jnp.where(search.done, z, moved), low, high, stride, done, search.steps + 1)

    ones = jnp.ones_like(centres[..., 0])
    logistic = 1.1 * jnp.log(odds)  # Close to the normal's quantile.
    start = _Search(logistic * ones, -ones / odds, ones * odds, ones * (odds + 1 / odds), ones < 0, jnp.int32(0))
    return jax.lax.while_loop(lambda search: ~search.done.all() & (search.steps < _MOST_STEPS), improve, start).z


def _pairs(weights: Float[Array, " components"], key: PRNGKeyArray) -> tuple[Array, Array, Float[Array, " pairs"]]:
    if len(weights) <= 32:
        left, right = np.triu_indices(len(weights))
        return jnp.asarray(left), jnp.asarray(right), weights[left] * weights[right] * np.where(left == right, 1, 2)
    left, right = jax.random.choice(key, len(weights), (2, 256), p=weights)
    return left, right, jnp.full(256, 1 / 256)
