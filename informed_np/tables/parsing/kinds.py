"""The numeric kinds of column (numbers, times and dates): guessed, parsed to float64, and formatted again."""

import re

import numpy as np
import pandas as pd
from jaxtyping import Bool

from informed_np.core.errors import warn
from informed_np.tables.names import split_unit
from informed_np.tables.parsing import dates, durations
from informed_np.tables.parsing.cells import Spelling, distinct, has_numbers, is_missing, sample
from informed_np.tables.parsing.numbers import (
    Values,
    looks_like_quantity,
    looks_numeric,
    parse_quantities,
    with_either_mark,
)
from informed_np.tables.parsing.units import convert, convertible
from informed_np.tables.table import Table

HOUR_KINDS = ("time", "duration", "minutes")
NUMERIC_KINDS = ("number", *HOUR_KINDS, "date", "day_of_year", "ratio")
_RATIO = re.compile(r"([1-9]\d{0,15}) ?: ?([1-9][\d,]{0,20})")


def guess_kind(cells: pd.Series, spelling: Spelling) -> str | None:
    """What most of the column's cells look like: `number`, `time`, `date`, `ratio`, or None for labels."""
    if has_numbers(cells):
        return "number"
    indices, texts = distinct(sample(cells))
    weights = np.bincount(indices, minlength=len(texts)) * ~is_missing(texts, spelling)
    tests = {
        "number": looks_numeric,
        "ratio": lambda texts: looks_like_ratio(texts, weights > 0),
        "time": durations.looks_like_time,
        "date": dates.looks_like_date,
    }
    for kind, test in tests.items():
        fits = test(texts) * weights
        # However often "not recorded" stands among many different numbers, they are no categories.
        varied = np.count_nonzero(fits) >= max(10, 0.75 * np.count_nonzero(weights))
        if varied or 3 * fits.sum() >= 2 * weights.sum():
            return kind
    # All must be measures, since labels may look like one. A bare number but 0 needs the header's unit.
    present = texts[weights > 0]
    is_bare = looks_numeric(present) & (bool(split_unit(str(cells.name))[1]) | (present == "0").to_numpy())
    return "number" if (looks_like_quantity(present) | is_bare).all() else None


def exact_kind(table: Table, cells: pd.Series, spelling: Spelling) -> str | None:
    """As `guess_kind`, but it tells the kinds of time apart, and finds dates and times that are written as numbers."""
    kind = guess_kind(cells, spelling)
    if kind not in ("number", "time"):
        return kind
    indices, texts = distinct(cells if kind == "time" else sample(cells))
    present = ~is_missing(texts, spelling)
    if kind == "number":
        is_dates = dates.are_compact_dates(texts[present])
        if "date" in str(cells.name).lower() and not is_dates and (with_either_mark(texts[present]) > 20_000).all():
            advice = f"If they are dates, such as a spreadsheet's serial days, give --kind '{cells.name}=date'."
            warn(f"In {table.name}, {cells.name!r} is read as numbers. {advice}")
        is_clock = not table.unit(cells.name) and durations.is_compact_clock(texts[present], stated=False)
        return "date" if is_dates else "time" if is_clock else kind
    is_time = durations.looks_like_time(texts)
    kind = durations.kind_of_time(cells, texts[is_time])
    first_parts = pd.to_numeric(texts[is_time].str.extract(r"^(\d+):\d\d$")[0])
    if kind == "time" and first_parts.notna().all() and 24 < first_parts.max() < 60:
        advice = f"If they are minutes and seconds, give --kind '{cells.name}=minutes'."
        warn(f"In {table.name}, {cells.name!r} stops short of 60:00, and is read as hours and minutes. {advice}")
    if kind is None:
        flags = f"Give --kind '{cells.name}=minutes' or --kind '{cells.name}=duration'."
        short = (texts.str.count(":") == 1).to_numpy() & (texts != "0:00").to_numpy()
        table.refuse(cells, short[indices], f"could be minutes and seconds, or hours and minutes. {flags}")
    return kind


def parse(kind: str, table: Table, cells: pd.Series, spelling: Spelling, unit: str | None = None) -> Values:
    """Times become hours, and dates days since 1970. Any kind but a date may also be given as a number."""
    return parse_with_unit(kind, table, cells, spelling, "", unit)[0]


