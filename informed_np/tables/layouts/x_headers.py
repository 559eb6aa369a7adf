"""Headers that are values of x: `0.5`, `13:05`, `10 nM`, `day_3`."""

import collections
import dataclasses
import re
import unicodedata
from collections.abc import Sequence

import pandas as pd

from informed_np.tables.layouts.labels import are_replicates, fill_merged, look_like_x
from informed_np.tables.names import is_common_unit, split_unit
from informed_np.tables.parsing.units import convertible
from informed_np.tables.table import Table

_LABELLED = re.compile(r"(.*?)((?<!\w)-)?(\d+(?:[.,:]\d+)*)(\D*)")
_PERIOD = re.compile(r"(hour|day|week|month|year)s?[ _]?(\d+(?:\.\d+)?)", re.IGNORECASE)


@dataclasses.dataclass(frozen=True)
class XHeaders:
    """The x that each column stands for, by its position, in one `line` of the header.

    `label` is what the headers share, as `day_1` and `day_2` do.
    """

    x: dict[int, str]
    line: int = 0
    label: str = ""

    @property
    def name(self) -> str:
        return self.label.strip(" _-=.")


def x_headers(table: Table, fewest: int = 3) -> XHeaders:
    """It has no x unless at least `fewest` headers look like one."""

    def preference(headers: XHeaders) -> tuple[int, ...]:
        numbers_replicates = headers.line > 0 and are_replicates(list(headers.x.values()))
        return bool(headers.x), not numbers_replicates, not headers.label, headers.line

    found = []
    for index, line in enumerate(map(fill_merged, table.lines)):
        line = [unicodedata.normalize("NFKC", cell) for cell in line]  # Full-width digits are digits.
        x, label = _plain(line, fewest) or _periods(line), ""
        if not x:
            x, label = _labelled(line, fewest)
        found.append(XHeaders(x, index, label))
    return max(found, key=preference, default=XHeaders({}))


def _plain(line: Sequence[str], fewest: int) -> dict[int, str]:
    """The x may be followed by a bracket, as in `2015 [YR2015]`, or follow a dash."""
    for spelt in dict.fromkeys([tuple(line), tuple(map(_without_bracket, line)), tuple(map(_after_dash, line))]):
        texts = pd.Series(spelt, dtype=object)
        x = texts[look_like_x(texts)]
        # Fewer than three may be numbers by chance, unless there is nothing else but the id.
        if x.nunique() >= 3 or (fewest < 3 and len(x) >= max(fewest, len(line) - 1)):
            return x.to_dict()
    return {}


def _without_bracket(cell: str) -> str:
    name, unit = split_unit(cell)
    if not cell.endswith((")", "]")):
        return cell
    return f"{name} {unit}" if is_common_unit(unit) else name


def _after_dash(cell: str) -> str:
    return cell.rpartition(" - ")[2]


def _periods(line: Sequence[str]) -> dict[int, str]:
    """`Day 3` beside `Week 2`."""
    found = {column: match for column, match in enumerate(map(_PERIOD.fullmatch, line)) if match}
    is_mixed = len(found) >= 3 and len({match[1].lower() for match in found.values()}) > 1
    return {column: f"{match[2]} {match[1].lower()}" for column, match in found.items()} if is_mixed else {}


def _labelled(line: Sequence[str], fewest: int) -> tuple[dict[int, str], str]:
    """The numbers under the commonest label, with their units if they have any, and that label."""
    by_label: dict[str, dict[int, tuple[str, str]]] = {}
    for column, cell in enumerate(line):
        # R writes the header -9 as X.9.
        cell = re.sub(r"^X(\.?)(?=\d)", lambda match: "X -" if match[1] else "X ", cell[-100:])
        if match := _LABELLED.fullmatch(cell):
            label, sign, number, unit = match.groups("")
            by_label.setdefault(label.casefold(), {})[column] = sign + number, unit.strip(" _()[]")
    for label in [
        label for label in by_label if f"{label}-" in by_label
    ]:  # Beside t0 and t1, the dash of t-1 is a sign.
        by_label[label] |= {column: (f"-{number}", unit) for column, (number, unit) in by_label[f"{label}-"].items()}
    label = max(by_label, key=lambda label: len(by_label[label]), default="")
    found = dict(sorted(by_label.get(label, {}).items()))
    units = [unit for _, unit in found.values()]
    if all(map(is_common_unit, units)) and convertible(units):
        x = {column: f"{number} {unit}" for column, (number, unit) in found.items()}
    else:
        usual = collections.Counter(map(str.casefold, units)).most_common(1)[0][0]
        x = {column: number for column, (number, unit) in found.items() if unit.casefold() == usual}
    is_enough = len(set(x.values())) >= fewest and len(x) >= sum(map(bool, line)) / 2
    return (x, label) if is_enough else ({}, "")
