"""A y column, and the codes for a gap that may hide among its numbers."""

import re
from collections.abc import Sequence
from typing import NamedTuple

import numpy as np
from jaxtyping import Float, Int

from informed_np.core.errors import InputError, warn
from informed_np.tables import censoring
from informed_np.tables.choices import Choices
from informed_np.tables.parsing.cells import as_text
from informed_np.tables.parsing.numbers import Values, warn_of_new_unit
from informed_np.tables.table import Table


class YColumn(NamedTuple):
    """Where `sides` is −1 or 1, the true value is below or above the one here.

    Attributes:
        flag: The header of the column that said which are censored, if one did.
        assumed: The marks whose limit was taken from the measurements.
    """

    values: Float[np.ndarray, " rows"]
    sides: Int[np.ndarray, " rows"]
    unit: str
    flag: str | None
    assumed: list[str]


def read_y(
    table: Table, name: str, outputs: Sequence[str], known_unit: str | None, choices: Choices, positive: bool
) -> YColumn:
    """One of the `outputs`. `known_unit` is a model's, which may be empty, or None if there is no model."""
    cells = table.column(name)
    if cells.dtype.kind in "mMc":
        raise InputError(f"In {table.name}, column {cells.name!r} must hold numbers, not {cells.dtype}.")
    column = censoring.read_cells(table, name, known_unit or None, choices)
    if known_unit == "":
        warn_of_new_unit(table, name, column.unit)
    column = column._replace(values=without_gap_code(table, name, column.values))
    if flag := censoring.flag_column(table, name, outputs, choices):
        by_cells = column.sides
        column = censoring.with_flags(column, table, name, flag, choices.spelling)
        count = np.count_nonzero(column.sides != by_cells)
        if count and not table.find("DV") and not flag.casefold().endswith(censoring.SUFFIX):
            warn(f"In {table.name}, {flag!r} is taken to mark {count:,} reading(s) of {name!r} as beyond a limit.")
    column, assumed = censoring.with_limits(
        column, table, name, choices, may_assume=known_unit is None, is_only_y=len(outputs) == 1
    )
    if positive and (column.values <= 0).any():
        advice = "Leave out --log-y: fit then chooses a scale that allows zeros."
        table.refuse(cells, column.values <= 0, f"is not positive, which --log-y needs. {advice}")
    return YColumn(column.values, np.where(np.isnan(column.values), 0, column.sides), column.unit, flag, assumed)


def without_gap_code(table: Table, name: str, values: Values) -> Values:
    """Stations write −9999 for a gap. Where nothing else comes near it, it can be no measurement."""
    lowest = np.nanmin(values, initial=0)
    if not re.fullmatch(r"-999+(\.9+)?", as_text(lowest)) or (values[values != lowest] < lowest / 4).any():
        return values
    warn(
        f"In {table.name}, {as_text(lowest)} counts as a gap in {(values == lowest).sum():,} cell(s) of {name!r}. "
        f"To say so yourself, give --missing={as_text(lowest)}."
    )
    return np.where(values == lowest, np.nan, values)


def warn_of_sentinels(name: str, output: str, values: np.ndarray) -> None:
    """An extreme that stands far from every other value is seldom a measurement."""
    if len(values) < 4:
        return
    for extreme, rest in ((values[0], values[1:]), (values[-1], values[:-1])):
        text = as_text(extreme)
        is_nines = bool(re.fullmatch(r"-?99+(\.9+)?", text))
        if (len(rest) > 10 or (is_nines and abs(extreme) > 900)) and np.abs(rest - extreme).min() > 3 * np.ptp(rest):
            # A zero or a ceiling may be a true reading at a limit, which must not be dropped.
            is_code = extreme < 0 or is_nines
            advice = (
                f"If it is a code for a reading that was not taken, give --missing={text}."
                if is_code
                else "Is it right?"
            )
            warn(f"In {name}, column {output!r}: {text} is far from all other values. {advice}")
