"""NOAA's monthly means of carbon dioxide at Mauna Loa, and the equation that describes them."""

import dataclasses
import re
from pathlib import Path
from typing import Self

import numpy as np
from jaxtyping import Float

from informed_np.core.errors import InputError
from informed_np.experiments.common.data_files import advising, find_file
from informed_np.experiments.common.downloads import advice, fetched
from informed_np.pretraining.labelled import Labelled
from informed_np.tables.files.sources import read_table
from informed_np.tables.parsing.cells import Spelling
from informed_np.tables.parsing.numbers import parse_numbers

ADVICE = advice("co2")
SPLITS = {"train": (1958, 1995), "val": (1995, 2005), "test": (2005, 2025)}  # From the first year, up to the second.
Years = Float[np.ndarray, " months"]


def read_co2(given: Path | None) -> dict[str, Labelled]:
    """For each split, decimal years and parts per million. Later months are left out, so that results stay put."""
    with fetched(given, "co2") as folder:
        return _months(find_file(folder, "co2", ("co2_mm_mlo.txt", "co2_mm_mlo.csv"), ADVICE))


def _months(path: Path) -> dict[str, Labelled]:
    rows = _from_csv(path) if path.suffix.lower() == ".csv" else _from_text(path)
    rows = np.unique(rows[rows[:, 2] > 0], axis=0)  # -99.99 is a gap.
    years, ppm = rows[:, 0] + (rows[:, 1] - 0.5) / 12, rows[:, 2]
    for year in range(SPLITS["train"][0], SPLITS["test"][1]):
        count = np.sum(np.floor(years) == year)
        if count < 9:
            raise InputError(f"{path} is incomplete: it has {count} months of {year}. {ADVICE}")
    within = {split: (years >= first) & (years < end) for split, (first, end) in SPLITS.items()}
    return {split: Labelled(years[mask], ppm[mask]) for split, mask in within.items()}


def _from_text(path: Path) -> Float[np.ndarray, "months 3"]:
    rows = []
    for number, line in enumerate(path.read_text("utf-8-sig", errors="replace").splitlines(), 1):
        if re.match(r"\s*\d{4}\s", line):  # Comments and headers start otherwise.
            try:
                year, month, _, mean, *_ = map(float, line.split())
            except ValueError as error:
                raise InputError(f"In {path}, line {number} lacks its four numbers: {line[:80]!r}. {ADVICE}") from error
            rows.append((year, month, mean))
    return np.reshape(rows, (-1, 3))


@advising(ADVICE)
def _from_csv(path: Path) -> Float[np.ndarray, "months 3"]:
    names = ("year", "month", "average")
    table = read_table(path, "", names)
    return np.column_stack([parse_numbers(table, table.column(name), Spelling()) for name in names])


@dataclasses.dataclass(frozen=True)
class TrendAndSeason:
    """a + b t + c t² + the yearly and half-yearly harmonics, for t in years since 1958."""

    constants: tuple[float, ...]

    @classmethod
    def fitted(cls, months: Labelled) -> Self:
        return cls(tuple(np.linalg.lstsq(_terms(np.asarray(months.x)), months.y)[0].tolist()))

    def __call__(self, years: Years) -> Years:
        return _terms(years) @ self.constants

    def __str__(self) -> str:
        names = ("", " t", " t²", " sin 2πt", " cos 2πt", " sin 4πt", " cos 4πt")
        terms = (f"{'−' if c < 0 else '+'} {abs(c):.4g}{name}" for c, name in zip(self.constants, names, strict=True))
        return " ".join(terms).removeprefix("+ ")


def _terms(years: Years) -> Float[np.ndarray, "months 7"]:
    t = years - SPLITS["train"][0]
    return np.column_stack([t**0, t, t**2, *(wave(k * np.pi * t) for k in (2, 4) for wave in (np.sin, np.cos))])
