"""A model's curves on each task's grid."""

import dataclasses
from collections.abc import Iterator

import numpy as np
from jaxtyping import Int

from informed_np.core.gaussian_curves import GaussianCurves
from informed_np.curves.columns.inputs import bridged
from informed_np.curves.fitted import Fitted
from informed_np.curves.prediction.lone_posterior import posterior_of
from informed_np.curves.prediction.query import Query
from informed_np.curves.quantities.grid import Grid
from informed_np.tables.inputs import InputRows


def curves_on_grid(
    fitted: Fitted, query: Query, asked: Query, grid: Grid, is_prior: bool = False
) -> Iterator[tuple[Int[np.ndarray, " tasks"], GaussianCurves]]:
    """A batch of tasks at a time, given the context of `query`, and under the treatment of `asked`.

    The prior has the same inputs along the curve, though only the context may have given them.
    """
    query, asked = (_at(grid, fitted, each) for each in (query, asked))
    return posterior_of(fitted, query.without_context() if is_prior else query, asked).curves()


def _at(grid: Grid, fitted: Fitted, query: Query) -> Query:
    """Inputs run straight between the x at which they are known."""
    task, x, inputs = np.arange(len(grid)).repeat(grid.shape[1]), grid.ravel(), fitted.columns.inputs
    known = InputRows(
        np.r_[query.target_task, query.context_task],
        np.r_[query.target_x[:, 0], query.context_x[:, 0]],
        np.r_[query.target_inputs, query.context_inputs],
    )
    values = bridged(inputs, task, x, np.full((len(x), len(inputs)), np.nan), known)
    points = np.c_[x, np.tile(query.target_x[:1, 1:], (len(x), 1))]
    return dataclasses.replace(query, target_task=task, target_x=points, given_x=[], target_inputs=values)
