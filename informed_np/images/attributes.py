"""Attributes whose meaning is learnt from the classes that have shots: a Gaussian process over the classes.

A class's mean is a linear map of its attributes, which no one has given, plus a part of its own. So two classes' means
covary as their attributes do.
"""

from typing import NamedTuple

import jax
import jax.numpy as jnp
import numpy as np
from jaxtyping import Array, ArrayLike, Bool, Float

from informed_np.core.linalg import cholesky, full_precision, solve_lower
from informed_np.images.class_means import ClassMeans

FEWEST_TAUGHT = 3  # Classes with both shots and attributes, below which those say nothing.
_SHARES = np.linspace(0, 0.95, 12)
Square = Float[Array, "classes classes"]


def on_one_scale(values: Float[np.ndarray, "classes attributes"]) -> Float[np.ndarray, "classes attributes"]:
    """Each column by its range, whatever its unit. By its deviation, a rare attribute would count for too much.

    A gap, which is NaN, takes the column's mean.
    """
    given = np.ma.masked_invalid(values)
    return ((given - given.mean(axis=0)) / np.ma.ptp(given, axis=0)).filled(0).astype(np.float32)


class Likeness(NamedTuple):
    """The covariance that attributes give the classes' means, with a mean variance of 1, and which classes have any."""

    covariance: Square
    present: Bool[Array, " classes"]

    @classmethod
    def of(cls, attributes: Float[Array, "classes attributes"], present: Bool[Array, " classes"]) -> "Likeness":
        centred = (attributes - attributes.sum(axis=0, keepdims=True) / jnp.maximum(present.sum(), 1)) * present[
            :, None
        ]
        with full_precision():
            products = centred @ centred.T
        return cls(products * present.sum() / (jnp.trace(products) + 1e-12), present)

    def prior(self, share: ArrayLike, usual: ArrayLike, own: Float[Array, " classes"], offset: ArrayLike) -> Square:
        """Attributes explain a `share` of the `usual` variance, and the rest of each class's `own` is left."""
        return jnp.diag(own - share * usual * self.present) + offset + share * usual * self.covariance


def updated(
    mean: Float[Array, "classes coordinates"],
    covariance: Square,
    shot_means: Float[Array, "classes coordinates"],
    counts: Float[Array, " classes"],
) -> ClassMeans:
    """In coordinates that all have this covariance between the classes."""
    root = _root(covariance, counts)
    with full_precision():
        cross = solve_lower(root, jnp.sqrt(counts)[:, None] * covariance)
        shift = cross.T @ solve_lower(root, jnp.sqrt(counts)[:, None] * (shot_means - mean))
    var = jnp.diag(covariance) - (cross**2).sum(axis=0)
    return ClassMeans(mean + shift, jnp.broadcast_to(jnp.maximum(var, 0)[:, None], mean.shape))


def explained_share(
    likeness: Likeness,
    surprises: Float[Array, "classes coordinates"],
    counts: Float[Array, " classes"],
    usual: ArrayLike,
    dimensions: ArrayLike,
) -> Float[Array, ""]:
    """Its posterior mean, given how far the shots' means lie from their prior. Useless attributes get nearly none.

    The size of the noise and an offset of all classes are unknown. The coordinates count as so many `dimensions`.
    """
    weights = jnp.sqrt(counts)[:, None]
    surprises = surprises - (counts @ surprises)[None] / jnp.maximum(counts.sum(), 1)  # Or rounding would hide them.

    def log_evidence(share: Array) -> Float[Array, ""]:
        root = _root(likeness.prior(share, usual, jnp.full(len(counts), usual), 0.0), counts)
        level, white = solve_lower(root, weights), solve_lower(root, weights * surprises)
        precision = (level**2).sum() + 1e-12
        squares = (white**2).sum() - ((level * white).sum(axis=0) ** 2).sum() / precision
        log_determinant = 2 * jnp.log(jnp.diag(root)).sum() + jnp.log(precision)
        return -(((counts > 0).sum() - 1) * jnp.log(jnp.maximum(squares, 1e-12)) + log_determinant) / 2 * dimensions

    with full_precision():
        return jax.nn.softmax(jax.lax.map(log_evidence, _SHARES)) @ _SHARES


def _root(covariance: Square, counts: Float[Array, " classes"]) -> Square:
    """Of the covariance of the shots' means, each scaled to unit noise. A class without shots has only that noise."""
    return cholesky(jnp.eye(len(counts)) + jnp.sqrt(counts[:, None] * counts[None]) * covariance)
