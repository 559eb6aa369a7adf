"""Some tasks of a data set as a query."""

import numpy as np
import pandas as pd
from jaxtyping import Bool, Int

from informed_np.curves.columns.dataset import Dataset
from informed_np.curves.columns.events import renumbered
from informed_np.curves.prediction.query import Query
from informed_np.tasks.held_out import Tasks


def query_of(dataset: Dataset, tasks: Tasks, rows: Int[np.ndarray, " rows"], given: Bool[np.ndarray, " rows"]) -> Query:
    """The targets are these `rows` of the tasks' readings, and the context is those of them that are `given`."""
    index = pd.Index(tasks).get_indexer(dataset.task[rows])
    x, y, sides, inputs = dataset.x[rows], dataset.y[rows], dataset.sides[rows], dataset.inputs[rows]
    events = dataset.events and renumbered(dataset.events, pd.Index(tasks).get_indexer(pd.RangeIndex(len(dataset.ids))))
    places = index[given], x[given], y[given], index, x, list(x.T)
    return Query(dataset.ids[tasks], dataset.known[tasks], *places, sides[given], inputs[given], inputs, events)
