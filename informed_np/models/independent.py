"""A predictor that treats its targets as independent, as conditional neural processes are usually scored."""

import dataclasses
from typing import Generic

import jax
from jaxtyping import Array, Float, PRNGKeyArray

from informed_np.core.episode import Points
from informed_np.core.knowledge import Knowledge
from informed_np.core.marginals import Marginals
from informed_np.core.predictor import Draw, Posterior, Predictor


@jax.tree_util.register_dataclass
@dataclasses.dataclass(frozen=True)
class Independent(Predictor[Posterior], Generic[Posterior]):
    """The joint density is the product of the marginals of `model`."""

    model: Predictor[Posterior]

    def condition(self, context: Points, knowledge: Knowledge, key: PRNGKeyArray) -> Posterior:
        return self.model.condition(context, knowledge, key)

    def marginals(self, posterior: Posterior, x: Float[Array, "targets inputs"]) -> Marginals:
        return self.model.marginals(posterior, x)

    def sample(self, posterior: Posterior, x: Float[Array, "targets inputs"], key: PRNGKeyArray) -> Draw:
        return Draw(*self.marginals(posterior, x).draw(key))

    def log_joint(self, posterior: Posterior, targets: Points, key: PRNGKeyArray) -> Float[Array, ""]:
        targets = targets.checked(targets.x.shape[-1], targets.y.shape[-1])
        return self.marginals(posterior, targets.x).log_prob(targets.y).sum(where=targets.mask)
