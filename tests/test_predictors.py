"""The properties that every model and baseline has."""

import dataclasses
import functools

import jax
import jax.numpy as jnp
import numpy as np
import pytest
from flax import nnx

import informed_np as inp
from informed_np.baselines.gaussian_fit import fit_gaussian
from informed_np.curves.networks import Networks
from informed_np.experiments.gp.exact import ExactGP
from informed_np.experiments.gp.processes import GaussianProcess
from informed_np.models.ensemble import Ensemble
from informed_np.models.extrapolation import Extrapolated
from informed_np.models.registry import MODELS
from informed_np.tasks.ragged import Ragged
from informed_np.tasks.sinusoid import LAYOUT, SCHEMA

KEY = jax.random.key(0)
PRIOR = inp.sinusoids().test
SMALL = {"width": 16, "draws": 256}
OPTIONS = {"np": SMALL, "inp": SMALL, "anp": SMALL, "conjugate": {"components": 4}}
OPTIONS |= {"cnp": {"width": 8}, "convcnp": {"channels": 8, "levels": 2, "nodes": 16}, "maml": {"inner_steps": 1}}


def small_conjugate(seed):
    return inp.build("conjugate", LAYOUT, jax.random.key(seed), components=1, rough=True, uneven=True, heavy_tails=True)


def gaussian():
    episodes = jax.device_get(PRIOR.episodes(PRIOR.draw(KEY, 30), KEY, 1, 8))
    points = jax.tree.map(np.concatenate, episodes.targets)
    data = Ragged(points, 8 * np.arange(30), np.full(30, 8), episodes.knowledge)
    return fit_gaussian(data, np.arange(30), None, np.random.default_rng(0))


MAKERS = {
    **{name: functools.partial(inp.build, name, LAYOUT, KEY, **OPTIONS.get(name, {})) for name in MODELS},
    "inp_concat_sum": lambda: inp.build("inp", LAYOUT, KEY, aggregator="concat", pooling="sum", **SMALL),
    "inp_film_attention": lambda: inp.build("inp", LAYOUT, KEY, aggregator="film", pooling="attention", **SMALL),
    "robust": lambda: inp.Robust(inp.build("conjugate", LAYOUT, KEY, components=4), 0.6),
    "ensemble": lambda: Extrapolated(Ensemble.of([small_conjugate(seed) for seed in (1, 2)])),
    "gaussian": gaussian,
    "exact": lambda: inp.Quadrature(PRIOR),
}
X, Y = np.array([-1.5, 0.2, 0.9, 1.1]), np.array([0.3, 0.6, 0.9, 0.5])
CONTEXT = inp.Points.of(X, Y, size=6)
TARGETS = inp.Points.of([-0.7, 1.6], [-0.6, -0.3])
KNOWS_B = inp.Knowledge.of(SCHEMA, {"b": 2.5})


@functools.cache
def make(name):
    return MAKERS[name]()


@pytest.fixture(scope="module", params=MAKERS)
def name(request):
    return request.param


@pytest.fixture
def model(name):
    return make(name)


def _answers(model, context, knowledge, targets, more_x=()):
    posterior = model.condition(context, knowledge, KEY)
    marginals = model.marginals(posterior, jnp.concatenate([targets.x, *more_x]))
    log_probs = marginals.log_prob(jnp.concatenate([targets.y, *more_x]))
    joint = model.log_joint(posterior, targets, KEY)
    return jnp.concatenate([marginals.mean()[:2], marginals.std()[:2], log_probs[:2], joint[None, None]])


_compiled_answers = jax.jit(_answers)


def answers(model, context, knowledge, targets=TARGETS):
    """The means, standard deviations and log densities at the two targets, and their joint log density."""
    return np.asarray(_compiled_answers(model, context, knowledge, targets))


def assert_same(first, second):
    assert np.isfinite(first).all()
    np.testing.assert_allclose(first, second, rtol=1e-3, atol=1e-3)


def test_order_of_context_changes_nothing(model):
    assert_same(answers(model, CONTEXT[np.array([4, 2, 0, 5, 3, 1])], KNOWS_B), answers(model, CONTEXT, KNOWS_B))


def dirty_padding(size):
    x, y, mask = jax.tree.leaves(jax.device_get(inp.Points.of(X, Y, size=size)))
    return inp.Points(np.where(mask, x, np.nan), np.where(mask, y, np.inf), mask)


def test_the_content_of_padding_changes_nothing(model):
    assert_same(answers(model, dirty_padding(6), KNOWS_B), answers(model, CONTEXT, KNOWS_B))


@jax.jit
def batch_with_more_targets(model, contexts, knowledge):
    return jax.vmap(lambda *task: _answers(model, *task, TARGETS, [jnp.array([[-2.0], [0.3]])]))(contexts, knowledge)


def test_a_prediction_depends_on_no_other_task_or_target_nor_on_the_amount_of_padding(model):
    other = (inp.Points.of([-2, 2], [3, -3], size=16), inp.Knowledge.of(SCHEMA, {"a": 1, "c": -1}))
    batch = jax.tree.map(lambda *leaves: np.stack(leaves), other, (dirty_padding(16), KNOWS_B))
    assert_same(np.asarray(batch_with_more_targets(model, *batch))[1], answers(model, CONTEXT, KNOWS_B))


