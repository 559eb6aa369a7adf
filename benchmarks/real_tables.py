"""Four public data sets as the tables and arguments that a user would give to `fit`, with their test tasks."""

import dataclasses
from collections.abc import Iterator
from pathlib import Path
from typing import Any

import numpy as np
import pandas as pd

CALENDAR = ["season", "yr", "mnth", "holiday", "weekday", "workingday"]
WEATHER = ["weathersit", "temp", "atemp", "hum", "windspeed"]


@dataclasses.dataclass(frozen=True)
class DataSet:
    """`tests` lists the ids that each fit leaves out."""

    readings: pd.DataFrame
    knowledge: pd.DataFrame
    arguments: dict[str, Any]
    tests: list[np.ndarray]

    def splits(self) -> Iterator[tuple[pd.DataFrame, pd.DataFrame]]:
        for ids in self.tests:
            held = self.readings[self.arguments["task"]].isin(ids)
            yield self.readings[~held], self.readings[held]


def temperatures(folder: Path, rng: np.random.Generator) -> DataSet:
    """The paper's 110 test days, with each day's minimum and maximum as the knowledge."""
    readings, facts, splits = (
        pd.read_csv(folder / f"temperatures/2021-2022_AK{name}.csv") for name in ("", "_knowledge", "_splits")
    )
    clock = {name: f"{int(float(name)) // 100}:{int(float(name)) % 100:02}" for name in readings.columns[1:]}
    test = splits.LST_DATE[splits.split == "test"].to_numpy()
    return DataSet(readings.rename(columns=clock), facts[["LST_DATE", "min", "max"]], {"task": "LST_DATE"}, [test])


def bike_sharing(folder: Path, rng: np.random.Generator) -> DataSet:
    hours, days = (pd.read_csv(folder / f"bike_sharing/{name}.csv") for name in ("hour", "day"))
    arguments = {"task": "dteday", "x": "hr", "y": "cnt", "log_y": True}
    return DataSet(hours, days[["dteday", *CALENDAR, *WEATHER]], arguments, _fifths(days.dteday, rng)[:1])


def chick_weight(folder: Path, rng: np.random.Generator) -> DataSet:
    table = pd.read_csv(folder / "growth/ChickWeight.csv")
    arguments = {"task": "Chick", "x": "Time", "y": "weight"}
    return DataSet(table, table[["Chick", "Diet"]].drop_duplicates(), arguments, _fifths(table.Chick, rng))


def theoph(folder: Path, rng: np.random.Generator) -> DataSet:
    table = pd.read_csv(folder / "growth/Theoph.csv")
    arguments = {"task": "Subject", "x": "Time", "y": "conc"}
    return DataSet(table, table[["Subject", "Wt", "Dose"]].drop_duplicates(), arguments, _fifths(table.Subject, rng))


def _fifths(ids: pd.Series, rng: np.random.Generator) -> list[np.ndarray]:
    return np.array_split(rng.permutation(np.asarray(ids.unique())), 5)


DATA_SETS = {"temperatures": temperatures, "bike_sharing": bike_sharing, "ChickWeight": chick_weight, "Theoph": theoph}