def parse_with_unit(
    kind: str, table: Table, cells: pd.Series, spelling: Spelling, advice: str = "", unit: str | None = None
) -> tuple[Values, str]:
    """As `parse`, with the unit of a number: `unit`, or if that is None the column's own."""
    written = kind if kind == "date" or (kind == "number" and not unit) else guess_kind(cells, spelling)
    if kind == "number" and written == "time" and unit and convertible([unit, "h"]):
        return convert(parse(exact_kind(table, cells, spelling) or "time", table, cells, spelling), "h", unit), unit
    if kind == "number":
        return parse_quantities(table, cells, spelling, unit, advice)
    if written == "number":
        return _from_numbers(kind, table, cells, spelling, advice), ""
    if kind in HOUR_KINDS:
        return durations.parse_hours(table, cells, spelling, as_minutes=kind == "minutes"), ""
    if kind == "ratio":
        return _parse_ratios(table, cells, spelling), ""
    days = dates.parse_days(table, cells, spelling)
    return days if kind == "date" else day_of_year(days), ""


def day_of_year(days: Values) -> Values:
    """1 on the first of January."""
    years = np.floor(np.nan_to_num(days)).astype("datetime64[D]").astype("datetime64[Y]")
    return days - years.astype("datetime64[D]").astype(float) + 1


def for_plot(kind: str, values: Values) -> np.ndarray:
    return np.round(values * 86_400).astype("datetime64[s]") if kind == "date" else values


def for_table(kind: str, values: Values) -> np.ndarray:
    """Values that `parse` reads back."""
    if kind in HOUR_KINDS:
        seconds = np.round(np.abs(values) * 3600).astype(int)
        signs = np.where(values < 0, "-", "")
        clock = [f"{sign}{s // 3600:02}:{s // 60 % 60:02}:{s % 60:02}" for sign, s in zip(signs, seconds, strict=True)]
        return np.array(clock if kind == "minutes" or (seconds % 60).any() else [text[:-3] for text in clock], object)
    whole = kind != "date" and (values == np.round(values)).all() and (np.abs(values) < 1e15).all()
    return values.astype(int) if whole else for_plot(kind, values)


def in_words(kind: str, value: float) -> str:
    """One value, formatted for a message."""
    shown = for_table(kind, np.array([value]))[0]
    if not isinstance(shown, float):
        return str(shown).removesuffix("T00:00:00").replace("T", " ")
    # A typed number keeps its digits. A computed one, whose digits don't end, is cut short.
    full = f"{shown:.12g}"
    return full if float(full) == shown or abs(shown) >= 1e5 else f"{shown:.6g}"


def _from_numbers(kind: str, table: Table, cells: pd.Series, spelling: Spelling, advice: str) -> Values:
    """Numbers where another kind is expected: hours unless they have a unit, or a clock or a date without its marks."""
    texts = distinct(sample(cells))[1]
    texts = texts[~is_missing(texts, spelling)]
    if kind != "ratio" and dates.are_compact_dates(texts):
        days = dates.parse_days(table, cells, spelling)
        return day_of_year(days) if kind == "day_of_year" else durations.hour_of_day(days)
    values, unit = parse_quantities(table, cells, spelling, None, advice)
    is_padded = len(texts) and all(re.fullmatch(r"[0-2]\d[0-5]\d", text) for text in texts)
    if kind == "time" and (is_padded or (not unit and durations.is_compact_clock(texts, stated=True))):
        return durations.from_compact_clock(values)
    return convert(values, unit, "h") if kind in HOUR_KINDS and unit and convertible([unit, "h"]) else values


def looks_like_ratio(texts: pd.Series, present: Bool[np.ndarray, " texts"]) -> Bool[np.ndarray, " texts"]:
    """Dilutions such as `1:10` and `1:50`: each has a 1 on one side, which times have only by chance."""
    found = [_RATIO.fullmatch(text) for text in texts]
    ratios = np.array([match is not None and "1" in match.groups() for match in found], bool)
    return ratios & (ratios.sum() > 1) & (ratios | ~present | ~durations.looks_like_time(texts)).all()


def _parse_ratios(table: Table, cells: pd.Series, spelling: Spelling) -> Values:
    indices, texts = distinct(cells)
    found = map(_RATIO.fullmatch, texts)
    values = np.array([int(match[1]) / int(match[2].replace(",", "")) if match else np.nan for match in found])
    if (bad := np.isnan(values) & ~is_missing(texts, spelling)).any():
        table.refuse(cells, bad[indices], "is not a ratio such as 1:100.")
    return values[indices]
