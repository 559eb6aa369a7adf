"""`fit_simulator`: from an equation to a model, with no real task."""

import dataclasses
from collections.abc import Sequence

import numpy as np

from informed_np.core import limits
from informed_np.core.errors import InputError, check_choice, check_range, check_seed, check_whole, some
from informed_np.core.system.progress import Listener, reporting_to, say
from informed_np.curves.columns.columns import Columns
from informed_np.curves.columns.dataset import Dataset
from informed_np.curves.columns.description import describe_columns
from informed_np.curves.columns.kinds_of_y import YKind, YRange, stated_kinds
from informed_np.curves.columns.known import KnowledgeSource
from informed_np.curves.columns.training_tables import whole_tasks
from informed_np.curves.fitted import DEFAULT_MODEL, Fitted, refusal
from informed_np.curves.fitting.judged import judged
from informed_np.curves.fitting.outcome import Outcome, held_out
from informed_np.curves.fitting.simulated_prior import asked_of, simulated_prior
from informed_np.curves.fitting.simulation import NOISES, PILOT_TASKS, Names, Reader, checked_range, simulated_dataset
from informed_np.curves.model import Model
from informed_np.curves.scoring.answers import Part
from informed_np.models.empirical.discrepancy import corrected
from informed_np.models.empirical.model import EmpiricalPrior
from informed_np.tables.choices import Censored, Choices, Where
from informed_np.tables.choices import Names as ColumnNames
from informed_np.tables.parsing.cells import as_texts
from informed_np.tables.table import Source
from informed_np.tasks.held_out import folds, verdict_folds
from informed_np.tasks.simulators import SimulatorSource, simulator_of

SIMULATIONS = 60_000
_SCORED, _NETWORKS_SHARE = 200, 3  # A network's tasks are a third of the simulations.
_CLOSED_FORM = {"options": {}, "best_step": 0, "members": 0}


def fit_simulator(
    simulator: SimulatorSource,
    x_range: Sequence[float] | str,
    fields: ColumnNames = None,
    *,
    readings: Source | None = None,
    knowledge: KnowledgeSource = None,
    task: str = "task",
    x: str = "x",
    y: str = "y",
    y_kind: YKind = None,
    y_range: YRange = None,
    simulations: int = SIMULATIONS,
    slip_guard: bool = True,
    model: str = DEFAULT_MODEL,
    steps: int | None = None,
    seed: int = 0,
    progress: bool | Listener = False,
    missing: object = (),
    censored: Censored = (),
    decimal: str | None = None,
    date_order: str | None = None,
    layout: str | None = None,
    block: object = None,
    where: Where = None,
) -> Model:
    """Learn the curves that a simulator gives, so that a prediction is its posterior, with no sampler to run.

    `ask` then takes the name of any scalar site, such as "k" or "k above 0.3". The model keeps none of the code.

    Args:
        simulator: A NumPyro model `model(x, y=None)` whose observed site is `y`. Or a function `f(x, rng)` that draws
            one curve's readings: it returns y at those x, or y and a dict of its parameters. Or either as
            `FILE.py:NAME`. It is called with rising x, several of which are equal or nearly so.
        x_range: The lowest x and the highest.
        fields: The sites that may be known of a task.
        readings, knowledge: Real tasks, as `fit` takes them. They correct a simulator that is partly wrong.
        task, x, y: The names of the model's columns, and so of any real tasks'.
        y_kind, y_range: As in `fit`. By default the draws show them, and whole numbers are counts.
        simulations: About how many tasks to draw. Fewer suit a slow simulator, and fit it less closely.
        slip_guard: Let the model outweigh a context reading that nothing explains.
        model, steps: As in `fit`. Any model but conjugate is a network, and has no parameters to ask for.
        seed: Fixes every draw.
        progress: Show the columns and a progress bar, on standard error. Or a function, as in `fit`.
        missing, censored, decimal, date_order, layout, block, where: As in `read`, for the real tasks.

    Raises:
        InputError: If the simulator fails. The message says in which draw, and why.

    Examples:
        >>> import numpy as np
        >>> import informed_np as inp
        >>> def decay(x, rng):
        ...     rate = rng.uniform(0.1, 0.5)
        ...     return np.exp(-rate * x) + rng.normal(0, 0.02, len(x)), {"rate": rate}
        >>> model = inp.fit_simulator(decay, x_range=(0, 10), simulations=2000)
        >>> model.predict(context={"x": [2, 4], "y": [0.55, 0.30]}).ask("rate").q50.round(1).item()
        0.3
    """
    if model != DEFAULT_MODEL:
        from informed_np.models.registry import MODELS  # Flax is slow to import.

        check_choice("model", model, MODELS)
    check_seed(seed)
    check_whole("steps", 1 if steps is None else steps, 1)
    check_whole("simulations", simulations, 1)
    check_range("simulations", simulations, *limits.SIMULATIONS)
    if knowledge is not None and readings is None:
        raise InputError("knowledge is of real tasks, so it goes with their readings. Name the simulator's as fields.")
    names = Names(task, x, y, [part.strip() for name in as_texts(fields) for part in name.split(",")])
    limits.check("fields of a simulator", len(names.fields), limits.SIMULATED_FIELDS)
    (stated,), rng = stated_kinds([y], y_kind, y_range, False), np.random.default_rng(seed)
    reader = Reader(simulator_of(simulator, int(seed)), *checked_range(x_range), stated, rng)
    count = PILOT_TASKS if model == DEFAULT_MODEL else simulations // _NETWORKS_SHARE
    simulated = simulated_dataset(reader, names, count, rng)
    choices = Choices.of(missing, censored, decimal, date_order, layout, block, where)
    simulated = dataclasses.replace(simulated, columns=dataclasses.replace(simulated.columns, choices=choices))
    real = None if readings is None else _real(simulated.columns, readings, knowledge)
    with reporting_to(progress):
        if progress:
            say(f"A first look:\n{describe_columns(simulated.columns, len(simulated.ids), len(simulated.x))}")
        if model == DEFAULT_MODEL:
            prior = simulated_prior(reader, simulated.columns, simulations, slip_guard, bool(progress), rng)
            fitted = _judged(prior, simulated, real, int(seed), rng)
        else:
            fitted = _network(simulated, real, model, steps, int(seed), bool(progress), rng)
    return Model(_described(fitted, reader, simulated, real))


