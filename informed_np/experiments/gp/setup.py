"""Training and scoring on Gaussian processes and sawtooth waves."""

import dataclasses
from collections.abc import Sequence

import jax
import numpy as np
import pandas as pd

from informed_np.core.episode import Episode
from informed_np.core.predictor import Predictor
from informed_np.core.system.progress import progress_bar
from informed_np.experiments.common.model_names import AR, patterns_for
from informed_np.experiments.common.protocol import spread_over_cells
from informed_np.experiments.common.run_folder import RunFolder
from informed_np.experiments.common.setup import Setup
from informed_np.experiments.gp import recipes
from informed_np.experiments.gp.processes import GaussianProcess, Process, ProcessSampler, Sawtooth, draw_episodes
from informed_np.experiments.gp.recipes import MOST_CONTEXT, SIZES
from informed_np.experiments.settings import Experiment
from informed_np.models.registry import build
from informed_np.training.trainer import Trained

PROCESSES: dict[str, Process] = {
    "eq": GaussianProcess("eq"),
    "matern": GaussianProcess("matern"),
    "sawtooth": Sawtooth(),
    "informed": GaussianProcess("eq", lengths=(0.25, 2.0)),
}
CONTEXT_SIZES = range(1, MOST_CONTEXT + 1)
SHIFT = 4.0


class GPSetup(Setup):
    """Each context size has separate test tasks. The shifted tasks are the same ones, moved."""

    def __init__(self, experiment: Experiment, folder: RunFolder) -> None:
        super().__init__(experiment, folder)
        self.study = experiment.study or "eq"
        self.sizes = SIZES[experiment.budget]
        self.process = PROCESSES[self.study]
        self.targets = 100 if self.study == "sawtooth" else 50
        self.metric = "loglik" if self.study == "sawtooth" else "kl"
        self.patterns = {"none": ()} | {name: (name,) for name in self.process.layout.schema.names}
        test = self._episodes("test tasks", self.sizes.test_tasks, self.targets)
        context, targets = (dataclasses.replace(p, x=p.x + np.float32(SHIFT)) for p in (test.context, test.targets))
        self.splits = {"test": test, "shifted": Episode(context, targets, test.knowledge)}

    def train(self, name: str) -> list[Trained]:
        recipe = recipes.recipe(name, self.experiment)
        keys = [self.key(f"weights {seed}") for seed in self.seeds]
        models = [build(name, self.process.layout, key, **recipe.options) for key in keys]
        sampler = ProcessSampler(self.process, recipe.batch, recipe.context, recipe.targets)
        held_out = self._episodes("validation tasks", self.sizes.validation_tasks, 16)
        validate = self.validator(spread_over_cells(held_out, self.patterns, CONTEXT_SIZES))
        return self.fit(name, models, sampler, validate, recipe.training, [self.study, recipe])

    def score_splits(self, name: str, seeds: Sequence[Predictor]) -> pd.DataFrame:
        count = self.sizes.ar_tasks if name.endswith(AR) else self.sizes.test_tasks
        patterns = patterns_for(name, self.patterns)
        frames: list[pd.DataFrame] = []
        with progress_bar(f"scoring {name}", len(self.splits) * MOST_CONTEXT) as report:
            for split, episodes in self.splits.items():
                for n in CONTEXT_SIZES:
                    first = (n - 1) * self.sizes.test_tasks
                    frame = self.score(name, seeds, episodes[first : first + count], patterns, sizes=[n])
                    frames.append(frame.assign(split=split, task=frame.task + first))
                    report(len(frames), "")
        return pd.concat(frames, ignore_index=True)

    def _episodes(self, label: str, each: int, targets: int) -> Episode:
        return jax.device_get(draw_episodes(self.process, self.key(label), each * MOST_CONTEXT, MOST_CONTEXT, targets))
