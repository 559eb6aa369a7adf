"""Stationary tasks: draws from Gaussian processes, and sawtooth waves.

The protocol is that of Huang et al., *Practical Equivariances via Relational Conditional Neural Processes* (2023).
"""

import dataclasses
import functools
from typing import ClassVar, Literal

import jax
import jax.numpy as jnp
from jaxtyping import Array, Float, PRNGKeyArray

from informed_np.core.episode import Episode, Layout, Points
from informed_np.core.knowledge import Field, Knowledge, Schema
from informed_np.core.linalg import cholesky
from informed_np.core.masking import drop_all

X_RANGE = (-2.0, 2.0)
LENGTH_SCALE = Schema((Field("length_scale", centre=0.85, scale=0.5),))


@jax.tree_util.register_static
@dataclasses.dataclass(frozen=True)
class GaussianProcess:
    """Of variance 1, with an exponentiated quadratic (EQ) or a Matérn-5/2 kernel.

    The length scale is log-uniform between `lengths`, and if they differ it is the knowledge.
    """

    kernel: Literal["eq", "matern"] = "eq"
    lengths: tuple[float, float] = (1.0, 1.0)
    noise_var: float = 0.05

    @property
    def layout(self) -> Layout:
        return Layout(LENGTH_SCALE if self.lengths[0] != self.lengths[1] else Schema())

    def length(self, level: Float[Array, "..."]) -> Float[Array, "..."]:
        """The length scale's quantile."""
        return self.lengths[0] * (self.lengths[1] / self.lengths[0]) ** level

    def covariance(
        self, a: Float[Array, "a 1"], b: Float[Array, "b 1"], length: Float[Array, ""]
    ) -> Float[Array, "a b"]:
        distance = jnp.abs(a - b.T) / length
        if self.kernel == "eq":
            return jnp.exp(jnp.maximum(-0.5 * distance**2, -30.0))  # Products of tinier numbers are subnormal: slow.
        scaled = 5**0.5 * distance
        return (1 + scaled + scaled**2 / 3) * jnp.exp(-scaled)

    def draw(self, x: Float[Array, "points 1"], key: PRNGKeyArray) -> tuple[Float[Array, "points 1"], Knowledge]:
        length_key, noise_key = jax.random.split(key)
        length = self.length(jax.random.uniform(length_key))
        schema = self.layout.schema
        root = cholesky(self.covariance(x, x, length) + self.noise_var * jnp.eye(len(x)))
        y = (root * jax.random.normal(noise_key, (1, len(x)))).sum(axis=1, keepdims=True)
        return y, Knowledge(jnp.full(schema.width, length), jnp.ones(schema.width, bool), schema)


@jax.tree_util.register_static
@dataclasses.dataclass(frozen=True)
class Sawtooth:
    """y = (ωx + φ) mod 1, without noise. |ω| is uniform on [0.5, 1], and its sign and the phase are random."""

    layout: ClassVar[Layout] = Layout()

    def draw(self, x: Float[Array, "points 1"], key: PRNGKeyArray) -> tuple[Float[Array, "points 1"], Knowledge]:
        frequency, sign, phase = jax.random.uniform(key, (3,))
        y = (jnp.where(sign < 0.5, -0.5, 0.5) * (1 + frequency) * x + phase) % 1
        return y, Knowledge.of(self.layout.schema)


Process = GaussianProcess | Sawtooth


@functools.partial(jax.jit, static_argnums=(2, 3, 4))
def draw_episodes(process: Process, key: PRNGKeyArray, count: int, context: int, targets: int) -> Episode:
    """New tasks, read at random x."""

    def one(task_key: PRNGKeyArray) -> Episode:
        x_key, y_key = jax.random.split(task_key)
        x = jax.random.uniform(x_key, (context + targets, 1), minval=X_RANGE[0], maxval=X_RANGE[1])
        y, knowledge = process.draw(x, y_key)
        points = Points(x, y, jnp.ones(y.shape, bool))
        return Episode(points[:context], points[context:], knowledge)

    return jax.vmap(one)(jax.random.split(key, count))


@jax.tree_util.register_static
@dataclasses.dataclass(frozen=True)
class ProcessSampler:
    """Batches of new tasks with 1 to `context` context points. Any knowledge is hidden 30% of the time."""

    process: Process
    batch: int
    context: int
    targets: int

    def __call__(self, key: PRNGKeyArray) -> Episode:
        tasks_key, size_key, mask_key = jax.random.split(key, 3)
        full = draw_episodes(self.process, tasks_key, self.batch, self.context, self.targets)
        sizes = jax.random.randint(size_key, (self.batch,), 1, self.context + 1)
        knowledge = jax.vmap(drop_all(0.3))(jax.random.split(mask_key, self.batch), full.knowledge)
        return Episode(jax.vmap(Points.first)(full.context, sizes), full.targets, knowledge)
