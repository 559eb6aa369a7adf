"""The marginals of `gaussian` for a batch of tasks, in NumPy. Scoring it takes less time than compiling it would."""

import numpy as np
from jaxtyping import Bool, Float, Int

from informed_np.baselines.gaussian import Form, Gaussian
from informed_np.core.episode import Points
from informed_np.core.knowledge import Knowledge

Moments = Float[np.ndarray, "tasks targets outputs"]
_VALUES = 2_000_000  # In the largest array at a time.


def gaussian_moments(
    model: Gaussian, context: Points, knowledge: Knowledge, x: Float[np.ndarray, "tasks targets inputs"]
) -> tuple[Moments, Moments]:
    """The mean and the variance of a reading at each x, as `Gaussian.marginals` gives them."""
    knowledge = knowledge.plain()
    present = np.asarray(knowledge.present)[:, knowledge.schema.owners]
    standard = (np.asarray(knowledge.values, float) - np.asarray(model.centre)) / np.asarray(model.spread)
    regressors = np.c_[np.ones(len(x)), np.where(present, standard, 0.0)]
    absent = np.c_[np.zeros(len(x), bool), ~present]
    y, mask = np.asarray(context.y, float), np.asarray(context.mask)
    points = np.concatenate([context.x, x], axis=1, dtype=float)
    forms, nodes = Form(*map(np.asarray, model.forms)), np.asarray(model.nodes, float)  # type: ignore[arg-type]

    mean, var = np.empty((2, *x.shape[:2], y.shape[2]))
    for informed in (0, 1):
        tasks = np.flatnonzero(present.any(axis=1) == informed)
        # The form without knowledge has no curve for any field.
        unknown = np.flatnonzero(absent[tasks].any(axis=0) & bool(informed))
        size = max(_VALUES // (points.shape[1] * max(y.shape[1], len(unknown), 1)), 1)
        for start in range(0, len(tasks), size):
            rows = tasks[start : start + size]
            corners = _corners(nodes, points[rows])
            for output in range(y.shape[2]):
                form = Form(*(part[output, informed] for part in forms))
                at_nodes = regressors[rows] @ form.curves.T
                prior = np.sum([weight * np.take_along_axis(at_nodes, node, axis=1) for node, weight in corners], 0)
                effects = sum(weight[..., None] * form.curves[:, unknown][node] for node, weight in corners)
                effects = effects * absent[rows][:, None, unknown]
                covariances = _covariances(form, points[rows], corners, effects, y.shape[1])
                posterior = _conditioned(prior, *covariances, form, y[rows, :, output], mask[rows, :, output])
                mean[rows, :, output], var[rows, :, output] = posterior
    return mean, var


Corners = list[tuple[Int[np.ndarray, "tasks points"], Float[np.ndarray, "tasks points"]]]


def _corners(nodes: Float[np.ndarray, "inputs nodes"], x: Float[np.ndarray, "tasks points inputs"]) -> Corners:
    """For each x column, the two nodes around each point, with their weights."""
    corners, count = [], nodes.shape[1]
    for column, line in enumerate(nodes):
        position = np.interp(x[..., column], line, np.arange(count))
        left = np.minimum(position.astype(int), count - 2)
        corners += [(column * count + left, 1 + left - position), (column * count + left + 1, position - left)]
    return corners


def _covariances(
    form: Form,
    x: Float[np.ndarray, "tasks points inputs"],
    corners: Corners,
    effects: Float[np.ndarray, "tasks points unknown"],
    given: int,
) -> tuple[Float[np.ndarray, "tasks given points"], Float[np.ndarray, "tasks points"]]:
    """Of the function: between the first `given` points and all, and at each point."""
    table = np.asarray(form.table, float)
    cross, var = effects[:, :given] @ effects.mT, (effects**2).sum(axis=2) + form.matern_var
    if (table == table[0, 0]).all():
        cross, var = (part + table[0, 0] * x.shape[2] ** 2 for part in (cross, var))
    else:
        # Points on the grid have one corner.
        corners = [(node, weight) for node, weight in corners if weight.any()]
        for row, row_weight in corners:
            for column, weight in corners:
                cross += table[row[:, :given, None], column[:, None]] * row_weight[:, :given, None] * weight[:, None]
                var += table[row, column] * row_weight * weight
    if form.matern_var > 0:
        scaled = np.moveaxis(x / form.lengths, 2, 0)
        distance = np.sqrt(3 * sum((line[:, :given, None] - line[:, None]) ** 2 for line in scaled))
        cross += form.matern_var * (1 + distance) * np.exp(-distance)
    return cross, var


def _conditioned(
    mean: Float[np.ndarray, "tasks points"],
    cross: Float[np.ndarray, "tasks given points"],
    var: Float[np.ndarray, "tasks points"],
    form: Form,
    y: Float[np.ndarray, "tasks given"],
    mask: Bool[np.ndarray, "tasks given"],
) -> tuple[Float[np.ndarray, "tasks targets"], Float[np.ndarray, "tasks targets"]]:
    given = y.shape[1]
    cross = cross * mask[..., None]
    covariance = cross[..., :given] * mask[:, None] + np.where(mask, form.noise_var, 1.0)[..., None] * np.eye(given)
    gain = np.linalg.inv(covariance) @ cross[..., given:]
    shift = (((y - mean[:, :given]) * mask)[:, None] @ gain)[:, 0]
    left = var[:, given:] - (gain * cross[..., given:]).sum(axis=1)
    return mean[:, given:] + shift, np.maximum(left, 0.0) + form.noise_var
