"""Markov moves that keep a mixture of Gaussian curves, restricted to a set, unchanged.

A draw is a component and its standard normals. The proposal is Crank–Nicolson's, about a Gaussian fitted to all the
draws, so it is short where the set is narrow and long where it is not. Some draws also try another component.
"""

import functools
from collections.abc import Callable
from typing import NamedTuple, Self

import jax
import jax.numpy as jnp
import numpy as np
from jaxtyping import Array, Bool, Float, Int

from informed_np.core.gaussian_curves import GaussianCurves
from informed_np.core.linalg import full_precision

_SWAPS = 0.25  # The share of proposals that try another component.
_ACCEPTED = 0.3
_NARROW = 0.5  # A direction with more of its variance left than this may only seem narrow, by chance.
_UNIFORMS = 4
SPARE_ROWS = 4  # Of the table of noise, for each draw.
Violations = Callable[[Int[Array, " draws"], Float[Array, "draws dimension"]], Float[Array, "draws statements"]]
Noise = Float[Array, "rows columns"]


class Draws(NamedTuple):
    component: Int[Array, "*batch draws"]
    normals: Float[Array, "*batch draws dimension"]
    violations: Float[Array, "*batch draws statements"]

    def where(self, replaced: Bool[Array, " draws"], other: Self) -> Self:
        return jax.tree.map(
            lambda old, new: jnp.where(replaced.reshape(-1, *[1] * (old.ndim - 1)), new, old), self, other
        )


class Pace(NamedTuple):
    """How far a move goes, from 0 to 1 and beyond, and how many have been made. At a stride of 0 it only measures."""

    stride: Float[Array, ""]
    moves: Int[Array, ""]


@functools.lru_cache(2)
def noise_table(count: int, dimension: int) -> Float[np.ndarray, "rows columns"]:
    """Standard normals: `count` rows to start from, and more for the moves.

    Each move reads them from another offset (Salimans et al., 2017), which saves a third of its time.
    """
    return np.random.default_rng(0).standard_normal((SPARE_ROWS * count, dimension + _UNIFORMS), np.float32)


def plain_draws(curves: GaussianCurves, noise: Noise) -> tuple[Int[Array, " draws"], Float[Array, "draws dimension"]]:
    """Each component gets its share, as nearly as can be."""
    count = len(noise) // SPARE_ROWS
    return _at_levels(jax.nn.softmax(curves.log_weights), (jnp.arange(count) + 0.5) / count), noise[:count, :-_UNIFORMS]


def moved(
    curves: GaussianCurves,
    violations: Violations,
    draws: Draws,
    allowed: Float[Array, "draws statements"],
    steps: Int[Array, ""],
    pace: Pace,
    noise: Noise,
) -> tuple[Draws, Pace]:
    """The set is that of the curves whose violations are at most those `allowed`."""
    count, centre = len(draws.component), draws.normals.mean(axis=0, keepdims=True)
    with full_precision():
        variances, directions = jnp.linalg.eigh((draws.normals - centre).T @ (draws.normals - centre) / count)
    root = jnp.sqrt(jnp.clip(variances / _NARROW, 1e-10, 1))[None]
    shares = jnp.zeros(len(curves.log_weights)).at[draws.component].add(1 / count)
    proposed = (shares + jax.nn.softmax(curves.log_weights / 2)) / 2
    log_odds = curves.log_weights - curves.log_weights.max() - jnp.log(proposed + 1e-30)
    table, size = noise[count:].ravel(), count * noise.shape[1]

    def step(_: Int[Array, ""], state: tuple[Draws, Array, Pace]) -> tuple[Draws, Array, Pace]:
        draws, old, (stride, moves) = state
        offset = (moves.astype(jnp.uint32) * np.uint32(2654435761) % (len(table) - size)).astype(int)
        fresh = jax.lax.dynamic_slice(table, (offset,), (size,)).reshape(count, -1)
        for_stride, for_swap, for_component, for_acceptance = (1 + jax.lax.erf(fresh[:, -_UNIFORMS:].T / 2**0.5)) / 2
        swaps = (for_swap < _SWAPS) & (stride > 0)
        strides = (jnp.minimum(stride * 4 ** (for_stride - 0.5), 1) * jnp.where(swaps, 0.3, 1))[:, None]
        new = jnp.sqrt(1 - strides**2) * old + strides * fresh[:, :-_UNIFORMS]
        with full_precision():
            normals = centre + (new * root) @ directions.T
        component = jnp.where(swaps, _at_levels(proposed, for_component), draws.component)
        broken = violations(component, normals)
        gain = (new**2 - normals**2 - old**2 + draws.normals**2).sum(axis=1) / 2
        gain += log_odds[component] - log_odds[draws.component]
        accepted = ((broken <= allowed).all(axis=1) & (jnp.log(for_acceptance) < gain)) | (stride == 0)
        stride = jnp.clip(stride * jnp.exp(3 * (accepted.mean(where=~swaps) - _ACCEPTED)), 1e-3, 2)
        draws = draws.where(accepted, Draws(component, normals, broken))
        return draws, jnp.where(accepted[:, None], new, old), Pace(stride, moves + 1)

    with full_precision():
        whitened = (draws.normals - centre) @ directions / root
    draws, _, pace = jax.lax.fori_loop(0, steps, step, (draws, whitened, pace))
    return draws, pace


def _at_levels(weights: Float[Array, " components"], levels: Float[Array, " draws"]) -> Int[Array, " draws"]:
    totals = jnp.cumsum(weights)
    return jnp.searchsorted(totals, jnp.clip(levels, 1e-7, 1 - 1e-7) * totals[-1], method="compare_all")
