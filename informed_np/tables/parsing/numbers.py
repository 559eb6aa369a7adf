"""Cells to numbers, with either decimal mark, and with a unit or a currency."""

import dataclasses
import re
from collections.abc import Collection, Iterable
from typing import NoReturn

import numpy as np
import pandas as pd
import pyarrow as pa
import pyarrow.compute as pc
from jaxtyping import Bool, Float, Int

from informed_np.core import limits
from informed_np.core.errors import warn
from informed_np.tables.names import is_common_unit
from informed_np.tables.parsing.cells import Spelling, as_arrow, as_text, distinct, has_numbers, is_missing
from informed_np.tables.parsing.units import UNIT, convert, convertible, is_unit
from informed_np.tables.table import Table

Values = Float[np.ndarray, " rows"]
_CURRENCIES = "$€£¥"
# East Asian keyboards type full-width digits, and word processors turn a minus into a dash.
_NARROW = {code: code - 0xFEE0 for code in range(0xFF01, 0xFF5F)} | {ord("–"): ord("-")}
_PLAIN = r"^[+-]?(?:\d+\.?\d*|\.\d+)(?:[eE][+-]?\d+)?$"
_GROUPED = r"^[+-]?[1-9]\d{0,2}(?:[, '’]\d{3})+(?:\.\d*)?$"
_DIGITS = r"[+−-]?[.,]?\d(?:[\d.,'’]| (?=\d{3}))*(?:[eE][+−-]?\d+)?"
_QUANTITY = re.compile(rf"([+−-]?)(?:([{_CURRENCIES}]) ?)?({_DIGITS})(?:( ?)({UNIT}|[{_CURRENCIES}×]))?")
OUT_OF_RANGE = re.compile(
    r"[<>≤≥].*|.*(?:ov(?:e?r)|under|satur|lo[dq]|bql|blq|bdl|range|limit).*|sat|n\.?d\.?|high|low|\*+|[+-]?inf(?:inity)?",
    re.IGNORECASE,
)


def looks_numeric(texts: pd.Series) -> Bool[np.ndarray, " texts"]:
    infinite = np.array([text.casefold().lstrip("+-") in ("inf", "infinity") for text in texts], bool)
    return infinite | ~np.isnan(with_either_mark(texts))


def split_quantity(text: str) -> tuple[str, str] | None:
    """The number and the unit of `15 mg` or `$1,200`. In `2D`, `316L` and `1st`, the letters are no unit."""
    match = _QUANTITY.fullmatch(text)
    if match is None or bool(match[2]) == bool(match[5]):
        return None
    glued = match[5] and not match[4] and match[5] not in _CURRENCIES
    if glued and (not is_common_unit(match[5]) or match[5] in tuple("DJKLNSU")):
        return None
    return match[1] + match[3], match[2] or match[5]


def looks_like_quantity(texts: pd.Series) -> Bool[np.ndarray, " texts"]:
    """Numbers with a unit, if all those units are of one dimension."""
    parts = [split_quantity(text) for text in texts]
    return np.array([part is not None for part in parts], bool) & convertible(part[1] for part in parts if part)


def parse_numbers(table: Table, cells: pd.Series, spelling: Spelling) -> Values:
    """NaN where a cell is missing. Text, an infinity or an ambiguous decimal mark is refused."""
    return parse_quantities(table, cells, spelling, None)[0]


def parse_quantities(
    table: Table,
    cells: pd.Series,
    spelling: Spelling,
    unit: str | None,
    advice: str = "",
    texts: tuple[Int[np.ndarray, " rows"], pd.Series] | None = None,
) -> tuple[Values, str]:
    """The numbers in `unit`, or if that is None in the column's own, and that unit. No unit is the empty text.

    `texts` are what to read in place of `distinct(cells)`. Messages show the cells.
    """
    units: dict[str, np.ndarray] = {}
    if has_numbers(cells):
        values = cells.to_numpy(float, na_value=np.nan)
    else:
        values, units = _parse(table, cells, *(texts or distinct(cells)), spelling, advice)
    if spelling.missing:
        infinite = [float(mark) for mark in spelling.missing if mark.casefold().lstrip("+-") == "inf"]
        values = np.where(np.isin(values, [*with_either_mark(spelling.missing), *infinite]), np.nan, values)
    if (huge := np.abs(values) > limits.MAGNITUDE).any():
        table.refuse(cells, huge, "is infinite or too large. If it marks a reading not taken, name it with --missing.")
    return _in_one_unit(table, cells, values, units, unit)


