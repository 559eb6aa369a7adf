"""The interface of every regression model and baseline."""

import abc
from typing import Generic, NamedTuple, TypeVar

import jax
from jaxtyping import Array, Float, PRNGKeyArray

from informed_np.core.episode import Points
from informed_np.core.gaussian_curves import GaussianCurves
from informed_np.core.knowledge import Knowledge
from informed_np.core.marginals import Marginals

Posterior = TypeVar("Posterior")
_DRAWS = 2048


class Draw(NamedTuple):
    """One curve sampled from the posterior.

    Attributes:
        function: The noise-free curve at each target.
        noise_var: The variance of the observation noise around it.
    """

    function: Float[Array, "targets outputs"]
    noise_var: Float[Array, "targets outputs"]


class Predictor(abc.ABC, Generic[Posterior]):
    """A model of p(targets | context, knowledge): `condition` gives a posterior, which the other methods query.

    A predictor and its posterior are pytrees. Each method is pure and handles one task: use `jax.vmap` for a batch.

    Examples:
        >>> import jax
        >>> import informed_np as inp
        >>> family = inp.sinusoids()
        >>> predictor = inp.Quadrature(family.test, a_nodes=8, b_nodes=8, particles=8)
        >>> knowledge = inp.Knowledge.of(family.layout.schema, {"b": 2.0})
        >>> @jax.jit
        ... def predict(context, x):
        ...     posterior = predictor.condition(context, knowledge, jax.random.key(0))
        ...     return predictor.marginals(posterior, x).mean()
        >>> predict(inp.Points.of([0.0], [0.3]), jax.numpy.ones((3, 1))).shape
        (3, 1)
    """

    @abc.abstractmethod
    def condition(self, context: Points, knowledge: Knowledge, key: PRNGKeyArray) -> Posterior:
        """The posterior given the context and the knowledge."""

    @abc.abstractmethod
    def marginals(self, posterior: Posterior, x: Float[Array, "targets inputs"]) -> Marginals:
        """The marginal predictive distribution at each x."""

    @abc.abstractmethod
    def sample(self, posterior: Posterior, x: Float[Array, "targets inputs"], key: PRNGKeyArray) -> Draw:
        """One curve, sampled jointly at all x."""

    @abc.abstractmethod
    def log_joint(self, posterior: Posterior, targets: Points, key: PRNGKeyArray) -> Float[Array, ""]:
        """The joint log density of the targets: exact where the model allows, else estimated."""

    def curves(self, posterior: Posterior, x: Float[Array, "targets inputs"], key: PRNGKeyArray) -> GaussianCurves:
        """The joint distribution at all x, as a mixture of Gaussians. By default it is estimated from samples."""
        draws = jax.lax.map(lambda one: self.sample(posterior, x, one), jax.random.split(key, _DRAWS), batch_size=64)
        found, evidence = (
            GaussianCurves.around(draws.function, draws.noise_var.mean(axis=0)),
            self.log_evidence(posterior),
        )
        return found if evidence is None else found._replace(log_weights=found.log_weights + evidence)

    def log_evidence(self, posterior: Posterior) -> Float[Array, ""] | None:
        """log p(context | knowledge), or None if the model can't give it."""
        return None

    def diagnostics(self, posterior: Posterior) -> dict[str, Float[Array, ""]]:
        """Named numbers about this posterior, which the sweep reports beside the scores."""
        return {}
