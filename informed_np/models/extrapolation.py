"""Predictions outside the range of x that training saw, with uncertainty that grows with distance."""

import dataclasses
import math

import jax
import jax.numpy as jnp
from jaxtyping import Array, Float, PRNGKeyArray

from informed_np.core.episode import Points
from informed_np.core.knowledge import Knowledge
from informed_np.core.limits import EDGE
from informed_np.core.marginals import Marginals
from informed_np.core.predictor import Draw, Posterior, Predictor

MARGIN = 0.2  # A context point at most this far outside still counts, as if it were at the edge.


@jax.tree_util.register_dataclass
@dataclasses.dataclass(frozen=True)
class Extrapolated(Predictor[Posterior]):
    """Outside the range a curve keeps its value at the edge, plus a drift of unknown sign that grows with distance.

    A network's output is arbitrary where it saw no data, so it is never run there. For the same reason, context
    points beyond the margin are left out.
    """

    model: Predictor[Posterior]

    def condition(self, context: Points, knowledge: Knowledge, key: PRNGKeyArray) -> Posterior:
        near = (jnp.abs(context.x) <= EDGE + MARGIN).all(axis=1, keepdims=True)
        return self.model.condition(Points(_clip(context.x), context.y, context.mask & near), knowledge, key)

    def marginals(self, posterior: Posterior, x: Float[Array, "targets inputs"]) -> Marginals:
        marginals = self.model.marginals(posterior, _clip(x))
        return dataclasses.replace(marginals, function_var=marginals.function_var + _drift(x)[..., None] ** 2)

    def sample(self, posterior: Posterior, x: Float[Array, "targets inputs"], key: PRNGKeyArray) -> Draw:
        curve_key, drift_key = jax.random.split(key)
        draw = self.model.sample(posterior, _clip(x), curve_key)
        return draw._replace(function=draw.function + _drift(x) * jax.random.normal(drift_key, draw.function[:1].shape))

    def log_joint(self, posterior: Posterior, targets: Points, key: PRNGKeyArray) -> Float[Array, ""]:
        """Averaged over 64 draws of the drift, which changes nothing for targets inside the range."""

        def log_density(drift: Float[Array, "1 outputs"]) -> Float[Array, ""]:
            moved = Points(_clip(targets.x), targets.y - _drift(targets.x) * drift, targets.mask)
            return self.model.log_joint(posterior, moved, key)

        drifts = jax.random.normal(key, (64, *targets.y[:1].shape))
        return jax.nn.logsumexp(jax.lax.map(log_density, drifts)) - math.log(64)

    def log_evidence(self, posterior: Posterior) -> Float[Array, ""] | None:
        return self.model.log_evidence(posterior)

    def diagnostics(self, posterior: Posterior) -> dict[str, Float[Array, ""]]:
        return self.model.diagnostics(posterior)


def _clip(x: Float[Array, "points inputs"]) -> Float[Array, "points inputs"]:
    return jnp.clip(x, -EDGE, EDGE)


def _drift(x: Float[Array, "points inputs"]) -> Float[Array, "points 1"]:
    """The drift's standard deviation in standardised y: 2d / (1 + d), at a distance d outside the training range.

    Without the bound, the mean of a positive y modelled by its logarithm would grow without limit.
    """
    distance = jnp.abs(x - _clip(x)).sum(axis=1, keepdims=True)
    return 2 * distance / (1 + distance)
