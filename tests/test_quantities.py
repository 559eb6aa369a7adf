"""Quantities and restricted draws, held to closed forms."""

import itertools
import math

import jax
import numpy as np
import pytest
from scipy import stats

from informed_np.core import limits
from informed_np.core.gaussian_curves import GaussianCurves
from informed_np.curves.columns.kinds_of_y import Kind, Stated
from informed_np.curves.columns.standardisation import Standardiser
from informed_np.curves.quantities import drawn
from informed_np.curves.quantities.chunks import in_chunks
from informed_np.curves.quantities.measures import MEASURES
from informed_np.curves.quantities.moves import noise_table
from informed_np.curves.quantities.scales import Scales
from informed_np.curves.quantities.whole_curves import answers_on
from informed_np.curves.statements.condition import SHAPES, Condition, Statement

UNITS = Standardiser((1000.0,), (3.0,), False, (Kind(),))
FREE = np.ones((1, 1, 2), bool)
X = 10 + 2 * np.pi * np.linspace(0, 1, 128) ** 1.3  # Uneven, and far from 0, as y is.
CURVES = 1000 + np.stack([np.sin(X - 10), -np.expm1(-4 * (X - 10)), (X - 10) ** 2, np.cos(X - 10)])
PI, END = np.pi, 2 * np.pi


def measure(name, start=0.0, end=END, **parts):
    condition = Condition(name, 0, 10 + start, 10 + end, **parts)
    scales = Scales.of(UNITS, FREE, X[None])
    y = ((CURVES - scales.origin) / scales.unit).astype(np.float32)[None, ..., None]
    values, holds = answers_on(scales, drawn.unit_grid(X[None]), y, [Statement("", (condition,), 0.95)])
    return values[0], holds[0].tolist()


@pytest.mark.parametrize(
    ("name", "parts", "expected"),
    [
        ("value", {"start": 1, "end": 1}, 1000 + math.sin(1)),
        ("peak", {}, 1001),
        ("peak", {"end": 1}, 1000 + math.sin(1)),
        ("peak", {"sign": -1}, 999),
        ("peak_time", {}, 10 + PI / 2),
        ("peak_time", {"sign": -1}, 10 + 1.5 * PI),
        ("peak_time", {"start": 2}, 12),
        ("crossing", {"sign": 0, "level": 1000.5}, 10 + PI / 6),
        ("crossing", {"sign": 0, "level": 999.5}, 10 + 7 * PI / 6),
        ("crossing", {"sign": -1, "level": 1000.5}, 10 + 5 * PI / 6),
        ("crossing", {"sign": 1, "level": 999.5}, 10 + 11 * PI / 6),
        ("crossing", {"sign": 1, "level": 990}, 10),
        ("crossing", {"sign": 0, "level": 1002}, np.inf),
        ("time_above", {"level": 1000.5}, 2 * PI / 3),
        ("time_above", {"level": 1000.5, "sign": -1, "end": PI}, PI / 3),
        ("area", {"end": PI}, 1000 * PI + 2),
        ("mean", {"start": PI}, 1000 - 2 / PI),
        ("change", {"start": 1, "end": 4}, math.sin(4) - math.sin(1)),
        ("slope", {"start": 1, "end": 1}, math.cos(1)),
        ("slope", {"end": PI / 2}, 2 / PI),
        ("steepest", {"start": 1, "end": 5, "sign": 0}, 1),
        ("steepest", {"start": 1, "end": 4, "sign": -1}, 1),
        ("steepest_time", {"sign": -1}, 10 + PI),
        ("swing", {"end": PI}, 1),
        ("settling", {}, 10 + END - math.asin(0.1)),
    ],
)
def test_a_sines_quantities(name, parts, expected):
    assert measure(name, **parts)[0][0] == pytest.approx(expected, abs=2e-3)


@pytest.mark.parametrize(
    ("name", "parts", "expected"),
    [  # Of a sine, a saturation, a parabola and a cosine.
        ("reversal", {}, [False, True, True, False]),
        ("reversal", {"sign": -1, "start": 1.7, "end": 3}, [True, False, False, True]),
        ("second_peak", {"end": 2}, [True, False, False, False]),
        ("second_peak", {"sign": -1}, [False, False, False, True]),
        ("slowing", {"end": 1.4}, [False, False, True, True]),
        ("slowing", {"sign": -1, "end": 1.4}, [True, True, False, False]),
        ("bending", {"sign": -1, "end": 3}, [True, True, False, False]),
    ],
)
def test_shapes(name, parts, expected):
    assert measure(name, high=0.0, **parts)[1] == expected
    assert measure(name, low=0.0, **parts)[1] == [not each for each in expected]


@pytest.mark.parametrize("y", [np.geomspace(1e-9, 1e-3, 50), np.linspace(0.01, 0.99, 50), np.linspace(-4e9, 9e9, 50)])
@pytest.mark.parametrize("scale", ["linear", "log", "bent"])
def test_the_devices_heights_are_the_hosts(y, scale):
    kind = Kind.of(y, Stated(), "", False)
    if scale == "bent":
        kind = Kind(**vars(kind) | {"bend": (0.0, float(y[-1] > 0.5 and y[-1] < 1), float(np.abs(y).min()))})
    units = Standardiser.of(y[:, None], scale == "log" and y[0] > 0, (kind,))
    scales, standard = Scales.of(units, ~FREE, X[None]), np.linspace(-4, 4, 33, dtype=np.float32)[None, :, None]
    found = np.asarray(jax.tree.map(lambda a: a[0], scales.heights())(jax.numpy.asarray(standard)), float)
    expected = (units.restore(standard.astype(float), rounded=False) - scales.origin) / scales.unit
    np.testing.assert_allclose(found, expected, rtol=1e-4, atol=1e-5)


