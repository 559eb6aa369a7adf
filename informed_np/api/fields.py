"""A knowledge column: what kind it is, what training saw of it, and its map to a model's field."""

import dataclasses
from collections.abc import Sequence
from typing import Self

import numpy as np
import pandas as pd
from jaxtyping import Float, Int

from informed_np.core.errors import some, warn
from informed_np.core.knowledge import Field, Knowledge, Schema
from informed_np.core.units import snap
from informed_np.data.cells import Spelling, distinct, is_missing
from informed_np.data.kinds import QUANTITIES, Values, guess_kind, in_words, parse
from informed_np.data.tables import Table
from informed_np.data.task_ids import label_key

KINDS = (*QUANTITIES, "category")
MOST_LEVELS = 64
Known = Float[np.ndarray, "tasks fields"]  # A quantity in the user's units or a level's index. NaN is missing.


@dataclasses.dataclass(frozen=True)
class FieldColumn:
    """`used` says that the learner was given it, and `in_readings` that a table of readings may supply it.

    It may not if training's readings had another column of that name, such as an hourly value beside the daily one.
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
        cls,
        table: Table,
        name: str,
        kind: str | None,
        row_task: Int[np.ndarray, " rows"],
        tasks: int,
        spelling: Spelling,
    ) -> tuple[Self, Values]:
        """The field and its value for each task. Rows whose task is −1 play no part."""
        table, row_task = table.only(row_task >= 0), row_task[row_task >= 0]
        cells = table.column(name)
        field = cls(str(cells.name), kind or guess_kind(cells, spelling) or "category")
        if field.kind == "category":
            field = dataclasses.replace(field, levels=_levels(cells, row_task, spelling))
        values = field.read(table, row_task, tasks, spelling, fitting=True)
        seen = np.sort(values[~np.isnan(values)])
        if len(seen):
            scale = seen.std() if seen[0] < seen[-1] else 1.0
            field = dataclasses.replace(
                field, centre=seen.mean(), scale=scale, low=seen[0], high=seen[-1], known=len(seen)
            )
        return dataclasses.replace(field, used=bool(field.low < field.high)), values

    def read(
        self, table: Table, row_task: Int[np.ndarray, " rows"], tasks: int, spelling: Spelling, fitting: bool = False
    ) -> Values:
        """The value for each task. A task's rows must agree, though any of them may be empty."""
        cells = table.column(self.name)
        if self.kind == "category":
            each = self._level_indices(cells, spelling, warn_of_new=not fitting)
        else:
            advice = f" For labels, give --kind '{self.name}=category'." * fitting
            each = parse(self.kind, table, cells, spelling, advice)
        given = np.flatnonzero(~np.isnan(each))[::-1]
        values = np.full(tasks, np.nan)
        values[row_task[given]] = each[given]
        if (differs := ~np.isnan(each) & (each != values[row_task])).any():
            table.refuse(
                cells, differs, "differs from an earlier row of the same task. Knowledge has one value a task."
            )
        return values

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

    def encode(self, values: Values) -> Float[np.ndarray, "tasks size"]:
        if self.kind == "category":
            return (values[:, None] == np.arange(len(self.levels))).astype(np.float32)
        # Far outside its training range a network's answer means nothing, and could overflow.
        reach = self.high - self.low
        near = np.clip(values, self.low - reach, self.high + reach)
        return snap(np.nan_to_num((near - self.centre) / self.scale))[:, None]

    def _level_indices(self, cells: pd.Series, spelling: Spelling, warn_of_new: bool) -> Values:
        places, texts = distinct(cells)
        index = {label_key(level): place for place, level in enumerate(self.levels)}
        indices = np.array([index.get(label_key(text), np.nan) for text in texts], float)
        new = texts[np.isnan(indices) & ~_no_label(texts, spelling)]
        if warn_of_new and len(new):
            warn(f"{some(new)} is a new category of {self.name!r}, so it counts as unknown. Training saw {self.span}.")
        return indices[places]


def to_knowledge(fields: Sequence[FieldColumn], known: Known, only_used: bool) -> Knowledge:
    """A batch of knowledge, as NumPy arrays."""
    chosen = [place for place, field in enumerate(fields) if field.used or not only_used]
    parts = [np.zeros((len(known), 0), np.float32), *(fields[f].encode(known[:, f]) for f in chosen)]
    return Knowledge(np.hstack(parts), ~np.isnan(known[:, chosen]), Schema(tuple(fields[f].encoding for f in chosen)))  # type: ignore[arg-type]


def _no_label(texts: pd.Series, spelling: Spelling) -> np.ndarray:
    """As in "treatment: none", that word is a label like any other."""
    return is_missing(texts, spelling) & np.array(
        [text.casefold() != "none" or text in spelling.missing for text in texts]
    )


def _levels(cells: pd.Series, row_task: np.ndarray, spelling: Spelling) -> tuple[str, ...]:
    """The commonest labels, each in its first spelling."""
    places, texts = distinct(cells)
    keys = texts.map(label_key).mask(_no_label(texts, spelling))
    counts = pd.Series(row_task).groupby(keys.to_numpy()[places]).nunique().sort_values(ascending=False, kind="stable")
    if len(counts) > MOST_LEVELS:
        warn(f"{cells.name!r} has {len(counts):,} categories. All but the {MOST_LEVELS} commonest count as unknown.")
    spelt = dict(zip(keys[::-1], texts[::-1], strict=True))
    return tuple(spelt[key] for key in sorted(counts.index[:MOST_LEVELS]))
