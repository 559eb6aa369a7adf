"""Which of the general model's shapes the readings and statements favour."""

from collections.abc import Iterator
from typing import TYPE_CHECKING

import numpy as np
import pandas as pd
from jaxtyping import Float

from informed_np.core.errors import about, some, warn
from informed_np.curves.quantities.whole_curves import Said, WholeCurves

if TYPE_CHECKING:
    from informed_np.models.general.prior import LoneCurve

_SHOWN_TASKS, _SHOWN_SHAPES = 12, 3


def weighted(curves: WholeCurves) -> Iterator[tuple[int, "LoneCurve", Float[np.ndarray, " components"]]]:
    """Each task with its components' posterior, under any statements. A fitted model has none."""
    for task, curve in enumerate(curves.fitted.lone_curves):
        weights = curve.posterior.weights
        if curves.said[task]:
            weights = np.bincount(curves.drawn.component[task], minlength=len(weights)) / curves.draws
        yield task, curve, weights


def shape_rows(curves: WholeCurves) -> list[tuple[int, str, float]]:
    """The task, the shape and its probability, likeliest first."""
    rows = []
    for task, curve, weights in weighted(curves):
        chances = pd.Series(weights).groupby(np.array(curve.names)).sum().sort_values(ascending=False, kind="stable")
        rows += [(task, str(name), chance) for name, chance in chances.items() if chance > 0]
    return rows


def shapes_in_lines(table: pd.DataFrame) -> list[str]:
    groups = list(table.groupby(table.columns[0], sort=False)) if len(table.columns) > 2 else [(None, table)]
    lines = []
    for task, rows in groups[:_SHOWN_TASKS] if len(table) else ():
        likely = rows[:_SHOWN_SHAPES][lambda some: some.probability >= min(0.02, some.probability.max())]
        listed = ", ".join(
            f"{shape} {chance:.0%}" for shape, chance in zip(likely["shape"], likely.probability, strict=True)
        )
        lines.append(f"Likeliest shapes{'' if task is None else f' of {str(task)!r}'}: {listed}.")
    return lines


def named_trust(curves: WholeCurves) -> dict[int, Float[np.ndarray, " named"]]:
    return {task: weights @ curve.trust for task, curve, weights in weighted(curves)}


def warn_of_shapes(curves: WholeCurves, named: Said) -> None:
    ids, doubted = curves.query.ids, dict[str, list[int]]()
    for task, trusts in named_trust(curves).items():
        for statement, trust in zip(named[task], trusts, strict=True):
            if trust < min(0.5, 0.55 * statement.weight):
                doubted.setdefault(statement.text, []).append(task)
    for text, tasks in doubted.items():
        whose = "" if ids is None or len(ids) == 1 else f" for task {some(ids[tasks], 3)}"
        by = (
            "The readings"
            if all(len(curves.said[t]) + len(named[t]) == 1 for t in tasks)
            else "The other statements, with any readings,"
        )
        with about("expect", text):
            warn(f"{by} contradict {text!r}{whose}, so its trust is low and the prediction relies mostly on them.")
