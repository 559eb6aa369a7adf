"""Sampled days beside the true ones, and the forecasts that they were sampled from (INP paper, Figures 7a and A.2)."""

from collections.abc import Sequence

import numpy as np

from informed_np.evaluation.sweep import restrict
from informed_np.experiments.common.example_curves import predict_curves
from informed_np.experiments.common.figures import Example
from informed_np.experiments.weather.data import HOURS
from informed_np.experiments.weather.figures import day_grid, forecast_grid
from informed_np.experiments.weather.setup import Candidate, WeatherSetup
from informed_np.report.page import Section

_DAYS = 4
_GIVEN = 3
_X = np.linspace(0, HOURS[-1], 96)


def example_sections(setup: WeatherSetup, candidates: Sequence[Candidate]) -> list[Section]:
    """The days are evenly spaced among the test days, whatever their scores."""
    days, columns = setup.days, setup.days.columns
    rows = (test := days.weather.rows("test"))[(2 * np.arange(_DAYS) + 1) * len(test) // (2 * _DAYS)]
    facts, x = days.weather.days.iloc[rows], columns.standard_x(_X[:, None])[:, 0]
    restore = columns.units.restore
    examples: dict[tuple[str, str, int], list[Example]] = {}
    for candidate in candidates:
        cells = [(pattern, n) for pattern in candidate.patterns for n in (0, _GIVEN)]
        episodes = days.episodes(rows, setup.knowledge(candidate, facts), np.random.default_rng(0))
        shown = [(candidate.patterns[pattern], n) for pattern, n in cells for _ in rows]
        episodes = restrict(episodes[np.tile(range(_DAYS), len(cells))], shown)
        curves = predict_curves(candidate.seeds[0], episodes, x, setup.key("examples"))
        given_x = np.array(np.interp(episodes.context.x[..., 0], columns.axes[0].places, columns.axes[0].knots))
        mean, samples, given_y = map(restore, (curves.mean, curves.samples, np.asarray(episodes.context.y)[..., 0]))
        for i, (pattern, n) in enumerate(cell for cell in cells for _ in rows):
            truth = np.interp(_X, HOURS, days.weather.temperatures[rows[i % _DAYS]])
            std = curves.std[i] * columns.units.scale[0]
            example = Example(_X, truth, mean[i], std, samples[i, :5], given_x[i, :n], given_y[i, :n])
            examples.setdefault((candidate.name, pattern, n), []).append(example)

    informed = {name for name, pattern, _ in examples if pattern != "none"}
    grid = {(m, k): each for (m, k, n), each in examples.items() if n and (k != "none" or m not in informed)}
    caption = (
        f"After Figure 7a. Four test days, each given its first {_GIVEN} of 15 random readings: five sampled days in a "
        "band of two standard deviations. In the paper, the NP's curves fan out past the readings, and knowledge draws "
        "them together."
    )
    sections = [Section("days", "What does knowledge add to three readings?", caption, day_grid(grid))] if grid else []
    if read := {model: each for (model, pattern, n), each in examples.items() if pattern == "text" and not n}:
        caption = "After Figure A.2. The same days with their forecasts, predicted from the words alone."
        figure = forecast_grid(facts.forecast.tolist(), read)
        sections.append(Section("forecasts", "What do the forecasts say?", caption, figure))
    return sections
