"""Findings in words, each computed from a result table."""

from collections.abc import Mapping
from typing import Any

import pandas as pd

from informed_np.evaluation.summary import paired_difference
from informed_np.report.tables import select, with_error

Difference = tuple[float, float]  # A value and its standard error.


def change(value: float, stderr: float, lower: str = "lowers", higher: str = "raises", what: str = "nll") -> str:
    """Words for a paired difference. It counts only if it exceeds two standard errors."""
    if not abs(value) > 2 * stderr:
        return f"leaves {what} the same within error ({value:+z.3f} ± {stderr:.3f})"
    return f"{lower if value < 0 else higher} {what} by {abs(value):.3f} ± {stderr:.3f}"


def claim(finding: str, measure: str, evidence: Mapping[str, Difference], digits: int = 3) -> str:
    """Whether a paper's finding holds here. It does if every difference is positive by two standard errors."""
    if all(value > 2 * stderr for value, stderr in evidence.values()):
        verdict = "Agrees with the paper"
    elif any(value < -2 * stderr for value, stderr in evidence.values()):
        partly = any(value > 2 * stderr for value, stderr in evidence.values())
        verdict = "Contradicts in part the paper's finding" if partly else "Contradicts the paper's finding"
    else:
        verdict = "Does not confirm, within error, the paper's finding"
    digits = 1 if max(stderr for _, stderr in evidence.values()) >= 1 else digits
    listed = (
        f"{value:z.{digits}f} ± {stderr:.{digits}f} {where}".strip() for where, (value, stderr) in evidence.items()
    )
    return f"{verdict} that {finding}: {measure} is {', '.join(listed)}."


def closeness(summary: pd.DataFrame, models: list[str]) -> list[str]:
    """The models in order of their gap, each with its coverage."""
    gaps = select(summary, metric="gap", knowledge="all")
    sentences = []
    for row in gaps[gaps.model.isin(models)].sort_values("value").itertuples():
        coverage = select(summary, model=row.model, metric="coverage90", knowledge="all").value.item()
        informed = len(select(summary, model=row.model, metric="nll_gain")) > 0
        sentences.append(
            f"{row.model} is {with_error(row)} nats a point from exact Bayes"
            f"{'' if informed else ' without knowledge'}{_spread(row)}. "
            f"Its 90% intervals cover {coverage:.1%} of the targets."
        )
    return sentences


def knowledge_gains(summary: pd.DataFrame) -> list[str]:
    """For each informed model, the pattern that helps most without context, and any that does harm."""
    sentences = []
    for model, rows in select(summary, metric="nll_gain_n0").groupby("model", sort=False):
        if model == "nuts":
            continue
        rows = rows[rows.knowledge != "all"]
        best = rows.loc[rows.value.idxmax()]
        overall = select(summary, model=model, metric="nll_gain", knowledge=best.knowledge).iloc[0]
        rank = f", the best of {len(rows)} patterns" if len(rows) > 1 else ""
        sentence = (
            f"For {model}, knowing {best.knowledge} {change(-best.value, best.stderr)} with no context{rank}. "
            f"Over all context sizes it {change(-overall.value, overall.stderr)}."
        )
        harmful = rows[(rows.value < -2 * rows.stderr) & (rows.knowledge != best.knowledge)].knowledge
        sentences.append(sentence + (f" Knowing {' or '.join(harmful)} does harm." if len(harmful) else ""))
    return sentences


def autoregression(scores: pd.DataFrame, metric: str) -> list[str]:
    """For each model that was scored both ways."""
    names = list(scores.model.unique())
    pairs = {name: (select(scores, model=f"{name}_ar"), select(scores, model=name)) for name in names}
    return [
        f"For {name}, autoregression {change(*paired_difference(*pair, metric), what=metric)}, on the same tasks."
        for name, pair in pairs.items()
        if f"{name}_ar" in names
    ]


def nuts_check(summary: pd.DataFrame) -> list[str]:
    rows = select(summary, model="nuts", knowledge="all").set_index("metric")
    if rows.empty:
        return []
    gap = rows.loc["gap"]
    return [
        f"NUTS, on the first {gap.n_tasks} test tasks, has a gap of {with_error(gap)} to quadrature. "
        f"{rows.value['divergences']:.2%} of its transitions diverged."
    ]


def _spread(row: Any) -> str:
    spread = getattr(row, "seed_std", float("nan"))
    return "" if pd.isna(spread) else f", with a standard deviation of {spread:.3f} between seeds"
