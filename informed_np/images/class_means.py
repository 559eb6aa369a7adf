"""Exact inference about the classes' mean embeddings, in coordinates where a photo's noise is standard normal."""

from typing import NamedTuple

import jax
import jax.numpy as jnp
from jaxtyping import Array, ArrayLike, Float

from informed_np.core.linalg import full_precision

PerClass = Float[Array, "classes coordinates"]


class ClassMeans(NamedTuple):
    """A Gaussian over each class's mean, independent in each coordinate."""

    mean: PerClass
    var: PerClass

    def updated(
        self, shot_means: PerClass, counts: Float[Array, " classes"], shared: Float[ArrayLike, "#coordinates"] = 0.0
    ) -> "ClassMeans":
        """Given the mean of each class's shots. `shared` is the variance of an offset common to all classes."""
        precision = counts[:, None] / (1 + counts[:, None] * self.var)
        offset_var = shared / (1 + shared * precision.sum(axis=0))
        offset = offset_var * (precision * (shot_means - self.mean)).sum(axis=0)
        prior_share = 1 / (1 + counts[:, None] * self.var)
        mean = prior_share * (self.mean + offset[None]) + (1 - prior_share) * shot_means
        return ClassMeans(mean, prior_share * self.var + prior_share**2 * offset_var[None])

    def log_probs(
        self,
        x: Float[Array, "targets coordinates"],
        var_weight: Float[Array, " coordinates"],
        floor: Float[ArrayLike, ""],
        power: Float[ArrayLike, ""],
    ) -> Float[Array, "targets classes"]:
        """By a tempered Student-t around each class's mean, since a Gaussian in this many coordinates is too sure.

        With v = 1 + var and q = Σ (x − mean)² / v, a class's logit is −power · log(floor + q) − ½ Σ w · log v,
        where w is `var_weight`.
        """
        precision = 1 / (1 + self.var)
        with full_precision():
            q = x**2 @ precision.T - 2 * x @ (self.mean * precision).T + (self.mean**2 * precision).sum(axis=1)[None]
            logits = 0.5 * (jnp.log(precision) @ var_weight)[None] - power * jnp.log(floor + jnp.maximum(q, 0))
            return jax.nn.log_softmax(logits)
