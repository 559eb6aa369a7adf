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

Locations = Float[Array, "targets inputs"]

CURVE_READINGS = 64
_SAMPLING_STREAM = 2**31 - 1  # Above any rank that `_random_order` folds into the same key.


class Encoded(NamedTuple):
    """The result of `encode`, and its arguments."""

    state: Any
    context: Points
    knowledge: Knowledge


class Autoregression(Predictor[Encoded]):
    """A predictor that needs only `encode` and `decode`.

    The key shuffles the targets, so their padding changes nothing, nor does their order unless they share an x. The
    outputs at one x join the context together.
    """

    @abc.abstractmethod
    def encode(self, context: Points, knowledge: Knowledge, key: PRNGKeyArray) -> Any:
        """A pytree with all that `decode` needs to know of the task."""

    @abc.abstractmethod
    def decode(self, state: Any, x: Locations) -> Marginals:
        """The marginal predictive distribution at each x."""

    def condition(self, context: Points, knowledge: Knowledge, key: PRNGKeyArray) -> Encoded:
        context = context.checked(context.x.shape[-1], context.y.shape[-1])
        return Encoded(self.encode(context, knowledge, key), context, knowledge)

    def marginals(self, posterior: Encoded, x: Locations) -> Marginals:
        return self.decode(posterior.state, x)

    def log_joint(self, posterior: Encoded, targets: Points, key: PRNGKeyArray) -> Float[Array, ""]:
        limits.check("targets for autoregression", len(targets.x), limits.AUTOREGRESSIVE_TARGETS)
        targets = targets.checked(posterior.context.x.shape[1], posterior.context.y.shape[1])
        targets = targets[_random_order(targets.x, targets.mask.any(axis=1), key)]

        def log_density(step: Int[Array, ""]) -> Float[Array, ""]:
            target = targets[step[None]]
            marginals = self._predict_with(posterior, targets.first(step), target.x, key)
            return marginals.log_prob(target.y).sum(where=target.mask)

        return jax.lax.map(log_density, jnp.arange(len(targets.x))).sum()

    def draw_readings(self, posterior: Encoded, x: Locations, key: PRNGKeyArray) -> Float[Array, "targets outputs"]:
        """One joint sample of the readings at x, noise included."""
        limits.check("targets for autoregression", len(x), limits.AUTOREGRESSIVE_TARGETS)
        real = jnp.ones(len(x), bool)
        order = _random_order(x, real, key)
        return self._draw_sequence(posterior, x[order], real, key).y[jnp.argsort(order)]

    def sample(self, posterior: Encoded, x: Locations, key: PRNGKeyArray) -> Draw:
        """The mean given readings drawn at up to 64 of the x, which is smooth. The remaining variance is noise."""
        by_x = x[jnp.lexsort(x.T)]
        distinct = jnp.r_[True, (by_x[1:] != by_x[:-1]).any(axis=1)]
        chosen = _random_order(by_x, distinct, key)[:CURVE_READINGS]
        readings = self._draw_sequence(posterior, by_x[chosen], distinct[chosen], key)
        marginals = self._predict_with(posterior, readings, x, key)
        return Draw(marginals.mean(), marginals.std() ** 2)

    def _predict_with(self, posterior: Encoded, more: Points, x: Array, key: PRNGKeyArray) -> Marginals:
        return self.decode(self.encode(posterior.context.join(more), posterior.knowledge, key), x)

    def _draw_sequence(
        self, posterior: Encoded, x: Locations, real: Bool[Array, " targets"], key: PRNGKeyArray
    ) -> Points:
        shape = (len(x), posterior.context.y.shape[1])
        x, mask = jnp.where(real[:, None], x, 0.0), jnp.broadcast_to(real[:, None], shape)
        keys = jax.random.split(jax.random.fold_in(key, _SAMPLING_STREAM), (len(x), 2))

        def draw(step: Int[Array, ""], y: Float[Array, "targets outputs"]) -> Float[Array, "targets outputs"]:
            marginals = self._predict_with(posterior, Points(x, y, mask).first(step), x[step][None], key)
            function, noise_var = marginals.draw(keys[step, 0])
            reading = function + jnp.sqrt(noise_var) * jax.random.normal(keys[step, 1], function.shape)
            return y.at[step].set(jnp.where(real[step], reading[0], 0.0))

        return Points(x, jax.lax.fori_loop(0, len(x), draw, jnp.zeros(shape)), mask)


@jax.tree_util.register_dataclass
@dataclasses.dataclass(frozen=True)
class Autoregressive(Autoregression):
    """Any predictor, with samples and joint density from p(y₁…yₙ | C) = Π p(yᵢ | C, y₁…yᵢ₋₁) (Bruinsma et al., 2023).

    Args:
        model: Gives the marginals. It is conditioned again for each target.

    Examples:
        >>> import jax
        >>> import informed_np as inp
        >>> family, key = inp.sinusoids(), jax.random.key(0)
        >>> model = inp.Autoregressive(inp.Quadrature(family.test, a_nodes=8, b_nodes=8, particles=8))
        >>> knowledge = inp.Knowledge.of(family.layout.schema)
        >>> def draw(context, x):
        ...     return model.draw_readings(model.condition(context, knowledge, key), x, key)
        >>> jax.eval_shape(draw, inp.Points.of([0.0], [0.3]), jax.numpy.ones((3, 1))).shape
        (3, 1)
    """

    model: Predictor

    def encode(self, context: Points, knowledge: Knowledge, key: PRNGKeyArray) -> Any:
        return self.model.condition(context, knowledge, key)

    def decode(self, state: Any, x: Locations) -> Marginals:
        return self.model.marginals(state, x)


def _random_order(x: Locations, real: Bool[Array, " targets"], key: PRNGKeyArray) -> Int[Array, " targets"]:
    """The unmasked rows in random order, then the rest. A row's draw depends only on its rank among unmasked x."""
    by_x = jnp.lexsort((*x.T, ~real))
    draws = jax.vmap(lambda rank: jax.random.uniform(jax.random.fold_in(key, rank)))(jnp.arange(len(x)))
    return by_x[jnp.argsort(jnp.where(real[by_x], draws, 2.0))]
