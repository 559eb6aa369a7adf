"""`fit_simulator` against closed forms, NUTS against the same, and simulators that fail."""

import jax
import jax.numpy as jnp
import numpy as np
import numpyro
import numpyro.distributions as dist
import pandas as pd
import pytest
from runs import experiment
from scipy import integrate, stats

import informed_np as inp
from informed_np.baselines.model_nuts import ModelNUTS
from informed_np.cli.main import main
from informed_np.curves.columns.kinds_of_y import Stated
from informed_np.curves.fitting.simulation import Reader
from informed_np.experiments.simulator import tables
from informed_np.experiments.simulator.examples import epidemic
from informed_np.experiments.simulator.scores import Scored
from informed_np.tasks.simulators import simulator_of

NOISE, PRIOR = 0.3, np.diag([1.0, 0.25])
X, Y = np.array([0.5, 1.0, 3.0]), np.array([1.1, 0.9, 2.4])
AT = np.array([0.0, 2.0, 4.0])


def line(x, rng):
    level, slope = rng.normal(size=2) * [1, 0.5]
    return level + slope * x + NOISE * rng.normal(size=len(x)), {"level": level, "slope": slope}


def line_model(x, y=None):
    level, slope = numpyro.sample("level", dist.Normal()), numpyro.sample("slope", dist.Normal(0, 0.5))
    numpyro.sample("y", dist.Normal(level + slope * x, NOISE), obs=y)


def exact(level=None):
    """The mean and covariance of the level and the slope."""
    mean, design = np.array([level or 0.0, 0]), np.c_[np.ones(3), X]
    prior = PRIOR * [level is None, 1]
    gain = prior @ design.T @ np.linalg.inv(design @ prior @ design.T + NOISE**2 * np.eye(3))
    return mean + gain @ (Y - design @ mean), prior - gain @ design @ prior


@pytest.fixture(scope="module")
def model():
    return inp.fit_simulator(line, (0, 4), "level", simulations=12_000)


@pytest.mark.parametrize("level", [None, 0.4])
def test_a_line_gets_its_exact_posterior(model, level):
    prediction = model.predict(AT, {"x": X, "y": Y}, {"level": level})
    (mean, covariance), design = exact(level), np.c_[np.ones(3), AT]
    np.testing.assert_allclose(prediction.mean, design @ mean, atol=0.05)
    np.testing.assert_allclose(prediction.std, np.sqrt(np.diag(design @ covariance @ design.T) + NOISE**2), rtol=0.06)
    slope, answers = stats.norm(mean[1], covariance[1, 1] ** 0.5), prediction.ask("slope", "slope above 0.6")
    np.testing.assert_allclose(answers.loc[0, ["q05", "q95"]].astype(float), slope.ppf([0.05, 0.95]), atol=0.03)
    assert answers.probability[1] == pytest.approx(slope.sf(0.6), abs=0.08)


def test_readings_that_no_draw_is_like_are_warned_of(model):
    with pytest.warns(inp.InputWarning, match="unlike any curve"):
        model.predict(AT, {"x": np.linspace(0, 4, 9), "y": 3 * np.cos(np.linspace(0, 6, 9))}, slip_guard=False)


def test_a_what_if_has_no_parameters(model):
    with pytest.raises(inp.InputError, match="leaves the parameters unknown"):
        model.predict(AT, {"x": X, "y": Y}, {"level": 0.4}).what_if({"level": 1.0}).ask("level")


@pytest.mark.parametrize(("kind", "curve"), [(None, np.round), ("proportion", lambda y: np.minimum(y / 10, 1))])
def test_noise_that_is_added_keeps_ys_kind(kind, curve):
    simulator = simulator_of(lambda x, rng: curve(rng.uniform(5, 20) * x), 0)
    reader = Reader(simulator, 0, 1, Stated(kind), np.random.default_rng(0))
    assert reader.adds_noise and reader.kind.name == (kind or "count")
    np.testing.assert_array_equal(reader.pilot, reader.pilot.clip(0, 1) if kind else reader.pilot.round())


def test_nuts_gets_that_posterior_too():
    nuts, y = ModelNUTS(line_model, np.r_[X, 4.0], chains=2, warmup=150, draws=400), np.r_[Y, 3.0]
    chains = jax.jit(nuts.__call__)(y, np.arange(4) < 3, {"level": jnp.array(0.4)}, jax.random.key(0))
    mean, covariance = exact(0.4)
    density = stats.norm(0.4 + 4 * mean[1], (16 * covariance[1, 1] + NOISE**2) ** 0.5).pdf(3.0)
    assert np.std(chains.sites["slope"]) == pytest.approx(covariance[1, 1] ** 0.5, rel=0.15)
    assert np.exp(chains.log_prob[..., 3]).mean() == pytest.approx(density, rel=0.12)


def test_no_gap_or_width_is_measured_against_a_run_that_failed():
    keys = {"knowledge": "none", "n_context": 1, "task": [0, 1]}
    checks = {"r_hat": [1.0, 1.3], "ess": 900, "divergences": 0.0, "nll_bias": 0.0}
    intervals = pd.DataFrame(keys | {"parameter": "k", "truth": [0.5, 3], "q05": 0.0})
    scored = {
        ("conjugate", 0): Scored(pd.DataFrame(keys | {"nll": 1.25}), intervals.assign(q95=1.1), 1.0, {}),
        ("nuts", 0): Scored(pd.DataFrame(keys | {"nll": [1, 9]} | checks), intervals.assign(q95=[1, 0.1]), 1.0, {}),
    }
    np.testing.assert_array_equal(tables.task_scores(scored).gap, [0.25, np.nan, 0])
    assert tables.parameters(scored).iloc[0][["coverage90", "width_ratio"]].tolist() == [0.5, 1.1]
    assert tables.diagnostics(scored["nuts", 0].tasks).untrusted.tolist() == [1]


