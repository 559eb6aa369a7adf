"""A model's scores in plain words. A difference counts only if it lies outside its 95% interval."""

from collections.abc import Sequence

import numpy as np
import pandas as pd

from informed_np.core.errors import some
from informed_np.curves.fitted import BASELINE
from informed_np.curves.scoring.assessment import Assessment
from informed_np.curves.scoring.error_tables import MIXED_MODEL, errors_by_horizon, errors_by_use
from informed_np.curves.scoring.estimates import Estimate, Groups, by_task, mean_of, relative_error
from informed_np.curves.scoring.scores import LAST_READING, best_informed
from informed_np.report.tables import select

_MOST_FIELDS = 5
_SMALL = 0.02  # A rise in error below this share makes no difference, however sure it is.
_COVERAGE_SLACK = 0.03


def verdict(assessment: Assessment, tasks: str = "held-out tasks") -> list[str]:
    """Sentences, and a table of errors as one text of several lines."""
    scores = assessment.scores
    shown = scores[scores.mae.notna() & scores.nearest.isna() & scores.n_context.isin([0, *assessment.sizes])]
    shown = pd.concat([best_informed(shown, name) for name in shown.model.unique()])
    is_informed = bool(assessment.fields)
    uses = {
        "from knowledge alone" if is_informed else "before any reading": shown[shown.n_context == 0],
        "in forecasts": select(shown, use="first"),
        "in filling gaps": select(shown[shown.n_context > 0], use="random"),
    }
    uses = {use: rows for use, rows in uses.items() if len(rows)}
    opening = [_scope(assessment, shown, tasks), errors_by_use(assessment, pd.concat(uses.values()), is_informed)]
    if _too_few(assessment, shown):
        return [*opening, _nll(assessment, assessment.standard, "at random"), *_too_few(assessment, shown)]
    return [
        *opening,
        *_comparisons(assessment, uses),
        _nll(assessment, assessment.standard, "at random"),
        _coverage(assessment, uses),
        _knowledge(assessment),
        *_fields(assessment.fields),
    ]


def forecast_verdict(assessment: Assessment, tasks: str = "held-out tasks") -> list[str]:
    """Of a detailed assessment's forecasts alone, by horizon too."""
    forecasts = select(assessment.scores, use="first")
    overall = forecasts[forecasts.nearest.isna()]
    uses = {"in forecasts": overall}
    opening = [
        _scope(assessment, overall, tasks),
        errors_by_use(assessment, overall, False),
        *errors_by_horizon(assessment, forecasts),
    ]
    nll = _nll(assessment, overall, "from the start")
    if _too_few(assessment, overall):
        return [*opening, nll, *_too_few(assessment, overall)]
    return [*opening, *_comparisons(assessment, uses), nll, _coverage(assessment, uses)]


def _scope(assessment: Assessment, rows: pd.DataFrame, tasks: str) -> str:
    scored = rows.task.unique()
    groups = len(np.unique(assessment.groups[scored]))
    grouped = f" in {groups:,} group{'s' if groups > 1 else ''}" if groups < len(scored) else ""
    noun = tasks if len(scored) > 1 else tasks.removesuffix("s")
    return f"On {len(scored):,} {noun}{grouped}, the mean absolute error of the median (lower is better):"


def _too_few(assessment: Assessment, rows: pd.DataFrame) -> list[str]:
    if len(np.unique(assessment.groups[rows.task])) > 1:
        return []
    return [
        f"One {'group' if rows.task.nunique() > 1 else 'task'} is too few to compare models or to judge the intervals."
    ]


