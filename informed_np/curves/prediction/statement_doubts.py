"""Warnings about statements and questions: what contradicts them, and what they rest on."""

import itertools
from collections.abc import Iterator, Sequence

import numpy as np
from jaxtyping import Bool

from informed_np.core.batching import take
from informed_np.core.errors import about, some, warn
from informed_np.curves.quantities.drawn import Drawn
from informed_np.curves.quantities.whole_curves import Said, WholeCurves
from informed_np.curves.statements.condition import SHAPES, Statement
from informed_np.curves.statements.wording import x_in_words

_RARE, _RARE_SHAPE = 1e-4, 0.03
_CLASH = 1e-6  # Two statements contradict each other if together they are so much rarer than by chance.
Doubt = tuple[str, str, str]  # A statement, what is amiss with it, and the effect.


@about("expect")
def warn_of_statements(curves: WholeCurves) -> None:
    """One warning for each doubt, however many tasks it concerns."""
    warn_of_extent(curves, curves.said)
    ids, found = curves.query.ids, dict[Doubt, list[int]]()
    has_readings = np.bincount(curves.query.context_task, minlength=len(curves.said)) > 0
    usual = "curves of the general model" if curves.fitted.is_general else "curves like training's"
    for task, own in enumerate(curves.said):
        for doubt in _doubts(own, take(curves.drawn, task), has_readings[task], usual):
            found.setdefault(doubt, []).append(task)
    for (text, cause, effect), tasks in found.items():
        whose = "" if ids is None or len(ids) == 1 else f" for task {some(ids[tasks], 3)}"
        with about("expect", text):
            warn(f"{cause}{whose}, so {effect}.")


def warn_of_extent(curves: WholeCurves, said: Said) -> None:
    """Where the curve is taken to end is plain in `read_as`, but may not be what the user had in mind."""
    if curves.fitted.is_general:
        return
    axis, events = curves.fitted.columns.axes[0], curves.query.events
    starts, ends = np.transpose([(frame.start, frame.end) for frame in curves.frames])
    conditions = [(task, each) for task, own in enumerate(said) for one in own for each in one.conditions]
    tasks, (first, last) = [task for task, _ in conditions], np.transpose([each[2:4] for _, each in conditions])
    margin, is_to_the_end = (axis.knots[-1] - axis.knots[0]) / 20, (last == ends[tasks]).any()
    if is_to_the_end and ends.max() == ends.min() < axis.knots[-1] - margin:
        end = f"{axis.name} {x_in_words(ends[0], curves.frames[0])}"
        warn(f"The curve is taken to end at {end}, where the targets stop, as some training curves did.")
    if is_to_the_end and events is not None and (events.x > ends[events.task]).any():
        warn("Some events come after the curve's end, so the whole curve leaves them out. Give a later --at.")
    if ((last > np.maximum(ends[tasks], axis.knots[-1] + margin)) | (first < starts[tasks] - margin)).any():
        warn(f"A statement or question reaches outside the range of {axis.name!r} that training saw, {axis.span}.")


def warn_if_passed(curves: WholeCurves, questions: Said, reached: Bool[np.ndarray, "tasks questions"]) -> None:
    """To reach a level is to cross it, which a curve that starts beyond it may never do."""
    query, found = curves.query, dict[str, None]()
    order = np.lexsort((query.context_x[:, 0], query.context_task))
    starts = np.searchsorted(query.context_task[order], np.arange(1, len(questions)))
    readings = np.split(query.context_y[order], starts)
    for task, index in zip(*np.nonzero(~reached), strict=True):
        question, part = questions[task][index], questions[task][index].conditions[0]
        if (part.measure, part.sign) != ("crossing", 0):
            continue
        y = readings[task][:, part.output]
        y = y[~np.isnan(y)]
        if len(y) > 1 and (y[0] - part.level) * (y[-1] - y[0]) > 0:
            side, verb = ("above", "exceeds") if y[0] > part.level else ("below", "drops below")
            cause = f"The readings start {side} {part.level:g}, and {question.text!r} is about crossing that"
            found[f"{cause}. To count being there already, say '{verb} {part.level:g}'."] = None
    for message in found:
        warn(message)


def _doubts(said: Sequence[Statement], drawn: Drawn, has_readings: bool, usual: str) -> Iterator[Doubt]:
    """Of one task. A subset of the statements is numbered by its bits."""
    priors, names = np.exp(drawn.log_priors.astype(float)), [repr(each.text) for each in said]
    possible = [i for i in range(len(said)) if priors[1 << i]]
    pairs = itertools.combinations(possible, 2)
    clashes = [(i, j) for i, j in pairs if priors[1 << i | 1 << j] < _CLASH * priors[1 << i] * priors[1 << j]]
    for i, j in clashes:
        yield said[j].text, f"{names[i]} and {names[j]} contradict each other", "they share their trust"
    for i in sorted(set(range(len(said))).difference(*clashes)):
        text, name, prior, least = said[i].text, names[i], priors[1 << i], min(0.5, 0.55 * said[i].weight)
        if not prior:
            yield text, f"No curve that the model can make keeps to {name}", "that is not used"
        elif drawn.trust[i] < least:
            alone = drawn.weights[1 << i] / max(drawn.weights[0] + drawn.weights[1 << i], 1e-300)
            by = "The readings" if has_readings and alone < least else "The other statements, with any readings,"
            yield text, f"{by} contradict {name}", "its trust is low and the prediction relies mostly on them"
        elif prior < _RARE:
            cause = f"Under one in {1 / _RARE:,.0f} {usual} keep to {name}"
            yield text, cause, "the prediction rests on the model's tails"
        elif prior < _RARE_SHAPE and said[i].conditions[0].measure in SHAPES:
            cause = f"Under {_RARE_SHAPE:.0%} of {usual} keep strictly to {name}"
            yield text, cause, "it may bend the prediction towards curves whose trend hides their wiggles"