@pytest.mark.parametrize("kind", MODELS)
def test_a_saved_model_comes_back_the_same(kind, growth_model, tmp_path):
    """The same structure and arrays are the same program and arguments, and so the same predictions."""
    fitted, options = growth_model._fitted, OPTIONS.get(kind, {})
    shapes = jax.eval_shape(lambda: MODELS[kind](fitted.columns.layout, nnx.Rngs(0), **options))
    rng = np.random.default_rng(0)
    learner = Ensemble.of([jax.tree.map(lambda leaf: rng.normal(size=leaf.shape).astype(leaf.dtype), shapes)])
    record = fitted.record | {"model": kind, "options": options, "members": 1}
    inp.Model(dataclasses.replace(fitted, learner=Networks(learner, fitted.columns.layout), record=record)).save(
        tmp_path
    )
    (before, structure), (after, same) = map(jax.tree.flatten, (learner, inp.load(tmp_path)._fitted.learner.ensemble))
    assert structure == same
    for saved, loaded in zip(before, after, strict=True):
        np.testing.assert_array_equal(saved, loaded, strict=True)


def test_context_matters_and_may_be_empty(model):
    empty = answers(model, CONTEXT.first(0), inp.Knowledge.of(SCHEMA))
    assert np.isfinite(empty).all()
    assert np.abs(empty - answers(model, CONTEXT, inp.Knowledge.of(SCHEMA))).max() > 1e-3


@pytest.mark.parametrize("hidden", [0.7, np.nan])
def test_masked_knowledge_cannot_leak(model, hidden):
    behind_the_mask = dataclasses.replace(KNOWS_B, values=jnp.array([hidden, 2.5, hidden], jnp.float32))
    np.testing.assert_array_equal(answers(model, CONTEXT, behind_the_mask), answers(model, CONTEXT, KNOWS_B))


def test_only_np_ignores_knowledge(name, model):
    other = inp.Knowledge.of(SCHEMA, {"b": 5.0})
    moved = np.abs(answers(model, CONTEXT, KNOWS_B) - answers(model, CONTEXT, other)).max()
    assert moved == 0 if name == "np" else moved > 1e-3


def test_joint_density_of_one_target_is_its_marginal(model):
    *_, marginal, _, joint = answers(model, CONTEXT, KNOWS_B, inp.Points.of([-0.7, 1.6], [-0.6, np.nan]))[:, 0]
    # The latent's joint is estimated. Quadrature's marginals come from 512 of its nodes, and its joint from all.
    tolerance = {inp.LatentNP: 0.25, inp.AttentiveNP: 0.25, inp.Quadrature: 0.01}.get(type(model), 2e-3)
    assert float(joint) == pytest.approx(float(marginal), abs=tolerance)


def test_samples_agree_with_the_marginals(model):
    @jax.jit
    def moments(model):
        posterior = model.condition(CONTEXT, KNOWS_B, KEY)
        keys = jax.random.split(KEY, 4000)
        if isinstance(model, inp.ConditionalLearner):  # Untrained, it is consistent only for a target on its own.
            readings = jax.vmap(lambda x: jax.vmap(lambda k: model.draw_readings(posterior, x[None], k)[0])(keys))
            return readings(TARGETS.x).mean(axis=1), readings(TARGETS.x).std(axis=1)
        draws = jax.vmap(lambda key: model.sample(posterior, TARGETS.x, key))(keys)
        return draws.function.mean(axis=0), jnp.sqrt(draws.function.var(axis=0) + draws.noise_var.mean(axis=0))

    (mean, std), expected = jax.device_get(moments(model)), answers(model, CONTEXT, KNOWS_B)
    np.testing.assert_allclose((mean - expected[:2]) / std, 0, atol=0.07)
    np.testing.assert_allclose(std, expected[2:4], rtol=0.05)


def assert_unrounded(function, *arguments):
    """A CPU never rounds the inputs of a product, so this reads what the program asks for."""
    products = [line for line in jax.jit(function).lower(*arguments).as_text().splitlines() if "dot_general" in line]
    assert products
    assert [line for line in products if "HIGHEST" not in line] == []
    assert jax.config.jax_default_matmul_precision is None


@pytest.mark.parametrize("kind", ["conjugate", "robust", "ensemble", "gaussian", "gp"])
def test_exact_predictions_are_not_rounded_and_leave_jaxs_setting_alone(kind):
    def predict(model):
        posterior = model.condition(CONTEXT, KNOWS_B, KEY)
        x = TARGETS.x
        return model.marginals(posterior, x), model.sample(posterior, x, KEY), model.log_joint(posterior, TARGETS, KEY)

    assert_unrounded(predict, ExactGP(GaussianProcess()) if kind == "gp" else make(kind))


def test_the_gradient_through_a_cholesky_factor_is_not_rounded():
    layout = inp.Layout(inputs=2)
    points = inp.Points.of(jnp.arange(6.0).reshape(3, 2), jnp.arange(3.0))
    episode = inp.Episode(points, points, inp.Knowledge.of(layout.schema, {}))
    model = jax.eval_shape(lambda: inp.ConjugateNP(layout, nnx.Rngs(0), components=2, rough=True))
    assert_unrounded(jax.grad(lambda model: model.loss(episode, KEY), allow_int=True), model)
