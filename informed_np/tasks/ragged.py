"""Tasks of any lengths, stored as one ragged array, and episodes drawn from them on the device."""

import dataclasses

import jax
import jax.numpy as jnp
import numpy as np
from jaxtyping import Array, ArrayLike, Float, Int, PRNGKeyArray

from informed_np.core.episode import Episode, Points
from informed_np.core.knowledge import Knowledge
from informed_np.core.masking import Masking


@jax.tree_util.register_dataclass
@dataclasses.dataclass(frozen=True)
class Ragged:
    """Task t has `counts[t]` rows of `points` from `starts[t]`, in order of x.

    For a model with inputs or `events`, a point has further columns after its x.
    """

    points: Points
    starts: Int[Array, " tasks"]
    counts: Int[Array, " tasks"]
    knowledge: Knowledge
    events: Float[np.ndarray, "events 3"] | None = None

    def knowledge_of(self, task: Int[ArrayLike, "..."]) -> Knowledge:
        return jax.tree.map(lambda a: a[task], self.knowledge)


@jax.tree_util.register_dataclass
@dataclasses.dataclass(frozen=True)
class RaggedSampler:
    """Batches of shape [batch, members]. Ensemble member m draws from the first `sizes[m]` tasks of `pools[m]`.

    An episode has `targets` targets and 0 to `context` context points, or what its task has. With `in_order` the
    context is the earliest of `context` points from all over the task, so that the rest must be forecast.
    """

    tasks: Ragged
    pools: Int[Array, "members pool"]
    sizes: Int[Array, " members"]
    masking: Masking = dataclasses.field(metadata={"static": True})
    batch: int = dataclasses.field(metadata={"static": True})
    context: int = dataclasses.field(metadata={"static": True})
    targets: int = dataclasses.field(metadata={"static": True})
    in_order: bool = dataclasses.field(default=False, metadata={"static": True})

    def __call__(self, key: PRNGKeyArray) -> Episode:
        keys = jax.random.split(key, (self.batch, len(self.sizes)))
        return jax.vmap(lambda row: jax.vmap(self._episode)(row, self.pools, self.sizes))(keys)

    def _episode(self, key: PRNGKeyArray, pool: Int[Array, " pool"], pool_size: Int[Array, ""]) -> Episode:
        size = self.context + self.targets
        draw_key, mask_key = jax.random.split(key)
        uniform = jax.random.uniform(draw_key, (4 + 2 * size,))
        task_draw, span_draw, start_draw, context_draw = uniform[:4]
        within, ranking = uniform[4:].reshape(2, size)
        task = pool[_randint(pool_size, task_draw)]
        count = self.tasks.counts[task]

        # Some episodes lie in a short window, which teaches how nearby readings are correlated.
        taken = jnp.minimum(count, size)
        span = jnp.clip((taken * (count / taken) ** (4 * span_draw)).astype(int), taken, count)
        span = count if self.in_order else span
        # One row from each of `taken` strata: no repeats, at a cost that does not grow with the task.
        strata = jnp.minimum(jnp.arange(size + 1), taken)
        edges = strata * (span // taken) + strata * (span % taken) // taken
        rows = _randint(count - span + 1, start_draw) + edges[:-1] + _randint(jnp.diff(edges), within)
        order = jnp.argsort(jnp.where(jnp.arange(size) < taken, ranking, 2.0))
        if self.in_order:
            order = order.at[self.targets :].set(jnp.sort(order[self.targets :]))
        points = self.tasks.points[self.tasks.starts[task] + jnp.minimum(rows, count - 1)[order]].first(taken)
        context = points[self.targets :].first(_randint(self.context + 1, context_draw))
        return Episode(context, points[: self.targets], self.masking(mask_key, self.tasks.knowledge_of(task)))


@jax.tree_util.register_dataclass
@dataclasses.dataclass(frozen=True)
class Mixed:
    """Batches in which each episode is `real` with probability `share`, and otherwise `simulated`.

    Simulated readings get `noise`, or a model would learn from clean curves that readings have none.
    """

    real: RaggedSampler
    simulated: RaggedSampler
    share: Float[ArrayLike, ""]
    noise: Float[ArrayLike, ""]

    def __call__(self, key: PRNGKeyArray) -> Episode:
        real_key, simulated_key, choice_key, context_key, targets_key = jax.random.split(key, 5)
        generated = self.simulated(simulated_key)
        context = self._with_noise(generated.context, context_key)
        targets = self._with_noise(generated.targets, targets_key)
        chosen = jax.random.uniform(choice_key, generated.targets.y.shape[:2]) < self.share
        pick = jax.vmap(jax.vmap(lambda is_real, *both: jax.tree.map(lambda a, b: jnp.where(is_real, a, b), *both)))
        return pick(chosen, self.real(real_key), Episode(context, targets, generated.knowledge))

    def _with_noise(self, points: Points, key: PRNGKeyArray) -> Points:
        noise = self.noise * points.mask * jax.random.normal(key, points.y.shape)
        return dataclasses.replace(points, y=points.y + noise)


def _randint(count: Int[ArrayLike, "..."], uniform: Array) -> Int[Array, "..."]:
    """Turn a draw from [0, 1) into a uniform integer below `count`, or 0."""
    return jnp.maximum(jnp.minimum((uniform * count).astype(int), count - 1), 0)
