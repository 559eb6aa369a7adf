"""Base classes of trainable models, and their loss over a batch."""

import abc
from typing import Any, ClassVar

import jax
from flax import nnx
from jaxtyping import Array, Float, PRNGKeyArray, PyTree

from informed_np.core import limits
from informed_np.core.episode import Episode
from informed_np.core.predictor import Posterior, Predictor
from informed_np.models.autoregression import Autoregression, Encoded


class Learner(nnx.Module, Predictor[Posterior]):
    """A `Predictor` that is an NNX module, with a loss on one episode. Subclass it to add a model.

    Attributes:
        most_context: `fit` refuses a context of more readings than this.
        samples_well: If False, `fit`'s models sample autoregressively instead of calling `sample`.
    """

    most_context: ClassVar[int] = limits.CONTEXT
    samples_well: ClassVar[bool] = True

    @abc.abstractmethod
    def loss(self, episode: Episode, key: PRNGKeyArray) -> Float[Array, ""]:
        """What training minimises, in nats per point."""


class ConditionalLearner(Learner[Encoded], Autoregression):
    """A learner that needs only `encode` and `decode`. It maximises likelihood, and samples autoregressively.

    Examples:
        >>> import jax
        >>> import informed_np as inp
        >>> class ContextMean(inp.ConditionalLearner):
        ...     def encode(self, context, knowledge, key):
        ...         return context.y.mean(where=context.mask)
        ...
        ...     def decode(self, state, x):
        ...         return inp.Marginals.of(jax.numpy.full((len(x), 1, 1), state), noise_var=1.0)
        >>> points = inp.Points.of([0.0, 1.0], [2.0, 2.0])
        >>> episode = inp.Episode(points, points, inp.Knowledge.of(inp.Schema()))
        >>> round(jax.jit(ContextMean().loss)(episode, jax.random.key(0)).item(), 2)
        0.92
    """

    def loss(self, episode: Episode, key: PRNGKeyArray) -> Float[Array, ""]:
        targets = episode.targets.checked(episode.context.x.shape[1], episode.context.y.shape[1])
        marginals = self.marginals(self.condition(episode.context, episode.knowledge, key), targets.x)
        return -targets.average(marginals.log_prob(targets.y))


def batch_loss(model: Any, episodes: PyTree, key: PRNGKeyArray) -> Float[Array, ""]:
    """The mean of a model's loss over a batch of episodes: the `loss` that `train` takes.

    Args:
        model: A learner or a classifier.
        episodes: Episodes with a leading batch axis.
        key: Split among the episodes.

    Examples:
        >>> import jax
        >>> import informed_np as inp
        >>> family, key = inp.sinusoids(), jax.random.key(0)
        >>> model = inp.build("cnp", inp.Layout(), key, width=4)
        >>> episodes = family.test.episodes(family.test.draw(key, 2), key, 3, 4)
        >>> jax.eval_shape(inp.batch_loss, model, episodes, key).shape
        ()
    """
    keys = jax.random.split(key, len(jax.tree.leaves(episodes)[0]))
    return jax.vmap(lambda episode, task_key: model.loss(episode, task_key))(episodes, keys).mean()
