"""The tasks, training and scoring that all sinusoid experiments share."""

import dataclasses
import functools
from collections.abc import Sequence
from typing import Any

import jax
from jaxtyping import ArrayLike, Float

from informed_np.core.episode import Episode
from informed_np.evaluation.sweep import CONTEXT_SIZES
from informed_np.experiments.common.model_names import learners_of
from informed_np.experiments.common.protocol import spread_over_cells
from informed_np.experiments.common.run_folder import RunFolder
from informed_np.experiments.common.setup import Setup
from informed_np.experiments.settings import Experiment
from informed_np.experiments.sinusoid import recipes
from informed_np.models.registry import build
from informed_np.tasks.sinusoid import LAYOUT, SinusoidPrior, SinusoidSampler, sinusoids
from informed_np.training.recipe import Recipe
from informed_np.training.trainer import Trained

PAPER_TARGETS = 100


class SinusoidSetup(Setup):
    def __init__(self, experiment: Experiment, folder: RunFolder | None = None) -> None:
        super().__init__(experiment, folder)
        self.family = sinusoids(experiment.shift)
        self.sizes = recipes.SIZES[experiment.budget]
        self.training_tasks = self.family.train.draw(self.key("training tasks"), experiment.train_tasks)
        # From the training distribution: under a shift, nothing about the test tasks guides training.
        self.validation_tasks = self.family.train.draw(self.key("validation tasks"), self.sizes.validation_tasks)
        self.test_tasks = self.family.test.draw(self.key("test tasks"), self.sizes.test_tasks)
        self.test = self.episodes(self.family.test, self.test_tasks, "test")

    def episodes(self, prior: SinusoidPrior, tasks: Float[ArrayLike, "tasks 3"], label: str) -> Episode:
        """As NumPy arrays, which can be sliced without compiling anything."""
        return jax.device_get(prior.episodes(tasks, self.key(f"{label} points"), max(CONTEXT_SIZES), PAPER_TARGETS))

    @functools.cached_property
    def validation(self) -> Episode:
        full = self.episodes(self.family.train, self.validation_tasks, "validation")
        return spread_over_cells(dataclasses.replace(full, targets=full.targets[:, :16]), self.family.patterns)

    def recipe(self, name: str) -> Recipe:
        return recipes.recipe(name, self.experiment)

    def train(self, name: str, recipe: Recipe | None = None) -> list[Trained]:
        recipe = recipe or self.recipe(name)
        models = [build(name, LAYOUT, self.key(f"weights {seed}"), **recipe.options) for seed in self.seeds]
        tasks = None if self.experiment.fresh_tasks else self.training_tasks
        shape = (recipe.batch, recipe.context, recipe.targets)
        sampler = SinusoidSampler(self.family.train, tasks, self.family.masking, *shape)
        return self.fit(name, models, sampler, self.validator(self.validation), recipe.training, recipe)

    def begin(self, names: Sequence[str], **details: Any) -> None:
        """Start the run, recording what its budget stands for."""
        used = {name: self.recipe(name) for name in learners_of(names)}
        self.folder.begin(models=names, sizes=self.sizes, recipes=used, **details)


def introduction(experiment: Experiment) -> str:
    """The set-up in words."""
    sizes = recipes.SIZES[experiment.budget]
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
    )
