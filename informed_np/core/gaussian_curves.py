"""Whole curves on a grid, as a mixture of Gaussians whose components share their directions."""

from typing import NamedTuple, Self

import jax
import jax.numpy as jnp
from jaxtyping import Array, Float, Int

from informed_np.core.linalg import full_precision

_DIRECTIONS = 36
_BANDWIDTH = 0.35


class GaussianCurves(NamedTuple):
    """Component c's curve is means[c] + loadings · roots[c] · a + sizes[c] · rest · ε, for standard normal a and ε.

    Its noise has the variance sizes[c]² · noise_var. The `log_weights` sum to the evidence of whatever was given.
    Where they have a meaning, its `scores` are scores[c] + roots[c] · a.
    """

    log_weights: Float[Array, "*batch components"]
    means: Float[Array, "*batch components points outputs"]
    roots: Float[Array, "*batch components scores scores"]
    sizes: Float[Array, "*batch components"]
    loadings: Float[Array, "*batch points outputs scores"]
    rest: Float[Array, "*batch points outputs others"]
    noise_var: Float[Array, "*batch points outputs"]
    scores: Float[Array, "*batch components scores"] | None = None

    @classmethod
    def around(cls, curves: Float[Array, "draws points outputs"], noise_var: Float[Array, "points outputs"]) -> Self:
        """A kernel estimate from any model's draws, with their mean and covariance (Liu and West, 2001).

        Only the leading principal components count as curve, so that it is smooth. The others count as noise.
        """
        mean = curves.mean(axis=0)
        centred = (curves - mean[None]).reshape(len(curves), -1)
        with full_precision():
            variances, directions = jnp.linalg.eigh(centred.T @ centred / len(curves))
            variances, directions = jnp.maximum(variances[-_DIRECTIONS:], 0), directions[:, -_DIRECTIONS:]
            smooth = centred @ directions @ directions.T
        means = mean[None] + (1 - _BANDWIDTH**2) ** 0.5 * smooth.reshape(curves.shape)
        rest = (_BANDWIDTH * directions * jnp.sqrt(variances)[None]).reshape(*mean.shape, -1)
        noise_var += ((centred - smooth) ** 2).mean(axis=0).reshape(mean.shape)
        ones = jnp.ones(len(curves))
        return cls(
            -jnp.log(ones * len(curves)), means, jnp.zeros((len(curves), 0, 0)), ones, rest[..., :0], rest, noise_var
        )

    @property
    def dimension(self) -> int:
        return self.loadings.shape[-1] + self.rest.shape[-1]

    def at(
        self, component: Int[Array, " draws"], normals: Float[Array, "draws dimension"]
    ) -> Float[Array, "draws points outputs"]:
        scores, others = jnp.split(normals, [self.loadings.shape[-1]], axis=1)
        weights = (self.roots[component] * scores[:, None]).sum(axis=2), self.sizes[component, None] * others
        directions = jnp.concatenate([self.loadings, self.rest], axis=2)
        with full_precision():
            return self.means[component] + jnp.tensordot(jnp.concatenate(weights, axis=1), directions, (1, 2))

    def merged(self, log_weights: Float[Array, " alternatives"], count: int | None = None) -> Self:
        """One mixture from a batch, with the `count` weightiest components and the likeliest alternative's directions.

        Alternatives have other directions only if they take some reading otherwise, as a slip or an interval.
        """
        logs = self.log_weights + log_weights[:, None]
        kept = slice(None) if count is None else jax.lax.top_k(logs.ravel(), count)[1]
        parts = logs, self.means, self.roots, self.sizes, self.scores
        likeliest = jax.nn.logsumexp(logs, axis=1).argmax()
        logs, means, roots, sizes, scores = jax.tree.map(lambda a: a.reshape(logs.size, *a.shape[2:])[kept], parts)
        loadings, rest, noise_var = (part[likeliest] for part in (self.loadings, self.rest, self.noise_var))
        return type(self)(logs, means, roots, sizes, loadings, rest, noise_var, scores)
