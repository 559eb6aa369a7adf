"""Frames to read sentences in, and a short way to write what they mean."""

import sys

import numpy as np

from conftest import ROOT
from informed_np.curves.statements.condition import Condition
from informed_np.curves.statements.sentences import read

sys.path.append(str(ROOT / "benchmarks"))

import sentences

PLANTS, DRUG, WEATHER, SALES = sentences.SETTINGS.values()
NEW_YEAR = 19723  # 2024-01-01, in days since 1970.


def c(measure, start=0, end=60, **parts):
    return Condition(measure, parts.pop("output", 0), start, end, **parts)


def conditions(text, frame=PLANTS, is_question=False):
    return [each for statement in read(text, frame, is_question) for each in statement.conditions]


def assert_means(text, expected, frame=PLANTS, is_question=False):
    found = conditions(text, frame, is_question)
    assert [each.measure for each in found] == [each.measure for each in expected]
    np.testing.assert_allclose([each[1:-1] for each in found], [each[1:-1] for each in expected], rtol=1e-9, atol=1e-9)
