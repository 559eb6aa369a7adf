"""The conjugate model's residual: white noise, plus optionally a Gaussian process g with an exponential kernel.

With one x column, g is an Ornstein–Uhlenbeck process. Each class handles one output. Conditioning on g is linear in
the readings, so it is applied to many columns at once: the readings themselves and every basis function.
"""

import abc
from typing import Any, NamedTuple

import jax
import jax.numpy as jnp
from flax import nnx
from jaxtyping import Array, Bool, Float, PRNGKeyArray

from informed_np.core import limits
from informed_np.core.linalg import cholesky, solve_lower


class Whitened(NamedTuple):
    """C^(−½) times the columns and log det C, for C the covariance of g plus noise. `state` is for `predict`."""

    columns: Float[Array, "points columns"]
    log_det: Float[Array, ""]
    state: Any


class Residual(nnx.Module):
    """Noise of learned variance. Subclasses add g."""

    def __init__(self, log_noise: float) -> None:
        self.log_noise = nnx.Param(jnp.float32(log_noise))

    def noise_var(self) -> Float[Array, ""]:
        return jnp.exp(2 * self.log_noise[...])

    @abc.abstractmethod
    def whiten(
        self, x: Float[Array, "points inputs"], columns: Float[Array, "points columns"], mask: Bool[Array, " points"]
    ) -> Whitened:
        """Masked rows come back as zeros. The rows' order may change."""

    @abc.abstractmethod
    def predict(self, state: Any, x: Float[Array, "targets inputs"]) -> tuple[Array, Float[Array, " targets"]]:
        """g's posterior mean at x for each column, and its posterior variance."""

    @abc.abstractmethod
    def draw(self, x: Float[Array, "points inputs"], key: PRNGKeyArray) -> Float[Array, " points"]:
        """g at x, from its prior."""


class WhiteResidual(Residual):
    """g = 0."""

    def whiten(self, x: Array, columns: Array, mask: Array) -> Whitened:
        whitened = jnp.where(mask[:, None], columns, 0.0) * jnp.exp(-self.log_noise[...])
        return Whitened(whitened, 2 * mask.sum() * self.log_noise[...], None)

    def predict(self, state: None, x: Array) -> tuple[Array, Array]:
        return jnp.zeros((len(x), 1)), jnp.zeros(len(x))

    def draw(self, x: Array, key: PRNGKeyArray) -> Array:
        return jnp.zeros(len(x))


class _Exponential(Residual):
    """g has covariance v · exp(−‖(x − x′) / ℓ‖)."""

    def __init__(self, log_noise: float, inputs: int) -> None:
        super().__init__(log_noise)
        self.log_spread = nnx.Param(jnp.float32(log_noise))
        self.log_lengths = nnx.Param(jnp.zeros(inputs))

    def var(self) -> Float[Array, ""]:
        return jnp.exp(2 * self.log_spread[...])

    def noise_var(self) -> Float[Array, ""]:
        # Without a floor, repeated x could make C singular in float32.
        return super().noise_var() + 1e-4 * self.var()

    def _scaled(self, x: Float[Array, "points inputs"]) -> Float[Array, "points inputs"]:
        return x * jnp.exp(-self.log_lengths[...])[None]


