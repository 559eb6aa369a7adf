"""A knowledge column: what training saw of it, and its map to a model's field."""

import dataclasses
from collections.abc import Mapping, Sequence
from statistics import NormalDist
from typing import Any, Self

import msgspec
import numpy as np
from jaxtyping import Float, Int

from informed_np.core.errors import warn
from informed_np.core.knowledge import Field, Knowledge, Schema
from informed_np.curves.columns.bend import Bend
from informed_np.curves.columns.standardisation import quantise
from informed_np.tables.fields import ByTask, FieldReader
from informed_np.tables.parsing.cells import Spelling
from informed_np.tables.table import Table

MOST_LEVELS = 1000
_MOST_CELLS = 64_000_000  # Tasks times levels. Very many tasks get fewer levels, but never fewer than 64.
_YEAR, _WEEK, _DAY = 365.2425, 7.0, 24.0
_CYCLES = {"date": (_YEAR, _WEEK), "day_of_year": (_YEAR,), "time": (_DAY,)}
# The fields side by side: a number in the user's units, a level's index, or an encoded text. NaN is missing.
FieldValues = Float[np.ndarray, "tasks _columns"]


@dataclasses.dataclass(frozen=True)
class FieldColumn(FieldReader):
    """`known` counts the training tasks that have a value.

    `used` says that the model was given the field, and `in_readings` that a table of readings may supply it. It may not
    if training's readings had another column of that name, such as an hourly value beside the daily one.

    A number is given standardised. If it is skewed it is also given after a `bend`, since either may be the one that
    acts evenly, and a date or a time is also given as its phase in any `cycles`.
    """

    centre: float = 0.0
    scale: float = 1.0
    low: float = 0.0
    high: float = 0.0
    known: int = 0
    in_readings: bool = True
    used: bool = True
    bend: Bend | None = None
    cycles: tuple[float, ...] = ()

    @classmethod
    def of(cls, reader: FieldReader, values: ByTask) -> tuple[Self, FieldValues]:
        """The field and its values, without the rarest of too many levels."""
        count, most = len(reader.levels), min(MOST_LEVELS, max(_MOST_CELLS // len(values), 64))
        if count > most:
            warn(f"{reader.name!r} has {count:,} categories. All but the {most:,} commonest count as unknown.")
            codes = np.nan_to_num(values, nan=count).astype(int)
            kept = np.sort(np.argsort(-np.bincount(codes, minlength=count)[:count], kind="stable")[:most])
            renumbered = np.full(count + 1, np.nan)
            renumbered[kept] = range(most)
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
        bend = None if self.kind == "category" else Bend.evening(seen, np.vectorize(NormalDist().inv_cdf))
        spread = {"centre": seen.mean(), "scale": seen.std() if varies else 1.0, "low": seen[0], "high": seen[-1]}
        cycles = tuple(period for period in _CYCLES.get(self.kind, ()) if seen[-1] - seen[0] > period / 2)
        return dataclasses.replace(self, **spread, known=len(seen), used=varies, bend=bend, cycles=cycles)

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
        if self.kind == "category":
            return Field(self.name, "category", len(self.levels))
        size = (1 if self.bend is None else 2) + 2 * len(self.cycles)
        return Field(self.name, "vector", size) if size > 1 else Field(self.name)

    @property
    def span(self) -> str:
        return self.between(self.low, self.high) if self.known else "always empty"

    def encode(self, values: FieldValues) -> Float[np.ndarray, "tasks size"]:
        if self.kind == "category":
            return (values == np.arange(len(self.levels))).astype(np.float32)
        # Far outside its training range a model's answer means nothing, and could overflow.
        extent = self.high - self.low
        forms = [(np.clip(values, self.low - extent, self.high + extent) - self.centre) / self.scale]
        if self.bend is not None:
            low, high = self.bend(np.array([self.low, self.high]))
            forms.append(2 * np.clip((2 * self.bend(values) - low - high) / (high - low), -3, 3))
        phases = 2 * np.pi * values / np.array(self.cycles)
        return quantise(np.nan_to_num(np.hstack([*forms, 2**0.5 * np.sin(phases), 2**0.5 * np.cos(phases)])))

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
