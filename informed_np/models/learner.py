"""What a model needs in order to be trained."""

import abc

import jax
from flax import nnx
from jaxtyping import Array, Float, PRNGKeyArray

from informed_np.core.episode import Episode
from informed_np.core.predictor import Posterior, Predictor


class Learner(nnx.Module, Predictor[Posterior]):
    """A predictor with weights, and a loss on one episode."""

    @abc.abstractmethod
    def loss(self, episode: Episode, key: PRNGKeyArray) -> Float[Array, ""]:
        """What training minimises, in nats a point."""


def batch_loss(model: Learner, episodes: Episode, key: PRNGKeyArray) -> Float[Array, ""]:
    """The mean of a learner's loss over a batch of episodes: the `loss` that `train` takes."""
    keys = jax.random.split(key, len(episodes.targets.x))
    return jax.vmap(lambda episode, task_key: model.loss(episode, task_key))(episodes, keys).mean()
