"""What drawn curves say of things that have a name: the general model's shapes, and a simulator's parameters."""

from typing import TYPE_CHECKING

import numpy as np
from jaxtyping import Float, Int

from informed_np.core.gaussian_curves import GaussianCurves
from informed_np.curves.fitted import Fitted
from informed_np.curves.statements.condition import Condition, Statement
from informed_np.models.empirical.model import EmpiricalPrior

if TYPE_CHECKING:
    from informed_np.models.general.prior import Named


def as_named(statement: Statement) -> "Named":
    from informed_np.models.general.prior import Named  # SciPy is slow to import.

    (condition,) = statement.conditions
    return Named(condition.names, condition.sign, condition.level, condition.outside, statement.weight)


def named_values(
    fitted: Fitted,
    question: Statement,
    tasks: Int[np.ndarray, " tasks"],
    curves: GaussianCurves,
    component: Int[np.ndarray, "tasks draws"],
    normals: Float[np.ndarray, "tasks draws dimension"],
) -> Float[np.ndarray, "tasks draws"]:
    """A parameter's value on each drawn curve, or 1 if that has the shape."""
    learner, condition = fitted.learner, question.conditions[0]
    if fitted.is_general:
        holds = np.stack([fitted.lone_curves[task].holds(as_named(question)) for task in tasks])
        return np.take_along_axis(holds, component, axis=1).astype(float)
    assert isinstance(learner, EmpiricalPrior) and learner.parameters is not None
    index, item = _index(fitted, condition), np.arange(len(tasks))[:, None]
    score, roots = learner.parameters.scores[index], np.asarray(curves.roots)
    own = (roots[:, :, score][item, component] * normals[..., : roots.shape[-1]]).sum(axis=2)
    return learner.parameters.restored(index, np.asarray(curves.scores)[item, component, score] + own)


def _index(fitted: Fitted, condition: Condition) -> int:
    return list(fitted.record["parameters"]).index(condition.names[0])
