"""What learning a model leaves for its verdict."""

from collections.abc import Callable
from typing import TYPE_CHECKING, Any, NamedTuple

from informed_np.curves.scoring.answers import Part
from informed_np.models.empirical.model import EmpiricalPrior
from informed_np.tasks.held_out import Split

if TYPE_CHECKING:
    from informed_np.curves.networks import Networks


class Outcome(NamedTuple):
    """What gives the learner to ship, and for the verdict some splits, each with a predictor for the held-out tasks."""

    learner: Callable[[], "EmpiricalPrior | Networks | None"]
    splits: list[Split]
    parts: list[Part]
    settings: dict[str, Any]
    caveats: list[str]
