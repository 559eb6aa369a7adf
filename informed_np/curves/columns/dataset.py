"""Whole curves with their knowledge, as fitting and evaluating take them."""

import dataclasses
import functools
from typing import Any

import numpy as np
import pandas as pd
from jaxtyping import Bool, Float, Int

from informed_np.curves.columns.columns import Columns
from informed_np.curves.columns.events import renumbered
from informed_np.curves.columns.fields import FieldValues
from informed_np.curves.columns.inputs import bridged
from informed_np.tables.events import Events
from informed_np.tables.fields import ByTask
from informed_np.tables.readings import Readings
from informed_np.tasks.ragged import Ragged


@dataclasses.dataclass(frozen=True)
class Dataset:
    """Tasks that have readings, in an order that depends on the readings alone: not on rows, ids or units.

    Near twins share a number in `group_labels`, and a task without one has NaN. `sides` marks the censored readings.
    Those that `slipped` are gaps to a model.
    """

    columns: Columns
    ids: pd.Index
    task: Int[np.ndarray, " readings"]
    x: Float[np.ndarray, "readings inputs"]
    y: Float[np.ndarray, "readings outputs"]
    known: FieldValues
    sides: Int[np.ndarray, "readings outputs"]
    inputs: Float[np.ndarray, "readings input_columns"]
    events: Events | None = None
    group_labels: ByTask | None = None
    slipped: Bool[np.ndarray, "readings outputs"] | None = None

    @classmethod
    def of(
        cls,
        columns: Columns,
        readings: Readings,
        known: FieldValues,
        groups: ByTask | None = None,
        events: Events | None = None,
    ) -> "Dataset":
        by_task = pd.DataFrame(np.c_[readings.y, readings.x]).groupby(readings.task)
        statistics = by_task.agg(["count", "min", "max", "median"])
        by_id = np.argsort(np.argsort(readings.ids.to_numpy()))[statistics.index]
        order = statistics.index.to_numpy()[np.lexsort((by_id, *statistics.to_numpy().T))]
        index = np.full(len(readings.ids), -1)
        index[order] = np.arange(len(order))
        labels = None if groups is None else groups[order]
        inputs = bridged(columns.inputs, readings.task, readings.x[:, 0], readings.inputs, readings.input_rows)
        read = index[readings.task], readings.x, readings.y, known[order], readings.sides, inputs
        return cls(columns, readings.ids[order], *read, None if events is None else renumbered(events, index), labels)

    @functools.cached_property
    def groups(self) -> Int[np.ndarray, " tasks"]:
        """A code for each task, from 0 up in the order of the tasks. One without a label is a group by itself."""
        own = np.arange(len(self.ids))
        if self.group_labels is None:
            return own
        return pd.factorize(np.where(np.isnan(self.group_labels), -1 - own, self.group_labels))[0]

    def ragged(self, only_used: bool = True, plain: bool = False) -> Ragged:
        """If `plain`, with x alone and every reading as if exact, which is all that most models take."""
        y = self.y if self.slipped is None else np.where(self.slipped, np.nan, self.y)
        details: dict[str, Any] = {} if plain else {"sides": self.sides, "inputs": self.inputs, "events": self.events}
        return self.columns.ragged(self.task, self.x, y, self.known, only_used, **details)

    def fingerprints(self) -> Int[np.ndarray, " tasks"]:
        """A hash of each task's readings, by which a later evaluation can recognise a training task."""
        rows = pd.util.hash_pandas_object(pd.DataFrame(np.c_[self.x, self.y]), index=False)
        return (rows // 2**24).groupby(self.task).sum().to_numpy().astype(np.int64)
