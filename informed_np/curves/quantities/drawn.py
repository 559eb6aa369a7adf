"""Each task's curves under its statements, and how far each statement is to be trusted.

The expert is right about statement i with probability tᵢ. If just those of a subset A are right, the curve comes from
the prior P₀, restricted to them. So the likelihood of the statements is

    Σ_A  Π_{i ∈ A} tᵢ · Π_{i ∉ A} (1 − tᵢ) · 1[f keeps to A] / P₀(A)
"""

import functools
from collections.abc import Sequence
from typing import Any, NamedTuple

import jax
import jax.numpy as jnp
import numpy as np
from jaxtyping import Array, Bool, Float, Int

from informed_np.core import limits
from informed_np.core.batching import take
from informed_np.core.gaussian_curves import GaussianCurves
from informed_np.core.system.compilation import QUICK_TO_COMPILE
from informed_np.curves.fitted import Fitted
from informed_np.curves.prediction.query import Query
from informed_np.curves.quantities.chunks import each_real, in_chunks
from informed_np.curves.quantities.grid import Grid
from informed_np.curves.quantities.measures import Terms, measured
from informed_np.curves.quantities.moves import Noise, noise_table
from informed_np.curves.quantities.on_grid import curves_on_grid
from informed_np.curves.quantities.scales import Heights, Scales
from informed_np.curves.quantities.splitting import Explored, explore
from informed_np.curves.statements.condition import Statement

_BITS = (np.arange(2**limits.STATEMENTS)[:, None] >> np.arange(limits.STATEMENTS)) & 1


class Drawn(NamedTuple):
    """Equally weighted draws of each task's `GaussianCurves`, with the subset of the statements that each keeps to.

    `weights` are the subsets' posterior. `log_priors` are their log P₀, or −∞ if no curve was found that keeps to one.
    """

    component: Int[np.ndarray, "*tasks draws"]
    normals: Float[np.ndarray, "*tasks draws dimension"]
    subset: Int[np.ndarray, "*tasks draws"]
    weights: Float[np.ndarray, "*tasks subsets"]
    log_priors: Float[np.ndarray, "*tasks subsets"]
    log_evidence: Float[np.ndarray, "*tasks"]

    @property
    def trust(self) -> Float[np.ndarray, "*tasks statements"]:
        return self.weights @ _BITS


def drawn_under(
    fitted: Fitted, query: Query, grid: Grid, scales: Scales, said: Sequence[Sequence[Statement]], count: int
) -> Drawn:
    """Every task has the same random numbers, so its draws don't depend on the others."""
    limits.check("curves to keep for statements (tasks times --draws)", len(grid) * count, limits.KEPT_CURVES)
    given = unit_grid(grid), scales.heights(), scales.terms(said, limits.CONDITIONS)
    trusts = np.array([[one.weight for one in own] + [0.0] * (limits.STATEMENTS - len(own)) for own in said])
    with np.errstate(divide="ignore"):
        log_shares = np.log(np.where(_BITS, trusts[:, None], 1 - trusts[:, None])).sum(axis=2)

    def explored(log_factors: np.ndarray, is_prior: bool) -> tuple[Any, np.ndarray]:
        parts, order = [], []
        for tasks, curves in curves_on_grid(fitted, query, query, grid, is_prior):
            inputs = curves, *take((*given, log_factors.astype(np.float32)), tasks)
            run = functools.partial(explore_batch, polish=not is_prior, noise=noise_table(count, curves.dimension))
            evidence = np.logaddexp.reduce(np.asarray(curves.log_weights, float), axis=1)
            found = in_chunks(run, inputs)
            parts.append((found._replace(draws=None if is_prior else found.draws._replace(violations=None)), evidence))
            order.append(tasks)
        return jax.tree.map(lambda *each: np.concatenate(each)[np.argsort(np.concatenate(order))], *parts)

    prior, _ = explored(log_shares, is_prior=True)
    # Where the prior found no curve, its bound stands in, since the readings may yet show that there is one.
    log_factors = log_shares - prior.log_masses
    found, evidence = explored(log_factors, is_prior=False)
    logs = np.where(found.is_possible, found.log_masses + log_factors, -np.inf)
    total = np.logaddexp.reduce(logs, axis=1)
    log_priors = np.where(prior.is_possible | found.is_possible, prior.log_masses, -np.inf)
    weights = np.exp(logs - total[:, None])
    return Drawn(found.draws.component, found.draws.normals, found.subset, weights, log_priors, evidence + total)


def unit_grid(grid: Grid) -> Grid:
    return ((grid - grid[:, :1]) / np.ptp(grid, axis=1, keepdims=True)).astype(np.float32)


@functools.partial(jax.jit, compiler_options=QUICK_TO_COMPILE)
def explore_batch(
    inputs: tuple[Any, ...], is_real: Bool[Array, " items"], polish: Bool[Array, ""], noise: Noise
) -> Explored:
    def one(curves: GaussianCurves, x: Array, heights: Heights, terms: Terms, log_factors: Array) -> Explored:
        def violations(component: Array, normals: Array) -> Float[Array, "draws statements"]:
            y = heights(curves.at(component, normals))

            def add(index: Int[Array, ""], totals: Array) -> Array:
                own = take(terms, index)
                return totals.at[:, own.statement].add(measured(x, y, own)[1])

            return jax.lax.fori_loop(0, (terms.statement >= 0).sum(), add, jnp.zeros((len(y), limits.STATEMENTS)))

        return explore(curves, violations, terms.statement.max() + 1, log_factors, polish, noise)

    return each_real(one, inputs, is_real)
