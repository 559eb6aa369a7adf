"""Tables and models as the page shows them."""

from typing import Any

import numpy as np
import pandas as pd

import informed_np as inp
from informed_np.explore.forms import MOST_ROWS
from informed_np.explore.workspace import Opened

_MOST_CURVES, _MOST_POINTS, _MOST_TASKS = 120, 200, 2000


def as_read(tables: inp.Tables) -> dict[str, Any]:
    return {"info": tables.info(), "columns": _columns(tables.columns), "curves": _curves(tables)}


def description(opened: Opened) -> dict[str, Any]:
    model, columns = opened.model, opened.model.columns
    return {
        "id": opened.id,
        "name": opened.name,
        "verdict": model.verdict,
        "columns": _columns(columns),
        "since_start": any(columns.since_start),
        "parameters": model.parameters,
        "curves": [] if opened.training is None else _curves(opened.training),
    }


def one_task(tables: inp.Tables, task: str | None) -> dict[str, Any]:
    """Its readings, fields and events as cells, and the tasks to choose from. By default it is the first."""
    tasks, columns = tables.knowledge.iloc[:, 0].astype(str).tolist(), tables.columns
    task = task if task in tasks else tasks[0]
    readings, knowledge, events = (
        table[table.iloc[:, 0].astype(str) == task] for table in (tables.readings, tables.knowledge, tables.events)
    )
    if max(len(readings), len(events)) > MOST_ROWS:
        raise inp.InputError(f"The page takes {MOST_ROWS:,} readings or events of a curve. The command takes more.")
    cells = {name: _cells(readings[name]) for name in columns.name[columns.role.isin(["x", "y", "input"])]}
    for name in cells:
        if (sides := readings.get(f"{name}_censored")) is not None:
            cells[name] = [("", ">", "<")[side] + cell for side, cell in zip(sides, cells[name], strict=True)]
    return {
        "tasks": tasks[:_MOST_TASKS],
        "task": task,
        "columns": _columns(columns),
        "readings": cells,
        "knowledge": {name: _cells(column)[0] for name, column in knowledge.iloc[:, 1:].items()},
        "events": [_cells(column) for _, column in events.iloc[:, 1:].items()],
    }


def plain(column: pd.Series) -> list[Any]:
    """For JSON: dates as text, and None for a gap."""
    return column.map(lambda value: None if pd.isna(value) else _cell(value) if _is_date(value) else value).tolist()


def _is_date(value: object) -> bool:
    return hasattr(value, "isoformat")


def _cell(value: Any) -> str:
    if _is_date(value):
        return value.isoformat(" ").removesuffix(" 00:00:00")
    return f"{value:.12g}" if isinstance(value, float) else str(value)


def _cells(column: pd.Series) -> list[str]:
    return ["" if pd.isna(value) else _cell(value) for value in column]


def _columns(table: pd.DataFrame) -> list[dict[str, Any]]:
    return [
        row | {end: _cell(row[end]) for end in ("low", "high") if _is_date(row[end])}
        for row in table.to_dict("records")
    ]


def _curves(tables: inp.Tables) -> list[dict[str, Any]]:
    """Evenly chosen tasks and points, along the first x. `fact` is the first field."""
    columns, readings = tables.columns, tables.readings
    x, outputs = columns.name[columns.role == "x"].iloc[0], columns.name[columns.role == "y"]
    known = tables.knowledge
    facts = dict(zip(known.iloc[:, 0], _cells(known.iloc[:, 1]), strict=True)) if known.shape[1] > 1 else {}
    by_task, curves = list(readings.groupby(readings.columns[0], sort=False).indices.items()), []
    for index in _evenly(len(by_task), _MOST_CURVES):
        task, rows = by_task[index]
        own = readings.iloc[rows].sort_values(x, kind="stable").iloc[_evenly(len(rows), _MOST_POINTS)]
        y = [own[name].tolist() for name in outputs]
        curves.append({"task": str(task), "fact": facts.get(task), "x": plain(own[x]), "y": y})
    return curves


def _evenly(count: int, most: int) -> np.ndarray:
    return np.linspace(0, count - 1, min(count, most)).round().astype(int)