def _comparisons(assessment: Assessment, uses: dict[str, pd.DataFrame]) -> list[str]:
    model = assessment.model
    sentences: list[str] = []
    against_mixed: list[float] = []
    for use, rows in uses.items():
        clauses = []
        for rival in (BASELINE, LAST_READING):
            if rival == model or not (rows.model == rival).any():
                continue
            change = relative_error(select(rows, model=model), select(rows, model=rival), assessment.groups)
            if rival == BASELINE:
                clauses.append(_standing(change, "the mixed model" if against_mixed else MIXED_MODEL))
                against_mixed.append(np.sign(change.value) if change.is_clear else 0)
            else:
                clauses.append(_standing(change, "the last reading"))
        if clauses:
            subject = "it" if sentences else MIXED_MODEL if model == BASELINE else model
            sentences.append(f"{use.capitalize()}, {subject} is {', and '.join(clauses)}.")
    if 1 in against_mixed and -1 not in against_mixed:
        sentences.append(f"Consider --model={BASELINE}.")
    return sentences


def _standing(change: Estimate, rival: str) -> str:
    if change.groups < 2 or (not change.is_clear and abs(change.value) > 3 * change.error):
        return f"beside {rival} on too few tasks to tell"
    if not change.is_clear:
        return f"not clearly apart from {rival} ({_percent(change, '+z')} in error)"
    size = _percent(change._replace(value=abs(change.value)))
    return f"ahead of {rival} ({size} less error)" if change.value < 0 else f"behind {rival} ({size} more error)"


def _nll(assessment: Assessment, rows: pd.DataFrame, how: str) -> str:
    own = best_informed(rows, assessment.model)
    low, high = own.n_context.min(), own.n_context.max()
    sizes = f"{low} to {high} readings" if low < high else f"{high} reading{'s' if high > 1 else ''}"
    nll = by_task(own, "nll", len(assessment.groups))
    given = f"{sizes} {how}" if high else "no readings"
    sentence = f"Given {given}, its nll is {np.nanmean(nll):.3f} nats a point (lower is better)"
    change = _nll_change(own, best_informed(rows, BASELINE), assessment.groups)
    if assessment.model == BASELINE or change.groups < 2:
        return f"{sentence}."
    if not change.is_clear:
        return f"{sentence}, not clearly apart from the mixed model's ({change.value:+z.3f} ± {change.error:.3f})."
    side = "below" if change.value < 0 else "above"
    return f"{sentence}, {abs(change.value):.3f} ± {change.error:.3f} {side} the mixed model's."


def _coverage(assessment: Assessment, uses: dict[str, pd.DataFrame]) -> str:
    own = {use: select(rows, model=assessment.model) for use, rows in uses.items()}
    overall = _covered(pd.concat(own.values()), assessment.groups)
    sentence = f"Its 90% intervals cover {overall.value:.1%} of these readings"
    miss = overall.value - 0.9
    if abs(miss) > max(_COVERAGE_SLACK, overall.margin):
        return f"{sentence}, so they are too {'narrow' if miss < 0 else 'wide'}."
    by_output = pd.concat(own.values()).groupby("output")
    outputs = {f"of {assessment.columns.outputs[rows.output.iloc[0]]!r}": rows for _, rows in by_output}
    for use, rows in (own | outputs).items():
        part = _covered(rows, assessment.groups)
        if part.groups > 1 and 0.9 - part.value > max(2 * _COVERAGE_SLACK, part.margin):
            return f"{sentence}, but only {part.value:.1%} {use}, where they are too narrow."
    if abs(miss) <= _COVERAGE_SLACK and overall.margin <= 0.1:
        return f"{sentence}, as they should."
    units = "groups" if overall.groups < pd.concat(own.values()).task.nunique() else "tasks"
    return f"{sentence}, but {overall.groups:,} {units} are too few to tell whether they are right."


def _covered(rows: pd.DataFrame, groups: Groups) -> Estimate:
    """A few tasks may all be covered by chance, so the error is at least that of four independent readings each."""
    estimate = mean_of(by_task(rows, "coverage90", len(groups)), groups)
    return estimate._replace(error=max(estimate.error, np.sqrt(0.9 * 0.1 / (4 * estimate.groups))))


