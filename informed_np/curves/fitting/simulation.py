"""A first look at a simulator, which declares the columns: y's kind and scale, where x needs detail, and the fields."""

import dataclasses
from collections.abc import Sequence
from typing import NamedTuple

import numpy as np
import pandas as pd
from jaxtyping import Float

from informed_np.core import limits
from informed_np.core.errors import InputError, check_choice, no_warnings, warn
from informed_np.core.limits import EDGE
from informed_np.curves.columns.axes import Axis
from informed_np.curves.columns.bend import Bend
from informed_np.curves.columns.dataset import Dataset
from informed_np.curves.columns.kinds_of_y import Kind, Stated
from informed_np.curves.columns.standardisation import Standardiser
from informed_np.curves.columns.training_tables import training_dataset
from informed_np.models.empirical.basis import Basis
from informed_np.tables.choices import Choices
from informed_np.tables.tidy import read_tidy
from informed_np.tasks.simulators import Draws, Simulator

Readings = Float[np.ndarray, "draws points repeats"]
NODES, PILOT_TASKS, READINGS = 48, 1024, 24
NOISES = 0.01, 0.2  # For a simulator that has none: the least and the most, as a share of y or of its spread.
_EVEN = np.linspace(0, 1, 97)
_SHARES = np.union1d(_EVEN, np.geomspace(1e-3, 0.2, 24))
_REPEATS = 4


class Names(NamedTuple):
    task: str
    x: str
    y: str
    fields: Sequence[str]


class Reader:
    """Reads each drawn curve several times at each x, which tells the curve from its noise."""

    def __init__(self, simulator: Simulator, low: float, high: float, stated: Stated, rng: np.random.Generator) -> None:
        self.simulator, self.low, self.high, self._rng = simulator, low, high, rng
        self.adds_noise, self._spread = False, 0.0
        y, sites = self.read(low + (high - low) * _SHARES, _REPEATS, PILOT_TASKS)
        if not np.ptp(y):
            raise InputError(
                f"The simulator gave {y.flat[0]:g} in every reading of {PILOT_TASKS:,} draws: there is no curve."
            )
        self.kind = _kind(y, stated)
        self.adds_noise, self._spread = bool(np.mean(y.std(axis=2) > 1e-4 * y.std()) < 1e-3), y.std() * (y.min() < 0)
        self.pilot, self.sites = self._noisy(y), sites

    def read(self, x: Float[np.ndarray, " points"], repeats: int, count: int) -> tuple[Readings, dict[str, np.ndarray]]:
        """The repeats lie a hair apart, since a solver may refuse the same x twice."""
        hairs = 1e-9 * (self.high - self.low) * np.arange(repeats)
        draws = self.simulator.draw((np.minimum(x, self.high - hairs[-1])[:, None] + hairs).ravel(), count)
        return self._noisy(draws.y.reshape(count, len(x), repeats)), draws.sites

    def _noisy(self, y: Readings) -> Readings:
        if not self.adds_noise:
            return y
        least, most = np.log(NOISES)
        noise = np.exp(self._rng.uniform(least, most, (len(y), 1, 1))) * self._rng.standard_normal(y.shape)
        y = np.clip(y + self._spread * noise if self._spread else y * np.exp(noise), *self.kind.limits)
        return np.round(y) if self.kind.whole else y

    def examples(self, count: int) -> Draws:
        """At an even grid. The pilot's come first."""
        parts = [Draws(self.pilot[:, np.isin(_SHARES, _EVEN), 0], self.sites)]
        if count > PILOT_TASKS:
            y, sites = self.read(self.low + (self.high - self.low) * _EVEN, 1, count - PILOT_TASKS)
            parts.append(Draws(y[..., 0], sites))
        return Draws.joined(parts)


def checked_range(given: Sequence[float] | str) -> tuple[float, float]:
    try:
        low, high = map(float, given.replace("..", ",").split(",") if isinstance(given, str) else given)
    except (TypeError, ValueError):
        low = high = np.nan
    if not -limits.MAGNITUDE < low < high < limits.MAGNITUDE:
        raise InputError(f"x_range takes the lowest x and a higher one, such as 0,24, not {given!r}.")
    return low, high


