"""The tasks, training and scoring that all sinusoid experiments share."""

import dataclasses
import functools
from collections.abc import Sequence
from pathlib import Path
from typing import Any

import jax
from jax.tree_util import Partial
from jaxtyping import Array, ArrayLike, Float

from informed_np.core.episode import Episode
from informed_np.evaluation.sweep import CONTEXT_SIZES, mean_nll
from informed_np.experiments.common.findings import smoke_warning
from informed_np.experiments.common.model_names import learners_of
from informed_np.experiments.common.protocol import spread_over_cells
from informed_np.experiments.common.run import Bench
from informed_np.experiments.settings import Experiment
from informed_np.experiments.sinusoid.recipes import SIZES, recipe
from informed_np.models.learner import batch_loss
from informed_np.models.registry import build
from informed_np.tasks.sinusoid import LAYOUT, SinusoidPrior, SinusoidSampler, sinusoids
from informed_np.training.recipe import Recipe
from informed_np.training.trainer import Trained, train_together

PAPER_TARGETS = 100


class SinusoidSetup(Bench):
    def __init__(self, experiment: Experiment) -> None:
        super().__init__(experiment)
        self.family, self.sizes = sinusoids(experiment.shift), SIZES[experiment.budget]
        self.training_tasks = self.family.train.draw(self.key("training tasks"), experiment.train_tasks)
        self.test_tasks = self.family.test.draw(self.key("test tasks"), self.sizes.test_tasks)
        self.test = self.episodes(self.family.test, self.test_tasks, "test")

    def episodes(self, prior: SinusoidPrior, tasks: Float[ArrayLike, "tasks 3"], label: str) -> Episode:
        """As NumPy arrays, which can be sliced without compiling anything."""
        return jax.device_get(prior.episodes(tasks, self.key(f"{label} points"), max(CONTEXT_SIZES), PAPER_TARGETS))

    @functools.cached_property
    def validation_tasks(self) -> Float[Array, "tasks 3"]:
        """From the training distribution: under a shift, nothing about the test tasks guides training."""
        return self.family.train.draw(self.key("validation tasks"), self.sizes.validation_tasks)

    @functools.cached_property
    def validation(self) -> Episode:
        full = self.episodes(self.family.train, self.validation_tasks, "validation")
        return spread_over_cells(dataclasses.replace(full, targets=full.targets[:, :16]), self.family.patterns)

    def sampler(self, plan: Recipe) -> SinusoidSampler:
        tasks = None if self.experiment.fresh_tasks else self.training_tasks
        return SinusoidSampler(self.family.train, tasks, self.family.masking, plan.batch, plan.context, plan.targets)

    def depends_on(self, name: str) -> Any:
        return recipe(name, self.experiment)

    def train(self, name: str, plan: Recipe | None = None, *, checkpoints: Path | None = None) -> list[Trained]:
        plan, seeds = plan or recipe(name, self.experiment), range(self.experiment.seed_count)
        return train_together(
            [build(name, LAYOUT, self.key(f"weights {seed}"), **plan.options) for seed in seeds],
            batch_loss,
            self.sampler(plan),
            Partial(mean_nll, self.validation, self.key("validation draws")),
            plan.training,
            [self.key(f"batches {seed}") for seed in seeds],
            checkpoints=checkpoints,
            progress=f"training {name}",
        )


def describe(experiment: Experiment, models: Sequence[str]) -> dict[str, Any]:
    """What the budget stands for, for `config.json`."""
    recipes = {name: dataclasses.asdict(recipe(name, experiment)) for name in learners_of(models)}
    return {"models": list(models), "sizes": dataclasses.asdict(SIZES[experiment.budget]), "recipes": recipes}


def introduction(experiment: Experiment) -> str:
    """The set-up in words."""
    sizes = SIZES[experiment.budget]
    b = (
        "b is drawn from N(2, 1) in training and from N(3, 1) at test, and the knowledge is b"
        if experiment.shift == "ood_b"
        else "b is uniform on [0, 6], and knowledge reveals up to two of a, b and c"
    )
    tasks = "new tasks at every step" if experiment.fresh_tasks else f"{experiment.train_tasks:,} tasks"
    return (
        f"Each task is y = ax + sin(bx) + c plus noise of standard deviation 0.2, with a and c uniform on [−1, 1]; "
        f"{b}. The models trained on {tasks}, and were scored on {sizes.targets} targets of each of "
        f"{sizes.test_tasks} unseen tasks. nll is the negative log density of a target, in nats, and gap is nll minus "
        f"that of the true Bayesian posterior (exact). Text and tables give ± one standard error, and bands show two."
        f"{smoke_warning(experiment)}"
    )
