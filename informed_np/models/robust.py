"""Trust: let the readings overrule knowledge that they contradict."""

import dataclasses
from typing import Any, NamedTuple

import jax
import jax.numpy as jnp
from jaxtyping import Array, ArrayLike, Float, PRNGKeyArray

from informed_np.core.episode import Points
from informed_np.core.errors import InputError
from informed_np.core.knowledge import Knowledge
from informed_np.core.marginals import Marginals
from informed_np.core.predictor import Draw, Predictor

PRIOR_TRUST = 0.95


class RobustPosterior(NamedTuple):
    """`both` is the informed posterior and the uninformed one, stacked. `log_joint` is log p(which, context)."""

    both: Any
    log_joint: Float[Array, " 2"]

    @property
    def trust(self) -> Float[Array, ""]:
        """The probability that the knowledge holds, given the context."""
        return jax.nn.softmax(self.log_joint)[0]


@jax.tree_util.register_dataclass
@dataclasses.dataclass(frozen=True)
class Robust(Predictor[RobustPosterior]):
    """The prior of `model` with the knowledge, at weight `prior_trust`, mixed with its prior without.

    This is the robust mixture prior of clinical trials (Schmidli et al., 2014). `model` must give its evidence.
    """

    model: Predictor
    prior_trust: Float[ArrayLike, ""] = PRIOR_TRUST

    def condition(self, context: Points, knowledge: Knowledge, key: PRNGKeyArray) -> RobustPosterior:
        both = jax.vmap(lambda shown: self.model.condition(context, knowledge.keep(shown), key))(
            jnp.array([True, False])
        )
        evidence = jax.vmap(self.model.log_evidence)(both)
        if evidence is None:
            raise InputError(f"{type(self.model).__name__} gives no evidence, so it can't weigh the knowledge.")
        return RobustPosterior(both, evidence + jnp.log(jnp.array([self.prior_trust, 1 - self.prior_trust])))

    def marginals(self, posterior: RobustPosterior, x: Float[Array, "targets inputs"]) -> Marginals:
        each = jax.vmap(lambda one: self.model.marginals(one, x))(posterior.both)
        return each.merged(jax.nn.log_softmax(posterior.log_joint))

    def sample(self, posterior: RobustPosterior, x: Float[Array, "targets inputs"], key: PRNGKeyArray) -> Draw:
        which_key, draw_key = jax.random.split(key)
        which = jax.random.categorical(which_key, posterior.log_joint)
        return self.model.sample(jax.tree.map(lambda a: a[which], posterior.both), x, draw_key)

    def log_joint(self, posterior: RobustPosterior, targets: Points, key: PRNGKeyArray) -> Float[Array, ""]:
        each = jax.vmap(lambda one: self.model.log_joint(one, targets, key))(posterior.both)
        return jax.nn.logsumexp(each + jax.nn.log_softmax(posterior.log_joint))

    def log_evidence(self, posterior: RobustPosterior) -> Float[Array, ""]:
        return jax.nn.logsumexp(posterior.log_joint)

    def diagnostics(self, posterior: RobustPosterior) -> dict[str, Float[Array, ""]]:
        return {"trust": posterior.trust}