def raises_late(x, rng):
    if rng.random() < 0.02:
        raise ZeroDivisionError("no rate")
    return x


def nan_for_some(x, y=None):
    numpyro.sample("y", dist.Normal(jnp.log(numpyro.sample("k", dist.Normal(2, 1))) * x, 0.1), obs=y)


@pytest.mark.parametrize(
    ("simulator", "words"),
    [
        (raises_late, r"In draw \d+, the simulator raised ZeroDivisionError: no rate"),
        (nan_for_some, r"In draw \d+ \(k = -.*gave y = nan at x = 0"),
        (lambda x, rng: x[:3], r"In draw 1, the simulator returned y of shape \[3\]"),
        (lambda x, rng: None, "returned a NoneType"),
        (lambda x, rng: 0 * x, "there is no curve"),
        (lambda x, y=None: numpyro.sample("obs", dist.Normal(x)), "has no site 'y'.*'obs'"),
        (lambda x, y=None: numpyro.sample("y", dist.Normal()), r"the site 'y' the shape \[\]"),
        (lambda: 0, r"a function f\(x, rng\)"),
        ("absent.py:model", "no Python file absent.py"),
    ],
)
def test_a_failing_simulator_is_named_with_its_draw(simulator, words):
    with pytest.raises(inp.InputError, match=words):
        inp.fit_simulator(simulator, (0, 1))


@pytest.mark.slow
def test_the_epidemic_solves_its_equations():
    days = np.array([5.0, 20, 50])
    mean = numpyro.handlers.substitute(epidemic.model, {"reproduction": 2.5, "infectious_days": 5.0, "start": 0.01})

    def sir(_, state):
        return -0.5 * state[0] * state[1], (0.5 * state[0] - 0.2) * state[1]

    expected = integrate.solve_ivp(sir, (0, 50), [0.99, 0.01], t_eval=days, rtol=1e-8, atol=1e-10).y[1]
    np.testing.assert_allclose(np.median(simulator_of(mean, 0).draw(days, 512).y, axis=0), expected, rtol=0.03)


@pytest.mark.slow
def test_real_tasks_correct_a_simulator(model):
    rng, x = np.random.default_rng(1), np.linspace(0, 4, 9)
    real = pd.concat(pd.DataFrame({"task": task, "x": x, "y": line(x, rng)[0] + np.sin(1.5 * x)}) for task in range(30))
    corrected = inp.fit_simulator(line, (0, 4), readings=real[real.task < 6], simulations=3000)
    given, targets = (real[(real.task >= 6) & (real.x.isin(x[::4]) == flag)] for flag in (True, False))
    before, after = (
        -each.predict(targets[["task", "x"]], given).log_prob(targets.y).mean() for each in (model, corrected)
    )
    assert after < 0.6 < 1.5 < before and "corrected by 6 real" in corrected.verdict


@pytest.mark.slow
def test_a_folder_predicts_without_the_simulators_file(tmp_path, monkeypatch, capsys):
    monkeypatch.chdir(tmp_path)
    source = "def secret(x, rng):\n    k = rng.uniform(1, 3)\n    return rng.poisson(20 * k + 0 * x), {'k': k}\n"
    (tmp_path / "mine.py").write_text(source)
    assert main(["fit", "--simulator=mine.py:secret", "--x-range=-1,1", "--fields=k", "--simulations=2000"]) == 0
    (tmp_path / "mine.py").unlink()
    assert not any(b"secret" in path.read_bytes() for path in (tmp_path / "model").iterdir())
    quantiles = inp.load("model").predict([0], knowledge={"k": 2}).quantile([0.25, 0.5, 0.75])[:, 0]
    np.testing.assert_allclose(quantiles, stats.poisson(40).ppf([0.25, 0.5, 0.75]), atol=1)
    assert main(["fit", "--simulator=mine.py:secret", "--x-range=0,1", "--log-y"]) == 2
    assert "--log-y can't go with --simulator" in capsys.readouterr().err
    assert main(["fit", "--simulator=mine.py:secret", "--x-range=0,1", "--tower=other"]) == 2
    assert "--tower can't go with --simulator" in capsys.readouterr().err
    assert main(["predict", "--at=0..1", "--tower=other"]) == 2
    assert "--tower belongs to a model folder" in capsys.readouterr().err


@pytest.mark.slow
def test_the_experiment_reports_the_gap_the_times_and_the_diagnostics(tmp_path):
    flags = f"--task=simulator --simulator={__file__}:line_model --x-range=0,4 --models=conjugate"
    metrics, text = experiment(tmp_path / "run", flags)
    assert abs(metrics.query("model == 'conjugate' and metric == 'gap'").value.mean()) < 0.15
    assert pd.read_csv(tmp_path / "run/times.csv").seconds_a_task.gt(0).all()
    assert pd.read_csv(tmp_path / "run/parameters.csv").width_ratio.between(0.7, 1.4).all()
    assert "Can NUTS be trusted?" in text
