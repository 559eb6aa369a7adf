"""A row for each task, and a column for each x."""

import dataclasses
import re
from collections.abc import Sequence

import numpy as np
import pandas as pd

from informed_np.core.errors import InputError, some
from informed_np.tables.layouts.gathering import Gathered, gather
from informed_np.tables.layouts.plate_maps import by_well, is_plate_grid
from informed_np.tables.layouts.roles import Roles, column_kinds, groups, is_row_number
from informed_np.tables.layouts.series import accompanies, are_replicates, are_wells, look_like_x, spread
from informed_np.tables.names import TASK_WORDS, is_common_unit, split_unit, stem, x_rank
from informed_np.tables.parsing.cells import as_text
from informed_np.tables.parsing.units import convertible
from informed_np.tables.table import Table, matching

_LABELLED = re.compile(r"(.*?)((?<!\w)-)?(\d+(?:[.,:]\d+)*)(\D*)")
_PERIOD = re.compile(r"(hour|day|week|month|year)s?[ _]?(\d+(?:\.\d+)?)", re.IGNORECASE)
_MOST_LEADING = 6


@dataclasses.dataclass(frozen=True)
class WideHeaders:
    """The x that each column stands for, by its position. `label` is what they share, as `day_1` and `day_2` do."""

    x: dict[int, str]
    line: int = 0
    label: str = ""


def wide_headers(table: Table, fewest: int = 3) -> WideHeaders:
    """It has no x unless the table's headers look like x's."""
    found = [_headers_of(spread(line), index, fewest) for index, line in enumerate(table.lines)]
    replicates = [len(found) > 1 and are_replicates(list(headers.x.values())) and headers.line > 0 for headers in found]
    ranked = zip(found, replicates, strict=True)
    best = max(ranked, key=lambda pair: (bool(pair[0].x), not pair[1], not pair[0].label, pair[0].line), default=None)
    return best[0] if best else WideHeaders({})


def over_time(blocks: list[Table]) -> list[Table]:
    """Pictures of one plate, each under a title that gives its time, become one table with a row for each well."""
    if len(blocks) < 3 or not all(map(is_plate_grid, blocks)) or len({block.title for block in blocks}) < len(blocks):
        return blocks
    table = by_well({block.title: block for block in blocks}, "well")
    if len(wide_headers(table).x) < len(blocks):
        titles = some((block.title for block in blocks), 3)
        raise InputError(f"{table.name} draws a plate {len(blocks)} times, under titles that are no x: {titles}.")
    return [dataclasses.replace(table, cells=table.cells.reset_index(drop=True), title="")]


def gather_rows(table: Table, roles: Roles, unnamed: Sequence[str]) -> Gathered:
    """`unnamed` are the parts of the task's name that no column has. The last names the rows' labels."""
    headers = (
        wide_headers(table, fewest=1)
        if table.lines
        else WideHeaders({c: str(c) for c in range(1, table.cells.shape[1])})
    )
    if not headers.x:
        raise InputError(
            f"No header of {table.name} is an x, such as 0.5, 13:05 or day_3. It has {some(table.columns)}."
        )
    across = list(headers.x)
    beside = [c for c in range(table.cells.shape[1]) if c not in headers.x]
    beside = [c for c in beside if not is_row_number(table, c)] or beside
    named = [header for part in roles.task_parts(table) if (header := table.find(part))]
    labels = [c for c in beside if table.cells.columns[c] in named] or _label_columns(table, beside, roles)
    x_name, x_cells = "" if named else _corner(table, labels, roles), list(headers.x.values())
    before = across[0] - 1
    if len(table.lines) > 1 and before >= 0 and x_rank(table.lines[headers.line][before]) == 0:
        # The name of the x's stands to their left, over a column that another line names.
        x_name, names = table.lines[headers.line][before], list(table.cells.columns)
        names[before] = next((line[before] for line in table.lines if line[before] not in ("", x_name)), names[before])
        table = dataclasses.replace(table, cells=table.cells.set_axis(names, axis=1))
    if len(labels) == 1:
        table, x_name, x_cells = _without_leading_rows(table, labels[0], across, roles, x_name, x_cells)
    rest = {
        table.cells.columns[c]: table.cells.iloc[:, c] for c in beside if table.cells.columns[c] and c not in labels
    }
    task = {table.cells.columns[c] or f"task {c + 1}": table.cells.iloc[:, c] for c in labels}
    if not named and len(labels) < 2 and (labels or not roles.of_model):
        cells = next(iter(task.values())) if labels else pd.Series(table.cells.index, table.cells.index)
        name = table.cells.columns[labels[0]] if labels and table.lines else ""
        is_wells = are_wells([as_text(cell) for cell in cells[:100]])
        if unnamed and name and any(column_kinds(table)[1][c] for c in beside if c not in labels) and not is_wells:
            table.column(unnamed[-1])  # With several columns of labels, a name that none has is a slip.
        default = name if name and name != x_name and x_rank(name) not in (0, 1) else "well" if is_wells else "task"
        task = {unnamed[-1] if unnamed else default: cells}
    table = _noting_other_columns(table, headers, rest, task, roles)
    # Another line of the header may group the columns, as OD and GFP would. Replicates' numbers don't count.
    lines = [
        [cells[c] for c in across] for index, cells in enumerate(map(spread, table.lines)) if index != headers.line
    ]
    above = dict(
        zip(
            ["header"],
            (line for line in lines if 1 < len(set(line)) < len(line) and not are_replicates(line)),
            strict=False,
        )
    )
    x, y = roles.x[0] if roles.x else x_name or "x", roles.y[0] if roles.y else "y"
    rows, columns = np.indices((len(table.cells), len(across))).reshape(2, -1)
    long = gather(table, across, rows, columns, y, by_row=task | rest, by_column={x: x_cells} | above)
    unit = split_unit(x_name)[1] or (split_unit(headers.label.strip(" _-=."))[1] if headers.label else "")
    long = dataclasses.replace(long, from_header=(x,), units={**long.units, x: unit} if unit else long.units)
    return Gathered(long, "rows", tuple(task), (x,), (y,))


