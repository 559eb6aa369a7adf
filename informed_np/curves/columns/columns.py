"""What a fitted model knows of the user's columns, and their readings as the arrays that it works on."""

import dataclasses
import json
import os
from collections.abc import Sequence
from typing import Any, Self

import msgspec
import numpy as np
import pandas as pd
from jaxtyping import Bool, Float, Int

from informed_np.core.episode import Layout, Points
from informed_np.core.errors import InputError, check_choice, some
from informed_np.core.knowledge import Schema
from informed_np.curves.columns.axes import Axis
from informed_np.curves.columns.events import EventsColumn, as_table, timing
from informed_np.curves.columns.fields import FieldColumn, FieldValues, to_knowledge
from informed_np.curves.columns.inputs import InputColumn, InputValues
from informed_np.curves.columns.kinds_of_y import check_stated
from informed_np.curves.columns.standardisation import Standardiser, quantise
from informed_np.curves.columns.text_fields import TextColumn
from informed_np.models.empirical.pieces import PointColumns
from informed_np.tables.choices import Choices
from informed_np.tables.events import Events
from informed_np.tables.fields import KINDS
from informed_np.tables.layouts.long_table import LongTable, read_long
from informed_np.tables.layouts.roles import Roles
from informed_np.tables.parsing.kinds import in_words
from informed_np.tables.readings import Readings, read_readings
from informed_np.tables.table import Source
from informed_np.tasks.ragged import Ragged

_NAMED = 5
FARTHEST = 1e4  # Standard deviations from the training mean, past which float32 can't weigh a reading.


