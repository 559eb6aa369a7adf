"""NONMEM's conventions, in which a table of drug levels also has rows that are no readings."""

from collections.abc import Collection
from typing import NamedTuple

import numpy as np
import pandas as pd
from jaxtyping import Bool, Float

from informed_np.tables.names import name_key
from informed_np.tables.parsing.numbers import numbers_or_nan
from informed_np.tables.table import Table


class Records(NamedTuple):
    """Which rows are no readings, and each row's dose, which is NaN if it gives none."""

    table: Table
    aside: Bool[np.ndarray, " rows"]
    amount: Float[np.ndarray, " rows"]


def set_aside_doses(table: Table, x: Collection[str], y: Collection[str]) -> Records:
    """They stay in the table, since a subject's fields may stand in a dose's row alone."""
    if table.columns[:1] == ["C"] and table.find("DV"):
        table = table.without((table.cells["C"] == "C").to_numpy(), "marked as comments by a C")
    taken = table.headers_for([*x, *y])
    headers = {name_key(name): name for name in table.columns if name not in taken}
    is_standard = "amt" in headers
    for alias in ("amount", "dose") if "dv" in map(name_key, table.columns) else ("amount",):
        if alias in headers:
            headers.setdefault("amt", headers[alias])
    for name, codes in (("evid", range(5)), ("mdv", (0, 1))):  # Or the column only shares the name.
        seen = set(pd.Series(_numbers(table, headers[name])).dropna().unique()) if name in headers else set()
        if not (seen <= set(codes) or (name == "evid" and 0 in seen and len(seen) < 6)):
            del headers[name]
    event, absent, amount = (_numbers(table, headers.get(name)) for name in ("evid", "mdv", "amt"))
    is_dose = amount > 0
    if "evid" in headers and is_standard:
        is_dose &= event != 0
    elif is_dose.all() or not is_standard or ("dv" not in map(name_key, table.columns) and "mdv" not in headers):
        # An amount in every row is a field. Without any other sign of NONMEM, only rows without a level are doses.
        has_level = np.nan_to_num(_numbers(table, next(iter(y)))) != 0 if is_dose.any() else is_dose
        is_dose &= not (is_dose & has_level).any()
    aside = (event > 0) | (absent > 0)
    if is_dose.any():
        aside |= is_dose & (np.nan_to_num(_numbers(table, next(iter(y)))) == 0) & (absent != 0)
        table = table.with_column(headers["amt"], table.cells[headers["amt"]].where(is_dose | (amount != 0)))
    table = table.leaving_out(aside & is_dose, f"{(aside & is_dose).sum():,} doses, which are no readings")
    table = table.leaving_out(aside & ~is_dose, "no readings by their EVID or MDV")
    if (resets := np.flatnonzero(event[1:] >= 3) + 1).size:
        subjects = table.cells.iloc[:, 0].to_numpy()
        if (subjects[resets] == subjects[resets - 1]).any() and event.max() < 5:
            text = "EVID 3 or 4 starts a subject afresh. Unless the task has a column for the occasion, that is ignored"
            table = table.noting(text, serious=True)
    for flag in (headers[name] for name in ("blq", "bql", "cens", "censored") if name in headers):
        if count := (~aside & (np.nan_to_num(_numbers(table, flag)) != 0)).sum():
            text = f"{flag!r} marks {count:,} reading(s) as beyond a limit. Their cells are read as if measured"
            table = table.noting(f"{text}, which biases the curves near that limit", serious=True)
    return Records(table, aside, np.where(is_dose, amount, np.nan))


def _numbers(table: Table, header: str | None) -> Float[np.ndarray, " rows"]:
    return np.full(len(table.cells), np.nan) if header is None else numbers_or_nan(table.column(header))
