"""The columns of tables or of a model, as a table."""

from collections.abc import Iterable, Sequence
from typing import Any

import numpy as np
import pandas as pd
from numpy.typing import ArrayLike

from informed_np.tables.parsing.kinds import NUMERIC_KINDS, for_plot

Row = tuple[str, str, str, str, Any, Any, tuple[str, ...]]


def row(
    name: str, role: str, kind: str = "", unit: str = "", values: ArrayLike = (), levels: Sequence[str] = ()
) -> Row:
    """Only a numeric kind has the range of its `values`, and only a category its `levels`."""
    seen = np.asarray(values if kind in NUMERIC_KINDS else (), float)
    seen = seen[~np.isnan(seen)]
    ends = for_plot(kind, np.array([seen.min(), seen.max()])).tolist() if len(seen) else (None, None)
    return name, role, kind, unit, ends[0], ends[1], tuple(levels) if kind == "category" else ()


def columns_table(rows: Iterable[Row]) -> pd.DataFrame:
    return pd.DataFrame(rows, columns=["name", "role", "kind", "unit", "low", "high", "levels"], dtype=object)