class OrnsteinUhlenbeckResidual(_Exponential):
    """For one x column the exponential kernel is Markov, so a Kalman filter conditions in linear time."""

    def whiten(self, x: Array, columns: Array, mask: Array) -> Whitened:
        order = jnp.argsort(x[:, 0])
        t, columns, mask = self._scaled(x)[order, 0], columns[order], mask[order]
        *forward, whitened, variances = self._kalman_filter(t, columns, mask)
        # The process is reversible: the same filter, run backwards, gathers what lies to the right.
        backward = self._kalman_filter(-t[::-1], columns[::-1], mask[::-1])[:2]
        return Whitened(whitened, jnp.log(variances).sum(where=mask), (t, forward, backward))

    def predict(self, state: Any, x: Array) -> tuple[Array, Array]:
        t, forward, backward = state
        at = self._scaled(x)[:, 0]
        to_the_left = jnp.searchsorted(t, at, method="compare_all" if len(t) <= 64 else "scan")

        def propagate(filtered: tuple[Array, Array], times: Array, passed: Array, to: Array) -> tuple[Array, Array]:
            last = jnp.maximum(passed - 1, 0)
            gap = jnp.where(passed > 0, to - times[last], 1e3)
            return self._transition(filtered[0][last], filtered[1][last], gap)

        left, left_var = propagate(forward, t, to_the_left, at)
        right, right_var = propagate(backward, -t[::-1], len(t) - to_the_left, -at)
        posterior_var = 1 / (1 / left_var + 1 / right_var - 1 / self.var())
        return left * (posterior_var / left_var)[:, None] + right * (posterior_var / right_var)[:, None], posterior_var

    def draw(self, x: Array, key: PRNGKeyArray) -> Array:
        order = jnp.argsort(x[:, 0])
        gaps = jnp.diff(self._scaled(x)[order, 0], prepend=-jnp.inf)
        innovations = jnp.sqrt(-self.var() * jnp.expm1(-2 * gaps)) * jax.random.normal(key, gaps.shape)
        steps = (jnp.exp(-gaps), innovations)
        _, path = jax.lax.scan(lambda g, step: (step[0] * g + step[1],) * 2, jnp.zeros(()), steps)
        return jnp.zeros(len(x)).at[order].set(path)

    def _transition(self, mean: Array, var: Array, gap: Array) -> tuple[Array, Array]:
        return mean * jnp.exp(-gap)[..., None], var - (self.var() - var) * jnp.expm1(-2 * gap)

    def _kalman_filter(self, t: Array, columns: Array, mask: Array) -> tuple[Array, Array, Array, Array]:
        noise = self.noise_var()

        def step(state: tuple[Array, Array], point: tuple[Array, Array, Array]) -> tuple[tuple[Array, Array], Any]:
            gap, row, observed = point
            mean, var = self._transition(*state, gap)
            innovation = jnp.where(observed, row - mean, 0.0)
            total = var + noise
            state = mean + innovation * var / total, jnp.where(observed, var * noise / total, var)
            return state, (*state, innovation * jax.lax.rsqrt(total), total)

        start = jnp.zeros(columns.shape[1]), self.var()
        return jax.lax.scan(step, start, (jnp.diff(t, prepend=t[:1]), columns, mask))[1]


class DenseResidual(_Exponential):
    """For several x columns: one Cholesky factor a task, at cubic cost, up to `limits.DENSE_POINTS`."""

    def whiten(self, x: Array, columns: Array, mask: Array) -> Whitened:
        covariance = self._kernel(x, x) * (mask[:, None] & mask[None])
        root = _cholesky(covariance + jnp.diag(jnp.where(mask, self.noise_var(), 1.0)))
        whitened = solve_lower(root, jnp.where(mask[:, None], columns, 0.0))
        return Whitened(whitened, 2 * jnp.log(jnp.diagonal(root)).sum(), (x, mask, root, whitened))

    def predict(self, state: Any, x: Array) -> tuple[Array, Array]:
        context_x, mask, root, whitened = state
        whitened_cross = solve_lower(root, self._kernel(context_x, x) * mask[:, None])
        return whitened_cross.T @ whitened, jnp.maximum(self.var() - (whitened_cross**2).sum(axis=0), 0.0)

    def draw(self, x: Array, key: PRNGKeyArray) -> Array:
        root = _cholesky(self._kernel(x, x) + 1e-5 * self.var() * jnp.eye(len(x)))
        return root @ jax.random.normal(key, (len(x),))

    def _kernel(self, a: Array, b: Array) -> Float[Array, "a b"]:
        squared = ((self._scaled(a)[:, None] - self._scaled(b)[None]) ** 2).sum(axis=-1)
        return self.var() * jnp.exp(-jnp.sqrt(squared + 1e-20))


def _cholesky(covariance: Float[Array, "points points"]) -> Float[Array, "points points"]:
    limits.check("points of one task together, with several x columns", len(covariance), limits.DENSE_POINTS)
    return cholesky(covariance)
