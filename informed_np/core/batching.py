"""Run a function of one task over many tasks, in bounded memory and on all devices."""

from collections.abc import Callable
from typing import Any

import jax
import jax.numpy as jnp

from informed_np.core.system import devices


def vmap_in_chunks(function: Callable[..., Any], *batched: Any, chunk: int) -> Any:
    """Like `jax.vmap(function)(*batched)`, with at most `chunk` items on a device at a time.

    The last chunk is filled with repeats, where `lax.map` would compile the function twice.
    """
    count = len(jax.tree.leaves(batched)[0])
    rounds = -(-count // (chunk * jax.device_count()))
    width = -(-count // (rounds * jax.device_count())) * jax.device_count()
    rows = jnp.minimum(jnp.arange(rounds * width), count - 1).reshape(rounds, width)

    def run(index: jax.Array) -> Any:
        return jax.vmap(function)(*devices.split_tasks(jax.tree.map(lambda a: jnp.asarray(a)[index], batched)))

    results = devices.gather(jax.lax.map(run, rows))
    return jax.tree.map(lambda a: a.reshape(rounds * width, *a.shape[2:])[:count], results)
