"""Classifiers that only compare embeddings."""

import jax
import jax.numpy as jnp
from flax import nnx
from jaxtyping import Array, Float, PRNGKeyArray

from informed_np.images.episode import ClassEpisode, Classes, episode_nll


class NearestMean(nnx.Module):
    """The class whose shots' mean is nearest. Only its confidence is learned, from the shots' mean number."""

    def __init__(self) -> None:
        self.log_scale = nnx.Param(jnp.array([4.0, 0.0]))

    def condition(self, classes: Classes, key: PRNGKeyArray) -> Classes:
        return classes

    def log_probs(self, posterior: Classes, x: Float[Array, "targets width"]) -> Float[Array, "targets classes"]:
        scale = jnp.exp(self.log_scale[0] + self.log_scale[1] / jnp.maximum(posterior.counts.mean(), 1))
        return jax.nn.log_softmax(scale * (x @ posterior.means.T - 0.5 * (posterior.means**2).sum(axis=1)[None]))

    def loss(self, episode: ClassEpisode, key: PRNGKeyArray) -> Float[Array, ""]:
        return episode_nll(self, episode, key)


class ZeroShot(nnx.Module):
    """The pretrained encoder's similarity of an image to each class's text, at its `scale`. Shots are not used."""

    def __init__(self, scale: float, field: str) -> None:
        self.scale, self.field = scale, field

    def condition(self, classes: Classes, key: PRNGKeyArray) -> Float[Array, "classes width"]:
        schema = classes.knowledge.schema
        texts = schema.split(jax.vmap(lambda each: each.visible())(classes.knowledge))[schema.names.index(self.field)]
        return texts * jax.lax.rsqrt((texts**2).sum(axis=1, keepdims=True) + 1e-12)

    def log_probs(
        self, posterior: Float[Array, "classes width"], x: Float[Array, "targets width"]
    ) -> Float[Array, "targets classes"]:
        return jax.nn.log_softmax(self.scale * x @ posterior.T)
