"""A knowledge column: what kind it is, what training saw of it, and its map to a model's field."""

import dataclasses
from collections.abc import Mapping, Sequence
from typing import Any, Self

import msgspec
import numpy as np
import pandas as pd
from jaxtyping import Float, Int

from informed_np.core.errors import some, warn
from informed_np.core.knowledge import Field, Knowledge, Schema
from informed_np.curves.columns.standardisation import quantise
from informed_np.tables.cells import Spelling, distinct, is_missing
from informed_np.tables.kinds import NUMERIC_KINDS, Values, in_words, parse
from informed_np.tables.table import Table
from informed_np.tables.task_ids import label_key

KINDS = (*NUMERIC_KINDS, "category", "text")
MOST_LEVELS = 64
# The fields side by side: a number in the user's units, a level's index, or an encoded text. NaN is missing.
FieldValues = Float[np.ndarray, "tasks _columns"]


@dataclasses.dataclass(frozen=True)
class FieldColumn:
    """`known` counts the training tasks that have a value.

    `used` says that the model was given the field, and `in_readings` that a table of readings may supply it. It may not
    if training's readings had another column of that name, such as an hourly value beside the daily one.
    """

    name: str
    kind: str
    levels: tuple[str, ...] = ()
    centre: float = 0.0
    scale: float = 1.0
    low: float = 0.0
    high: float = 0.0
    known: int = 0
    in_readings: bool = True
    used: bool = True

    @classmethod
    def learn(
        cls, table: Table, name: str, kind: str, row_task: Int[np.ndarray, " rows"], tasks: int, spelling: Spelling
    ) -> tuple[Self, FieldValues]:
        """The field and its value for each task."""
        cells = table.column(name)
        levels = _levels(cells, row_task, spelling) if kind == "category" else ()
        field = cls(str(cells.name), kind, levels)
        values = field.read(table, row_task, tasks, spelling, fitting=True)
        return field.with_statistics(values), values

    def with_statistics(self, values: FieldValues) -> Self:
        """A copy with the mean, scale and range of these values. It is used if they vary."""
        seen = np.sort(values[~np.isnan(values)])
        if not len(seen):
            return dataclasses.replace(self, used=False)
        varies = bool(seen[0] < seen[-1])
        spread = {"centre": seen.mean(), "scale": seen.std() if varies else 1.0, "low": seen[0], "high": seen[-1]}
        return dataclasses.replace(self, **spread, known=len(seen), used=varies)

    def read(
        self, table: Table, row_task: Int[np.ndarray, " rows"], tasks: int, spelling: Spelling, fitting: bool = False
    ) -> FieldValues:
        """The value for each task."""
        cells = table.column(self.name)
        if self.kind == "category":
            by_row = self._level_indices(cells, spelling, warn_of_new=not fitting)
        else:
            advice = f" For labels, give --kind '{self.name}=category'." if fitting else ""
            by_row = parse(self.kind, table, cells, spelling, advice)
        return one_per_task(table, cells, by_row, row_task, tasks)[:, None]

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
        if not self.known:
            return "always empty"
        if self.kind == "category":
            return some(self.levels, 8)
        return f"{in_words(self.kind, self.low)} to {in_words(self.kind, self.high)}"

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

    def _level_indices(self, cells: pd.Series, spelling: Spelling, warn_of_new: bool) -> Values:
        codes, texts = distinct(cells)
        index = {label_key(level): position for position, level in enumerate(self.levels)}
        indices = np.array([index.get(label_key(text), np.nan) for text in texts], float)
        new = texts[np.isnan(indices) & ~_no_label(texts, spelling)]
        if warn_of_new and len(new):
            warn(f"{some(new)} is a new category of {self.name!r}, so it counts as unknown. Training saw {self.span}.")
        return indices[codes]


def one_per_task(
    table: Table, cells: pd.Series, by_row: Values, row_task: Int[np.ndarray, " rows"], tasks: int
) -> Float[np.ndarray, " tasks"]:
    """A task's rows must agree, though any of them may be empty."""
    given = np.flatnonzero(~np.isnan(by_row))[::-1]
    values = np.full(tasks, np.nan)
    values[row_task[given]] = by_row[given]
    if (differs := ~np.isnan(by_row) & (by_row != values[row_task])).any():
        table.refuse(cells, differs, "differs from an earlier row of the same task. Knowledge has one value a task.")
    return values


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


def _no_label(texts: pd.Series, spelling: Spelling) -> np.ndarray:
    """Which texts are missing. As in "treatment: none", that word is a label like any other."""
    is_none = np.array([text.casefold() == "none" and text not in spelling.missing for text in texts])
    return is_missing(texts, spelling) & ~is_none


def _levels(cells: pd.Series, row_task: np.ndarray, spelling: Spelling) -> tuple[str, ...]:
    """The commonest labels, each in its first spelling."""
    codes, texts = distinct(cells)
    keys = texts.map(label_key).mask(_no_label(texts, spelling))
    counts = pd.Series(row_task).groupby(keys.to_numpy()[codes]).nunique().sort_values(ascending=False, kind="stable")
    if len(counts) > MOST_LEVELS:
        warn(f"{cells.name!r} has {len(counts):,} categories. All but the {MOST_LEVELS} commonest count as unknown.")
    spelt = dict(zip(keys[::-1], texts[::-1], strict=True))
    return tuple(spelt[key] for key in sorted(counts.index[:MOST_LEVELS]))
