"""An x column: how its cells become numbers that tasks can share, across midnight, time zones and starting dates."""

import dataclasses
from typing import Self

import numpy as np
import pandas as pd
from jaxtyping import Int

from informed_np.core.errors import check_choice, warn
from informed_np.tables.names import is_time_name, is_time_unit
from informed_np.tables.parsing.cells import Spelling, distinct, is_missing, sample
from informed_np.tables.parsing.dates import utc_offsets
from informed_np.tables.parsing.durations import hour_of_day, looks_like_time
from informed_np.tables.parsing.kinds import NUMERIC_KINDS, day_of_year, exact_kind, in_words, parse, parse_with_unit
from informed_np.tables.parsing.numbers import Values, parse_quantities, warn_of_new_unit
from informed_np.tables.table import Table

_PERIODS = {"time": 24, "day_of_year": 365}
_ADVICE = " If its row is no reading, leave that out with --where '{}!=TEXT'."
_FIRST_SERIAL_DAY = 10_000


@dataclasses.dataclass(frozen=True)
class XColumn:
    """How an x column is read.

    Attributes:
        unit: Of a number, if its cells or its header had one.
        zone: The offset from UTC, in hours, on whose clock dates are counted.
        cut: If tasks run through midnight or New Year, a value below it is of the next day or year: 02:00 is 26:00.
        since_start: Whether x is counted from each task's first. Times and dates are then in hours.
    """

    name: str
    kind: str
    _: dataclasses.KW_ONLY
    unit: str = ""
    zone: float | None = None
    cut: float | None = None
    since_start: bool = False

    def __post_init__(self) -> None:
        check_choice("kind of x", self.kind, NUMERIC_KINDS)
        if (self.cut is not None and self.kind not in _PERIODS) or abs(self.zone or 0) > 100:
            raise ValueError(f"{self.name!r} has a midnight or a time zone that it can't have")

    @classmethod
    def learn(
        cls,
        table: Table,
        name: str,
        task: Int[np.ndarray, " rows"],
        kind: str | None,
        since_start: bool,
        spelling: Spelling,
    ) -> tuple[Self, Values]:
        """The column, and its values before any start is taken off. Without a `kind`, it is guessed.

        Tasks must share their x. Dates that don't become the time of day or the day of the year, if that helps.
        """
        cells = table.column(name)
        column = cls(name, kind or _guess(table, cells, spelling), since_start=since_start)
        values, unit = parse_with_unit(column.kind, table, cells, spelling, _ADVICE.format(name))
        offsets = column._offsets(table, cells)
        column = dataclasses.replace(column, unit=unit)._at_commonest(offsets)
        known = ~np.isnan(values)
        if column.kind == "date" and kind is None and not since_start and overlap(values[known], task[known]) < 0.5:
            column, values = column._on_a_shared_calendar(values, task)
        values = column._on_one_clock(values, offsets, task)
        if not since_start:
            column = dataclasses.replace(column, cut=_cut(column.kind, values[known], task[known]))
        if column.kind == "time" and not since_start and _runs_past_a_day(values[known], task[known]):
            advice = "If the runs go on past a day, give --since-start"
            warn(f"In {table.name}, {name!r} goes back through midnight and then over the same hours again. {advice}.")
        return column, column._unwrapped(values, task)

    def read(self, table: Table, task: Int[np.ndarray, " rows"], spelling: Spelling) -> Values:
        """Another table's values, before any start is taken off."""
        cells = table.column(self.name)
        values, unit = parse_with_unit(self.kind, table, cells, spelling, unit=self.unit or None)
        if not self.unit:
            warn_of_new_unit(table, self.name, unit)
        return self._unwrapped(self._on_one_clock(values, self._offsets(table, cells), task), task)

    def for_new_tasks(self, table: Table) -> Self:
        """Tasks that count from their own start need not share the model's clock, so they keep that of their table."""
        return self._at_commonest(self._offsets(table, table.column(self.name))) if self.since_start else self

    def elapsed_as_written(self, table: Table, spelling: Spelling) -> Values | None:
        """The hours since the start, if a table gives those in place of dates."""
        cells = table.column(self.name)
        kind = exact_kind(table, cells, spelling) if self.since_start and self.kind == "date" and len(cells) else None
        if kind in (None, "date"):
            return None
        hours = (
            parse_quantities(table, cells, spelling, "h")[0]
            if kind == "number"
            else parse(kind, table, cells, spelling)
        )
        return None if kind == "number" and np.nanmin(hours) >= _FIRST_SERIAL_DAY else hours

    def elapsed(self, values: Values, starts: Values, wraps: bool = True) -> Values:
        """From each row's start. If it `wraps`, a time of day before the start is of the next day."""
        if self.kind == "date":
            return np.round((values - starts) * 86_400, 3) / 3600
        since = np.round(values - starts, 9)
        return np.where((since < 0) & (wraps and self.kind == "time"), since + 24, since)

    def after(self, starts: Values, elapsed: Values) -> Values:
        """The inverse of `elapsed`."""
        return starts + elapsed / (24 if self.kind == "date" else 1)

    @property
    def shown_as(self) -> str:
        """The kind of the values that a model sees."""
        return "number" if self.since_start else self.kind

    @property
    def step_unit(self) -> str:
        """The unit of a difference of the values that a model sees, if it has one."""
        if self.kind in ("number", "ratio"):
            return self.unit
        return "d" if self.kind == "day_of_year" or (self.kind == "date" and not self.since_start) else "h"

    @property
    def is_time(self) -> bool:
        return self.kind not in ("number", "ratio") or is_time_unit(self.unit) or is_time_name(self.name)

    @property
    def label(self) -> str:
        unit = "hours " if self.kind not in ("number", "day_of_year", "ratio") else ""
        return f"{self.name}, {unit}since the start" if self.since_start else self.name

    def describe(self, low: float, high: float) -> str:
        kind = f"{self.kind} in {self.unit}" if self.unit not in ("", self.name.lower()) else self.kind
        kind += (
            self.label.removeprefix(self.name) if self.zone is None or self.since_start else f" at UTC{self.zone:+g}"
        )
        return f"{kind}, {in_words(self.shown_as, low)} to {in_words(self.shown_as, high)}"

    def _on_a_shared_calendar(self, days: Values, task: np.ndarray) -> tuple[Self, Values]:
        ranges = pd.Series(days).groupby(task).agg(["min", "max"]).dropna()
        longest, hours, known = (ranges["max"] - ranges["min"]).max(), hour_of_day(days), ~np.isnan(days)
        overnight = longest < 1 and _cut("time", hours[known], task[known]) is not None
        if overnight or (np.floor(ranges["min"]) == np.floor(ranges["max"])).all():
            return dataclasses.replace(self, kind="time", zone=None), hours
        if longest < 366 and overlap(day_of_year(days[known]), task[known]) >= 0.5:
            return dataclasses.replace(self, kind="day_of_year", zone=None), day_of_year(days)
        return self, days

    def _offsets(self, table: Table, cells: pd.Series) -> Values:
        return utc_offsets(table, cells) if self.kind in ("date", "time") else np.full(len(cells), np.nan)

    def _at_commonest(self, offsets: Values) -> Self:
        has_zone = self.kind == "date" and np.isfinite(offsets).any()
        return dataclasses.replace(self, zone=float(pd.Series(offsets).mode().max())) if has_zone else self

    def _on_one_clock(self, values: Values, offsets: Values, task: np.ndarray) -> Values:
        """So that instants keep their order: dates on the model's clock, and times of day on each task's own."""
        if self.kind not in ("date", "time") or not np.isfinite(offsets).any():
            return values
        if self.kind == "date" and not np.nansum(values % 1):  # Whole days, which a change of clock doesn't move.
            return values
        own = pd.Series(offsets).groupby(task).transform("max").to_numpy()
        shift = np.nan_to_num((own if self.zone is None else self.zone) - offsets)
        return values + shift / (24 if self.kind == "date" else 1)

    def _unwrapped(self, values: Values, task: np.ndarray) -> Values:
        if self.since_start and self.kind == "time":
            known = ~np.isnan(values)
            values = values.copy()
            values[known] += 24 * _midnights(values[known], task[known])
        return values if self.cut is None else np.where(values < self.cut, values + _PERIODS[self.kind], values)


