"""`read`, and the tidy tables that it returns."""

import functools
import os
from collections.abc import Mapping, Sequence
from pathlib import Path
from typing import TYPE_CHECKING

import numpy as np
import pandas as pd

from informed_np.curves.reading.account import account, unused_columns
from informed_np.curves.reading.roles import columns_table, row, x_row
from informed_np.tables.censoring import SUFFIX
from informed_np.tables.choices import Censored, Choices, Names, Where
from informed_np.tables.events import Events
from informed_np.tables.fields import FieldReader
from informed_np.tables.inputs import InputReader
from informed_np.tables.parsing.cells import Spelling, distinct, is_missing, matches
from informed_np.tables.parsing.numbers import Values, with_either_mark
from informed_np.tables.table import Source
from informed_np.tables.tidy import Tidy, read_tidy

if TYPE_CHECKING:
    from matplotlib.figure import Figure


class Tables:
    """What `read` returns. Times and durations are in hours, and dates are dates.

    Examples:
        >>> import informed_np as inp
        >>> tables = inp.read({"hour": [0, 3, 6], "A1": [0.1, 0.2, 0.4], "A2": [0.1, 0.3, 0.7]}, y="od")
        >>> list(tables.readings.columns), list(tables.knowledge.well)
        (['well', 'hour', 'od'], ['A1', 'A2'])
        >>> len(tables.events), len(tables.left_out)
        (0, 0)
        >>> tables.info().splitlines()[0]
        'Read the readings, with a column for each task.'
        >>> figure = tables.plot("curves.png")
    """

    def __init__(self, tidy: Tidy) -> None:
        self._tidy = tidy

    @functools.cached_property
    def readings(self) -> pd.DataFrame:
        """A row for each reading: the task, each x, each y, and then the other columns.

        A y with censored readings has a column such as `od_censored`: −1 if the truth is below it, and 1 if above.
        """
        tidy, readings = self._tidy, self._tidy.readings
        columns = self._task_and_x(readings.task, readings.x) | dict(zip(tidy.outputs, readings.y.T, strict=True))
        in_readings = [field for field in tidy.fields if field.table is readings.table]
        columns |= {field.reader.name: _labelled(field.reader, field.values)[readings.task] for field in in_readings}
        inputs = zip(readings.input_readers, readings.inputs.T, strict=True)
        columns |= {reader.name: _labelled(reader, values) for reader, values in inputs}
        rest = {name: _typed(readings.table.cells[name].iloc[readings.row]) for name in unused_columns(tidy)}
        sides = zip(tidy.outputs, readings.sides.T, strict=True)
        return pd.DataFrame(columns | rest | {name + SUFFIX: side.astype(int) for name, side in sides if side.any()})

    @functools.cached_property
    def knowledge(self) -> pd.DataFrame:
        """A row for each task: its id, and then each field."""
        tidy = self._tidy
        tasks = np.unique(tidy.readings.task)
        fields = {field.reader.name: _labelled(field.reader, field.values)[tasks] for field in tidy.fields}
        return pd.DataFrame({tidy.task: tidy.readings.ids.to_numpy()[tasks]} | fields)

    @functools.cached_property
    def events(self) -> pd.DataFrame:
        """A row for each event, with repeats written out: the task, the first x, `amount` and `duration`."""
        events = self._tidy.events or Events.none()
        placed = self._task_and_x(events.task, events.x[:, None])
        return pd.DataFrame(placed | {"amount": events.amount, "duration": events.duration})

    @functools.cached_property
    def left_out(self) -> pd.DataFrame:
        """A row for each row or column that was left out: its `source`, its `row` or `column`, and the `reason`."""
        entries = [
            (note.source, number, column, note.text)
            for note in self._tidy.notes
            for number, column in (
                *((number, None) for number in note.rows),
                *((None, column) for column in note.columns),
            )
        ]
        return pd.DataFrame(entries, columns=["source", "row", "column", "reason"]).astype({"row": "Int64"})

    @property
    def columns(self) -> pd.DataFrame:
        """A row for each column: its `name`, `role`, `kind`, `unit`, `low`, `high`, `levels` and `since_start`.

        The roles are task, x, y, input, event, field and unused.
        """
        tidy, readings = self._tidy, self._tidy.readings
        rows = [row(tidy.task, "task")]
        rows += [x_row(c, x) for c, x in zip(readings.x_columns, readings.x.T, strict=True)]
        rows += [
            row(n, "y", "number", u, y) for n, u, y in zip(tidy.outputs, readings.y_units, readings.y.T, strict=True)
        ]
        inputs = zip(readings.input_readers, readings.inputs.T, strict=True)
        rows += [row(c.name, "input", c.kind, c.unit, values, c.levels) for c, values in inputs]
        rows += [row("amount", "event", "number", tidy.events.unit, tidy.events.amount)] if tidy.events else []
        rows += [row(c.name, "field", c.kind, c.unit, values, c.levels) for c, values, *_ in tidy.fields]
        return columns_table(rows + [row(name, "unused") for name in unused_columns(tidy)])

    def info(self) -> str:
        """How each column was read, and what was left out, in words."""
        return account(self._tidy)

    def plot(self, path: str | os.PathLike[str] | None = None) -> "Figure":
        """The curves, with a panel for each y, coloured by the first field or by task.

        Args:
            path: Save the figure there. Without it, the result is a pyplot figure, ready to show.
        """
        from informed_np.curves.reading.figure import curves_figure  # Matplotlib is slow to import.
        from informed_np.report.style import shown_or_saved

        return shown_or_saved(functools.partial(curves_figure, self._tidy), None if path is None else Path(path))

    def __repr__(self) -> str:
        readings = self._tidy.readings
        return f"<Tables of {len(np.unique(readings.task)):,} task(s) and {len(readings.task):,} reading(s)>"

    def _task_and_x(self, task: np.ndarray, x: np.ndarray) -> dict[str, np.ndarray]:
        readings = self._tidy.readings
        columns = {axis.name: _shown(axis.shown_as, each) for axis, each in zip(readings.x_columns, x.T, strict=False)}
        return {self._tidy.task: readings.ids.to_numpy()[task]} | columns