@dataclasses.dataclass(frozen=True)
class Columns:
    task: str
    axes: tuple[Axis, ...]
    outputs: tuple[str, ...]
    units: Standardiser
    fields: tuple[FieldColumn, ...]
    choices: Choices = dataclasses.field(default_factory=Choices)
    output_units: tuple[str, ...] = ()
    inputs: tuple[InputColumn, ...] = ()
    events: EventsColumn | None = None

    @classmethod
    def restored(cls, content: dict[str, Any], arrays: dict[str, np.ndarray]) -> Self:
        """The inverse of `stored`. It raises if a key is missing or has the wrong type, or if the parts disagree."""

        def field(index: int, record: dict[str, Any]) -> FieldColumn:
            named = {name.removeprefix(f"field/{index}/"): values for name, values in arrays.items()}
            return (TextColumn if record["kind"] == "text" else FieldColumn).restored(record, named)

        fields = tuple(field(index, record) for index, record in enumerate(content["fields"]))
        columns = dataclasses.replace(msgspec.convert(content | {"fields": []}, cls, strict=False), fields=fields)
        if json.loads(json.dumps(columns.stored()[0])) != content:  # Or a default would stand in for a lost key.
            raise ValueError("a column has lost or gained a key")
        for axis in columns.axes:
            if not (len(axis.places) == len(axis.knots) > 1 and (np.diff([axis.knots, axis.places]) > 0).all()):
                raise ValueError(f"the knots of {axis.name!r} don't rise in pairs")
        for column in fields:
            check_choice("kind of field", column.kind, KINDS)
        if not columns.task or len(columns.output_units) not in (0, len(columns.outputs)):
            raise ValueError("the task has no name, or the outputs and their units differ in number")
        bends = [axis.bend for axis in columns.axes] + [column.bend for column in fields]
        widths = [bend.width for bend in bends if bend]
        spans = [span for column in fields for span in (column.scale, *column.cycles)]
        widths += [kind.bend[2] for kind in columns.units.kinds if kind.bend] + [each.scale for each in columns.inputs]
        if not all(scale > 0 for scale in (*columns.units.scale, *widths, *spans)):
            raise ValueError("a scale is not positive")
        return columns

    def stored(self) -> tuple[dict[str, Any], dict[str, np.ndarray]]:
        """For a model folder: JSON, and the arrays of the text fields."""
        fields = [field.stored() for field in self.fields]
        content = dataclasses.asdict(dataclasses.replace(self, fields=())) | {"fields": [field[0] for field in fields]}
        return content, {f"field/{i}/{name}": a for i, (_, arrays) in enumerate(fields) for name, a in arrays.items()}

    def with_encoder(self, source: str | os.PathLike[str]) -> Self:
        fields = tuple(field.with_encoder(source) if isinstance(field, TextColumn) else field for field in self.fields)
        return dataclasses.replace(self, fields=fields)

    @property
    def names(self) -> list[str]:
        others = [field.name for field in self.fields] + [column.name for column in self.inputs]
        return [self.task, *(axis.name for axis in self.axes), *self.outputs, *others]

    @property
    def of_points(self) -> PointColumns:
        return PointColumns(len(self.axes), sum(column.size for column in self.inputs))

    @property
    def layout(self) -> Layout:
        return Layout(
            Schema(tuple(field.encoding for field in self.fields if field.used)), len(self.axes), len(self.outputs)
        )

    def find_readings(self, source: Source, role: str, choices: Choices, excluded: Sequence[object] = ()) -> LongTable:
        """A source in any layout, as a long table with the model's columns. Without the task's, it is of one task."""
        x, fields = tuple(axis.name for axis in self.axes), tuple(field.name for field in self.fields)
        inputs = tuple(column.name for column in self.inputs)
        roles = Roles(self.task, x, self.outputs, (*fields, *inputs), choices.filtered, of_model=True, inputs=inputs)
        return read_long(source, role, roles, choices, excluded)

    def find_tasks(self, source: Source, role: str, choices: Choices, excluded: Sequence[object] = ()) -> LongTable:
        """Whole curves, which must say whose they are."""
        long = self.find_readings(source, role, choices, excluded)
        long.table.column(self.task)
        return long

    def read(self, long: LongTable, choices: Choices) -> Readings:
        unit = None if self.events is None else self.events.unit
        readings = read_readings(
            long, choices, self.axes, self.output_units, positive=self.units.log, inputs=self.inputs, amount_unit=unit
        )
        check_stated(readings, self.outputs, self.units.kinds)
        far = np.abs(self.units.standardise(readings.y)) > FARTHEST
        if far.any():
            row, output = np.argwhere(far)[0]
            raise InputError(
                f"In {long.table.name}, column {self.outputs[output]!r}: {readings.y[row, output]:g} is more than "
                f"{FARTHEST:,.0f} standard deviations from the training readings. Are the units the same?"
            )
        return readings

    def name_readings(
        self,
        chosen: Bool[np.ndarray, "readings outputs"],
        ids: pd.Index | None,
        task: Int[np.ndarray, " readings"],
        x: np.ndarray,
        y: np.ndarray,
    ) -> str:
        """The first few, for a message."""
        rows, outputs = np.nonzero(chosen)
        named = []
        for row, output in zip(rows[:_NAMED], outputs, strict=False):
            place = ", ".join(
                f"{axis.name} {in_words(axis.shown_as, at)}" for axis, at in zip(self.axes, x[row], strict=True)
            )
            whose = "" if ids is None else f" of {self.task} {some([ids[task[row]]])}"
            named.append(f"{self.outputs[output]} {y[row, output]:.6g} at {place}{whose}")
        return "; ".join(named) + (f"; and {len(rows) - _NAMED:,} more" if len(rows) > _NAMED else "")

    def standard_x(self, x: Float[np.ndarray, "rows inputs"]) -> Float[np.ndarray, "rows inputs"]:
        return np.column_stack([axis.standardise(values) for axis, values in zip(self.axes, x.T, strict=True)])

    def points(
        self,
        task: Int[np.ndarray, " rows"],
        x: Float[np.ndarray, "rows inputs"],
        inputs: InputValues | None,
        events: Events | None,
    ) -> Float[np.ndarray, "rows columns"]:
        """The standardised x, and then any inputs and each row's place among any events."""
        parts = [self.standard_x(x)]
        if inputs is not None:
            parts += [column.encode(values) for column, values in zip(self.inputs, inputs.T, strict=True)]
        return np.hstack(parts if events is None else [*parts, timing(events, task, x[:, 0])])

    def ragged(
        self,
        task: Int[np.ndarray, " readings"],
        x: Float[np.ndarray, "readings inputs"],
        y: Float[np.ndarray, "readings outputs"],
        known: FieldValues,
        only_used: bool = True,
        *,
        sides: Int[np.ndarray, "readings outputs"] | None = None,
        inputs: Float[np.ndarray, "readings input_columns"] | None = None,
        events: Events | None = None,
    ) -> Ragged:
        """As NumPy arrays, with a task for each row of `known`. Without `sides`, every reading counts as exact."""
        order, counts = row_order(task, x, y), np.bincount(task, minlength=len(known))
        standard, slack = self.units.standardise(y[order]), None if sides is None else self.units.slack(y, sides)[order]
        seen = quantise(np.nan_to_num(standard)), ~np.isnan(standard), slack if np.any(slack) else None
        points = Points(self.points(task, x, inputs, events)[order], *seen)  # type: ignore[arg-type]
        knowledge, table = to_knowledge(self.fields, known, only_used), None if events is None else as_table(events)
        return Ragged(points, np.cumsum(counts) - counts, counts, knowledge, table)  # type: ignore[arg-type]


def row_order(
    task: Int[np.ndarray, " readings"],
    x: Float[np.ndarray, "readings inputs"],
    y: Float[np.ndarray, "readings outputs"],
) -> Int[np.ndarray, " readings"]:
    """In which a model gets the readings, so that their order in a file has no effect."""
    return np.lexsort((*y.T, *x.T[::-1], task))
