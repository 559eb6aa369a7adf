"""`fit`: from the user's tables to a model."""

import dataclasses
import os
from collections.abc import Mapping, Sequence

import numpy as np
import pandas as pd

from informed_np.baselines.gaussian_fit import fit_gaussian, shared_grid
from informed_np.core.choices import DEFAULT_TEXT_ENCODER
from informed_np.core.errors import InputError, check_choice, check_seed, check_whole
from informed_np.core.system.progress import say
from informed_np.curves.columns.dataset import Dataset
from informed_np.curves.columns.training_tables import training_dataset
from informed_np.curves.fitted import BASELINE, Fitted, guarded
from informed_np.curves.fitting.ensemble_training import train_ensemble
from informed_np.curves.fitting.prototypes import Prototypes, with_prototypes
from informed_np.curves.fitting.recipes import recipe
from informed_np.curves.fitting.screening import relevant_fields
from informed_np.curves.model import Model
from informed_np.curves.scoring.scores import score_predictors, summarise_scores
from informed_np.curves.scoring.verdict import describe_columns, verdict
from informed_np.models.registry import MODELS
from informed_np.tables.choices import Choices, Names, Where
from informed_np.tables.notes import in_brief
from informed_np.tables.table import Source
from informed_np.tables.tidy import read_tidy
from informed_np.tasks.held_out import draw_points, folds

_SCREENED_TASKS = 5000


def fit(
    readings: Source,
    *,
    task: Names = None,
    x: Names = None,
    y: Names = None,
    knowledge: Source | None = None,
    fields: Names = None,
    kinds: Mapping[str, str] | None = None,
    all_fields: bool = False,
    missing: object | Sequence[object] = (),
    log_y: bool = False,
    decimal: str | None = None,
    date_order: str | None = None,
    layout: str | None = None,
    block: object = None,
    where: Where = None,
    since_start: bool = False,
    first_value: Names = None,
    tower: str | os.PathLike[str] = DEFAULT_TEXT_ENCODER,
    prototypes: Prototypes | None = None,
    model: str = "conjugate",
    steps: int | None = None,
    seed: int = 0,
    progress: bool = False,
) -> Model:
    """Learn what many related curves share, and how knowledge bears on them.

    Args:
        readings, task, x, y, knowledge, fields, kinds: As in `read`, which shows how they are read.
        missing, decimal, date_order, layout, block, where, since_start, first_value: Likewise, and remembered.
        all_fields: Also give the model the fields that show no relation to the curves.
        log_y: Model the logarithm of y, which must be positive. All results are still in y's units.
        tower: The pretrained encoder of text fields: BERT, MiniLM or RoBERTa, by its Hugging Face name or folder.
        prototypes: Curves from your equation, which the model learns before the real ones. Either a table with the
            columns of `readings` and any of the fields, or a function `f(x, rng)` that draws one curve. It returns y
            at those x, or y and a dict of the curve's fields.
        model: conjugate, inp, np, cnp, anp, convcnp (for one x column), maml or gaussian.
        steps: The most training steps, and as many for any prototypes. By default the number of tasks sets it.
        seed: Fixes the held-out tasks, the weights and every other draw.
        progress: Say what was read, and show a progress bar, on standard error.

    Raises:
        InputError: If a table or an argument is wrong. The message says where.

    Example:
        >>> import informed_np as inp
        >>> tables = inp.example_tables(12)
        >>> inp.fit(tables["readings"], task="culture", x="hour", y="density", model="gaussian")
        <Model gaussian of density>
    """
    check_choice("model", model, (*MODELS, BASELINE))
    check_seed(seed)
    check_whole("steps", 1 if steps is None else steps, 1)
    if prototypes is not None and model == BASELINE:
        raise InputError(f"{model} is not trained in steps, so it can't start from prototypes. Choose another model.")
    choices = Choices.of(missing, decimal, date_order, layout, block, where, first_value)
    tidy = read_tidy(readings, task, x, y, knowledge, fields, kinds, choices, since_start, positive=log_y)
    dataset = training_dataset(tidy, log_y, tower, progress)
    datasets = [dataset] if prototypes is None else list(with_prototypes(dataset, prototypes, int(seed)))
    dataset, *simulated = datasets if model == BASELINE or all_fields else _screened(datasets)
    if progress:
        notes = in_brief(note for note in tidy.notes if not note.serious)  # The serious ones were warnings.
        say("\n".join([describe_columns(dataset.columns, len(dataset.ids), len(dataset.x)), *notes]))
    return Model(_fit(dataset, simulated[0] if simulated else None, model, steps, int(seed), progress))


def _fit(
    dataset: Dataset, simulated: Dataset | None, name: str, steps: int | None, seed: int, progress: bool
) -> Fitted:
    data = dataset.ragged()
    rng = np.random.default_rng(seed)
    chosen, held_out = recipe(name, len(dataset.ids), int(data.counts.max()), steps)
    splits = folds(len(dataset.ids), chosen.members, held_out, rng)
    scores, learner, best_step = [], None, 0
    # Before the baseline, so that a model which can't take this table says so at once.
    if name != BASELINE:
        prototypes = None if simulated is None else simulated.ragged()
        trained = train_ensemble(name, dataset.columns.layout, data, splits, chosen, seed, progress, prototypes)
        learner, best_step = trained.model, trained.step
        members = [(guarded(learner.member(m), dataset.columns.layout), held) for m, (_, held) in enumerate(splits)]
        scores.append(score_predictors(name, members, data, dataset.columns, seed))
    # Beside a model, the baseline also gets the fields that screening drops.
    whole = data if name == BASELINE else dataset.ragged(only_used=False)
    grid = shared_grid(data)
    baseline = fit_gaussian(whole, np.arange(len(dataset.ids)), grid, np.random.default_rng(seed))
    baselines = [(fit_gaussian(whole, training, grid, np.random.default_rng(seed)), held) for training, held in splits]
    scores.append(score_predictors(BASELINE, baselines, whole, dataset.columns, seed))
    table = pd.concat(scores, ignore_index=True)
    findings = verdict(name, table, dataset.columns)
    options = {} if learner is None else chosen.options
    settings = {"model": name, "options": options, "best_step": best_step, "seed": seed}
    if simulated:
        findings.append(
            f"It learnt {len(simulated.ids):,} simulated curves first, and the fields' ranges include theirs. "
            "All these scores are on real curves."
        )
    metrics = summarise_scores(table, dataset.columns, "val")
    return Fitted.of(dataset, learner, baseline, settings, findings, metrics, rng)


def _screened(datasets: list[Dataset]) -> list[Dataset]:
    """Leave in use only the fields that show a relation to the curves, real or simulated."""
    columns = datasets[0].columns
    if not any(field.used for field in columns.fields):
        return datasets
    passed = iter(np.any([_related_fields(dataset) for dataset in datasets], axis=0))
    fields = tuple(dataclasses.replace(field, used=field.used and bool(next(passed))) for field in columns.fields)
    return [dataclasses.replace(dataset, columns=dataclasses.replace(columns, fields=fields)) for dataset in datasets]


def _related_fields(dataset: Dataset) -> np.ndarray:
    data = dataset.ragged()
    rng = np.random.default_rng(0)
    tasks = rng.permutation(len(dataset.ids))[:_SCREENED_TASKS]
    return relevant_fields(draw_points(data, tasks, min(64, int(data.counts.max())), rng), data.knowledge_of(tasks))
