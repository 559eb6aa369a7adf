"""Summaries of a prediction at any number of targets, in bounded memory."""

from collections.abc import Callable
from typing import Any

import jax
from jaxtyping import Array, Float

from informed_np.core.batching import map_in_chunks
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

    Args:
        predictor: Any model or baseline.
        posterior: From `predictor.condition`.
        x: The targets.
        summary: Each array that it returns must have a row for each target.
        per_target: Further arrays with a row for each target, such as the observed y.
        chunk: The most targets at a time.

    Examples:
        >>> import jax, jax.numpy as jnp
        >>> import informed_np as inp
        >>> model = inp.build("cnp", inp.Layout(), jax.random.key(0), width=4)
        >>> context = inp.Points(jnp.zeros((1, 1)), jnp.ones((1, 1)), jnp.ones((1, 1), bool))
        >>> posterior = model.condition(context, inp.Knowledge.of(inp.Schema()), jax.random.key(1))
        >>> inp.summarise(model, posterior, jnp.zeros((5000, 1)), lambda marginals: marginals.mean()).shape
        (5000, 1)
    """

    def one(targets: Float[Array, "chunk inputs"], *rest: Array) -> Any:
        marginals: Marginals = jax.lax.optimization_barrier(predictor.marginals(posterior, targets))
        return summary(marginals, *rest)

    return map_in_chunks(one, x, *per_target, chunk=chunk)
