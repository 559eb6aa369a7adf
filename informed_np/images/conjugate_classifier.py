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
from informed_np.images.episode import Classes, episode_nll


class ConjugatePosterior(NamedTuple):
    means: ClassMeans
    sharpness: Float[Array, ""]


class ConjugateClassifier(nnx.Module):
    """For any number of classes, each with its own number of shots and its own fields.

    `prior` says where a class is expected. The few weights say how sure to be of that, so train them on other classes
    than those that `prior` was fitted to. They are logarithms, and have a row for each field and one for no knowledge.

    Args:
        prior: What `fit_class_prior` returns.

    Examples:
        >>> import jax
        >>> import numpy as np
        >>> import informed_np as inp
        >>> knowledge = inp.Knowledge(np.arange(3.0)[:, None], np.ones((3, 1), bool), inp.Schema.numbers("size"))
        >>> embeddings = np.random.default_rng(0).normal(size=(30, 4))
        >>> pool = inp.ClassPool.of(embeddings, [10, 10, 10], knowledge)
        >>> model = inp.ConjugateClassifier(inp.fit_class_prior(pool))
        >>> zero_shot = inp.Classes(np.zeros((3, 4)), np.zeros(3), knowledge)
        >>> predict = jax.jit(lambda x: model.log_probs(model.condition(zero_shot, jax.random.key(0)), x))
        >>> predict(embeddings[:5]).shape
        (5, 3)
    """

    def __init__(self, prior: ClassPrior) -> None:
        fields = len(prior.schema.fields)
        self.prior = nnx.Variable(prior)
        self.gain = nnx.Param(jnp.zeros(fields))
        self.spread = nnx.Param(jnp.zeros((fields + 1, 3)))
        self.tempering = nnx.Param(jnp.log(jnp.array([0.2, 200.0, 30.0])))
        self.without_shots = nnx.Param(jnp.zeros(fields + 1))

    def condition(self, classes: Classes, key: PRNGKeyArray) -> ConjugatePosterior:
        prior, shares = jax.vmap(self._class_prior)(classes.knowledge)
        # How alike the prior's errors are across coordinates depends on the field, and tells where there are no shots.
        sharpness = jnp.exp(((classes.counts == 0) * (shares @ self.without_shots[...])).mean())
        return ConjugatePosterior(prior.updated(self._coordinates(classes.means), classes.counts), sharpness)

    def log_probs(
        self, posterior: ConjugatePosterior, x: Float[Array, "targets width"]
    ) -> Float[Array, "targets classes"]:
        means, sharpness = posterior
        var_weight, floor, power = jnp.exp(self.tempering[...])
        var_weight = jnp.full(means.mean.shape[1], var_weight * sharpness)
        return means.log_probs(self._coordinates(x), var_weight, floor, power * sharpness)

    loss = episode_nll

    def _class_prior(self, knowledge: Knowledge) -> tuple[ClassMeans, Float[Array, " shares"]]:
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
