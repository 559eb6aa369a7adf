"""Summaries of a prediction at any number of targets, in bounded memory."""

from collections.abc import Callable
from typing import Any

import jax
import jax.numpy as jnp
from jaxtyping import Array, Float

from informed_np.core.marginals import Marginals
from informed_np.core.predictor import Posterior, Predictor


def summarise(
    predictor: Predictor[Posterior],
    posterior: Posterior,
    x: Float[Array, "targets inputs"],
    summary: Callable[..., Any],
    *per_target: Array,
    chunk: int = 1024,
) -> Any:
    """`summary(marginals, *per_target)` over all of x, holding the mixture for only `chunk` targets at a time.

    Each array that `summary` returns must have a row for each target.
    """
    count = len(x)
    rounds, width = -(-count // chunk), min(chunk, count)

    def fold(a: Array) -> Array:
        padding = [(0, rounds * width - count)] + [(0, 0)] * (a.ndim - 1)
        return jnp.pad(a, padding).reshape(rounds, width, *a.shape[1:])

    def one(rows: tuple[Array, ...]) -> Any:
        marginals: Marginals = jax.lax.optimization_barrier(predictor.marginals(posterior, rows[0]))
        return summary(marginals, *rows[1:])

    results = jax.lax.map(one, tuple(fold(a) for a in (x, *per_target)))
    return jax.tree.map(lambda a: a.reshape(rounds * width, *a.shape[2:])[:count], results)
