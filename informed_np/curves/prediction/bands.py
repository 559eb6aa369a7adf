"""What a prediction's picture shows, apart from how it is drawn."""

from collections.abc import Iterator, Sequence
from typing import NamedTuple

import numpy as np
import pandas as pd
from jaxtyping import Float

from informed_np.curves.columns.columns import Columns
from informed_np.curves.prediction.answers import Asked
from informed_np.curves.prediction.marks import Mark, marks_of
from informed_np.curves.prediction.query import Query
from informed_np.curves.quantities.whole_curves import WholeCurves
from informed_np.tables.parsing.kinds import for_plot

MOST_TASKS = 12
SLIP = 2
_READINGS = {0: "reading", -1: "below", 1: "above", SLIP: "slip"}


class Band(NamedTuple):
    """One output of one task. `joined` says that the targets lie along a line, and `clock` that x is in hours.

    `marks` says of each context reading whether it is below or above a limit (−1 or 1), a `SLIP`, or ordinary (0).
    `notes` are the statements and answers, whose x is of the `x_kind`.
    """

    title: str
    x_name: str
    y_name: str
    x: np.ndarray
    quantiles: Float[np.ndarray, "3 x"]
    curves: Float[np.ndarray, "samples x"]
    context: tuple[np.ndarray, np.ndarray]
    joined: bool
    clock: bool
    marks: np.ndarray | int = 0
    is_log: bool = False
    events: np.ndarray | None = None
    given: str = "readings given"
    truth: tuple[np.ndarray, np.ndarray] | None = None
    notes: Sequence[Mark] = ()
    x_kind: str = "number"
    task: str = ""


def bands(
    columns: Columns, query: Query, quantiles: np.ndarray, curves: np.ndarray, slipped: np.ndarray | None = None
) -> list[Band]:
    """One for each task and output, against the first x column that varies among the targets."""
    shape = (len(query.target_x), len(columns.outputs))
    quantiles, curves = quantiles.reshape(3, *shape), curves.reshape(len(curves), *shape)
    varies = np.ptp(query.target_x, axis=0) > 0
    along = int(np.argmax(varies))
    axis = columns.axes[along]
    result = []
    for task in range(min(len(query.known), MOST_TASKS)):
        rows = np.flatnonzero(query.target_task == task)
        rows = rows[np.argsort(query.target_x[rows, along], kind="stable")][:: 1 + len(rows) // 5000]
        x = for_plot(axis.shown_as, query.target_x[rows, along])
        given = query.context_task == task
        title = "" if query.ids is None else f"{columns.task} {query.ids[task]}"
        events = None
        if query.events is not None and not along and len(rows):
            when = query.events.x[query.events.task == task]
            events = for_plot(
                axis.shown_as, when[(when >= query.target_x[rows[0], 0]) & (when <= query.target_x[rows[-1], 0])]
            )
        joined = varies.sum() == 1 and len(rows) > 2
        for output, name in enumerate(columns.outputs):
            context = for_plot(axis.shown_as, query.context_x[given, along]), query.context_y[given, output]
            values = quantiles[:, rows, output], curves[:, rows, output]
            marks = np.where(
                False if slipped is None else slipped[given, output], SLIP, query.context_sides[given, output]
            )
            is_clock = axis.shown_as in ("time", "minutes")
            result.append(
                Band(
                    title,
                    axis.label,
                    name,
                    x,
                    *values,
                    context,
                    joined,
                    is_clock,
                    marks,
                    _is_log(columns, output),
                    events,
                )
            )
    return result


def _is_log(columns: Columns, output: int) -> bool:
    """A scale that was chosen gets a log axis only if a linear one would hide most of the readings."""
    kind = columns.units.kinds[output]
    low, high = (end or 0 for end in kind.span)
    return columns.units.log or (kind.is_logarithmic and kind.bounds == (0, None) and high > 1000 * low > 0)


def marked_bands(
    whole: WholeCurves, quantiles: np.ndarray, curves: np.ndarray, slipped: np.ndarray, asked: Asked | None
) -> list[Band]:
    columns, found, median = whole.fitted.columns, [], quantiles[1].reshape(len(quantiles[1]), -1)
    for number, band in enumerate(bands(columns, whole.asked, quantiles, curves, slipped)):
        task, output = divmod(number, len(columns.outputs))
        notes = [mark for mark in marks_of(whole, task, asked, median) if mark.output == output]
        name = "" if whole.asked.ids is None else whole.asked.ids[task]
        band = band._replace(notes=notes, x_kind=columns.axes[0].shown_as, task=name)
        if whole.asked is not whole.query:
            band = band._replace(title=f"What if{': ' if band.title else ''}{band.title}", given="actual readings")
        found.append(band)
    return found


def bands_table(found: Sequence[Band]) -> pd.DataFrame:
    """A row for each point. Those of one `line` are joined."""
    parts = [(band, *part) for band in found for part in _layers(band)]
    counts = [len(x) for *_, x, _ in parts]
    lines = pd.DataFrame(
        [(band.task, band.y_name, band.x_name, band.x_kind, band.is_log, *part[:2]) for band, *part in parts],
        columns=["task", "output", "x_label", "x_kind", "log_axis", "layer", "text"],
    )
    x, y = (np.concatenate([part[index] for part in parts]) for index in (3, 4))
    return lines.assign(line=lines.index).loc[lines.index.repeat(counts)].reset_index(drop=True).assign(x=x, y=y)


def _layers(band: Band) -> Iterator[tuple[str, str, np.ndarray, np.ndarray]]:
    yield from ((name, "", band.x, y) for name, y in zip(("q05", "q50", "q95"), band.quantiles, strict=True))
    yield from (("sample", "", band.x, y) for y in band.curves)
    for mark, x, y in zip(np.asarray(band.marks), *(values[:, None] for values in band.context), strict=True):
        yield _READINGS[mark], "", x, y
    if band.events is not None:
        yield "event", "", band.events, np.full(len(band.events), np.nan)
    for note in band.notes:
        for line in filter(None, (*note.lines, note.point)):
            x, y = for_plot(band.x_kind, np.array(line[0])), line[1] or (np.nan,) * len(line[0])
            yield "answer_median" if line is note.point else note.kind, note.text, x, np.array(y)
