"""The INP paper's weather data (A.6.2): 725 days at Aleknagik, Alaska, each with its extremes and a forecast."""

import dataclasses
from pathlib import Path

import numpy as np
import pandas as pd
from jaxtyping import Float

from informed_np.core.errors import InputError, check_choice, some
from informed_np.experiments.common.downloads import SOURCES, advice
from informed_np.tables.choices import Choices
from informed_np.tables.files.sources import read_table
from informed_np.tables.layouts.long_table import read_long
from informed_np.tables.layouts.roles import Roles
from informed_np.tables.parsing.cells import Spelling, as_text, is_missing
from informed_np.tables.parsing.numbers import parse_numbers
from informed_np.tables.readings import read_readings
from informed_np.tables.table import Table
from informed_np.tables.task_ids import match_ids, read_ids

FILES = tuple(SOURCES["temperatures"])
SPLITS = ("train", "val", "test")
HOURS = np.arange(288) / 12
_DAY = "LST_DATE"
_SPELLING = Spelling()
_ADVICE = advice("temperatures")


@dataclasses.dataclass(frozen=True)
class Weather:
    """`days` has a row for each day, in order of date: `day`, `split`, `min`, `max` and `forecast`."""

    days: pd.DataFrame
    temperatures: Float[np.ndarray, "days 288"]

    def rows(self, split: str) -> np.ndarray:
        return np.flatnonzero(self.days.split == split)


def augmented(temperatures: Float[np.ndarray, "days 288"], rng: np.random.Generator) -> Float[np.ndarray, "days 288"]:
    """Days much like these: each a little earlier or later, warmer or colder, flatter or steeper, and with some of
    another day's departure from the mean daily cycle.
    """
    count, width = temperatures.shape
    delay, level, stretch = rng.normal(size=(3, count, 1))
    indices = np.abs(np.arange(width) + np.round(4 * delay).astype(int))
    days = np.take_along_axis(temperatures, np.minimum(indices, 2 * (width - 1) - indices), axis=1)
    means = days.mean(axis=1, keepdims=True)
    shapes = days - means
    other = rng.permutation(shapes - shapes.mean(axis=0))
    share = rng.uniform(-0.4, 0.4, (count, 1)) * shapes.std(axis=1, keepdims=True)
    shapes += share * other / (other.std(axis=1, keepdims=True) + 1e-9)
    return (means + 2 * level + shapes * np.exp(0.1 * stretch)).round(1)


def read_weather(folder: Path) -> Weather:
    """`folder` has the authors' four files, or a folder `temperatures` that has them."""
    folder = folder / "temperatures" if (folder / "temperatures").is_dir() else folder
    if absent := [name for name in FILES if not (folder / name).is_file()]:
        raise InputError(f"{folder} has no {', '.join(absent)}. {_ADVICE}")
    wanted = [_DAY, "min", "max", "description", "split"]
    readings, *others = (folder / name for name in FILES)
    facts, texts, splits = (read_table(path, "", wanted) for path in others)
    ids, temperatures = _temperatures(readings)
    _, listed = read_ids(splits, _DAY)
    if len(listed) > len(ids):
        raise InputError(f"{readings} has {len(ids)} days, and {splits.name} has {len(listed)}. {_ADVICE}")
    facts, texts, splits = (_in_order(table, ids) for table in (facts, texts, splits))
    days = pd.DataFrame({"day": ids} | {n: parse_numbers(facts, facts.column(n), _SPELLING) for n in ("min", "max")})
    days["forecast"] = texts.column("description").map(as_text).to_numpy()
    days["split"] = splits.column("split").map(lambda cell: as_text(cell).lower()).to_numpy()
    for split in days.split.unique():
        check_choice("split", split, SPLITS, where=splits.name)
    counts = days.split.value_counts().reindex(SPLITS, fill_value=0)
    if counts.min() < 5:
        raise InputError(f"{splits.name} has {counts.min()} days in the split {counts.idxmin()!r}, and 5 are needed.")
    gaps = days.isna().any(axis=1) | is_missing(days.forecast, _SPELLING)
    if gaps.any():
        raise InputError(f"In {folder}, the extremes or the forecast of {some(days.day[gaps])} are missing. {_ADVICE}")
    return Weather(days, temperatures)


def _temperatures(path: Path) -> tuple[pd.Index, Float[np.ndarray, "days 288"]]:
    choices = Choices(_SPELLING.missing, _SPELLING.decimal, layout="rows")
    long = read_long(path, "", Roles(_DAY, ("time",), ("temperature",)), choices)
    readings = read_readings(long, choices, kinds={"time": "number"})
    hour, minute = np.divmod(readings.x[:, 0], 100)  # The header 1305.0 is five past one.
    grid = pd.Series(readings.y[:, 0]).groupby([readings.task, 12 * hour + minute / 5]).first().unstack()
    grid = grid.reindex(index=range(len(readings.ids)), columns=range(len(HOURS))).set_axis(readings.ids).sort_index()
    gaps = grid.isna().any(axis=1)
    if gaps.any():
        raise InputError(f"{path} lacks some of the 288 readings of {some(grid.index[gaps])}. {_ADVICE}")
    return grid.index, grid.to_numpy()


def _in_order(table: Table, ids: pd.Index) -> Table:
    row_id, offered = read_ids(table, _DAY)
    found = match_ids(ids, offered)
    if (found < 0).any():
        raise InputError(f"{table.name} has no row for {some(ids[found < 0])}. {_ADVICE}")
    return table.only(np.unique(row_id, return_index=True)[1][found])