def simulated_dataset(reader: Reader, names: Names, count: int, rng: np.random.Generator) -> Dataset:
    """Tasks with a few readings each, in columns that suit the simulator."""
    for name in names.fields:
        check_choice("field", name, reader.sites, where="the simulator's sites")
        if name in names[:3]:
            raise InputError(f"The field {name!r} has the name of the task, x or y. Rename one.")
    y, sites = reader.examples(count)
    chosen = np.sort(rng.random(y.shape).argsort(axis=1)[:, :READINGS], axis=1)
    x = np.round(reader.low + (reader.high - reader.low) * _EVEN, 12)
    table = {names.task: np.arange(len(y)).repeat(READINGS), names.x: x[chosen].ravel()}
    table[names.y] = np.take_along_axis(y, chosen, axis=1).ravel()
    facts = pd.DataFrame({names.task: np.arange(len(y))} | {name: sites[name] for name in names.fields})
    kinds = {name: "number" if sites[name].dtype.kind in "fiu" else "category" for name in names.fields}
    facts = facts.astype({name: str for name in kinds if kinds[name] == "category"})
    with no_warnings():
        known = facts if kinds else None, None, kinds | {names.x: "number"}
        dataset = training_dataset(read_tidy(pd.DataFrame(table), *names[:3], *known, Choices(layout="long")))
    units = _units(reader.pilot, reader.kind, rng)
    axis = _axis(dataset.columns.axes[0], reader, units.standardise(reader.pilot[..., None])[..., 0])
    return dataclasses.replace(
        dataset, columns=dataclasses.replace(dataset.columns, axes=(axis,), units=units, choices=Choices())
    )


def even_basis() -> Basis:
    return Basis.of(np.linspace(-EDGE, EDGE, NODES)[:, None], np.ones(1), NODES, np.random.default_rng(0))


def _kind(y: Readings, stated: Stated) -> Kind:
    """In so many draws, whole numbers are counts."""
    if stated.kind is None and y.min() >= 0 and (y == np.round(y)).all():
        stated = Stated("count", stated.bounds or ((0, 1) if y.max() == 1 else None))
    kind = Kind.of(y.ravel(), stated, "", log=False)
    if ((y < kind.limits[0]) | (y > kind.limits[1]) | (kind.whole & (y % 1 != 0))).any():
        raise InputError(f"y is stated to be {kind.in_words()}, and the simulator gives {y.min():g} to {y.max():g}.")
    return kind


def _units(y: Readings, kind: Kind, rng: np.random.Generator) -> Standardiser:
    """On the scale where the noise is nearest to Gaussian."""
    some = y[:256] + kind.whole * rng.uniform(-0.5, 0.5, y[:256].shape)
    low, high = kind.bounds
    places = [(low or 0.0,) * 2] + ([(low, high)] if low is not None and high is not None else [])
    widths = y.std() * 10 ** np.arange(0.5, -4.1, -0.25)
    kinds = [kind, *(kind.bent(*place, float(width)) for place in places for width in widths if width > kind.whole)]
    misfits = [
        _misfit(Standardiser((0.0,), (1.0,), False, (each,)).standardise(some[..., None])[..., 0]) for each in kinds
    ]
    best = kinds[np.argmin(np.array(misfits) + 5e-4 * (np.arange(len(kinds)) > 0))]
    return Standardiser.of(y[:, np.isin(_SHARES, _EVEN)].reshape(-1, 1), False, (best,))


def _misfit(y: Readings) -> float:
    """Roughly, the nats a reading that Gaussian noise loses: by its skew, and by a size that follows the curve."""
    errors = y - y.mean(axis=2, keepdims=True)
    near = np.exp(-0.5 * (np.subtract.outer(*[np.arange(y.shape[1])] * 2) / 3) ** 2)
    variances = y.var(axis=2, ddof=1) @ (near / near.sum(axis=0)) + 1e-12 * y.var()
    skews = _REPEATS * (errors**3).sum(axis=2) / ((_REPEATS - 1) * (_REPEATS - 2)) / variances**1.5
    by_level = [part.mean() for part in np.array_split(skews.ravel()[y.mean(axis=2).argsort(axis=None)], 5)]
    logs = np.log(variances) / 2
    uneven = logs - logs.mean(axis=0) - logs.mean(axis=1, keepdims=True)
    return float(1.5 * np.mean(np.square(by_level)) / 12 + 0.15 * uneven.var())


def _axis(axis: Axis, reader: Reader, y: Readings) -> Axis:
    """Bent as far as the spline needs in order to follow the curves' start."""
    knots, x = (reader.low, reader.high), reader.low + (reader.high - reader.low) * _SHARES
    bends = [None, *(Bend(reader.low, share * (reader.high - reader.low)) for share in (0.3, 0.1, 0.03, 0.01, 0.003))]
    axes, basis = [dataclasses.replace(axis, knots=knots, bend=bend) for bend in bends], even_basis()
    noise = np.sqrt(y.var(axis=2, ddof=1).mean(axis=0))
    noise = np.maximum(noise, np.median(noise) / 3 + 1e-6)
    curves, errors = (y.mean(axis=2) / noise).T, []
    for each in axes:
        design = basis(each.standardise(x)[:, None].astype(float)) / noise[:, None]
        left = curves - design @ np.linalg.lstsq(design, curves)[0]
        errors.append((left**2).mean() * len(x) / (len(x) - NODES) - 1 / _REPEATS)
    if min(errors) > 1:
        warn(f"The simulator's curves change too fast for {NODES} nodes. Narrow x_range, or expect errors at jumps.")
    return axes[np.argmin(np.array(errors) + 0.01 * np.arange(len(errors)))]
