import jax
import numpy as np
import pytest
from scipy import stats

import informed_np as inp
from informed_np.tasks.sinusoid import LAYOUT, SCHEMA

KEY = jax.random.key(0)
CONTEXT, TARGETS = inp.Points.of([0.5, -1.0], [1.0, -0.4], size=3), inp.Points.of([0.1, 1.5], [0.2, 1.2])
KNOWLEDGE = inp.Knowledge.of(SCHEMA, {"a": 0.5})


@pytest.mark.parametrize("weight", [1.0, 3.0])
def test_loss_is_the_papers_elbo(weight):
    model = inp.build("inp", LAYOUT, KEY, width=8, draws=20_000, kl_weight=weight)
    points = CONTEXT.join(TARGETS)
    condition = jax.jit(lambda given: model.condition(given, KNOWLEDGE, KEY))
    prior, full = condition(CONTEXT), condition(points)
    decoded, real = jax.jit(model.marginals)(full, points.x), np.asarray(points.mask)
    likelihood = stats.norm.logpdf(points.y[..., None], decoded.means, np.sqrt(decoded.noise_var))[real].sum(axis=0)
    q, p = (stats.norm(latent.mean, np.sqrt(latent.var)) for latent in (full, prior))
    elbo = likelihood.mean() - weight * (q.logpdf(full.draws) - p.logpdf(full.draws)).sum(axis=1).mean()

    losses = jax.jit(jax.vmap(lambda key: model.loss(inp.Episode(CONTEXT, TARGETS, KNOWLEDGE), key)))
    assert losses(jax.random.split(KEY, 20_000)).mean() == pytest.approx(-elbo / 4, abs=0.005 * weight)


@pytest.mark.parametrize("pooling", ["mean", "sum"])
def test_pooling_before_the_last_layer_equals_pooling_after_it(pooling, unrounded):
    encoder = inp.build("np", LAYOUT, KEY, width=8, pooling=pooling).point_encoder
    encoder.mlp.last.bias[...] += 1.0
    each = encoder.mlp(np.concatenate([CONTEXT.x, CONTEXT.y], axis=1))[:2]
    pooled = encoder(CONTEXT, np.array([[True] * 3, [False] * 3]))
    np.testing.assert_allclose(pooled[0], getattr(np, pooling)(each, axis=0), atol=1e-5)
    np.testing.assert_array_equal(pooled[1], 0)


def test_the_noise_floor_is_a_setting():
    model = inp.build("np", LAYOUT, KEY, width=8, draws=2, noise_floor=0.001)
    model.decoder.last.bias[...] -= 50.0
    noise_var = jax.jit(lambda: model.marginals(model.condition(CONTEXT, KNOWLEDGE, KEY), TARGETS.x).noise_var)()
    np.testing.assert_allclose(np.sqrt(noise_var), 0.001, rtol=1e-3)
