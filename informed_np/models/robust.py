"""A robust mixture prior, which lets the readings overrule knowledge that they contradict."""

import dataclasses
from typing import ClassVar

import jax
import jax.numpy as jnp
from jaxtyping import Array, ArrayLike, Float, PRNGKeyArray

from informed_np.core.episode import Points
from informed_np.core.errors import InputError
from informed_np.core.gaussian_curves import GaussianCurves
from informed_np.core.knowledge import Knowledge
from informed_np.core.predictor import Predictor
from informed_np.models.mixture import Mixture, MixturePosterior

PRIOR_TRUST = 0.95


@jax.tree_util.register_dataclass
@dataclasses.dataclass(frozen=True)
class Robust(Mixture):
    """p(y | K) = w · p_model(y | K) + (1 − w) · p_model(y): a defence against wrong knowledge K.

    This is the robust mixture prior of clinical trials (Schmidli et al., 2014).

    Args:
        model: A predictor that gives its `log_evidence`.
        prior_trust: w, the probability that the knowledge holds before any reading is seen.

    Examples:
        >>> import jax
        >>> import informed_np as inp
        >>> family, key = inp.sinusoids(), jax.random.key(0)
        >>> exact = inp.Quadrature(family.test, a_nodes=8, b_nodes=8, particles=8)
        >>> robust = inp.Robust(exact)
        >>> wrong = inp.Knowledge.of(family.layout.schema, {"c": -1.0})  # The curve is at c when x = 0.
        >>> trust = jax.jit(lambda context: robust.trust(robust.condition(context, wrong, key)))
        >>> round(trust(inp.Points.of([0.0], [0.9])).item(), 2)
        0.0
    """

    member_axis: ClassVar[None] = None
    model: Predictor
    prior_trust: Float[ArrayLike, ""] = PRIOR_TRUST

    def condition(self, context: Points, knowledge: Knowledge, key: PRNGKeyArray) -> MixturePosterior:
        shown = jnp.array([True, False])
        both = self._map(lambda model, flag: model.condition(context, knowledge.keep(flag), key), shown)
        evidence = self._evidences(both)
        if evidence is None:
            raise InputError(f"{type(self.model).__name__} gives no evidence, so it can't weigh the knowledge.")
        return MixturePosterior(both, evidence + jnp.log(jnp.array([self.prior_trust, 1 - self.prior_trust])))

    def curves(
        self, posterior: MixturePosterior, x: Float[Array, "targets inputs"], key: PRNGKeyArray
    ) -> GaussianCurves:
        if type(self.model).curves is Predictor.curves:  # Estimated members would not share their directions.
            return super().curves(posterior, x, key)
        each = self._map(lambda model, one: model.curves(one, x, key), posterior.each)
        return each.merged(jnp.log(jnp.array([self.prior_trust, 1 - self.prior_trust])))

    def trust(self, posterior: MixturePosterior) -> Float[Array, ""]:
        """The probability that the knowledge holds, given the context."""
        return jax.nn.softmax(posterior.log_joint)[0]

    def diagnostics(self, posterior: MixturePosterior) -> dict[str, Float[Array, ""]]:
        return {"trust": self.trust(posterior)}
