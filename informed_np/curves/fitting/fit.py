"""`fit`: from the user's tables to a model."""

import dataclasses
import os
from collections.abc import Callable, Mapping, Sequence
from typing import Any, NamedTuple, TypeVar

import numpy as np
import pandas as pd

from informed_np.baselines.gaussian import Gaussian
from informed_np.baselines.gaussian_fit import fit_gaussian, shared_grid
from informed_np.core.choices import DEFAULT_TEXT_ENCODER
from informed_np.core.errors import InputError, check_choice, check_seed, check_whole
from informed_np.core.system.progress import say
from informed_np.curves.columns.dataset import Dataset
from informed_np.curves.columns.description import describe_columns
from informed_np.curves.columns.training_tables import training_dataset
from informed_np.curves.fitted import BASELINE, Fitted, guarded
from informed_np.curves.fitting.ensemble_training import train_ensemble
from informed_np.curves.fitting.prototypes import Prototypes, with_prototypes
from informed_np.curves.fitting.recipes import recipe
from informed_np.curves.fitting.screening import relevant_fields
from informed_np.curves.model import Model
from informed_np.curves.scoring.answers import Part
from informed_np.curves.scoring.assessment import assess
from informed_np.curves.scoring.scores import summarise_scores
from informed_np.curves.scoring.verdict import verdict
from informed_np.models.ensemble import Ensemble
from informed_np.models.extrapolation import Extrapolated
from informed_np.models.registry import MODELS
from informed_np.tables.choices import Choices, Names, Where
from informed_np.tables.notes import in_brief
from informed_np.tables.table import Source
from informed_np.tables.tidy import read_tidy
from informed_np.tasks.held_out import FEW_GROUPS, MOST_SCORED, Split, Tasks, draw_points, folds, verdict_folds

_SCREENED_TASKS = 5000
_ENOUGH_TO_SET_ASIDE = 300
Learnt = TypeVar("Learnt")


def fit(
    readings: Source,
    *,
    task: Names = None,
    x: Names = None,
    y: Names = None,
    knowledge: Source | None = None,
    fields: Names = None,
    kinds: Mapping[str, str] | None = None,
    group: Names = None,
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
        group: A column of either table, or several, whose value near twins share, such as a batch or a patient.
            Such tasks are held out together. It is a field only if `fields` names it.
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
    tidy = read_tidy(readings, task, x, y, knowledge, fields, kinds, choices, since_start, log_y, group)
    dataset = training_dataset(tidy, log_y, tower, progress)
    datasets = [dataset] if prototypes is None else list(with_prototypes(dataset, prototypes, int(seed)))
    dataset, *simulated = datasets if model == BASELINE or all_fields else _screened(datasets)
    if progress:
        notes = in_brief(note for note in tidy.notes if not note.serious)  # The serious ones were warnings.
        say("\n".join([describe_columns(dataset.columns, len(dataset.ids), len(dataset.x)), *notes]))
    return Model(_fit(dataset, simulated[0] if simulated else None, model, steps, int(seed), progress))


class _Outcome(NamedTuple):
    """The learner to ship, and for the verdict some splits of the tasks, each with a predictor for those held out."""

    learner: Ensemble | None
    splits: list[Split]
    parts: list[Part]
    settings: dict[str, Any]
    caveats: list[str]


def _fit(
    dataset: Dataset, simulated: Dataset | None, name: str, steps: int | None, seed: int, progress: bool
) -> Fitted:
    rng = np.random.default_rng(seed)
    # Before the baseline, so that a model which can't take this table says so at once.
    if name == BASELINE:
        outcome = _Outcome(None, verdict_folds(dataset.groups, rng), [], {"options": {}, "best_step": 0}, [])
    else:
        outcome = _trained_once(dataset, simulated, name, steps, seed, progress, rng)
    # Beside a model, the baseline also gets the fields that the model does not use.
    whole = dataset.ragged(only_used=name == BASELINE)
    grid = shared_grid(whole)

    def learn_baseline(tasks: Tasks) -> Gaussian:
        return fit_gaussian(whole, tasks, grid, np.random.default_rng(seed), dataset.groups)

    def as_shipped(model: Gaussian, held: Tasks) -> Part:
        return Part(Extrapolated(model), held)

    baseline, baselines = _refitted(learn_baseline, as_shipped, outcome.splits, len(dataset.ids))
    assessment = assess(name, outcome.parts or baselines, baselines, dataset, seed)
    findings = [*verdict(assessment), *outcome.caveats]
    metrics = summarise_scores(assessment.standard, dataset.columns, "val")
    settings = {"model": name, **outcome.settings, "seed": seed}
    return Fitted.of(dataset, outcome.learner, baseline, settings, findings, metrics, rng)


def _refitted(
    learn: Callable[[Tasks], Learnt], as_shipped: Callable[[Learnt, Tasks], Part], splits: Sequence[Split], tasks: int
) -> tuple[Learnt, list[Part]]:
    """For a learner that is cheap to fit: one of all tasks to ship, and for the verdict one of each split.

    `learn` is the whole procedure, with every choice that it makes, so the held-out tasks choose nothing.
    """
    return learn(np.arange(tasks)), [as_shipped(learn(training), held) for training, held in splits]


def _trained_once(
    dataset: Dataset,
    simulated: Dataset | None,
    name: str,
    steps: int | None,
    seed: int,
    progress: bool,
    rng: np.random.Generator,
) -> _Outcome:
    """A network is too dear to train again. Of many tasks, some are set aside for the verdict alone.

    Of few, none can be spared, so each member is scored on the tasks that stopped it.
    """
    data, layout, groups = dataset.ragged(), dataset.columns.layout, dataset.groups
    pool, aside = np.arange(len(groups)), np.arange(0)
    if len(groups) >= _ENOUGH_TO_SET_ASIDE and groups.max() + 1 >= 2 * FEW_GROUPS:
        ((pool, aside),) = folds(len(groups), 1, int(np.clip(len(groups) // 10, 40, MOST_SCORED)), rng, groups)
    chosen, held_out = recipe(name, len(pool), int(data.counts.max()), steps)
    within = folds(len(pool), chosen.members, held_out, rng, pd.factorize(groups[pool])[0])
    splits = [(pool[training], pool[held]) for training, held in within]
    prototypes = None if simulated is None else simulated.ragged()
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
    return _Outcome(trained.model, splits, parts, {"options": chosen.options, "best_step": trained.step}, caveats)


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
