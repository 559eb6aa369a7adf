"""The same individual, treated otherwise.

Other events and inputs need no more than other targets, since the posterior is of the individual's own response to
them. Other fields move the curve by as much as they move the prior, and keep the individual's departure from that.
"""

import dataclasses
from collections.abc import Mapping
from typing import Any, NamedTuple, Self, cast

import jax
import numpy as np
from jaxtyping import Float

from informed_np.core.errors import InputError, check_choice, some, warn
from informed_np.core.gaussian_curves import GaussianCurves
from informed_np.core.marginals import Marginals
from informed_np.curves.columns.columns import Columns
from informed_np.curves.columns.fields import FieldValues, by_field
from informed_np.curves.columns.known import KnowledgeSource, add_knowledge, knowledge_tables
from informed_np.curves.fitted import Fitted
from informed_np.curves.prediction.inputs_and_events import Calendar, after_doses, warn_of_inputs
from informed_np.curves.prediction.query import Query, warn_of_fields
from informed_np.tables.choices import Choices
from informed_np.tables.events import Events
from informed_np.tables.files.sources import read_table
from informed_np.tables.table import Source

Moments = Float[np.ndarray, "3 targets outputs"]  # The curve's mean and variance, and the noise's variance.
PerTarget = Float[np.ndarray, "*targets outputs"]
_KEPT_SPREAD = 0.7  # The power of the change in the prior's spread that an individual's departure follows.
_IDLE = 0.4  # Of the spread between tasks.
_DOUBT = 0.1  # An individual's own effect differs from the usual one, by about this share of it.


class Change(NamedTuple):
    """A standardised curve f becomes shift + factor · f + doubt · ε, and its noise's variance grows by `noise`."""

    shift: PerTarget
    factor: PerTarget
    doubt: PerTarget
    noise: PerTarget

    @classmethod
    def between(cls, old: Moments, new: Moments) -> Self:
        """From the prior's moments under the old fields and under the new."""
        factor = ((new[1] + 1e-9) / (old[1] + 1e-9)) ** (_KEPT_SPREAD / 2)
        unexplained = np.maximum(new[1] - factor**2 * old[1], 0) + (_DOUBT * (new[0] - old[0])) ** 2
        return cls(new[0] - factor * old[0], factor, np.sqrt(unexplained), new[2] / old[2])

    def at(self, rows: np.ndarray) -> Self:
        return jax.tree.map(lambda part: part[rows].astype(np.float32), self)

    def applied(self, marginals: Marginals) -> Marginals:
        shift, factor, doubt, noise = (part[..., None] for part in self)
        log_weights, means, function_var, noise_var = map(np.asarray, jax.tree.leaves(marginals))
        return Marginals(log_weights, shift + factor * means, factor**2 * function_var + doubt**2, noise * noise_var)  # type: ignore[arg-type]

    def applied_to_curves(self, curves: GaussianCurves) -> GaussianCurves:
        """For a batch. The doubt becomes one more direction of the rest."""
        shift, factor, doubt, noise = self
        return curves._replace(
            means=shift[:, None] + factor[:, None] * curves.means,
            loadings=factor[..., None] * curves.loadings,
            rest=np.concatenate([factor[..., None] * curves.rest, doubt[..., None]], axis=3),  # type: ignore[arg-type]
            noise_var=noise * curves.noise_var,
        )


