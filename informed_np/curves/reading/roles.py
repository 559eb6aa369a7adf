"""The columns of tables or of a model, as a table."""

from collections.abc import Iterable, Sequence
from typing import Any

import numpy as np
import pandas as pd
from numpy.typing import ArrayLike

from informed_np.tables.parsing.kinds import NUMERIC_KINDS, for_plot
from informed_np.tables.x_columns import XColumn

Row = tuple[str, str, str, str, Any, Any, tuple[str, ...], bool]


def row(
    name: str, role: str, kind: str = "", unit: str = "", values: ArrayLike = (), levels: Sequence[str] = ()
) -> Row:
    """Only a numeric kind has the range of its `values`, and only a category its `levels`."""
    seen = np.asarray(values if kind in NUMERIC_KINDS else (), float)
    seen = seen[~np.isnan(seen)]
    ends = for_plot(kind, np.array([seen.min(), seen.max()])).tolist() if len(seen) else (None, None)
    return name, role, kind, unit, ends[0], ends[1], tuple(levels) if kind == "category" else (), False


def x_row(column: XColumn, values: ArrayLike) -> Row:
    return *row(column.name, "x", column.shown_as, column.unit, values)[:-1], column.since_start


def columns_table(rows: Iterable[Row]) -> pd.DataFrame:
    return pd.DataFrame(
        rows, columns=["name", "role", "kind", "unit", "low", "high", "levels", "since_start"], dtype=object
    )
