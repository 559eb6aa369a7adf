"""A y column, and the codes for a gap that may hide among its numbers."""

import re

import numpy as np

from informed_np.core.errors import InputError, warn
from informed_np.tables.parsing.cells import Spelling, as_text
from informed_np.tables.parsing.numbers import Values, parse_quantities, warn_of_new_unit
from informed_np.tables.table import Table


def read_y(table: Table, name: str, known_unit: str | None, spelling: Spelling, positive: bool) -> tuple[Values, str]:
    """The values and their unit. `known_unit` is a model's, which may be empty, or None if there is no model."""
    cells = table.column(name)
    if cells.dtype.kind in "mMc":
        raise InputError(f"In {table.name}, column {cells.name!r} must hold numbers, not {cells.dtype}.")
    values, unit = parse_quantities(table, cells, spelling, known_unit or None)
    if known_unit == "":
        warn_of_new_unit(table, name, unit)
    lowest = np.nanmin(values, initial=0)
    # Stations write −9999 for a gap. Where nothing else comes near it, it can be no measurement.
    if re.fullmatch(r"-999+(\.9+)?", as_text(lowest)) and not (values[values != lowest] < lowest / 4).any():
        warn(
            f"In {table.name}, {as_text(lowest)} counts as a gap in {(values == lowest).sum():,} cell(s) of {name!r}. "
            f"To say so yourself, give --missing={as_text(lowest)}."
        )
        values = np.where(values == lowest, np.nan, values)
    if positive and (values <= 0).any():
        problem = (
            "is not positive, which --log-y needs. Fit without --log-y: to drop such readings would bias the model."
        )
        table.refuse(cells, values <= 0, problem)
    return values, unit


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
