"""One result file, and its figures as text."""

from decimal import Decimal

import pandas as pd
import result_files

_PER_CENT = {"accuracy": 1, "accuracy_gain": 1, "auc_gain": 0, "nll_paper_gain": 1, "pairs_right": 0}  # And decimals.
_DECIMALS = {"nll_paper": 1, "rmse": 2, "trust": 2, "ece": 2, "ratio": 1, "peak_gb": 1, "compile_seconds": 1}
_COSTS = ("ms", "seconds", "peak_mb")


class Result:
    """A figure is picked by its metric and its labels. It never gets more digits than the file has."""

    def __init__(self, name: str) -> None:
        self.name = name
        self.rows, self.provenance = result_files.read(name)

    def labels(self, column: str) -> list[str]:
        """The values of one label, in the file's order."""
        return [label for label in self.rows[column].unique() if label]

    def numbers(self, metric: str, **labels: object) -> list[float]:
        """All that match, for checking a verdict."""
        return [float(value) for value in self._matching(metric, labels).value]

    def number(self, metric: str, **labels: object) -> float:
        return float(self._row(metric, labels).value)

    def stderr(self, metric: str, **labels: object) -> float:
        return float(self._row(metric, labels).stderr)

    def value(self, metric: str, decimals: int | None = None, **labels: object) -> str:
        """For a sentence, which can't do without it. `decimals` replaces the metric's usual number of them."""
        return _text(self._row(metric, labels), error=False, decimals=decimals)

    def cell(self, metric: str, *, error: bool = True, **labels: object) -> str:
        """For a table: with its standard error, and empty if the file has no such figure."""
        return "" if self._matching(metric, labels).empty else _text(self._row(metric, labels), error=error)

    def _matching(self, metric: str, labels: dict[str, object]) -> pd.DataFrame:
        rows = self.rows[self.rows.metric == metric]
        for column, label in labels.items():
            rows = rows[rows[column] == str(label)]
        return rows

    def _row(self, metric: str, labels: dict[str, object]) -> pd.Series:
        rows = self._matching(metric, labels)
        if len(rows) != 1:
            raise LookupError(f"{self.name}.csv has {len(rows)} rows of {metric} with {labels}, where one is needed.")
        return rows.iloc[0]


def _text(row: pd.Series, *, error: bool, decimals: int | None = None) -> str:
    shown = [row.value, row.stderr] if error and row.stderr else [row.value]
    numbers = [Decimal(text).scaleb(2 if row.metric in _PER_CENT else 0) for text in shown]
    if row.metric == "largest_difference":
        return f"{numbers[0]:.0e}"
    significant = 3 if row.metric in _COSTS else 4
    written = min(-number.as_tuple().exponent for number in numbers)
    wanted = (_PER_CENT | _DECIMALS).get(row.metric, 3) if decimals is None else decimals
    decimals = min(wanted, significant - 1 - numbers[0].adjusted(), written)
    return " ± ".join(f"{number:z,.{max(decimals, 0)}f}" for number in numbers).replace("-", "−")
