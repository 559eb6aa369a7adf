"""What an experiment is asked to do. This module stays light to import, so that `--help` is quick."""

import dataclasses
from pathlib import Path
from typing import Literal, get_args

from informed_np.core.choices import Aggregator, Pooling, Shift
from informed_np.core.errors import InputError, check_choice, check_range, check_seed

Task = Literal["sinusoid"]
Study = Literal["wrong_knowledge"]
Budget = Literal["smoke", "default", "paper"]

MAX_SEEDS = 64
MAX_TRAIN_TASKS = 10_000_000


@dataclasses.dataclass(frozen=True, kw_only=True)
class Experiment:
    """The settings of one run.

    Attributes:
        task: The family of tasks.
        shift: With ood_b, test tasks have higher frequencies than training tasks, and the knowledge is b.
        study: Run this study in place of the task's main comparison.
        models: Names joined by commas, of np, inp, conjugate, exact and nuts. By default, all that apply.
        budget: How much to train and test. smoke only checks that everything runs.
        seed: Fixes the tasks, the weights and every other draw.
        seeds: Train this many seeds of each model in one program, and report their spread.
        steps: Training steps for every model, in place of the budget's.
        train_tasks: How many training tasks there are.
        fresh_tasks: Draw new training tasks at every step.
        aggregator: How np and inp merge data and knowledge.
        pooling: How np and inp pool the context points.
        out: The folder for the report, the tables and the checkpoints. By default, one under runs/.
    """

    task: Task = "sinusoid"
    shift: Shift = "none"
    study: Study | None = None
    models: str | None = None
    budget: Budget = "default"
    seed: int = 0
    seeds: int = 1
    steps: int | None = None
    train_tasks: int = 1000
    fresh_tasks: bool = False
    aggregator: Aggregator = "sum"
    pooling: Pooling = "mean"
    out: Path | None = None

    def check(self) -> None:
        choices = {"task": Task, "shift": Shift, "budget": Budget, "aggregator": Aggregator, "pooling": Pooling}
        for name, kind in (choices | ({"study": Study} if self.study else {})).items():
            check_choice(name, getattr(self, name), get_args(kind))
        check_seed(self.seed)
        check_range("--seeds", self.seeds, 1, MAX_SEEDS)
        check_range("--train-tasks", self.train_tasks, 2, MAX_TRAIN_TASKS)
        if self.steps is not None:
            check_range("--steps", self.steps, 1, 10_000_000)

    def chosen_models(self, valid: tuple[str, ...]) -> tuple[str, ...]:
        """The models asked for, in the order of `valid`."""
        if self.models is None:
            return valid
        names = [name.strip() for name in self.models.split(",") if name.strip()]
        if not names:
            raise InputError(f"--models is empty. Valid values: {', '.join(valid)}.")
        for name in names:
            check_choice("model", name, valid)
        return tuple(name for name in valid if name in names)

    @property
    def folder(self) -> Path:
        """`out`, or a folder under runs/ named for every setting that is not the default."""
        if self.out is not None:
            return Path(self.out)
        parts: list[str] = [self.task]
        for field in dataclasses.fields(self):
            value = getattr(self, field.name)
            if value != field.default:
                text = field.name if value is True else value if isinstance(value, str) else f"{field.name}{value}"
                parts.append(text.replace(",", "+").replace(" ", ""))
        return Path("runs", "-".join(parts))
