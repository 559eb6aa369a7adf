"""Exact Bayesian linear regression with a few latent weights, for many mixture components at once.

The model is e = B ε + s η, with ε and η standard normal. Its evidence and posterior come from modified
Gram–Schmidt on the columns of [[B, e], [sI, 0]]. That never forms BᵀB, whose rounding in float32 would
swamp the answer when there are many points and little noise. The rank is small, so the loop over it is
unrolled: no LAPACK call is made per matrix, and no matrix product can lose precision on an accelerator.
"""

from collections.abc import Callable
from typing import NamedTuple

import jax
import jax.numpy as jnp
from jaxtyping import Array, Float, Int

from informed_np.core.gaussian import LOG_2PI

BLOCK = 512  # Rows at a time, so that the work stays in the processor's cache.
Columns = Float[Array, "columns rows components"]
Scales = Float[Array, " components"]


class Factor(NamedTuple):
    """s²I + BᵀB = Uᵀ diag(pivots) U. `steps[j]` is row j of U past the diagonal, then e's coefficient."""

    pivots: Float[Array, "rank components"]
    steps: tuple[Float[Array, "_later components"], ...]
    sum_of_squares: Float[Array, " components"]
    scales: Scales

    def log_evidence(self, rows: Int[Array, ""]) -> Float[Array, " components"]:
        """log N(e; 0, s²I + BBᵀ), given the number of unmasked rows."""
        var = self.scales**2
        log_det = jnp.log(self.pivots / var[None]).sum(axis=0) + rows * jnp.log(var)
        return -0.5 * (self.sum_of_squares / var + log_det + rows * LOG_2PI)


def factorise(
    expand: Callable[[Float[Array, "rows width"]], Columns], rows: Float[Array, "rows width"], scales: Scales
) -> Factor:
    """Condition on rows, which the linear map `expand` turns into those of [B, e]. A row of zeros has no effect."""
    columns = expand(rows[:BLOCK])
    rank = len(columns) - 1
    factor = _gram_schmidt(columns, jnp.eye(rank + 1, rank)[:, :, None] * scales[None, None], scales)
    if len(rows) <= BLOCK:
        return factor

    def absorb(previous: Factor, block: Float[Array, "rows width"]) -> tuple[Factor, None]:
        upper = [jnp.pad(step, ((j + 1, 0), (0, 0))).at[j].set(1) for j, step in enumerate(previous.steps)]
        updated = _gram_schmidt(expand(block), jnp.stack(upper, axis=1) * jnp.sqrt(previous.pivots)[None], scales)
        return updated._replace(sum_of_squares=updated.sum_of_squares + previous.sum_of_squares), None

    later = jnp.pad(rows[BLOCK:], ((0, -len(rows) % BLOCK), (0, 0)))
    return jax.lax.scan(absorb, factor, later.reshape(-1, BLOCK, rows.shape[1]))[0]


def _gram_schmidt(columns: Columns, earlier: Float[Array, "columns rank components"], scales: Scales) -> Factor:
    """Modified Gram–Schmidt. `earlier` stands for the prior and for any rows that came before."""
    rest = jnp.concatenate([columns, earlier], axis=1)
    pivots, steps = [], []
    for _ in range(len(columns) - 1):
        products = (rest * rest[:1]).sum(axis=1)
        pivots.append(products[0])
        steps.append(products[1:] / products[:1])
        rest = rest[1:] - steps[-1][:, None] * rest[:1]
    return Factor(jnp.stack(pivots), tuple(steps), (rest[0] ** 2).sum(axis=0), scales)


def project(
    factor: Factor, columns: Columns
) -> tuple[Float[Array, "rows components"], Float[Array, "rank rows components"]]:
    """For new rows [b, e]: e − b·E[ε], and loadings whose products are the posterior covariance of b·ε."""
    loadings = []
    for step in factor.steps:
        loadings.append(columns[0])
        columns = columns[1:] - step[:, None] * columns[:1]
    return columns[0], jnp.stack(loadings) * (factor.scales[None] / jnp.sqrt(factor.pivots))[:, None]
