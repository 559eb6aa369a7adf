"""The sinusoid experiment's findings in words, each computed from a result table."""

from collections.abc import Iterator

import pandas as pd

from informed_np.evaluation.metrics import paired_difference
from informed_np.experiments.common.findings import autoregression, change
from informed_np.experiments.common.model_names import AR
from informed_np.report.tables import select, with_error

# The INP's nll_paper in Table A.3 of Kobalczyk and van der Schaar (2025).
PAPER_TABLE = pd.DataFrame(
    [
        [292.7, 196.2, 80.9, 222.1, 43.1, 49.3, 106.8],
        [218.1, 165.9, 47.8, 192.6, 30.3, 40.6, 145.1],
        [97.4, 75.3, 10.8, 88.7, 3.1, 8.9, 64.8],
        [47.0, 34.6, -1.6, 45.8, -3.4, -1.5, 31.7],
        [8.5, 7.2, -9.1, 7.9, -9.3, -9.1, 4.5],
        [2.2, 0.0, -9.0, 1.5, -9.9, -9.3, -0.3],
    ],
    index=[0, 1, 3, 5, 10, 15],
    columns=["none", "a", "b", "c", "ab", "bc", "ac"],
)


def findings(scores: pd.DataFrame, summary: pd.DataFrame, shift: str) -> Iterator[str]:
    test, means = (select(table[~table.model.str.endswith(AR)], split="test") for table in (scores, summary))
    yield from _gaps(means[~means.model.isin(["exact", "nuts"])])
    yield from _knowledge_gains(means[(means.model != "nuts") & (means.knowledge != "all")])
    if {"np", "inp"} <= set(test.model):
        difference = paired_difference(select(test, model="inp", knowledge="none"), select(test, model="np"))
        yield f"When it is given no knowledge, using inp in place of np {change(*difference)}."
    if "inp" in set(test.model) and shift == "none":
        score = select(means, model="inp", metric="nll_paper", knowledge="all").iloc[0]
        yield (
            f"By the paper's estimator inp scores {with_error(score, 1)} over the cells of its Table A.3, "
            f"where the paper has {PAPER_TABLE.to_numpy().mean():.1f}."
        )
    nuts = select(means, model="nuts", knowledge="all").set_index("metric")
    if len(nuts):
        yield (
            f"NUTS, on the first {nuts.n_tasks['gap']} test tasks, has a gap of {with_error(nuts.loc['gap'])} to "
            f"quadrature. {nuts.value['divergences']:.2%} of its transitions diverged."
        )
    yield from autoregression(select(scores, split="test"), "nll_joint")


def _gaps(summary: pd.DataFrame) -> Iterator[str]:
    """The models in order of their gap, each with its coverage."""
    for row in select(summary, metric="gap", knowledge="all").sort_values("value").itertuples():
        sentence = f"{row.model} is {with_error(row)} nats a point from exact Bayes"
        if select(summary, model=row.model, metric="nll_gain").empty:
            sentence += " without knowledge"
        if pd.notna(getattr(row, "seed_std", None)):
            sentence += f", with a standard deviation of {row.seed_std:.3f} between seeds"
        coverage = select(summary, model=row.model, metric="coverage90", knowledge="all").value.item()
        yield f"{sentence}. Its 90% intervals cover {coverage:.1%} of the targets."


def _knowledge_gains(summary: pd.DataFrame) -> Iterator[str]:
    """For each informed model, the pattern that helps most without context, and any that does harm."""
    for model, rows in select(summary, metric="nll_gain_n0").groupby("model", sort=False):
        best = rows.loc[rows.value.idxmax()]
        overall = select(summary, model=model, metric="nll_gain", knowledge=best.knowledge).iloc[0]
        rank = f", the best of {len(rows)} patterns" if len(rows) > 1 else ""
        harmful = rows[(rows.value < -2 * rows.stderr) & (rows.knowledge != best.knowledge)].knowledge
        harm = f" Knowing {' or '.join(harmful)} does harm." if len(harmful) else ""
        yield (
            f"For {model}, knowing {best.knowledge} {change(-best.value, best.stderr)} with no context{rank}. "
            f"Over all context sizes it {change(-overall.value, overall.stderr)}.{harm}"
        )