def _knowledge(assessment: Assessment) -> str:
    fields, model = assessment.columns.fields, assessment.model
    unused = [field.name for field in fields if not field.used]
    if not fields or model == "np":
        return "It uses no knowledge."
    if len(unused) == len(fields):
        reason = "the curves show no relation to" if any(field.varies for field in fields) else "no task differs in"
        return f"The knowledge did not help: {reason} {some(unused)}, so it is not used."
    if not assessment.fields:
        return "No knowledge was given for these tasks."
    informed, uninformed = (select(assessment.standard, model=model, knowledge=label) for label in ("given", "none"))
    change = _nll_change(informed, uninformed, assessment.groups)
    size = f"{abs(change.value):.3f} ± {change.error:.3f}"
    alone = relative_error(select(informed, n_context=0), select(uninformed, n_context=0), assessment.groups)
    gain = ""
    if alone.is_clear and alone.value < -_SMALL:
        gain = f"it lowers the error before any reading by {_percent(alone._replace(value=-alone.value))}"
    if change.is_clear and change.value < 0:
        overall = f"{gain}, and the nll over all sizes" if gain else "it lowers the nll"
        sentence = f"The knowledge helped: {overall} by {size}."
    elif change.is_clear and gain:
        sentence = f"The knowledge makes the model too sure: {gain}, but raises the nll over all sizes by {size}."
    elif change.is_clear:
        sentence = f"The knowledge did not help: it raises the nll by {size}. Predict without it."
    elif gain:
        sentence = f"The knowledge helped at first: {gain}. Over all sizes, its effect on the nll is within error."
    else:
        sentence = "The knowledge did not help beyond chance: it changes the nll by "
        sentence += f"{change.value:+z.3f} ± {change.error:.3f}."
    return sentence + (f" Not used: {some(unused)}." if unused else "")


def _fields(rises: dict[str, Estimate]) -> list[str]:
    ranked = sorted(rises, key=lambda name: -np.nan_to_num(rises[name].value))
    clear = {name: rise.is_clear_among(len(rises)) for name, rise in rises.items()}
    helpful = [name for name in ranked if clear[name] and rises[name].value > _SMALL]
    harmful = [name for name in ranked if clear[name] and rises[name].value < -_SMALL]
    doubtful = [name for name in ranked if not clear[name] and rises[name].value > 5 * _SMALL]
    idle = [name for name in rises if name not in (*helpful, *harmful, *doubtful)]
    sentences = []
    if helpful:
        sentences.append(f"Hiding one field raises the error from knowledge alone: {_listed(helpful, rises)}.")
    if doubtful:
        sentences.append(
            f"These may help, but the rise when one is hidden is within error: {_listed(doubtful, rises)}."
        )
    if harmful:
        sentences.append(f"Hiding one field lowers the error from knowledge alone: {_listed(harmful[::-1], rises)}.")
    if idle:
        which = f"any one of {some(idle, 8)}" if len(idle) > 1 else some(idle)
        sentences.append(f"Hiding {which} makes no clear difference.")
    return sentences


def _listed(names: Sequence[str], rises: dict[str, Estimate]) -> str:
    sizes = [rises[name]._replace(value=abs(rises[name].value)) for name in names[:_MOST_FIELDS]]
    listed = ", ".join(f"{name!r} by {_percent(size)}" for name, size in zip(names, sizes, strict=False))
    return listed + (f", and {len(names) - len(sizes):,} more by less" if len(names) > len(sizes) else "")


def _percent(share: Estimate, sign: str = "") -> str:
    digits = 1 if share.error < 0.01 else 0
    return f"{share.value:{sign}.{digits}%} ± {share.error:.{digits}%}"


def _nll_change(rows: pd.DataFrame, reference: pd.DataFrame, groups: Groups) -> Estimate:
    return mean_of(by_task(rows, "nll", len(groups)) - by_task(reference, "nll", len(groups)), groups)
