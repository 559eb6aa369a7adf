"""Sharding. The task axis is split over all devices of all hosts, and everything else is replicated."""

from typing import Any, TypeVar

import jax
import numpy as np
from jax.sharding import AxisType, Mesh, NamedSharding, PartitionSpec

Tree = TypeVar("Tree")


def _sharding(*axes: str) -> NamedSharding:
    # `jax.make_mesh` refuses devices of several machines, unless they are one slice of a TPU pod.
    mesh = Mesh(np.array(jax.devices()), ("tasks",), axis_types=(AxisType.Auto,))
    return NamedSharding(mesh, PartitionSpec(*axes))


def is_key(leaf: object) -> bool:
    return isinstance(leaf, jax.Array) and jax.dtypes.issubdtype(leaf.dtype, jax.dtypes.prng_key)


def replicate(tree: Tree) -> Tree:
    """A fresh copy on every device, safe to donate. Each host must pass the same values."""
    replicated = _sharding()

    def put(leaf: Any) -> jax.Array:
        if is_key(leaf):
            return jax.random.wrap_key_data(put(jax.random.key_data(leaf)), impl=jax.random.key_impl(leaf))
        host = np.array(leaf)
        return jax.make_array_from_callback(host.shape, replicated, lambda index: host[index])

    return jax.tree.map(put, tree)


def split_tasks(tree: Tree) -> Tree:
    """Inside `jit`: shard the leading axis over the devices."""
    return jax.lax.with_sharding_constraint(tree, _sharding("tasks")) if jax.device_count() > 1 else tree


def gather(tree: Tree) -> Tree:
    """Inside `jit`: give every device the whole of each array, so that any host can read it."""
    return jax.lax.with_sharding_constraint(tree, _sharding()) if jax.device_count() > 1 else tree


def is_lead_host() -> bool:
    """Only this host prints and writes reports."""
    return jax.process_index() == 0


def describe() -> dict[str, str | int]:
    device = jax.devices()[0]
    return {
        "platform": device.platform,
        "kind": device.device_kind,
        "devices": jax.device_count(),
        "hosts": jax.process_count(),
    }