def _real(columns: Columns, source: Source, knowledge: KnowledgeSource) -> Dataset:
    readings, known, _ = whole_tasks(columns, source, knowledge, columns.choices)
    if (np.abs(columns.standard_x(readings.x)) > limits.EDGE + 1e-3).any():
        axis = columns.axes[0]
        raise InputError(
            f"{readings.table.name} has {axis.name!r} from {readings.x.min():g} to {readings.x.max():g}, and x_range "
            f"is {axis.span}. Widen it, if the units are the same."
        )
    return Dataset.of(columns, readings, known)


def _judged(
    prior: EmpiricalPrior, simulated: Dataset, real: Dataset | None, seed: int, rng: np.random.Generator
) -> Fitted:
    if real is None:
        splits = folds(len(simulated.ids), 1, _SCORED, rng)
        outcome = Outcome(lambda: prior, splits, [Part(prior.pipeline, splits[0][1])], _CLOSED_FORM, [])
        return judged(simulated, DEFAULT_MODEL, outcome, seed, rng, "fresh simulated tasks")
    data, splits = real.ragged(), verdict_folds(real.groups, rng)

    def learn(tasks: np.ndarray) -> EmpiricalPrior:
        return corrected(prior, data, tasks, np.random.default_rng(seed))

    parts = held_out(lambda tasks: learn(tasks).pipeline, splits)
    outcome = Outcome(lambda: learn(np.arange(len(real.ids))), splits, parts, _CLOSED_FORM, [])
    return judged(real, DEFAULT_MODEL, outcome, seed, rng, "held-out real tasks")


def _network(
    simulated: Dataset,
    real: Dataset | None,
    name: str,
    steps: int | None,
    seed: int,
    progress: bool,
    rng: np.random.Generator,
) -> Fitted:
    from informed_np.curves.fitting.network_fit import fit_networks

    if real is None:
        return judged(
            simulated,
            name,
            fit_networks(simulated, None, name, steps, seed, progress, rng),
            seed,
            rng,
            "fresh simulated tasks",
        )
    if real.sides.any():
        raise refusal(name, "censored readings")
    if len(real.ids) < limits.FEWEST_TASKS:
        raise refusal(name, f"fewer than {limits.FEWEST_TASKS} real tasks")
    return judged(
        real, name, fit_networks(real, simulated, name, steps, seed, progress, rng), seed, rng, "held-out real tasks"
    )


def _described(fitted: Fitted, reader: Reader, simulated: Dataset, real: Dataset | None) -> Fitted:
    """The simulator, and not a few real tasks, says where to predict and what values the fields can have."""
    parameters = asked_of(reader, fitted.columns)  # A network keeps them too, or "rate" would be read as a slope.
    lines = [f"It learnt from {reader.simulator.drawn:,} simulated tasks"]
    lines[0] += f", corrected by {len(real.ids):,} real." if real else ", and is right only as far as the simulator is."
    if reader.adds_noise:
        lines.append(f"The simulator has no noise, so readings are taken to have {NOISES[0]:.0%} to {NOISES[1]:.0%}.")
    if parameters and fitted.has_parameters:
        lines.append(f"ask takes these parameters by name: {some(parameters, len(parameters))}.")
    arrays = Fitted.arrays_of(simulated, np.random.default_rng(0)) | {"fingerprints": fitted.arrays["fingerprints"]}
    record = fitted.record | {"parameters": parameters, "verdict": [*fitted.record["verdict"], *lines]}
    return dataclasses.replace(fitted, record=record, arrays=arrays)
