"""The statements that a model keeps for every task: checked before the fit, and against its tasks after it."""

import dataclasses

import numpy as np

from informed_np.core.errors import InputError, no_warnings, warn
from informed_np.curves.columns.dataset import Dataset
from informed_np.curves.fitted import Fitted, curve_sizes
from informed_np.curves.prediction.expectations import listed, statements
from informed_np.curves.prediction.prediction import Prediction
from informed_np.curves.scoring.queries import query_of
from informed_np.curves.statements.frame import Frame
from informed_np.curves.statements.wording import read_as

_TRIED_TASKS = 12


def readable(expect: object, dataset: Dataset) -> list[str]:
    texts = listed(expect)
    if texts and len(dataset.columns.axes) > 1:
        raise InputError("A model keeps statements only if it has one x column.")
    if texts:
        statements(texts, Frame.of(dataset.columns, curve_sizes(dataset)))
    return texts


def with_statements(fitted: Fitted, dataset: Dataset, texts: list[str], seed: int) -> Fitted:
    fitted = dataclasses.replace(fitted, record=fitted.record | {"expect": texts})
    tasks = np.random.default_rng(seed).permutation(len(dataset.ids))[:_TRIED_TASKS]
    rows, frame, lines = np.flatnonzero(np.isin(dataset.task, tasks)), Frame.of(fitted.columns, fitted.arrays), []
    query = query_of(dataset, tasks, rows, np.ones(len(rows), bool))
    with no_warnings():
        whole = dataclasses.replace(
            query,
            target_task=np.arange(len(tasks)),
            target_x=np.full((len(tasks), 1), frame.end),
            target_inputs=np.full((len(tasks), dataset.inputs.shape[1]), np.nan),
        )
        trust = Prediction(fitted, whole).expectations["trust"].to_numpy().reshape(len(tasks), -1)
        kept = statements(texts, frame)
    for statement, own in zip(kept, trust.T, strict=False):
        against = int((own < statement.weight / 2).sum())
        lines.append(
            f"Every prediction expects {statement.text!r}, read as: {read_as(statement, frame)}. The readings of "
            f"{against or 'none'} of {len(tasks)} training tasks contradict that."
        )
        if against > len(tasks) / 4:
            warn(f"The readings of {against} of {len(tasks)} training tasks contradict {statement.text!r}.")
    verdict = [*fitted.record["verdict"], *lines, "The scores above are without statements."]
    return dataclasses.replace(fitted, record=fitted.record | {"verdict": verdict})
