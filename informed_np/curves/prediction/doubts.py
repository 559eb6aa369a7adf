"""Warnings about a context's readings, a task's fields and a prediction's bounds."""

from collections.abc import Callable

import numpy as np
import pandas as pd
from jaxtyping import Bool, Float

from informed_np.core.errors import about, some, warn
from informed_np.core.link import LINEAR
from informed_np.curves.columns.columns import Columns
from informed_np.curves.fitted import Fitted
from informed_np.curves.prediction.posterior import Posterior
from informed_np.curves.prediction.query import Query

LOW_TRUST = 0.5
Flags = Bool[np.ndarray, "context outputs"]


@about("context")
def warn_of_context(columns: Columns, query: Query, slipped: Flags, beyond: Flags) -> None:
    """`beyond` are the sound readings outside a bound that was inferred."""
    whose = query.ids if query.ids is not None and len(query.ids) > 1 else None, query.context_task
    is_far = np.abs(columns.units.standardise(query.context_y)) > np.where(columns.units.link.form == LINEAR, 20, 5)
    if slipped.any():
        named, count = columns.name_readings(slipped, *whose, query.context_x, query.context_y), slipped.sum()
        doubt = "Are the units the same? " if count > 1 and count > np.isfinite(query.context_y).sum() / 2 else ""
        doubt += "Or is an event wrong or missing? " if columns.events else ""
        what, remedy = (
            ("a slip, since nothing explains it", "it is")
            if count == 1
            else ("slips, since nothing explains them", "they are")
        )
        warn(f"Outweighed as {what}: {named}. {doubt}If {remedy} right, give --no-slip-guard.")
    if beyond.any():
        named = columns.name_readings(beyond, *whose, query.context_x, query.context_y)
        kind = columns.units.kinds[np.nonzero(beyond)[1][0]]
        warn(
            f"Outside the bounds that training suggested ({kind.in_words()}): {named}. It is used, and that "
            "task's prediction may cross the bound too."
        )
    if count := (is_far & ~slipped & ~columns.units.at_edge(query.context_y).any(axis=2)).sum():
        warn(f"{count:,} context reading(s) lie far outside the training readings. Are the units the same?")


def warn_if_held_back(columns: Columns, mean: Float[np.ndarray, "targets outputs"], lifted: np.ndarray | bool) -> None:
    """An upper bound that training never touched may be no more than where its readings happened to end."""
    tops = columns.units.bounds(lifted)[..., 1]
    for output, (name, kind) in enumerate(zip(columns.outputs, columns.units.kinds, strict=True)):
        (_, top), largest = kind.bounds, kind.span[1]
        if top is None or largest is None or kind.stated[1] or top - largest < 0.05 * top:
            continue
        if (tops[..., output] - mean[:, output] < (top - largest) / 4).any():
            warn(
                f"{name!r} is held below {top:g}, since it was taken to be {kind.in_words()}. If it is not, "
                "fit with --y-kind=positive."
            )


def warn_if_held_up(columns: Columns, query: Query, at_zero: Callable[[], Float[np.ndarray, " targets"]]) -> None:
    """The general model takes a y that has not been negative never to be. That matters if it is heading there."""
    (kind,), lowest = columns.units.kinds, np.nanmin(query.context_y * (query.context_sides >= 0), initial=np.inf)
    if (
        kind.bounds[0] == 0
        and not kind.stated[0]
        and lowest > np.ptp(np.array(kind.span)) / 10
        and at_zero().max() > 0.5
    ):
        warn(f"{columns.outputs[0]!r} is held at 0 or above, like its readings. If it can be less, give --y-kind=real.")


@about("knowledge")
def reported_trust(fitted: Fitted, query: Query, posterior: Posterior, is_quiet: bool) -> float | pd.Series | None:
    """In the fields, with a warning if it is low."""
    ids, trust = query.ids, posterior.trust
    informed = np.asarray(posterior.data.knowledge.present).any(axis=1)
    if not fitted.gives_trust or not informed.any():
        return None
    if (low := trust < LOW_TRUST).any() and not is_quiet:
        tasks = f" for task {some(ids[low], 3)}" if ids is not None else ""
        warn(
            f"Trust in the knowledge is low{tasks} ({trust.min():.2f}): the readings contradict it, so the "
            "prediction relies on them instead."
        )
    if ids is None or len(ids) == 1:
        return float(trust[0])
    return pd.Series(np.where(informed, trust, np.nan), ids.rename(fitted.columns.task), name="trust")


@about("context")
def warn_if_unlike(query: Query, chances: Float[np.ndarray, " tasks"], is_slip: np.ndarray) -> None:
    """A task with a slip has had its own warning."""
    unlike = np.setdiff1d(np.flatnonzero(chances > 0.5), query.context_task[is_slip.any(axis=1)])
    if len(unlike):
        whose = "" if query.ids is None or len(query.ids) == 1 else f" of {some(query.ids[unlike], 3)}"
        warn(
            f"The readings{whose} are unlike any curve that the simulator gave, so the prediction is rough and its "
            "parameters mean little. Check the units, or widen the simulator's priors."
        )
