"""Fresh draws of a simulator, round by round, as the default model learns from them."""

import itertools
from collections.abc import Callable, Iterator

import numpy as np
import pandas as pd
from jaxtyping import Float

from informed_np.core.system.progress import progress_bar
from informed_np.curves.columns.columns import Columns
from informed_np.curves.columns.fields import to_knowledge
from informed_np.curves.fitting.simulation import Reader, Readings, even_basis
from informed_np.models.empirical.model import EmpiricalPrior
from informed_np.models.empirical.parameters import NormalScores, Parameters, as_numbers
from informed_np.models.empirical.simulated import Simulated, fit_simulated
from informed_np.models.empirical.slips import LEAST_SLIP_SHARE

MOST_PARAMETERS = 12
REPEATS, _ROUNDS = 8, 6


def parameters_of(reader: Reader, columns: Columns) -> list[str]:
    """The fields, and then other sites that vary and are numbers, up to `MOST_PARAMETERS` in all."""
    fields = [field.name for field in columns.fields if field.used]
    others = [name for name, values in reader.sites.items() if values.dtype.kind in "fiub" and np.ptp(values * 1.0)]
    return fields + [name for name in others if name not in fields][: max(MOST_PARAMETERS - len(fields), 0)]


def asked_of(reader: Reader, columns: Columns) -> list[str]:
    categories = [field.name for field in columns.fields if field.kind == "category"]
    return [name for name in parameters_of(reader, columns) if name not in categories]


def simulated_prior(
    reader: Reader, columns: Columns, simulations: int, guard: bool, progress: bool, rng: np.random.Generator
) -> EmpiricalPrior:
    basis, names, fields = even_basis(), parameters_of(reader, columns), [each for each in columns.fields if each.used]
    x, count = columns.axes[0].restore(basis.nodes[:, 0]), -(-simulations // _ROUNDS)
    levels = {field.name: pd.Index(field.levels) for field in fields if field.kind == "category"}

    def drawn(report: Callable[[int, str], None]) -> Iterator[tuple[Readings, Float[np.ndarray, "tasks parameters"]]]:
        for done in range(_ROUNDS):
            y, sites = reader.read(x, REPEATS, count)
            values = [
                levels[name].get_indexer(sites[name].astype(str)) if name in levels else sites[name] for name in names
            ]
            yield y, np.array(values, float).reshape(len(names), count).T
            report(done + 1, "")

    with progress_bar(progress and "Learning the simulator", _ROUNDS) as report:
        rounds = drawn(report)
        first = next(rounds)
        scores = NormalScores.of(first[1])
        known = NormalScores.of(as_numbers(to_knowledge(fields, first[1][:, : len(fields)], only_used=True)))
        is_asked = np.isin(names, asked_of(reader, columns))
        asked = NormalScores(*(part[is_asked] for part in scores))
        return fit_simulated(
            (Simulated(*_moments(y, columns), scores(values)) for y, values in itertools.chain([first], rounds)),
            REPEATS,
            basis,
            columns.units.link,
            lambda places: Parameters(places[is_asked], asked, places[: len(fields)], known),
            LEAST_SLIP_SHARE * guard,
            rng,
        )


def _moments(y: Readings, columns: Columns) -> tuple[np.ndarray, np.ndarray]:
    """Of the standardised readings. A count that never varies is still no more exact than its rounding."""
    units = columns.units
    standard = units.standardise(y[..., None])[..., 0]
    mean, least = standard.mean(axis=2), 1e-3
    if units.is_whole.any():
        least = 0.15 * np.exp(-units.link.log_slope(mean[..., None]))[..., 0]
    return mean, np.maximum(standard.var(axis=2, ddof=1), least**2)