def warn_of_new_unit(table: Table, name: str, unit: str) -> None:
    """Of a column whose numbers had no unit in training. A wide table's header may always have had one."""
    if unit and table.find(name) not in table.from_header and unit != table.unit(name):
        warn(f"In {table.name}, {name!r} is in {unit}. Training's had no unit, so it is taken to have been the same.")


def numbers_or_nan(cells: pd.Series) -> Values:
    """For a look at a column that refuses nothing."""
    if has_numbers(cells):
        return cells.to_numpy(float, na_value=np.nan)
    codes, texts = distinct(cells)
    return with_either_mark(texts)[codes]


def with_either_mark(texts: Collection[str]) -> Float[np.ndarray, " texts"]:
    point = _numbers(texts, "point")
    return np.where(np.isnan(point), _numbers(texts, "comma"), point)


def with_decimal_points(table: Table) -> Table:
    """A table that shows itself to have decimal commas, with points instead, so that it can join others that do."""
    if table.separator in (None, ",") or _file_mark(table) != "comma":
        return table
    cells = table.cells.astype(object).replace(r"^([-+−]?\d*),(\d[^,.]*)$", r"\1.\2", regex=True)
    return dataclasses.replace(table, cells=cells)


def _file_mark(table: Table) -> str | None:
    return _majority_mark([as_text(cell) for cell in table.cells.head(1000).to_numpy(object).ravel()[:100_000]])


def _parse(
    table: Table, cells: pd.Series, indices: Int[np.ndarray, " rows"], texts: pd.Series, spelling: Spelling, advice: str
) -> tuple[Values, dict[str, np.ndarray]]:
    """The numbers as written, and which rows carry each unit."""
    texts = texts.mask(is_missing(texts, spelling), "")
    present = (texts != "").to_numpy()
    values, units = _numbers(texts, "point"), np.full(len(texts), "", object)
    odd = np.flatnonzero(np.isnan(values) & present)
    full_width = {index: plain for index in odd if (plain := texts.iat[index].translate(_NARROW)) != texts.iat[index]}
    texts.iloc[list(full_width)] = list(full_width.values())
    quantities = {index: parts for index in odd if (parts := split_quantity(texts.iat[index]))}
    if quantities:
        texts.iloc[list(quantities)], units[list(quantities)] = zip(*quantities.values(), strict=True)
    mark = _decimal_mark(table, texts[present], spelling)
    if mark is None and set(units) & set(_CURRENCIES):  # No price has three decimals.
        mark = "point" if texts.str.contains(",").any() else "comma"
    if quantities or full_width or mark == "comma":
        values = _numbers(texts, mark or "point")
    if mark is None:
        differs = (values != _numbers(texts, "comma")) & present
        problem = "could have a decimal mark or a thousands mark. Give --decimal=point or comma."
        table.refuse(cells, differs[indices], problem)
    if (bad := np.isnan(values) & present).any():
        _refuse_text(table, cells, bad[indices], texts[indices[np.argmax(bad[indices])]], mark, advice)
    return values[indices], {unit: (units == unit)[indices] for unit in dict.fromkeys(units[list(quantities)])}


def _refuse_text(table: Table, cells: pd.Series, bad: np.ndarray, text: str, mark: str, advice: str) -> NoReturn:
    if OUT_OF_RANGE.fullmatch(text):
        problem = (
            "is not a finite number, and seems to lie beyond a limit of measurement. To treat such cells as gaps would "
            "bias the result."
        )
        problem += " Write the limit, as in <0.05." if "category" in advice else " Only a y may be censored."
    elif looks_numeric(pd.Series([text]))[0]:
        problem = f"does not fit the column's decimal {mark}. Use one mark throughout."
    else:
        problem = f"is not a finite number. If it marks a value that was not taken, name it with --missing.{advice}"
    table.refuse(cells, bad, problem)


