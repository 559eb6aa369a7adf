"""Exact Bayesian linear regression with a few latent weights, for many mixture components at once.

The model is e = B ε + s η, with ε and η standard normal. Its evidence and posterior come from modified
Gram–Schmidt on the columns of [[B, e], [sI, 0]]. That never forms BᵀB, whose rounding in float32 would
swamp the answer when there are many points and little noise. The rank is small, so the loop over it is
unrolled: no LAPACK call is made per matrix, and no matrix product can lose precision on an accelerator.
"""

from typing import NamedTuple

import jax.numpy as jnp
from jaxtyping import Array, Float, Int

from informed_np.core.gaussian import LOG_2PI


class Factor(NamedTuple):
    """s²I + BᵀB = Uᵀ diag(pivots) U. `steps[j]` is row j of U past the diagonal, then e's coefficient."""

    pivots: Float[Array, "rank components"]
    steps: tuple[Float[Array, "later components"], ...]
    misfit: Float[Array, " components"]
    scales: Float[Array, " components"]

    def log_evidence(self, rows: Int[Array, ""]) -> Float[Array, " components"]:
        """log N(e; 0, s²I + BBᵀ), given how many rows are real."""
        var = self.scales**2
        log_det = jnp.log(self.pivots / var[None]).sum(axis=0) + rows * jnp.log(var)
        return -0.5 * (self.misfit / var + log_det + rows * LOG_2PI)


def factorise(columns: Float[Array, "columns rows components"], scales: Float[Array, " components"]) -> Factor:
    """Condition on the rows of [B, e]. A row of zeros has no effect."""
    rank = len(columns) - 1
    rest = jnp.concatenate([columns, jnp.eye(rank + 1, rank)[:, :, None] * scales[None, None]], axis=1)
    pivots, steps = [], []
    for _ in range(rank):
        products = (rest * rest[:1]).sum(axis=1)
        pivots.append(products[0])
        steps.append(products[1:] / products[:1])
        rest = rest[1:] - steps[-1][:, None] * rest[:1]
    return Factor(jnp.stack(pivots), tuple(steps), (rest[0] ** 2).sum(axis=0), scales)


def project(
    factor: Factor, columns: Float[Array, "columns rows components"]
) -> tuple[Float[Array, "rows components"], Float[Array, "rank rows components"]]:
    """For new rows [b, e]: e − b·E[ε], and loadings whose products are the posterior covariance of b·ε."""
    loadings = []
    for step in factor.steps:
        loadings.append(columns[0])
        columns = columns[1:] - step[:, None] * columns[:1]
    return columns[0], jnp.stack(loadings) * (factor.scales[None] / jnp.sqrt(factor.pivots))[:, None]
