"""Each task's scores in each cell, for a fitted model and for NUTS, and what a prediction costs."""

import time
from collections.abc import Callable
from typing import Any, NamedTuple

import jax
import numpy as np
import pandas as pd
from jaxtyping import Array, Float, PRNGKeyArray
from numpyro import diagnostics
from scipy import special

from informed_np.baselines.model_nuts import Chains, ModelNUTS
from informed_np.core.batching import chunk_indices, take
from informed_np.core.errors import no_warnings
from informed_np.core.system.progress import progress_bar
from informed_np.curves.model import Model
from informed_np.experiments.simulator.tasks import Cell, Tasks

LEVELS = 0.05, 0.95
Bands = dict[Cell, Float[np.ndarray, "2 points"]]
_NUTS_BATCH = 16


class Scored(NamedTuple):
    """A row for each cell and task, one for each of those and each parameter, and a warm prediction's seconds.

    NUTS also keeps the first task's intervals, since it can't be asked again cheaply.
    """

    tasks: pd.DataFrame
    parameters: pd.DataFrame
    seconds: float
    example: Bands
    seconds_alone: float = np.nan  # Of one task by itself. NUTS is cheapest in batches, so it is timed only in those.


def score_model(model: Model, tasks: Tasks, informed: bool, label: str) -> Scored:
    targets, rows, intervals, seconds = tasks.readings(tasks.is_target), [], [], []
    cells = [cell for cell in tasks.cells() if informed or not cell.fields]
    with progress_bar(label, len(cells)) as report, no_warnings():
        for done, cell in enumerate(cells, 1):

            def predict(given: Any = tasks.given(cell)) -> Any:  # noqa: B008
                prediction = model.predict(targets[["task", "x"]], **given)
                return prediction, prediction.log_prob(targets.y)

            predict()
            (prediction, log_prob), took = _timed(predict)
            seconds.append(took / len(tasks.y))
            chances = prediction.cdf(targets.y - 1e-3 * _is_whole(tasks)), prediction.cdf(targets.y)
            rows.append(_task_rows(cell, *(each.reshape(len(tasks.y), -1) for each in (log_prob, *chances))))
            if unknown := [name for name in model.parameters if name not in cell.fields]:
                ends = prediction.ask(unknown)[["q05", "q95"]].to_numpy(float).reshape(len(tasks.y), -1, 2)
                intervals += [_parameter_rows(cell, name, tasks, ends[:, i].T) for i, name in enumerate(unknown)]
            report(done, "")
        alone = [_timed(lambda c=cell: model.predict(tasks.x, **tasks[:1].given(c)))[1] for cell in 2 * cells]  # type: ignore[misc]
    return _scored(rows, intervals, seconds, {})._replace(seconds_alone=float(np.mean(alone[len(cells) :])))


def score_nuts(nuts: ModelNUTS, tasks: Tasks, parameters: list[str], key: PRNGKeyArray) -> Scored:
    """A few tasks at a time. The seconds leave out compilation."""
    rows, intervals, seconds, bands, cells = [], [], [], {}, list(tasks.cells())
    batches, programs = chunk_indices(len(tasks.y), min(len(tasks.y), _NUTS_BATCH)), dict[tuple[str, ...], Any]()
    with progress_bar("sampling by NUTS", len(cells)) as report:
        for number, cell in enumerate(cells):
            keys = jax.random.split(jax.random.fold_in(key, number), len(tasks.y))
            known = {name: tasks.sites[name] for name in cell.fields}
            given = [take((tasks.y, tasks.seen(cell), known, keys), batch) for batch in batches]
            if cell.fields not in programs:
                programs[cell.fields] = jax.jit(jax.vmap(nuts)).lower(*given[0]).compile()
            parts, took = _timed(lambda: [jax.device_get(programs[cell.fields](*each)) for each in given])  # noqa: B023
            seconds.append(took / batches.size)
            chains: Chains = jax.tree.map(lambda *each: np.concatenate(each)[: len(tasks.y)], *parts)
            rows.append(_nuts_rows(cell, tasks, chains))
            bands[cell] = np.quantile(chains.readings[0], LEVELS, axis=(0, 1))
            for name in (name for name in parameters if name not in cell.fields):
                draws = np.reshape(chains.sites[name], (len(tasks.y), -1))
                intervals.append(_parameter_rows(cell, name, tasks, np.quantile(draws, LEVELS, axis=1)))
            report(number + 1, "")
    return _scored(rows, intervals, seconds, bands)


