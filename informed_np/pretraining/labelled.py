"""Plain supervised data: what prototypes become, and what a network is fine-tuned on."""

import dataclasses
from collections.abc import Callable
from typing import NamedTuple

import jax
import jax.numpy as jnp
import numpy as np
from jaxtyping import Array, ArrayLike, Int, PRNGKeyArray, Shaped, UInt32

Augment = Callable[[PRNGKeyArray, Array], Array]


class Labelled(NamedTuple):
    """Examples with their labels. Whole numbers in `y` are classes from 0, and other numbers are values to predict."""

    x: Shaped[np.ndarray | Array, "examples ..."]
    y: Shaped[np.ndarray | Array, "examples ..."]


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
