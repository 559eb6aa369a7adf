"""The simulator experiment's tables, from each model's scores on each task."""

from collections.abc import Mapping

import numpy as np
import pandas as pd

from informed_np.experiments.common.summary import with_gap
from informed_np.experiments.simulator.scores import Scored

ByModel = Mapping[tuple[str, int], Scored]  # By name and seed.
# Each of NUTS's diagnostics: the sign that makes higher worse, its limit, and what passing that means.
LIMITS = {
    "r_hat": (1, 1.05, "its chains disagree (R-hat above 1.05)"),
    "ess": (-1, 100, "it has under 100 effective draws"),
    "divergences": (1, 0.01, "over 1% of its steps diverged"),
    "nll_bias": (1, 0.05, "too few of its draws come near the targets"),
}
_RUN = ["knowledge", "n_context", "task"]


def failures(nuts: pd.DataFrame) -> pd.DataFrame:
    """For each run of NUTS, the diagnostics that it failed."""
    return pd.DataFrame({name: ~(sign * nuts[name] <= sign * limit) for name, (sign, limit, _) in LIMITS.items()})


def task_scores(scored: ByModel) -> pd.DataFrame:
    """A run of NUTS that can't be trusted is left out, so that no gap is measured against it."""
    parts = {key: each.tasks for key, each in scored.items()}
    parts["nuts", 0] = _trusted(scored).drop(columns=list(LIMITS))
    table = pd.concat([part.assign(model=name, seed=seed) for (name, seed), part in parts.items()], ignore_index=True)
    return with_gap(table.assign(split="test"), "nuts")


def parameters(scored: ByModel) -> pd.DataFrame:
    """For each model and parameter, its 90% intervals' coverage, and their mean width over that of NUTS's."""
    parts = [each.parameters.assign(model=name) for (name, _), each in scored.items()]
    table = pd.concat(parts, ignore_index=True)
    if table.empty:
        return pd.DataFrame(columns=["model", "parameter", "coverage90", "width_ratio", "n_tasks"])
    table = table.assign(covered=table.truth.between(table.q05, table.q95), width=table.q95 - table.q05)
    reference = table[table.model == "nuts"].merge(_trusted(scored)[_RUN])[[*_RUN, "parameter", "width"]]
    table = table.merge(reference, how="left", on=[*_RUN, "parameter"], suffixes=("", "_nuts"))
    table["ratio"] = table.width / table.width_nuts.where(table.width_nuts > 0)
    columns = {"coverage90": ("covered", "mean"), "width_ratio": ("ratio", "mean"), "n_tasks": ("task", "nunique")}
    return table.groupby(["model", "parameter"], sort=False).agg(**columns).reset_index()


def times(scored: ByModel, timings: Mapping[str, float], seeds: int) -> pd.DataFrame:
    """A model that was loaded from an earlier run has no time of training."""
    rows = [
        (name, timings.get(f"train_{name}", np.nan) / seeds, each.seconds, each.seconds_alone)
        for (name, _), each in scored.items()
    ]
    table = pd.DataFrame(rows, columns=["model", "training_seconds", "seconds_a_task", "seconds_alone"])
    table = table.groupby("model", sort=False).mean()
    return table.assign(times_cheaper=table.seconds_a_task["nuts"] / table.seconds_a_task).reset_index()


def diagnostics(nuts: pd.DataFrame) -> pd.DataFrame:
    """For each cell, the worst of each diagnostic, how many runs failed it, and how many failed any."""
    failed = failures(nuts)
    table = nuts.join(failed.add_prefix("failed_")).assign(untrusted=failed.any(axis=1))
    worst = {name: (name, "max" if sign > 0 else "min") for name, (sign, _, _) in LIMITS.items()}
    counts = {name: (name, "sum") for name in ("untrusted", *failed.add_prefix("failed_"))}
    return table.groupby(_RUN[:2], sort=False).agg(**worst, runs=("task", "size"), **counts).reset_index()


def _trusted(scored: ByModel) -> pd.DataFrame:
    nuts = scored["nuts", 0].tasks
    return nuts[~failures(nuts).any(axis=1)]
