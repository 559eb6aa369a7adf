"""Sampled days beside the true ones, and the forecasts that they were sampled from (INP paper, Figures 7a and A.2)."""

import itertools
from collections.abc import Sequence

import numpy as np

from informed_np.evaluation.sweep import restrict
from informed_np.experiments.common.example_curves import Example, predict_examples
from informed_np.experiments.common.setup import Candidate
from informed_np.experiments.weather.data import HOURS
from informed_np.experiments.weather.figures import day_grid, forecast_grid
from informed_np.experiments.weather.setup import WeatherSetup
from informed_np.report.page import Section

_DAYS = 4
_GIVEN = 3
_X = np.linspace(0, HOURS[-1], 96)


def example_sections(setup: WeatherSetup, candidates: Sequence[Candidate]) -> list[Section]:
    """The days are evenly spaced among the test days, whatever their scores."""
    days = setup.days
    test = days.weather.rows("test")
    rows = test[(2 * np.arange(_DAYS) + 1) * len(test) // (2 * _DAYS)]
    facts = days.weather.days.iloc[rows]
    x = days.columns.standard_x(_X[:, None])[:, 0]
    examples: dict[tuple[str, str, int], list[Example]] = {}
    for candidate in candidates:
        cases = list(itertools.product(candidate.patterns, (0, _GIVEN), range(_DAYS)))
        episodes = days.episodes(rows, setup.knowledge(candidate, facts), np.random.default_rng(0))
        shown = [(candidate.patterns[pattern], n) for pattern, n, _ in cases]
        episodes = restrict(episodes[np.array([day for _, _, day in cases])], shown)
        predicted = predict_examples(candidate.seeds[0], episodes, x, setup.key("examples"))
        for (pattern, n, day), example in zip(cases, predicted, strict=True):
            examples.setdefault((candidate.name, pattern, n), []).append(_in_degrees(setup, example, rows[day]))

    informed = {name for name, pattern, _ in examples if pattern != "none"}
    grid = {(m, k): each for (m, k, n), each in examples.items() if n and (k != "none" or m not in informed)}
    caption = (
        f"After Figure 7a. Four test days, each given its first {_GIVEN} of 15 random readings: five sampled days in a "
        "band of two standard deviations. In the paper, the NP's curves fan out past the readings, and knowledge draws "
        "them together."
    )
    sections = [Section("days", "What does knowledge add to three readings?", caption, day_grid(grid))] if grid else []
    from_text = {model: each for (model, pattern, n), each in examples.items() if pattern == "text" and not n}
    if from_text:
        caption = "After Figure A.2. The same days with their forecasts, predicted from the words alone."
        figure = forecast_grid(facts.forecast.tolist(), from_text)
        sections.append(Section("forecasts", "What do the forecasts say?", caption, figure))
    return sections


def _in_degrees(setup: WeatherSetup, example: Example, day: int) -> Example:
    """In hours and °C, with the day's true curve."""
    (axis,) = setup.days.columns.axes
    units = setup.days.columns.units
    restored = {name: units.restore(getattr(example, name)) for name in ("context_y", "mean", "samples")}
    context_x = axis.restore(example.context_x)
    truth = np.interp(_X, HOURS, setup.days.weather.temperatures[day])
    return example._replace(x=_X, context_x=context_x, std=example.std * units.scale[0], truth=truth, **restored)
