"""What the simulator experiment's report says and shows."""

from collections.abc import Iterator, Mapping

import numpy as np
import pandas as pd
from matplotlib.figure import Figure

from informed_np.baselines.model_nuts import ModelNUTS
from informed_np.core.errors import no_warnings
from informed_np.curves.model import Model
from informed_np.experiments.common.figures import by_knowledge, colour, knowing
from informed_np.experiments.common.summary import by_model
from informed_np.experiments.simulator.scores import LEVELS, Bands
from informed_np.experiments.simulator.tables import LIMITS
from informed_np.experiments.simulator.tasks import Problem, Tasks
from informed_np.report.page import Page, Section
from informed_np.report.style import legend, panels, plain
from informed_np.report.tables import select, with_error

Tables = Mapping[str, pd.DataFrame]
_SHOWN_SIZES, _MOST_UNTRUSTED = (0, 3, 10), 0.1


def page(
    problem: Problem, tasks: Tasks, nuts: ModelNUTS, tables: Tables, models: Mapping[str, Model], bands: Bands
) -> Page:
    low, high = problem.x_range
    introduction = (
        f"Each task is a draw of {problem.name}, read at {len(tasks.x)} x from {low:g} to {high:g}. The models learnt "
        f"from other draws, and were scored on {tasks.is_target[0].sum()} targets of each of {len(tasks.y)} tasks. "
        f"NUTS ran {nuts.chains} chains of {nuts.warmup} + {nuts.draws} steps on the first "
        f"{tables['diagnostics'].runs.max()}. nll is the negative log density of a target, in nats, and gap is nll "
        "minus NUTS's. Text and tables give ± one standard error, and bands show two."
    )
    metrics, diagnostics = tables["metrics"], tables["diagnostics"]
    sections = [
        Section(
            "against_nuts",
            "How close is each model to NUTS?",
            "A gap of zero is the limit. The table averages over context sizes and knowledge. Times are of warm "
            "predictions for many tasks at once or for one alone, and leave out compilation.",
            by_knowledge(metrics, list(diagnostics.knowledge.unique()), "nuts"),
            headline(tables),
        ),
        Section("example", "One task", "90% intervals of a new reading.", _example(tasks[:1], models, bands)),
        Section(
            "parameters",
            "Are the parameters' intervals right?",
            "How often a 90% interval holds the true value, and its width over that of NUTS's. Networks have none.",
            table=tables["parameters"].round(3),
        ),
        Section(
            "diagnostics",
            "Can NUTS be trusted?",
            "The worst run in each cell. nll_bias estimates how far NUTS's nll is too high for want of draws.",
            table=diagnostics[["knowledge", "n_context", *LIMITS, "runs", "untrusted"]].round({"ess": 0}).round(3),
        ),
    ]
    return Page(f"Neural processes against NUTS on {problem.name}", introduction, list(_findings(tables)), sections)


def headline(tables: Tables) -> pd.DataFrame:
    summary, times = tables["summary"], tables["times"].set_index("model")
    columns = {name: {"metric": name, "knowledge": "all"} for name in ("gap", "coverage90")}
    table = by_model(summary, columns).set_index("model").reindex(times.index, fill_value="–")
    table["training, s"] = times.training_seconds.map("{:.0f}".format).replace("nan", "–")
    table["a task, ms"] = (1000 * times.seconds_a_task).map("{:,.1f}".format)
    table["alone, ms"] = (1000 * times.seconds_alone).map("{:,.0f}".format).replace("nan", "–")
    table["times cheaper"] = times.times_cheaper.map("{:,.0f}".format)
    diagnostics = tables["diagnostics"]
    table["untrusted runs"] = np.where(
        table.index == "nuts", f"{diagnostics.untrusted.sum()} of {diagnostics.runs.sum()}", "–"
    )
    return table.reset_index()


def _findings(tables: Tables) -> Iterator[str]:
    yield _trust(tables["diagnostics"])
    means, times = select(tables["summary"], knowledge="all"), tables["times"].set_index("model")
    for row in select(means[means.model != "nuts"], metric="gap").sort_values("value").itertuples():
        coverage = select(means, model=row.model, metric="coverage90").value.item()
        yield (
            f"{row.model} is {with_error(row)} nats a point from NUTS, and its 90% intervals cover {coverage:.1%} of "
            f"the targets. A prediction costs {1 / times.times_cheaper[row.model]:.2g} of NUTS's."
        )
    for model, rows in tables["parameters"].groupby("model", sort=False):
        if model != "nuts":
            widths = rows.width_ratio.dropna()
            yield (
                f"For the parameters, {model}'s 90% intervals cover {rows.coverage90.min():.1%} to "
                f"{rows.coverage90.max():.1%}."
                + (
                    f" They are {widths.min():.2f} to {widths.max():.2f} times as wide as NUTS's."
                    if len(widths)
                    else ""
                )
            )


def _trust(diagnostics: pd.DataFrame) -> str:
    totals = diagnostics.sum(numeric_only=True)
    if not totals.untrusted:
        return f"NUTS passed its diagnostics in all {totals.runs:.0f} runs."
    reasons = [
        f"in {totals[f'failed_{name}']:.0f} {words}" for name, (*_, words) in LIMITS.items() if totals[f"failed_{name}"]
    ]
    text = f"NUTS can't be trusted in {totals.untrusted:.0f} of its {totals.runs:.0f} runs: {'; '.join(reasons)}."
    text += " No gap counts those."
    if totals.untrusted > _MOST_UNTRUSTED * totals.runs:
        text += " That is so many that the gaps speak only for the easier tasks. The coverages need no NUTS."
    return text


def _example(task: Tasks, models: Mapping[str, Model], bands: Bands) -> Figure:
    cells = [cell for cell in task.cells() if cell.n_context in _SHOWN_SIZES]
    figure, axes = panels(len(cells) // len(_SHOWN_SIZES), len(_SHOWN_SIZES), (3.5, 2.6), sharex=True, sharey=True)
    for ax, cell in zip(axes.flat, cells, strict=True):
        ax.fill_between(task.x, *bands[cell], color=colour("nuts"), alpha=0.2, lw=0, label="nuts")
        for name, model in models.items():
            with no_warnings():
                ends = model.predict(task.readings(task.order >= 0)[["task", "x"]], **task.given(cell)).quantile(LEVELS)
            ax.plot(task.x, ends.T, color=colour(name), lw=1.2, label=[name, "_"])
        seen = task.seen(cell)[0]
        ax.plot(task.x[~seen], task.y[0, ~seen], ".", color="#8a8f98", label="other readings")
        ax.plot(task.x[seen], task.y[0, seen], "o", color="black", mec="white", label="context")
        ax.set_title(f"{plain(knowing(cell.knowledge))}, {cell.n_context} readings", fontsize="medium")
        ax.set(xlabel="x", ylabel="y")
        ax.label_outer()
    legend(figure, 6)
    return figure
