"""What would most narrow some goals, judged from drawn curves: the answers to questions, or else the curve itself.

Goals and readings are ranked and given normal scores, and a gain is the information under a joint Gaussian of those.
"""

import dataclasses

import numpy as np
from jaxtyping import Float, Int
from scipy import special, stats

from informed_np.curves.prediction.answers import is_yes_or_no, questions_of
from informed_np.curves.prediction.stated import readings_of
from informed_np.curves.quantities.whole_curves import WholeCurves


def goals_of(
    curves: WholeCurves, question: object, reference: Int[np.ndarray, " rows"], rng: np.random.Generator
) -> tuple[WholeCurves, Float[np.ndarray, "tasks draws goals"]]:
    """With the curves that they are of. Every task has the same targets, which `reference` picks from."""
    if not question:
        readings = readings_of(curves, None, rng)
        each = readings.reshape(len(readings), len(curves.grid), -1, readings.shape[2])[:, :, reference]
        return curves, np.moveaxis(each, 0, 1).reshape(len(curves.grid), len(readings), -1)
    questions = questions_of(curves.frames, question)
    curves, parts = curves.reaching(questions), dict[int, np.ndarray]()
    for tasks, answers in curves.answers(questions):
        own = [
            each.holds if is_yes_or_no(asked) else each.values
            for each, asked in zip(answers, questions[0], strict=True)
        ]
        parts |= dict(zip(tasks, np.stack(own, axis=2), strict=True))
    return curves, np.stack([parts[task] for task in range(len(parts))]).astype(float)


def best_readings(
    goals: Float[np.ndarray, "draws goals"], readings: Float[np.ndarray, "draws candidates outputs"], count: int
) -> tuple[list[int], list[float]]:
    """Chosen greedily, with each one's gain given those before it."""
    scores = _normal_scores(np.c_[readings.reshape(len(readings), -1), goals])
    covariance = np.cov(scores.T) + 1e-6 * np.eye(scores.shape[1])
    blocks, chosen, gains = np.arange(readings[0].size).reshape(readings.shape[1:]), list[int](), list[float]()
    for _ in range(count):
        cross = covariance[blocks][..., blocks.size :]
        explained = (cross * np.linalg.solve(covariance[blocks[..., None], blocks[:, None]], cross)).sum(axis=1)
        each = -np.log1p(-np.minimum(explained / np.diagonal(covariance)[blocks.size :], 1 - 1e-6)).mean(axis=1) / 2
        each[chosen] = -np.inf
        chosen.append(int(each.argmax()))
        gains.append(abs(float(each.max())))
        rows = covariance[blocks[chosen[-1]]]
        covariance = (
            covariance - rows.T @ np.linalg.solve(rows[:, blocks[chosen[-1]]], rows) + 1e-9 * np.eye(len(covariance))
        )
    return chosen, gains


def value_of_answers(
    curves: WholeCurves,
    answered: np.ndarray,
    question: object,
    reference: Int[np.ndarray, " rows"],
    rng: np.random.Generator,
) -> float:
    """Of learning which row of `answered` holds the task's fields. The readings and statements weigh the rows."""
    query, count = curves.query.repeated(answered), len(answered)
    each = dataclasses.replace(
        curves,
        query=query,
        asked=query,
        lifted=curves.lifted.repeat(count, axis=0),
        said=[*curves.said] * count,
        reach=(),
    )
    each, goals = goals_of(each, question, reference, rng)
    weights, scores = (
        special.softmax(each.log_evidence()),
        _normal_scores(goals.reshape(-1, goals.shape[2])).reshape(goals.shape),
    )
    means, within = scores.mean(axis=1), weights @ scores.var(axis=1)
    return float(np.log1p(weights @ (means - weights @ means) ** 2 / (within + 1e-6)).mean() / 2)


def _normal_scores(values: Float[np.ndarray, "draws columns"]) -> Float[np.ndarray, "draws columns"]:
    return special.ndtri((stats.rankdata(values, axis=0) - 0.5) / len(values))
