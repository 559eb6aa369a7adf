"""Knowledge as the columns that regressions take, with what training tasks lack filled in."""

from typing import NamedTuple, Self

import numpy as np
from jaxtyping import Bool, Float, Int

from informed_np.core.knowledge import Field, Knowledge

Features = Float[np.ndarray, "tasks columns"]
Numbers = Float[np.ndarray, "tasks slots point"]
_CLAUSE = 8  # Components of a clause's embedding that tell what its number is of.
_MOST_TREE_LEVELS = 32  # Trees learn of a wider category, or of a text, only through the kernel's predictions.


class FeatureMap(NamedTuple):
    """For each column: where in `Knowledge.values` it is, its field, and the part of the field that it belongs to.

    A part's columns are all as relevant as each other. `gain` scales a part to about unit variance. A column that sums
    up a text's numbers is unknown if the text has fewer than `fewest`, the least in training, since it would then mean
    something else. It is also kept within training's range, which `bounds` holds.
    """

    source: Int[np.ndarray, " columns"]
    field: Int[np.ndarray, " columns"]
    part: Int[np.ndarray, " columns"]
    gain: Float[np.ndarray, " columns"]
    for_trees: Bool[np.ndarray, " columns"]
    fewest: Float[np.ndarray, " columns"]
    bounds: Float[np.ndarray, "2 columns"]

    @classmethod
    def of(cls, training: Knowledge) -> Self:
        columns, parts, start = [], 0, 0
        values, present = np.asarray(training.values), np.asarray(training.present)
        numbers = np.where(present, _count_numbers(training), np.inf).min(axis=0)
        for index, field in enumerate(training.schema.fields):
            offset = start
            for size, gain in _parts(field):
                of_numbers = field.text is not None and offset - start < field.text.of_numbers
                for_trees = size == 1 or (field.kind == "category" and size <= _MOST_TREE_LEVELS)
                for source in range(offset, offset + size):
                    bounds = (values[:, source].min(), values[:, source].max()) if of_numbers else (-np.inf, np.inf)
                    columns.append((source, index, parts, gain, for_trees, numbers[index] if of_numbers else 0, bounds))
                offset, parts = offset + size, parts + 1
            start += field.size
        *arrays, ranges = map(np.array, zip(*columns, strict=True))
        return cls._make([*arrays, ranges.T])

    def __call__(self, knowledge: Knowledge) -> tuple[Features, Bool[np.ndarray, "tasks columns"]]:
        """The features, and which of them are known."""
        known = np.asarray(knowledge.present)[:, self.field] & (_count_numbers(knowledge)[:, self.field] >= self.fewest)
        return np.asarray(knowledge.values)[:, self.source].clip(*self.bounds) * self.gain * known, known


def _count_numbers(knowledge: Knowledge) -> Float[np.ndarray, "tasks fields"]:
    """In each text, and zero for other fields."""
    fields = zip(knowledge.schema.fields, knowledge.schema.split(np.asarray(knowledge.values)), strict=True)
    counts = [f.text.unpack(part).flags[..., 0].sum(axis=1) if f.text else np.zeros(len(part)) for f, part in fields]
    return np.stack(counts, axis=1)


def text_numbers(knowledge: Knowledge) -> Numbers:
    """The numbers of all texts, each as a point: its field, its value and its clause. An empty slot is NaN."""
    slots = [np.empty((len(knowledge.values), 0, 2 + _CLAUSE))]
    parts = knowledge.schema.split(np.asarray(knowledge.values))
    for index, (field, part) in enumerate(zip(knowledge.schema.fields, parts, strict=True)):
        if field.text:
            text = field.text.unpack(part)
            clause = np.pad(text.words[..., :_CLAUSE], ((0, 0), (0, 0), (0, max(_CLAUSE - field.text.words, 0))))
            points = np.dstack([np.full(clause.shape[:2], 100.0 * index), 4 * text.values[..., 0], clause])
            slots.append(np.where(text.flags[..., :1] > 0, points, np.nan))
    return np.concatenate(slots, axis=1, dtype=np.float32)


def mismatches(
    given: Numbers, examples: Float[np.ndarray, "examples slots point"]
) -> Float[np.ndarray, "tasks examples"]:
    """The squared distance from each given number to an example's nearest, summed over the given numbers."""
    total = np.zeros((len(given), len(examples)))
    for task, slot in zip(*np.nonzero(~np.isnan(given[..., 0])), strict=True):
        total[task] += np.nan_to_num(((examples - given[task, slot]) ** 2).sum(axis=2), nan=1e3).min(axis=1)
    return total


def _parts(field: Field) -> list[tuple[int, float]]:
    """The size and the gain of each."""
    if field.text:
        text = field.text
        return [(1, 1.0)] * (text.of_numbers + text.moves) + [(text.meaning, text.meaning**-0.5)]
    if field.kind == "category":
        return [(field.size, 2**0.5 if field.size == 2 else 1.0)]
    return [(1, 1.0)] * field.size


def completed(
    features: Features,
    known: Bool[np.ndarray, "tasks columns"],
    field: Int[np.ndarray, " columns"],
    scores: Float[np.ndarray, "tasks scores"],
    rng: np.random.Generator,
) -> Features:
    """By predictive mean matching: a task takes the value of one whose curve and other fields suggest the same value.

    The curve must have a say, or the filled values would dilute the field's effect on it.
    """
    if known.all():
        return features
    filled, spread = features.copy(), np.sqrt(scores.var(axis=0).sum()) + 1e-9
    angles = scores / spread @ rng.normal(size=(scores.shape[1], min(len(scores) // 8, 128)))
    of_curve = np.c_[scores / spread, np.c_[np.sin(angles), np.cos(angles)] / max(angles.shape[1], 1) ** 0.5]
    commonest = np.argsort(-features.var(axis=0), kind="stable")[:128]
    for index in np.unique(field[~known.all(axis=0) & known.any(axis=0)]):
        columns = np.flatnonzero(field == index)
        donors, takers = rng.permutation(np.flatnonzero(known[:, columns[0]]))[:2000], ~known[:, columns[0]]
        design = np.c_[of_curve, features[:, commonest[field[commonest] != index]] / 2]
        held_out, predicted = _ridge(design[donors], features[donors][:, columns], design[takers])
        gaps = (held_out**2).sum(axis=1) - 2 * predicted @ held_out.T + 1e-9 * rng.random((takers.sum(), len(donors)))
        nearest = np.argpartition(gaps, min(3, len(donors)) - 1, axis=1)[:, :3]
        chosen = nearest[np.arange(len(nearest)), rng.integers(nearest.shape[1], size=len(nearest))]
        filled[np.ix_(takers, columns)] = features[donors[chosen]][:, columns]
    return filled


def _ridge(design: np.ndarray, values: np.ndarray, new: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    """Predictions of each row without itself, and of the `new` rows, at the penalty that makes the former best."""
    centre, values = design.mean(axis=0), values - values.mean(axis=0)
    left, singular, right = np.linalg.svd(design - centre, full_matrices=False)
    rotated, fits = left.T @ values, []
    for penalty in 10.0 ** np.arange(-3, 4):
        shares = singular**2 / (singular**2 + penalty)
        fits.append(((values - left * shares @ rotated) / (1 - left**2 @ shares)[:, None], penalty))
    errors, penalty = min(fits, key=lambda fit: (fit[0] ** 2).sum())
    return values - errors, (new - centre) @ right.T * (singular / (singular**2 + penalty)) @ rotated