def overlap(values: Values, task: Int[np.ndarray, " rows"]) -> float:
    """The share of the whole range that the longer tasks cover."""
    if not len(values) or not np.ptp(values):
        return 1.0
    first, last = np.full((2, task.max() + 1), [[np.inf], [-np.inf]])
    np.minimum.at(first, task, values)
    np.maximum.at(last, task, values)
    return float(np.quantile((last - first)[last >= first], 0.9) / np.ptp(values))


def _guess(table: Table, cells: pd.Series, spelling: Spelling) -> str:
    kind = exact_kind(table, cells, spelling) or "number"
    if kind == "ratio":
        texts = distinct(sample(cells))[1]
        texts = texts[~is_missing(texts, spelling)]
        if looks_like_time(texts).all():
            if len(texts) > 2 and np.ptp(np.diff(np.unique(parse("time", table, cells, spelling)))) < 1e-9:
                return "time"  # Dilutions step by factors.
            flags = f"Give --kind '{cells.name}=ratio' or --kind '{cells.name}=time'."
            table.refuse(cells, np.ones(len(cells), bool), f"could be a dilution or a time. {flags}")
    return kind


def _midnights(hours: Values, task: np.ndarray) -> Int[np.ndarray, " rows"]:
    """How many midnights each reading follows, if every task's rows are in order. Otherwise none."""
    steps = pd.Series(hours).groupby(task).diff()
    passed = steps < -12
    if hours.max(initial=0) >= 24 or ((steps < 0) & ~passed).any():
        return np.zeros(len(hours), int)
    return passed.groupby(task).cumsum().to_numpy()


def _runs_past_a_day(hours: Values, task: np.ndarray) -> bool:
    counted = pd.Series(hours + 24 * _midnights(hours, task)).groupby(task)
    return bool((hours < 24).all() and (counted.max() - counted.min() >= 24).any())


def _cut(kind: str, values: Values, task: np.ndarray) -> float | None:
    """The middle of the idle stretch, if readings run through midnight or New Year and stop for long elsewhere."""
    seen = np.unique(values) if kind in _PERIODS else values[:0]
    if len(seen) < 4 or seen[0] < 0:
        return None
    gaps, across = np.diff(seen), seen[0] + _PERIODS[kind] - seen[-1]
    widest = int(np.argmax(gaps))
    usual = np.delete(gaps, widest).max()
    # Times since a dose also thin out before 24:00, but their gaps grow gradually.
    runs_through = (across > 0 or kind != "time") and across <= 2 * usual
    if not runs_through or gaps[widest] <= max(3 * usual, _PERIODS[kind] / 6):
        return None
    # From 0:00, with uneven steps or one late reading, times are since a start, unless the rows pass through midnight.
    is_steady = np.ptp(np.r_[np.delete(gaps, widest), across]) < 1e-6 and widest < len(gaps) - 1
    if kind == "time" and seen[0] == 0 and not is_steady and not _midnights(values, task).any():
        return None
    return float(seen[widest] + gaps[widest] / 2)
