"""NONMEM's conventions, in which a table of drug levels also has rows that are no readings."""

from collections.abc import Collection, Sequence
from typing import NamedTuple

import numpy as np
import pandas as pd
from jaxtyping import Bool, Float

from informed_np.tables.censoring import are_marked
from informed_np.tables.choices import Choices
from informed_np.tables.names import name_key, split_unit
from informed_np.tables.parsing.cells import Spelling, distinct, has_numbers, is_missing
from informed_np.tables.parsing.numbers import numbers_or_nan, with_either_mark
from informed_np.tables.selection.where import meets
from informed_np.tables.table import Table
from informed_np.tables.task_ids import read_ids

# Columns that say what a reading is of, in which a dose has some other value.
_OF_READINGS = ("DVID", "CMT", "YTYPE", "BLQ", "BQL", "CENS")


class Records(NamedTuple):
    """Which rows are no readings, which give a dose, and the header of the amounts. A row may be reading and dose."""

    aside: Bool[np.ndarray, " rows"]
    is_dose: Bool[np.ndarray, " rows"]
    amounts: str | None


def find_records(table: Table, y: Sequence[str], taken: Collection[str], choices: Choices) -> Records:
    """`taken` are the names of the other columns that have a role."""
    taken = table.headers_for([*taken, *y])
    headers = {name_key(split_unit(name)[0]): name for name in table.unique_columns if name not in taken}
    is_standard, has_dv = "amt" in headers, table.find("DV") is not None
    for alias in ("amount", "dose") if has_dv else ("amount",):
        if alias in headers:
            headers.setdefault("amt", headers[alias])
    for name, codes in (("evid", range(5)), ("mdv", (0, 1))):  # Or the column only shares the name.
        seen = set(pd.Series(_numbers(table, headers[name])).dropna().unique()) if name in headers else set()
        if not (seen <= set(codes) or (name == "evid" and 0 in seen and len(seen) < 6)):
            del headers[name]
    event, absent, amount = (_numbers(table, headers.get(name)) for name in ("evid", "mdv", "amt"))
    is_dose = amount > 0
    has_level = _has_level(table, y, choices.spelling) if is_dose.any() else is_dose
    if "evid" in headers and is_standard:
        is_dose = (is_dose & ~np.isin(event, (0, 2, 3))) | ((amount < 0) & np.isin(event, (1, 4)))
    elif is_dose.all() or not is_standard or not (has_dv or "mdv" in headers):
        # An amount in every row is a field. Without any other sign of NONMEM, only rows without a level are doses.
        is_dose = is_dose & (not (is_dose & has_level).any())
    is_absent = absent > 0
    if (is_absent & ~is_dose & ~(event > 0)).any():  # MDV is often 1 for a reading below the limit.
        is_absent &= is_dose | ~are_marked(table, y, choices)
    return Records((event > 0) | is_absent | (is_dose & ~has_level & (absent != 0)), is_dose, headers.get("amt"))


def without_comments(table: Table) -> Table:
    if table.columns[:1] == ["C"] and table.find("DV"):
        return table.without((table.cells["C"] == "C").to_numpy(), "marked as comments by a C")
    return table


def with_doses_read(table: Table, records: Records) -> Table:
    """The rows stay, since a subject's fields may stand in a dose's row alone. Elsewhere an amount of 0 is no value."""
    if records.amounts and records.is_dose.any():
        is_given = records.is_dose | (_numbers(table, records.amounts) != 0)
        table = table.with_column(records.amounts, table.cells[records.amounts].where(is_given))
    event = _numbers(table, table.find("EVID"))
    if (resets := np.flatnonzero((event[1:] >= 3) & records.aside[1:]) + 1).size:
        subjects = table.cells.iloc[:, 0].to_numpy()
        if (subjects[resets] == subjects[resets - 1]).any() and event.max() < 5:
            text = "EVID 3 or 4 starts a subject afresh. Unless the task has a column for the occasion, that is ignored"
            table = table.noting(text, serious=True)
    return table


def select_keeping_doses(
    table: Table, task: str | None, y: Sequence[str], taken: Collection[str], choices: Choices
) -> Table:
    """The rows that meet `--where`. To choose what is measured, as `CMT=2` does, is not to do without the doses."""
    for condition in choices.where:
        is_remembered = str(condition) in choices.remembered
        records = find_records(table, y, taken, choices)
        doses = records.is_dose & records.aside
        spares = doses.any() and table.find(condition.column) in table.headers_for([*y, *_OF_READINGS])
        if spares and doses.all():
            continue
        holds = meets(table, condition, choices.spelling, is_remembered)
        if spares and not (holds & doses).any():
            holds = holds | doses
        if (doses & ~holds).any():
            row_task = read_ids(table, task, strict=False)[0] if task else np.zeros(len(holds), int)
            is_followed = pd.Series((holds & ~records.aside)[::-1]).groupby(row_task[::-1]).cummax().to_numpy()[::-1]
            if lost := (doses & ~holds & is_followed).sum():
                text = f"--where {condition} leaves out {lost:,} dose(s) that come before readings which it keeps"
                table = table.noting(text, serious=True)
        table = table.without(~holds, f"--where {condition}", serious=is_remembered)
    return table


def _has_level(table: Table, y: Sequence[str], spelling: Spelling) -> Bool[np.ndarray, " rows"]:
    """Whether any y is written, other than as 0."""
    found = np.zeros(len(table.cells), bool)
    for cells in map(table.column, y):
        if has_numbers(cells):
            found |= ~np.isin(np.nan_to_num(numbers_or_nan(cells)), [0, *with_either_mark(spelling.missing)])
        else:
            codes, texts = distinct(cells)
            found |= (~is_missing(texts, spelling) & (with_either_mark(texts) != 0))[codes]
    return found


def _numbers(table: Table, header: str | None) -> Float[np.ndarray, " rows"]:
    """A cell such as `100 mg` counts by its first digits, which tell a dose from none."""
    if header is None:
        return np.full(len(table.cells), np.nan)
    if has_numbers(cells := table.column(header)):
        return numbers_or_nan(cells)
    codes, texts = distinct(cells)
    numbers = with_either_mark(texts)
    odd = np.isnan(numbers)
    numbers[odd] = with_either_mark(texts[odd].str.extract(r"^[$€£¥]?([-−]?[\d.,]*\d|)")[0])
    return numbers[codes]
