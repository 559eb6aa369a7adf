"""Findings in words, each computed from a result table."""

from collections.abc import Iterator, Mapping

import pandas as pd

from informed_np.evaluation.metrics import paired_difference
from informed_np.report.tables import select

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
    listed = (f"{value:z.{digits}f} ± {error:.{digits}f} {where}".strip() for where, (value, error) in evidence.items())
    return f"{verdict} that {finding}: {measure} is {', '.join(listed)}."


def autoregression(scores: pd.DataFrame, metric: str) -> Iterator[str]:
    """What autoregressive scoring changes, for each model that was scored both ways."""
    for name in scores.model.unique():
        if f"{name}_ar" in scores.model.values:
            difference = paired_difference(select(scores, model=f"{name}_ar"), select(scores, model=name), metric)
            yield f"For {name}, autoregression {change(*difference, what=metric)}, on the same tasks."
