"""A model's columns and its scores, in plain words."""

import pandas as pd

from informed_np.core.errors import some
from informed_np.curves.columns.columns import Columns
from informed_np.curves.fitted import BASELINE
from informed_np.curves.reading.account import list_columns
from informed_np.curves.scoring.scores import best_informed
from informed_np.evaluation.metrics import paired_difference
from informed_np.report.tables import select


def describe_columns(columns: Columns, tasks: int, readings: int) -> str:
    """Each column's role, the kind that it was read as, and its range."""
    rows = [("task", columns.task, f"{tasks:,} tasks, {readings:,} readings")]
    rows += [("x", axis.name, axis.describe(axis.knots[0], axis.knots[-1])) for axis in columns.axes]
    for name, centre, scale in zip(columns.outputs, columns.units.centre, columns.units.scale, strict=True):
        of = "its logarithm has " if columns.units.log else ""
        rows.append(("y", name, f"number, {of}mean {centre:.6g} and standard deviation {scale:.3g}"))
    for field in columns.fields:
        known = f", known for {field.known:,} tasks" if 0 < field.known < tasks else ""
        reason = "it shows no relation to the curves" if field.varies else "it never varies"
        unused = "" if field.used else f"; not used: {reason}"
        rows.append(("field", field.name, f"{field.described_kind}, {field.span}{known}{unused}"))
    rows += [("where", each.column, str(each)) for each in columns.choices.where]
    return list_columns(rows)


def verdict(model: str, scores: pd.DataFrame, columns: Columns, tasks: str = "held-out tasks") -> list[str]:
    """A difference counts only if it exceeds two standard errors over tasks."""
    informed = best_informed(scores, model)
    sizes = f"0 to {informed.n_context.max()} readings" if informed.n_context.max() else "no readings"
    nll = informed.groupby("task").nll.mean().mean()
    scope = f"On {informed.task.nunique():,} {tasks}, given {sizes} of each"
    sentences = [f"{scope}, {model} has an nll of {nll:.3f} nats a point (lower is better)."]
    if informed.task.nunique() == 1:
        return [*sentences, "One task is too few to compare models or to judge the intervals."]
    sentences.append(_knowledge_verdict(model, informed, select(scores, model=model, knowledge="none"), columns))
    if model != BASELINE:
        change, error = paired_difference(informed, best_informed(scores, BASELINE))
        if abs(change) > 2 * error:
            advice = " Consider --model=gaussian." if change > 0 else ""
            how = "beats" if change < 0 else "is worse than"
            sentences.append(f"It {how} the gaussian baseline by {abs(change):.3f} ± {error:.3f}.{advice}")
        else:
            sentences.append(f"It is level with the gaussian baseline, within error ({change:+z.3f} ± {error:.3f}).")
    covered = informed.groupby("task").coverage90.mean()
    judgement = "so they are too narrow" if covered.mean() < 0.9 else "so they are too wide"
    if abs(covered.mean() - 0.9) <= max(0.03, 2 * covered.sem()):
        judgement = "as they should"
    sentences.append(f"Its 90% intervals cover {covered.mean():.1%} of the readings, {judgement}.")
    return sentences


def _knowledge_verdict(model: str, informed: pd.DataFrame, uninformed: pd.DataFrame, columns: Columns) -> str:
    unused = [field.name for field in columns.fields if not field.used]
    if not columns.fields or model == "np":
        return "It uses no knowledge."
    if len(unused) == len(columns.fields):
        return f"The knowledge did not help: the curves show no relation to {some(unused)}, so it is not used."
    gain, error = paired_difference(uninformed, informed)
    if not gain and not informed.nll.empty:
        return "No knowledge was given for these tasks."
    if gain > 2 * error:
        first = paired_difference(select(uninformed, n_context=0), select(informed, n_context=0))[0]
        sentence = f"The knowledge helped: it lowers the nll by {gain:.3f} ± {error:.3f}"
        sentence += f", and by {first:.3f} before any reading."
    elif gain < -2 * error:
        sentence = f"The knowledge did not help: it raises the nll by {-gain:.3f} ± {error:.3f}. Predict without it."
    else:
        sentence = f"The knowledge did not help beyond chance: it changes the nll by {-gain:+z.3f} ± {error:.3f}."
    return sentence + (f" Not used: {some(unused)}." if unused else "")