def _scored(rows: list[pd.DataFrame], intervals: list[pd.DataFrame], seconds: list[float], bands: Bands) -> Scored:
    tasks, parameters = (pd.concat(parts or [pd.DataFrame()], ignore_index=True) for parts in (rows, intervals))
    return Scored(tasks, parameters, float(np.mean(seconds)), bands)


def _nuts_rows(cell: Cell, tasks: Tasks, chains: Chains) -> pd.DataFrame:
    count, y = len(tasks.y), tasks.y[:, None, None]
    log_prob = special.logsumexp(chains.log_prob, axis=(1, 2)) - np.log(chains.diverged[0].size)
    below, up_to = (each.mean(axis=(1, 2)) for each in (chains.readings < y, chains.readings <= y))
    table = _task_rows(
        cell, *(np.asarray(each)[tasks.is_target].reshape(count, -1) for each in (log_prob, below, up_to))
    )
    draws = np.concatenate([np.reshape(own, (*own.shape[:3], -1)) for own in chains.sites.values()], axis=3)
    r_hat, ess = _diagnostics(draws)
    # The logarithm of a mean of weights is too low by about half of one over their effective number.
    squares = np.exp(2 * (chains.log_prob - log_prob[:, None, None])).sum(axis=(1, 2)) / chains.diverged[0].size ** 2
    bias = squares[tasks.is_target].reshape(count, -1).mean(axis=1) / 2
    return table.assign(r_hat=r_hat, ess=ess, divergences=chains.diverged.mean(axis=(1, 2)), nll_bias=bias)


def _diagnostics(draws: Float[np.ndarray | Array, "tasks chains draws values"]) -> tuple[np.ndarray, np.ndarray]:
    """Each task's worst split R-hat and effective sample size, over the values that vary."""
    values = np.moveaxis(np.asarray(draws, float), 0, 2)
    varies = np.ptp(values, axis=(0, 1)) > 0
    with np.errstate(all="ignore"):
        r_hat, ess = diagnostics.split_gelman_rubin(values), diagnostics.effective_sample_size(values)
    # Draws that alternate can make the estimate negative, when they are worth more than independent ones.
    ess = np.where(ess < 0, values[..., 0, 0].size, ess)
    return np.where(varies, r_hat, 1).max(axis=1), np.where(varies, ess, np.inf).min(axis=1) * varies.any(axis=1)


def _task_rows(cell: Cell, log_prob: np.ndarray, below: np.ndarray, up_to: np.ndarray) -> pd.DataFrame:
    """A count is covered by the share of its own mass that lies between the two levels."""
    inside = (np.minimum(up_to, LEVELS[1]) - np.maximum(below, LEVELS[0]) + 1e-12).clip(0)
    covered = np.minimum(inside / (np.maximum(up_to - below, 0) + 1e-12), 1)
    return _keyed(cell, {"nll": -log_prob.mean(axis=1), "coverage90": covered.mean(axis=1)})


def _parameter_rows(cell: Cell, name: str, tasks: Tasks, ends: Float[np.ndarray, "2 tasks"]) -> pd.DataFrame:
    truth = tasks.sites[name]
    return _keyed(cell, {"parameter": name, "truth": truth, "q05": ends[0], "q95": ends[1]})


def _keyed(cell: Cell, columns: dict[str, Any]) -> pd.DataFrame:
    table = pd.DataFrame({"knowledge": cell.knowledge, "n_context": cell.n_context} | columns)
    return table.assign(task=table.index)


def _is_whole(tasks: Tasks) -> bool:
    return bool((tasks.y % 1 == 0).all())


def _timed(compute: Callable[[], Any]) -> tuple[Any, float]:
    started = time.perf_counter()
    return compute(), time.perf_counter() - started