def _headers_of(line: Sequence[str], index: int, fewest: int) -> WideHeaders:
    # The x may be followed by a bracket, as in `2015 [YR2015]`, or follow a dash.
    for spelt in (line, map(_without_bracket, line), (cell.rpartition(" - ")[2] for cell in line)):
        texts = pd.Series(list(spelt), dtype=object)
        is_x = look_like_x(texts)
        if texts[is_x].nunique() >= 3 or (is_x.sum() >= fewest < 3 and is_x.sum() >= len(line) - 1):
            return WideHeaders(texts[is_x].to_dict(), index)
    # Days beside weeks are measures too. R writes the header -9 as X.9.
    periods = {column: match for column, cell in enumerate(line) if (match := _PERIOD.fullmatch(cell))}
    if len(periods) >= 3 and len({match[1].lower() for match in periods.values()}) > 1:
        return WideHeaders({column: f"{match[2]} {match[1].lower()}" for column, match in periods.items()}, index)
    line = [re.sub(r"^X\.?(?=\d)", lambda match: "X -" if "." in match[0] else "X ", cell) for cell in line]
    labelled: dict[str, dict[int, re.Match[str]]] = {}
    for column, cell in enumerate(line):
        if match := _LABELLED.fullmatch(cell[-100:]):
            labelled.setdefault(match[1].casefold(), {})[column] = match
    label, matches = max(labelled.items(), key=lambda item: len(item[1]), default=("", {}))
    # Beside t0 and t1, the dash of t-1 is a sign.
    label = label[:-1] if label.endswith("-") and label[:-1] in labelled else label
    signed = dict.fromkeys(labelled.get(f"{label}-", {}), "-")
    matches = dict(sorted((labelled.get(label, {}) | labelled.get(f"{label}-", {})).items()))
    units = [match[4].strip(" _()[]") for match in matches.values()]
    if not (all(map(is_common_unit, units)) and convertible(units)):
        usual = max(dict.fromkeys(units), key=units.count, default="")
        matches = {
            c: m for (c, m), unit in zip(matches.items(), units, strict=True) if unit.casefold() == usual.casefold()
        }
        units = [""] * len(matches)
    x = {
        column: f"{signed.get(column) or match[2] or ''}{match[3]} {unit}".strip()
        for (column, match), unit in zip(matches.items(), units, strict=True)
    }
    is_enough = len(set(x.values())) >= fewest and len(x) >= sum(map(bool, line)) / 2
    return WideHeaders(x if is_enough else {}, index, label)


def _without_bracket(cell: str) -> str:
    name, unit = split_unit(cell)
    return cell if name == cell or cell[-1] not in ")]" else f"{name} {unit}" if is_common_unit(unit) else name