POINTS, DRAWS = 9, 2048
GRID = np.linspace(0, 8, POINTS)[None]
WEIGHTS, MEANS, SIZES = np.array([0.9, 0.1]), np.array([0.0, -1.0]), np.array([1.0, 1.5])


def restricted(*conditions):
    """Curves whose points are independent, from two components. The draws keep to all the conditions."""
    shape = 1, 2, POINTS, 1
    curves = GaussianCurves(
        np.log(WEIGHTS)[None], np.broadcast_to(MEANS[:, None, None], shape), np.zeros((1, 2, 0, 0)), SIZES[None],
        np.zeros((1, POINTS, 1, 0)), np.eye(POINTS)[None, :, None], np.ones((1, POINTS, 1)),
    )  # fmt: skip
    curves = jax.tree.map(lambda a: a.astype(np.float32), curves)
    scales = Scales.of(Standardiser((0.0,), (1.0,), False, (Kind(),)), FREE, GRID)
    terms = scales.terms([[Statement("", (each,), 0.95) for each in conditions]], limits.CONDITIONS)
    factors = np.where(np.arange(2**limits.STATEMENTS) == 2 ** len(conditions) - 1, 0, -1e3).astype(np.float32)
    inputs = curves, drawn.unit_grid(GRID), scales.heights(), terms, factors[None]
    found = in_chunks(lambda *chunk: drawn.explore_batch(*chunk, True, noise_table(DRAWS, POINTS)), inputs)
    component, normals = found.draws.component[0], found.draws.normals[0]
    masses = np.where(found.is_possible[0], found.log_masses[0], -np.inf)
    return masses, MEANS[component, None] + SIZES[component, None] * normals


def truncated_mixture(means, deviations, low, high):
    """The log mass, and the distribution function."""

    def beyond(y):
        return stats.norm.sf(np.asarray(y)[..., None], means, deviations) @ WEIGHTS

    mass = beyond(low) - beyond(high)
    return np.log(mass), lambda y: (beyond(low) - beyond(y)) / mass


@pytest.mark.usefixtures("optimised")
class TestRestrictedDraws:
    @pytest.mark.parametrize(("low", "high", "error"), [(0.5, 1.0, 0.15), (2.5, 2.6, 0.3), (5.4, np.inf, 0.7)])
    def test_a_range_at_one_x(self, low, high, error):
        masses, curves = restricted(Condition("value", 0, 3, 3, low=low, high=high))
        log_mass, cdf = truncated_mixture(MEANS, SIZES, low, high)
        assert (high < np.inf) or log_mass < math.log(1.1e-6)
        assert masses[1] == pytest.approx(log_mass, abs=error)
        assert stats.kstest(curves[:, 3], cdf).statistic < 0.07

    @pytest.mark.parametrize(("low", "error"), [(2.0, 0.15), (13.0, 0.7)])
    def test_the_area(self, low, error):
        masses, curves = restricted(Condition("area", 0, 0, 8, low=low, high=low + 2))
        log_mass, cdf = truncated_mixture(8 * MEANS, 7.5**0.5 * SIZES, low, low + 2)
        assert masses[1] == pytest.approx(log_mass, abs=error)
        assert stats.kstest(np.trapezoid(curves, axis=1), cdf).statistic < 0.07

    def test_points_that_never_fall_are_order_statistics(self):
        masses, curves = restricted(Condition("reversal", 0, 0, 8, high=0.0))
        assert masses[1] == pytest.approx(-math.lgamma(POINTS + 1), abs=0.7)  # 3 in a million.
        rng = np.random.default_rng(0)
        component = rng.choice(2, (20_000, 1), p=WEIGHTS)
        ordered = np.sort(rng.normal(MEANS[component], SIZES[component], (20_000, POINTS)), axis=1)
        assert (np.diff(curves) > -1e-5).all()
        np.testing.assert_allclose(curves.mean(axis=0), ordered.mean(axis=0), atol=0.15)

    def test_every_subset_has_its_probability_and_an_impossible_one_none(self):
        bounds = [(1, 1.5, np.inf), (5, -np.inf, -2.0), (1, -np.inf, 1.5)]
        masses, _ = restricted(*(Condition("value", 0, x, x, low=low, high=high) for x, low, high in bounds))
        chances = [np.diff(stats.norm.cdf([[low], [high]], MEANS, SIZES), axis=0)[0] for _, low, high in bounds]
        for subset in (1, 2, 3, 4, 6):
            together = np.prod([each for index, each in enumerate(chances) if subset >> index & 1], axis=0)
            assert masses[subset] == pytest.approx(np.log(together @ WEIGHTS), abs=0.3)
        assert np.isneginf(masses[[5, 7]]).all()


@pytest.mark.parametrize("name", [name for name in MEASURES if name not in SHAPES])
def test_a_condition_holds_just_when_its_value_is_within_its_bounds(name):
    values = measure(name, level=1000.5)[0]
    finite = values[np.isfinite(values)]
    bounds = [-np.inf, *np.linspace(finite.min() - 3.1, finite.max() + 3.3, 7), np.inf]
    for (low, high), outside in itertools.product(itertools.combinations(bounds, 2), (False, True)):
        if np.isfinite([low, high]).all() or not outside:
            holds = measure(name, level=1000.5, low=low, high=high, outside=outside)[1]
            assert holds == (((low < values) & (values <= high)) != outside).tolist(), (low, high)
