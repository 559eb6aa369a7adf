"""Compiled work on tasks that take very different numbers of steps: one at a time on the device, a few to a call."""

import os
from collections.abc import Callable
from concurrent.futures import ThreadPoolExecutor
from typing import Any

import jax
import jax.numpy as jnp
import numpy as np
from jaxtyping import Array, Bool, Int

from informed_np.core.batching import chunk_indices, take

_CHUNK = 4  # It is fixed, so that one program serves any number of tasks.
_MOST_THREADS = 8


def in_chunks(run: Callable[..., Any], inputs: tuple[Any, ...]) -> Any:
    """`run` takes a chunk of the inputs, and which of its items are real."""
    count = len(jax.tree.leaves(inputs)[0])

    def one(rows: Int[np.ndarray, " items"]) -> Any:
        return jax.device_get(run(take(inputs, rows), np.diff(rows, prepend=-1) > 0))

    # The first call compiles. One task can't fill several cores, so the others run side by side.
    first, *others = chunk_indices(count, _CHUNK)
    with ThreadPoolExecutor(min(os.cpu_count() or 1, _MOST_THREADS)) as pool:
        found = [one(first), *pool.map(one, others)]
    return jax.tree.map(lambda *parts: np.concatenate(parts)[:count], *found)


def each_real(one: Callable[..., Any], inputs: tuple[Any, ...], is_real: Bool[Array, " items"]) -> Any:
    """Inside `jit`. Unlike `vmap`, no task waits for a slower one, and padding costs nothing."""
    one = jax.jit(one)  # So that it is traced once.
    empty = jax.tree.map(lambda a: jnp.zeros((len(is_real), *a.shape), a.dtype), jax.eval_shape(one, *take(inputs, 0)))

    def fill(item: Int[Array, ""], found: Any) -> Any:
        return jax.tree.map(lambda a, b: a.at[item].set(b), found, one(*take(inputs, item)))

    return jax.lax.fori_loop(0, is_real.sum(), fill, empty)
