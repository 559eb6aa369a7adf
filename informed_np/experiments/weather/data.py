"""The INP paper's weather data (A.6.2): 725 days at Aleknagik, Alaska, each with its extremes and a forecast."""

import dataclasses
from collections.abc import Mapping
from pathlib import Path

import numpy as np
import pandas as pd
from jaxtyping import Float

from informed_np.core.errors import InputError, check_choice, some
from informed_np.core.system.files import cache_folder
from informed_np.tables.choices import Choices
from informed_np.tables.files.sources import read_table
from informed_np.tables.layouts.long_table import read_long
from informed_np.tables.layouts.roles import Roles
from informed_np.tables.parsing.cells import Spelling, as_text, is_missing
from informed_np.tables.parsing.numbers import parse_numbers
from informed_np.tables.readings import read_readings
from informed_np.tables.table import Table
from informed_np.tables.task_ids import match_ids, read_ids

SOURCE = (
    "https://raw.githubusercontent.com/kasia-kobalczyk/informed-meta-learning/"
    "973fc13cdf2f3cd912e379b4409a17c05574f1e1/data/temperatures/"
)
CHECKSUMS = {
    "2021-2022_AK.csv": "e323f4b5af01c409eedc1e79866984ac40757aee68d67d2f4476dabc19a686f5",
    "2021-2022_AK_knowledge.csv": "0482d91592e8ca08462400edb2d2d87f75af5bb750d42b6e9f7e43590230688e",
    "2021-2022_AK_gpt_descriptions.csv": "0e31ef9a039e3d2bfd70d3f2bbd41dd2e668f1e39ceca2e60b1c5983f07b18c2",
    "2021-2022_AK_splits.csv": "5b3837c520a1d7d0cd16ffc04497672f39de16e23539b75c1c76f678018fa4a7",
}
SPLITS = ("train", "val", "test")
HOURS = np.arange(288) / 12
_DAY = "LST_DATE"
_SPELLING = Spelling()
_ADVICE = f"Fetch {', '.join(CHECKSUMS)} from {SOURCE} into one folder, and give --data-dir=FOLDER."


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


def download(source: str = SOURCE, checksums: Mapping[str, str] = CHECKSUMS) -> Path:
    """The folder in the cache that has the files. Only those that are missing or damaged are fetched."""
    import pooch

    store = pooch.create(cache_folder() / "temperatures", source, registry=dict(checksums))
    for name in checksums:
        try:
            store.fetch(name, downloader=pooch.HTTPDownloader(timeout=30))
        except (OSError, ValueError) as error:
            cause = "its checksum is wrong" if str(error).startswith("SHA256") else type(error).__name__
            raise InputError(f"{name} can't be downloaded ({cause}). {_ADVICE}") from error
    return Path(store.abspath)


def read_weather(folder: Path) -> Weather:
    """`folder` has the authors' four files, or a folder `temperatures` that has them."""
    folder = folder / "temperatures" if (folder / "temperatures").is_dir() else folder
    if absent := [name for name in CHECKSUMS if not (folder / name).is_file()]:
        raise InputError(f"{folder} has no {', '.join(absent)}. {_ADVICE}")
    wanted = [_DAY, "min", "max", "description", "split"]
    readings, *others = (folder / name for name in CHECKSUMS)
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
