"""A set of related curves, split into training and test tasks, and the three questions that are asked of it."""

import dataclasses
from collections.abc import Callable
from pathlib import Path
from typing import Self, TypeAlias

import numpy as np
import pandas as pd
from jaxtyping import Bool, Float

QUESTIONS = ("cold", "forecast", "fill")
LEVELS = np.arange(0.05, 1, 0.1)
MOST_TEST_TASKS = 200
# Ordered sets whose last reading is not mostly noise.
SMOOTH_SETS = ("pigs", "infants", "bacteria", "battery", "cracks", "lcdb")
SCALES = {"linear": np.asarray, "log": np.log, "log1p": np.log1p}

Context = Bool[np.ndarray, " readings"]
Quantiles = Float[np.ndarray, "targets levels"]


@dataclasses.dataclass(frozen=True)
class Curves:
    """`readings` are sorted by task and x, with y on the scale that is scored. `facts` and `groups` are by task.

    `early` is the x up to which a forecast is given readings.
    """

    readings: pd.DataFrame
    facts: pd.DataFrame
    groups: pd.Series
    inputs: list[str]
    texts: list[str]
    early: float
    scale: str = "linear"

    def of(self, tasks: pd.Index) -> Self:
        readings = self.readings[self.readings.task.isin(tasks)].reset_index(drop=True)
        return dataclasses.replace(self, readings=readings, facts=self.facts.loc[tasks], groups=self.groups[tasks])

    def few(self, count: int, seed: int = 0) -> Self:
        """So many tasks at random, of those with at least three readings. A smaller count gives some of the same."""
        sizes = self.readings.task.value_counts().reindex(self.facts.index)
        return self.of(self.facts.index[np.random.default_rng(seed).permutation(np.flatnonzero(sizes >= 3))[:count]])

    def hidden(self, context: Context) -> Self:
        return dataclasses.replace(self, readings=self.readings.assign(y=self.readings.y.where(context)))

    def folds(self, count: int) -> pd.Series:
        """For a method's own validation, by task. Near twins share one, if there are enough groups."""
        units = self.groups if self.groups.nunique() >= 2 * count else self.groups.index
        codes = pd.factorize(units)[0]
        return pd.Series(np.random.default_rng(0).permutation(codes.max() + 1)[codes] % count, self.groups.index)

    def context(self, question: str, seed: int = 0) -> Context:
        """Which readings are given. The others are the targets."""
        task = self.readings.task
        size, rank = task.groupby(task).transform("size"), task.groupby(task).cumcount()
        if question == "half":
            return (rank < size // 2).to_numpy()
        if question == "forecast":
            return (((self.readings.x <= self.early) | (rank == 0)) & (rank < size - 1)).to_numpy()
        shuffled = pd.Series(np.random.default_rng(seed).random(len(task))).groupby(task).rank()
        return (shuffled <= np.minimum(size // 2, 3 if question == "fill" else 0)).to_numpy()


# A fitted method. It is given the test tasks with y hidden outside the context.
Predict: TypeAlias = Callable[[Curves, Context, str], Quantiles]


def read_index(folder: Path) -> pd.DataFrame:
    return pd.read_csv(folder / "index.csv", index_col="name", keep_default_na=False)


def read_set(folder: Path, name: str, fold: int, most: int | None = MOST_TEST_TASKS) -> tuple[Curves, Curves]:
    """The tasks to train on, and those of `fold` to test on."""
    about = read_index(folder).loc[name]
    readings = pd.read_csv(folder / name / "readings.csv").sort_values(["task", "x"], kind="stable")
    facts, folds = (pd.read_csv(folder / name / f"{table}.csv", index_col="task") for table in ("facts", "folds"))
    inputs = [column for column in about.inputs.split(";") if column]
    readings = readings[["task", "x", *inputs]].assign(y=SCALES[about.scale](readings.y))
    texts = ["description"] if about.text == "yes" else []
    whole = Curves(readings, facts, folds.group, inputs, texts, readings.x.quantile(0.3), about.scale)
    return whole.of(folds.index[folds.fold != fold]), whole.of(folds.index[folds.fold == fold][:most])


def score(predict: Predict, test: Curves, question: str) -> dict[str, float]:
    """CRPS, as twice the mean pinball loss, and the 90% intervals' coverage: within each task, then over tasks."""
    context = test.context(question)
    targets = test.readings[~context]
    errors = targets.y.to_numpy()[:, None] - predict(test.hidden(context), context, question)
    crps = 2 * np.maximum(LEVELS[None] * errors, (LEVELS[None] - 1) * errors).mean(axis=1)
    scores = pd.DataFrame({"crps": crps, "coverage90": (errors[:, 0] >= 0) & (errors[:, -1] <= 0)})
    return scores.groupby(targets.task.to_numpy()).mean().mean(skipna=False).to_dict()
