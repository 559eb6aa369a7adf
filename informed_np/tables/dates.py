"""Cells to times of day and dates. A time zone is dropped: local wall-clock time is what counts."""

import re
import warnings

import numpy as np
import pandas as pd
from jaxtyping import Bool, Float

from informed_np.tables.cells import Spelling, distinct, is_missing
from informed_np.tables.table import Table

_CLOCK = re.compile(r"(\d+)(?::([0-5]\d)(?::([0-5]\d(?:[.,]\d+)?))?|(?= ?[ap]\.?m))(?: ?([ap])\.?m\.?)?", re.IGNORECASE)
_DAY_AND_MONTH = re.compile(r"(\d{1,2})[./-] ?(\d{1,2})[./-] ?(\d{4}|\d\d)(?!\d)")
_YEAR_FIRST = re.compile(r"\d{4}([./-])\d\d?(\1\d\d?|$)")
_MONTH_NAME = re.compile(r"(?<![a-z])(jan|feb|mar|apr|may|jun|jul|aug|sep|oct|nov|dec)[a-z]*(?![a-z])", re.IGNORECASE)
_ZONE = re.compile(r"(?<=:\d\d)(\.\d+)? ?(?:Z|UTC|[+-]\d\d(?::?\d\d)?)$")


def looks_like_time(texts: pd.Series) -> Bool[np.ndarray, " texts"]:
    return np.array([bool(_CLOCK.fullmatch(text)) for text in texts], bool)


def looks_like_date(texts: pd.Series) -> Bool[np.ndarray, " texts"]:
    return np.array([_is_date(text) for text in texts], bool)


def parse_hours(table: Table, cells: pd.Series, spelling: Spelling) -> Float[np.ndarray, " rows"]:
    """Hours since midnight, or NaN for a missing cell. Of a date with a time, the time."""
    indices, texts = distinct(cells)
    present = ~is_missing(texts, spelling)
    if looks_like_date(texts[present]).any():
        # The order of day and month can't change the time.
        return np.round(_days(texts.where(present, ""), None, table, cells, indices) % 1 * 86_400, 3) / 3600
    hours = np.array([_hours(text) for text in texts], float)
    if (bad := np.isnan(hours) & present).any():
        table.refuse(cells, bad[indices], "is not a time such as 13:05 or 1:05 PM.")
    return np.where(present, hours, np.nan)[indices]


def parse_days(table: Table, cells: pd.Series, spelling: Spelling) -> Float[np.ndarray, " rows"]:
    """Days since 1970, or NaN for a missing cell."""
    indices, texts = distinct(cells)
    texts = texts.mask(is_missing(texts, spelling), "")
    texts = texts.str.replace(r"^(\d{4})(\d\d)(\d\d)$", r"\1-\2-\3", regex=True)
    if spelling.date_order is None and _may_start_with_year(texts):
        given = (texts != "").to_numpy()[indices]
        table.refuse(cells, given, "could have the year first or last. Give --date-order=ymd, dmy or mdy.")
    order = date_order(texts, spelling.date_order)
    unclear = np.array([m is not None and int(m[1]) != int(m[2]) for m in map(_DAY_AND_MONTH.match, texts)])
    if order is None and unclear.any():
        table.refuse(cells, unclear[indices], "could be day first or month first. Give --date-order=dmy or mdy.")
    return _days(texts, order, table, cells, indices)


def date_order(texts: pd.Series, declared: str | None) -> str | None:
    """What dates such as 13/01/2024 show about the others, or else the declared order. Dots suggest day first."""
    matches = list(filter(None, map(_DAY_AND_MONTH.match, texts)))
    if declared == "ymd":
        if all(len(match[3]) == 2 for match in matches):
            return declared
        declared = None
    for match in matches:
        if int(match[1]) > 12 or int(match[2]) > 12:
            return "mdy" if int(match[2]) > 12 else "dmy"
    return declared or ("dmy" if any("." in match[0] for match in matches) else None)


def to_days(texts: pd.Series, order: str | None) -> Float[np.ndarray, " texts"]:
    """NaN for what is not a date."""

    def year_first(match: re.Match[str]) -> str:
        first, second, year = map(int, match.groups()[:: -1 if order == "ymd" else 1])
        month, day = (first, second) if order == "mdy" or (order is None and second > 12) else (second, first)
        if len(match[3]) == 2:
            year += 2000 if year < 69 else 1900
        return f"{year}-{month:02}-{day:02}"

    def standard(text: str) -> str:
        text = _DAY_AND_MONTH.sub(year_first, text, 1) if _DAY_AND_MONTH.match(text) else text
        return _ZONE.sub(r"\1", text) if _is_date(text) else ""

    with warnings.catch_warnings(action="ignore"):
        timestamps = pd.to_datetime(pd.Series([standard(text) for text in texts]), format="mixed", errors="coerce")
    return ((timestamps - pd.Timestamp(0)) / pd.Timedelta(days=1)).to_numpy(float)


def _may_start_with_year(texts: pd.Series) -> bool:
    """As in 24-03-01 and 24-03-02, where the last part runs like a day."""
    parts = np.array([match.groups() for match in map(_DAY_AND_MONTH.match, texts) if match], int).reshape(-1, 3)
    return len(set(parts[:, 2])) > len(set(parts[:, 0])) and bool((parts[:, 1:] <= (12, 31)).all())


def _days(texts: pd.Series, order: str | None, table: Table, cells: pd.Series, indices: np.ndarray) -> np.ndarray:
    days = to_days(texts, order)
    if (bad := np.isnan(days) & (texts != "").to_numpy()).any():
        table.refuse(cells, bad[indices], "is not a date such as 2024-03-31, or has day and month in another order.")
    return days[indices]


def _is_date(text: str) -> bool:
    if _DAY_AND_MONTH.match(text) or (_YEAR_FIRST.match(text) and not re.fullmatch(r"\d+\.\d+", text)):
        return True
    names_a_month = len(text) < 40 and _MONTH_NAME.search(text)
    return bool(names_a_month and re.search(r"\d{4}|\d\D+\d", text))  # Beside a year, or two other numbers.


def _hours(text: str) -> float:
    match = _CLOCK.fullmatch(text)
    if match is None or (match[4] and int(match[1]) > 12):
        return np.nan
    hour = int(match[1]) % 12 + 12 * (match[4].lower() == "p") if match[4] else int(match[1])
    return (3600 * hour + 60 * int(match[2] or 0) + float((match[3] or "0").replace(",", "."))) / 3600
