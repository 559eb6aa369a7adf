"""One task, split into context and targets."""

import dataclasses
from typing import Any, Self

import chex
import jax
import jax.numpy as jnp
import numpy as np
from jaxtyping import Array, ArrayLike, Bool, Float, Int, Shaped

from informed_np.core.errors import InputError
from informed_np.core.knowledge import Knowledge, Schema


@jax.tree_util.register_dataclass
@dataclasses.dataclass(frozen=True)
class Points:
    """Readings padded with zeros to a fixed size.

    Attributes:
        x: The location of each reading.
        y: The observed values.
        mask: True where a cell of `y` was observed, and False for padding and gaps.
        slack: How far below and above `y` a reading may lie, if some are intervals. Only `fit` sets and reads it.

    Examples:
        >>> import informed_np as inp
        >>> points = inp.Points.of([0.0, 1.0, 2.0], [0.5, float("nan"), 1.5], size=4)
        >>> points.x.shape
        (4, 1)
        >>> points.mask[:, 0].tolist()
        [True, False, True, False]
    """

    x: Float[Array, "*batch points inputs"]
    y: Float[Array, "*batch points outputs"]
    mask: Bool[Array, "*batch points outputs"]
    slack: Float[Array, "*batch points outputs 2"] | None = None

    @classmethod
    def of(cls, x: ArrayLike | list, y: ArrayLike | list, size: int | None = None) -> Self:
        """One task's readings, padded to `size` rows. A 1-D array is one column, and NaN in `y` is a gap."""
        xs, ys = (np.asarray(a, np.float32) for a in (x, y))
        xs, ys = (a.reshape(-1, 1) if a.ndim < 2 else a for a in (xs, ys))
        size = max(len(xs), 1) if size is None else size
        if len(xs) != len(ys) or len(xs) > size:
            raise InputError(f"x and y need the same number of rows, at most {size}: got {len(xs)} and {len(ys)}.")
        if not np.isfinite(xs).all() or np.isinf(ys).any():
            raise InputError("x must be finite, and y finite or NaN.")
        padding = ((0, size - len(xs)), (0, 0))
        return cls(*(jnp.asarray(np.pad(a, padding)) for a in (xs, np.nan_to_num(ys), ~np.isnan(ys))))

    def checked(self, inputs: int, outputs: int) -> Self:
        """Assert one task's shapes, and zero the padding so that whatever it held has no effect."""
        chex.assert_shape(self.x, (None, inputs))
        chex.assert_shape([self.y, self.mask], (len(self.x), outputs))
        x = jnp.where(self.mask.any(axis=1, keepdims=True), self.x, 0.0)
        return type(self)(x, jnp.where(self.mask, self.y, 0.0), self.mask, self.slack)

    def first(self, n: Int[ArrayLike, ""]) -> Self:
        """Mask all but the first `n` rows. The shape is unchanged, so a new `n` causes no retrace."""
        keep = (jnp.arange(len(self.x)) < n)[:, None]
        return type(self)(jnp.where(keep, self.x, 0.0), jnp.where(keep, self.y, 0.0), self.mask & keep, self.slack)

    def average(self, values: Shaped[Array, "points outputs"]) -> Float[Array, ""]:
        """The mean of `values` over the observed cells, or 0 if there are none."""
        return values.sum(where=self.mask) / jnp.maximum(self.mask.sum(), 1)

    def join(self, other: Self) -> Self:
        return jax.tree.map(lambda a, b: jnp.concatenate([a, b]), self, other)

    def __getitem__(self, index: Any) -> Self:
        return jax.tree.map(lambda a: a[index], self)


@jax.tree_util.register_dataclass
@dataclasses.dataclass(frozen=True)
class Episode:
    """One task as a model meets it. With a leading axis on every array, a batch of tasks.

    Attributes:
        context: The readings that the model conditions on.
        targets: The readings that it must predict. They never include the context.
        knowledge: What else is known about the task.

    Examples:
        >>> import informed_np as inp
        >>> knowledge = inp.Knowledge.of(inp.Schema.numbers("slope"), {"slope": 1.0})
        >>> episode = inp.Episode(inp.Points.of([0.0], [0.1]), inp.Points.of([1.0, 2.0], [0.9, 2.1]), knowledge)
        >>> episode.targets.y.shape
        (2, 1)
    """

    context: Points
    targets: Points
    knowledge: Knowledge

    def showing(self, flags: Bool[ArrayLike, "..."], n: Int[ArrayLike, ""]) -> Self:
        """The same task with only the flagged knowledge fields and the first `n` context points."""
        return type(self)(self.context.first(n), self.targets, self.knowledge.keep(flags))

    def __getitem__(self, index: Any) -> Self:
        """Index the batch of tasks."""
        return jax.tree.map(lambda a: a[index], self)


@dataclasses.dataclass(frozen=True)
class Layout:
    """The dimensions of a family of tasks, which a model needs in order to be built.

    Attributes:
        schema: The knowledge fields that a task can have.
        inputs: The number of x columns.
        outputs: The number of y columns.

    Examples:
        >>> import informed_np as inp
        >>> layout = inp.Layout(inp.Schema.numbers("dose"), outputs=2)
        >>> layout.schema.names, layout.inputs, layout.outputs
        (('dose',), 1, 2)
    """

    schema: Schema = dataclasses.field(default_factory=Schema)
    inputs: int = 1
    outputs: int = 1
