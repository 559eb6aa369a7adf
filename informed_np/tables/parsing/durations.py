"""Cells to hours: times of day, and durations of any length."""

import re

import numpy as np
import pandas as pd
from jaxtyping import Bool, Float

from informed_np.tables.parsing.cells import Spelling, distinct, is_missing
from informed_np.tables.parsing.dates import looks_like_date, parse_days, without_zone
from informed_np.tables.table import Table

_CLOCK = re.compile(
    r"(?P<sign>[-−+]?)(?:(?P<days>\d+)(?: ?d(?:ays?)?,? ?\+?|\.(?=\d\d:\d\d:)|[:-](?=\d\d:\d\d:\d\d)))?"
    r"(?P<first>\d+)(?::(?P<second>[0-5]\d)(?::(?P<third>[0-5]?\d))?(?P<fraction>[.,]\d+)?|(?= ?[ap]\.?m))"
    r"(?: ?(?P<half>[ap])\.?m\.?)?",
    re.IGNORECASE,
)
_HOURS_IN = {"w": 168, "d": 24, "h": 1, "m": 1 / 60, "s": 1 / 3600}
_TERM = r"(\d+(?:[.,]\d+)?) ?(w|weeks?|d|days?|h|hrs?|hours?|m|mins?|minutes?|s|secs?|seconds?)(?![a-z])"
_TERMS = re.compile(rf"[-−]?(?:{_TERM}[, :]*)+", re.IGNORECASE)
_ISO = re.compile(r"P(\d+D)?(?:T(.+))?")


def looks_like_time(texts: pd.Series) -> Bool[np.ndarray, " texts"]:
    """Clocks, and durations in words if any of those has several parts, as `1 h 30 min` has."""
    clocks = np.array([bool(_CLOCK.fullmatch(without_zone(text))) for text in texts], bool)
    terms = np.array([len(_terms(text)) for text in texts], int)
    in_words = clocks.any() or (terms > 1).any() or any(_ISO.fullmatch(text) for text in texts[terms > 0])
    return clocks | ((terms > 0) & in_words)


def kind_of_time(cells: pd.Series, texts: pd.Series) -> str | None:
    """`time`, `duration` or `minutes`, for the times in `texts`. None if `50:00` may be minutes or hours."""
    clocks = [_CLOCK.fullmatch(without_zone(text)) for text in texts]
    short = np.array([bool(m and m["second"] and not (m["third"] or m["half"] or m["days"])) for m in clocks])
    hours, minutes = (np.array([_hours(text, as_minutes) for text in texts]) for as_minutes in (False, True))
    if any(m and m["fraction"] and not m["third"] for m in clocks):
        return "minutes"
    # A stopwatch shows 50:00 and then 1:00:00. The texts are in the order in which they first appear.
    if short.any() and not short.all() and minutes[short].max() < 1 <= hours[~short].min():
        is_ordered = [(np.diff(values) >= 0).all() or (np.diff(values) <= 0).all() for values in (hours, minutes)]
        if hours[short].max() > hours[~short].min() and not is_ordered[0]:
            is_even = np.ptp(np.diff(np.unique(minutes))) < 1e-6
            return "minutes" if is_ordered[1] or is_even else None
    return "duration" if cells.dtype.kind == "m" or not all(m and not m["days"] for m in clocks) else "time"


def is_compact_clock(texts: pd.Series, stated: bool) -> bool:
    """Whether whole numbers are hours and minutes, as 0030 and 0100 are.

    In a column that is `stated` to hold times, they need no leading zeros if they are evenly spaced as times.
    """
    if len(texts) < 5 or not all(re.fullmatch(r"\d{1,4}", text) for text in texts):
        return False
    numbers = np.unique(texts.astype(int))
    hours, minutes = np.divmod(numbers, 100)
    if hours.max() > 24 or minutes.max() > 59 or not minutes.any() or len(set(hours)) < 2:
        return False
    is_padded = {len(text) for text in texts} == {4} and hours.min() < 10
    return is_padded or (stated and len(set(hours)) > 2 and np.ptp(np.diff(60 * hours + minutes)) == 0)


def from_compact_clock(numbers: Float[np.ndarray, " rows"]) -> Float[np.ndarray, " rows"]:
    return numbers // 100 + numbers % 100 / 60


def parse_hours(table: Table, cells: pd.Series, spelling: Spelling, as_minutes: bool) -> Float[np.ndarray, " rows"]:
    """NaN for a missing cell. Of a date with a time, the time. With `as_minutes`, `50:00` is 50 minutes."""
    if cells.dtype.kind == "m":
        return cells.dt.total_seconds().to_numpy(float, na_value=np.nan) / 3600
    indices, texts = distinct(cells)
    present = ~is_missing(texts, spelling)
    if looks_like_date(texts[present]).any():
        return hour_of_day(parse_days(table, cells, spelling, any_order=True))
    hours = np.array([_hours(text, as_minutes) for text in texts], float)
    if (bad := np.isnan(hours) & present).any():
        table.refuse(cells, bad[indices], "is not a time such as 13:05, 1:05 PM or 2 days 03:00:00.")
    return np.where(present, hours, np.nan)[indices]


def hour_of_day(days: Float[np.ndarray, " rows"]) -> Float[np.ndarray, " rows"]:
    return np.round(days % 1 * 86_400, 3) / 3600


def _terms(text: str) -> list[tuple[str, str]]:
    if match := _ISO.fullmatch(text):
        text = (match[1] or "") + (match[2] or "")
    return re.findall(_TERM, text, re.IGNORECASE) if _TERMS.fullmatch(text) else []


def _hours(text: str, as_minutes: bool) -> float:
    match = _CLOCK.fullmatch(without_zone(text))
    sign = -1 if text[:1] in ("-", "−") else 1
    if match is None:
        parts = [float(number.replace(",", ".")) * _HOURS_IN[unit[0].lower()] for number, unit in _terms(text)]
        return sign * round(sum(parts) * 3600, 6) / 3600 if parts else 0.0 if text == "0" else np.nan
    first, second, third = (int(match[part] or 0) for part in ("first", "second", "third"))
    fraction = float((match["fraction"] or "0").replace(",", "."))
    if match["half"]:
        first = first % 12 + 12 * (match["half"].lower() == "p") if first <= 12 else np.nan  # type: ignore[assignment]
    elif not match["third"] and not match["days"] and (as_minutes or match["fraction"]):
        first, second, third = 0, first, second
    seconds = 3600 * first + 60 * second + third + fraction
    # In "-1 days +23:00:00", the sign is the days' alone.
    return 24 * sign * int(match["days"] or 0) + (1 if "+" in text[1:] and match["days"] else sign) * seconds / 3600
