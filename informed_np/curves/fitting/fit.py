"""`fit`: from the user's tables to a model."""

import dataclasses
import os
from collections.abc import Mapping, Sequence

import numpy as np

from informed_np.core import limits
from informed_np.core.choices import DEFAULT_TEXT_ENCODER
from informed_np.core.errors import InputError, check_choice, check_seed, check_whole, warn
from informed_np.core.system.progress import Listener, reporting_to, say
from informed_np.core.system.threads import one_blas_thread
from informed_np.curves.columns.dataset import Dataset
from informed_np.curves.columns.description import describe_columns
from informed_np.curves.columns.kinds_of_y import Y_SCALES, Kind, YKind, YRange, check_stated, stated_kinds
from informed_np.curves.columns.training_tables import training_dataset
from informed_np.curves.fitted import BASELINE, DEFAULT_MODEL, Fitted, refusal
from informed_np.curves.fitting.judged import judged
from informed_np.curves.fitting.kept import readable, with_statements
from informed_np.curves.fitting.outcome import Outcome, held_out
from informed_np.curves.fitting.prototypes import Prototypes, with_prototypes
from informed_np.curves.fitting.simulation import checked_range
from informed_np.curves.fitting.survey import describe_slips, surveyed
from informed_np.curves.model import Model
from informed_np.models.empirical.fit import STEPS, fit_empirical
from informed_np.models.empirical.model import EmpiricalPrior
from informed_np.models.empirical.slips import LEAST_SLIP_SHARE
from informed_np.tables.choices import Censored, Choices, Names, Where
from informed_np.tables.notes import in_brief
from informed_np.tables.table import Source
from informed_np.tables.tidy import Tidy, read_tidy
from informed_np.tasks.held_out import Tasks, verdict_folds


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
    censored: Censored = (),
    y_kind: YKind = None,
    y_range: YRange = None,
    y_scale: str = "auto",
    log_y: bool = False,
    inputs: Names = None,
    events: Source | None = None,
    expect: str | Sequence[str] = (),
    slip_guard: bool = True,
    decimal: str | None = None,
    date_order: str | None = None,
    layout: str | None = None,
    block: object = None,
    where: Where = None,
    since_start: bool = False,
    first_value: Names = None,
    tower: str | os.PathLike[str] = DEFAULT_TEXT_ENCODER,
    prototypes: Prototypes | None = None,
    x_range: Sequence[float] | str | None = None,
    model: str = "conjugate",
    steps: int | None = None,
    seed: int = 0,
    progress: bool | Listener = False,
) -> Model:
    """Learn what many related curves share, and how knowledge bears on them.

    Args:
        readings, task, x, y, knowledge, fields, kinds, inputs, events: As in `read`, which shows how.
        missing, censored, decimal, date_order, layout, block, where, since_start, first_value: Likewise. The model
            remembers these.
        group: A column of either table, or several, whose value near twins share, such as a batch or a patient.
            Such tasks are held out together. It is a field only if `fields` names it.
        all_fields: Has no effect: every field is used, and a useless one is shrunk.
        y_kind: real, positive, count or proportion, or a dict of those by y column. By default the readings show it.
            Only a stated count has whole quantiles and samples, and a `log_prob` that is a mass.
        y_range: Other bounds, such as (1, 9) or (None, 100), or a dict of those by y column.
        y_scale: With auto, a logarithmic or logit scale is chosen if the readings favour one. With linear, none is.
        expect: Statements that hold for every task, such as "never falls". The model keeps them for each prediction.
        slip_guard: Leave out a reading that nothing explains, and let the model outweigh one in a context.
        log_y: Model the logarithm of y, which must be positive. All results are still in y's units.
        tower: The pretrained encoder of text fields: BERT, MiniLM or RoBERTa, by its Hugging Face name or folder.
        prototypes: Curves from your equation, which the model learns before the real ones. Either a table with the
            columns of `readings` and any fields, or a function `f(x, rng)` that draws one curve. It returns y at those
            x, or y and a dict of the curve's fields. The model also takes fields and x that only these have.
        x_range: The lowest and highest x at which to call that function, if it should reach beyond the readings.
        model: conjugate, inp, np, cnp, anp, convcnp (for one x column), maml or gaussian.
        steps: A network's most training steps, and as many for any prototypes. By default the number of tasks sets it.
            Without prototypes, conjugate is no network, and takes only a few closed-form steps.
        seed: Fixes the held-out tasks, the weights and every other draw.
        progress: Say what was read, and show a progress bar, on standard error. Or a function to call in their
            place with a stage's name, its steps done and all its steps, which are 0 if they can't be counted. The names
            may change.

    Raises:
        InputError: If a table or an argument is wrong. The message says where.

    Examples:
        >>> import informed_np as inp
        >>> tables = inp.example_tables(12)
        >>> inp.fit(tables["readings"], task="culture", x="hour", y="density", model="gaussian")
        <Model gaussian of density>
    """
    if model not in (DEFAULT_MODEL, BASELINE):
        from informed_np.models.registry import MODELS  # Flax is slow to import.

        check_choice("model", model, (*MODELS, BASELINE))
    check_seed(seed)
    check_choice("y_scale", y_scale, Y_SCALES)
    if log_y and y_scale == "linear":
        raise InputError("log_y asks for a logarithmic scale, and y_scale for a linear one. Leave one out.")
    check_whole("steps", 1 if steps is None else steps, 1)
    if prototypes is not None and model == BASELINE:
        raise InputError(f"{model} is not trained in steps, so it can't start from prototypes. Choose another model.")
    choices = Choices.of(missing, censored, decimal, date_order, layout, block, where, first_value)
    is_plain = model != DEFAULT_MODEL or prototypes is not None
    choices = dataclasses.replace(choices, flags=not is_plain)
    if x_range is not None and not callable(prototypes):
        raise InputError("x_range says where to call a function of prototypes. Without one, leave it out.")
    span, roles = None if x_range is None else checked_range(x_range), (task, x, y, knowledge, fields, kinds)
    tidy = read_tidy(readings, *roles, choices, since_start, log_y, group, inputs, events, prototypes is not None)
    stated = stated_kinds(tidy.outputs, y_kind, y_range, log_y)
    if is_plain:
        tidy = _plain(tidy, model)
    dataset = training_dataset(tidy, log_y, tower, progress is True)
    each = zip(tidy.readings.y.T, stated, tidy.readings.y_units, strict=True)
    check_stated(tidy.readings, tidy.outputs, [Kind.of(y[~np.isnan(y)], s, unit, log_y) for y, s, unit in each])
    dataset = surveyed(dataset, stated, y_scale == "auto", slip_guard, int(seed))
    simulated, more = None, None if fields is None else tidy.absent_fields
    if prototypes is not None:
        dataset, simulated = with_prototypes(dataset, prototypes, int(seed), span, more)
    kept = readable(expect, dataset)
    with reporting_to(progress):
        if progress:
            notes = in_brief(note for note in tidy.notes if not note.serious)  # The serious ones were warnings.
            say("\n".join([describe_columns(dataset.columns, len(dataset.ids), len(dataset.x)), *notes]))
        fitted = _fit(dataset, simulated, model, steps, int(seed), bool(progress), slip_guard)
    return Model(with_statements(fitted, dataset, kept, int(seed)) if kept else fitted)


