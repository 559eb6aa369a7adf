"""Joint samples and densities from marginals alone: each target in turn joins the context of the next.

After Bruinsma et al., *Autoregressive Conditional Neural Processes* (ICLR 2023).
"""

import abc
import dataclasses
from typing import Any, NamedTuple

import jax
import jax.numpy as jnp
from jaxtyping import Array, Bool, Float, Int, PRNGKeyArray

from informed_np.core import limits
from informed_np.core.episode import Points
from informed_np.core.knowledge import Knowledge
from informed_np.core.marginals import Marginals
from informed_np.core.predictor import Draw, Predictor

CURVE_READINGS = 64
_PAST_ANY_RANK = 2**31 - 1


class Encoded(NamedTuple):
    """What `encode` gave, and what it was given."""

    state: Any
    context: Points
    knowledge: Knowledge


class Autoregression(Predictor[Encoded]):
    """A predictor that needs only `encode` and `decode`.

    The key shuffles the targets, so their padding changes nothing, nor does their order unless they share an x. The
    outputs at one x go in together.
    """

    @abc.abstractmethod
    def encode(self, context: Points, knowledge: Knowledge, key: PRNGKeyArray) -> Any:
        """A pytree with all that `decode` needs to know of the task."""

    @abc.abstractmethod
    def decode(self, state: Any, x: Float[Array, "targets inputs"]) -> Marginals:
        """The prediction at each x on its own."""

    def condition(self, context: Points, knowledge: Knowledge, key: PRNGKeyArray) -> Encoded:
        context = context.checked(context.x.shape[-1], context.y.shape[-1])
        return Encoded(self.encode(context, knowledge, key), context, knowledge)

    def marginals(self, posterior: Encoded, x: Float[Array, "targets inputs"]) -> Marginals:
        return self.decode(posterior.state, x)

    def log_joint(self, posterior: Encoded, targets: Points, key: PRNGKeyArray) -> Float[Array, ""]:
        limits.check("targets for autoregression", len(targets.x), limits.AUTOREGRESSIVE_TARGETS)
        targets = targets.checked(posterior.context.x.shape[1], posterior.context.y.shape[1])
        targets = targets[_shuffled(targets.x, targets.mask.any(axis=1), key)]

        def log_density(step: Int[Array, ""]) -> Float[Array, ""]:
            target = targets[step[None]]
            marginals = self._given(posterior, targets.first(step), target.x, key)
            return marginals.log_prob(target.y).sum(where=target.mask)

        return jax.lax.map(log_density, jnp.arange(len(targets.x))).sum()

    def draw_readings(
        self, posterior: Encoded, x: Float[Array, "targets inputs"], key: PRNGKeyArray
    ) -> Float[Array, "targets outputs"]:
        """One joint sample of the readings at x, noise included."""
        limits.check("targets for autoregression", len(x), limits.AUTOREGRESSIVE_TARGETS)
        real = jnp.ones(len(x), bool)
        order = _shuffled(x, real, key)
        return self._draw_in_turn(posterior, x[order], real, key).y[jnp.argsort(order)]

    def sample(self, posterior: Encoded, x: Float[Array, "targets inputs"], key: PRNGKeyArray) -> Draw:
        """The mean given readings drawn at up to 64 of the x, which is smooth. What it leaves open counts as noise."""
        by_x = x[jnp.lexsort(x.T)]
        distinct = jnp.r_[True, (by_x[1:] != by_x[:-1]).any(axis=1)]
        chosen = _shuffled(by_x, distinct, key)[:CURVE_READINGS]
        marginals = self._given(posterior, self._draw_in_turn(posterior, by_x[chosen], distinct[chosen], key), x, key)
        return Draw(marginals.mean(), marginals.std() ** 2)

    def _given(self, posterior: Encoded, more: Points, x: Array, key: PRNGKeyArray) -> Marginals:
        return self.decode(self.encode(posterior.context.join(more), posterior.knowledge, key), x)

    def _draw_in_turn(
        self, posterior: Encoded, x: Float[Array, "targets inputs"], real: Bool[Array, " targets"], key: PRNGKeyArray
    ) -> Points:
        shape = (len(x), posterior.context.y.shape[1])
        x, mask = jnp.where(real[:, None], x, 0.0), jnp.broadcast_to(real[:, None], shape)
        keys = jax.random.split(jax.random.fold_in(key, _PAST_ANY_RANK), (len(x), 2))

        def draw(step: Int[Array, ""], y: Float[Array, "targets outputs"]) -> Float[Array, "targets outputs"]:
            marginals = self._given(posterior, Points(x, y, mask).first(step), x[step][None], key)
            function, noise_var = marginals.draw(keys[step, 0])
            reading = function + jnp.sqrt(noise_var) * jax.random.normal(keys[step, 1], function.shape)
            return y.at[step].set(jnp.where(real[step], reading[0], 0.0))

        return Points(x, jax.lax.fori_loop(0, len(x), draw, jnp.zeros(shape)), mask)


@jax.tree_util.register_dataclass
@dataclasses.dataclass(frozen=True)
class Autoregressive(Autoregression):
    """Any predictor, with autoregression in place of its own samples and joint density."""

    model: Predictor

    def encode(self, context: Points, knowledge: Knowledge, key: PRNGKeyArray) -> Any:
        return self.model.condition(context, knowledge, key)

    def decode(self, state: Any, x: Float[Array, "targets inputs"]) -> Marginals:
        return self.model.marginals(state, x)


def _shuffled(
    x: Float[Array, "points inputs"], real: Bool[Array, " points"], key: PRNGKeyArray
) -> Int[Array, "points"]:
    """The real rows in random order, and then the rest. A row's draw depends only on its rank among the real x."""
    by_x = jnp.lexsort((*x.T, ~real))
    draws = jax.vmap(lambda rank: jax.random.uniform(jax.random.fold_in(key, rank)))(jnp.arange(len(x)))
    return by_x[jnp.argsort(jnp.where(real[by_x], draws, 2.0))]
