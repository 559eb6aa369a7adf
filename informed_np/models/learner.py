"""What a model needs in order to be trained."""

import abc
from typing import Any, ClassVar

import jax
import jax.numpy as jnp
from flax import nnx
from jaxtyping import Array, Float, PRNGKeyArray, PyTree

from informed_np.core import limits
from informed_np.core.episode import Episode
from informed_np.core.predictor import Posterior, Predictor
from informed_np.models.autoregression import Autoregression, Encoded


class Learner(nnx.Module, Predictor[Posterior]):
    """A predictor with weights, and a loss on one episode.

    `fit` refuses more than `most_context` readings, and samples autoregressively unless `samples_well`.
    """

    most_context: ClassVar[int] = limits.CONTEXT
    samples_well: ClassVar[bool] = True

    @abc.abstractmethod
    def loss(self, episode: Episode, key: PRNGKeyArray) -> Float[Array, ""]:
        """What training minimises, in nats a point."""


class ConditionalLearner(Learner[Encoded], Autoregression):
    """A learner that needs only `encode` and `decode`. It maximises likelihood, and samples autoregressively."""

    def loss(self, episode: Episode, key: PRNGKeyArray) -> Float[Array, ""]:
        targets = episode.targets.checked(episode.context.x.shape[1], episode.context.y.shape[1])
        marginals = self.marginals(self.condition(episode.context, episode.knowledge, key), targets.x)
        return -marginals.log_prob(targets.y).sum(where=targets.mask) / jnp.maximum(targets.mask.sum(), 1)


def batch_loss(model: Any, episodes: PyTree, key: PRNGKeyArray) -> Float[Array, ""]:
    """The mean of a learner's or a classifier's loss over a batch of episodes: the `loss` that `train` takes."""
    keys = jax.random.split(key, len(jax.tree.leaves(episodes)[0]))
    return jax.vmap(lambda episode, task_key: model.loss(episode, task_key))(episodes, keys).mean()
