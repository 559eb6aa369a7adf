"""Cells to dates on the clock that they were written by, and that clock's offset from UTC."""

import re
import warnings

import numpy as np
import pandas as pd
from jaxtyping import Bool, Float

from informed_np.tables.parsing.cells import Spelling, distinct, is_missing, matches
from informed_np.tables.table import Table

_DAY_AND_MONTH = re.compile(r"(\d{1,2})[./-] ?(\d{1,2})[./-] ?(\d{4}|\d\d)(?!\d)")
_YEAR_FIRST = re.compile(r"\d{4}(?:([./-])\d\d?(\1\d\d?|$)|[ -]?Q[1-4]$|M\d\d$|\d{4}[T ]\d\d)")
_MONTH_NAME = re.compile(
    r"(?<![a-z])(jan(uary)?|feb(ruary)?|mar(ch)?|apr(il)?|may|june?|july?|aug(ust)?|sep(t|tember)?|oct(ober)?|"
    r"nov(ember)?|dec(ember)?)(?![a-z])",
    re.IGNORECASE,
)
_COMPACT = re.compile(
    r"((?:19|20)\d\d)(0[1-9]|1[0-2])(?:(0[1-9]|[12]\d|3[01])(?:([01]\d|2[0-3])([0-5]\d)?([0-5]\d)?)?)?"
)
_ZONE = re.compile(
    r"(.*\d:\d\d(?:[.,]\d+)?(?: ?[AaPp]\.?[Mm]\.?)?|\d{8}T\d+) ?"
    r"(?:(?:UTC|GMT)?([+-])(\d\d?)(?::?(\d\d))?(?: \(?[A-Z]{3,5}\)?)?|(Z|UTC|[A-Z]{2,4}T))"
)
_OFFSETS = {
    "Z": 0, "UTC": 0, "GMT": 0, "WET": 0, "WEST": 1, "BST": 1, "CET": 1, "CEST": 2, "EET": 2, "EEST": 3, "JST": 9,
    "AEST": 10, "AEDT": 11, "NZST": 12, "NZDT": 13,
    "EST": -5, "EDT": -4, "CST": -6, "CDT": -5, "MST": -7, "MDT": -6, "PST": -8, "PDT": -7,
}  # fmt: skip
_SERIAL_OF_1970 = 25_569  # Spreadsheets count days from the end of 1899.


def looks_like_date(texts: pd.Series) -> Bool[np.ndarray, " texts"]:
    return np.array([_is_date(text) for text in texts], bool)


def are_compact_dates(texts: pd.Series) -> bool:
    """Whether all are written as 20240131 is, or with just the month, or with the time too."""
    if len(texts) < 2 or not all(map(_COMPACT.fullmatch, texts)) or len(set(map(len, texts))) > 1:
        return False
    return len(texts.iloc[0]) > 6 or len(texts) > 2


def parse_days(
    table: Table, cells: pd.Series, spelling: Spelling, any_order: bool = False
) -> Float[np.ndarray, " rows"]:
    """Days since 1970, or NaN for a missing cell. `any_order` is for a caller to whom day and month don't matter."""
    if isinstance(cells.dtype, pd.DatetimeTZDtype | np.dtypes.DateTime64DType):
        return _since_1970(cells.dt.tz_localize(None))
    indices, texts = distinct(cells)
    texts = texts.mask(is_missing(texts, spelling), "").map(_number_as_date)
    order = None if any_order else _settled_order(table, cells, indices, texts, spelling.date_order)
    days = to_days(texts, order)
    if (bad := np.isnan(days) & (texts != "").to_numpy()).any():
        table.refuse(cells, bad[indices], "is not a date such as 2024-03-31, or has day and month in another order.")
    return days[indices]


def utc_offsets(table: Table, cells: pd.Series) -> Float[np.ndarray, " rows"]:
    """In hours, and NaN for a cell that names no zone."""
    if isinstance(cells.dtype, pd.DatetimeTZDtype):
        return ((cells.dt.tz_localize(None) - cells.dt.tz_convert(None)) / pd.Timedelta(hours=1)).to_numpy(float)
    if cells.dtype.kind != "O":
        return np.full(len(cells), np.nan)
    indices, texts = distinct(cells)
    zones = {
        index: match
        for index, text in texts[matches(texts, r"[ZCT)]$|[+-][\d:]+$")].items()
        if (match := _ZONE.fullmatch(text))
    }
    offsets = np.full(len(texts), np.nan)
    for index, match in zones.items():
        signed = match[2] and int(f"{match[2]}1") * (int(match[3]) + int(match[4] or 0) / 60)
        offsets[index] = signed if match[2] else _OFFSETS.get(match[5], np.nan)
    unknown = texts.index.isin(list(zones)) & np.isnan(offsets)
    if unknown.any() and len({match.groups()[1:] for match in zones.values()}) > 1:
        table.refuse(cells, unknown[indices], "names an unknown time zone. Write its offset, such as +05:30.")
    return offsets[indices]