def read(
    readings: Source,
    *,
    task: Names = None,
    x: Names = None,
    y: Names = None,
    knowledge: Source | None = None,
    fields: Names = None,
    kinds: Mapping[str, str] | None = None,
    missing: object | Sequence[object] = (),
    decimal: str | None = None,
    date_order: str | None = None,
    layout: str | None = None,
    block: object = None,
    where: Where = None,
    since_start: bool = False,
    first_value: Names = None,
    censored: Censored = (),
    inputs: Names = None,
    events: Source | None = None,
) -> Tables:
    """Read curves and knowledge as `fit` does, and say how, with no training.

    Args:
        readings: The path of a text table, a workbook, a Parquet file or a folder of those, or a list of paths. Or a
            dict of columns, or a pandas, Polars, Arrow or xarray table. A task may have many rows, one row, one
            column or one file.
        task: The column of task ids, or several. Of several files, `file` is each one's name.
        x, y: One column or several. These and `task` are optional where the table shows them. Where its layout has no
            such column, they name the one that is made.
        knowledge: A table with a row for each task, or a plate map. Any cell may be empty.
        fields: The knowledge columns, from `knowledge`, or from `readings` if they are constant within each task.
            By default, every column of `knowledge`.
        kinds: For an x column or a field: number, time, duration, minutes (as in 50:00), date, day_of_year or ratio
            (as in 1:100), or for a field also category or text. For an input: number or category.
        missing: Values that mark a gap, such as -999.
        decimal: point or comma, for a file in which 1,234 could be either.
        date_order: dmy, mdy or ymd, for a file in which 01/02/2024 could be either.
        layout: long, rows or columns: whether a task has many rows, one row or one column. Only needed in doubt.
        block: Of a file with several tables, the sheet, title or number of one, a list of those, or all.
        where: The rows to read: a dict of each column's value or values, or texts such as `read=OD600` and `hour<=24`.
        since_start: Count x, or the first of several, from each task's first reading. Times and dates become hours.
        first_value: Columns of the readings that change within a task. Their earliest values become fields.
        censored: Marks for readings beyond a limit: texts such as `BLQ=<0.05`, or a dict such as `{"OVRFLW": ">2"}`.
            A cell such as `<1.5` needs none.
        inputs: Columns of the readings that change along a curve and are known, such as the temperature.
        events: A table of events such as doses: the task, x, `amount` and optionally `duration`. NONMEM's dose rows
            among the readings are events too.

    Raises:
        InputError: If a table is wrong, or can be read two ways. The message says where, and what settles it.

    Examples:
        >>> import informed_np as inp
        >>> example = inp.example_tables(12)
        >>> inp.read(example["readings"], knowledge=example["facts"]).knowledge.shape
        (12, 5)
    """
    choices = Choices.of(missing, censored, decimal, date_order, layout, block, where, first_value)
    tidy = read_tidy(readings, task, x, y, knowledge, fields, kinds, choices, since_start, inputs=inputs, events=events)
    return Tables(tidy)


def _shown(kind: str, values: Values) -> np.ndarray:
    return np.round(values * 86_400_000).astype("datetime64[ms]") if kind == "date" else values


def _labelled(reader: FieldReader | InputReader, values: Values) -> np.ndarray:
    if reader.kind not in ("category", "text"):
        return _shown(reader.kind, values)
    return np.array([*reader.levels, None], object)[np.nan_to_num(values, nan=-1).astype(int)]


def _typed(cells: pd.Series) -> np.ndarray | pd.api.extensions.ExtensionArray:
    """A column that nothing reads: numbers if it has only plain ones, and otherwise its text."""
    if cells.dtype.kind != "O":
        return cells.array
    codes, texts = distinct(cells)
    present, numbers = ~is_missing(texts, Spelling()), with_either_mark(texts)
    is_plain = not np.isnan(numbers[present]).any() and not matches(texts, r"^0\d|^[1-9]\d{0,2},\d{3}$|^\d{16,}$").any()
    return (numbers if is_plain and present.any() else texts.to_numpy())[codes]