def _label_columns(table: Table, beside: Sequence[int], roles: Roles) -> list[int]:
    """One column that differs in every row, or else those of labels that between them tell most rows apart."""
    fields = {table.find(name) for name in table.split(roles.others)}
    free = [c for c in beside if table.cells.columns[c] not in fields and table.cells.iloc[:, c].notna().any()]
    holds_labels = column_kinds(table)[1]
    is_named = {c: bool(TASK_WORDS.search(table.cells.columns[c])) for c in free}
    likely = sorted((c for c in free if holds_labels[c] or is_named[c] or c == free[0]), key=lambda c: not is_named[c])
    if roles.of_model and len(table.cells) == 1 and not any(is_named.values()) and all(table.cells.columns[likely]):
        return []
    unique = [c for c in likely if table.cells.iloc[:, c].is_unique]
    chosen: list[int] = []
    count = 1
    for column in unique[:1] or likely:
        if (more := groups([table.cells.iloc[:, c] for c in (*chosen, column)]).max(initial=0) + 1) > count:
            chosen, count = [*chosen, column], more
    return sorted(chosen) or likely[:1]


def _corner(table: Table, labels: Sequence[int], roles: Roles) -> str:
    """The header over the labels, if it names what the other headers are, as `Time [s]` does."""
    corner = table.across or (table.cells.columns[labels[0]] if labels else "")
    return corner if table.across or x_rank(corner) in (0, 1) or any(matching(x, [corner]) for x in roles.x) else ""


def _without_leading_rows(
    table: Table, label: int, across: list[int], roles: Roles, x_name: str, x_cells: list
) -> tuple[Table, str, list]:
    """Plate readers put the time and the temperature in rows above the wells. The time is a better x than the cycle."""
    labels = [as_text(cell) for cell in table.cells.iloc[:100, label]]
    among_wells, stems = are_wells(labels), [stem(text) for text in labels]
    count = 0
    while (
        count < min(_MOST_LEADING, len(labels) - 1)
        and stems.count(stems[count]) == 1
        and accompanies(labels[count], among_wells)
    ):
        count += 1
    is_x = [any(matching(x, [text]) for x in roles.x) for text in labels[:count]]
    keeps_header = any(matching(x, [x_name]) for x in roles.x) or x_rank(x_name) == 0
    is_x = is_x if any(is_x) or keeps_header else [x_rank(text) == 0 for text in labels[:count]]
    if not (among_wells or x_name or any(is_x) or all(re.search(r"[°º(\[]", text) for text in labels[:count])):
        return table, x_name, x_cells
    left_out = np.arange(len(table.cells)) < count
    if any(is_x):
        row = is_x.index(True)
        x_name, x_cells, left_out[row] = labels[row], table.cells.iloc[row, across].tolist(), False
        table = table.noting(f"x is taken from row {table.cells.index[row]}, {x_name!r}, and not from the header")
    names = some(np.array(labels[:count])[left_out[:count]])
    return table.leaving_out(left_out, f"{names}: no task").only(np.arange(len(table.cells)) >= count), x_name, x_cells


def _noting_other_columns(table: Table, headers: WideHeaders, rest: dict, task: dict, roles: Roles) -> Table:
    """This layout is a guess from the headers, so say what the guess leaves out."""
    left = [name for name in rest if name not in {table.find(name) for name in table.split(roles.names)}]
    row_task = groups(list(task.values()) or [np.zeros(len(table.cells))])
    for name in left:
        if headers.label and x_rank(name) is not None and rest[name].groupby(row_task).nunique().max() > 1:
            shown = some((table.cells.columns[c] for c in headers.x), 3)
            raise InputError(
                f"In {table.name}, {shown} look like a column for each x, but {name!r} varies within a task. If a row "
                "is one reading, name its columns with --x and --y. If those columns are tasks, give --layout=columns."
            )
    holds_values = dict(zip(table.cells.columns, column_kinds(table)[0], strict=True))
    unnamed = [
        c for c, name in enumerate(table.cells.columns) if not name and c > min(headers.x) and c not in headers.x
    ]
    numeric = [name for name in left if holds_values[name]] + [f"{c + 1}, which has no header" for c in unnamed]
    return (
        table.noting(f"these columns hold numbers, but their headers are no x: {some(numeric, 10)}", True)
        if numeric
        else table
    )
