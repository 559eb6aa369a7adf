"""Training an ensemble on ragged tasks, with each member validated on the tasks that it holds out."""

import dataclasses
import functools
from collections.abc import Sequence
from typing import Any

import jax
import numpy as np
from jax.tree_util import Partial
from jaxtyping import Array, Float

from informed_np.core.episode import Episode, Layout
from informed_np.core.masking import blur_texts, compose, drop_all, drop_numbers, drop_some
from informed_np.curves.scoring.episodes import context_sizes
from informed_np.evaluation.sweep import mean_nll, restrict
from informed_np.models.ensemble import Ensemble
from informed_np.models.registry import build
from informed_np.tasks.held_out import Tasks, draw_episodes
from informed_np.tasks.ragged import Mixed, Ragged, RaggedSampler
from informed_np.training.recipe import Recipe
from informed_np.training.settings import TrainSettings
from informed_np.training.trainer import Trained, train

VALIDATION_EPISODES = 768
# Users may know everything, something or nothing, so training sees all three.
_MASKING = (drop_some(0.4), drop_all(0.2))
_TEXT_MASKING = (drop_numbers(0.4), blur_texts(0.3))
_PROTOTYPE_NOISE = np.float32(0.1)  # As a share of the spread of y.
_PROTOTYPE_WEIGHT = 4  # In real tasks. More gains from a good equation, and loses more to a wrong one.


def train_ensemble(
    name: str,
    layout: Layout,
    data: Ragged,
    folds: Sequence[tuple[Tasks, Tasks]],
    recipe: Recipe,
    seed: int,
    progress: bool,
    prototypes: Ragged | None = None,
) -> Trained[Ensemble]:
    """All members stop at one step, the best for their mean. Each one's own few tasks would choose it by luck.

    They learn any `prototypes` first, and go on seeing some beside the real tasks.
    """
    train_key, *keys = jax.random.split(jax.random.key(seed), 1 + len(folds))
    has_text = any(field.text is not None for field in layout.schema.fields)
    masking = compose(*_MASKING, *_TEXT_MASKING) if has_text else compose(*_MASKING)

    def sampler(tasks: Ragged, pools: Sequence[Tasks]) -> RaggedSampler:
        padded = np.stack([np.resize(pool, len(tasks.counts)) for pool in pools])
        sizes = np.array([len(pool) for pool in pools])
        return RaggedSampler(tasks, padded, sizes, masking, recipe.batch, recipe.context, recipe.targets)  # type: ignore[arg-type]

    def learn(start: Ensemble, batches: Any, settings: TrainSettings, label: str) -> Trained[Ensemble]:
        return train(start, Ensemble.loss, batches, validate, settings, train_key, progress=progress and label)

    validate = Partial(_validate, _validation_episodes(data, [held for _, held in folds], seed))
    ensemble = Ensemble.of([build(name, layout, key, **recipe.options) for key in keys])
    real = sampler(data, [training for training, _ in folds])
    if prototypes is None:
        return learn(ensemble, real, recipe.training, f"training {name}")

    simulated = sampler(prototypes, [np.arange(len(prototypes.counts))] * len(folds))
    only_simulated = Mixed(real, simulated, np.float32(0), _PROTOTYPE_NOISE)
    pretraining = dataclasses.replace(recipe.training, patience=None, keep_last=True)
    ensemble = learn(ensemble, only_simulated, pretraining, "learning the prototypes").model
    real_share = np.float32(len(data.counts) / (len(data.counts) + _PROTOTYPE_WEIGHT))
    return learn(ensemble, Mixed(real, simulated, real_share, _PROTOTYPE_NOISE), recipe.training, f"training {name}")


def _validation_episodes(data: Ragged, held: Sequence[Tasks], seed: int) -> Episode:
    """Of shape [episodes, members], over all context sizes, and one in four without its knowledge."""
    rng = np.random.default_rng(seed)
    sizes = context_sizes(np.asarray(data.counts))
    tasks = np.stack([np.resize(fold, VALIDATION_EPISODES // len(held)) for fold in held], axis=1)
    targets = int(np.clip(np.max(data.counts) - max(sizes), 1, 16))
    episodes = draw_episodes(data, tasks.ravel(), max(*sizes, 1), targets, rng)
    cells = [(data.knowledge.schema.names if rng.random() < 0.75 else (), rng.choice(sizes)) for _ in tasks.flat]
    return jax.tree.map(lambda a: np.reshape(np.asarray(a), (*tasks.shape, *a.shape[1:])), restrict(episodes, cells))


def _validate(episodes: Episode, ensemble: Ensemble) -> Float[Array, ""]:
    score = functools.partial(mean_nll, key=jax.random.key(0), chunk=64)
    return ensemble.mean_over_members(lambda member, fold: score(fold, predictor=member), episodes)