def _in_one_unit(
    table: Table, cells: pd.Series, values: Values, units: dict[str, np.ndarray], target: str | None
) -> tuple[Values, str]:
    """A bare number is in its header's unit, or failing that in the target's."""
    header = table.unit(cells.name or "")
    if header and (units or (target and target != header)) and not (header in units or is_unit(header)):
        header = ""
    bare = ~np.logical_or.reduce([np.isnan(values), *units.values()])
    if (by_row := table.row_units(cells.name)) is not None:
        own = {unit: bare & (by_row == unit).to_numpy() for unit in by_row.dropna().unique() if unit}
        units = units | {unit: units.get(unit, False) | rows for unit, rows in own.items()}
        bare = ~np.logical_or.reduce([~bare, *own.values()])
    if target is None and not header and units and (bare & (values != 0)).any():
        table.refuse(cells, ~bare & ~np.isnan(values), "is not a plain number, as others in its column are.")
    if target is None:
        target = header or _usual_unit(units)
    if header and target:
        units = units | {header: units.get(header, False) | bare}
    for unit, rows in units.items():
        if not target:
            table.refuse(cells, rows, "has a unit, and the numbers that it goes with have none. Give the bare number.")
        if rows.any() and not convertible([unit, target]):
            table.refuse(cells, rows, f"is in {unit}, which can't be converted to {target}.")
        if unit != target and rows.any():
            values = values.copy()
            values[rows] = convert(values[rows], unit, target)
    return values, target


def _usual_unit(units: dict[str, Int[np.ndarray, " rows"]]) -> str:
    """The commonest, but hours for times in several units."""
    if len(units) > 1 and convertible([*units, "h"]):
        return "h"
    return max(units, key=lambda unit: units[unit].sum(), default="")


def _decimal_mark(table: Table, texts: pd.Series, spelling: Spelling) -> str | None:
    """From the column's own cells, then what the user said, then the rest of the file. None if it stays ambiguous."""
    joined = "".join(texts.to_numpy())
    declared = None if spelling.remembered and table.separator == "," else spelling.decimal
    may_group = table.separator == ";" or (table.separator is not None and declared == "comma")
    if "," not in joined and not ("." in joined and may_group):
        return "point"
    mark = _majority_mark(texts) or (None if spelling.remembered else declared)
    if mark is None and np.array_equal(_numbers(texts, "point"), _numbers(texts, "comma"), equal_nan=True):
        return "point"
    return mark or _file_mark(table) or declared


def _majority_mark(texts: Collection[str]) -> str | None:
    """The decimal mark under which more of the cells are numbers, or None for a tie."""
    lead = np.isnan(_numbers(texts, "comma")).sum() - np.isnan(_numbers(texts, "point")).sum()
    return {1: "point", -1: "comma"}.get(np.sign(lead))


def _numbers(texts: Iterable[str], mark: str) -> Float[np.ndarray, " texts"]:
    spelt = pc.replace_substring(as_arrow(texts), "−", "-")
    for old, new in ((".", "\0"), (",", "."), ("\0", ",")) if mark == "comma" else ():
        spelt = pc.replace_substring(spelt, old, new)
    plain = pc.match_substring_regex(spelt, _PLAIN)
    values = pc.cast(pc.if_else(plain, spelt, None), pa.float64()).to_numpy(zero_copy_only=False, writable=True)
    others = spelt.filter(pc.invert(plain))
    grouped = pc.if_else(pc.match_substring_regex(others, _GROUPED), others, None)
    ungrouped = pc.cast(pc.replace_substring_regex(grouped, "[, '’]", ""), pa.float64())
    values[~plain.to_numpy(zero_copy_only=False)] = ungrouped.to_numpy(zero_copy_only=False)
    return values
