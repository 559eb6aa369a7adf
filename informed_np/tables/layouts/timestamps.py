"""A date and a time of day that stand in two columns, as one x named `Date+Time`."""

from collections.abc import Collection, Iterable

import numpy as np
import pandas as pd

from informed_np.tables.parsing.cells import Spelling, cell_texts, sample
from informed_np.tables.parsing.kinds import guess_kind
from informed_np.tables.table import Table


def with_timestamps(table: Table, names: Iterable[str]) -> Table:
    """With a column for each of the names that joins two of the table's by a plus."""
    for name in names:
        date, plus, time = name.partition("+")
        if plus and not table.find(name) and table.find(date) and table.find(time):
            days, times = (cell_texts(table.column(part)) for part in (date, time))
            stamps = np.where((days == "") | (times == ""), "", days + " " + times)
            table = table.with_column(name, pd.Series(stamps, table.cells.index, dtype=object))
    return table


def date_beside(table: Table, time: str, taken: Collection[str]) -> str | None:
    """The column of dates that goes with a column of times of day, if the date changes and is not `taken`."""
    if guess_kind(sample(table.column(time), 50), Spelling()) != "time":
        return None
    for name in table.unique_columns[:8]:
        if name not in map(table.find, taken):
            cells = sample(table.cells[name], 50)
            is_dated = guess_kind(cells, Spelling()) == "date" and not any(":" in text for text in cell_texts(cells))
            if is_dated and table.cells[name].nunique() > 1:
                return name
    return None
