"""Any number of items in chunks of one size, which bounds memory and compiles one program."""

import math
from collections.abc import Callable
from typing import Any

import jax
import jax.numpy as jnp
import numpy as np
from jaxtyping import Array, Int

from informed_np.core.system import devices
from informed_np.core.system.devices import Tree


def chunk_indices(count: int, size: int) -> Int[np.ndarray, "chunks size"]:
    """The indices of `count` items, a row for each chunk. The last item repeats to fill the last row."""
    return np.minimum(np.arange(math.ceil(count / size) * size), count - 1).reshape(-1, size)


def map_in_chunks(function: Callable[..., Any], *batched: Any, chunk: int, multiple_of: int = 1) -> Any:
    """`function(*batched)` for a function of whole batches, on at most `chunk` items at a time.

    The chunks are as even as `multiple_of` allows, and all have one size: `lax.map` with a batch size would compile
    the function again for the remainder.
    """
    count = len(jax.tree.leaves(batched)[0])
    size = math.ceil(count / (math.ceil(count / chunk) * multiple_of)) * multiple_of

    def run(index: Int[Array, " size"]) -> Any:
        return function(*jax.tree.map(lambda a: jnp.asarray(a)[index], batched))

    results = jax.lax.map(run, chunk_indices(count, size))
    return jax.tree.map(lambda a: a.reshape(a.shape[0] * size, *a.shape[2:])[:count], results)


def vmap_in_chunks(function: Callable[..., Any], *batched: Any, chunk: int) -> Any:
    """Like `jax.vmap(function)(*batched)`, spread over the devices, with at most `chunk` items on each at a time."""

    def run(*items: Any) -> Any:
        return devices.gather(jax.vmap(function)(*devices.split_tasks(items)))

    return map_in_chunks(run, *batched, chunk=chunk * jax.device_count(), multiple_of=jax.device_count())


def take(batch: Tree, items: Any) -> Tree:
    """Some items of a pytree of arrays that share their first axis."""
    return jax.tree.map(lambda a: a[items], batch)