def without_zone(text: str) -> str:
    match = _ZONE.fullmatch(text) if ":" in text or "T" in text else None
    return match[1] if match else text


def date_order(texts: pd.Series, declared: str | None) -> str | None:
    """What dates such as 13/01/2024 show about the others, or else the declared order. Dots suggest day first."""
    found = list(filter(None, map(_DAY_AND_MONTH.match, texts)))
    if declared == "ymd":
        if all(len(match[3]) == 2 for match in found):
            return declared
        declared = None
    for match in found:
        if int(match[1]) > 12 or int(match[2]) > 12:
            return "mdy" if int(match[2]) > 12 else "dmy"
    return declared or ("dmy" if any("." in match[0] for match in found) else None)


def to_days(texts: pd.Series, order: str | None) -> Float[np.ndarray, " texts"]:
    """NaN for what is not a date."""

    def year_first(match: re.Match[str]) -> str:
        first, second, year = map(int, match.groups()[:: -1 if order == "ymd" else 1])
        month, day = (first, second) if order == "mdy" or (order is None and second > 12) else (second, first)
        if len(match[3]) == 2:
            year += 2000 if year < 69 else 1900
        return f"{year}-{month:02}-{day:02}"

    def standard(text: str) -> str:
        text = re.sub(r"(?<=\d{4}-\d\d-\d\d)/\d{4}-\d\d-\d\d$", "", text)  # A week counts from its first day.
        text = _DAY_AND_MONTH.sub(year_first, text, 1) if _DAY_AND_MONTH.match(text) else text
        return without_zone(re.sub(r"^(\d{4})(?:M(?=\d\d$)| (?=Q))", r"\1-", text)) if _is_date(text) else ""

    with warnings.catch_warnings(action="ignore"):
        timestamps = pd.to_datetime(pd.Series([standard(text) for text in texts]), format="mixed", errors="coerce")
    return _since_1970(timestamps)


def _since_1970(timestamps: pd.Series) -> Float[np.ndarray, " rows"]:
    return (timestamps.to_numpy("datetime64[us]") - np.datetime64(0, "us")) / np.timedelta64(1, "D")


def _number_as_date(text: str) -> str:
    """A date written as one number: 20240131, a spreadsheet's serial day, a year, or Unix time."""
    if match := _COMPACT.fullmatch(text):
        year, month, day, hour, minute, second = match.groups("00")
        return f"{year}-{month}-{max(day, '01')} {hour}:{minute}:{second}"
    if re.fullmatch(r"\d{8}", text):
        return f"{text[:4]}-{text[4:6]}-{text[6:]}"
    if re.fullmatch(r"\d{6}", text):
        return f"{'20' if text < '69' else '19'}{text[:2]}-{text[2:4]}-{text[4:]}"
    if re.fullmatch(r"[12]\d{3}", text):
        return f"{text}-01-01"
    if re.fullmatch(r"(\d{5}|\d{9,10}|\d{12,13})([.,]\d+)?", text):
        number = float(text.replace(",", "."))
        seconds = (number - _SERIAL_OF_1970) * 86_400 if number < 1e5 else number if number < 1e10 else number / 1000
        return str(np.datetime64(round(seconds * 1000), "ms"))
    return text


def _settled_order(
    table: Table, cells: pd.Series, indices: np.ndarray, texts: pd.Series, declared: str | None
) -> str | None:
    if declared is None and _may_start_with_year(texts):
        given = (texts != "").to_numpy()[indices]
        table.refuse(cells, given, "could have the year first or last. Give --date-order=ymd, dmy or mdy.")
    order = date_order(texts, declared)
    unclear = np.array([m is not None and int(m[1]) != int(m[2]) for m in map(_DAY_AND_MONTH.match, texts)])
    if order is None and unclear.any():
        table.refuse(cells, unclear[indices], "could be day first or month first. Give --date-order=dmy or mdy.")
    return order


def _may_start_with_year(texts: pd.Series) -> bool:
    """As in 24-03-01 and 24-03-02, where the last part runs like a day."""
    parts = np.array([match.groups() for match in map(_DAY_AND_MONTH.match, texts) if match], int).reshape(-1, 3)
    return len(set(parts[:, 2])) > len(set(parts[:, 0])) and bool((parts[:, 1:] <= (12, 31)).all())


def _is_date(text: str) -> bool:
    if _DAY_AND_MONTH.match(text) or (_YEAR_FIRST.match(text) and not re.fullmatch(r"\d+\.\d+", text)):
        return True
    names_a_month = len(text) < 40 and _MONTH_NAME.search(text)
    return bool(names_a_month and re.search(r"\d{4}|\d\D+\d", text))  # Beside a year, or two other numbers.
