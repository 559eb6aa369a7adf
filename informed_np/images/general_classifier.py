"""The conjugate classifier without training classes: the pretrained encoder itself links words to images."""

from typing import NamedTuple

import jax
import jax.numpy as jnp
from flax import nnx
from jaxtyping import Array, Float, PRNGKeyArray

from informed_np.core.knowledge import Knowledge
from informed_np.core.linalg import cholesky, full_precision, solve_lower
from informed_np.images import attributes
from informed_np.images.class_means import ClassMeans
from informed_np.images.episode import Classes, episode_nll

# Fitted with SigLIP by benchmarks/classify_birds.py. Pairs are for the span of the texts, and for all other directions.
CONSTANTS = {
    "span_scale": 2.0,  # Images vary little in the texts' span, yet it separates the classes, so it is upweighted.
    "gain": 0.29,  # How far a class's mean follows its text.
    "mean_text_scale": 1.21,  # An undescribed class is taken to have this multiple of the mean text.
    "mean_var": (0.72, 1.04),  # The variance of a described class's mean, over that of its photos.
    "undescribed_var": 1.1,  # What an undescribed class adds to the first of those.
    "offset_var": (0.21, 42.6),  # The variance of an offset that all classes have in common.
    "effective_dims": (0.28, 8.76),  # For each coordinate of the span, and for all the others together.
    "student_t_exponent": 12.7,
    # These two were chosen on the same classes, 25 at a time, of which five had no shots.
    "attribute_dims": 30.0,  # How many independent coordinates speak for the share that attributes explain.
    "attribute_weight": 2.6,  # Where they tell, a factor on the second of `effective_dims`.
}
_RIDGE, _FLOOR = 1e-3, 1e-3
_TELLING = 0.3  # A share of the variance between classes.


class GeneralPosterior(NamedTuple):
    means: ClassMeans
    span: Float[Array, "classes width"]
    var_weight: Float[Array, ""]


class GeneralClassifier(nnx.Module):
    """A class's first field is its text's embedding, and any second its attributes. Photos' have unit length.

    Only ratios of distances decide, so it does not matter how widely the photos of a domain scatter. For the same
    reason each class needs a shot, a text or attributes: with none it would have no location, and take others' photos.
    """

    def __init__(self) -> None:
        self.logarithms = nnx.Param({name: jnp.log(jnp.array(value)) for name, value in CONSTANTS.items()})

    @property
    def constants(self) -> dict[str, Array]:
        return jax.tree.map(jnp.exp, self.logarithms.get_value())

    def condition(self, classes: Classes, key: PRNGKeyArray) -> GeneralPosterior:
        constants = self.constants
        described = classes.knowledge.present[:, :1]
        texts, *given = classes.knowledge.schema.split(jax.vmap(Knowledge.visible)(classes.knowledge))
        texts = texts * jax.lax.rsqrt((texts**2).sum(axis=1, keepdims=True) + 1e-12)
        with full_precision():
            span = solve_lower(cholesky(texts @ texts.T + _RIDGE * jnp.eye(len(texts))), texts)
        typical = constants["mean_text_scale"] * texts.sum(axis=0, keepdims=True) / jnp.maximum(described.sum(), 1)
        mean = self._coordinates(constants["gain"] * jnp.where(described, texts, typical), span)
        extra = ~described * _by_block(jnp.array([constants["undescribed_var"], 0]), span)[None]
        prior = ClassMeans(mean, _by_block(constants["mean_var"], span)[None] + extra)
        shots = self._coordinates(classes.means, span)
        if not given:
            means = prior.updated(shots, classes.counts, _by_block(constants["offset_var"], span))
            return GeneralPosterior(means, span, jnp.ones(()))
        likeness = attributes.Likeness.of(given[0], classes.knowledge.present[:, 1])
        means, share = self._related(prior, shots, classes.counts, likeness)
        return GeneralPosterior(means, span, constants["attribute_weight"] ** jnp.minimum(share / _TELLING, 1))

    def _related(
        self, prior: ClassMeans, shots: Array, counts: Float[Array, " classes"], likeness: attributes.Likeness
    ) -> tuple[ClassMeans, Float[Array, ""]]:
        """With the share that attributes explain. The span and the rest each have a covariance between the classes."""
        constants, blocks = self.constants, (slice(len(counts)), slice(len(counts), None))
        surprises, usual = (shots - prior.mean)[:, blocks[1]], constants["mean_var"]
        share = attributes.explained_share(likeness, surprises, counts, usual[1], constants["attribute_dims"])
        parts = []
        for block, var, offset in zip(blocks, usual, constants["offset_var"], strict=True):
            covariance = likeness.prior(share, var, prior.var[:, block][:, 0], offset)
            parts.append(attributes.updated(prior.mean[:, block], covariance, shots[:, block], counts))
        return ClassMeans(*(jnp.concatenate(both, axis=1) for both in zip(*parts, strict=True))), share

    def log_probs(
        self, posterior: GeneralPosterior, x: Float[Array, "targets width"]
    ) -> Float[Array, "targets classes"]:
        means, span, weight = posterior
        shares = jnp.array([(span**2).sum() / len(span), weight / span.shape[1]])
        var_weight = _by_block(self.constants["effective_dims"] * shares, span)
        return means.log_probs(self._coordinates(x, span), var_weight, _FLOOR, self.constants["student_t_exponent"])

    loss = episode_nll

    def _coordinates(self, x: Float[Array, "rows width"], span: Float[Array, "classes width"]) -> Array:
        with full_precision():
            along = x @ span.T
            return jnp.concatenate([self.constants["span_scale"] * along, x - along @ span], axis=1)


def _by_block(pair: Float[Array, " 2"], span: Float[Array, "classes width"]) -> Float[Array, " coordinates"]:
    return jnp.concatenate([jnp.full(size, value) for size, value in zip(span.shape, pair, strict=True)])
