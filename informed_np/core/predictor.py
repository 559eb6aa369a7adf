"""The one interface of every regression model and baseline."""

import abc
from typing import Generic, NamedTuple, TypeVar

from jaxtyping import Array, Float, PRNGKeyArray

from informed_np.core.episode import Points
from informed_np.core.knowledge import Knowledge
from informed_np.core.marginals import Marginals

Posterior = TypeVar("Posterior")


class Draw(NamedTuple):
    """One whole curve from the posterior, and the variance of the noise around it."""

    function: Float[Array, "targets outputs"]
    noise_var: Float[Array, "targets outputs"]


class Predictor(abc.ABC, Generic[Posterior]):
    """Condition once, then ask the posterior anything.

    A predictor and its posterior are pytrees. Each method is pure and serves one task: `jax.vmap`
    makes the batch.
    """

    @abc.abstractmethod
    def condition(self, context: Points, knowledge: Knowledge, key: PRNGKeyArray) -> Posterior:
        """All that the context and the knowledge say about the task."""

    @abc.abstractmethod
    def marginals(self, posterior: Posterior, x: Float[Array, "targets inputs"]) -> Marginals:
        """The prediction at each x on its own."""

    @abc.abstractmethod
    def sample(self, posterior: Posterior, x: Float[Array, "targets inputs"], key: PRNGKeyArray) -> Draw:
        """One curve, coherent across x."""

    @abc.abstractmethod
    def log_joint(self, posterior: Posterior, targets: Points, key: PRNGKeyArray) -> Float[Array, ""]:
        """The log density of all targets together: exact where the model allows, else estimated."""

    def log_evidence(self, posterior: Posterior) -> Float[Array, ""] | None:
        """log p(context | knowledge), or None if the model can't give it."""
        return None

    def diagnostics(self, posterior: Posterior) -> dict[str, Float[Array, ""]]:
        """Named numbers about this posterior, which the sweep reports beside the scores."""
        return {}
