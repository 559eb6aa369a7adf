"""Tables as CSV in which users' text stays text."""

import pandas as pd

_FORMULA = r"^(?![+-]?(?:\d+[.,]?|[.,]\d)\d*(?:[eE][+-]?\d+)?$)([=+\-@\t\r])"


def to_csv(table: pd.DataFrame) -> str:
    """An apostrophe goes before any text that a spreadsheet would run as a formula."""
    safe = [_escaped(column) if column.dtype.kind == "O" else column for _, column in table.items()]
    header = _escaped(pd.Series(table.columns)).tolist()
    return pd.concat(safe, axis=1).to_csv(index=False, header=header, lineterminator="\n")


def _escaped(cells: pd.Series) -> pd.Series:
    indices, values = pd.factorize(cells)
    texts = pd.Series([*map(str, values), ""], dtype=object).str.replace(_FORMULA, r"'\1", regex=True)
    return pd.Series(texts.to_numpy()[indices], cells.index, dtype=object)
