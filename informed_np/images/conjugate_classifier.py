"""Knowledge gives a Gaussian prior over each class's mean embedding, and shots update it exactly."""

from typing import NamedTuple

import jax
import jax.numpy as jnp
import numpy as np
from flax import nnx
from jaxtyping import Array, Float, PRNGKeyArray

from informed_np.core.knowledge import Knowledge
from informed_np.images.class_means import ClassMeans
from informed_np.images.class_prior import ClassPrior
from informed_np.images.episode import ClassEpisode, Classes, episode_nll


class ConjugatePosterior(NamedTuple):
    means: ClassMeans
    sharpness: Float[Array, ""]


class ConjugateClassifier(nnx.Module):
    """For any number of classes, each with its own number of shots and its own fields.

    `prior` says where a class is expected. The few weights say how sure to be of that, so train them on other classes
    than those that `prior` was fitted to. They are logarithms, and have a row for each field and one for no knowledge.
    """

    def __init__(self, prior: ClassPrior) -> None:
        self.prior, fields = nnx.Variable(prior), len(prior.schema.fields)
        self.gain = nnx.Param(jnp.zeros(fields))
        self.spread = nnx.Param(jnp.zeros((fields + 1, 3)))
        self.tempering = nnx.Param(jnp.log(jnp.array([0.2, 200.0, 30.0])))
        self.without_shots = nnx.Param(jnp.zeros(fields + 1))

    def condition(self, classes: Classes, key: PRNGKeyArray) -> ConjugatePosterior:
        prior, shares = jax.vmap(self._expected)(classes.knowledge)
        # How alike the prior's errors are across coordinates depends on the field, and tells where there are no shots.
        sharpness = jnp.exp(((classes.counts == 0) * (shares @ self.without_shots[...])).mean())
        return ConjugatePosterior(prior.updated(self._coordinates(classes.means), classes.counts), sharpness)

    def log_probs(
        self, posterior: ConjugatePosterior, x: Float[Array, "targets width"]
    ) -> Float[Array, "targets classes"]:
        (means, sharpness), (worth, floor, power) = posterior, jnp.exp(self.tempering[...])
        worth = jnp.full(means.mean.shape[1], worth * sharpness)
        return means.log_probs(self._coordinates(x), worth, floor, power * sharpness)

    def loss(self, episode: ClassEpisode, key: PRNGKeyArray) -> Float[Array, ""]:
        return episode_nll(self, episode, key)

    def _expected(self, knowledge: Knowledge) -> tuple[ClassMeans, Float[Array, " fields+1"]]:
        """One class's prior, and each field's share in it. Fields are averaged, since their errors are much alike."""
        prior = self.prior.get_value()
        shares = jnp.append(knowledge.present, ~knowledge.present.any()) / jnp.maximum(knowledge.present.sum(), 1)
        weights = (shares[:-1] * jnp.exp(self.gain[...]))[prior.schema.owners]
        powers = jnp.log(prior.spread)[None] ** np.arange(3)[:, None] * np.array([[1], [0.3], [0.05]])
        var = shares @ (prior.spread[None] * jnp.exp(self.spread[...] @ powers))
        return ClassMeans((weights * (knowledge.visible() - prior.usual)) @ prior.slopes, var), shares

    def _coordinates(self, x: Float[Array, "rows width"]) -> Float[Array, "rows coordinates"]:
        prior = self.prior.get_value()
        return jnp.matmul(x - prior.centre[None], prior.basis, precision="highest")
