"""Fitting a network: which tasks train it, which stop it, and which score it."""

import numpy as np
import pandas as pd

from informed_np.curves.columns.dataset import Dataset
from informed_np.curves.fitting.ensemble_training import train_ensemble
from informed_np.curves.fitting.outcome import Outcome
from informed_np.curves.fitting.recipes import recipe
from informed_np.curves.networks import Networks, guarded
from informed_np.curves.scoring.answers import Part
from informed_np.tasks.held_out import FEW_GROUPS, MOST_SCORED, folds

_ENOUGH_TO_SET_ASIDE = 300


def fit_networks(
    dataset: Dataset,
    simulated: Dataset | None,
    name: str,
    steps: int | None,
    seed: int,
    progress: bool,
    rng: np.random.Generator,
) -> Outcome:
    """A network is too dear to train again. Of many tasks, some are set aside for the verdict alone.

    Of few, none can be spared, so each member is scored on the tasks that stopped it.
    """
    data, layout, groups = dataset.ragged(plain=True), dataset.columns.layout, dataset.groups
    pool, aside = np.arange(len(groups)), np.arange(0)
    if len(groups) >= _ENOUGH_TO_SET_ASIDE and groups.max() + 1 >= 2 * FEW_GROUPS:
        ((pool, aside),) = folds(len(groups), 1, int(np.clip(len(groups) // 10, 40, MOST_SCORED)), rng, groups)
    chosen, held_out = recipe(name, len(pool), int(data.counts.max()), steps)
    within = folds(len(pool), chosen.members, held_out, rng, pd.factorize(groups[pool])[0])
    splits = [(pool[training], pool[held]) for training, held in within]
    prototypes = None if simulated is None else simulated.ragged(plain=True)
    trained = train_ensemble(name, layout, data, splits, chosen, seed, progress, prototypes)
    caveats = []
    if len(aside):
        splits, parts = [(pool, aside)], [Part(guarded(trained.model, layout), aside)]
    else:
        parts = [Part(guarded(trained.model.member(m), layout), held) for m, (_, held) in enumerate(splits)]
        caveats.append("These tasks also chose when training stopped, so the scores are slightly optimistic.")
    if simulated:
        caveats.append(
            f"It learnt {len(simulated.ids):,} simulated curves first, and the fields' ranges include theirs. "
            "All these scores are on real curves."
        )
    settings = {"options": chosen.options, "best_step": trained.step, "members": trained.model.size}
    return Outcome(lambda: Networks(trained.model, layout), splits, parts, settings, caveats)
