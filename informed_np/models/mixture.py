"""A mixture of predictors, whose weights the context updates by Bayes' rule."""

from collections.abc import Callable
from typing import Any, ClassVar, NamedTuple

import jax
from jaxtyping import Array, Float, PRNGKeyArray

from informed_np.core.episode import Points
from informed_np.core.marginals import Marginals
from informed_np.core.predictor import Draw, Predictor


class MixturePosterior(NamedTuple):
    """`each` holds the members' posteriors, stacked. `log_joint` is log p(member, context)."""

    each: Any
    log_joint: Float[Array, " members"]


class Mixture(Predictor[MixturePosterior]):
    """The members share `model`, or its weights have a leading axis with an entry for each."""

    member_axis: ClassVar[int | None]
    model: Predictor

    def marginals(self, posterior: MixturePosterior, x: Float[Array, "targets inputs"]) -> Marginals:
        each = self._map(lambda model, one: model.marginals(one, x), posterior.each)
        return each.merged(jax.nn.log_softmax(posterior.log_joint))

    def sample(self, posterior: MixturePosterior, x: Float[Array, "targets inputs"], key: PRNGKeyArray) -> Draw:
        member_key, draw_key = jax.random.split(key)
        member = jax.random.categorical(member_key, posterior.log_joint)
        model = self.model if self.member_axis is None else jax.tree.map(lambda a: a[member], self.model)
        return model.sample(jax.tree.map(lambda a: a[member], posterior.each), x, draw_key)

    def log_joint(self, posterior: MixturePosterior, targets: Points, key: PRNGKeyArray) -> Float[Array, ""]:
        each = self._map(lambda model, one: model.log_joint(one, targets, key), posterior.each)
        return jax.nn.logsumexp(each + jax.nn.log_softmax(posterior.log_joint))

    def log_evidence(self, posterior: MixturePosterior) -> Float[Array, ""] | None:
        return None if self._evidences(posterior.each) is None else jax.nn.logsumexp(posterior.log_joint)

    def _evidences(self, each: Any) -> Float[Array, " members"] | None:
        return self._map(lambda model, one: model.log_evidence(one), each)

    def _map(self, function: Callable[[Any, Any], Any], stacked: Any) -> Any:
        return jax.vmap(function, (self.member_axis, 0))(self.model, stacked)
