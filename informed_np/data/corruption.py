"""Wrong knowledge, for testing what a model does with it."""

import dataclasses

import jax
import jax.numpy as jnp
from jaxtyping import PRNGKeyArray

from informed_np.core.knowledge import Knowledge


def noisy(knowledge: Knowledge, key: PRNGKeyArray, strength: float) -> Knowledge:
    """Add Gaussian noise to a batch's numbers: `strength` times each one's standard deviation across the batch."""
    noise = jax.random.normal(key, knowledge.values.shape) * knowledge.values.std(axis=0, keepdims=True)
    return dataclasses.replace(knowledge, values=knowledge.values + strength * noise).keep(True)


def swapped(knowledge: Knowledge) -> Knowledge:
    """Give each task of a batch the knowledge of its neighbour."""
    return jax.tree.map(lambda a: jnp.roll(a, 1, axis=0), knowledge)
