"""`general`: a model that needed no training."""

import os
from typing import Any, NoReturn

import pandas as pd

from informed_np.core.errors import InputError
from informed_np.curves.columns.kinds_of_y import YKind, YRange, stated_kinds
from informed_np.curves.columns.known import KnowledgeSource, knowledge_sources
from informed_np.curves.fitted import METRICS, Fitted
from informed_np.curves.general.declared import Declaration, declared
from informed_np.curves.model import Model
from informed_np.curves.prediction.expectations import Expect
from informed_np.curves.prediction.query import Query
from informed_np.curves.reading.read import Tables
from informed_np.curves.reading.roles import columns_table, row
from informed_np.models.general.shapes import FAMILIES
from informed_np.tables.choices import Choices
from informed_np.tables.table import Source
from informed_np.tables.tidy import read_tidy


def general(
    *,
    x: str | None = None,
    y: str | None = None,
    task: str | None = None,
    y_kind: YKind = None,
    y_range: YRange = None,
    log_y: bool = False,
    since_start: bool = False,
) -> Model:
    """A model for a curve that has no relatives. It weighs the shapes that measured curves take by Bayes' rule.

    Its `predict` and `suggest` take readings and statements, which may name a shape, such as "logistic" or "repeats
    every 24". Without `at`, they look as far ahead as the readings are long.

    Args:
        x, y, task: The columns, where the context doesn't show them. Each task is predicted from its own readings.
        y_kind: real, positive, count or proportion. By default y is held at or above 0 if no reading is below it.
        y_range: Other bounds, such as (1, 9) or (None, 100).
        log_y: Take the shapes for those of log y, which suits a y that spans many powers of ten.
        since_start: Count x from each task's first reading.

    Examples:
        >>> import informed_np as inp
        >>> today = {"hour": [0, 2, 4, 6, 8, 10, 12], "density": [0.05, 0.09, 0.21, 0.48, 0.83, 1.09, 1.21]}
        >>> prediction = inp.general(x="hour", y="density").predict(at=[16, 24], context=today)
        >>> prediction.shapes["shape"][0]
        'logistic'
    """
    for name, value in {"x": x, "y": y, "task": task}.items():
        if not isinstance(value, str | None):
            raise InputError(f"The general model's {name} is the name of one column, not {value!r}.")
    if y:
        stated_kinds([y], y_kind, y_range, log_y)
    return GeneralModel(Declaration(task, x, y, y_kind, y_range, log_y, since_start))


class GeneralModel(Model):
    """Each query declares its own columns."""

    def __init__(self, given: Declaration) -> None:
        self._given = given

    @property
    def verdict(self) -> str:
        return "The general model has seen no tasks. With curves that are related, fit does better."

    @property
    def metrics(self) -> pd.DataFrame:
        return pd.DataFrame(columns=METRICS)

    @property
    def columns(self) -> pd.DataFrame:
        given = {"task": self._given.task, "x": self._given.x, "y": self._given.y}
        table = columns_table(row(name, role) for role, name in given.items() if name)
        return table.assign(since_start=(table.role == "x") & self._given.since_start)

    @property
    def parameters(self) -> tuple[str, ...]:
        return ()

    def info(self) -> str:
        shapes = ", ".join(dict.fromkeys(name for family in FAMILIES for name in family.names))
        return f"Model: general.\n\nShapes: {shapes}.\n\n{self.verdict}"

    def interpret(self, *texts: Any) -> NoReturn:
        raise InputError("The general model has no range of x until it predicts. See a prediction's expectations.")

    def evaluate(self, *arguments: Any, **options: Any) -> NoReturn:
        raise InputError("evaluate scores a fitted model. Given whole curves, fit one: a single curve is enough.")

    def save(self, path: str | os.PathLike[str]) -> NoReturn:
        raise InputError("The general model has learnt nothing, so there is nothing to save.")

    def __repr__(self) -> str:
        return f"<Model general{f' of {self._given.y}' if self._given.y else ''}>"

    @property
    def _choices(self) -> Choices:
        return Choices()

    def _read(self, readings: Source, choices: Choices) -> Tables:
        given = self._given
        return Tables(read_tidy(readings, given.task, given.x, given.y, None, None, None, choices, given.since_start))

    def _query(
        self,
        at: Any,
        context: Source | None,
        knowledge: KnowledgeSource,
        events: Source | None,
        expect: Expect,
        choices: Choices,
        slip_guard: bool,
    ) -> tuple[Fitted, Query]:
        if events is not None or any(not isinstance(each, dict) or each for each in knowledge_sources(knowledge)):
            raise InputError("Only a fitted model knows what fields and events do. Without one, use statements.")
        return declared(self._given, at, context, expect, choices, slip_guard)
