"""A knowledge column: what training saw of it, and its map to a model's field."""

import dataclasses
from collections.abc import Mapping, Sequence
from typing import Any, Self

import msgspec
import numpy as np
from jaxtyping import Float, Int

from informed_np.core.errors import warn
from informed_np.core.knowledge import Field, Knowledge, Schema
from informed_np.curves.columns.standardisation import quantise
from informed_np.tables.fields import ByTask, FieldReader
from informed_np.tables.parsing.cells import Spelling
from informed_np.tables.table import Table

MOST_LEVELS = 64
# The fields side by side: a number in the user's units, a level's index, or an encoded text. NaN is missing.
FieldValues = Float[np.ndarray, "tasks _columns"]


@dataclasses.dataclass(frozen=True)
class FieldColumn(FieldReader):
    """`known` counts the training tasks that have a value.

    `used` says that the model was given the field, and `in_readings` that a table of readings may supply it. It may not
    if training's readings had another column of that name, such as an hourly value beside the daily one.
    """

    centre: float = 0.0
    scale: float = 1.0
    low: float = 0.0
    high: float = 0.0
    known: int = 0
    in_readings: bool = True
    used: bool = True

    @classmethod
    def of(cls, reader: FieldReader, values: ByTask) -> tuple[Self, FieldValues]:
        """The field and its values, without the rarest of too many levels."""
        if (count := len(reader.levels)) > MOST_LEVELS:
            warn(f"{reader.name!r} has {count:,} categories. All but the {MOST_LEVELS} commonest count as unknown.")
            codes = np.nan_to_num(values, nan=count).astype(int)
            kept = np.sort(np.argsort(-np.bincount(codes, minlength=count)[:count], kind="stable")[:MOST_LEVELS])
            renumbered = np.full(count + 1, np.nan)
            renumbered[kept] = range(MOST_LEVELS)
            reader, values = (
                dataclasses.replace(reader, levels=tuple(reader.levels[i] for i in kept)),
                renumbered[codes],
            )
        return cls(**vars(reader)).with_statistics(values[:, None]), values[:, None]

    def with_statistics(self, values: FieldValues) -> Self:
        """A copy with the mean, scale and range of these values. It is used if they vary."""
        seen = np.sort(values[~np.isnan(values)])
        if not len(seen):
            return dataclasses.replace(self, used=False)
        varies = bool(seen[0] < seen[-1])
        spread = {"centre": seen.mean(), "scale": seen.std() if varies else 1.0, "low": seen[0], "high": seen[-1]}
        return dataclasses.replace(self, **spread, known=len(seen), used=varies)

    def read(self, table: Table, row_task: Int[np.ndarray, " rows"], tasks: int, spelling: Spelling) -> FieldValues:
        """The value for each task."""
        return self.values(table, row_task, tasks, spelling)[:, None]

    @property
    def width(self) -> int:
        """Its columns of `FieldValues`."""
        return 1

    @property
    def varies(self) -> bool:
        return bool(self.low < self.high)

    @property
    def encoding(self) -> Field:
        return Field(self.name, "category", len(self.levels)) if self.kind == "category" else Field(self.name)

    @property
    def span(self) -> str:
        return self.between(self.low, self.high) if self.known else "always empty"

    def encode(self, values: FieldValues) -> Float[np.ndarray, "tasks size"]:
        if self.kind == "category":
            return (values == np.arange(len(self.levels))).astype(np.float32)
        # Far outside its training range a network's answer means nothing, and could overflow.
        extent = self.high - self.low
        clipped = np.clip(values, self.low - extent, self.high + extent)
        return quantise(np.nan_to_num((clipped - self.centre) / self.scale))

    def distance(self, values: Float[np.ndarray, "1 _columns"], others: FieldValues) -> Float[np.ndarray, " tasks"]:
        """Squared, and about 2 between unrelated tasks."""
        return ((self.encode(others) - self.encode(values)) ** 2).sum(axis=1)

    def stored(self) -> tuple[dict[str, Any], dict[str, np.ndarray]]:
        """For a model folder: JSON, and any arrays."""
        return dataclasses.asdict(self), {}

    @classmethod
    def restored(cls, record: dict[str, Any], arrays: Mapping[str, np.ndarray]) -> Self:
        return msgspec.convert(record, cls)


def unknown(fields: Sequence[FieldColumn], tasks: int) -> FieldValues:
    return np.full((tasks, sum(field.width for field in fields)), np.nan)


def by_field(fields: Sequence[FieldColumn], known: FieldValues) -> list[tuple[FieldColumn, FieldValues]]:
    """Each field with a view of its columns, so that writing to that fills `known`."""
    return list(zip(fields, np.hsplit(known, np.cumsum([field.width for field in fields], dtype=int)), strict=False))


def to_knowledge(fields: Sequence[FieldColumn], known: FieldValues, only_used: bool) -> Knowledge:
    """A batch of knowledge, as NumPy arrays."""
    chosen = [(field, view) for field, view in by_field(fields, known) if field.used or not only_used]
    values = np.hstack([np.zeros((len(known), 0), np.float32), *(field.encode(view) for field, view in chosen)])
    present = ~np.isnan(np.hstack([known[:, :0], *(view[:, :1] for _, view in chosen)]))
    return Knowledge(values, present, Schema(tuple(field.encoding for field, _ in chosen)))  # type: ignore[arg-type]