def _plain(tidy: Tidy, model: str) -> Tidy:
    """For a model that takes only x and exact readings. Dose rows stay allowed, as release 0.1 took them."""
    given = {
        "censored readings": tidy.readings.sides.any(),
        "inputs": tidy.readings.input_readers,
        "events": tidy.events_stated,
    }
    if (tasks := len(np.unique(tidy.readings.task))) < limits.FEWEST_TASKS:
        given[f"{tasks} task(s), since it needs {limits.FEWEST_TASKS}"] = True
    if refused := [what for what, is_given in given.items() if is_given]:
        raise refusal(model, " or ".join(refused))
    if tidy.events is not None:
        warn(f"The dose rows are not used. {refusal(model, 'events')}")
    return dataclasses.replace(tidy, events=None)


@one_blas_thread()
def _fit(
    dataset: Dataset, simulated: Dataset | None, name: str, steps: int | None, seed: int, progress: bool, guard: bool
) -> Fitted:
    slips = describe_slips(dataset)
    if slips:
        warn(slips)
    rng = np.random.default_rng(seed)
    # Before the baseline, so that a model which can't take this table says so at once.
    if name == BASELINE:
        outcome = Outcome(
            lambda: None, verdict_folds(dataset.groups, rng), [], {"options": {}, "best_step": 0, "members": 0}, []
        )
    elif name == DEFAULT_MODEL and simulated is None:
        outcome = _empirical(dataset, min(steps or STEPS, STEPS), seed, progress, rng, guard)
    else:
        from informed_np.curves.fitting.network_fit import fit_networks

        outcome = fit_networks(dataset, simulated, name, steps, seed, progress, rng)
    return judged(dataset, name, outcome, seed, rng)


def _empirical(
    dataset: Dataset, steps: int, seed: int, progress: bool, rng: np.random.Generator, guard: bool
) -> Outcome:
    data, splits = dataset.ragged(), verdict_folds(dataset.groups, rng)
    columns, slips = dataset.columns, np.count_nonzero(np.asarray(dataset.slipped))
    share = max(slips / np.isfinite(dataset.y).sum(), LEAST_SLIP_SHARE) if guard else 0.0

    def learn(tasks: Tasks) -> EmpiricalPrior:
        return fit_empirical(data, tasks, dataset.groups, steps, seed, columns.units.link, columns.of_points, share)

    label = f"Fitting {DEFAULT_MODEL}" if progress else None
    parts = held_out(lambda tasks: learn(tasks).pipeline, splits, label)
    lacking = " or ".join(what for what in ("inputs", "events") if getattr(columns, what))
    caveats = [f"The mixed model takes no {lacking}."] if lacking else []
    return Outcome(
        lambda: learn(np.arange(len(dataset.ids))),
        splits,
        parts,
        {"options": {}, "best_step": steps, "members": 0},
        caveats,
    )
