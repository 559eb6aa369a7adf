"""Counts, limits, slips and events against independent truth. The benchmarks of the same names measure them in full."""

import sys

import jax.numpy as jnp
import numpy as np
import pytest
from scipy import stats

from conftest import ROOT
from informed_np.core.likelihoods import UNBOUNDED, truncated
from informed_np.core.link import BENT, LINEAR, LOG, Link

sys.path.append(str(ROOT / "benchmarks"))

import dense_bayes
import infusions
import limits
import posteriors
import slips
import two_compartments
from curve_sets import made_up, own_units
from curve_sets.sets import LEVELS

pytestmark = pytest.mark.filterwarnings("ignore::informed_np.InputWarning")


@pytest.mark.parametrize(("convert", "tolerance"), [(np.float64, 1e-3), (jnp.float32, 1e-2)], ids=["64", "32"])
def test_a_truncated_normal_agrees_with_scipy_far_into_the_tails(convert, tolerance):
    places, widths = [0, 0.3, 1, 3, 5.9, 6.1, 6.9, 7.1, 12, 30], [0, 0.004, 0.05, 0.5, 3, UNBOUNDED]
    value, below, above = (a.ravel() for a in np.meshgrid(np.r_[places, np.negative(places)], widths, widths))
    value, below, above = (a[below + above > 0] for a in (value, below, above))
    low, high = (
        np.where(slack == UNBOUNDED, sign * np.inf, value + sign * slack) for sign, slack in ((-1, below), (1, above))
    )
    true, inside = stats.truncnorm(low, high), np.clip(0, low, high)

    found = truncated(convert(value), convert(below), convert(above))
    np.testing.assert_allclose(found.log_chance, stats.norm.logpdf(inside) - true.logpdf(inside), atol=tolerance)
    np.testing.assert_allclose(found.mean, true.mean(), atol=tolerance)
    np.testing.assert_allclose(found.variance, true.var(), atol=tolerance)


def test_an_interval_of_no_width_has_the_density():
    value = np.array([-40.0, 0.0, 2.5])
    found = truncated(value, 0 * value, 0 * value)
    np.testing.assert_allclose(found, [stats.norm.logpdf(value), value, 0 * value])


@pytest.mark.parametrize(
    ("form", "bend", "y"),
    [
        (LINEAR, (0, 0, 1), [-1e6, 0, 3]),
        (LOG, (0, 0, 1), [1e-3, 1, 1e8]),
        (BENT, (0, 0, 0.5), [-30, 0, 0.1, 1e8]),
        (BENT, (0, 1, 0.01), [-2, 0, 0.003, 0.5, 0.999, 1, 7]),
    ],
    ids=["linear", "log", "bent log", "bent logit"],
)
def test_a_link_has_its_inverse_and_its_jacobian(form, bend, y):
    link, y = Link(np.array(form), *(np.array(float(part)) for part in (*bend, 0.7, 2.5))), np.array(y, float)
    np.testing.assert_allclose(link.inverse(link(y)), y, rtol=1e-9, atol=1e-12)
    step = 1e-6 * np.maximum(np.abs(y), 1e-2)
    np.testing.assert_allclose(link.log_slope(link(y)), np.log(2 * step / (link(y + step) - link(y - step))), atol=1e-5)


@pytest.mark.parametrize(
    ("case", "tolerance"), [("exact", 1e-3), ("counts", 0.02), ("censored", 0.02), ("slips", 0.02)]
)
def test_predictions_follow_bayes_rule_on_the_models_own_prior(case, tolerance):
    rng = np.random.default_rng(0)
    model, training = posteriors.fitted(case, rng)
    tasks = list(posteriors.tasks(case, model, posteriors.new_readings(case, training, 6, 8, rng)))
    assert len(tasks) == 8
    assert np.abs([task.ours - posteriors.truth(case, model, task, rng) for task in tasks]).mean() < tolerance


def test_the_importance_sampler_agrees_with_scipy():
    means, covariance = np.array([0.3, -0.2, 0.5]), 0.8 + 0.3 * np.eye(3)
    ends = np.array([[-np.inf, -0.5], [0.1, 0.9], [-1.0, 0.2]])
    prior = dense_bayes.Mixture(np.zeros(1), means[None], covariance[None])
    context, both = (
        stats.multivariate_normal(means[:n], covariance[:n, :n], seed=0).cdf(ends[:n, 1], lower_limit=ends[:n, 0])
        for n in (2, 3)
    )
    found = dense_bayes.by_importance(prior, ends[:2], ends[2:], 20_000, np.random.default_rng(0))
    assert found == pytest.approx(np.log(both / context), abs=0.005)


@pytest.mark.slow
def test_marks_remove_most_of_the_bias_that_dropping_censored_readings_gives():
    biases = limits.tail_biases(np.random.default_rng(0), ("marks", "dropped"), test_tasks=100)
    assert (biases["marks"].abs() < biases["dropped"] / 2).all()


@pytest.mark.slow
def test_slipped_decimals_cost_little_and_clean_readings_are_left_alone():
    training, test = own_units.simulated(made_up.decay(160, np.random.default_rng(0)), 60)
    scores, counts = slips.measure(training, test, "log", 0)
    ratios = slips.ratios(scores).mean()
    assert ratios[["context", "training", "both"]].max() < 1.2 * ratios.removed
    assert ratios.guard < 1.01
    assert counts.training_named + counts.context_named <= 2


@pytest.mark.slow
def test_infusions_rise_add_up_and_come_near_the_true_model():
    training, test, events = infusions.patients(0, test=24)
    model = own_units.fit(training, events=infusions.events_of(training, events))
    context, events = test.context("fill"), infusions.events_of(test, events)
    for hours in infusions.UNSEEN.values():
        assert infusions.rises(model, test, context, events, hours).all()
    np.testing.assert_allclose(infusions.area_ratios(model, test, context, events), 2, atol=0.2)

    # Bayes' rule with the true population, which NUTS could only estimate.
    known = {"usual": two_compartments.USUAL, "spreads": two_compartments.SPREADS, "error": two_compartments.ERROR}
    draws = {name: np.array([value]) for name, value in known.items()}
    best = two_compartments.quantiles(draws, test.readings, events, {"fill": context}, LEVELS)["fill"]
    ours, targets = own_units.predict(model, test, context, events=events).quantile(LEVELS).T, test.readings[~context]
    assert own_units.crps(ours, targets, "log").mean() < 1.1 * own_units.crps(best, targets, "log").mean()
