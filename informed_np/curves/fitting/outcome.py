"""What learning a model leaves for its verdict."""

from collections.abc import Callable, Sequence
from typing import TYPE_CHECKING, Any, NamedTuple

from informed_np.core.pipeline import Pipeline
from informed_np.core.system.progress import progress_bar
from informed_np.curves.scoring.answers import Part
from informed_np.models.empirical.model import EmpiricalPrior
from informed_np.tasks.held_out import Split, Tasks

if TYPE_CHECKING:
    from informed_np.curves.networks import Networks


class Outcome(NamedTuple):
    """What gives the learner to ship, and for the verdict some splits, each with a predictor for the held-out tasks."""

    learner: Callable[[], "EmpiricalPrior | Networks | None"]
    splits: list[Split]
    parts: list[Part]
    settings: dict[str, Any]
    caveats: list[str]


def held_out(learn: Callable[[Tasks], Pipeline], splits: Sequence[Split], label: str | None = None) -> list[Part]:
    """For a learner that is cheap to fit: one for each split, for the verdict.

    `learn` is the whole procedure, with every choice that it makes, so the held-out tasks choose nothing. With a
    `label`, a bar counts the fits.
    """
    with progress_bar(label, len(splits)) as report:
        parts = []
        for training, held in splits:
            parts.append(Part(learn(training), held))
            report(len(parts), "")
    return parts
