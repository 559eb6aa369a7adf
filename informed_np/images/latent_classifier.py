"""The informed neural process as a classifier (INP paper, A.6.3), and the plain one."""

import math

import jax
import jax.numpy as jnp
from flax import nnx
from jaxtyping import Array, Float, PRNGKeyArray

from informed_np.core import gaussian
from informed_np.core.knowledge import Knowledge, Schema
from informed_np.images.episode import ClassEpisode, Classes
from informed_np.nn.aggregators import SumAggregator
from informed_np.nn.mlp import MLP, linear

_LATENT_FLOOR = 0.01
Weights = Float[Array, "draws classes inputs"]


class LatentClassifier(nnx.Module):
    """p(y = c | x, z) ∝ exp(g(z_c) · x), where z_c is drawn from q(z | r_c + k_c).

    r_c is a linear map of the mean of the class's shots, and k_c an MLP of its knowledge. The same networks serve each
    class, so any number of classes can come in any order. Without fields in `schema` it is the plain neural process.
    Embeddings should have entries of about unit variance.

    Args:
        inputs: The size of an embedding.
        schema: The fields that a class can have.
        rngs: Initialises the weights.
        width: The size of the latent and of the hidden layers.
        hidden: Give the knowledge's encoder a hidden layer.
        draws: How many samples of the latents a prediction averages.
        knowledge_shots: How many shots a class's knowledge is worth. With it, r_c and k_c are averaged by those
            counts. By default they are summed as in the paper, and the latent can't tell one shot from ten.

    Examples:
        >>> import jax
        >>> import numpy as np
        >>> from flax import nnx
        >>> import informed_np as inp
        >>> model = inp.LatentClassifier(4, inp.Schema(), nnx.Rngs(0), width=4)
        >>> no_knowledge = inp.Knowledge(np.zeros((3, 0)), np.zeros((3, 0), bool), inp.Schema())
        >>> classes = inp.Classes(np.eye(3, 4), np.ones(3), no_knowledge)
        >>> predict = jax.jit(lambda x: model.log_probs(model.condition(classes, jax.random.key(0)), x))
        >>> predict(np.ones((5, 4))).shape
        (5, 3)
    """

    def __init__(
        self,
        inputs: int,
        schema: Schema,
        rngs: nnx.Rngs,
        *,
        width: int = 512,
        hidden: bool = True,
        draws: int = 16,
        knowledge_shots: float | None = None,
    ) -> None:
        self.draws, self.knowledge_shots = draws, knowledge_shots
        self.shot_encoder = linear(inputs, width, rngs)
        self.aggregator = SumAggregator(width, 2 * width, rngs)
        self.decoder = MLP([width, width, inputs], rngs)
        self.knowledge_encoder = MLP([schema.width, *[width] * hidden, width], rngs) if schema.fields else None

    def start_from(self, plain: "LatentClassifier") -> None:
        """Take a trained neural process's weights for all but the knowledge's encoder."""
        nnx.update(self, nnx.state(plain))

    def condition(self, classes: Classes, key: PRNGKeyArray) -> Weights:
        mean, var = self._latents(classes.means, classes.counts, self._codes(classes.knowledge))
        # A class's draws follow from its rank by content, so they stay with it when the classes are permuted.
        rank = (mean[:, None, 0] > mean[None, :, 0]).sum(axis=1)
        noise = jax.random.normal(key, (self.draws, *mean.shape))[:, rank]
        return self.decoder(mean[None] + jnp.sqrt(var)[None] * noise)

    def log_probs(self, posterior: Weights, x: Float[Array, "targets inputs"]) -> Float[Array, "targets classes"]:
        logits = jnp.einsum("ti,dci->tdc", x, posterior) / x.shape[1] ** 0.5
        return jax.nn.logsumexp(jax.nn.log_softmax(logits), axis=1) - math.log(len(posterior))

    def loss(self, episode: ClassEpisode, key: PRNGKeyArray) -> Float[Array, ""]:
        """The negative ELBO per target. The latent that is sampled has seen the targets as well as the shots."""
        classes = episode.classes
        codes = self._codes(classes.knowledge)
        members = jax.nn.one_hot(episode.labels, len(classes.counts), axis=0) * episode.mask[None]
        counts = classes.counts + members.sum(axis=1)
        means = (classes.means * classes.counts[:, None] + members @ episode.targets) / jnp.maximum(counts, 1)[:, None]
        prior, posterior = self._latents(classes.means, classes.counts, codes), self._latents(means, counts, codes)
        z = posterior[0] + jnp.sqrt(posterior[1]) * jax.random.normal(key, posterior[0].shape)
        divergence = gaussian.kl(*posterior, *prior).sum() / episode.mask.sum()
        return episode.nll(self.log_probs(self.decoder(z)[None], episode.targets)) + divergence

    def _codes(self, knowledge: Knowledge) -> Float[Array, "#classes #width"]:
        if self.knowledge_encoder is None:
            return jnp.zeros((1, 1))
        codes = self.knowledge_encoder(jax.vmap(Knowledge.standardised)(knowledge))
        return codes * knowledge.present.any(axis=1, keepdims=True)

    def _latents(
        self, means: Float[Array, "classes inputs"], counts: Float[Array, " classes"], codes: Array
    ) -> tuple[Float[Array, "classes width"], Float[Array, "classes width"]]:
        shots = self.shot_encoder(means) * (counts > 0)[:, None]
        if self.knowledge_shots is not None:
            share = (counts / (counts + self.knowledge_shots))[:, None]
            shots, codes = share * shots, (1 - share) * codes
        mean, raw = jnp.split(self.aggregator(shots, codes), 2, axis=1)
        return mean, gaussian.floored_variance(raw, _LATENT_FLOOR)
