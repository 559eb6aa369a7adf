"""Batches of labelled examples, drawn and augmented on the device."""

import dataclasses
from collections.abc import Callable

import jax
import jax.numpy as jnp
from jaxtyping import Array, ArrayLike, Int, PRNGKeyArray, UInt32

from informed_np.core.labelled import Labelled

Augment = Callable[[PRNGKeyArray, Array], Array]


@jax.tree_util.register_dataclass
@dataclasses.dataclass(frozen=True)
class Batches:
    """Each example has `copies` versions, fixed by `seed`: itself, and the rest augmented. None is ever stored."""

    examples: Labelled
    batch: int = dataclasses.field(metadata={"static": True})
    augment: Augment | None = dataclasses.field(default=None, metadata={"static": True})
    copies: Int[ArrayLike, ""] = 1
    seed: UInt32[ArrayLike, ""] = 0

    def __call__(self, key: PRNGKeyArray) -> Labelled:
        highest = jnp.array([[len(self.examples.y)], [self.copies]])
        return jax.vmap(self.version)(*jax.random.randint(key, (2, self.batch), 0, highest))

    def version(self, row: Int[ArrayLike, ""], copy: Int[ArrayLike, ""]) -> Labelled:
        x, y = (jnp.asarray(values)[row] for values in self.examples)
        if self.augment is None:
            return Labelled(x, y)
        key = jax.random.fold_in(jax.random.fold_in(jax.random.key(self.seed), row), copy)
        return Labelled(jnp.where(copy == 0, x, self.augment(key, x)), y)


@jax.tree_util.register_dataclass
@dataclasses.dataclass(frozen=True)
class Joined:
    """The very batches that `first` alone would give, each followed by one of `second`."""

    first: Batches
    second: Batches

    def __call__(self, key: PRNGKeyArray) -> Labelled:
        both = zip(self.first(key), self.second(jax.random.fold_in(key, 1)), strict=True)
        return Labelled(*map(jnp.concatenate, both))
