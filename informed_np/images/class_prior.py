"""A prior for a new class: the covariance within and between classes, and a regression of class means on knowledge."""

import dataclasses
from collections.abc import Collection

import jax
import numpy as np
import scipy.linalg
from jaxtyping import Array, Float

from informed_np.core.knowledge import Schema
from informed_np.images.class_pool import ClassPool

_COORDINATES = 256
# Chosen on classes held out from training: how far the covariance within classes shrinks towards a sphere, and that
# between classes towards the shape of the first.
_WITHIN_SHRINKAGE, _BETWEEN_SHRINKAGE = 0.7, 0.25
_RIDGES = 2.0 ** np.arange(-3, 8)
Matrix = Float[np.ndarray, "_rows _columns"]


@jax.tree_util.register_dataclass
@dataclasses.dataclass(frozen=True)
class ClassPrior:
    """In the coordinates (x − centre) @ basis, photos have unit variance within a class, and `spread` between them.

    A field of knowledge k expects the class's mean at (k − usual) @ slopes, with that field's rows of both.
    `usual` is the training classes' mean knowledge.
    """

    centre: Float[Array, " width"]
    basis: Float[Array, "width coordinates"]
    spread: Float[Array, " coordinates"]
    usual: Float[Array, " knowledge"]
    slopes: Float[Array, "knowledge coordinates"]
    schema: Schema = dataclasses.field(metadata={"static": True})


def fit_class_prior(pool: ClassPool, texts: Collection[str] = ()) -> ClassPrior:
    """Estimate, in closed form, how photos and classes vary and what knowledge says of a class's mean embedding.

    Args:
        pool: The training classes.
        texts: The fields that are embeddings in the photos' own space. They need no regression to be of use.

    Examples:
        >>> import numpy as np
        >>> import informed_np as inp
        >>> knowledge = inp.Knowledge(np.arange(3.0)[:, None], np.ones((3, 1), bool), inp.Schema.numbers("size"))
        >>> pool = inp.ClassPool.of(np.random.default_rng(0).normal(size=(30, 4)), [10, 10, 10], knowledge)
        >>> inp.fit_class_prior(pool).slopes.shape
        (1, 4)
    """
    photos, mask, schema = np.asarray(pool.embeddings, float), np.asarray(pool.mask), pool.knowledge.schema
    means = photos.mean(axis=1, where=mask[..., None])
    centre, scatter = means.mean(axis=0), (photos - means[:, None])[mask]
    within, between = scatter.T @ scatter / len(scatter), np.cov(means.T, bias=True)
    sphere = np.eye(len(centre)) * (np.trace(within) / len(centre) + 1e-12)
    within_shrunk = within + _WITHIN_SHRINKAGE * (sphere - within)
    between_shrunk = between + _BETWEEN_SHRINKAGE * (within * np.trace(between) / np.trace(sphere) - between)
    spread, basis = (part[..., -_COORDINATES:] for part in scipy.linalg.eigh(between_shrunk, within_shrunk))

    values = np.asarray(pool.knowledge.values, float)
    slopes = [np.zeros((0, len(spread)))]
    direct = [basis, within @ basis, between @ basis]
    for name, field in zip(schema.names, schema.split(values - values.mean(axis=0)), strict=True):
        slopes.append(_slopes(field, (means - centre) @ basis, direct if name in texts else []))
    arrays = (centre, basis, np.maximum(spread, 1e-6), values.mean(axis=0), np.concatenate(slopes))
    return ClassPrior(*(jax.device_put(array.astype(np.float32)) for array in arrays), schema)  # type: ignore[call-arg]


def _slopes(knowledge: Matrix, means: Matrix, direct: list[Matrix]) -> Matrix:
    """The best blend of the `direct` maps, plus a ridge regression of what that leaves."""
    slopes = np.zeros((knowledge.shape[1], means.shape[1]))
    if direct:
        blend = np.linalg.lstsq(np.stack([(knowledge @ each).ravel() for each in direct], axis=1), means.ravel())[0]
        slopes = np.tensordot(blend, np.stack(direct), 1)
    residual = means - knowledge @ slopes
    gram = knowledge @ knowledge.T
    scale = np.trace(gram) / len(gram) + 1e-12

    def inverse(ridge: float) -> Matrix:
        # The constant stands for the centring, which would otherwise leak the left-out class through the others.
        return np.linalg.inv(gram + scale * (1e3 + ridge * np.eye(len(gram))))

    def leave_one_out_error(inverted: Matrix) -> float:
        return float(((inverted @ residual / np.diag(inverted)[:, None]) ** 2).sum())

    return slopes + knowledge.T @ min(map(inverse, _RIDGES), key=leave_one_out_error) @ residual
