"""What an expert knows about one task: named fields, any of which may be absent."""

import dataclasses
from collections.abc import Iterable, Mapping
from typing import Any, Literal, Self

import chex
import jax
import jax.numpy as jnp
import numpy as np
from jaxtyping import Array, ArrayLike, Bool, Float, Int, Shaped

from informed_np.core.errors import InputError, check_choice
from informed_np.core.text_layout import TextLayout


@dataclasses.dataclass(frozen=True)
class Field:
    """One named fact about a task.

    Attributes:
        name: How the field is referred to.
        kind: A number has size 1, and a category is one-hot over `size` levels. A text is laid out as `text` says.
            Tokens are a text's token ids plus one, padded with zeros, for `Tuned` to encode.
        size: How many values it takes up.
        centre, scale: A typical value and a typical spread, by which networks standardise it.
        text: The layout of a text's values. Only `fit` sets it.

    Examples:
        >>> import informed_np as inp
        >>> fields = inp.Field("dose", centre=50.0, scale=20.0), inp.Field("diet", "category", size=3)
        >>> inp.Schema(fields).width
        4
    """

    name: str
    kind: Literal["number", "category", "vector", "text", "tokens"] = "number"
    size: int = 1
    centre: float = 0.0
    scale: float = 1.0
    text: TextLayout | None = None


@dataclasses.dataclass(frozen=True)
class Schema:
    """The fields that a family of tasks can have. Static under `jit`.

    Attributes:
        fields: In the order of `Knowledge.values`.

    Examples:
        >>> import informed_np as inp
        >>> schema = inp.Schema.numbers("slope", "offset")
        >>> schema.names, schema.width
        (('slope', 'offset'), 2)
    """

    fields: tuple[Field, ...] = ()

    @classmethod
    def numbers(cls, *names: str) -> Self:
        """A schema with one numeric field for each name."""
        return cls(tuple(Field(name) for name in names))

    @property
    def names(self) -> tuple[str, ...]:
        return tuple(field.name for field in self.fields)

    @property
    def width(self) -> int:
        return sum(field.size for field in self.fields)

    @property
    def owners(self) -> Int[np.ndarray, " width"]:
        """The index of the field that each entry of `Knowledge.values` belongs to."""
        return np.array([i for i, field in enumerate(self.fields) for _ in range(field.size)], dtype=int)

    def split(self, values: Shaped[Any, "*batch width"]) -> list[Shaped[Any, "*batch _size"]]:
        """Each field's part of the values."""
        ends = np.cumsum([field.size for field in self.fields], dtype=int)
        return [values[..., end - field.size : end] for field, end in zip(self.fields, ends, strict=True)]

    def flags(self, names: Iterable[str]) -> Bool[np.ndarray, " fields"]:
        """True for each of the named fields."""
        chosen = list(names)
        for name in chosen:
            check_choice("knowledge field", name, self.names)
        return np.array([name in chosen for name in self.names], dtype=bool)


@jax.tree_util.register_dataclass
@dataclasses.dataclass(frozen=True)
class Knowledge:
    """What is known about one task besides its readings. A missing field and a masked one are the same.

    Attributes:
        values: The fields' values, concatenated.
        present: True for each field that is known.
        schema: The fields.

    Examples:
        >>> import informed_np as inp
        >>> knowledge = inp.Knowledge.of(inp.Schema.numbers("slope", "offset"), {"offset": 2.0})
        >>> knowledge.values.tolist(), knowledge.present.tolist()
        ([0.0, 2.0], [False, True])
        >>> knowledge.keep(False).values.tolist()
        [0.0, 0.0]
    """

    values: Float[Array, "*batch width"]
    present: Bool[Array, "*batch fields"]
    schema: Schema = dataclasses.field(metadata={"static": True})

    @classmethod
    def of(cls, schema: Schema, given: Mapping[str, ArrayLike] | None = None) -> Self:
        """Knowledge of one task with the given fields present. A category is given by its index."""
        given = given or {}
        present = schema.flags(given)
        parts = [np.zeros(0)]
        for field in schema.fields:
            parts.append(_encode(field, given[field.name]) if field.name in given else np.zeros(field.size))
        return cls(jnp.asarray(np.concatenate(parts), jnp.float32), jnp.asarray(present), schema)

    def keep(self, flags: Bool[ArrayLike, "..."]) -> Self:
        """Hide each field whose flag is false, and erase its value. A single flag applies to all fields."""
        present = self.present & jnp.broadcast_to(flags, self.present.shape)
        values = jnp.where(present[..., self.schema.owners], self.values, 0.0)
        return dataclasses.replace(self, values=values, present=present)

    def visible(self) -> Float[Array, " width"]:
        """One task's values, zero where absent. Models read values only through this, so none can leak."""
        chex.assert_shape([self.values], (self.schema.width,))
        chex.assert_shape([self.present], (len(self.schema.fields),))
        return self.keep(True).values

    def standardised(self) -> Float[Array, " width"]:
        """`visible`, in units of each field's typical spread, and still zero where absent."""
        owners = self.schema.owners
        centre, scale = np.array([(f.centre, f.scale) for f in self.schema.fields]).reshape(-1, 2)[owners].T
        return jnp.where(self.present[owners], (self.visible() - centre) / scale, 0.0)

    def plain(self) -> Self:
        """The same knowledge, with each text reduced to the regressors that a linear model can use."""
        fields = tuple(Field(f.name, "vector", f.text.plain) if f.text else f for f in self.schema.fields)
        kept = [part[: f.size] for f, part in zip(fields, self.schema.split(np.arange(self.schema.width)), strict=True)]
        return type(self)(self.values[..., np.concatenate([np.zeros(0, int), *kept])], self.present, Schema(fields))


def _encode(field: Field, value: ArrayLike) -> Float[np.ndarray, " size"]:
    numbers = np.ravel(np.asarray(value, dtype=float))
    if field.kind == "category":
        check_choice(f"level of {field.name!r}", value, range(field.size))
        return (np.arange(field.size) == numbers).astype(float)
    if numbers.size != field.size or not np.isfinite(numbers).all():
        raise InputError(f"Knowledge field {field.name!r} takes {field.size} finite number(s), not {value}.")
    return numbers
