"""The numeric kinds of column (numbers, times and dates): parsed to float64, and formatted again."""

import numpy as np
import pandas as pd
from jaxtyping import Float

from informed_np.tables.cells import Spelling, distinct, has_numbers, is_missing, looks_numeric, parse_numbers
from informed_np.tables.dates import looks_like_date, looks_like_time, parse_days, parse_hours
from informed_np.tables.table import Table

NUMERIC_KINDS = ("number", "time", "date", "day_of_year")
Values = Float[np.ndarray, " rows"]


def guess_kind(cells: pd.Series, spelling: Spelling) -> str | None:
    """What most of the column's cells look like, or None if they are of no numeric kind."""
    if has_numbers(cells):
        return "number"
    indices, texts = distinct(cells.iloc[:: 1 + len(cells) // 5000])
    weights = np.bincount(indices, minlength=len(texts)) * ~is_missing(texts, spelling)
    tests = {"number": looks_numeric, "time": looks_like_time, "date": looks_like_date}
    for kind, test in tests.items():
        fits = test(texts) * weights
        # However often "not recorded" stands among many different numbers, they are no categories.
        varied = np.count_nonzero(fits) >= max(10, 0.75 * np.count_nonzero(weights))
        if varied or 3 * fits.sum() >= 2 * weights.sum():
            return kind
    return None


def parse(kind: str, table: Table, cells: pd.Series, spelling: Spelling, advice: str = "") -> Values:
    """Times become hours, and dates days since 1970. A time or a day of the year may also be given as a number."""
    if kind == "number" or (kind != "date" and guess_kind(cells, spelling) == "number"):
        return parse_numbers(table, cells, spelling, advice)
    if kind == "time":
        return parse_hours(table, cells, spelling)
    days = parse_days(table, cells, spelling)
    return days if kind == "date" else day_of_year(days)


def day_of_year(days: Values) -> Values:
    """1 on the first of January."""
    years = np.floor(np.nan_to_num(days)).astype("datetime64[D]").astype("datetime64[Y]")
    return days - years.astype("datetime64[D]").astype(float) + 1


def for_plot(kind: str, values: Values) -> np.ndarray:
    return np.round(values * 86_400).astype("datetime64[s]") if kind == "date" else values


def for_table(kind: str, values: Values) -> np.ndarray:
    """Values that `parse` reads back."""
    if kind == "time":
        seconds = np.round(values * 3600).astype(int)
        clock = [f"{s // 3600:02}:{s // 60 % 60:02}:{s % 60:02}" for s in seconds]
        return np.array(clock if (seconds % 60).any() else [text[:-3] for text in clock], dtype=object)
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