def prior_moments(marginals: Marginals, is_robust: bool) -> Float[np.ndarray, "3 items width outputs"]:
    """Were the fields true. A robust model's later half of the components allows for their being wrong."""
    marginals = jax.tree.map(lambda a: np.asarray(a)[..., : a.shape[-1] // 2 if is_robust else None], marginals)
    weights = np.exp(np.asarray(marginals.log_weights, float))[:, None, :, None]
    weights /= weights.sum(axis=2, keepdims=True)
    mean = np.asarray(marginals.means) @ weights
    variance = (np.asarray(marginals.function_var) + (np.asarray(marginals.means) - mean) ** 2) @ weights
    return np.stack([mean, variance, np.exp(np.log(np.asarray(marginals.noise_var)) @ weights)])[..., 0]


def warn_if_idle(columns: Columns, actual: FieldValues, asked: FieldValues, old: Moments, new: Moments) -> None:
    """A field is shrunk unless training shows its effect, so no change may only mean no evidence."""
    changes = by_field(columns.fields, np.abs(np.nan_to_num(asked - actual)))
    changed = [field.name for field, view in changes if (view > (0 if field.levels else field.scale)).any()]
    if changed and np.mean((new[0] - old[0]) ** 2 / (old[1] + 1e-12)) < _IDLE**2:
        warn(
            f"Training showed little effect of such a change in {some(changed)}. That may only mean that its tasks "
            "were too few, or too alike. An amount that is given, such as a dose, is better made an event."
        )


def altered(
    fitted: Fitted, actual: Query, current: Query, knowledge: KnowledgeSource, inputs: Any, events: Source | None
) -> Query:
    """`current` with these changes. It is `actual`, or an earlier change of it."""
    if knowledge is None and inputs is None and events is None:
        raise InputError("what_if needs something to change: knowledge, inputs or events.")
    columns, calendar = fitted.columns, cast(Calendar, actual.calendar)
    choices, changes = calendar.choices, dict[str, Any]()
    if knowledge is not None:
        tables = knowledge_tables(knowledge, columns, actual.ids)
        changes["known"] = add_knowledge(current.known, tables, actual.ids, columns, choices.spelling)
        _check_was_known(columns, actual, changes["known"])
        warn_of_fields(fitted, changes["known"], actual.ids)
    if inputs is not None:
        changes["target_inputs"] = _inputs(columns, current, inputs, choices)
    if events is not None:
        plan = calendar.read(events, columns)
        changes["events"] = after_doses(actual.doses or Events.none(), plan, len(actual.known))
        _warn_if_history_is_lost(actual, changes["events"])
    return dataclasses.replace(current, **changes)


def _warn_if_history_is_lost(actual: Query, events: Events) -> None:
    """A table that starts after the readings was probably meant to follow the events so far."""
    last, first = np.full((2, len(actual.known)), [[-np.inf], [np.inf]])
    np.maximum.at(last, actual.context_task, actual.context_x[:, 0])
    np.minimum.at(first, events.task, events.x)
    if actual.events is not None:
        task = actual.events.task
        if ((actual.events.x < last[task]) & (last[task] <= first[task]) & np.isfinite(first[task])).any():
            warn(
                "The new events replace all the old, so this is as if the earlier ones had never been. To keep them, "
                "list them too."
            )


def _check_was_known(columns: Columns, actual: Query, known: np.ndarray) -> None:
    """Readings can't be parted into the individual's share and a field's, if nobody says what the field was."""
    is_read = np.bincount(actual.context_task, minlength=len(known)) > 0
    for (field, old), (_, new) in zip(
        by_field(columns.fields, actual.known), by_field(columns.fields, known), strict=True
    ):
        if field.used and (is_read & np.isnan(old[:, 0]) & ~np.isnan(new[:, 0])).any():
            raise InputError(
                f"To change {field.name!r}, the model must know what it was while the readings were taken. Give that "
                "as knowledge to the prediction itself."
            )


def _inputs(columns: Columns, current: Query, given: Any, choices: Choices) -> np.ndarray:
    names, targets = [column.name for column in columns.inputs], len(current.target_x)
    if not names:
        raise InputError("The model was fitted without inputs, so it can't know what they do. Fit with --inputs.")
    if isinstance(given, Mapping):
        rows = max(map(np.size, given.values()), default=1)
        given = {name: np.ravel(cells).tolist() * (rows if np.size(cells) == 1 else 1) for name, cells in given.items()}
    table = read_table(given, "the inputs", columns.names)
    for header in set(table.columns) - table.headers_for(columns.names):
        check_choice("input", header, names, where=table.name)
    if not table.headers_for(names):
        raise InputError(f"{table.name} has none of the model's inputs, {some(names)}.")
    if len(table.cells) not in (1, targets):
        raise InputError(
            f"Give {table.name} one row, or one for each of the {targets:,} targets, not {len(table.cells):,}."
        )
    values = np.column_stack([column.read(table, choices.spelling) for column in columns.inputs])
    if np.isnan(values).all():
        raise InputError(f"In {table.name}, every value is missing, so nothing would change.")
    values = np.where(np.isnan(values), current.target_inputs, values)
    warn_of_inputs(columns, values, values)
    return values
